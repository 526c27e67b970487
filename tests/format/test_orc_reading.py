"""hdfsreader on the ORC files of pyarrow and Spark, and on damaged ones."""

import itertools
import os
import random
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from json_model import comparable
from orc_records import random_sample
from pyarrow import orc

from support.orc import machine_zone
from support.parquet import read_pyarrow
from support.program import job

SEEDS = int(os.environ.get("SLUICE_TEST_SEEDS", "20"))


@pytest.fixture
def copy(sluice, tmp_path):
    """Copies ORC to Parquet in those types. Gives the result and the rows."""
    numbers = itertools.count()

    def run(source, types, zone="UTC", env=None, **reader):
        folder = tmp_path / f"copy-{next(numbers)}"
        reader = {"path": str(source), "fileType": "orc", "column": ["*"], **reader}
        writer = {"path": str(folder), "fileName": "f", "fileType": "parquet"}
        writer["column"] = [{"name": name, "type": kind} for name, kind in types.items()]
        writer |= {"writeMode": "append", "timestampType": "micros"}
        local = {"defaultFS": "file:///"}
        content = job(
            "hdfsreader", local | reader, "hdfswriter", local | writer, errorLimit={"percentage": 1}
        )
        content["common"] = {"column": {"timeZone": zone}}
        return sluice.run(content, env=env), read_pyarrow(folder)

    return run


@pytest.fixture
def write(tmp_path):
    def run(columns, name="in.orc", **options):
        orc.write_table(pa.table(columns), tmp_path / name, **options)
        return tmp_path / name

    return run


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_rows_from_pyarrow(copy, write, seed):
    sample = random_sample(1000 + seed)
    file = write(
        sample.table,
        compression=["uncompressed", "zlib", "snappy", "zstd", "lz4"][seed % 5],
        file_version=sample.rng.choice(["0.11", "0.12"]),
        dictionary_key_size_threshold=sample.rng.choice([0, 1]),
        compression_strategy=sample.rng.choice(["speed", "compression"]),
        batch_size=97,
        stripe_size=sample.rng.choice([1024, 1 << 26]),
    )
    result, rows = copy(file, sample.types)
    result.ok()
    assert comparable(rows) == comparable(sample.rows)


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_random_rows_from_spark(copy, write, spark, tmp_path, seed):
    sample = random_sample(2000 + seed)
    plain = tmp_path / "plain"
    copy(write(sample.table), sample.types)[0].ok()
    codec = ["none", "zlib", "snappy", "zstd", "lz4"][seed % 5]
    with machine_zone(spark, "UTC"):
        spark.session.read.parquet(str(tmp_path / "copy-0")).write.orc(
            str(plain), compression=codec
        )
    result, rows = copy(plain, sample.types)
    result.ok()
    assert comparable(rows) == comparable(sample.rows)


def test_integers_with_outliers_come_through_their_patches(copy, write):
    rng = random.Random(1)
    values = []
    for bits, base in itertools.product(range(1, 50), [0, -5000, 2**40]):
        values += [base + rng.getrandbits(60 if rng.random() < 0.01 else bits) for _ in range(512)]
    file = write({"v": values}, compression="zlib", compression_strategy="compression")
    assert [row["v"] for row in copy(file, {"v": "bigint"})[1]] == values


def test_every_stripe_is_read_and_a_large_one_in_pieces(copy, write):
    rng = random.Random(7)
    columns = {"id": range(45_000), "v": [rng.randbytes(1000) for _ in range(45_000)]}
    for stripe_size, stripes in [(1 << 20, 20), (1 << 26, 1)]:
        file = write(columns, compression="snappy", stripe_size=stripe_size)
        assert orc.ORCFile(file).nstripes >= stripes
        result, rows = copy(file, {"id": "int", "v": "binary"})
        assert result.ok().report["read"] == 45_000
        assert [row["v"] for row in rows] == columns["v"]


def test_datax_columns_go_by_position_whatever_their_names(copy, write):
    file = write({"_col0": ["7", "\\N"], "_col1": [Decimal("123.120"), None], "_col2": [0, 0]})
    column = [{"index": 1, "type": "double"}, {"index": 0, "type": "long"}]
    column += [{"value": "x", "type": "string"}]
    types = {"price": "decimal(20,3)", "id": "int", "tag": "string"}
    _, rows = copy(file, types, column=column, nullFormat="\\N")
    assert rows == [
        {"price": Decimal("123.12"), "id": 7, "tag": "x"},
        {"price": None, "id": None, "tag": "x"},
    ]


def test_hives_decimals_have_scales_of_their_own(copy, spark, tmp_path):
    values = ["123.12", "5", "0", "-0.1", "12345678901234567890123.4"]
    rows = ", ".join(f"(CAST('{value}' AS decimal(30,3)))" for value in values)
    spark.session.sql(f"VALUES {rows}").write.orc(str(tmp_path / "in"))
    _, rows = copy(tmp_path / "in", {"v": "decimal(30,3)"})
    assert [row["v"] for row in rows] == [Decimal(value) for value in values]


