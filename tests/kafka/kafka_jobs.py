"""Jobs that read a topic into local Parquet files."""

import json
import uuid
from datetime import datetime, timedelta, timezone

import pyarrow.parquet as pq
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from support.kafka import Message
from support.parquet import read_pyarrow
from support.program import job

ZONE = timezone(timedelta(hours=8))
FIRST = {"beginDateTime": "20190501010000", "endDateTime": "20190501010500"}
SECOND = {"beginDateTime": "20190501010500", "endDateTime": "20190501011000"}


def at(clock):
    """Epoch milliseconds of a time of day on the windows' date."""
    return round(
        datetime.fromisoformat(f"2019-05-01 {clock}").replace(tzinfo=ZONE).timestamp() * 1e3
    )


def numbered(ids, **attributes):
    return [Message({"id": number}, **attributes) for number in ids]


def stamped(*clocks, partition=0, first=0):
    return [
        Message({"id": number}, timestamp=at(clock), partition=partition)
        for number, clock in enumerate(clocks, first)
    ]


def transact(kafka, topic, ids, outcome=None):
    producer = kafka.producer({"transactional.id": new_group()})
    producer.init_transactions(60)
    producer.begin_transaction()
    for number in ids:
        producer.produce(topic.topic, json.dumps({"id": number}), timestamp=at("01:01"))
    assert producer.flush(60) == 0
    if outcome:
        getattr(producer, f"{outcome}_transaction")(60)
    return producer


def new_group():
    return f"group-{uuid.uuid4().hex[:12]}"


def group_offsets(kafka, group):
    request = ConsumerGroupTopicPartitions(group)
    found = kafka.admin.list_consumer_group_offsets([request])[group].result()
    return {entry.partition: entry.offset for entry in found.topic_partitions}


def delete_before(kafka, topic, offset):
    for deletion in kafka.admin.delete_records([TopicPartition(topic, 0, offset)]).values():
        deletion.result()


def ranges(result):
    found = result.report["position"]["ranges"]
    return {entry["partition"]: (entry["begin"], entry["end"]) for entry in found}


class Reading:
    """One topic, read again and again. Each job writes to a new folder, `target`."""

    def __init__(self, sluice, topic, server):
        self.sluice, self.topic, self.server = sluice, topic, server
        self.target = self.mode = None

    def into_one_target(self, mode):
        """From now on all jobs write to one folder, with this writeMode."""
        self.target, self.mode = self.sluice.folder / uuid.uuid4().hex, mode
        if mode == "truncate":  # No INSERT takes these windows.
            (self.target / "_sluice").mkdir(parents=True)
            (self.target / "_sluice" / "disposable").touch()
        return self

    def job(self, schema=None, *, channel=1, dirty=0, dialect="server", **reader):
        """`schema` maps the writer's columns to Hive types; other keywords are the reader's."""
        if not self.mode:
            self.target = self.sluice.folder / uuid.uuid4().hex
        columns = schema or {"id": "bigint"}
        writer = {
            "defaultFS": "file:///",
            "path": str(self.target),
            "fileName": "part",
            "fileType": "parquet",
            "writeMode": self.mode or "append",
            "column": [{"name": name, "type": kind} for name, kind in columns.items()],
        }
        reader = {dialect: self.server, "topic": self.topic} | reader
        limit = {"record": dirty}
        return job("kafkareader", reader, "hdfswriter", writer, channel=channel, errorLimit=limit)

    def run(self, *arguments, **options):
        self.result = self.sluice.run(self.job(*arguments, **options))
        return self.result

    def rows(self, *arguments, **options):
        self.run(*arguments, **options).ok()
        return self.published()

    def ids(self, **options):
        return sorted(row["id"] for row in self.rows(**options))

    def added(self, **options):
        """The ids in the files that one more run adds."""
        files = self.run(**options).ok().report["files"]
        tables = [pq.read_table(file["url"].removeprefix("file://")) for file in files]
        return sorted(number for table in tables for number in table["id"].to_pylist())

    def fails(self, *words, **options):
        self.run(**options).failed(*words)
        assert self.published() == []

    def published(self):
        return read_pyarrow(self.target) if self.target.exists() else []


def new_topic(sluice, kafka, messages=(), partitions=1, config=None):
    topic = kafka.create_topic(partitions, config=config)
    kafka.produce(topic, messages)
    return Reading(sluice, topic, kafka.bootstrap)
