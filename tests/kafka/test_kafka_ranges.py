"""Which messages a run reads."""

import time
from datetime import datetime

import pytest
from kafka_jobs import (
    FIRST,
    SECOND,
    ZONE,
    at,
    delete_before,
    group_offsets,
    new_group,
    new_topic,
    numbered,
    ranges,
    stamped,
    transact,
)

from support.kafka import Message
from support.program import job
from support.services import wait_for


def now_millis():
    return round(time.time() * 1000)


def test_a_message_on_the_boundary_is_in_the_second_window_only(sluice, kafka):
    clocks = ["00:59:59.999", "01:00:00.000", "01:04:59.999", "01:05:00.000", "01:10:00.000"]
    topic = new_topic(sluice, kafka, stamped(*clocks))
    assert topic.ids(**FIRST) == [1, 2]
    position = topic.result.report["position"]
    assert position["topic"] == topic.topic
    assert position["window"] == {"beginMillis": at("01:00"), "endMillis": at("01:05")}
    assert ranges(topic.result) == {0: (1, 3)}
    assert topic.ids(**SECOND) == [3]


def test_a_late_message_is_in_the_second_window(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:04:59", "01:05:01", "01:04:58"))
    assert topic.ids(**FIRST) == [0]
    assert topic.ids(**SECOND) == [1, 2]


def test_a_window_in_milliseconds_or_another_zone(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("00:30", "01:02", "01:06"))
    assert topic.ids(beginTimestampMillis=at("01:00"), endTimestampMillis=str(at("01:05"))) == [1]
    utc = {"beginDateTime": "20190430170000", "endDateTime": "20190430170500", "timeZone": "UTC"}
    assert topic.ids(**utc) == [1]
    assert topic.ids(**FIRST, endType="latest") == [1, 2]
    assert topic.ids(**FIRST, beginType="earliest") == [0, 1]


def test_empty_and_idle_partitions_give_no_rows(sluice, kafka):
    idle = numbered([7], timestamp=at("00:10"), partition=1)
    topic = new_topic(sluice, kafka, stamped("01:01") + idle, partitions=3)
    assert topic.ids(**FIRST, waitTime=3600) == [0]
    assert ranges(topic.result) == {0: (0, 1), 1: (1, 1), 2: (0, 0)}
    assert topic.ids(**SECOND, waitTime=3600) == []


@pytest.mark.parametrize("given", [{}, {"skipExceedRecord": False}, {"skipExceedRecord": "true"}])
def test_nothing_past_the_end_is_written(sluice, kafka, given):
    inside = numbered(range(10), timestamp=at("01:04"))
    topic = new_topic(sluice, kafka, inside + numbered(range(10, 5000), timestamp=at("01:06")))
    assert topic.ids(**FIRST, **given) == list(range(10))
    assert ("skipExceedRecord" in topic.result.output) == bool(given)


def await_stable_end(topic, end):
    wait_for(lambda: ranges(topic.run().ok())[0][1] == end)


def test_markers_aborted_and_open_transactions(sluice, kafka):
    topic = new_topic(sluice, kafka)
    transact(kafka, topic, range(100), "commit")
    await_stable_end(topic, 101)
    assert topic.ids(waitTime=3600) == list(range(100))

    transact(kafka, topic, range(100, 150), "abort")
    await_stable_end(topic, 152)
    still_open = transact(kafka, topic, range(150, 160))
    kafka.produce(topic.topic, numbered([160], timestamp=at("01:02")))
    assert topic.ids(endTimestampMillis=now_millis(), waitTime=3600) == list(range(100))
    assert ranges(topic.result) == {0: (0, 152)}
    assert topic.result.report["position"]["partial"]
    assert "open transaction; offsets 152 to 162" in topic.result.output
    assert topic.ids(kafkaConfig={"isolation.level": "read_uncommitted"}) == list(range(161))

    still_open.commit_transaction(60)
    await_stable_end(topic, 164)
    assert topic.ids(beginOffset=152) == list(range(150, 161))
    assert topic.ids(beginOffset=100, endOffset=152) == []


def test_gaps_left_by_compaction(sluice, kafka):
    config = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    keys = {0: "first", 7: "second"}
    messages = [Message({"id": n}, keys.get(n, "rest"), timestamp=at("01:01")) for n in range(43)]
    topic = new_topic(sluice, kafka, messages, config=config)
    kafka.produce(topic.topic, numbered([43], key="new segment", timestamp=at("01:06")))
    wait_for(lambda: topic.ids(**FIRST) == [0, 7, 42])
    assert topic.ids(beginOffset=3, endOffset=20) == [7]
    assert topic.ids(beginOffset=8, endOffset=42) == []


def test_an_expired_offset_fails_unless_skipped(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered(range(10)))
    group = new_group()
    assert topic.ids(groupId=group, endOffset=2) == [0, 1]
    delete_before(kafka, topic.topic, 6)
    topic.fails("partition 0", "offsets 3 to 5", "skipExpired", beginOffset=3)
    topic.fails("offsets 2 to 5", groupId=group, kafkaConfig={"auto.offset.reset": "earliest"})
    assert topic.ids(groupId=group, skipExpired=True) == [6, 7, 8, 9]
    assert "offsets 2 to 5" in topic.result.output
    assert topic.ids(beginOffset="seekToBeginning") == [6, 7, 8, 9]


def test_an_expired_window_fails_unless_skipped(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:01", "01:02", "01:03", "01:06"))
    delete_before(kafka, topic.topic, 2)
    topic.fails("offsets 0 to 1", "beginDateTime", "skipExpired", **FIRST)
    assert topic.ids(**FIRST, skipExpired=True) == [2]
    assert topic.ids(**SECOND) == [3]
    delete_before(kafka, topic.topic, 4)
    topic.fails("offsets 0 to 3", **FIRST)


def test_a_partition_emptied_by_age_does_not_fail_recent_windows(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:01"), config={"retention.ms": "86400000"})
    delete_before(kafka, topic.topic, 1)
    begin = now_millis() - 300_000
    assert topic.ids(beginTimestampMillis=begin) == []
    assert "WARN" not in topic.result.output
    kafka.produce(topic.topic, numbered([1]))
    assert topic.ids(beginTimestampMillis=begin) == [1]
    topic.fails("offsets 0 to 0", **FIRST)


def test_a_search_that_ends_in_a_deleted_segment_is_not_an_empty_window(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:01"), config={"segment.ms": "1"})
    kafka.produce(topic.topic, numbered([1], timestamp=at("01:02")))
    delete_before(kafka, topic.topic, 1)
    topic.fails("offsets 0 to 0", **FIRST)
    assert topic.ids(**SECOND) == []


def test_a_part_of_a_window_needs_a_writer_that_keeps_the_position(sluice, kafka):
    topic = new_topic(sluice, kafka, stamped("01:01"))

    def printing(**reader):
        reader |= {"server": kafka.bootstrap, "topic": topic.topic, "column": ["id"]}
        return sluice.run(job("kafkareader", reader, "streamwriter", {}))

    printing(**FIRST | {"endDateTime": "29990101000000"}).failed("in the future", "waitTime")
    still_open = transact(kafka, topic, [1])
    printing(**FIRST).failed("a transaction is open at offset 1")
    still_open.abort_transaction(60)


def test_a_window_that_ends_soon_is_waited_for(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0]))
    end = now_millis() + 3000
    running = sluice.start(topic.job(endTimestampMillis=end))
    wait_for(lambda: "for the window to end" in running.output)
    kafka.produce(topic.topic, numbered([1], timestamp=end - 1) + numbered([2], timestamp=end))
    assert "partial" not in running.wait().ok().report["position"]
    assert topic.published() == [{"id": 0}, {"id": 1}]


def test_a_window_that_ends_far_ahead_is_read_in_part_with_a_warning(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0]))
    assert topic.ids(endDateTime=f"{datetime.now(ZONE).year + 2}0101000000") == [0]
    assert "in the future" in topic.result.output
    assert topic.result.report["position"]["partial"]


