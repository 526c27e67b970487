"""Runs that follow one another on one target, which holds their offsets."""

import random
import time

import pytest
from confluent_kafka.admin import NewPartitions
from kafka_jobs import (
    FIRST,
    SECOND,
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
from support.services import wait_for

DAY = 86_400_000
MODES = ["append", "truncate"]


def window(begin, end):
    return {"beginTimestampMillis": at(begin), "endTimestampMillis": at(end)}


THIRD = window("01:10", "01:15")


def one_target(sluice, kafka, messages=(), partitions=1, mode="append"):
    return new_topic(sluice, kafka, messages, partitions).into_one_target(mode)


def covered(topic, key="covered"):
    return {entry["partition"]: entry["offsets"] for entry in topic.result.report["position"][key]}


def test_seek_to_last_goes_on_from_the_target_without_a_group(sluice, kafka):
    topic = one_target(sluice, kafka, numbered(range(4)), 2)
    assert topic.added() == [0, 1, 2, 3]
    assert topic.added() == []
    kafka.produce(topic.topic, numbered([4, 5, 6]))
    assert topic.added(maxMessageNumber=1) == [5]
    assert topic.result.report["position"]["lag"] == 2
    assert topic.added(beginOffset="seekToLast") == [4, 6]
    assert covered(topic) == {0: [[0, 4]], 1: [[0, 3]]}


def test_the_group_gives_the_first_offsets_and_is_then_only_a_copy(sluice, kafka):
    group = new_group()
    elsewhere = new_topic(sluice, kafka, numbered(range(6)))
    assert elsewhere.ids(groupId=group, endOffset=2) == [0, 1]
    topic = new_topic(sluice, kafka).into_one_target("append")
    topic.topic = elsewhere.topic
    assert topic.added(groupId=group, endOffset=3) == [2]
    assert topic.added(endOffset=4) == [3]
    assert group_offsets(kafka, group) == {0: 3}
    assert topic.added(groupId=group) == [4, 5]
    assert group_offsets(kafka, group) == {0: 6}


def test_a_start_at_the_end_is_remembered(sluice, kafka):
    topic = one_target(sluice, kafka, numbered([0]))
    assert topic.added(autoOffsetReset="latest") == []
    kafka.produce(topic.topic, numbered([1]))
    assert topic.added(autoOffsetReset="latest") == [1]


@pytest.mark.parametrize("mode", MODES)
def test_a_window_starts_where_the_one_before_it_ended(sluice, kafka, mode):
    topic = one_target(sluice, kafka, stamped("01:01"), mode=mode)
    assert topic.added(**FIRST) == [0]
    kafka.produce(topic.topic, stamped("01:04:50", "01:05:10", first=1))
    assert topic.added(**FIRST) == []
    assert topic.added(**SECOND) == [1, 2]


@pytest.mark.parametrize("mode", MODES)
def test_a_repeated_window_adds_and_removes_nothing(sluice, kafka, mode):
    topic = one_target(sluice, kafka, stamped("01:01", "01:06", "01:11"), mode=mode)
    for each in (FIRST, SECOND, THIRD):
        topic.run(**each).ok()
    before = sorted(topic.target.rglob("*"))
    for each in (THIRD, FIRST, SECOND):
        assert topic.run(**each).ok().report["status"] == "committedBefore"
        assert "resetPosition" in topic.result.output
    notes = topic.target / "_sluice/superseded"
    assert (
        sorted(path for path in topic.target.rglob("*") if not path.is_relative_to(notes)) == before
    )


@pytest.mark.parametrize("mode", MODES)
def test_a_missed_window_is_filled_in_between_its_neighbours(sluice, kafka, mode):
    topic = one_target(sluice, kafka, stamped("01:01"), mode=mode)
    assert topic.added(**FIRST) == [0]
    kafka.produce(topic.topic, stamped("01:04", "01:06", "01:11", first=1))
    assert topic.added(**THIRD) == [3]
    assert "2 offsets lie unread" in topic.result.output
    assert covered(topic) == {0: [[0, 1], [3, 4]]}
    assert topic.added(**SECOND) == [1, 2]
    assert covered(topic) == {0: [[0, 4]]}
    (span,) = topic.result.report["position"]["windows"]
    assert (span["beginMillis"], span["endMillis"]) == (at("01:00"), at("01:15"))


def test_an_overlapping_range_adds_only_what_is_new(sluice, kafka):
    topic = one_target(sluice, kafka, stamped("01:01", "01:06", "01:11", "01:16"))
    assert topic.added(**SECOND) == [1]
    assert topic.added(**window("01:00", "01:15")) == [0, 2]
    assert topic.added(**window("01:02", "01:07")) == []
    assert topic.added(beginOffset="seekToBeginning") == [3]
    assert topic.run(beginOffset=1, endOffset=3).ok().report["status"] == "committedBefore"


def test_truncate_holds_all_of_a_range_that_is_no_repeat(sluice, kafka):
    topic = one_target(sluice, kafka, stamped("01:01", "01:06", "01:11"), mode="truncate")
    assert topic.ids(**FIRST) == [0]
    assert topic.ids(**window("01:00", "01:15")) == [0, 1, 2]
    assert topic.ids(**window("01:06", "01:07")) == [1]
    assert topic.ids(beginOffset="seekToBeginning") == [0, 1, 2]


def test_truncate_warns_of_a_window_that_overlaps(sluice, kafka):
    topic = one_target(sluice, kafka, stamped("01:01", "01:06", "01:11"), mode="truncate")
    assert "repeat them" not in topic.run(**FIRST).ok().output
    assert "repeat them" not in topic.run(**SECOND).ok().output
    assert "WARN  2 offsets of the window" in topic.run(**window("01:00", "01:15")).ok().output


def test_windows_in_any_order_read_each_message_once(sluice, kafka):
    dice = random.Random(4)
    jitter = [at("01:00") + n * 6000 + dice.randrange(90_000) for n in range(500)]
    messages = [Message({"id": n}, timestamp=millis) for n, millis in enumerate(jitter)]
    topic = one_target(sluice, kafka, messages, 3)
    for _ in range(12):
        begin = dice.randrange(50)
        options = window(f"01:{begin:02}", f"01:{begin + dice.randrange(1, 9):02}")
        topic.run(**options, channel=2, maxMessageNumber=dice.choice([10, 1000, 1000])).ok()
    topic.run(beginOffset=0).ok()
    assert sorted(row["id"] for row in topic.published()) == list(range(500))


@pytest.mark.parametrize("then", [FIRST, SECOND], ids=["again", "next"])
def test_what_an_open_transaction_held_back_comes_with_a_later_run(sluice, kafka, then):
    topic = one_target(sluice, kafka, stamped("01:01"))
    producer = transact(kafka, topic, [1])
    assert topic.added(**FIRST) == [0]
    assert topic.result.report["position"]["partial"]
    producer.commit_transaction(60)
    reading = new_topic(sluice, kafka)
    reading.topic = topic.topic
    wait_for(lambda: reading.ids() == [0, 1])
    assert topic.added(**then) == [1]


def test_a_window_that_ends_in_the_future_is_not_done(sluice, kafka):
    topic = one_target(sluice, kafka, numbered([0]))
    now = round(time.time() * 1000)
    today = {"beginTimestampMillis": now - DAY, "endTimestampMillis": now + DAY}
    assert topic.added(**today) == [0]
    kafka.produce(topic.topic, numbered([1]))
    assert topic.added(**today) == [1]
    kafka.produce(topic.topic, numbered([2]))
    assert topic.added(beginTimestampMillis=now + DAY, endTimestampMillis=now + 2 * DAY) == [2]


@pytest.mark.parametrize("same_target", [True, False])
@pytest.mark.parametrize("next_year", [at("01:00"), time.time() * 1000], ids=["past", "future"])
def test_a_message_from_a_bad_clock_does_not_hold_windows_up(sluice, kafka, next_year, same_target):
    bad = numbered([1], timestamp=round(next_year) + 365 * DAY)
    topic = new_topic(sluice, kafka, stamped("01:01") + bad)
    if same_target:
        topic.into_one_target("truncate")
    assert topic.ids(**FIRST) == [0]
    second = numbered(range(2, 300), timestamp=at("01:06"))
    kafka.produce(topic.topic, second + stamped("01:11", "01:16", first=300))
    assert topic.ids(**SECOND) == list(range(1, 300))
    assert "partition 0 offset 1 has the timestamp" in topic.result.output
    assert topic.ids(**THIRD) == [300]


def test_a_long_idle_time_is_no_bad_clock(sluice, kafka):
    later = numbered(range(1, 200), timestamp=at("01:00") + 30 * DAY)
    topic = one_target(sluice, kafka, stamped("01:01") + later + stamped("01:02", first=200))
    assert topic.added(**FIRST) == [0]
    assert topic.added(**SECOND) == []
    assert "WARN" not in topic.result.output


def test_stored_offsets_that_have_expired(sluice, kafka):
    topic = one_target(sluice, kafka, numbered(range(6)))
    assert topic.added(endOffset=2) == [0, 1]
    delete_before(kafka, topic.topic, 4)
    topic.run().failed("offsets 2 to 3", "skipExpired")
    assert topic.added(skipExpired=True) == [4, 5]
    assert covered(topic, "skipped") == {0: [[2, 4]]}
    assert topic.added(beginOffset=0) == []


@pytest.mark.parametrize("count", [1, 5], ids=["shorter", "longer"])
def test_a_topic_created_anew_fails_until_it_is_reset(sluice, kafka, count):
    topic = one_target(sluice, kafka, numbered(range(3)))
    assert topic.added() == [0, 1, 2]
    kafka.admin.delete_topics([topic.topic], operation_timeout=60)[topic.topic].result()
    wait_for(lambda: topic.topic not in kafka.admin.list_topics(timeout=60).topics)
    kafka.create_topic(name=topic.topic)
    kafka.produce(topic.topic, numbered(range(10, 10 + count)))
    topic.run().failed("created anew", '"resetPosition": "1"')
    assert topic.added(resetPosition="1") == list(range(10, 10 + count))
    assert topic.added() == []
    assert topic.added(resetPosition="1") == []


@pytest.mark.parametrize("windows", [({}, {}), (FIRST, SECOND)], ids=["seekToLast", "windows"])
def test_a_new_partition_is_read_from_its_start(sluice, kafka, windows):
    topic = one_target(sluice, kafka, stamped("01:01"))
    assert topic.added(**windows[0]) == [0]
    kafka.admin.create_partitions([NewPartitions(topic.topic, 2)])[topic.topic].result()
    wait_for(lambda: kafka.led_partitions(topic.topic) == 2)
    kafka.produce(topic.topic, stamped("01:04", "01:06", partition=1, first=1))
    assert topic.added(**windows[1], autoOffsetReset="latest") == [1, 2]
    assert ranges(topic.result) == {0: (1, 1), 1: (0, 2)}


def test_a_failed_run_moves_no_offset(sluice, kafka):
    topic = one_target(sluice, kafka, numbered([0]))
    assert topic.added() == [0]
    kafka.produce(topic.topic, [*numbered([1]), "not JSON"])
    topic.run().failed("errorLimit")
    assert topic.added(dirty=1) == [1]


def test_topics_and_partitions_that_share_a_file_name_keep_their_own_offsets(sluice, kafka):
    topic = one_target(sluice, kafka, stamped("01:01") + stamped("01:01", partition=1, first=1), 2)
    other = new_topic(sluice, kafka, stamped("01:01", first=2)).topic
    sources = [{"partition": 0}, {"partition": 1}, {"topic": other}]
    assert [topic.added(**FIRST, **source) for source in sources] == [[0], [1], [2]]
    assert [topic.added(**FIRST, **source) for source in sources] == [[], [], []]
