"""Each type of each server goes into its counterpart in the other and in each format, and back."""

from typing import NamedTuple

import pytest

from support import parquet
from support.file_jobs import named

STRICT = {"errorLimit": {"record": 0}}


class Type(NamedTuple):
    own: str
    other: str  # In the other server.
    hive: str  # In a file.
    literals: list


AWKWARD = r"""'it''s "q" , {} () NULL 中😀'"""
MYSQL = [
    Type("tinyint", "smallint", "tinyint", ["-128", "127"]),
    Type("smallint unsigned", "int", "int", ["0", "65535"]),
    Type("mediumint", "int", "int", ["-8388608", "8388607"]),
    Type("int unsigned", "bigint", "bigint", ["4294967295"]),
    Type("bigint", "bigint", "bigint", ["-9223372036854775808", "9223372036854775807"]),
    Type("bigint unsigned", "numeric(20)", "decimal(20,0)", ["18446744073709551615"]),
    Type("decimal(38,10)", "numeric(38,10)", "decimal(38,10)", [f"-{'9' * 28}.{'9' * 10}", "0"]),
    Type("decimal(65,30)", "numeric(65,30)", "string", [f"{'9' * 35}.{'1' * 30}"]),
    Type("float", "real", "float", ["16777216", "120.15507", "3.4028234e38", "7.038531e-26"]),
    Type("float(7,3)", "numeric(7,3)", "double", ["1234.567"]),
    Type("double", "float8", "double", ["0.30000000000000004", "1.7976931348623157e308", "5e-324"]),
    Type("bit(1)", "boolean", "boolean", ["0", "1"]),
    Type("bit(8)", "bit(8)", "int", ["b'101'", "b'1010'", "b'11111111'", "0"]),
    Type("bit(64)", "bit(64)", "decimal(20,0)", ["18446744073709551615", "10"]),
    Type("bit(12)", "varbit", "int", ["b'10'", "0"]),
    Type("year", "smallint", "int", ["1901", "2155", "0"]),
    Type("date", "date", "date", ["'1000-01-01'", "'9999-12-31'"]),
    Type("time(6)", "interval", "string", ["'838:59:59'", "'-01:30:00.5'", "'23:59:59.000001'"]),
    Type("datetime(6)", "timestamp", "timestamp", ["'9999-12-31 23:59:59.999999'", "'1900-01-01'"]),
    Type("timestamp(6) null", "timestamptz", "timestamp", ["'2024-01-02 03:04:05.678901'"]),
    Type("char(5)", "varchar(5)", "string", ["''", "'a b'"]),
    Type("varchar(40)", "text", "string", [AWKWARD, "'trailing  '"]),
    Type("longtext", "text", "string", [r"'\\N\t\n\\'"]),
    Type("enum('5','1')", "text", "string", ["'1'"]),
    Type("set('a','b')", "text", "string", ["'a,b'", "''"]),
    Type("json", "jsonb", "string", ["""'{"a": [1, 2.5, null, "é"]}'""", "'null'"]),
    Type("binary(3)", "bytea", "binary", ["x'00ff'"]),
    Type("blob", "bytea", "binary", ["x'e8'", r"'\\xE8'", "''"]),
    Type("point", "bytea", "binary", ["POINT(1.5, -2)"]),
]
POSTGRES = [
    Type("smallint", "smallint", "smallint", ["-32768"]),
    Type("bigint", "bigint", "bigint", ["9223372036854775807"]),
    Type("numeric(10,2)", "decimal(10,2)", "decimal(10,2)", ["-0.5"]),
    Type("numeric", "text", "string", ["'NaN'", f"{'9' * 50}.{'1' * 50}"]),
    Type("money", "decimal(19,2)", "decimal(19,2)", ["-92233720368547758.08", "1234.5", "0"]),
    Type("real", "float", "float", ["16777216", "1.2345678", "3.4028235e38"]),
    Type("float8", "double", "double", ["0.30000000000000004", "1e-300"]),
    Type("boolean", "tinyint(1)", "boolean", ["true", "false"]),
    Type("bit(8)", "bit(8)", "int", ["B'00000101'", "B'00001010'"]),
    Type("bit(8)", "int", "string", ["B'00001010'"]),
    Type("varbit", "text", "string", ["B'0010'", "B''"]),
    Type("date", "date", "date", ["'1583-01-01'"]),
    Type("time", "time(6)", "string", ["'24:00:00'", "'01:02:03.000004'"]),
    Type("timetz", "text", "string", ["'01:02:03+04'"]),
    Type("timestamp", "datetime(6)", "timestamp", ["'2024-01-02 03:04:05.6789'"]),
    Type("timestamptz", "timestamp(6) null", "timestamp", ["'2024-01-02 03:04:05.678901+00'"]),
    Type("interval", "text", "string", ["'1 year 2 days -03:00:00.5'"]),
    Type("char(3)", "varchar(3)", "string", ["'a'"]),
    Type("text", "longtext", "string", [AWKWARD, "''"]),
    Type("uuid", "char(36)", "string", ["'123e4567-e89b-12d3-a456-426614174000'"]),
    Type("jsonb", "json", "string", ["""'{"a": ["é", 1.5]}'"""]),
    Type("inet", "text", "string", ["'192.0.2.1/24'"]),
    Type("int4range", "text", "string", ["'[1,5)'", "'empty'"]),
    Type("bytea", "blob", "binary", [r"'\xe800'", "''"]),
    Type("int[]", "json", "array<int>", ["'{1,NULL,-3}'", "'{}'"]),
    Type("int[]", "text", "array<array<int>>", ["'{{1,2},{3,NULL}}'"]),
    Type("text[]", "json", "array<string>", [f"ARRAY[{AWKWARD}, '', NULL, 'NULL', '[1]', ' \\ ']"]),
    Type("numeric(6,2)[]", "json", "array<decimal(6,2)>", ["'{1.50,-0.01}'"]),
    Type("float8[]", "text", "array<double>", ["'{0.1,NaN,-Infinity}'"]),
    Type("boolean[]", "json", "array<boolean>", ["'{t,f}'"]),
    Type("bytea[]", "json", "array<binary>", [r"ARRAY['\xe8'::bytea, '']"]),
    Type("money[]", "json", "array<decimal(19,2)>", ["'{-1234.5}'"]),
    Type(
        "timestamptz[]", "json", "array<timestamp>", ["ARRAY[timestamptz '2024-01-02 03:04:05.6Z']"]
    ),
    Type("jsonb[]", "json", "array<string>", ["""ARRAY['[1]'::jsonb, '"a"']"""]),
    Type("box[]", "json", "array<string>", ["ARRAY[box '(1,2),(0,0)', box '(3,3),(2,2)']"]),
    Type("pair", "json", "struct<n:int,s:string>", [f"ROW(1, {AWKWARD})", "ROW(NULL, '')"]),
    Type("pair[]", "json", "array<struct<n:int,s:string>>", [f"ARRAY[ROW(1, {AWKWARD})::pair]"]),
]
PAIR = """DO $$ BEGIN CREATE TYPE pair AS (n int, s text);
    EXCEPTION WHEN duplicate_object THEN NULL; END $$"""


