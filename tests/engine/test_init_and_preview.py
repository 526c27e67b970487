import gzip
import json
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import orders
from support.parquet import read_pyarrow
from support.program import job


class Init:
    def __init__(self, sluice, sql, folder):
        self.sluice, self.sql, self.folder = sluice, sql, folder

    def __call__(self, source, *arguments, **options):
        return self.sluice.call("init", source, "la'ke", *arguments, cwd=self.folder, **options)

    def of(self, name, content, *arguments):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self(name, "--name", "t", *arguments)

    def of_records(self, *records):
        return self.of("in.jsonl", "".join(f"{record}\n" for record in records))

    def types(self):
        content = json.loads((self.folder / "t.job.json").read_text())["job"]["content"][0]
        return {each["name"]: each["type"] for each in content["writer"]["parameter"]["column"]}

    def load(self, **options):
        """Run the job, and return the rows that the table then has."""
        self.sluice.run(self.folder / "t.job.json", **options).ok()
        self.sql.call("-f", self.folder / "t.sql").ok()
        return self.sql.rows("SELECT * FROM t ORDER BY 1")


@pytest.fixture
def init(sluice, sql, tmp_path):
    return Init(sluice, sql, tmp_path)


def test_orders_from_a_file(init, tmp_path):
    lines = orders.lines(2000)
    init.of("in.jsonl.gz", gzip.compress(b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines))).ok()
    assert init.types()["struct_col"] == "struct<id:bigint,name:string>"
    assert init.types()["array_col"] == "array<string>"
    assert len(init.load()) == 2000

    def without_nulls(row):
        return row | {"map_col": {k: v for k, v in row["map_col"].items() if v is not None}}

    found = orders.by_id(read_pyarrow(tmp_path / "la'ke"))
    assert list(map(without_nulls, found)) == orders.rows(lines)


def test_a_topic_is_loaded_run_by_run(init, kafka, tmp_path):
    topic = kafka.create_topic(2)
    init(f"kafka://{kafka.bootstrap}/{topic}", "--name=t").failed("no record")
    kafka.produce(topic, [{"id": 1, "tags": ["a"]}, {"id": 2, "at": {"x": 1.5}}])
    (tmp_path / "more").write_text('{"kafkaConfig": {"client.id": "${{env:CLIENT}}"}}')
    env = {"CLIENT": "client-of-the-test"}
    init(f"kafka://{kafka.bootstrap}/{topic}", "--name=t", "--with=more", env=env).ok()
    assert "${{env:CLIENT}}" in (tmp_path / "t.job.json").read_text()
    assert len(init.load(env=env)) == 2
    kafka.produce(topic, [{"id": 3}])
    assert [list(row.values()).count(None) for row in init.load(env=env)] == [1, 1, 2]


@pytest.mark.uses("mysql", "postgres")
@pytest.mark.parametrize(
    ("name", "big"), [("mysql", "bigint unsigned"), ("postgres", "numeric(20)")]
)
def test_a_table(init, request, name, big):
    database = request.getfixturevalue(name)
    row = (2**64 - 1, Decimal("1.50"), datetime(2019, 5, 1, 8), "10:11:12")
    table = database.create_table(f"id {big}, price decimal(9,2), made timestamp, due time", [row])
    env = {"SLUICE_PASSWORD": "sluice"}
    init(database.url(), "--table", table, "--user=sluice", "--name=t", env=env).ok()
    assert list(init.types().values()) == ["decimal(20,0)", "decimal(9,2)", "timestamp", "string"]
    (found,) = init.load(env=env)
    assert list(found.values()) == [row[0], 1.5, "2019-05-01 08:00:00", "10:11:12"]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", "null", "-2"], "bigint"),
        (["1", "2.5"], "double"),
        (["9007199254740993", "2.5"], "string"),
        (["18446744073709551616"], "string"),
        (["0.12345678901234567890123"], "string"),
        (["0.30000000000000004", "-0.0", "1.5e300", "2.500000000000000000000"], "double"),
        (["99999999999999.99"], "string"),
        (['{"a":1,"A":2}'], "map<string,bigint>"),
        (["true", "false"], "boolean"),
        (["1", '"x"', "[1]", '{"a":1}'], "string"),
        (["null"], "string"),
        (["[]", "[[1]]"], "array<array<bigint>>"),
        (['{"a":1}', '{"A":2,"b":{"c":[true]}}'], "struct<a:bigint,b:struct<c:array<boolean>>>"),
        (['{"a":1}', '{"2019-05":2.5}'], "map<string,double>"),
        ([f'{{"k{n}":{{"n":{n}}}}}' for n in range(20)], "map<string,struct<n:bigint>>"),
        (["{}"], "map<string,string>"),
    ],
)
def test_each_type_holds_its_values(init, values, kind):
    init.of_records(*(f'{{"id":{n},"v":{value}}}' for n, value in enumerate(values))).ok()
    assert init.types() == {"id": "bigint", "v": kind}
    assert len(init.load()) == len(values)


