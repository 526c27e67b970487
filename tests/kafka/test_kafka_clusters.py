"""Old brokers and elections, as a proxy before the one broker makes them up."""

import itertools
import struct
import time
import uuid

from kafka_jobs import delete_before, new_topic, numbered, stamped
from kafka_proxy import CREATE_TOPICS, FETCH, LIST_OFFSETS, METADATA, Proxy, older_broker

from support.program import job


def test_a_topic_is_created_on_a_broker_before_2_4(sluice, kafka):
    name = f"new-{uuid.uuid4().hex}"
    reader = {"column": [{"value": "a"}], "sliceRecordCount": 1}
    with Proxy(kafka.bootstrap, older_broker(CREATE_TOPICS, 3)) as proxy:
        writer = {"server": proxy.address, "topic": name, "noTopicCreate": True}
        sluice.run(job("streamreader", reader, "kafkawriter", writer)).ok()
    assert [message.value() for message in kafka.consume(name)] == [b"a"]


def test_a_failed_search_is_noticed_on_a_broker_before_3_0(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:01", "00:01"), config={"segment.ms": "1"})
    kafka.produce(topic.topic, stamped("01:02", first=2))
    delete_before(kafka, topic.topic, 1)
    with Proxy(kafka.bootstrap, older_broker(LIST_OFFSETS, 5)) as proxy:
        topic.fails("cannot search by time", server=proxy.address, beginDateTime="20190501010000")
        assert topic.ids(server=proxy.address, beginDateTime="20190501010500") == []


def test_a_run_that_starts_during_an_election_waits_for_it(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0]))
    replies = itertools.count()

    def slow_at_first(api, reply):
        if api == METADATA and next(replies) == 0:
            time.sleep(10.5)  # Longer than a cluster gets for its first answer.
        return reply

    with Proxy(kafka.bootstrap, slow_at_first) as proxy:
        assert topic.ids(server=proxy.address) == [0]


def new_leader(first_offset):
    """An `on_reply` for a leader of epoch 1, which has appended the batch at this offset."""

    def on_reply(api, reply):
        if api == LIST_OFFSETS:  # The epoch is followed by three empty lists of tags.
            return reply[:-7] + struct.pack(">i", 1) + reply[-3:]
        if api != FETCH:
            return reply
        # A batch starts with its offset, its size, its epoch and the format 2.
        for place in range(len(reply) - 17):
            offset, size, epoch, magic = struct.unpack_from(">qiib", reply, place)
            if (offset, epoch, magic) == (first_offset, 0, 2) and size > 0:
                struct.pack_into(">i", reply, place + 12, 1)
        return reply

    return on_reply


def test_a_log_that_was_cut_and_has_grown_again_is_noticed(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0])).into_one_target("append")
    kafka.produce(topic.topic, numbered([1]))
    assert topic.added() == [0, 1]
    kafka.produce(topic.topic, numbered([2]))
    with Proxy(kafka.bootstrap, new_leader(first_offset=1)) as proxy:
        topic.run(server=proxy.address).failed("have lost messages", "resetPosition")
    with Proxy(kafka.bootstrap, new_leader(first_offset=2)) as proxy:
        assert topic.added(server=proxy.address) == [2]
