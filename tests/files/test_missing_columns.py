"""A reader with fewer columns than hdfswriter."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import orc, parquet
from support.file_jobs import named

COLUMNS = named(dt="string", id="bigint", note="string", tags="map<string,array<int>>")
READERS = {"orc": orc.read_pyarrow, "parquet": parquet.read_pyarrow}


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("levels", [[], ["dt"]])
def test_the_rest_are_null(files, kind, levels):
    reader = files.records([("a", number) for number in range(20_000)], dt="string", id="long")
    files.run(reader, files.hive(fileType=kind, column=COLUMNS, partitionBy=levels)).ok()
    rest = {"note": None, "tags": None} | ({} if levels else {"dt": "a"})
    assert READERS[kind](files.out) == [{"id": number} | rest for number in range(20_000)]


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"fileType": "text", "fieldDelimiter": ","}, "a,1"),
        ({"fileType": "csv"}, "a,1,,"),
        ({"fileType": "json"}, '{"dt":"a","id":1,"note":null,"tags":null}'),
    ],
)
def test_in_text(files, keys, line):
    reader = files.records([("a", 1)], dt="string", id="long")
    files.run(reader, files.hive(column=COLUMNS, **keys)).ok()
    assert files.content().decode() == line + "\n"


def test_a_gap_in_the_middle_or_a_required_column_stops_the_job(files):
    reader = files.records([("a", "b")], dt="string", note="string")
    files.run(reader, files.hive(fileType="orc", column=COLUMNS)).failed("has 2 columns")
    schema = "message m { optional binary dt; optional binary note; required int32 n; }"
    files.run(reader, files.hive(fileType="parquet", parquetSchema=schema)).failed("has 2 columns")


@pytest.mark.parametrize("kind", READERS)
def test_a_reader_whose_columns_only_the_source_knows(files, kind):
    pq.write_table(pa.table({"dt": ["a"], "id": [1]}), files.input)
    reader = "txtfilereader", {"path": str(files.input), "fileFormat": "parquet"}
    files.run(reader, files.hive(fileType=kind, column=COLUMNS, partitionBy=["dt"])).ok()
    assert READERS[kind](files.out) == [{"id": 1, "note": None, "tags": None}]


def test_a_table_with_fewer_columns(files, mysql):
    reader = mysql.reader(mysql.create_table("dt text, id int", [("a", 1)]))
    files.run(reader, files.hive(fileType="orc", column=COLUMNS)).ok()
    assert orc.read_pyarrow(files.out) == [{"dt": "a", "id": 1, "note": None, "tags": None}]


def test_text_with_another_delimiter_is_not_one_column(files):
    reader = files.source("a;1;b;\n", column=["*"])
    files.run(reader, files.hive(fileType="orc", column=COLUMNS)).failed("has 1 columns")
