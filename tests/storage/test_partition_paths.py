"""Writers whose path ends in partition folders, and `truncate` of partitions that hold messages."""

import json
import shutil
from urllib.parse import unquote

import pytest

from support.http_server import error
from support.kafka import Message
from support.maintenance import compact, verify
from support.program import job
from support.stages import Stages

START_MILLIS = 1_556_640_000_000
COLUMNS = [{"name": "id", "type": "bigint"}]


class Topic:
    def __init__(self, sluice, kafka):
        self.sluice, self.kafka, self.name = sluice, kafka, kafka.create_topic(1)

    def send(self, *ids, second=0, day="a"):
        stamp = START_MILLIS + second * 1000
        self.kafka.produce(
            self.name, [Message({"id": i, "day": day}, timestamp=stamp) for i in ids]
        )

    def run(self, plugin, writer, *, minute=None, column=("id",), **reader):
        reader |= {"server": self.kafka.bootstrap, "topic": self.name, "column": column}
        if minute is not None:
            reader["beginDateTime"] = f"20190501000{minute}00"
            reader["endDateTime"] = f"20190501000{minute + 1}00"
        return self.sluice.run(job("kafkareader", reader, plugin, writer))

    def load(self, target, folder, mode="append", **reader):
        writer = {"fileType": "parquet", "fileName": "test", "writeMode": mode, "column": COLUMNS}
        writer |= target.address | {"path": f"{target.address['path']}/{folder}"}
        return self.run("hdfswriter", writer, **reader)


@pytest.fixture
def topic(sluice, kafka):
    return Topic(sluice, kafka)


def test_offsets_go_on_from_partition_to_partition(sluice, topic, target):
    for number, folder in enumerate(["dt=1/hour=23", "dt=2/hour=00/", "dt=2/hour=00"]):
        topic.send(number)
        topic.load(target, folder).ok()
    assert target.ids() == [0, 1, 2]
    assert compact(sluice, target).ok().report["merged"] == 2
    assert verify(sluice, target).ok().report["rows"] == 3
    assert not [name for name in target.names() if "/_sluice/" in name]


def test_offsets_go_on_in_stages_too(sluice, topic, local):
    reader = {"server": topic.kafka.bootstrap, "topic": topic.name, "column": ["id"]}
    topic.send(1)
    keep_apart(topic, local, "dt=1")
    for day in (2, 3):
        topic.send(day)
        content = local.job([], "truncate", path=f"{local.folder}/dt={day}")
        content["job"]["content"][0]["reader"] = {"name": "kafkareader", "parameter": reader}
        Stages(sluice, content).tasks().commit().ok()
    assert local.ids() == [1, 2, 3]


def test_a_late_message_comes_with_the_next_window(topic, local):
    topic.send(1, second=10)
    topic.load(local, "w=0", "truncate", minute=0).ok()
    topic.send(2, second=59)
    topic.load(local, "w=1", "truncate", minute=1).ok()
    assert topic.load(local, "w=0", "truncate", minute=0).ok().report["status"] == "committedBefore"
    assert local.ids() == [1, 2]


def test_a_level_that_names_no_time_or_number_is_a_job_of_its_own(topic, local):
    for day, run in ((1, "month=Jan/part=p2019a"), (2, "month=Feb/part=p2019b")):
        topic.send(day)
        for region in ("east-1", "east-2"):
            topic.load(local, f"region={region}/{run}").ok()
    assert local.ids() == [1, 1, 2, 2]


@pytest.mark.parametrize("plugin", ["txtfilewriter", "osswriter", "single object"])
def test_the_other_file_writers_do_the_same(topic, local, remote, plugin):
    store = {"endpoint": remote.minio.endpoint, "bucket": remote.bucket}
    store |= {"accessId": remote.minio.access_key, "accessKey": remote.minio.secret_key}
    store["writeSingleObject"] = plugin == "single object"

    def load(day):
        writer = {"writeMode": "truncate", "fileFormat": "json", "column": COLUMNS}
        if plugin == "txtfilewriter":
            return topic.run(plugin, writer | {"path": f"{local.folder}/dt={day}", "fileName": "f"})
        return topic.run("osswriter", writer | store | {"object": f"lake/orders/dt={day}/f"})

    for day in (1, 2):
        topic.send(day)
        load(day).ok()
    topic.send(3)
    load(2).failed("nothing has taken")
    target = local if plugin == "txtfilewriter" else remote
    stored = [json.loads(target.read(name)) for name in target.names() if name.startswith("dt=")]
    assert stored == [{"id": 1}, {"id": 2}]


def test_hivewriter_does_the_same(topic, sql):
    sql("CREATE TABLE t (id bigint) PARTITIONED BY (dt string)")
    sql("ALTER TABLE t ADD PARTITION (dt='3') LOCATION '${lake}/elsewhere'")

    def load(day):
        table = {"catalog": str(sql.catalog), "table": "t", "overwrite": True}
        return topic.run("hivewriter", table | {"partition": f"dt={day}"})

    for day in (1, 2):
        topic.send(day)
        load(day).ok()
    topic.send(3)
    load(2).failed("nothing has taken", "append")
    load(3).failed("cannot be kept", "without a LOCATION")
    assert sql.rows("FROM t ORDER BY id") == [{"id": 1, "dt": "1"}, {"id": 2, "dt": "2"}]


