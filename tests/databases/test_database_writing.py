"""Write modes, statements around the rows, and rows that the table cannot take."""

import json
import random
import uuid
from datetime import datetime
from decimal import Decimal

import pytest

from support.program import job

NUMBERED = [(n, f"row {n}") for n in range(5000)]
KEYED = "id int primary key, name varchar(9)"


def reasons(jobs, result):
    """By the value of the row's first column."""
    letters = jobs.dead_letters(result)
    return {int(next(iter(json.loads(x["raw"]).values()))): x["reason"] for x in letters}


@pytest.mark.parametrize("batch", [{}, {"batchSize": 100}, {"batchByteSize": 3000}])
def test_refused_rows_are_dirty_and_their_neighbours_arrive(jobs, database, batch):
    taken = {0, 1, 2, 2047, 2048, 4999, *random.Random(1).sample(range(5000), 12)}
    table = database.create_table(KEYED, [(n, "old") for n in taken])
    result = jobs.load(NUMBERED, database.writer(table, **batch)).ok()
    assert database.rows(table) == [(n, "old" if n in taken else name) for n, name in NUMBERED]
    assert (result.report["written"], result.report["dirty"]) == (5000 - len(taken), len(taken))
    assert reasons(jobs, result).keys() == taken
    assert all("uplicate" in reason for reason in reasons(jobs, result).values())


def test_an_exact_job_rounds_and_cuts_nothing(jobs, database):
    columns = (
        "id int, n smallint, d decimal(5,2), s varchar(3), f float4, k int not null check (k < 5)"
    )
    good = {"n": " 10.0", "d": "1.500", "s": "中文字", "f": "0.5", "k": 1}
    bad = [("n", "1.5"), ("n", 40000), ("n", "12abc"), ("n", "1); DROP TABLE x"), ("d", "1.005")]
    bad += [("d", "1000"), ("d", "1e-3"), ("s", "abcd"), ("s", "abc "), ("f", "1e39")]
    bad += [("f", "1e-60"), ("k", None), ("k", ""), ("k", 5), ("k", True), ("n", "007")]
    rows = [(n, *(good | dict([change])).values()) for n, change in enumerate(bad)]
    table = database.create_table(columns)
    lax = (
        {"session": ["set sql_mode = ''", "set sql_notes = 0"]} if database.name == "mysql" else {}
    )
    rows.append((99, *good.values()))
    result = jobs.load(rows, database.writer(table, **lax), common={"exact": True}).ok()
    assert database.rows(table) == [(99, 10, Decimal("1.5"), "中文字", 0.5, 1)]
    assert sorted(reasons(jobs, result)) == list(range(len(bad)))
    jobs.load([(100, " 1.0e1", 1, "", 1, True)], database.writer(table, **lax)).ok()
    assert database.rows(table)[1] == (100, 10, 1, "", 1, 1)


