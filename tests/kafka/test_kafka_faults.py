"""Brokers that are absent, slow, distant or wrong. A waitTime of an hour shows that a run does not
end by waiting it out."""

import itertools
import time

import pytest
from kafka_jobs import Reading, delete_before, group_offsets, new_group, new_topic, numbered
from kafka_proxy import (
    API_VERSIONS,
    FETCH,
    JOIN_GROUP,
    LIST_OFFSETS,
    METADATA,
    OFFSET_COMMIT,
    OFFSET_FETCH,
    Proxy,
)

from support.services import wait_for

BACKLOG = 120_000
HOUR = 3600


@pytest.fixture(scope="module")
def backlog_name(kafka):
    name = kafka.create_topic(2)
    values = (b'{"id": %d%s}' % (number, b" " * 300) for number in range(BACKLOG))
    kafka.produce(name, values, {"batch.size": 100_000})
    return name


@pytest.fixture
def backlog(sluice, kafka, backlog_name):
    return Reading(sluice, backlog_name, kafka.bootstrap)


def on_nth(wanted_api, numbers, action):
    """Apply `action` to those replies of one API, counted from 0, and pass on all others."""
    counter = itertools.count()
    return lambda api, reply: (
        action(reply) if api == wanted_api and next(counter) in numbers else reply
    )


def from_on(first):
    return range(first, 10**9)


def withhold(_):
    return None


def cut(_):
    raise ConnectionError


def test_a_backlog_is_read_to_its_end_across_pauses(backlog, kafka):
    def pause(reply):
        time.sleep(0.8)
        return reply

    with Proxy(kafka.bootstrap, on_nth(FETCH, {1, 5, 9, 13, 17}, pause)) as proxy:
        ids = backlog.ids(server=proxy.address, waitTime=3, stopWhenPollEmpty=True)
    assert ids == list(range(BACKLOG))


def test_a_long_stall_is_a_failure(backlog, kafka):
    with Proxy(kafka.bootstrap, on_nth(FETCH, from_on(2), withhold)) as proxy:
        words = ["stalled at offset", "waitTime (2 s)"]
        backlog.fails(*words, server=proxy.address, waitTime=2, stopWhenPollEmpty=True)
    assert 0 < backlog.result.report["read"] < BACKLOG


