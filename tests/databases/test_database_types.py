"""Every column type, read, written and copied."""

import json
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pytest

from support.program import job

UTC = timezone.utc
AWKWARD = 'it\'s \\ "q" \t\n\r \\N \\. %s 中😀'
ALL_BYTES = bytes(range(256))

# The type, a literal, and the text that a string column gets.
MYSQL_VALUES = [
    ("tinyint(1)", "2", "2"),
    ("smallint", "-32768", "-32768"),
    ("mediumint unsigned", "16777215", "16777215"),
    ("int unsigned", "4294967293", "4294967293"),
    ("int(6) zerofill", "42", "42"),
    ("bigint", "-9223372036854775808", "-9223372036854775808"),
    ("bigint unsigned", "9223372036854775817", "9223372036854775817"),
    ("decimal(10,2)", "-0.5", "-0.50"),
    ("decimal(65,30)", f"{'9' * 35}.{'1' * 30}", f"{'9' * 35}.{'1' * 30}"),
    ("float", "1.5", "1.5"),
    ("double", "0.1e0 + 0.2e0", "0.30000000000000004"),
    ("double", "100", "100"),
    ("double", "1e300", "1e300"),
    ("double(8,3)", "1.25", "1.250"),
    ("bit(1)", "0", "false"),
    ("bit(64)", "18446744073709551615", "18446744073709551615"),
    ("year", "2024", "2024"),
    ("date", "'1000-01-01'", "1000-01-01"),
    ("time(6)", "'23:59:59.000001'", "23:59:59.000001"),
    ("datetime", "'9999-12-31 23:59:59'", "9999-12-31 23:59:59"),
    ("datetime(6)", "'2024-01-02 03:04:05'", "2024-01-02 03:04:05"),
    ("datetime(1)", "'2024-01-02 03:04:05.6'", "2024-01-02 03:04:05.600"),
    ("timestamp(6) null", "from_unixtime(1704164645.678901)", "2024-01-02 11:04:05.678901"),
    ("char(3)", "''", ""),
    ("varchar(9) character set gbk", "'中文'", "中文"),
    ("longtext", "'😀'", "😀"),
    ("enum('a','b')", "'b'", "b"),
    ("set('a','b')", "'a,b'", "a,b"),
    ("json", """'{"a":["é"]}'""", '{"a": ["é"]}'),
    ("varbinary(9)", "'abc'", "abc"),
]
POSTGRES_VALUES = [
    ("smallint", "-32768", "-32768"),
    ("bigint", "9223372036854775807", "9223372036854775807"),
    ("numeric(10,2)", "-0.5", "-0.50"),
    ("numeric(3,-2)", "1200", "1200"),
    ("numeric", f"{'9' * 50}.{'1' * 50}", f"{'9' * 50}.{'1' * 50}"),
    ("numeric", "'NaN'", "NaN"),
    ("real", "1.2345678", "1.2345678"),
    ("double precision", "0.1::float8 + 0.2::float8", "0.30000000000000004"),
    ("double precision", "'-Infinity'", "-Infinity"),
    ("boolean", "true", "true"),
    ("bit(1)", "B'0'", "false"),
    ("bit(4)", "B'0101'", "0101"),
    ("date", "'0001-01-01'", "0001-01-01"),
    ("time", "'23:59:59.5'", "23:59:59.500"),
    ("timetz", "'01:02:03+04'", "01:02:03+04"),
    ("timestamp", "'2024-01-02 03:04:05.6789'", "2024-01-02 03:04:05.678900"),
    ("timestamptz", "'2024-01-02 03:04:05.678901+00'", "2024-01-02 11:04:05.678901"),
    ("interval", "'1 day 2 hours'", "1 day 02:00:00"),
    ("char(3)", "'a'", "a  "),
    ("text", "''", ""),
    ("uuid", "'123e4567-e89b-12d3-a456-426614174000'", "123e4567-e89b-12d3-a456-426614174000"),
    ("jsonb", """'{"a":["é"]}'""", '{"a": ["é"]}'),
    ("text[]", "ARRAY['a b', NULL]", '{"a b",NULL}'),
    ("inet", "'192.0.2.1'", "192.0.2.1"),
    ("bytea", "'abc'", "abc"),
]


def every_type(database):
    """Return the columns, a table of a full and a null row, and the full row's texts."""
    values = MYSQL_VALUES if database.name == "mysql" else POSTGRES_VALUES
    columns = "id int, " + ", ".join(f"c{n} {kind}" for n, (kind, _, _) in enumerate(values))
    table = database.create_table(columns)
    literals = ", ".join(literal for _, literal, _ in values)
    database.sql(f"INSERT INTO {table} VALUES (1, {literals}), (2{', NULL' * len(values)})")
    return columns, table, [text for _, _, text in values]


