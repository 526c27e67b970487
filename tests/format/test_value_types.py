"""Values of every type, as other people's readers see them."""

import json
import math
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest
from conversion import each_as_v

from support import ROOT
from support.parquet import read_duckdb

TZDATA = ROOT / ".deps" / "build" / "share" / "zoneinfo"
MOMENTS = ["1969-12-31T23:59:59.999999", "2019-04-30T17:00:00.123456", "9999-12-31T23:59:59"]
NINES = "9" * 28 + "." + "9" * 10

# Each declaration with values whose str() the job reads.
COMMON_TYPES = {
    "boolean {}": [True, False],
    "int32 {}": [-(2**31), 2**31 - 1],
    "int64 {}": [-(2**63), 2**63 - 1],
    "int32 {} (INT_8)": [-128, 127],
    "int32 {} (INTEGER(16,true))": [-32768, 32767],
    "int32 {} (UINT_8)": [0, 255],
    "int32 {} (UINT_16)": [0, 65535],
    "int32 {} (INTEGER(32,false))": [0, 2**32 - 1],
    "int64 {} (UINT_64)": [0, 2**64 - 1],
    "float {}": [-0.15625, 2.0**127, math.inf],
    "double {}": [0.1, 5e-324, -math.inf],
    "binary {} (STRING)": ["", "名\0😀"],
    "int32 {} (DECIMAL(9,2))": [Decimal("-9999999.99"), Decimal("0.01")],
    "int64 {} (DECIMAL(18,0))": [Decimal(-(10**18) + 1), Decimal(1)],
    "fixed_len_byte_array(3) {} (DECIMAL(4,4))": [Decimal("-0.0001"), Decimal("0.9999")],
    "fixed_len_byte_array(16) {} (DECIMAL(38,10))": [Decimal(NINES), Decimal("-" + NINES)],
    "binary {} (DECIMAL(20,2))": [Decimal("1.28"), Decimal("-1.28"), Decimal("-1.29")],
    "int32 {} (DATE)": [date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31)],
    "int64 {} (TIMESTAMP_MILLIS)": [datetime(1900, 1, 1, 0, 0, 0, 1000)],
    "int64 {} (TIMESTAMP(MICROS,true))": [datetime.fromisoformat(text) for text in MOMENTS],
    "int64 {} (TIMESTAMP(MICROS,false))": [datetime.fromisoformat(text) for text in MOMENTS],
    "int96 {}": [datetime.fromisoformat(text) for text in MOMENTS[:2]],
    "binary {}": [b"", b"\x00\x7f"],
    "fixed_len_byte_array(2) {}": [b"ab"],
}


def as_json(value):
    if isinstance(value, bytes):
        return value.decode()
    is_native = value is None or isinstance(value, int | str)
    return value if is_native else str(value)


def test_every_type_reads_back(convert, read_parquet):
    names = [f"c{i}" for i in range(len(COMMON_TYPES))]
    fields = [kind.format(name) for kind, name in zip(COMMON_TYPES, names, strict=True)]
    schema = "".join(f"optional {field};" for field in fields)
    columns = dict(zip(names, COMMON_TYPES.values(), strict=True))
    rows = [
        {name: values[i] if i < len(values) else None for name, values in columns.items()}
        for i in range(4)
    ]
    records = [{name: as_json(value) for name, value in row.items()} for row in rows]
    outcome = convert(schema, records, common={"timeZone": "UTC"}, compress="snappy")
    assert read_parquet(outcome.file) == rows


def test_types_that_spark_lacks_read_back(convert):
    schema = """
        required int32 a (TIME(MILLIS,false)); required int64 b (TIME(MICROS,false));
        required binary c (JSON); required fixed_len_byte_array(16) d (UUID);
        required int64 e (TIMESTAMP(NANOS,true)); required binary f (ENUM);"""
    uuid = UUID("123e4567-e89b-12d3-a456-426614174000")
    record = {"a": "23:59:59.999", "b": "10000101", "c": {"k": 1}, "d": str(uuid), "f": "RED"}
    path = convert(schema, [record | {"e": "1970-01-01T00:00:01.123456789Z"}]).file
    table = pq.read_table(path)
    assert table["e"].cast("int64").to_pylist() == [1123456789]
    assert table.select(["a", "b", "c", "d"]).to_pylist() == [
        {"a": time(23, 59, 59, 999000), "b": time(0, 0, 10, 101), "c": '{"k": 1}', "d": uuid}
    ]
    assert table["f"].cast("string").to_pylist() == ["RED"]


