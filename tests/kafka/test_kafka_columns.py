"""How a message becomes a row."""

import struct
from datetime import datetime

import pytest
from kafka_jobs import Reading, at, new_topic, numbered

from support import orders
from support.kafka import Message

ORDER_TYPES = {
    "id": "bigint",
    "name": "string",
    "gmt_create": "bigint",
    "map_col": "map<string,string>",
    "array_col": "array<string>",
    "struct_col": "struct<id:bigint,name:string>",
}


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_every_codec(sluice, kafka, codec):
    lines = orders.lines(3000)
    topic = new_topic(sluice, kafka, partitions=2)
    kafka.produce(topic.topic, lines, {"compression.type": codec})
    assert orders.by_id(topic.rows(ORDER_TYPES, channel=3)) == orders.rows(lines)


def test_batches_compressed_by_java(sluice, kafka):
    """Java frames Snappy in a way of its own."""
    topic = new_topic(sluice, kafka, numbered(range(5000)), config={"compression.type": "snappy"})
    assert topic.ids() == list(range(5000))


def test_attributes_constants_and_paths(sluice, kafka):
    value = '{"tag": {"desc": "茶"}, "other": 1}'
    headers = [("trace", b'a"\n'), ("none", None)]
    messages = [Message(value, "k", 1, at("01:00:00.123"), headers), Message("{}", partition=1)]
    topic = new_topic(sluice, kafka, messages, partitions=2)
    columns = {
        "key": ("__key__", "string", "k"),
        "value": ("__value__", "binary", value.encode()),
        "partition": ("__partition__", "int", 1),
        "offset": ("__offset__", "bigint", 0),
        "millis": ("__timestamp__", "bigint", at("01:00:00.123")),
        "time": ("__timestamp__", "timestamp", datetime(2019, 4, 30, 17, 0, 0, 123000)),
        "headers": ("__headers__", "map<string,string>", {"trace": 'a"\n', "none": None}),
        "header_text": ("__headers__", "string", '{"trace":"a\\"\\u000a","none":null}'),
        "constant": ("'42'", "int", 42),
        "description": ("tag.desc", "string", "茶"),
    }
    schema = {name: kind for name, (_, kind, _) in columns.items()}
    full, bare = topic.rows(schema, column=[source for source, _, _ in columns.values()])
    assert full == {name: expected for name, (_, _, expected) in columns.items()}
    assert (bare["key"], bare["offset"], bare["headers"], bare["description"]) == (
        None,
        1,
        {},
        None,
    )
    assert topic.result.report["unknownMembers"] == ["other"]


@pytest.mark.parametrize(
    ("serial", "layout", "kind", "number"),
    [
        ("SHORT", ">h", "int", -2),
        ("Integer", ">i", "bigint", -(2**31)),
        ("long", ">q", "bigint", 2**53 + 1),
        ("FLOAT", ">f", "double", 0.1),
        ("DOUBLE", ">d", "double", -1e300),
    ],
)
def test_binary_numbers(sluice, kafka, serial, layout, kind, number):
    packed = struct.pack(layout, number)
    topic = new_topic(sluice, kafka, [Message(packed, packed), Message(b"abc", packed)])
    reader = {"column": ["__key__", "__value__"], "keyType": serial, "valueType": serial}
    assert topic.rows({"k": kind, "v": kind}, **reader, dirty=1) == [{"k": number, "v": number}]
    assert "3 bytes" in topic.result.output


def test_text(sluice, kafka):
    topic = new_topic(sluice, kafka, ["1||a", "||", "3||c||extra", "4"])
    schema = {"id": "bigint", "name": "string"}
    clean = [{"id": 1, "name": "a"}, {"id": None, "name": ""}]
    assert topic.rows(schema, dialect="bootstrapServers", fieldFelimiter="||", dirty=2) == clean
    assert "3 fields" in topic.result.output

    reader = {"dataFormat": "text", "fieldDelimiter": "||", "column": [{"index": 1}, "0"]}
    swapped = topic.rows({"name": "string", "id": "bigint"}, **reader, dirty=1)
    assert swapped == [*clean, {"id": 3, "name": "c"}]

    whole = topic.rows({"line": "string"}, dialect="bootstrapServers", decoder="text")
    assert [row["line"] for row in whole] == ["1||a", "||", "3||c||extra", "4"]


def test_null_and_blank_fields(sluice, kafka):
    topic = new_topic(sluice, kafka, [" ,\t, ", "null,null,null"])
    schema = {"id": "bigint", "day": "date", "name": "string"}
    nothing = dict.fromkeys(schema)
    reader = {"decoder": "text", "fieldDelimiter": ","}
    assert topic.rows(schema, **reader) == [nothing | {"name": " "}, nothing]
    names = topic.rows({"name": "string"}, column=["2"], nullValueFormat="\\N", **reader)
    assert names == [{"name": " "}, {"name": "null"}]