def test_clock_times_are_in_the_jobs_zone_and_moments_stay(copy, write):
    times = [datetime(2024, 7, 1, 12, 0, 0, 123456), datetime(1960, 1, 2, 11, 4, 5, 600000)]
    file = write({"clock": times, "moment": pa.array(times, pa.timestamp("us", "UTC"))})
    types = {"clock": "timestamp", "moment": "timestamp"}
    _, rows = copy(file, types, zone="GMT+8", env={"TZ": "America/Los_Angeles"})
    assert rows == [{"clock": time.replace(hour=time.hour - 8), "moment": time} for time in times]


def test_cut_nanoseconds_are_counted(copy, write):
    file = write({"v": pa.array([1_000_000_123], pa.timestamp("ns"))})
    result, rows = copy(file, {"v": "timestamp"})
    assert rows == [{"v": datetime(1970, 1, 1, 0, 0, 1)}]
    assert result.report["counters"]["cutTimes"] == 1


def test_a_transactional_tables_file_is_refused(copy, write):
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    file = write({name: [0] for name in names} | {"row": [{"v": 1}]})
    copy(file, {"v": "int"}, column=[{"index": 0}])[0].failed(str(file), "transactional")


def test_hives_nameless_columns_go_by_position_among_named_ones(copy, write, tmp_path):
    (tmp_path / "in").mkdir()
    write({"a": [1], "b": [2]}, "in/0")
    write({"_col0": [3], "_col1": [4]}, "in/1")
    write({"_col0": [5]}, "in/2")
    _, rows = copy(tmp_path / "in", {"a": "int", "b": "int"})
    assert rows == [{"a": 1, "b": 2}, {"a": 3, "b": 4}, {"a": 5, "b": None}]


def test_a_date_past_9999_costs_only_its_row(copy, write):
    file = write({"v": pa.array([0, 4_000_000], pa.date32())})
    result, rows = copy(file, {"v": "date"})
    assert (rows, result.report["dirty"]) == ([{"v": date(1970, 1, 1)}], 1)


def test_files_without_rows_add_none(copy, write, tmp_path):
    (tmp_path / "in").mkdir()
    write({"v": [1]}, "in/a")
    write({"v": pa.array([], pa.int64())}, "in/b")
    write({}, "in/c")
    result, rows = copy(tmp_path / "in", {"v": "int"})
    assert (result.code, rows) == (0, [{"v": 1}])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda content: content[:-1], "cut off"),
        (lambda content: content[: len(content) // 2], "cut off"),
        (lambda content: content[:3], "cut off"),
        (lambda content: content[:40] + content[60:], "damaged"),
        (lambda content: content[:500] + bytes(500) + content[1000:], "column v"),
        (lambda content: b"1,a\n2,b\n", "not an ORC file"),
        (lambda content: content + content, "damaged"),
    ],
    ids=["last byte", "half", "header", "hole", "zeros", "text", "twice"],
)
def test_a_damaged_file_fails_the_job_by_name(copy, write, tmp_path, change, words):
    (tmp_path / "in").mkdir()
    write({"v": ["sound"]}, "in/a")
    file = write({"v": [str(number**3) for number in range(3000)]}, "in/b", compression="zlib")
    file.write_bytes(change(file.read_bytes()))
    result, rows = copy(tmp_path / "in", {"v": "string"})
    result.failed(str(file), words)
    assert rows == []


def test_text_in_another_encoding_is_not_altered(copy, write):
    file = write({"v": pa.array(["名".encode("gbk")]).view(pa.string())})
    copy(file, {"v": "string"})[0].failed(str(file), "column v: a string is not UTF-8")


def test_our_zstd_has_checksums(copy, convert):
    rows = [{"v": f"{number:x}" * 3} for number in range(5000)]
    file = convert({"v": "string"}, rows, fileType="orc", compress="zstd").file
    content = file.read_bytes()
    for place in range(len(content) // 4, len(content) // 2, len(content) // 20):
        file.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        copy(file, {"v": "string"})[0].failed(str(file), "damaged")


def test_orc_goes_to_hdfs_and_back(copy, convert, hdfs, tmp_path):
    hdfs.write(f"/{tmp_path.name}/_made", b"")
    place = {"defaultFS": hdfs.uri, "path": f"/{tmp_path.name}"}
    env = {"HADOOP_CONF_DIR": hdfs.conf}
    rows = [{"v": [number]} for number in range(50_000)]
    convert({"v": "array<int>"}, rows, fileType="orc", env=env, **place).result.ok()
    assert copy(place["path"], {"v": "array<int>"}, env=env, **place)[1] == rows
