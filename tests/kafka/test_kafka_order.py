"""A writer that replaces by key gets each partition in its order."""

import json

import pytest
from kafka_jobs import numbered

from support.program import job


def copy(kafka, source, target, channel=1, **reader):
    reader = {
        "server": kafka.bootstrap,
        "topic": source,
        "column": ["__partition__", "id"],
    } | reader
    writer = {"server": kafka.bootstrap, "topic": target, "writeMode": "json", "keyIndex": 0}
    return job("kafkareader", reader, "kafkawriter", writer, channel=channel)


@pytest.mark.parametrize("sizes", [[12_000], [1, 9000, 0, 3000, 2]])
def test_channels_do_not_share_a_partition(sluice, kafka, sizes):
    source, target = kafka.create_topic(len(sizes)), kafka.create_topic()
    for partition, size in enumerate(sizes):
        kafka.produce(source, numbered(range(size), partition=partition))
    sluice.run(copy(kafka, source, target, channel=4)).ok()
    found = [[] for _ in sizes]
    for message in kafka.consume(target):
        found[int(message.key())].append(int(json.loads(message.value())["id"]))
    assert found == [list(range(size)) for size in sizes]