@pytest.mark.parametrize("mode", ["insert", "insert ignore", "replace", "update"])
def test_no_write_mode_lets_mysql_alter_a_value(jobs, mysql, mode):
    columns = "id int key, s varchar(3) charset utf8mb3, e enum('a'), y year, j json, b bit(2)"
    good = {"s": "abc", "e": "a", "y": 2024, "j": "[]", "b": 3}
    bad = [("s", "😀"), ("s", "abcd"), ("e", "b"), ("y", 24), ("j", "{"), ("b", 4), ("b", -1)]
    rows = [(n, *(good | dict([change])).values()) for n, change in enumerate(bad)]
    table = mysql.create_table(columns)
    result = jobs.load([*rows, (99, *good.values())], mysql.writer(table, writeMode=mode)).ok()
    assert mysql.rows(table) == [(99, "abc", "a", 2024, "[]", b"\x03")]
    assert result.report["dirty"] == len(bad)


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        (
            "money",
            {"1.500": "$1.50", "-$1,234.56": "-$1,234.56", 7: "$7.00"},
            [1.005, "$1.005", "1,5", "$"],
        ),
        ("money[]", {'{"$1,000.00",NULL,2}': '{"$1,000.00",NULL,$2.00}'}, ["{1,1.005}", '{"$"}']),
        (
            "numeric(4,1)[]",
            {"{{1.20, NULL},{NaN,1e1}}": "{{1.2,NULL},{NaN,10.0}}", "[0:0]={1}": "[0:0]={1.0}"},
            ["{1.26}", '{1, "1.26"}', "{{1},{1e-2}}", "{1.2_6}"],
        ),
        ("numeric[]", {"{1.26}": "{1.26}", "{}": "{}"}, ["{x}"]),
    ],
)
def test_without_rounding_postgres_rounds_no_money_and_no_array(jobs, postgres, kind, good, bad):
    table = postgres.create_table(f"id int, v {kind}")
    result = jobs.load(
        list(enumerate([*good, *bad])), postgres.writer(table), common={"rounding": "never"}
    ).ok()
    assert postgres.rows(table, "id, v::text") == list(enumerate(good.values()))
    assert result.report["dirty"] == len(bad)


@pytest.mark.parametrize("kind", ["enum", "set"])
def test_mysql_takes_no_number_for_a_members_position(jobs, mysql, kind):
    table = mysql.create_table(f"id int, v {kind}('5', '1', 'a', '2''s', '22')")
    rows = list(enumerate([5, "1", "a", 22, 2, " 2", "+2", "02", 0]))
    result = jobs.load(rows, mysql.writer(table)).ok()
    assert mysql.rows(table) == [(0, "5"), (1, "1"), (2, "a"), (3, "22")]
    assert "no member" in reasons(jobs, result)[4]


def test_a_time_of_day_that_a_date_drops_is_counted(jobs, database):
    table = database.create_table("day date")
    texts = ["2024-01-02", "2024-01-02 00:00:00", "2024-01-02 23:59:59", "2024-01-02 00:00:00.5"]
    result = jobs.load([(text,) for text in texts], database.writer(table)).ok()
    assert database.rows(table) == [(datetime(2024, 1, 2).date(),)] * 4
    assert result.report["counters"]["cutTimes"] == 2
    reader = database.reader(query="select timestamp '2024-01-02 03:04:05'")
    assert jobs.copy(reader, database.writer(table)).ok().report["counters"]["cutTimes"] == 1


def test_a_finer_time_is_rounded_and_counted(jobs, database):
    table = database.create_table(
        "at " + ("datetime" if database.name == "mysql" else "timestamp(0)")
    )
    result = jobs.load([("2024-12-31 23:59:59.9",)], database.writer(table)).ok()
    assert database.rows(table) == [(datetime(2025, 1, 1),)]
    assert result.report["counters"]["cutTimes"] == 1


@pytest.mark.parametrize(
    "session", [[], ["set sql_mode='ANSI,NO_BACKSLASH_ESCAPES'", "set names gbk"]]
)
def test_text_stays_text_whatever_the_session(jobs, mysql, session):
    rows = list(enumerate(["'); DROP TABLE t; --", "\\", "\\'", "中\\", "a\0b", "😀", "NULL", ""]))
    table = mysql.create_table("id int auto_increment primary key, `the ``text` text")
    jobs.load(rows, mysql.writer(table, session=session)).ok()
    assert mysql.rows(table) == rows


def test_emoji_arrive_or_their_row_is_dirty(jobs, mysql):
    source = mysql.create_table("id int, s text", [(1, "a😀b"), (2, "中")])
    wide = mysql.create_table("id int, s text")
    narrow = mysql.create_table("id int, s text character set utf8mb3")
    url = mysql.url("useUnicode=true&characterEncoding=utf8")
    jobs.copy(mysql.reader(source, url=url), mysql.writer(wide, url=url)).ok()
    result = jobs.copy(mysql.reader(source, url=url), mysql.writer(narrow, url=url)).ok()
    assert (mysql.rows(wide), mysql.rows(narrow)) == (mysql.rows(source), [(2, "中")])
    assert "Incorrect string value" in reasons(jobs, result)[1]


