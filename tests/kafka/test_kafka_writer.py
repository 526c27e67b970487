"""kafkawriter on the real broker, read back with another client."""

import json
import signal
import struct
import uuid
from pathlib import Path

import pytest
from kafka_jobs import Reading, at
from kafka_proxy import Proxy

from support.changes import written
from support.file_jobs import named
from support.program import job
from support.services import wait_for

PRODUCE = 0
TYPED = {"id": "bigint", "name": "string"}


class Writing:
    """Jobs that send rows, given as JSON Lines, to one topic."""

    def __init__(self, sluice, kafka, topic):
        self.sluice, self.kafka, self.topic = sluice, kafka, topic

    def job(self, rows, types=TYPED, *, channel=1, dirty=0, dialect="bootstrapServers", **writer):
        path = self.sluice.folder / f"{uuid.uuid4().hex}.jsonl"
        path.write_text(
            "".join(json.dumps(dict(zip(types, row, strict=True))) + "\n" for row in rows)
        )
        columns = [{"name": name, "type": kind} for name, kind in types.items()]
        reader = {"path": str(path), "fileFormat": "json", "column": columns, "splitSize": 65536}
        writer = {dialect: self.kafka.bootstrap, "topic": self.topic} | writer
        limit = {"record": dirty}
        return job(
            "txtfilereader", reader, "kafkawriter", writer, channel=channel, errorLimit=limit
        )

    def run(self, *arguments, **options):
        self.result = self.sluice.run(self.job(*arguments, **options))
        return self.result

    def send(self, *arguments, **options):
        self.run(*arguments, **options).ok()
        return self.messages()

    def values(self, *arguments, **options):
        return [message.value() for message in self.send(*arguments, **options)]

    def messages(self, isolation="read_committed"):
        return self.kafka.consume(self.topic, isolation)

    def ids(self, **options):
        return [int(message.value().split(b"\t")[0]) for message in self.messages(**options)]

    def reasons(self):
        lines = Path(self.result.report["deadLetterFile"]).read_text().splitlines()
        return [json.loads(line)["reason"] for line in lines]

    def start_slowly(self, **writer):
        content = self.job(numbered(20_000), **writer)
        content["core"] = {"transport": {"channel": {"speed": {"record": 200}}}}
        running = self.sluice.start(content)
        wait_for(lambda: self.messages("read_uncommitted"))
        return running


def numbered(count):
    return [(number, f"name {number}") for number in range(count)]


@pytest.fixture
def topic(sluice, kafka):
    return Writing(sluice, kafka, kafka.create_topic())


def test_every_row_arrives_once_and_a_key_keeps_to_one_partition(sluice, kafka):
    topic = Writing(sluice, kafka, kafka.create_topic(4))
    rows = [(number, f"key {number % 50}") for number in range(30_000)]
    messages = topic.send(rows, channel=3, keyIndex=1, props={"compression.type": "zstd"})
    assert sorted(m.value() for m in messages) == sorted(f"{a}\t{b}".encode() for a, b in rows)
    assert len({(m.key(), m.partition()) for m in messages}) == 50
    assert topic.result.report["written"] == len(rows)


def test_keys_are_placed_as_java_places_them(sluice, kafka):
    # Hashes from Kafka's own test of murmur2.
    hashes = {"21": -973932308, "foobar": -790332482, "abc": 479470107}
    topic = Writing(sluice, kafka, kafka.create_topic(7))
    messages = topic.send([(0, key) for key in hashes], keyIndex=1)
    placed = {message.key().decode(): message.partition() for message in messages}
    assert placed == {key: (number & 0x7FFFFFFF) % 7 for key, number in hashes.items()}


def test_one_partition(sluice, kafka):
    topic = Writing(sluice, kafka, kafka.create_topic(3))
    assert {
        message.partition() for message in topic.send(numbered(9), keyIndex=0, partition=2)
    } == {2}
    topic.run(numbered(1), partition=3).failed("there is no partition 3")


def test_json_keeps_types_and_digits(topic):
    types = {
        "id": "bigint",
        "price": "decimal(20,2)",
        'na"me': "string",
        "paid": "timestamp",
        "tags": "array<string>",
        "raw": "binary",
        "gone": "boolean",
    }
    row = (
        2**53 + 1,
        "99999999999999999.99",
        '你"\n',
        "2024-01-02 03:04:05.123456",
        ["a"],
        "aGk=",
        None,
    )
    (value,) = topic.values([row], types, dialect="brokerList", column=list(types))
    assert json.loads(value, parse_float=str) == dict(zip(types, row, strict=True))


