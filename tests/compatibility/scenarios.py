"""Work that a release begins and main goes on with.

Each scenario has its state in a folder and in a bucket. `begin` is what the release did, and
`write_samples.py` keeps what that left. `restore` puts it back, on today's servers.
"""

import json
import re
import shutil
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from support.kafka import Message
from support.program import job
from support.targets import BucketTarget

SAMPLES = Path(__file__).parent
RELEASES = sorted(path.name for path in SAMPLES.glob("*.*.*"))
# A catalog holds its tables' locations, so this name is the same for all runs.
BUCKET = "released"
START_SECONDS = 1_556_640_000
WINDOW_SECONDS = 300
CHECKSUM = re.compile(rb',"crc32":"[0-9a-f]{8}"}\n$')


def with_members(record, **members):
    """Give these members of a stored record other values, and mend its checksum."""
    for name, value in members.items():
        pattern = rb'"%s":("[^"]*"|\d+)' % name.encode()
        record = re.sub(pattern, f'"{name}":{json.dumps(value)}'.encode(), record)
    if found := CHECKSUM.search(record):
        body = record[: found.start()]
        record = body + b',"crc32":"%08x"}\n' % zlib.crc32(body)
    return record


class Scenario:
    name: str

    def __init__(self, sluice, folder, minio):
        self.sluice, self.folder = sluice, folder / "work"
        self.folder.mkdir()
        with suppress(minio.client.exceptions.BucketAlreadyOwnedByYou):
            minio.create_bucket(BUCKET)
        self.bucket = BucketTarget(folder, minio, BUCKET, folder=self.name)
        for name in self.bucket.names():
            self.bucket.remove(name)
        self.lake = f"oss://{BUCKET}/{self.name}"
        self.store_keys = self.bucket.address["hadoopConfig"]
        self.config = folder / "store.conf"
        self.config.write_text("".join(f"{k}={v}\n" for k, v in self.store_keys.items()))

    def call(self, *arguments):
        return self.sluice.call(*arguments, cwd=self.folder)

    def run(self, name, content, *arguments):
        path = self.folder.with_name(name)
        path.write_text(json.dumps(content))
        return self.sluice.run(path, *arguments, cwd=self.folder)

    def on_catalog(self, command, *arguments):
        return self.call(command, "--catalog", "catalog.db", "--config", self.config, *arguments)

    def sql(self, script):
        lines = self.on_catalog("sql", "--format=json", "-e", script).ok().stdout.splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    def save(self, release):
        place = SAMPLES / release / self.name
        shutil.copytree(
            self.folder, place / "folder", ignore=shutil.ignore_patterns("*lock*", "report.json")
        )
        for name in self.bucket.names():
            (place / "bucket" / name).parent.mkdir(parents=True, exist_ok=True)
            (place / "bucket" / name).write_bytes(self.bucket.read(name))

    def restore(self, release, **members):
        """`members` are what names a server or a topic in the records."""
        place = SAMPLES / release / self.name
        shutil.copytree(place / "folder", self.folder, dirs_exist_ok=True)
        for path in self.folder.rglob("_sluice/**/*.json"):
            path.write_bytes(with_members(path.read_bytes(), **members))
        for path in filter(Path.is_file, place.glob("bucket/**/*")):
            content = path.read_bytes()
            content = with_members(content, **members) if path.suffix == ".json" else content
            self.bucket.write(str(path.relative_to(place / "bucket")), content)