def test_one_zero_among_other_keys_is_a_key(jobs, mysql):
    table = mysql.create_table("id int auto_increment primary key, name text")
    writer = mysql.writer(table, writeMode="replace")
    jobs.load([(0, "a"), (None, "b"), (None, "c")], writer).ok()
    jobs.load([(0, "d"), (9, "e"), (0, "f")], writer).failed("id: several rows have 0", "send NULL")
    assert mysql.rows(table) == [(0, "a"), (1, "b"), (2, "c")]


def test_postgres_cannot_hold_a_nul(jobs, postgres):
    table = postgres.create_table('id int, "the ""text" text')
    result = jobs.load([(1, "\\."), (2, "a\0b"), (3, "\\N")], postgres.writer(table)).ok()
    assert (postgres.rows(table), result.report["dirty"]) == ([(1, "\\."), (3, "\\N")], 1)


def test_empty_as_null(jobs, database):
    table = database.create_table("id int, n decimal(5,2), s text")
    jobs.load([(1, "", "")], database.writer(table)).ok()
    result = jobs.load([(2, "", "")], database.writer(table, emptyAsNull=False)).ok()
    assert (database.rows(table), result.report["dirty"]) == ([(1, None, "")], 1)


@pytest.mark.parametrize(
    ("mode", "first"),
    [
        ("INSERT IGNORE", (1, "old", "kept")),
        ("replace", (1, "newer", None)),
        ("update(id)", (1, "newer", "kept")),
    ],
)
def test_write_modes(jobs, mysql, mode, first):
    table = mysql.create_table(f"{KEYED}, other text", [(1, "old", "kept")])
    writer = mysql.writer(table, writeMode=mode, column=["`name`", "ID"])
    result = jobs.load([("new", 1), ("two", 2), ("newer", 1)], writer).ok()
    assert (mysql.rows(table), result.report["dirty"]) == ([first, (2, "two", None)], 0)


def test_ignore_sees_a_cut_value_behind_thousands_of_duplicates(jobs, mysql):
    table = mysql.create_table(KEYED, NUMBERED[:2000])
    rows = [*NUMBERED[:2000], (2000, "much too long"), (2001, "fits")]
    result = jobs.load(rows, mysql.writer(table, writeMode="insert ignore")).ok()
    assert mysql.rows(table)[2000:] == [(2001, "fits")]
    assert (result.report["dirty"], result.report["counters"]["ignoredDuplicates"]) == (1, 2000)


def test_a_table_without_transactions_gets_no_row_twice(jobs, mysql):
    table = mysql.create_table("id int, name varchar(3)", options="ENGINE = MyISAM")
    result = jobs.load([(1, "a"), (2, "long"), (3, "c")], mysql.writer(table)).ok()
    assert (mysql.rows(table), result.report["dirty"]) == ([(1, "a"), (3, "c")], 1)
    table = mysql.create_table("name tinytext", options="ENGINE = MyISAM")
    jobs.load([("x" * 255 + " ",)], mysql.writer(table)).failed("no transactions to undo")


def test_statements_stay_below_max_allowed_packet(jobs, mysql):
    table = mysql.create_table("id int, body longtext")
    rows = [(n, "x" * (70_000 if n == 5 else 20_000)) for n in range(12)]
    mysql.sql("SET GLOBAL max_allowed_packet = 65536")
    try:
        result = jobs.load(rows, mysql.writer(table)).ok()
    finally:
        mysql.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    assert mysql.rows(table) == rows[:5] + rows[6:]
    assert "max_allowed_packet" in reasons(jobs, result)[5]


