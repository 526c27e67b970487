"""hdfswriter's partitionBy: where each row lands, and what that costs in files and memory."""

import collections
import json
import os
import random
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import duckdb
import pyarrow.parquet as pq
import pytest

from support import orders, parquet
from support.program import job

SHANGHAI = ZoneInfo("Asia/Shanghai")
MAY_1 = 1_556_640_000  # 2019-05-01 00:00:00 in Shanghai
DAY = 86_400
BY_DAY = [{"name": "dt", "column": "at", "format": "yyyy-MM-dd"}]
EVENT = {"id": "bigint", "at": "timestamp"}
NULL = "__HIVE_DEFAULT_PARTITION__"


class Table:
    def __init__(self, sluice, folder):
        self.sluice, self.source, self.path = sluice, folder / "in.jsonl", folder / "lake" / "t"

    def job(self, records, types, levels, channel=1, unit="seconds", **options):
        self.source.write_text("".join(json.dumps(record) + "\n" for record in records))
        columns = [
            {"name": name, "unit": unit} if kind == "timestamp" else name
            for name, kind in types.items()
        ]
        reader = {"path": str(self.source), "fileFormat": "json", "column": columns}
        writer = {
            "defaultFS": "file:///",
            "path": str(self.path),
            "fileType": "parquet",
            "fileName": "part",
            "writeMode": "append",
            "compress": "snappy",
            "column": [{"name": name, "type": kind} for name, kind in types.items()],
            "partitionBy": levels,
            **options,
        }
        setting = {"channel": channel, "errorLimit": {"percentage": 1}}
        return job("txtfilereader", reader, "hdfswriter", writer, **setting)

    def load(self, *arguments, flags=(), env=None, **options):
        return self.sluice.run(self.job(*arguments, **options), *flags, env=env)

    def files(self):
        found = collections.defaultdict(list)
        for file in sorted(self.path.rglob("*.parquet")):
            found[str(file.parent.relative_to(self.path))].append(file)
        return found

    def ids(self):
        return {
            name: sorted(i for f in files for i in pq.ParquetFile(f).read()["id"].to_pylist())
            for name, files in self.files().items()
        }


@pytest.fixture
def table(sluice, tmp_path):
    return Table(sluice, tmp_path)


def events(*times):
    return [{"id": number, "at": time} for number, time in enumerate(times)]


def day_of(seconds):
    return f"dt={datetime.fromtimestamp(seconds, SHANGHAI):%Y-%m-%d}"


def test_one_run_writes_each_day_to_its_folder(table, read_parquet):
    lines = orders.lines(30_000)
    types = {
        "id": "bigint",
        "name": "string",
        "gmt_create": "bigint",
        "map_col": "map<string,string>",
        "array_col": "array<string>",
        "struct_col": "struct<id:bigint,name:string>",
    }
    levels = [{"name": "dt", "column": "gmt_create", "format": "yyyy-MM-dd", "unit": "seconds"}]
    report = table.load(map(json.loads, lines), types, levels, channel=2).ok().report
    assert report["written"] == sum(file["rows"] for file in report["files"]) == len(lines)
    assert sorted(table.files()) == ["dt=2019-05-01", "dt=2019-05-02", "dt=2019-05-03"]
    for name in table.files():
        wanted = [row for row in orders.rows(lines) if day_of(row["gmt_create"]) == name]
        found = [{key: row[key] for key in types} for row in read_parquet(table.path / name)]
        assert orders.by_id(found) == wanted


def test_levels_nest_and_a_partition_column_moves_into_the_folder(table):
    records = [
        {"id": 0, "Shop": 7, "at": MAY_1, "paid": True, "price": "1.5"},
        {"id": 1, "Shop": -7, "at": MAY_1 + 3600, "paid": False, "price": "-0.05"},
    ]
    types = {"Shop": "int", **EVENT, "paid": "boolean", "price": "decimal(5,2)"}
    hour = {"name": "h", "column": "at", "format": "HH"}
    table.load(records, types, ["shop", *BY_DAY, hour, "paid", "price"]).ok()
    assert table.ids() == {
        "shop=7/dt=2019-05-01/h=00/paid=true/price=1.50": [0],
        "shop=-7/dt=2019-05-01/h=01/paid=false/price=-0.05": [1],
    }
    for [file] in table.files().values():
        assert pq.ParquetFile(file).schema_arrow.names == ["id", "at"]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("date", "2019-05-01"), ("string", "2019-04-30T17:00:00Z"), ("double", MAY_1 + 0.5)],
)
def test_format_takes_dates_text_and_numbers(table, kind, value):
    level = {**BY_DAY[0], **({"unit": "seconds"} if kind == "double" else {})}
    table.load(events(value), {"id": "bigint", "at": kind}, [level]).ok()
    assert table.ids() == {"dt=2019-05-01": [0]}


def test_numbers_need_a_unit(table):
    table.load(events(MAY_1), {"id": "bigint", "at": "bigint"}, BY_DAY).failed("dt", "unit")