def test_digits_are_exact_but_for_a_decimals_scale(convert):
    lines = [
        '{"price":99999999999999.99,"id":9007199254740993}',
        '{"price":"1e2","id":7.0}',
        '{"price":1.005}',
        '{"price":1000000000000000}',
        '{"id":1.9}',
        '{"id":9223372036854775808}',
        '{"id":1e999999999999}',
    ]
    outcome = convert({"price": "decimal(17,2)", "id": "bigint"}, lines)
    assert outcome.rows == [
        {"price": Decimal("99999999999999.99"), "id": 9007199254740993},
        {"price": 100, "id": 7},
        {"price": Decimal("1.01"), "id": None},
    ]
    assert read_duckdb(outcome.file) == outcome.rows
    outcome.assert_reasons("range", "whole number", "range", "range")


@pytest.mark.parametrize("storage", ["int96", "micros"])
def test_microseconds_survive(convert, storage):
    records = each_as_v('"2019-05-01 01:00:00.123456"', "1556643600123.456")
    outcome = convert({"v": "timestamp"}, records, timestampType=storage)
    assert outcome.column() == [datetime(2019, 4, 30, 17, 0, 0, 123456)] * 2
    assert read_duckdb(outcome.file) == outcome.rows
    assert not outcome.result.report["counters"].get("cutTimes")


def test_a_finer_fraction_is_cut_and_counted(convert):
    records = each_as_v('"2019-04-30T17:00:00.123999Z"', '"2019-04-30T17:00:00.123Z"')
    outcome = convert({"v": "timestamp"}, records, timestampType="millis")
    assert outcome.column() == [datetime(2019, 4, 30, 17, 0, 0, 123000)] * 2
    assert outcome.result.report["counters"]["cutTimes"] == 1


def test_a_number_counts_the_columns_unit_or_else_the_annotations(convert):
    schema = """optional int64 a (TIMESTAMP_MICROS); optional int64 b (TIMESTAMP_MICROS);
                optional int96 c; optional int32 d (DATE);"""
    source = ["big", {"name": "v", "unit": "seconds"}, "ms", {"name": "v", "unit": "days"}]
    (row,) = convert(schema, [{"v": 2, "big": 5 * 10**13, "ms": 5 * 10**12}], source=source).rows
    epoch = datetime(1970, 1, 1)
    assert row == {
        "a": epoch + timedelta(microseconds=5 * 10**13),
        "b": epoch + timedelta(seconds=2),
        "c": epoch + timedelta(milliseconds=5 * 10**12),
        "d": date(1970, 1, 3),
    }


def test_a_date_is_the_day_in_the_jobs_zone(convert):
    records = each_as_v(1556643600000, '"2019-04-30T17:00:00Z"', 18017)
    outcome = convert({"v": "date"}, records, env={"TZ": "America/Los_Angeles"})
    assert outcome.column() == [date(2019, 5, 1)] * 2
    outcome.assert_reasons("`unit`")


def test_a_columns_format_reads_text_and_unquoted_digits(convert):
    source = [{"name": "v", "format": "ddMMyyyy"}]
    outcome = convert({"v": "date"}, each_as_v('"13052019"', 13052019, 13132019), source=source)
    assert outcome.column() == [date(2019, 5, 13)] * 2
    outcome.assert_reasons("`format`")


def test_an_unknown_zone_stops_the_job(convert, tmp_path):
    convert({"v": "date"}, [{}], common={"timeZone": "Asia/Beijing"}).result.failed("Asia/Beijing")
    common = {"timeZone": "Asia/Shanghai"}
    convert({"v": "date"}, [{}], common=common, env={"TZDIR": str(tmp_path)}).result.failed("TZDIR")


def times_around_changes(zone):
    """Yield clock times near each change of some years, before and after the file's last one."""
    for year in (1919, 1945, 1986, 2011, 2024, 2037, 2038, 2400):
        for number in range(366):
            day = datetime(year, 1, 1) + timedelta(days=number)
            if zone.utcoffset(day) != zone.utcoffset(day + timedelta(days=1)):
                yield from (day + timedelta(minutes=30 * step) for step in range(-48, 96))


@pytest.mark.parametrize(
    "name",
    [
        "Asia/Shanghai",
        "America/New_York",
        "Europe/Dublin",
        "Australia/Lord_Howe",
        "Pacific/Apia",
        "America/Nuuk",
        "Africa/Casablanca",
    ],
)
def test_zones_agree_with_python(convert, name):
    with (TZDATA / name).open("rb") as file:
        zone = ZoneInfo.from_file(file)
    rng = random.Random(name)
    times = [datetime(1800, 1, 1) + timedelta(seconds=rng.randrange(2**34)) for _ in range(500)]
    times += times_around_changes(zone)
    schema = "required int64 utc (TIMESTAMP_MICROS); required int64 wall (TIMESTAMP(MICROS,false));"
    lines = [json.dumps({"utc": str(moment), "wall": f"{moment}Z"}) for moment in times]
    outcome = convert(schema, lines, common={"timeZone": name}, env={"TZDIR": str(TZDATA)})
    assert outcome.rows == [
        {
            "utc": moment.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None),
            "wall": moment.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None),
        }
        for moment in times
    ]
