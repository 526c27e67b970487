"""`sluice sql` as a command: scripts, variables, output, errors and the report."""

import csv
import io
import json
import unicodedata
from decimal import Decimal

import pytest

VALUES = """SELECT 9007199254740993 AS big, 12345678901234567890.123456789 AS exact,
    'a,"b"' || chr(10) AS text, '' AS empty, NULL::int AS "null", [{'k': 1}] AS nested,
    from_unixtime(1556643600) AS "time" """


def test_json_is_exact(sql):
    assert json.loads(sql(VALUES, "--format", "JSON").stdout, parse_float=Decimal) == {
        "big": 9007199254740993,
        "exact": Decimal("12345678901234567890.123456789"),
        "text": 'a,"b"\n',
        "empty": "",
        "null": None,
        "nested": [{"k": 1}],
        "time": "2019-05-01 01:00:00",
    }


def test_csv_is_quoted_and_has_a_header(sql):
    output = sql(VALUES, "--format", "csv", "--time-zone", "UTC").stdout
    assert list(csv.reader(io.StringIO(output))) == [
        ["big", "exact", "text", "empty", "null", "nested", "time"],
        [
            "9007199254740993",
            "12345678901234567890.123456789",
            'a,"b"\n',
            "",
            "",
            '[{"k":1}]',
            "2019-04-30 17:00:00",
        ],
    ]
    assert ',"",,' in output


def test_a_table_is_aligned_in_any_script(sql):
    script = """SELECT * FROM (VALUES (1, '杭州，ｘ'),
        (22, 'é😀한'), (NULL, chr(27) || chr(10))) v(n, 城市)"""
    lines = sql(script, env={"LC_ALL": "C"}).stdout.splitlines()
    assert lines[1:6] == [
        "| n    | 城市     |",
        "+------+----------+",
        "|    1 | 杭州，ｘ |",
        "|   22 | é😀한    |",
        "| NULL | \\x1B\\n   |",
    ]
    wide = {"W", "F"}
    assert {sum(1 + (unicodedata.east_asian_width(c) in wide) for c in s) for s in lines} == {19}


@pytest.mark.parametrize(
    ("form", "output"), [("table", "+---+\n| a |\n+---+\n+---+\n"), ("csv", "a\n"), ("json", "")]
)
def test_no_rows(sql, form, output):
    script = "CREATE TABLE t (a int); INSERT INTO t VALUES (1); SELECT * FROM t WHERE a = 2"
    assert sql(script, "--format", form).stdout == output


def test_a_table_longer_than_what_is_held_back(sql):
    lines = sql("SELECT range AS n, repeat('x', 200) AS s FROM range(30000)").stdout.splitlines()
    assert [int(line.split("|")[1]) for line in lines[3:-1]] == list(range(30000))


def test_a_full_disk_fails_the_statement(sql):
    with open("/dev/full", "wb") as full:
        sql.run("SELECT 1", stdout=full).failed("cannot write to standard output")


def test_a_script_as_people_save_it(sql, tmp_path):
    script = tmp_path / "script.sql"
    script.write_bytes(
        "\ufeff-- it's ${unset};\r\ncreate\u3000table T (a int comment 'x\\';y');;\r\n"
        "/* ; */ select ';\\' as \"a;\" -- 注释;\r\n;\r\nshow tables\r\n-- end".encode()
    )
    expected = "a;\n;\\\ntab_name\nt\n"
    assert sql.call("-f", script, "--format", "csv").ok().stdout == expected
    with script.open("rb") as source:
        sql.catalog.unlink()
        assert sql.call("--format", "csv", stdin=source).ok().stdout == expected


def test_scripts_run_in_order_until_one_fails(sql, tmp_path):
    script = tmp_path / "b.sql"
    script.write_text("INSERT INTO t VALUES (1), (2);\nSELECT nothing FROM t;\nDROP TABLE t")
    result = sql.call("-e", "CREATE TABLE t (a int)", "-f", script, "-e", "DROP TABLE t")
    result.failed(f"{script}: line 2, column 8")
    assert (result.report["status"], result.report["written"]) == ("failed", 2)
    assert "nothing" in result.report["error"]
    assert sql.column("SHOW TABLES") == ["t"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            "SELECT 1;\nCREATE TABLE t (\n  名 int\n  b int)",
            'line 4, column 3: expected "," or ")"',
        ),
        ("CREATE TABLE t (名 strnig)", "line 1, column 19: type"),
        ("CREATE TABLE t (a int)\nCREATE TABLE u (a int)", "line 2, column 1: a semicolon"),
        ("CREATE TABLE t (a int) LOCATION '${lake}' x", "line 1, column 43: expected"),
        ("SELECT '${lake}', 1 +/ FROM", "line 1, column "),
        ("SELECT '${lake}', nothing", "line 1, column 19"),
        ("\nSELECT 'a;\nSELECT 1", "line 2, column 8: this quote is never closed"),
        ("SELECT 1,\n '${day}'", "line 2, column 3: the variable ${day} is not set"),
        ("INSERT t VALUES (1)", "line 1, column 8: expected INTO or OVERWRITE"),
        ("\n\nDROP TABLE t", "line 3: there is no table default.t"),
        ("\nSELECT '订单'".encode("gbk"), "line 2 is not UTF-8"),
        ("SELECT 1".encode("utf-16"), "the file holds NUL bytes, so it is UTF-16"),
    ],
)
def test_errors_give_their_place(sql, tmp_path, content, words):
    script = tmp_path / "bad.sql"
    script.write_bytes(content if isinstance(content, bytes) else content.encode())
    sql.call("-f", script).failed(f"{script}: {words}")


