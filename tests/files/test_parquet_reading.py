"""Parquet files of other programs through hdfsreader."""

from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import parquet
from support.file_jobs import dead_letters, indexed, named

MOMENT = datetime(2024, 1, 2, 3, 4, 5, 123456, timezone.utc)


def source(files, columns, keys=None, **options):
    pq.write_table(pa.table(columns), files.input, **options)
    usual = {"defaultFS": "file:///", "path": str(files.input), "fileType": "PARQUET"}
    return "hdfsreader", usual | (keys or {})


def test_every_type_arrives_as_it_is(files):
    columns = {
        "i": pa.array([1, None], pa.int8()),
        "d": pa.array([Decimal("-1.25"), None], pa.decimal128(9, 2)),
        "w": pa.array([Decimal("1" * 28 + ".0000000001"), None], pa.decimal128(38, 10)),
        "f": [0.1, None],
        "b": [b"\0\xff", None],
        "day": [date(1969, 12, 31), None],
        "m": pa.array([[("k", [1, None])], None], pa.map_(pa.string(), pa.list_(pa.int32()))),
        "s": [{"a": True, "t": "中"}, None],
    }
    types = ["tinyint", "decimal(9,2)", "decimal(38,10)", "double", "binary", "date"]
    types += ["map<string,array<int>>", "struct<a:boolean,t:string>"]
    writer = files.hive(fileType="parquet", column=named(**dict(zip(columns, types, strict=True))))
    files.run(source(files, columns, store_decimal_as_integer=True), writer).ok()
    assert pq.read_table(files.written()[0]).to_pylist() == pa.table(columns).to_pylist()


@pytest.mark.parametrize("column", [["*"], indexed("long", "string", "double", "date")])
def test_values_as_text(files, column):
    columns = {
        "a": [1],
        "b": [[{"x": 1}]],
        "c": [Decimal("12345678901234567890.10")],
        "d": [MOMENT],
    }
    files.run(source(files, columns, {"column": column}), files.txtfile()).ok()
    assert files.content() == b'1,[{"x":1}],12345678901234567890.10,2024-01-02 11:04:05.123456\n'


@pytest.mark.parametrize(("as_clock", "hour"), [(False, "11"), (True, "03")])
def test_int96_is_utc_unless_the_job_says_otherwise(files, as_clock, hour):
    columns = {"naive": [MOMENT.replace(tzinfo=None)], "at": [MOMENT], "all": [[MOMENT]]}
    keys = {"parquetUtcTimestamp": as_clock, "column": indexed("date", "date", "string")[1:]}
    files.run(
        source(files, columns, keys, use_deprecated_int96_timestamps=True), files.txtfile()
    ).ok()
    text = f"2024-01-02 {hour}:04:05.123456"
    assert files.content().decode() == f'{text},["{text}"]\n'


def test_the_types_that_pandas_leaves(files):
    columns = {
        "none": [None],
        "half": pa.array([1.5], pa.float32()).cast(pa.float16()),
        "category": pa.array(["a"]).dictionary_encode(),
        "at": pa.array([1_000_000_001], pa.timestamp("ns", "UTC")),
    }
    result = files.run(source(files, columns)).ok()
    assert files.rows() == [[None, 1.5, "a", "1970-01-01 08:00:01"]]
    assert "column at has times in nanoseconds" in result.output


def test_a_value_is_parsed_as_the_declared_type(files):
    columns = {
        "day": [20240102],
        "at": ["02/01/2024"],
        "n": ["NULL"],
        "code": [-1],
        "s": [1704164645],
    }
    column = indexed("date", "date", "long", "long", "date")
    column[1]["format"], column[4]["unit"] = "dd/MM/yyyy", "seconds"
    files.run(
        source(files, columns, {"column": column, "nullFormat": "NULL"}), files.txtfile()
    ).ok()
    assert (
        files.content() == b"2024-01-02 00:00:00,2024-01-02 00:00:00,null,-1,2024-01-02 11:04:05\n"
    )


def test_columns_by_name_with_constants_and_gaps(files):
    column = [
        {"name": "B", "index": 0},
        {"name": "new", "index": 1},
        {"name": "a", "index": 2},
        {"value": "c"},
    ]
    keys = {"column": column, "supportAddMiddleColumn": True}
    files.run(source(files, {"a": [1], "b": [2]}, keys)).ok()
    assert files.rows() == [["2", None, "1", "c"]]
    files.run(source(files, {"a": [1], "b": [2]}, keys | {"ignoreIndex": "0,2"})).ok()
    assert files.rows() == [[None, None, None, "c"]]


def test_a_row_that_does_not_convert_is_dirty_once(files):
    columns = {
        "a": list(range(5000)),
        "b": ["1"] * 5000,
        "c": pa.array([0] * 4999 + [3_000_000], pa.date32()),
    }
    columns["a"][3000], columns["b"][3000], columns["b"][7] = 2**40, "x", "1.5"
    writer = files.hive(fileType="parquet", column=named(a="int", b="int", c="date"))
    result = files.run(source(files, columns), writer).ok()
    positions = [letter["position"].split()[-1] for letter in dead_letters(result)]
    assert positions == ["8", "3001", "5000"]
    assert [row["a"] for row in parquet.read_pyarrow(files.out)] == sorted(
        set(range(4999)) - {7, 3000}
    )


def test_every_row_group_is_read(files):
    files.run(source(files, {"a": list(range(50_000))}, row_group_size=777)).ok()
    assert files.rows() == [[number] for number in range(50_000)]


def test_the_rows_are_counted_against_the_footer(files):
    reader = source(files, {"a": [7] * 60}, row_group_size=20)
    content = files.input.read_bytes()
    rows_and_groups = b"\x16\x78\x19\x3c"
    assert content.count(rows_and_groups) == 1
    files.input.write_bytes(content.replace(rows_and_groups, b"\x16\x7a\x19\x3c"))
    files.run(reader).failed(str(files.input), "60 rows", "footer says 61")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data[:100],
        lambda data: b"a,b\n" * 9,
        lambda data: data[:4] + b"\xff" * 40 + data[44:],
    ],
)
def test_a_damaged_file_fails_by_name(files, damage):
    reader = source(files, {"a": list(range(1000))})
    files.input.write_bytes(damage(files.input.read_bytes()))
    files.run(reader).failed(str(files.input))
    assert files.written() == []


def test_a_file_without_rows(files):
    assert files.run(source(files, {"a": pa.array([], pa.int32())})).ok().report["read"] == 0


@pytest.mark.parametrize(
    ("column", "words"),
    [(indexed("long", "long"), "none with the index 1"), (["b"], "no column b")],
)
def test_a_missing_column_is_named(files, column, words):
    files.run(source(files, {"a": [1]}, {"column": column})).failed(str(files.input), words)


def test_a_file_with_its_columns_in_another_order_gets_a_warning(files):
    files.input.mkdir()
    pq.write_table(pa.table({"a": [1], "b": [2]}), files.input / "0.parquet")
    pq.write_table(pa.table({"b": [3], "a": [4]}), files.input / "1.parquet")
    keys = {"defaultFS": "file:///", "path": str(files.input), "fileType": "parquet"}
    output = files.run(("hdfsreader", keys | {"column": ["*"]})).ok().output
    assert sorted(files.rows()) == [[1, 2], [3, 4]]
    assert f"1 of {files.input}/0.parquet, but column 2 of {files.input}/1.parquet" in output