def test_other_character_sets(sluice, kafka):
    # The second byte of this character in GBK is a backslash.
    value = '{"name": "誠"}'.encode("gbk")
    message = Message(value, "键".encode("gbk"), headers=[("h", "é".encode("latin-1"))])
    topic = new_topic(sluice, kafka, [message, b'{"name": "\x81"}'])
    schema = {"name": "string", "__key__": "string", "__headers__": "string"}
    rows = topic.rows(schema, encoding="GBK", headerEncoding="ISO-8859-1", dirty=1)
    assert rows == [{"name": "誠", "__key__": "键", "__headers__": '{"h":"é"}'}]
    assert "invalid GBK" in topic.result.output


def test_missing_key_value(sluice, kafka):
    topic = new_topic(sluice, kafka, [{"id": 1}, {"name": "b"}])
    schema = {"id": "bigint", "name": "string"}
    rows = topic.rows(schema, dialect="brokerList", column=["id", "name"], missingKeyValue="-1")
    assert rows == [{"id": 1, "name": "-1"}, {"id": -1, "name": "b"}]


def test_tombstones(sluice, kafka):
    topic = new_topic(sluice, kafka, [Message({"id": 1}, "a"), Message(None, "b")])
    assert topic.ids() == [1]
    report = topic.result.report
    assert (report["read"], report["filtered"], report["counters"]) == (2, 1, {"tombstones": 1})
    rows = topic.rows({"key": "string", "id": "bigint"}, column=["__key__", "id"])
    assert rows == [{"key": "a", "id": 1}, {"key": "b", "id": None}]


def test_a_bad_message_is_dirty_with_its_partition_and_offset(sluice, kafka):
    bad = [b'{"id": 1', b'{"name": "\xff"}', b'{"name": "\\ud83d"}', b"[" * 5000, b"7", b""]
    good = ['{"id": 0, "name": "🎁"}', '{"id": 7, "name": "\\ud83c\\udf81"}']
    messages = [Message(value, partition=1) for value in [good[0], *bad, good[1]]]
    topic = new_topic(sluice, kafka, messages, partitions=2)
    rows = topic.rows({"id": "bigint", "name": "string"}, dirty=len(bad))
    assert rows == [{"id": 0, "name": "🎁"}, {"id": 7, "name": "🎁"}]
    letters = (sluice.folder / topic.result.report["deadLetterFile"]).read_text()
    for offset in range(1, len(bad) + 1):
        assert f"topic {topic.topic} partition 1 offset {offset}" in letters


@pytest.mark.parametrize(
    ("reader", "words"),
    [
        ({"server": ""}, "name the brokers"),
        ({"server": None, "datasource": "orders"}, "datasource cannot be looked up"),
        ({"brokerList": "127.0.0.1:2"}, "only one of"),
        ({"topic": "a,b"}, "must be one name"),
        ({"beginDateTime": "2019-05-01"}, "yyyyMMddHHmmss"),
        ({"beginDateTime": "20190532000000"}, "yyyyMMddHHmmss"),
        ({"beginDateTime": "20190502000000", "endDateTime": "20190501000000"}, "lies after"),
        ({"beginDateTime": "20190501000000", "beginOffset": 0}, "contradict"),
        ({"beginOffset": "seekToStart"}, "seekToBeginning"),
        ({"beginType": "specific"}, "needs beginDateTime"),
        ({"startOffsets": {"0": -1}}, "startOffsets"),
        ({"startOffsets": {"0": 2}, "endOffsets": {"0": 1}}, "lies after"),
        ({"partitionInitSeekTo": "middle"}, "earliest"),
        ({"timeZone": "Mars/Olympus"}, "timeZone"),
        ({"encoding": "klingon"}, "unknown character set"),
        ({"valueType": "Long"}, "__value__"),
        ({"column": [{"index": 0}]}, "needs a name"),
        ({"column": [{"index": 1}], "decoder": "text"}, "needs fieldDelimiter"),
        ({"kafkaConfig": {"security.protocol": "TLS"}}, "security.protocol"),
        ({"kafkaConfig": {"fetch.max.bytes": "much"}}, "fetch.max.bytes"),
    ],
)
def test_wrong_parameters_are_refused_before_connecting(sluice, reader, words):
    sluice.check(Reading(sluice, "orders", "127.0.0.1:1").job(**reader)).failed(words)