def as_text(database, table):
    if database.name == "mysql":
        return database.rows(table)
    return database.sql(f"SELECT t::text FROM {table} t ORDER BY id")


def test_every_type_as_text(jobs, database):
    _, table, texts = every_type(database)
    result = jobs.to_parquet(database.reader(table), ["int"] + ["string"] * len(texts)).ok()
    assert result.rows == [(1, *texts), (2, *[None] * len(texts))]


def test_every_type_reaches_a_writer_that_names_none(jobs, database, tmp_path):
    _, table, texts = every_type(database)
    writer = {"path": str(tmp_path), "fileName": "all", "writeMode": "append", "nullFormat": "-"}
    jobs.copy(database.reader(table), ("txtfilewriter", writer | {"fieldDelimiter": "\t"})).ok()
    (written,) = tmp_path.glob("all__*")
    rows = [line.split("\t") for line in written.read_text().splitlines()]
    assert rows == [["1", *texts], ["2", *["-"] * len(texts)]]


def test_every_type_is_copied_exactly(jobs, database):
    columns, source, _ = every_type(database)
    target = database.create_table(columns)
    assert jobs.copy(database.reader(source), database.writer(target)).ok().report["dirty"] == 0
    assert as_text(database, target) == as_text(database, source)


def test_typed_values_reach_parquet(jobs, database):
    stamp, blob = ("datetime(6)", "blob") if database.name == "mysql" else ("timestamp", "bytea")
    moment = datetime(2024, 1, 2, 11, 4, 5, 678901)
    row = (1, Decimal("-12.345"), 0.1, True, date(1999, 12, 31), moment, AWKWARD, ALL_BYTES)
    columns = f"a int, b decimal(9,3), c float8, d boolean, e date, f {stamp}, g text, h {blob}"
    table = database.create_table(columns, [row])
    types = ["bigint", "decimal(12,4)", "double", "boolean", "date", "timestamp", "string"]
    (found,) = jobs.to_parquet(database.reader(table), [*types, "binary"]).ok().rows
    assert found[:5] + found[6:] == row[:5] + row[6:]
    assert found[5].replace(tzinfo=UTC) == moment.replace(hour=3, tzinfo=UTC)
    millis = jobs.to_parquet(database.reader(table, column=["e"]), ["bigint"]).ok()
    assert millis.rows == [(946569600000,)]


def test_between_the_two_servers_and_back(jobs, mysql, postgres):
    moment = datetime(2024, 1, 2, 3, 4, 5, 678901)
    rows = [(2**64 - 1, 1, AWKWARD, ALL_BYTES, moment, time(1, 2, 3)), (0, 0, "", b"", None, None)]
    columns = "a bigint unsigned, b tinyint(1), c text, d blob, e datetime(6), f time"
    first, last = mysql.create_table(columns, rows), mysql.create_table(columns)
    middle = postgres.create_table("a numeric(20), b bool, c text, d bytea, e timestamp, f time")
    jobs.copy(mysql.reader(first), postgres.writer(middle)).ok()
    assert postgres.rows(middle) == rows[::-1]
    jobs.copy(postgres.reader(middle), mysql.writer(last)).ok()
    assert mysql.rows(last) == mysql.rows(first)


def test_json_goes_to_and_from_nested_columns(jobs, database):
    table = database.create_table("id int, tags json")
    jobs.load([(1, {"k": ["a", "b"]})], database.writer(table)).ok()
    (row,) = jobs.to_parquet(database.reader(table), ["int", "struct<k:array<string>>"]).ok().rows
    assert row == (1, {"k": ["a", "b"]})


def test_unsigned_values_are_exact_or_dirty(jobs, mysql):
    rows = [(1, 4294967293), (2, 9223372036854775817)]
    table = mysql.create_table("id int, n bigint unsigned", rows)
    result = jobs.to_parquet(mysql.reader(table), ["int", "bigint"]).ok()
    assert result.rows == rows[:1]
    (letter,) = jobs.dead_letters(result)
    assert json.loads(letter["raw"]) == {"id": "2", "n": "9223372036854775817"}
    assert letter["position"].startswith(f"row 2 of SELECT * FROM {table}")


def test_expressions_over_bits(jobs, mysql):
    table = mysql.create_table("one bit(1), many bit(12)", [(0, 300)])
    columns = "max(one), max(many), ifnull(max(many), max(many)), any_value(many)"
    reader = mysql.reader(query=f"select {columns} from {table}")
    assert jobs.to_parquet(reader, ["int"] * 4).ok().rows == [(0, 300, 300, 300)]
    query = f"select ifnull(one, one), if(1, many, many), coalesce(many) from {table}"
    assert jobs.to_parquet(mysql.reader(query=query), ["int"] * 3).ok().rows == [(0, 300, 300)]
    wide = mysql.create_table("b bit(8)", [(5,)])
    unclear = jobs.to_parquet(mysql.reader(query=f"select coalesce(b) from {wide}"), ["int"]).ok()
    assert "bits or digits" in jobs.dead_letters(unclear)[0]["reason"]
    query = f"select * from {table} union all select * from {table} order by 1"
    assert jobs.to_parquet(mysql.reader(query=query), ["int"] * 2).ok().rows == [(0, 300)] * 2