@pytest.mark.parametrize("api", [METADATA, LIST_OFFSETS, OFFSET_FETCH, FETCH, OFFSET_COMMIT])
def test_broken_connections_lose_and_repeat_nothing(backlog, kafka, api):
    group = new_group()
    with Proxy(kafka.bootstrap, on_nth(api, {0, 2, 5}, cut)) as proxy:
        assert backlog.ids(server=proxy.address, groupId=group, channel=3) == list(range(BACKLOG))
    assert group_offsets(kafka, group) == {0: BACKLOG // 2, 1: BACKLOG // 2}


@pytest.mark.restarts("kafka")
@pytest.mark.parametrize("api", [LIST_OFFSETS, FETCH])
def test_a_broker_restart_loses_and_repeats_nothing(sluice, kafka, api):
    topic = new_topic(sluice, kafka, [b'{"id": %d%s}' % (n, b" " * 700_000) for n in range(6)])
    group = new_group()

    def restart(reply):
        kafka.control("restart")
        return reply

    with Proxy(kafka.bootstrap, on_nth(api, {1}, restart)) as proxy:
        assert topic.ids(server=proxy.address, groupId=group, waitTime=HOUR) == list(range(6))
    assert group_offsets(kafka, group) == {0: 6}


@pytest.mark.parametrize("code", [14, 15, 16], ids=["loading", "unavailable", "moved"])
@pytest.mark.parametrize("api", [OFFSET_FETCH, OFFSET_COMMIT])
def test_a_coordinator_that_is_not_ready_is_asked_again(sluice, kafka, api, code):
    topic = new_topic(sluice, kafka, numbered([0]))
    group = new_group()
    # The last error code of a reply is followed only by the empty tags that close its structures.
    tags = 3 if api == OFFSET_COMMIT else 2

    def refuse(reply):
        return reply[: -tags - 1] + bytes([code]) + reply[-tags:]

    with Proxy(kafka.bootstrap, on_nth(api, {0}, refuse)) as proxy:
        assert topic.ids(server=proxy.address, groupId=group) == [0]
    assert proxy.requests.count(api) == (2 if api == OFFSET_COMMIT else 3)
    assert JOIN_GROUP not in proxy.requests
    assert "WARN" not in topic.result.output
    assert group_offsets(kafka, group) == {0: 1}


def distant_reply_sizes(backlog, kafka):
    sizes = []

    def measure(reply):
        sizes.append(len(reply))
        return reply

    with Proxy(kafka.bootstrap, on_nth(FETCH, from_on(0), measure), delay=0.05) as proxy:
        assert backlog.ids(server=proxy.address) == list(range(BACKLOG))
    return sizes


def test_a_distant_broker_is_asked_for_more_at_a_time(backlog, kafka):
    sizes = distant_reply_sizes(backlog, kafka)
    assert max(sizes) > 3 * sizes[0]


def test_no_round_trip_to_a_distant_broker_is_idle_between_partitions(backlog, kafka):
    has_messages = [size > 1000 for size in distant_reply_sizes(backlog, kafka)]
    assert has_messages == sorted(has_messages, reverse=True)


def test_a_distant_broker_is_dialled_while_the_offsets_are_looked_up(backlog, kafka):
    def await_consumers(reply):
        # The planner and both consumers each greet the address given, and then the leader.
        wait_for(lambda: proxy.requests.count(API_VERSIONS) >= 6)
        early.extend(proxy.requests)
        return reply

    early = []
    with Proxy(kafka.bootstrap, on_nth(LIST_OFFSETS, {1}, await_consumers), delay=0.02) as proxy:
        assert backlog.ids(server=proxy.address, channel=2) == list(range(BACKLOG))
    assert API_VERSIONS in early and FETCH not in early


@pytest.mark.parametrize("count", [0, 5, 4000], ids=["none", "short", "long"])
def test_consumers_that_were_dialled_in_vain_change_nothing(sluice, kafka, count):
    topic = new_topic(sluice, kafka, numbered(range(count)))
    with Proxy(kafka.bootstrap, delay=0.02) as proxy:
        assert topic.ids(server=proxy.address, channel=20) == list(range(count))
    assert "WARN" not in topic.result.output


def test_a_damaged_batch_fails_the_run(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([12345]))
    damage = on_nth(FETCH, from_on(0), lambda reply: reply.replace(b"12345", b"12346"))
    with Proxy(kafka.bootstrap, damage) as proxy:
        topic.fails("partition 0 offset 0", "CRC", server=proxy.address)
        assert topic.ids(server=proxy.address, kafkaConfig={"check.crcs": False}) == [12346]


def test_messages_deleted_during_the_run(sluice, kafka):
    topic = new_topic(sluice, kafka, [b'{"id": 0%s}' % (b" " * 700_000)] * 6)

    def delete(reply):
        delete_before(kafka, topic.topic, 5)
        return reply

    with Proxy(kafka.bootstrap, on_nth(FETCH, {0}, delete)) as proxy:
        topic.fails("was deleted while the job ran", server=proxy.address, waitTime=HOUR)


@pytest.mark.parametrize("api", [API_VERSIONS, METADATA, LIST_OFFSETS, OFFSET_FETCH, FETCH])
def test_sigterm_ends_every_wait(backlog, kafka, api):
    group = new_group()
    with Proxy(kafka.bootstrap, on_nth(api, from_on(0), withhold)) as proxy:
        job = backlog.job(server=proxy.address, groupId=group, waitTime=HOUR, channel=3)
        running = backlog.sluice.start(job)
        assert proxy.withheld.wait(60)
        running.stop(timeout=5).failed(code=143)
    assert backlog.published() == []
    assert group_offsets(kafka, group) == {}


def test_sigterm_ends_the_wait_for_a_window(backlog):
    end = round((time.time() + HOUR / 2) * 1000)
    running = backlog.sluice.start(backlog.job(endTimestampMillis=end, waitTime=HOUR))
    wait_for(lambda: "for the window to end" in running.output)
    running.stop(timeout=5).failed(code=143)


def test_a_group_that_cannot_be_set_is_only_a_warning(sluice, kafka):
    topic = new_topic(sluice, kafka, numbered([0]))
    with Proxy(kafka.bootstrap, on_nth(OFFSET_COMMIT, from_on(0), withhold)) as proxy:
        assert topic.ids(server=proxy.address, groupId=new_group(), waitTime=2) == [0]
    assert "setting the offsets of group" in topic.result.output


def test_an_absent_topic(sluice, kafka):
    topic = Reading(sluice, "no-such-topic", kafka.bootstrap)
    asks = {"allow.auto.create.topics": True}
    topic.fails("no-such-topic", "does not exist", waitTime=HOUR, kafkaConfig=asks)
    sluice.check(topic.job()).ok()
    sluice.check(topic.job(), "--connect").failed("does not exist")


def test_a_wrong_address(sluice, closed_port):
    address = f"127.0.0.1:{closed_port}"
    Reading(sluice, "orders", address).fails(address, "Connection refused", waitTime=HOUR)


def test_one_wrong_address_among_good_ones(backlog, kafka, closed_port):
    assert backlog.ids(server=f"127.0.0.1:{closed_port}, {kafka.bootstrap}", endOffset=1) == [0, 1]


def test_a_broker_that_advertises_a_wrong_address(backlog, kafka, closed_port):
    with Proxy(kafka.bootstrap, advertised_port=closed_port) as proxy:
        words = [f"127.0.0.1:{closed_port}", "Connection refused"]
        backlog.fails(*words, server=proxy.address, waitTime=HOUR)