def test_truncate_replaces_a_partition_only_with_all_of_its_messages(sluice, topic, local):
    def load(**reader):
        writer = {"fileType": "parquet", "fileName": "test", "writeMode": "truncate"}
        writer["column"] = [*COLUMNS, {"name": "day", "type": "string"}]
        writer |= local.address | {"partitionBy": ["day"]}
        return topic.run("hdfswriter", writer, column=["id", "day"], **reader)

    topic.send(1, day="a")
    load().ok()
    topic.send(2, day="b")
    load().ok()
    topic.send(3, day="a")
    load().failed("day=a", "nothing has taken", "append")
    assert (local.ids(), local.leftovers()) == ([1, 2], [])
    load(beginOffset="seekToBeginning").ok()
    assert local.ids() == [1, 2, 3]


def test_merged_messages_are_not_truncated_either(sluice, topic, local):
    for number in (1, 2):
        topic.send(number)
        topic.load(local, "dt=1").ok()
    compact(sluice, local).ok()
    topic.load(local, "dt=1", "truncate").failed("nothing has taken")
    assert local.ids() == [1, 2]


def keep_apart(topic, target, folder, **reader):
    """Load a folder with records of its own, as release 0.1.0 did."""
    target.write(f"{folder}/_sluice/separate", b"")
    topic.load(target, folder, **reader).ok()
    target.remove(f"{folder}/_sluice/separate")


def test_offsets_in_partition_folders_still_count(sluice, topic, target):
    for minute in (0, 1):
        topic.send(minute, second=60 * minute)
        keep_apart(topic, target, f"dt=1/w={minute}", minute=minute)
    topic.send(2, second=119)
    topic.load(target, "dt=2/w=0", minute=2).ok()
    for folder in ("dt=1/w=0", "dt=2/w=1"):
        assert topic.load(target, folder, minute=0).ok().report["status"] == "committedBefore"
    topic.load(target, "dt=1/w=1").failed("offsets of its own", "newer partition")
    assert target.ids() == [0, 1, 2]
    (source,) = verify(sluice, target).ok().report["sources"]
    assert source["covered"] == [{"partition": 0, "offsets": [[0, 3]]}]


def test_a_run_id_counts_for_each_partition(sluice, local):
    local.write("dt=1/_sluice/separate", b"")
    for day in (1, 2, 3, 1, 2, 3):
        sluice.run(local.job([day], path=f"{local.folder}/dt={day}"), "--run-id", "r").ok()
    assert local.ids() == [1, 2, 3]
    shutil.rmtree(local.folder / "dt=2")
    again = local.job([2], path=f"{local.folder}/dt=2")
    sluice.run(again, "--run-id", "r").failed("emptied since", "--rerun")
    sluice.run(again, "--run-id", "r", "--rerun").ok()
    assert local.ids() == [1, 2, 3]


def test_a_refused_run_id_is_not_blamed_on_the_tables_rights(sluice, local):
    first, other = (local.job([number], path=f"{local.folder}/dt=1") for number in (1, 2))
    sluice.run(first, "--run-id", "a").ok()
    for content, arguments, words in [
        (first, ["b", "--rerun"], "has no commit"),
        (other, ["a"], "another job"),
    ]:
        result = sluice.run(content, "--run-id", *arguments)
        result.failed(words)
        assert "_sluice/separate" not in result.output


def test_the_write_modes_speak_of_the_partition_alone(sluice, local):
    def run(rows, mode, day):
        return sluice.run(local.job(rows, mode, path=f"{local.folder}/dt={day}"))

    sluice.run(local.job([0])).ok()
    run([1], "nonConflict", 1).ok()
    run([2], "nonConflict", 1).failed("exists already")
    run([3], "truncate", 2).ok()
    run([], "truncate", 1).ok()
    assert local.ids() == [0, 3]
    assert local.names() == local.data_names()


def test_a_partition_is_verified_compacted_and_read_through_its_table(sluice, local, sql):
    for number, day in enumerate([1, 1, 2, 2]):
        sluice.run(local.job([number], path=f"{local.folder}/dt={day}"), "--run-id", number).ok()
    assert "merged 2 files" in sluice.call("compact", local.folder / "dt=1").ok().stdout
    assert verify(sluice, local).ok().report["files"] == 3
    sql(f"CREATE TABLE t (id bigint) PARTITIONED BY (dt int) LOCATION '{local.folder}'")
    assert sql.column("SELECT dt FROM t ORDER BY id") == [1, 1, 2, 2]
    local.remove(local.data_names()[-1])
    sluice.call("verify", local.folder / "dt=1").ok()
    sluice.call("verify", local.folder / "dt=2").failed("is missing")


def test_only_a_plain_job_can_do_without_the_table_above(sluice, topic, local):
    local.write("_sluice", b"a file where the records would go")
    plain = local.job([1], path=f"{local.folder}/dt=1")
    sluice.run(plain).ok()
    sluice.run(plain, "--run-id", "r").failed("_sluice/separate")
    topic.send(2)
    topic.load(local, "dt=2").failed("_sluice/separate")
    assert local.ids() == [1]


def test_a_plain_job_needs_rights_only_in_its_partition(sluice, remote, proxied, proxy):
    denied = error(403, "AccessDenied")
    proxy.inject(lambda request: "orders/_sluice" in unquote(request.target), denied, times=100)
    sluice.run(proxied.job([1], path="/lake/orders/dt=1")).ok()
    sluice.run(proxied.job([2], path="/lake/orders/dt=1"), "--run-id", "r").failed("separate")
    assert remote.ids() == [1]