@pytest.mark.parametrize("kind", ["string", "timestamp"])
def test_zero_dates_become_null_or_dirty_as_the_job_says(jobs, mysql, kind):
    table = mysql.create_table("id int, at datetime")
    dates = ["0000-00-00", "0000-00-00 12:00:00", "2024-05-00"]
    rows = ", ".join(f"({n}, '{text}')" for n, text in enumerate(dates))
    mysql.sql("SET sql_mode = ''", f"INSERT INTO {table} VALUES {rows}")
    result = jobs.to_parquet(mysql.reader(table, zeroDates="null"), ["int", kind]).ok()
    assert result.rows == [(0, None), (1, None), (2, None)]
    assert result.report["counters"]["zeroDates"] == 3
    strict = jobs.to_parquet(mysql.reader(table, zeroDates="dirty"), ["int", kind]).ok()
    assert (strict.rows, strict.report["dirty"]) == ([], 3)


def test_times_out_of_range_are_kept_as_text_or_dirty(jobs, mysql, postgres):
    for reader, kind, text in [
        (mysql.reader(query="select time '-838:59:59'"), "time", "-838:59:59"),
        (postgres.reader(query="select timestamp 'infinity'"), "timestamp", "infinity"),
        (postgres.reader(query="select date '0044-03-15 BC'"), "date", "0044-03-15 BC"),
    ]:
        assert jobs.to_parquet(reader, ["string"]).ok().rows == [(text,)]
        assert jobs.to_parquet(reader, [kind]).ok().report["dirty"] == 1


def test_the_jobs_patterns_write_times(jobs, database):
    query = "select timestamp '2024-01-02 03:04:05', date '2024-01-02', time '03:04:05'"
    common = {"datetimeFormat": "yyyyMMddHH", "dateFormat": "dd/MM/yy", "timeFormat": "HH.mm"}
    result = jobs.to_parquet(database.reader(query=query), ["string"] * 3, common=common).ok()
    assert result.rows == [("2024010203", "02/01/24", "03.04")]


def test_a_clock_time_in_a_gap_of_the_zone_stays(sluice, database):
    table = database.create_table("at " + ("datetime" if database.name == "mysql" else "timestamp"))
    reader = database.reader(query="select timestamp '2024-03-10 02:30:00'")
    content = job(*reader, *database.writer(table))
    sluice.run(content, "--time-zone", "America/New_York").ok()
    assert database.rows(table) == [(datetime(2024, 3, 10, 2, 30),)]


@pytest.mark.parametrize(
    ("zone", "hour"), [("GMT+8", "20:00"), ("-03:30", "08:30"), ("Europe/Berlin", "14:00")]
)
def test_postgres_sessions_have_the_jobs_zone(jobs, postgres, zone, hour):
    query = "select t, to_char(t, 'HH24:MI') from (select timestamptz '2024-07-01 12:00Z' t) s"
    reader = postgres.reader(query=query)
    result = jobs.to_parquet(reader, ["string", "string"], common={"timeZone": zone}).ok()
    assert result.rows == [(f"2024-07-01 {hour}:00", hour)]


def test_a_time_without_an_offset_is_written_in_the_jobs_zone(jobs, postgres):
    table = postgres.create_table("at timestamptz")
    jobs.load([("2024-01-02 08:00:00",), ("2024-01-03T00:00:00Z",)], postgres.writer(table)).ok()
    assert postgres.rows(table) == [(datetime(2024, 1, day, tzinfo=UTC),) for day in (2, 3)]


def test_server_timezone_converts_only_when_asked_to(jobs, mysql):
    table = mysql.create_table("at datetime")
    converting = mysql.url("serverTimezone=UTC&useTimezone=true")
    jobs.load([("2024-01-02 08:00:00",)], mysql.writer(table, url=converting)).ok()
    assert mysql.rows(table) == [(datetime(2024, 1, 2),)]
    back = jobs.to_parquet(mysql.reader(table, url=converting), ["string"]).ok()
    assert back.rows == [("2024-01-02 08:00:00",)]
    plain = jobs.to_parquet(mysql.reader(table, url=mysql.url("serverTimezone=UTC")), ["string"])
    assert plain.ok().rows == [("2024-01-02 00:00:00",)]
    assert "serverTimezone has no effect" in plain.output