def test_a_variable_stays_text_inside_quotes(sql):
    sql.variables["v"] = value = "a'; DROP TABLE t; --\\\"`"
    query = "SELECT '${v}' AS \"${v}\", E'$v' AS e, $$${v}$$ AS d, '$.a$' AS other"
    assert sql.rows(query) == [{value: value, "e": value, "d": value, "other": "$.a$"}]
    described = sql.rows("CREATE TABLE t (`${v}` int COMMENT '${v}'); DESC t")
    assert described == [{"col_name": value.lower(), "data_type": "int", "comment": value}]
    escaped = sql.rows("CREATE TABLE u (a int COMMENT '\\${v} \\\\${v}'); DESC u")
    assert escaped[0]["comment"] == "${v} \\" + value
    sql.run("SELECT ${n}", "-Dn=1; DROP TABLE t").failed("column 8", "semicolon")


def test_variables_outside_quotes_and_from_set(sql):
    script = """SET hive.exec.dynamic.partition.mode=nonstrict; SET hivevar:n = 1 + 1;
        CREATE TABLE t_${day} (a int); INSERT INTO t_$day SELECT ${hivevar:n} + ${hiveconf:m};
        SELECT * FROM t_${day}"""
    result = sql(script, "-p", "-Dday=0501 -Dm=40", "--format", "csv")
    assert result.stdout == "a\n42\n"
    assert result.stderr.count("has no effect") == 1
    assert "SET hive.exec.dynamic.partition.mode has no effect" in result.stderr


def test_set_changes_the_zone_and_shows_no_secret(sql):
    script = "SET fs.oss.accessKeySecret=hunter2; SET TIME ZONE 'UTC'; SELECT from_unixtime(0) t"
    result = sql(script, "--format", "csv")
    assert result.stdout == "t\n1970-01-01 00:00:00\n"
    assert "--config" in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    "insert",
    [
        "INSERT INTO TABLE default.t PARTITION (dt = 'x') SELECT 1",
        "insert overwrite table `T` partition (DT) (select 1, 'x')",
        "INSERT INTO t (dt, a) VALUES ('x', 1)",
        'INSERT INTO t PARTITION (dt = "x") (a) VALUES (1)',
        "INSERT INTO t WITH s AS (SELECT 1 a) SELECT a, 'x' FROM s",
        "WITH s AS (SELECT 1 a)\nINSERT OVERWRITE TABLE t PARTITION (dt = 'x')\nSELECT a FROM s",
        "FROM (SELECT 1 a) s INSERT INTO t SELECT a, 'x'",
    ],
)
def test_heads_of_insert(sql, insert):
    script = f"CREATE TABLE t (a int) PARTITIONED BY (dt string); {insert}; SELECT * FROM t"
    assert sql.rows(script) == [{"a": 1, "dt": "x"}]


def test_the_report_adds_up_the_inserts_and_knows_a_repeat(sql):
    sql("CREATE TABLE t (a int)")
    script = "INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3)"
    first, second = (sql(script, "--run-id", "r").report for _ in range(2))
    assert first == {
        "version": 1,
        "status": "succeeded",
        "error": None,
        "written": 3,
        "files": 2,
        "counters": {"late": 0},
        "committedBefore": False,
    }
    assert second == first | {
        "status": "committedBefore",
        "written": 0,
        "files": 0,
        "committedBefore": True,
    }
    assert sql.column("SELECT count(*) FROM t") == [3]


def test_wrong_calls(sql, tmp_path):
    sql.call("tables.sql").failed("-f", code=2)
    sql.call("--format", "xml").failed("table, csv or json", code=2)
    sql.call("--connect").failed("does not take", code=2)
    sql.call("-f", "missing.sql").failed("missing.sql: cannot open")
    sql.run("SELECT 1", "--time-zone", "Mars").failed("--time-zone")
    sql.run("SELECT 1", "--report", sql.catalog).failed("would overwrite")
    config = tmp_path / "stores"
    for content in ("a.b=c\nhunter2\n", "<configuration>\n<hunter2></configuration>"):
        config.write_text(content)
        result = sql.run("SELECT 1", "--config", config).failed(f"{config}: line 2")
        assert "hunter2" not in result.output


def test_another_version_of_libduckdb_is_refused(sql, kit):
    other = kit.compile("other", 'const char *duckdb_library_version(void) { return "v9.9.9"; }')
    env = {"LD_PRELOAD": str(other), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    sql.run("SELECT 1", env=env).failed("libduckdb is v9.9.9", "LD_LIBRARY_PATH")
