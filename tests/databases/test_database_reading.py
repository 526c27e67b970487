"""What the readers select, and how they split it."""

import re
import uuid

import pytest

from support.program import job
from support.stages import Stages

PEOPLE = [(1, "ann"), (2, "bob"), (3, None)]


def queries_of(result):
    return re.findall(r"takes (\{.*\})", result.output)


def test_expressions_and_where(jobs, database):
    table = database.create_table("id int, name varchar(9)", PEOPLE)
    columns = ["t.id * 10 AS tens", "upper(name), 'x'"]
    reader = database.reader(f"{table} t", column=columns, where=" id < 2 OR id > 2；")
    result = jobs.to_parquet(reader, ["bigint", "string", "string"]).ok()
    assert result.rows == [(10, "ANN", "x"), (30, None, "x")]


def test_each_query_is_read_and_other_keys_are_said_to_be_unused(jobs, database):
    table = database.create_table("id int, name varchar(9)", PEOPLE)
    reader = database.reader(query="", where="id = 0", splitPk="id")
    reader[1]["connection"][0] = {
        "jdbcUrl": [database.url()],
        "querySql": [f"select * from {table} where id = 1;", "select 7, 'seven'"],
    }
    result = jobs.printed(reader).ok()
    assert result.rows == [["1", "ann"], ["7", "seven"]]
    assert "where has no effect" in result.output
    assert "splitPk has no effect" in result.output


def test_table_ranges_over_several_connections(jobs, database):
    stem = f"r_{uuid.uuid4().hex[:8]}"
    for value, suffix in enumerate(["08_x", "09_x", "10_x", "9", "10", "last"]):
        database.create_table("id int", [(value,)], name=f"{stem}_{suffix}")
    schema = "sluice" if database.name == "mysql" else "public"
    reader = database.reader(f"{schema}.{stem}_[08-10]_x")
    second = {"jdbcUrl": database.url(), "table": [f"{stem}_[10-9], {stem}_last"]}
    reader[1]["connection"].append(second)
    assert jobs.to_parquet(reader, ["int"], channel=2).ok().rows == [(n,) for n in range(6)]


@pytest.mark.parametrize("channels", [1, 2, 7])
def test_an_integer_split_gives_every_row_once(jobs, database, channels):
    keys = [None, None, -(2**63), 2**63 - 1, 0, 0, *range(-50, 50), *(n * 2**59 for n in range(15))]
    table = database.create_table("id int, k bigint", list(enumerate(keys)))
    reader = database.reader(table, splitPk="k", where="id = 0 OR id > 0")
    result = jobs.to_parquet(reader, ["int", "bigint"], channel=channels).ok()
    assert result.rows == list(enumerate(keys))


@pytest.mark.parametrize(("keys", "splits"), [(range(100), 16), ([5, 6], 3), ([5], 1), ([], 1)])
def test_number_of_splits(sluice, database, keys, splits):
    table = database.create_table("id int", [(key,) for key in keys])
    content = job(
        *database.reader(table, splitPk="id"), "streamwriter", {"print": False}, channel=3
    )
    result = sluice.run(content, "--log-level", "debug").ok()
    assert (len(queries_of(result)), result.report["written"]) == (splits, len(keys))


def test_unsigned_keys_split_exactly(jobs, mysql):
    keys = [2**64 - 1 - n for n in reversed(range(40))]
    table = mysql.create_table("id bigint unsigned primary key", [(key,) for key in keys])
    result = jobs.to_parquet(mysql.reader(table, splitPk="id"), ["decimal(20,0)"], channel=4).ok()
    assert result.rows == [(key,) for key in keys]


def test_text_keys_are_not_split(jobs, database):
    keys = ["Zed", "apple", "Apple", "_x", "zoo", "中", "", None]
    table = database.create_table("id int, k varchar(9)", list(enumerate(keys)))
    result = jobs.to_parquet(database.reader(table, splitPk="k"), ["int", "string"], channel=4).ok()
    assert result.rows == list(enumerate(keys))
    assert "splitPk k is not an integer" in result.output


def test_check_finds_wrong_names_only_when_it_connects(sluice, database):
    table = database.create_table("id int")
    for reader, word in [
        (database.reader("no_such_table"), "no_such_table"),
        (database.reader(table, column=["nope"]), "nope"),
        (database.reader(table, splitPk="no_key"), "splitPk"),
        (database.reader(query="selec 1"), "syntax"),
    ]:
        content = job(*reader, "streamwriter", {"print": False}, channel=2)
        sluice.check(content).ok()
        sluice.check(content, "--connect").failed(word)


def test_columns_must_be_as_many_as_the_writers(jobs, database):
    jobs.to_parquet(database.reader(query="select 1, 2"), ["int"]).failed("has 2 columns")