@pytest.mark.parametrize("kind", ["timestamp", "bigint"])
def test_milliseconds_taken_for_seconds_are_dirty(table, kind):
    level = {**BY_DAY[0], **({"unit": "seconds"} if kind == "bigint" else {})}
    records = events(MAY_1, MAY_1 * 1000, MAY_1 * 1000, MAY_1)
    result = table.load(records, {"id": "bigint", "at": kind}, [level]).ok()
    assert (result.report["read"], result.report["written"], result.report["dirty"]) == (4, 2, 2)
    assert "9999" in result.output
    assert table.ids() == {"dt=2019-05-01": [0, 3]}


@pytest.mark.parametrize(
    ("kind", "at"), [("timestamp", MAY_1), ("date", 20190501), ("string", str(MAY_1))]
)
def test_no_partition_lands_in_1970_by_an_assumed_unit(table, kind, at):
    content = table.job([{"id": 1, "at": at}], {"id": "int", "at": kind}, BY_DAY, unit=None)
    del content["job"]["setting"]["errorLimit"]
    table.sluice.run(content).failed("unit")
    assert not table.files()


def test_seconds_that_the_job_calls_milliseconds_get_a_warning(table):
    assert "January 1970" in table.load(events(MAY_1), EVENT, BY_DAY, unit="millis").ok().output


def test_a_text_date_past_9999_is_dirty(table):
    records = [{"id": 0, "dt": "51298-03-04"}, {"id": 1, "dt": "9999-12-31"}]
    assert table.load(records, {"id": "int", "dt": "string"}, ["dt"]).ok().report["dirty"] == 1
    assert table.ids() == {"dt=9999-12-31": [1]}


@pytest.mark.parametrize(
    ("flags", "day"), [((), "2019-05-01"), (("--time-zone", "UTC"), "2019-04-30")]
)
def test_the_job_zone_decides_the_day(table, flags, day):
    table.load(events(1556643600), EVENT, BY_DAY, flags=flags, env={"TZ": "America/Lima"}).ok()
    assert table.ids() == {f"dt={day}": [0]}


def test_hours_follow_a_zone_through_its_changes(table):
    zone = ZoneInfo("Australia/Lord_Howe")  # Its clocks move by half an hour.
    start = datetime(2019, 4, 6, 10, tzinfo=UTC)
    moments = [start + timedelta(days=d, minutes=m) for d in (0, 182) for m in range(0, 600, 7)]
    level = {"name": "h", "column": "at", "format": "yyyyMMddHH"}
    records = events(*(int(moment.timestamp()) for moment in moments))
    table.load(records, EVENT, [level], flags=("--time-zone", zone.key)).ok()
    wanted = collections.defaultdict(list)
    for number, moment in enumerate(moments):
        wanted[f"h={moment.astimezone(zone):%Y%m%d%H}"].append(number)
    assert table.ids() == wanted


def test_a_late_event_joins_its_day_and_is_reported(table):
    first = table.load(events(MAY_1, MAY_1 + DAY), EVENT, BY_DAY).ok()
    assert "late" not in first.report["counters"]
    records = [{"id": 5, "at": MAY_1 + 9}, {"id": 6, "at": MAY_1 + DAY}]
    assert table.load(records, EVENT, BY_DAY).ok().report["counters"]["late"] == 1
    assert table.ids() == {"dt=2019-05-01": [0, 5], "dt=2019-05-02": [1, 6]}


def test_late_rows_are_seen_in_an_object_store(table, minio, bucket):
    store = {
        "defaultFS": f"s3a://{bucket}",
        "path": "/t",
        "hadoopConfig": {
            "fs.s3a.endpoint": minio.endpoint,
            "fs.s3a.access.key": minio.access_key,
            "fs.s3a.secret.key": minio.secret_key,
        },
    }
    table.load(events(MAY_1 + DAY), EVENT, BY_DAY, **store).ok()
    result = table.load(events(MAY_1, MAY_1, MAY_1 + DAY), EVENT, BY_DAY, **store).ok()
    assert result.report["counters"]["late"] == 2
    folders = sorted(key.rpartition("/")[0] for key in minio.keys(bucket))
    assert folders == ["t/dt=2019-05-01", "t/dt=2019-05-02", "t/dt=2019-05-02"]


def test_truncate_replaces_only_the_partitions_written(table):
    table.load(events(MAY_1, MAY_1 + DAY), EVENT, BY_DAY).ok()
    table.load([{"id": 9, "at": MAY_1}], EVENT, BY_DAY, writeMode="truncate").ok()
    assert table.ids() == {"dt=2019-05-01": [9], "dt=2019-05-02": [1]}
    table.load(events(MAY_1), EVENT, BY_DAY, writeMode="nonConflict").failed("dt=2019-05-01")
    table.load(events(MAY_1 - DAY), EVENT, BY_DAY, writeMode="nonConflict").ok()


