"""A database's values keep their meaning through transformers, shards and other types."""

import json
import uuid
from decimal import Decimal

import pytest

from support.program import job


def dx_filter(column, *paras):
    return {"name": "dx_filter", "parameter": {"columnIndex": column, "paras": list(paras)}}


def sql(query):
    return {"name": "sql", "parameter": {"query": query}}


@pytest.fixture
def copy(sluice):
    def run(reader, writer, *steps):
        content = job(*reader, *writer, errorLimit={"record": 0})
        content["job"]["content"][0]["transformer"] = list(steps)
        return sluice.run(content)

    return run


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ([dx_filter(1, "<", "50")], [3, 4]),
        ([dx_filter(1, ">=", "-0.5e1")], [5]),
        ([dx_filter(1, "!=", "9.0")], [1]),
        ([dx_filter(1, "<=", "1e30")], [4]),
        ([sql("SELECT * FROM input"), dx_filter(1, "<", "50")], [3, 4]),
    ],
)
def test_dx_filter_compares_wide_numbers_exactly(copy, database, steps, kept):
    columns = "id int, n " + ("numeric" if database.name == "postgres" else "decimal(65,2)")
    rows = [(1, 9), (2, Decimal("9.4")), (3, 100), (4, Decimal(10**30 + 1)), (5, -20)]
    source, target = database.create_table(columns, rows), database.create_table(columns)
    copy(database.reader(source), database.writer(target), *steps).ok()
    assert database.rows(target) == [row for row in rows if row[0] in kept]


def test_dx_filter_compares_untyped_text_as_the_tables_number(copy, jobs, database):
    target = database.create_table("n int")
    reader = jobs.file_of([("9",), ("100",)])
    copy(reader, database.writer(target), dx_filter(0, "<", "50")).ok()
    assert database.rows(target) == [(100,)]


def test_sql_compares_wide_numbers_as_numbers(copy, database):
    rows = [(9,), (Decimal("9.4"),), (100,)]
    source = database.create_table("n decimal(65,2)", rows)
    target = database.create_table("n decimal(65,2)")
    step = sql("SELECT * FROM input WHERE n = 9 OR n > 50")
    copy(database.reader(source), database.writer(target), step).ok()
    assert database.rows(target) == [(9,), (100,)]


def test_sql_needs_a_scale_to_compare_a_plain_numeric(copy, postgres):
    source = postgres.create_table("n numeric", [(9,), (Decimal("9.4"),)])
    target = postgres.create_table("n numeric")
    plugins = postgres.reader(source), postgres.writer(target)
    copy(*plugins, sql("SELECT * FROM input WHERE n = 9")).failed("cast(n AS decimal")
    copy(*plugins, sql("SELECT * FROM input WHERE cast(n AS decimal(38, 10)) = 9")).ok()
    assert postgres.rows(target, "n::text") == [("9",)]


@pytest.mark.parametrize("steps", [[], [dx_filter(0, "=", "9")]])
def test_each_shard_keeps_its_values(copy, database, tmp_path, steps):
    stem = f"s_{uuid.uuid4().hex[:8]}"
    first = "id int, a decimal(5,2), f float4, z int, t date"
    second = "id bigint, a decimal(9,4), f float8, z text, t "
    second += "datetime" if database.name == "mysql" else "timestamp"
    database.create_table(first, [(1, 1.1, 1.5, 1, "2024-01-01")], name=f"{stem}0")
    row = (2**40, 1.2345, 1234567.891, "00501", "2024-01-01 10:00:00")
    database.create_table(second, [row], name=f"{stem}1")
    place = {"path": str(tmp_path / "out"), "fileName": "f", "writeMode": "truncate"}
    writer = "txtfilewriter", place | {"fileFormat": "json"}
    copy(database.reader(f"{stem}[0-1]"), writer, *steps).ok()
    (path,) = (tmp_path / "out").glob("f*")
    assert tuple(json.loads(path.read_text().splitlines()[1]).values()) == row


@pytest.mark.parametrize("step", [dx_filter(0, "=", "9"), sql("SELECT * FROM input WHERE id > 0")])
def test_a_zero_date_passes_a_transformer(copy, mysql, step):
    source, target = (mysql.create_table("id int, d date") for _ in range(2))
    mysql.sql(f"INSERT IGNORE INTO {source} VALUES (1, '0000-00-00')")
    plugins = mysql.reader(source), mysql.writer(target)
    copy(*plugins, step).ok()
    copy(*plugins, dx_filter(1, ">", "0")).failed("zeroDates")
    assert mysql.rows(target, "cast(d AS char)") == [("0000-00-00",)]


def test_json_in_an_array_stays_json(copy, postgres, mysql):
    source, target = postgres.create_table("c jsonb[]"), mysql.create_table("c json")
    postgres.sql(f"""INSERT INTO {source} VALUES (ARRAY['{{"a":1}}'::jsonb, '"x"', NULL])""")
    copy(postgres.reader(source), mysql.writer(target)).ok()
    assert json.loads(mysql.rows(target, "cast(c AS char)")[0][0]) == [{"a": 1}, "x", None]


@pytest.mark.parametrize(
    ("kind", "value", "by_default", "exactly"),
    [
        ("time", "2024-01-02 10:00:00", True, False),
        ("time", "10:00:00", True, True),
        ("char(9)", "ab  ", True, False),
        ("enum('e')", "é", False, False),
        ("enum('e')", "E", True, False),
        (r"enum('','it''s','a\\b','x,y')", "a\\b", True, True),
        (r"enum('','it''s','a\\b','x,y')", "it's", True, True),
        ("set('a','b')", "a,b", True, True),
        ("set('a','b')", "a,B", True, False),
    ],
)
def test_what_mysql_would_change_in_silence(jobs, mysql, kind, value, by_default, exactly):
    writer = mysql.writer(mysql.create_table(f"c {kind}"))
    for exact, arrives in ((False, by_default), (True, exactly)):
        result = jobs.load([(value,), (None,)], writer, common={"exact": exact}).ok()
        assert result.report["dirty"] == (not arrives)