def test_views_rules_and_deferred_constraints_of_postgres(jobs, postgres):
    table = postgres.create_table("id int unique deferrable initially deferred")
    ruled = postgres.create_table("id int")
    postgres.sql(
        f"CREATE VIEW v_{table} AS TABLE {table}",
        f"CREATE RULE r AS ON INSERT TO {ruled} DO INSTEAD INSERT INTO {table} VALUES (NEW.id)",
    )
    for number, target in enumerate([table, f"v_{table}", ruled]):
        result = jobs.load([(number,), (number,)], postgres.writer(target)).ok()
        assert result.report["dirty"] == 1
    assert (postgres.rows(table), postgres.rows(ruled)) == ([(0,), (1,), (2,)], [])


def test_error_limit_ends_the_run_before_post_sql(jobs, database):
    table = database.create_table(KEYED, [(1, "old")])
    writer = database.writer(table, postSql=["DELETE FROM @table"])
    jobs.load(NUMBERED[:3], writer, errorLimit={"record": 0}).failed("errorLimit", "stay in the")
    assert database.rows(table) == [(0, "row 0"), (1, "old")]


def test_pre_sql_and_post_sql_run_once(jobs, database):
    source = database.create_table(KEYED, NUMBERED[:100])
    table = database.create_table("id int, name varchar(9)", [(-1, "old")])
    before = ["TRUNCATE TABLE @table;", " ", "INSERT INTO @table VALUES (-2, 'pre')"]
    after = ["INSERT INTO @table SELECT count(*), 'post' FROM @table", "SELECT * FROM @table"]
    writer = database.writer(table, preSql=before, postSql=after)
    jobs.copy(database.reader(source, splitPk="id"), writer, channel=3).ok()
    assert database.rows(table) == [(-2, "pre"), *NUMBERED[:100], (101, "post")]


def test_an_empty_source_still_runs_both(jobs, database):
    source, table = database.create_table("id int"), database.create_table("id int", [(1,)])
    statements = {"preSql": ["DELETE FROM @table"], "postSql": ["INSERT INTO @table VALUES (2)"]}
    jobs.copy(database.reader(source), database.writer(table, **statements)).ok()
    assert database.rows(table) == [(2,)]


def test_a_job_runs_as_a_step_of_a_flow(sluice, database, tmp_path):
    source, table = database.create_table("id int", [(1,)]), database.create_table("id int")
    step = job(*database.reader(source), *database.writer(table))
    (tmp_path / "copy.json").write_text(json.dumps(step))
    flow = tmp_path / "copy.flow.json"
    keys = {"name": "copy", "every": "1d", "start": "2019-05-01", "retries": 0}
    flow.write_text(json.dumps(keys | {"steps": [{"job": "copy.json"}]}))
    sluice.call("flow", "run", flow, "--until", "2019-05-03").ok()
    assert database.rows(table) == [(1,), (1,)]
    (tmp_path / "sluice.flows" / "copy" / "state.json").unlink()
    sluice.call("flow", "run", flow, "--until", "2019-05-03").ok()
    assert database.rows(table) == [(1,), (1,)]


def test_pre_sql_waits_until_all_else_is_in_order(jobs, database, account, tmp_path):
    source, table = database.create_table("id int"), database.create_table("id int", [(1,)])
    writer = database.writer(table, preSql=["DELETE FROM @table"])
    user, password = database.create_user(*account)
    missing = {"path": [str(tmp_path / "none.jsonl")], "fileFormat": "json", "column": ["id"]}
    jobs.copy(("txtfilereader", missing), writer).failed("none.jsonl")
    jobs.copy(database.reader("no_such_table"), writer).failed("no_such_table")
    jobs.copy(database.reader(source, username=user, password=password), writer).failed("denied")
    jobs.copy(database.reader(query="select 1, 2"), writer).failed("2 columns")
    reader = database.reader(source)
    jobs.copy(reader, (writer[0], writer[1] | {"postSql": ["DELET @table"]})).failed("postSql")
    database.sql(f"GRANT SELECT, DELETE ON {table} TO {user}")
    jobs.copy(reader, (writer[0], writer[1] | {"username": user, "password": password})).failed(
        "denied"
    )
    assert database.rows(table) == [(1,)]


