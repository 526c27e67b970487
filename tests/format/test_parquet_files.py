"""The schema, statistics, encodings and layout of the files."""

import math
import random
import re
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest
from conversion import each_as_v

from support.parquet import read_duckdb

# In the spelling in which pyarrow prints it.
EXACT_SCHEMA = """
required int64 field_id=1 id;
optional binary field_id=2 名 (String);
optional int96 field_id=3 seen;
required int32 field_id=4 small (Int(bitWidth=8, isSigned=false));
optional fixed_len_byte_array(9) field_id=5 price (Decimal(precision=17, scale=2));
required group field_id=6 items (List) {
  repeated group field_id=-1 bag {
    required int32 field_id=7 item (Date);
  }
}
optional group field_id=8 tags (Map) {
  repeated group field_id=-1 pairs {
    required binary field_id=9 k (String);
    optional group field_id=10 v {
      repeated double field_id=11 x;
    }
  }
}
"""


def printed_fields(path):
    lines = str(pq.ParquetFile(path).schema).splitlines()
    return " ".join(" ".join(lines[2:-1]).split())


def chunks(outcome, column=0):
    metadata = outcome.metadata
    return [metadata.row_group(i).column(column) for i in range(metadata.num_row_groups)]


def bounds(outcome):
    (chunk,) = chunks(outcome)
    statistics = chunk.statistics
    return (statistics.min, statistics.max) if statistics.has_min_max else None


def test_the_files_schema_is_exactly_the_one_given(convert):
    schema = """
        required int64 id = 1; optional binary 名 (UTF8) = 2; optional int96 seen = 3;
        required int32 small (UINT_8) = 4;
        optional fixed_len_byte_array(9) price (DECIMAL(17,2)) = 5;
        required group items (LIST) = 6 { repeated group bag { required int32 item (DATE) = 7; } }
        optional group tags (MAP) = 8 { repeated group pairs {
          required binary k (STRING) = 9; optional group v = 10 { repeated double x = 11; } } }"""
    outcome = convert(schema, [{"id": 1, "small": 2, "items": []}])
    assert printed_fields(outcome.file) == " ".join(EXACT_SCHEMA.split())


def test_an_impossible_schema_stops_the_job_with_its_place(convert):
    outcome = convert("required int32 a;\nrequired int32 b (DECIMAL(12,2));", [{}])
    outcome.result.failed("parquetSchema", "line 3, column 16", "at most 9")
    assert not outcome.folder.exists()


def test_a_null_element_keeps_its_place_in_a_three_level_list(convert):
    records = [{"v": ["a", None, "b"]}, {"v": [None]}, {"v": []}, {"v": None}]
    outcome = convert({"v": "array<string>"}, records)
    assert outcome.rows == read_duckdb(outcome.file) == records
    assert re.sub(r"field_id=-1 ", "", printed_fields(outcome.file)) == (
        "optional group v (List) { repeated group list { optional binary element (String); } }"
    )


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ("repeated int32 v;", [1, 2]),
        ("optional group v (LIST) { repeated int32 element; }", [1, 2]),
        ("optional group v (LIST) { repeated group array { optional int32 x; } }", [{"x": None}]),
        ("optional group v (LIST) { repeated group v_tuple { required int32 x; } }", [{"x": 1}]),
        (
            "optional group v (LIST) { repeated group array (LIST) { repeated int32 array; } }",
            [[1, 2], []],
        ),
        (
            """optional group v (MAP) { repeated group map (MAP_KEY_VALUE) {
                 required binary key (UTF8); optional int32 value; } }""",
            {"a": 1, "b": None},
        ),
    ],
)
def test_older_lists_and_maps_are_written_as_declared(convert, schema, value):
    records = [{"v": value}, {"v": type(value)()}]
    assert convert(schema, records).rows == records


def test_defaults_are_those_that_every_engine_reads(convert):
    schema = {"s": "string", "few": "string", "t": "timestamp", "d": "decimal(5,2)", "n": "bigint"}
    records = [
        {"s": f"s{i}", "few": "x", "t": 10**12 + i * 1000, "d": 1, "n": i} for i in range(5000)
    ]
    outcome = convert(schema, records)
    columns = [chunks(outcome, i)[0] for i in range(len(schema))]
    used = {encoding for column in columns for encoding in column.encodings}
    assert used == {"PLAIN", "PLAIN_DICTIONARY", "RLE"}
    assert [column.physical_type for column in columns[2:4]] == ["INT96", "FIXED_LEN_BYTE_ARRAY"]
    assert outcome.metadata.created_by.startswith("parquet-mr")


@pytest.mark.parametrize("repeats", [1, 100], ids=["plain", "dictionary"])
@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("boolean v", [True, False]),
        ("int32 v", [3, -(2**31), 7]),
        ("int32 v (INT_8)", [-3, 5]),
        ("int64 v", [-1, 2**63 - 1]),
        ("int32 v (UINT_32)", [2**32 - 1, 1, 2**31]),
        ("int64 v (UINT_64)", [2**64 - 1, 1, 2**63]),
        ("float v", [-1.5, -2.5, -0.25]),
        ("double v", [1e300, -1e-300, 2.0]),
        ("binary v (UTF8)", ["z", "é", "", "12345678b", "12345678a"]),
        ("int32 v (DECIMAL(9,2))", [Decimal("-1.5"), Decimal("0.01")]),
        ("fixed_len_byte_array(9) v (DECIMAL(20,2))", [Decimal(n) for n in (-1, -300, 2, 256)]),
        ("binary v (DECIMAL(20,0))", [Decimal(n) for n in (-1, -129, -128, 127, 128, 0)]),
    ],
)
def test_statistics_follow_the_types_order(convert, field, values, repeats):
    records = [{"v": str(value)} for value in values] + [{}]
    outcome = convert(f"optional {field};", records * repeats)
    assert bounds(outcome) == (min(values), max(values))
    is_signed = "UINT" not in field and field.startswith(("boolean", "int", "float", "double"))
    assert chunks(outcome)[0].statistics.null_count == (repeats if is_signed else None)


