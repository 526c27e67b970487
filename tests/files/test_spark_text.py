"""Spark reads our text, and we read its text and Parquet."""

from datetime import date
from decimal import Decimal

import pytest

from support.file_jobs import indexed, named

TYPES = {"id": "bigint", "text": "string", "price": "decimal(20,3)", "day": "date", "x": "double"}
SCHEMA = ", ".join(f"{name} {kind}" for name, kind in TYPES.items())
TEXTS = ["中", 'a,"b"', "two\nlines", " edge ", "back\\slash"]


def rows(texts):
    made = [
        (
            number,
            texts[number % len(texts)],
            Decimal("123.120"),
            date(2024, 2, 29),
            1e7 / 3 * number,
        )
        for number in range(6000)
    ]
    return [*made, (6000, None, None, None, None)]


def as_json(made):
    return [
        [str(value) if isinstance(value, Decimal | date) else value for value in row]
        for row in made
    ]


@pytest.mark.parametrize("codec", ["gzip", "bzip2", "deflate", "snappy", "lz4"])
def test_spark_reads_our_text(files, spark, codec):
    keys = {"fileType": "text", "fieldDelimiter": "\1", "compress": codec, "column": named(**TYPES)}
    files.run(files.records(as_json(rows(["中", "a,b"])), **TYPES), files.hive(**keys)).ok()
    found = spark.session.read.csv(str(files.out), SCHEMA, sep="\1").collect()
    assert [tuple(row) for row in found] == rows(["中", "a,b"])


def test_spark_reads_our_csv(files, spark):
    writer = files.hive(fileType="csv", header=list(TYPES), column=named(**TYPES))
    files.run(files.records(as_json(rows(TEXTS)), **TYPES), writer).ok()
    found = spark.session.read.csv(str(files.out), SCHEMA, header=True, escape='"', multiLine=True)
    assert [tuple(row) for row in found.collect()] == rows(TEXTS)


@pytest.mark.parametrize(
    ("kind", "codec"),
    [
        ("csv", "none"),
        ("csv", "bzip2"),
        ("csv", "snappy"),
        ("csv", "lz4"),
        ("json", "gzip"),
        ("parquet", "zstd"),
    ],
)
def test_we_read_sparks_files(files, spark, kind, codec):
    texts = ", ".join(f"decode(X'{text.encode().hex()}', 'UTF-8')" for text in TEXTS)
    frame = spark.session.sql(
        f"SELECT id, array({texts})[int(id % 5)] AS text, IF(id > 0, 123.120, NULL) AS price,"
        " timestamp'2024-01-02 03:04:05.678Z' AS at FROM range(0, 6000, 1, 2)"
    )
    options = {
        "compression": codec,
        "ignoreLeadingWhiteSpace": False,
        "ignoreTrailingWhiteSpace": False,
    }
    frame.write.save(str(files.input), kind, **options)
    keys = {"defaultFS": "file:///", "path": str(files.input), "fileType": kind}
    keys["column"] = indexed("long", "string", "double", "date")
    if kind == "csv":
        keys |= {"nullFormat": "", "csvReaderConfig": {"escapeMode": 2}}
    if kind == "json":
        keys["column"] = frame.columns
    writer = files.hive(
        fileType="json", column=named(id="int", text="string", price="string", at="timestamp")
    )
    files.run(("hdfsreader", keys), writer, errorLimit={"record": 0}).ok()
    price = "123.12" if kind in ("parquet", "orc") else "123.120"
    assert files.rows() == [
        [number, TEXTS[number % 5], price if number else None, "2024-01-02 11:04:05.678"]
        for number in range(6000)
    ]