def test_dataworks_json_types(topic):
    kinds = ["STRING", "NUMBER", "BOOLEAN", "MAP", "ARRAY", "BASE64", "HEX"]
    column = [{"name": kind.lower(), "type": f"JSON_{kind}"} for kind in kinds]
    good = ["7", "1.50", "true", '{"a": 1}', "[1]", "hi", "é"]
    bad = {1: "1,5", 3: "[1]", 4: '[1],"injected":[2]'}
    rows = [good] + [[*good[:at], value, *good[at + 1 :]] for at, value in bad.items()]
    options = {"dialect": "server", "writeMode": "JSON", "column": column, "dirty": 3}
    (value,) = topic.values(rows, dict.fromkeys(kinds, "string"), **options)
    assert value == (
        b'{"string":"7","number":1.50,"boolean":true,"map":{"a": 1},"array":[1],'
        b'"base64":"aGk=","hex":"C3A9"}'
    )
    assert [reason.split(" is not ")[1] for reason in topic.reasons()] == [
        "a JSON number",
        "a JSON object",
        "a JSON array",
    ]


@pytest.mark.parametrize(
    ("options", "key", "value"),
    [
        ({}, None, b"1\tnull"),
        ({"fieldFelimiter": "||", "lineDelimiter": "\n"}, None, b"1||null\n"),
        ({"nullValueFormat": "\\N", "keyIndex": 1}, None, b"1\t\\N"),
        ({"keyIndex": 1, "nullKeyFormat": "", "valueIndex": 1}, b"", None),
        ({"keyIndexes": [0, 1, 0], "valueIndex": 1, "nullValueFormat": ""}, b"1,null,1", b""),
        ({"writeType": "json"}, None, b'{"id":1,"name":null}'),
        ({"keys": ["a", "b"], "nullValueFormat": "-"}, None, b'{"a":1,"b":"-"}'),
        ({"dialect": "server", "column": ["a", "b"]}, None, b"1\tnull"),
        (
            {"keyIndex": 0, "keyType": "Short", "valueIndex": 0, "valueType": "DOUBLE"},
            struct.pack(">h", 1),
            struct.pack(">d", 1),
        ),
    ],
)
def test_layouts(topic, options, key, value):
    (message,) = topic.send([(1, None)], **options)
    assert (message.key(), message.value()) == (key, value)


def test_what_cannot_be_sent_as_it_is_is_dirty(topic):
    rows = [(1, "你好"), (70_000, "a"), (3, "😀"), (4, "x" * 2000), (5, "b")]
    options = {"keyIndex": 0, "keyType": "Short", "encoding": "GBK"}
    values = topic.values(rows, dirty=3, props={"max.request.size": 1000}, **options)
    assert values == ["1\t你好".encode("gbk"), b"5\tb"]
    assert (topic.result.report["written"], topic.result.report["dirty"]) == (2, 3)
    causes = ["key: cannot convert", "to GBK", "max.request.size"]
    assert all(cause in reason for cause, reason in zip(causes, topic.reasons(), strict=True))


@pytest.mark.parametrize(
    ("row", "options", "words"),
    [
        (("a", "b\tc"), {}, "delimiterInValue"),
        (("a|", "b"), {"fieldDelimiter": "||"}, "delimiterInValue"),
        (("a b", "c"), {"fieldDelimiter": " ", "delimiterInValue": "replace"}, "holds the"),
        (("a,b", "c"), {"keyIndexes": [0, 1], "writeMode": "json"}, "key: column[0]"),
        (("a", "null"), {}, "nullValueFormat"),
    ],
)
def test_a_field_that_would_be_read_as_another_is_dirty(topic, row, options, words):
    topic.run([row], {"a": "string", "b": "string"}, **options).failed(words)
    assert topic.messages() == []


@pytest.mark.parametrize(("choice", "value"), [("keep", b"1||a||b||"), ("replace", b"1||a b ")])
def test_a_job_may_let_a_delimiter_through(topic, choice, value):
    options = {"fieldDelimiter": "||", "delimiterInValue": choice}
    assert topic.values([(1, "a||b||"), (2, "|c|")], **options) == [value, b"2|||c|"]
    assert topic.result.report["counters"]["delimitersInValues"] == 1