@pytest.mark.parametrize("kind", ["float", "double"])
def test_statistics_of_zeros_and_nan_mislead_no_filter(convert, kind):
    for zero in ("0.0", "-0.0"):
        outcome = convert({"v": kind}, each_as_v(zero))
        assert [math.copysign(1, bound) for bound in bounds(outcome)] == [-1, 1]
        assert str(outcome.column()[0]) == zero
    outcome = convert({"v": kind}, each_as_v(1, '"NaN"', 2))
    assert bounds(outcome) is None
    assert duckdb.read_parquet(str(outcome.file)).filter("v > 5").count("*").fetchall() == [(1,)]


def test_statistics_count_nulls_at_any_level(convert):
    outcome = convert({"v": "array<int>"}, each_as_v("[null,null]", "[]", "null"))
    assert bounds(outcome) is None
    assert chunks(outcome)[0].statistics.null_count == 4


@pytest.mark.parametrize("letter", ["a", "\x7f", "ÿ", "名", "\U0010ffff"])
def test_bounds_of_long_strings_are_short_valid_and_enclose_them(convert, letter):
    values = ["m" + letter * 5000 + end for end in "ab"]
    low, high = bounds(convert({"v": "string"}, [{"v": value} for value in values]))
    assert low.encode() <= values[0].encode() < values[1].encode() <= high.encode()
    assert max(len(low), len(high)) <= 64


def varied_records(count):
    rng = random.Random(count)
    return [
        {
            "id": i * 977,
            "text": rng.choice([None, "", rng.randbytes(rng.randrange(40)).hex()]),
            "flag": rng.choice([None, True, False]),
            "list": [rng.choice([None, "a", "b"]) for _ in range(rng.randrange(6))],
        }
        for i in range(count)
    ]


VARIED = {"id": "bigint", "text": "string", "flag": "boolean", "list": "array<string>"}


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd"])
def test_every_codec_reads_back_over_many_pages(convert, codec):
    records = varied_records(40_000)
    outcome = convert(VARIED, records, compress=codec)
    assert outcome.rows == read_duckdb(outcome.file) == records
    (chunk,) = chunks(outcome, 1)
    assert chunk.compression == {"none": "UNCOMPRESSED"}.get(codec, codec.upper())
    assert chunk.total_uncompressed_size > 4 * 128 * 1024, "too little text for several pages"
    assert (chunk.total_compressed_size < chunk.total_uncompressed_size) == (codec != "none")


@pytest.mark.parametrize(("width", "groups"), [(50, 2), (100, 1)])
def test_a_wide_table_gets_larger_row_groups(convert, width, groups):
    rng = random.Random(1)
    names = [f"c{number}" for number in range(width)]
    records = [{name: rng.randbytes(500).hex() for name in names} for _ in range(20_000 // width)]
    outcome = convert(dict.fromkeys(names, "string"), records)
    assert outcome.metadata.num_row_groups == groups


def test_row_groups_are_bounded_and_have_their_own_statistics(convert):
    records = varied_records(40_000)
    outcome = convert(VARIED, records, rowGroupSize="128KiB")
    assert outcome.rows == read_duckdb(outcome.file) == records
    groups = [outcome.metadata.row_group(i) for i in range(outcome.metadata.num_row_groups)]
    assert len(groups) > 4
    start = 0
    for group in groups:
        # A row group ends with a batch, which holds up to 256 KiB of input.
        assert group.total_byte_size < (128 + 256) * 1024
        ids = [record["id"] for record in records[start : start + group.num_rows]]
        assert (group.column(0).statistics.min, group.column(0).statistics.max) == (ids[0], ids[-1])
        start += group.num_rows


def test_a_dictionary_is_used_only_where_it_pays(convert):
    schema = {"city": "string", "code": "bigint", "uuid": "string", "id": "bigint"}
    records = [
        {"city": f"city {i % 50}", "code": i % 300, "uuid": f"{i:032x}", "id": i}
        for i in range(20_000)
    ]
    outcome = convert(schema, records)
    assert outcome.rows == records
    columns = [chunks(outcome, i)[0] for i in range(len(schema))]
    assert [column.has_dictionary_page for column in columns] == [True, True, False, False]
    assert columns[0].total_uncompressed_size < len(records)


def test_a_dictionary_is_given_up_in_mid_chunk(convert):
    values = ["same"] * 70_000 + [f"{i:0500}" for i in range(12_000)] + ["zz", None]
    outcome = convert({"v": "string"}, [{"v": value} for value in values])
    assert outcome.column() == [row["v"] for row in read_duckdb(outcome.file)] == values
    (chunk,) = chunks(outcome)
    assert {"PLAIN", "PLAIN_DICTIONARY"} <= set(chunk.encodings)
    assert chunk.data_page_offset - chunk.dictionary_page_offset < 5 * 1024 * 1024
    assert bounds(outcome) == ("0" * 64, "zz")