class FromKafka(Scenario):
    def __init__(self, sluice, folder, minio, kafka):
        super().__init__(sluice, folder, minio)
        self.kafka, self.topic = kafka, kafka.create_topic(2)

    def produce(self, ids):
        """Ten messages fall into each window."""
        stamps = {n: (START_SECONDS + n * WINDOW_SECONDS // 10) * 1000 for n in ids}
        messages = [Message({"id": n}, partition=n % 2, timestamp=stamps[n]) for n in ids]
        self.kafka.produce(self.topic, messages)

    def restore(self, release, ids):
        self.produce(ids)
        super().restore(release, topic=self.topic, topicId=self.kafka.topic_id(self.topic))

    def job(self, reader, writer):
        source = {"server": self.kafka.bootstrap, "topic": self.topic, "column": ["id"]}
        target = {"fileName": "part", "fileType": "parquet"}
        target["column"] = [{"name": "id", "type": "bigint"}]
        return job("kafkareader", source | reader, "hdfswriter", target | writer)


class CommitLog(FromKafka):
    """A folder with Kafka's offsets and run ids."""

    name = "commit-log"

    def load(self, run_id):
        target = {"defaultFS": "file:///", "path": str(self.folder / "t"), "writeMode": "append"}
        content = self.job({"beginOffset": "seekToLast"}, target)
        return self.run("load.json", content, "--run-id", run_id).ok()

    def begin(self):
        for run_id, ids in (("first", range(10)), ("second", range(10, 20))):
            self.produce(ids)
            self.load(run_id)


class Flow(FromKafka):
    """A catalog and a flow's state. The third window is staged, and its INSERT has failed."""

    name = "flow"

    def run_flow(self, windows, condition="true"):
        window = {"beginDateTime": "${begin}", "endDateTime": "${end}"}
        target = self.bucket.address | {"path": f"/{self.name}/staging", "writeMode": "truncate"}
        insert = f"INSERT INTO days SELECT id, 'd' || (id // 15) FROM staging WHERE {condition}"
        flow = {"name": "ids", "every": "5m", "start": f"@{START_SECONDS}", "retries": 0}
        flow |= {"catalog": "work/catalog.db", "config": self.config.name}
        flow["steps"] = [{"job": "stage.json"}, {"sql": "insert.sql"}]
        files = {"stage.json": json.dumps(self.job(window, target)), "insert.sql": insert}
        for name, text in (files | {"ids.flow.json": json.dumps(flow)}).items():
            self.folder.with_name(name).write_text(text)
        until = f"@{START_SECONDS + windows * WINDOW_SECONDS}"
        command = ["flow", "run", "ids.flow.json", "--until", until]
        return self.sluice.call(*command, cwd=self.folder.parent)

    def begin(self):
        self.produce(range(30))
        self.sql(
            f"CREATE EXTERNAL TABLE staging (id bigint) LOCATION '{self.lake}/staging';"
            "CREATE EXTERNAL TABLE days (id bigint COMMENT 'the key') PARTITIONED BY (dt string)"
            f" LOCATION '{self.lake}/days'"
        )
        self.run_flow(2).ok()
        self.run_flow(3, condition="error('not now')").failed("not now")


class Binlog(Scenario):
    """A snapshot table, and a topic, each with its position in the binlog."""

    name = "binlog"
    DATABASE = "released_shop"

    def __init__(self, sluice, folder, minio, kafka, mysql):
        super().__init__(sluice, folder, minio)
        self.kafka, self.mysql, self.topic = kafka, mysql, f"topic-{uuid.uuid4().hex}"
        mysql.sql(f"DROP DATABASE IF EXISTS {self.DATABASE}", f"CREATE DATABASE {self.DATABASE}")
        self.change("CREATE TABLE t (id int PRIMARY KEY, v varchar(9))")

    def change(self, *statements):
        return self.mysql.sql(*statements, database=self.DATABASE)

    def capture(self):
        connection = {"jdbcUrl": [self.mysql.url(database=self.DATABASE)], "table": ["t"]}
        source = {"username": "sluice", "password": "sluice", "connection": [connection]}
        table = {"catalog": "catalog.db", "table": "t", "mode": "snapshot"}
        table["hadoopConf"] = [f"{key}={value}" for key, value in self.store_keys.items()]
        topic = {"server": self.kafka.bootstrap, "topic": self.topic, "encoder": "canal-json"}
        self.run("table.json", job("mysqlbinlogreader", source, "hivewriter", table)).ok()
        self.run("topic.json", job("mysqlbinlogreader", source, "kafkawriter", topic)).ok()

    def begin(self):
        self.sql(f"CREATE EXTERNAL TABLE t (id bigint) LOCATION '{self.lake}/t'")
        self.change("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
        self.capture()
        self.change("UPDATE t SET v = 'B' WHERE id = 2", "DELETE FROM t WHERE id = 3")
        self.capture()
        last = self.kafka.consume(f"{self.topic}-position")[-1]
        key = last.key().decode().replace(self.topic, "TOPIC")
        message = {"key": key, "value": last.value().decode()}
        (self.folder / "position-message.json").write_text(json.dumps(message))

    def restore(self, release):
        # The table stays empty, so a new snapshot could not bring the earlier rows.
        self.change(*["FLUSH BINARY LOGS"] * 3)  # Past the file in the sample's rows.
        ((server,),) = self.change("SELECT @@server_uuid")
        ((file, offset, *_),) = self.change("SHOW BINARY LOG STATUS")
        members = {"uuid": server, "file": file, "offset": offset}
        super().restore(release, **members)
        members["topicId"] = self.kafka.topic_id(self.kafka.create_topic(name=self.topic))
        message = json.loads((self.folder / "position-message.json").read_text())
        value = with_members(message["value"].encode(), **members)
        positions = self.kafka.create_topic(name=f"{self.topic}-position")
        self.kafka.produce(positions, [Message(value, message["key"].replace("TOPIC", self.topic))])


class DeadLetters(FromKafka):
    """A run that left out a number that is too large, and a message that is not UTF-8."""

    name = "dead-letters"

    def target(self, kind):
        target = {"defaultFS": "file:///", "path": str(self.folder / "t"), "writeMode": "append"}
        return target | {"column": [{"name": "id", "type": kind}]}

    def begin(self):
        values = [{"id": 1}, {"id": 3_000_000_000}, b'{"id": "\xff"}', {"id": 2}]
        self.kafka.produce(self.topic, [Message(value, partition=0) for value in values])
        content = self.job({}, self.target("int"))
        content["job"]["setting"]["errorLimit"] = {"record": 2}
        self.run("load.json", content).ok()