@pytest.mark.parametrize(
    "options",
    [
        {"fieldDelimiter": "\t"},
        {"fieldDelimiter": "<>", "lineDelimiter": "\r\n", "nullValueFormat": "\\N"},
        {"writeType": "json"},
    ],
)
def test_kafkareader_reads_back_the_same_rows(sluice, kafka, files, topic, options):
    types = {"n": "bigint", "x": "double", "b": "boolean", "at": "timestamp", "raw": "binary"}
    types |= {"tags": "array<string>", "text": "string"}
    rows = [
        [-(2**63), 0.1, True, "2024-01-02 03:04:05.123456", "/wA=", ["a\tb"], ' "é"\n'],
        [None] * len(types),
        [0, 1e-7, False, "1969-12-31 23:59:59", "", [], ""],
    ]
    topic.send(rows, types, **options)
    source = {"brokers": kafka.bootstrap, "topic": topic.topic, "column": named(**types)}
    files.run(("kafkareader", source | options)).ok()
    assert [list(row.values()) for row in written(files)] == rows


def test_blank_text_is_a_null_number_or_time(topic):
    options = {"keyIndex": 1, "keyType": "Long", "timestampIndex": 1, "valueIndex": 0}
    (message,) = topic.send([(1, " ")], **options)
    assert message.key() is None and message.timestamp()[1] > at("01:00")


def test_a_timestamp_in_seconds_needs_its_unit(topic):
    rows = [(at("01:00") // 1000, "a")]
    topic.run(rows, timestampIndex=0).failed("1970", "unit")
    (message,) = topic.send(rows, timestampIndex=0, unit="seconds")
    assert message.timestamp()[1] == at("01:00")


@pytest.mark.parametrize(
    ("kind", "value", "options"),
    [
        ("timestamp", "2019-05-01 01:02:03.004", {}),
        ("bigint", at("01:02:03.004"), {}),
        ("string", "2019-05-01 01:02:03.004", {}),
        (
            "string",
            "30/04/2019 170203004",
            {"timestampDateFormat": "dd/MM/yyyy HHmmssSSS", "timeZone": "UTC"},
        ),
    ],
)
def test_timestamps(topic, kind, value, options):
    rows = [(value,), (None,), ("0",)]
    dated, undated = topic.send(rows, {"at": kind}, timestampIndex=0, dirty=1, **options)
    assert dated.timestamp()[1] == at("01:02:03.004") < undated.timestamp()[1]


def test_kafkareader_reads_it_back_in_a_forks_spelling(sluice, kafka, topic):
    topic.send(numbered(3), dialect="servers", fieldFelimiter=",")
    reading = Reading(sluice, topic.topic, kafka.bootstrap)
    fork = {"dialect": "brokers", "writeType": "text", "fieldFelimiter": ",", "pollTimeoutMs": 50}
    rows = reading.rows(TYPED, groupid=topic.topic, props={"client.id": "fork"}, **fork)
    assert [tuple(row.values()) for row in rows] == numbered(3)
    assert "WARN" not in reading.result.stderr


def test_a_topic_is_created_only_on_request_and_not_by_a_check(sluice, kafka):
    topic = Writing(sluice, kafka, f"new-{uuid.uuid4().hex}")
    topic.run(numbered(1)).failed("does not exist", "noTopicCreate")
    topic.run(numbered(1), noTopicCreate=False, topicNumPartition=3).failed("does not exist")
    topic.run(numbered(1), topicReplicationFactor=2).failed("creating the topic", "eplication")
    sluice.check(topic.job([], noTopicCreate=True), "--connect").ok()
    assert topic.topic not in kafka.admin.list_topics(timeout=60).topics
    assert len(topic.send(numbered(5), topicNumPartition=3)) == 5
    assert kafka.led_partitions(topic.topic) == 3


def test_security_is_the_readers(topic, kafka):
    login = {
        "securityProtocol": "SASL_SSL",
        "mechanism": "SCRAM-SHA-512",
        "username": kafka.env["KAFKA_SCRAM_USER"],
        "password": kafka.env["KAFKA_SCRAM_PASSWORD"],
    }
    options = {
        "bootstrapServers": kafka.env["KAFKA_SASL_SSL_BOOTSTRAP"],
        "kafkaConfig": {"ssl.truststore.location": kafka.env["KAFKA_TRUSTSTORE_JKS"]},
    }
    wrong = topic.run(numbered(1), sasl=login | {"password": "not-the-one"}, **options)
    assert "not-the-one" not in wrong.failed("check the username").output
    assert topic.values(numbered(1), sasl=login, **options) == [b"0\tname 0"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"max.message.bytes": "2000"}, "max.message.bytes"),
        ({"cleanup.policy": "compact"}, "needs a key"),
    ],
)
def test_a_refusal_by_the_broker_fails_the_job_even_with_acks_0(sluice, kafka, config, cause):
    topic = Writing(sluice, kafka, kafka.create_topic(config=config))
    result = topic.run([(1, "x" * 5000)], ack="0", dirty=9)
    result.failed("not delivered", cause, "acks 0 has no effect")