def test_no_value_leaves_its_folder(table, spark):
    values = ["a/b", "../../x", "..", "k=v", "50%", "%41", "a b+c", "北京", "a\nb\0", "'\"\\", "*?"]
    records = [{"id": n, "v": value} for n, value in enumerate([*values, None, ""])]
    table.load(records, {"id": "int", "v": "string"}, ["v"]).ok()
    assert os.listdir(table.path.parent) == ["t"]
    found = {unquote(name.removeprefix("v=")): ids for name, ids in table.ids().items()}
    assert found == {NULL: [11, 12]} | {value: [n] for n, value in enumerate(values)}
    read = spark.session.read.parquet(str(table.path)).orderBy("id").collect()
    assert [row.v for row in read] == [*values, None, None]


def test_a_value_too_long_for_a_folder_is_dirty(table):
    records = [{"id": 0, "v": "x" * 253}, {"id": 1, "v": "x" * 254}, {"id": 2, "v": "/" * 90}]
    result = table.load(records, {"id": "int", "v": "string"}, ["v"]).ok()
    assert table.ids() == {"v=" + "x" * 253: [0]}
    letters = next((table.sluice.folder / "dead-letters").iterdir()).read_text().splitlines()
    assert [json.loads(json.loads(letter)["raw"]) for letter in letters] == records[1:]
    assert "255 bytes" in result.output


def test_files_end_at_the_target_size(table):
    draw = random.Random(1)
    records = [{"id": n, "at": MAY_1, "v": draw.randbytes(40).hex()} for n in range(80_000)]
    table.load(records, {**EVENT, "v": "string"}, BY_DAY, targetFileSize="1MiB").ok()
    sizes = sorted(file.stat().st_size for file in table.files()["dt=2019-05-01"])
    assert len(sizes) > 4
    assert all(0.8 < size / 2**20 < 1.3 for size in sizes[1:])
    assert table.ids() == {"dt=2019-05-01": list(range(len(records)))}


def test_no_rows_give_no_files(table):
    assert table.load([], EVENT, BY_DAY).ok().report["files"] == []
    assert not table.files()


def scattered(count, days, order):
    draw = random.Random(days)
    numbers = {
        "random": lambda n: draw.randrange(days),
        "rising": lambda n: max(0, n * days // count - (draw.random() < 0.01)),
        "twice": lambda n: 2 * n * days // count % days,
    }[order]
    tags = [None, [], ["a", None], ["x" * 40]]
    return [
        {"id": n, "at": MAY_1 + DAY * numbers(n), "tags": draw.choice(tags), "ok": n % 3 == 0}
        for n in range(count)
    ]


SCATTERED = {**EVENT, "tags": "array<string>", "ok": "boolean"}


@pytest.mark.parametrize("order", ["random", "rising", "twice"])
@pytest.mark.parametrize("days", [6, 300])
def test_partitions_past_the_memory_limit_wait_on_disk(table, days, order):
    records = scattered(60_000, days, order)
    table.load(records, SCATTERED, BY_DAY, memoryLimit="1MiB").ok()
    assert len(table.files()) == days
    assert max(len(files) for files in table.files().values()) <= 2
    found = duckdb.sql(
        f"SELECT id, tags, ok, 'dt=' || dt FROM read_parquet('{table.path}/*/*.parquet', "
        "hive_partitioning = true) ORDER BY id"
    ).fetchall()
    assert found == [(r["id"], r["tags"], r["ok"], day_of(r["at"])) for r in records]


def test_a_temporary_folder_that_fails_publishes_nothing(table):
    records = scattered(60_000, 300, "random")
    env = {"TMPDIR": str(table.source.parent / "absent")}
    table.load(records, SCATTERED, BY_DAY, memoryLimit="1MiB", env=env).failed("TMPDIR")
    assert not table.path.exists() or parquet.data_files(table.path) == []


def test_too_many_partitions_are_refused(table):
    records = [{"id": n, "k": n} for n in range(100_001)]
    table.load(records, {"id": "int", "k": "int"}, ["k"]).failed("100000 partitions")
    assert not table.files()


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        (["nothing"], "no column nothing"),
        (["id", "ID"], "twice"),
        (["tags"], "nested"),
        ([{"name": "_dt", "column": "id"}], "does not start with _"),
        ([{"name": "id", "column": "at", "format": "yyyy"}], "another name"),
        ([{"name": "dt", "column": "at", "format": "yyyy", "unit": "seconds"}], "reader's column"),
        ([{"name": "dt", "column": "at", "format": "qq"}], "format"),
        ([{"name": "dt", "column": "ok", "format": "yyyy"}], "no date"),
    ],
)
def test_a_wrong_level_is_refused_by_check(table, levels, words):
    table.sluice.check(table.job([], SCATTERED, levels)).failed("partitionBy", words)


def test_a_file_needs_a_column_of_its_own(table):
    table.sluice.check(table.job([], {"id": "int"}, ["id"])).failed("every column")