class Table:
    """A column for each type, with its values and then nulls, and an empty twin."""

    def __init__(self, database, types):
        self.database, self.types = database, types
        if database.name == "postgres":
            database.sql(PAIR)
        self.name, self.twin = (self.create(database, "own") for _ in range(2))
        for row in range(max(len(each.literals) for each in types) + 1):
            values = [[*each.literals[row:], "NULL"][0] for each in types]
            database.sql(f"INSERT INTO {self.name} VALUES ({row}, {', '.join(values)})")

    def create(self, database, side):
        columns = (f"c{n} {getattr(each, side)}" for n, each in enumerate(self.types))
        return database.create_table(f"id int, {', '.join(columns)}")

    def hive_columns(self):
        return named(id="int", **{f"c{n}": each.hive for n, each in enumerate(self.types)})

    def assert_twin_is_equal(self):
        for number, each in enumerate(self.types):
            # MySQL would show six digits of a FLOAT.
            shown = "{} + 0e0" if each.own == "float" else "{}"
            shown = "{}::text" if self.database.name == "postgres" else shown
            column = "id, " + shown.format(f"c{number}")
            expected = self.database.rows(self.name, column)
            assert self.database.rows(self.twin, column) == expected, each


@pytest.fixture
def table(database):
    return Table(database, MYSQL if database.name == "mysql" else POSTGRES)


def test_into_the_same_server(jobs, database, table):
    jobs.copy(database.reader(table.name), database.writer(table.twin), **STRICT).ok()
    table.assert_twin_is_equal()


def test_into_the_other_server_and_back(jobs, database, table, mysql, postgres):
    other = postgres if database is mysql else mysql
    middle = table.create(other, "other")
    jobs.copy(database.reader(table.name), other.writer(middle), **STRICT).ok()
    jobs.copy(other.reader(middle), database.writer(table.twin), **STRICT).ok()
    table.assert_twin_is_equal()


@pytest.mark.parametrize("kind", ["parquet", "orc", "json"])
def test_into_a_file_and_back(jobs, files, database, table, kind):
    columns = table.hive_columns()
    jobs.copy(database.reader(table.name), files.hive(fileType=kind, column=columns), **STRICT).ok()
    source = {"defaultFS": "file:///", "path": str(files.out), "fileType": kind}
    source["column"] = columns if kind == "json" else ["*"]
    jobs.copy(("hdfsreader", source), database.writer(table.twin), **STRICT).ok()
    table.assert_twin_is_equal()


def test_values_mean_the_same_on_the_way(jobs, files, mysql, postgres):
    """A round trip would hide a mistake that the way back undoes."""
    columns = "b bit(8), v varbit, m money, t timestamptz, a int[], p pair"
    postgres.sql(PAIR)
    source = postgres.create_table(columns)
    row = "B'00001010', B'10', -1234.5, to_timestamp(1704164645), '{1,NULL}', ROW(1, 'a')"
    postgres.sql(f"INSERT INTO {source} VALUES ({row})")
    target = mysql.create_table("b bit(8), v int, m decimal(9,2), t timestamp, a json, p json")
    jobs.copy(postgres.reader(source), mysql.writer(target), **STRICT).ok()
    shown = "b + 0, v, concat(m), unix_timestamp(t), a, p"
    expected = (10, 2, "-1234.50", 1704164645, "[1, null]", '{"n": 1, "s": "a"}')
    assert mysql.rows(target, shown) == [expected]
    types = named(b="int", v="string", m="double", t="bigint", a="array<int>")
    types += named(p="struct<s:string,n:int>")
    jobs.copy(postgres.reader(source), files.hive(fileType="parquet", column=types), **STRICT).ok()
    (found,) = parquet.read_pyarrow(files.out)
    assert [*found.values()] == [10, "10", -1234.5, 1704164645000, [1, None], {"s": "a", "n": 1}]