def test_an_error_amid_the_rows_fails_the_run(jobs, database):
    table = database.create_table("id int primary key", [(n,) for n in range(600)])
    query = f"select (select id from {table} b where b.id = 0 or a.id = 599) from {table} a"
    result = jobs.to_parquet(database.reader(query=query), ["int"]).failed("more than")
    assert result.rows == []


def test_session_and_procedures(jobs, mysql):
    name = f"p_{uuid.uuid4().hex[:8]}"
    mysql.sql(f"CREATE PROCEDURE {name}() SELECT @mark, '好'")
    reader = mysql.reader(query=f"CALL {name}()", session=["set @mark = 5", "set names gbk"])
    assert jobs.to_parquet(reader, ["int", "string"]).ok().rows == [(5, "好")]


def test_mandatory_encoding_of_mysql(jobs, mysql):
    table = mysql.create_table("id int, name varchar(9) character set latin1")
    gbk = "中文".encode("gbk").hex()
    mysql.sql(f"INSERT INTO {table} VALUES (1, x'{gbk}'), (2, NULL), (3, x'ff')")
    result = jobs.to_parquet(mysql.reader(table, mandatoryEncoding="GBK"), ["int", "string"]).ok()
    assert result.rows == [(1, "中文"), (2, None)]
    assert "invalid GBK" in jobs.dead_letters(result)[0]["reason"]


def test_mandatory_encoding_of_postgres(jobs, postgres):
    name = f"d_{uuid.uuid4().hex[:8]}"
    postgres.sql(f"CREATE DATABASE {name} ENCODING SQL_ASCII TEMPLATE template0")
    query = f"select convert_from('\\x{'中文'.encode('gbk').hex()}', 'SQL_ASCII')"
    reader = postgres.reader(query=query, url=postgres.url(database=name), mandatoryEncoding="GBK")
    assert jobs.to_parquet(reader, ["string"]).ok().rows == [("中文",)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"column": []}, "column is required"),
        ({"username": None}, "username is required"),
        ({"mandatoryEncoding": "nope"}, "mandatoryEncoding"),
        ({"table": [" "]}, "either table or querySql"),
        ({"querySql": ["select 1"]}, "either table or querySql"),
        ({"table": ["t_[0-999999999]"]}, "at most 100000 tables"),
        ({"jdbcUrl": ["jdbc:oracle:thin:@db"]}, "must look like jdbc:mysql://host:3306/database"),
        ({"jdbcUrl": ["jdbc:mysql://127.0.0.1:70000/d"]}, "port must be"),
        ({"jdbcUrl": ["jdbc:mysql://127.0.0.1/d?sslMode=yes"]}, "sslMode must be one of"),
        ({"jdbcUrl": ["jdbc:mysql://127.0.0.1/d?socketTimeout=1s"]}, "socketTimeout must be"),
        ({"jdbcUrl": ["jdbc:mysql://127.0.0.1/d?useTimezone=true"]}, "serverTimezone"),
    ],
)
def test_a_wrong_job_is_refused_without_a_server(sluice, change, words):
    connection = {"jdbcUrl": ["jdbc:mysql://127.0.0.1/d"], "table": ["t"]}
    reader = {"username": "u", "column": ["*"], "connection": [connection]}
    (connection if {"jdbcUrl", "table", "querySql"} & set(change) else reader).update(change)
    sluice.check(job("mysqlreader", reader, "streamwriter", {"print": False})).failed(words)


@pytest.mark.parametrize("columns", ["b int, a int", "a int, c int"])
def test_tables_with_other_columns_than_the_first_are_refused(jobs, database, columns):
    first = database.create_table("a int, b int", [(1, 2)])
    second = database.create_table(columns, [(3, 4)])
    name, keys = database.reader(first)
    keys["connection"][0]["table"].append(second)
    jobs.printed((name, keys)).failed(first, second, "list them by name")
    listed = jobs.printed((name, keys | {"column": ["a"]})).ok()
    assert listed.rows == [["1"], ["4" if columns[0] == "b" else "3"]]


def test_a_plan_holds_none_of_the_querys_text(sluice, files, database):
    table = database.create_table("id int, name varchar(9)", PEOPLE)
    reader = database.reader(table, splitPk="id", where="name <> 'classified'")
    run = Stages(sluice, job(*reader, *files.txtfile(), channel=2)).tasks()
    assert (run.commit().ok().report["written"], "classified" in run.text()) == (2, False)


@pytest.mark.parametrize(("shared", "tasks"), [(True, 1), (False, 2)])
def test_tasks_share_no_snapshot_so_one_reads_a_database(sluice, files, database, shared, tasks):
    tables = [database.create_table("id int", [(n,), (n + 1,)]) for n in (0, 2)]
    reader = database.reader(",".join(tables), splitPk="id", sharedSnapshot=shared)
    run = Stages(sluice, job(*reader, *files.txtfile(), channel=2)).tasks()
    assert run.commit().ok().report["written"] == 4
    assert len(list(files.out.glob("part*"))) == tasks