def test_a_generated_column_is_refused_before_pre_sql(jobs, database):
    table = database.create_table("id int, twice int generated always as (id * 2) stored")
    jobs.load([(1,)], database.writer(table, column=["id"])).ok()
    writer = database.writer(table, preSql=["DELETE FROM @table"])
    jobs.load([(2, 4)], writer).failed("generated column", "twice")
    assert database.rows(table) == [(1, 2)]


def test_a_dry_run_checks_both_sides_and_changes_nothing(jobs, database, account):
    source = database.create_table("id int", [(7,)])
    table = database.create_table("id int", [(1,)])
    user, password = database.create_user(*account)
    database.sql(f"GRANT SELECT ON {table} TO {user}")

    def dry_run(reader=(), writer=()):
        statements = {"preSql": ["DELETE FROM @table"], "postSql": ["DROP TABLE @table"]}
        target = database.writer(table, **statements | dict(writer))
        return jobs.copy(database.reader(source, **dict(reader)), target, dryRun=True, channel=2)

    assert dry_run({"splitPk": "id"}).ok().report["status"] == "dryRun"
    dry_run({"splitPk": "no_key"}).failed("splitPk", "no_key")
    dry_run({"where": "id ="}).failed("syntax")
    dry_run({"password": "wrong"}).failed("cannot connect")
    dry_run(writer={"column": ["nope"]}).failed("nope")
    dry_run(writer={"preSql": ["DELET FROM @table"]}).failed("preSql", "syntax")
    dry_run(writer={"username": user, "password": password}).failed("denied")
    assert database.rows(table) == [(1,)]


def test_a_failing_post_sql_fails_the_run(jobs, database):
    table = database.create_table("id int")
    writer = database.writer(table, postSql=["DELETE FROM no_such_table"])
    jobs.load([(1,)], writer).failed("the rows are in the table", "no_such_table")


@pytest.mark.parametrize("channels", [1, 2])
def test_each_of_several_tables_takes_one_split(jobs, database, channels):
    stem = f"s_{uuid.uuid4().hex[:8]}"
    for number in range(3):
        database.create_table("id int", [(number,)], name=f"{stem}_from{number}")
        database.create_table("id int", [(-1,)], name=f"{stem}_to{number}")
    writer = database.writer(f"{stem}_to[0-2]", preSql=["DELETE FROM @table"])
    jobs.copy(database.reader(f"{stem}_from[0-2]"), writer, channel=channels).ok()
    jobs.copy(database.reader(f"{stem}_from[0-1]"), writer).failed("3 tables", "2 splits")
    assert [database.rows(f"{stem}_to{n}") for n in range(3)] == [[(0,)], [(1,)], [(2,)]]


def test_a_column_left_without_a_default_fails_mysql_at_once(jobs, mysql):
    table = mysql.create_table("id int, needed int not null")
    jobs.load([(1,)], mysql.writer(table, column=["id"])).failed("needed")


@pytest.mark.parametrize(
    ("scheme", "change", "words"),
    [
        ("mysql", {"writeMode": "upsert"}, "writeMode must be"),
        ("postgresql", {"writeMode": "replace"}, "writeMode must be insert"),
        ("mysql", {"column": ["id", "ID"]}, "names ID twice"),
        ("mysql", {"column": ["*", "id"]}, "must stand alone"),
        ("mysql", {"batchSize": 0}, "batchSize"),
    ],
)
def test_a_wrong_job_is_refused_without_a_server(sluice, jobs, scheme, change, words):
    connection = {"jdbcUrl": f"jdbc:{scheme}://127.0.0.1/d", "table": ["t"]}
    writer = {"username": "u", "column": ["*"], "connection": [connection]} | change
    sluice.check(job(*jobs.file_of([(1,)]), f"{scheme}writer", writer)).failed(words)