def test_lost_acknowledgements_repeat_and_reorder_nothing(topic, kafka):
    cuts = iter([False, True, False, False, True])

    def cut(api, reply):
        if api == PRODUCE and next(cuts, False):
            raise ConnectionError
        return reply

    with Proxy(kafka.bootstrap, cut) as proxy:
        topic.run(numbered(20_000), bootstrapServers=proxy.address, batchSize=1, retries=0).ok()
    assert next(cuts, None) is None
    assert topic.ids() == list(range(20_000))


def test_a_broker_that_stops_answering_fails_the_job_or_yields_to_a_signal(topic, kafka):
    def withhold(api, reply):
        return None if api == PRODUCE else reply

    with Proxy(kafka.bootstrap, withhold) as proxy:
        result = topic.run(numbered(3), bootstrapServers=proxy.address, waitTime=2)
        result.failed("within waitTime", "up to 3 messages of this run stay")
    with Proxy(kafka.bootstrap, withhold) as proxy:
        running = topic.sluice.start(topic.job(numbered(3), bootstrapServers=proxy.address))
        assert proxy.withheld.wait(60)
        running.stop(timeout=20).failed(code=143)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_with_a_transaction_a_stopped_run_leaves_nothing(topic, number):
    props = {"transactional.id": topic.topic}
    assert topic.start_slowly(props=props).stop(number).code != 0
    assert topic.ids() == []
    topic.run(numbered(20_000), channel=2, props=props).ok()
    assert sorted(topic.ids()) == list(range(20_000))


def test_a_second_run_fences_off_the_first(topic):
    props = {"transactional.id": topic.topic}
    first = topic.start_slowly(props=props)
    topic.run(numbered(3), props=props).ok()
    first.wait().failed("another run has this transactional.id")
    assert topic.ids() == [0, 1, 2]


def test_a_transaction_without_rows(topic):
    assert topic.send([], props={"transactional.id": topic.topic}) == []


@pytest.mark.parametrize(
    ("writer", "message"),
    [
        ({"keyIndex": 2}, "keyIndex is 2, but the 2 columns count from 0"),
        ({"valueIndex": 2}, "valueIndex is 2"),
        ({"timestampIndex": 2}, "timestampIndex is 2"),
        ({"keyIndexes": ["a"]}, "keyIndexes[0] must be a number"),
        ({"keyIndex": 0, "keyIndexes": [1]}, "not both"),
        ({"valueType": "Long"}, "needs valueIndex"),
        ({"column": ["a"]}, "has 2 columns but kafkawriter has 1"),
        ({"column": ["a", "a"]}, "two columns are named a"),
        ({"column": [{"name": "a", "type": "JSON_X"}, "b"]}, "type of a"),
        ({"writeType": "json"}, "list the names in column"),
        ({"encoding": "KLINGON"}, "unknown character set"),
        ({"valueSerializer": "com.acme.AvroSerializer"}, "cannot be loaded"),
        ({"props": {"partitioner.class": "com.acme.ByRegion"}}, "cannot be loaded"),
        ({"props": {"compression.type": "rar"}}, "rar"),
        ({"props": {"max.request.size": "big"}}, "must be a whole number"),
        ({"props": {"plugin.library.paths": "x"}}, "is refused"),
        ({"props": {"acks": "1"}, "properties": {"acks": "all"}}, "given twice"),
    ],
)
def test_a_wrong_job_is_refused_without_a_broker(sluice, writer, message):
    reader = {"column": [{"value": "a"}, {"value": "b"}], "sliceRecordCount": 1}
    address = {"brokerList": "127.0.0.1:1", "topic": "t"}
    sluice.check(job("streamreader", reader, "kafkawriter", address | writer)).failed(message)