def test_names_from_the_data_stay_text(init):
    result = init.of_records('{"id":1,"a` b":2,"${{env:HOME}}":3,"a.b":4,"m":{"${x}":5}}').ok()
    assert result.stderr.count("is left out") == 2
    assert init.load() == [{"id": 1, "a` b": 2, "m": {"${x}": 5}}]


def test_csv_and_parquet(init, tmp_path):
    init.of("in.CSV", "\ufeffid,zip,price,ok\r\n1,007,1.50,TRUE\r\n2,12,,false\r\n").ok()
    assert init.types() == {"id": "bigint", "zip": "string", "price": "double", "ok": "boolean"}
    assert [list(row.values()) for row in init.load()] == [
        [1, "007", 1.5, True],
        [2, "12", None, False],
    ]
    pq.write_table(pa.table({"n": pa.array([[255]], pa.list_(pa.uint8()))}), tmp_path / "p.parquet")
    init("p.parquet").ok()
    assert "`n` array<smallint>" in (tmp_path / "p.sql").read_text()


def test_codes_and_repeated_headers_and_a_short_sample(init):
    assert "first 1 rows" in init.of("in.csv", "id,ID\n1,12E3\n2,4\n", "--rows=1").ok().stderr
    assert init.load() == [{"id": 1, "_c1": "12E3"}, {"id": 2, "_c1": "4"}]


def test_init_refuses(init, tmp_path):
    init.of("in.txt", "a b\n").failed("needs the extension")
    init.of("in.csv", "a,b\n").failed("no rows")
    init.of_records('{"a":1,"A":2}').failed("two letter cases")
    init("missing.jsonl").failed("missing.jsonl")
    init("in.csv", "--name", "../x").failed("--name", code=2)
    init("in.csv", "--table", "x").failed("JDBC", code=2)
    assert not list(tmp_path.glob("*.sql"))
    init.of_records('{"a":1}').ok()
    init.of_records('{"b":1}').failed("exists already")
    assert init.types() == {"a": "bigint"}


def test_preview_shows_what_the_writer_would_get_and_writes_nothing(sluice, files, closed_port):
    source = files.source("x,first\n" + "".join(f"{n},row\n" for n in range(50_000)))
    columns = [{"name": "id", "type": "bigint"}, {"name": "name", "type": "string"}]
    store = {"fs.oss.endpoint": f"http://127.0.0.1:{closed_port}", "fs.oss.accessKeyId": "a"}
    store["fs.oss.accessKeySecret"] = "unused-secret"
    writer = files.hive(fileType="orc", column=columns, defaultFS="oss://lake", hadoopConfig=store)
    content = job(*source, *writer, errorLimit={"record": 0})
    step = {"name": "dx_substr", "parameter": {"columnIndex": 1, "paras": ["0", "2"]}}
    content["job"]["content"][0]["transformer"] = [step]
    path = sluice.job_file(content)
    result = sluice.call("run", path, "--preview", cwd=files.folder).ok()
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert rows == [{"id": n, "name": "ro"} for n in range(10)]
    assert "dirty record" in result.stderr
    assert list(files.folder.iterdir()) == [files.input]
    assert sluice.call("run", path, "--preview", "--rows=5000").ok().stdout.count("\n") == 5000
    sluice.call("run", path, "--rows=1").failed("--preview", code=2)
    sluice.call("run", path, "--preview", "--report=r").failed("writes nothing", code=2)