def test_keys_switched_off_by_an_underscore(sluice, kafka):
    messages = numbered([9], timestamp=at("00:01")) + numbered(range(4), timestamp=at("01:01"))
    topic = new_topic(sluice, kafka, messages, partitions=2)
    off = {"partition_": "0", "seekToBeginning_": "true", "seekToLast_": "true"}
    assert topic.ids(**FIRST, **off, waitTime="10") == [0, 1, 2, 3]
    assert [topic.result.output.count(key) for key in off] == [1, 1, 1]
    assert topic.ids(partition="0", seekToBeginning="true") == [1, 3, 9]
    assert ranges(topic.result) == {0: (0, 3)}
    topic.fails("no partition 2", partition=2)


def test_offsets_listed_by_partition(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered(range(12)), partitions=3)
    dialect = {"dialect": "bootstrapServers", "decoder": "json", "properties": {}}
    dialect |= {"pollTimeoutMS": 100, "partitionInitSeekTo": "begin"}
    listed = {"startOffsets": {"0": 1, "1": 0}, "endOffsets": {"0": 3, "1": 0}}
    assert topic.ids(**dialect, **listed) == [2, 3, 5, 6, 8, 11]
    assert ranges(topic.result) == {0: (1, 3), 1: (0, 0), 2: (0, 4)}
    assert "lists 2 of 3 partitions" in topic.result.output

    zeros = dict.fromkeys("012", 0)
    assert topic.ids(**dialect, startOffsets=zeros, endOffsets=zeros) == []
    assert "remove endOffsets" in topic.result.output
    topic.fails("endOffsets is 5", "ends at 4", **dialect, endOffsets={"0": 5})
    topic.fails("partition 3", **dialect, startOffsets={"3": 0})


