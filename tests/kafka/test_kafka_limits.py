"""Messages and batches past the stated limits, under a cap on memory. A waitTime of an hour shows
that a refusal does not wait it out."""

import pytest
from kafka_jobs import new_topic

from support.program import memory_cap

pytestmark = pytest.mark.optimised


def padded(*sizes):
    return [b'{"id": %d%s}' % (number, b" " * size) for number, size in enumerate(sizes)]


def run_capped(topic, **options):
    return topic.sluice.run(topic.job(waitTime=3600, **options), **memory_cap(512))


def test_a_large_message_arrives_and_one_past_the_limit_is_dirty(sluice, kafka):
    topic = new_topic(sluice, kafka, padded(5 << 20, 64 << 20, 0))
    assert "the limit is 64 MiB" in run_capped(topic, dirty=1).ok().output
    assert topic.published() == [{"id": 0}, {"id": 2}]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4"])
def test_a_message_that_unpacks_past_the_limit_is_dirty(sluice, kafka, codec):
    topic = new_topic(sluice, kafka, padded(0))
    kafka.produce(topic.topic, padded(101_000_000), {"compression.type": codec})
    assert "the limit is 64 MiB" in run_capped(topic, dirty=1).ok().output
    assert topic.published() == [{"id": 0}]


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_a_batch_past_the_limit_fails_the_job_until_the_limit_is_raised(sluice, kafka, codec):
    topic = new_topic(sluice, kafka, padded(0))
    kafka.produce(topic.topic, padded(101_000_000), {"compression.type": codec})
    run_capped(topic).failed("partition 0 offset", "Kafka property receive.message.max.bytes")
    assert topic.published() == []
    assert topic.ids(dirty=1, kafkaConfig={"receive.message.max.bytes": 303_000_000}) == [0]


def test_the_limit_on_a_batch_cannot_be_lowered(sluice, kafka):
    topic = new_topic(sluice, kafka, padded(2000))
    assert topic.ids(kafkaConfig={"receive.message.max.bytes": 1000}) == [0]
    assert "receive.message.max.bytes is ignored" in topic.result.output