def test_addax_reads_exactly_max_message_number(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered(range(30)), partitions=3)
    dialect = {"dialect": "brokerList", "column": ["*"], "properties": {"group.id": new_group()}}
    first = topic.ids(**dialect, maxMessageNumber=10)
    assert len(first) == 10
    assert {number % 3 for number in first} == {0, 1, 2}
    assert sorted(first + topic.ids(**dialect, maxMessageNumber=100)) == list(range(30))


def test_one_offset_serves_all_partitions(sluice, kafka):
    messages = numbered(range(6), partition=0) + numbered(range(10, 13), partition=1)
    topic = new_topic(sluice, kafka, messages, partitions=3)
    assert topic.ids(beginOffset=2, endOffset="5") == [2, 3, 4, 12]
    assert "partition 1 ends at offset 3" in topic.result.output
    assert topic.ids(beginOffset="seekToEnd") == []


def test_the_group_moves_only_after_a_commit(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered(range(4)), partitions=2)
    group, beaten = new_group(), new_group()
    resume = {"beginOffset": "seekToLast", "groupId": group, "kafkaConfig": {"group.id": beaten}}
    assert topic.ids(**resume) == [0, 1, 2, 3]
    assert group_offsets(kafka, group) == {0: 2, 1: 2}
    assert group_offsets(kafka, beaten) == {}

    kafka.produce(topic.topic, [*numbered([4]), "not JSON"])
    topic.fails("errorLimit", **resume)
    assert group_offsets(kafka, group) == {0: 2, 1: 2}
    assert topic.ids(**resume, dirty=1) == [4]
    assert topic.ids(**resume) == []

    assert topic.ids(groupId=group, beginOffset=0, endOffset=1) == [0, 1]
    assert group_offsets(kafka, group) == {0: 3, 1: 3}


def test_where_a_new_group_begins(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0]))
    topic.fails("no group offset", groupId=new_group(), autoOffsetReset="none")
    from_end = {"groupId": new_group(), "partitionInitSeekTo": "end"}
    assert topic.ids(**from_end) == []
    kafka.produce(topic.topic, numbered([1]))
    assert topic.ids(**from_end) == [1]


@pytest.mark.parametrize(("partitions", "channels"), [(1, 3), (2, 3), (150, 2)])
def test_channels_share_the_messages_evenly(sluice, kafka, partitions, channels):
    topic = new_topic(sluice, kafka, numbered(range(6000)), partitions)
    assert topic.ids(channel=channels) == list(range(6000))
    sizes = [file["rows"] for file in topic.result.report["files"]]
    assert sizes == [6000 // channels] * channels
