"""Messages of the user's own design, as protoc encodes them."""

import subprocess

import pytest

from support import ROOT
from support.changes import written
from support.file_jobs import dead_letters

PROTOC = ROOT / ".deps" / "mysql" / "bin" / "protoc"
SOURCE = """syntax = "proto3";
package shop;
message Order {
  enum State { NEW = 0; PAID = 1; }
  message Line { string name = 1; sint32 count = 2; }
  int64 id = 1;
  optional string note = 2;
  State state = 3;
  repeated Line lines = 4;
  repeated double prices = 5;
  map<string, uint64> counts = 6;
  Line first = 7;
  bytes raw = 8;
}
message Event {
  message Field { string name = 1; string value = 2; bool null = 3; bool key = 4; }
  message Row { repeated Field before = 1; repeated Field after = 2; }
  string table = 1;
  int32 kind = 2;
  repeated Row rows = 3;
}
"""


@pytest.fixture
def send(feed, mysql, tmp_path):
    """Sets the decoder up for a type, and sends messages in protobuf's text format."""
    (tmp_path / "shop.proto").write_text(SOURCE)

    def protoc(*arguments, text=""):
        command = [PROTOC, "shop.proto", *arguments]
        return subprocess.check_output(command, input=text.encode(), cwd=tmp_path)

    def send(name, *texts):
        protoc("--include_imports", "--descriptor_set_out=shop.desc")
        feed.decoding = {"decoder": "protobuf", "descriptorSet": str(tmp_path / "shop.desc")}
        feed.decoding["messageName"] = f"shop.{name}"
        feed.topic = feed.kafka.create_topic()
        feed.kafka.produce(
            feed.topic, [protoc(f"--encode=shop.{name}", text=each) for each in texts]
        )

    return send


def test_nested_repeated_and_map_fields_are_columns(feed, files, send, read_parquet):
    full = """id: -7 note: "" state: PAID lines { name: "单" count: -2 } lines {} prices: [0.1, 2]
        counts { key: "k" value: 5 } first { count: 1 } raw: "\\377\\0" """
    send("Order", full, "id: 8")
    feed.kafka.produce(feed.topic, [b"\x12\x09cut"])
    line = "struct<name:string,count:int>"
    types = {"id": "bigint", "note": "string", "state": "string", "lines": f"array<{line}>"}
    types |= {
        "prices": "array<double>",
        "counts": "map<string,bigint>",
        "first": line,
        "raw": "binary",
    }
    columns = [{"name": name, "type": kind} for name, kind in types.items()]
    target = files.hive(fileType="parquet", column=columns)
    result = files.run(feed.source("orders"), target, errorLimit={"record": 1}).ok()
    assert "offset 2" in dead_letters(result)[0]["position"]
    lines = [{"name": "单", "count": -2}, {"name": "", "count": 0}]
    assert [list(row.values()) for row in read_parquet(files.out)] == [
        [-7, "", "PAID", lines, [0.1, 2], {"k": 5}, {"name": "", "count": 1}, b"\xff\0"],
        [8, None, "NEW", [], [], {}, None, b""],
    ]


def test_bytes_that_are_declared_binary_are_no_base64(feed, files, send):
    send("Order", 'raw: "aGk="')
    files.run(feed.source("raw", column=[{"name": "raw", "type": "binary"}])).ok()
    assert written(files) == [{"raw": "YUdrPQ=="}]


def test_a_field_mapping_makes_changes_of_an_in_house_message(feed, send):
    def image(side, key, value):
        return f'{side} {{ name: "id" value: "{key}" key: true }} {side} {{ name: "v" {value} }}'

    rows = " ".join(f"rows {{ {image('after', key, '')} }}" for key in (1, 2, 3))
    moved = f"rows {{ {image('before', 1, '')} {image('after', 4, 'null: true')} }}"
    gone = f"rows {{ {image('before', 2, '')} }}"
    send(
        "Event", *(f'table: "t" kind: {n} {each}' for n, each in enumerate(["", rows, moved, gone]))
    )
    fields = {"database": "'shop'", "table": "table", "op": "kind", "rows": "rows", "ignore": ["0"]}
    fields |= {
        "insert": ["1"],
        "update": ["2"],
        "delete": ["3"],
        "before": "before",
        "after": "after",
    }
    feed.decoding["changeFields"] = fields | {"isNull": "null", "isKey": "key"}
    feed.create("now")
    feed.to_table("now", "snapshot").ok()
    assert feed.select("FROM now ORDER BY id") == [[3, ""], [4, None]]


def test_a_wrong_descriptor_or_name_is_named(feed, files, send, tmp_path):
    send("Order")
    target = files.hive(fileType="parquet", column=[{"name": "id", "type": "bigint"}])
    files.check(feed.source("x", messageName="Oder"), target).failed("Oder")
    source = str(tmp_path / "shop.proto")
    files.check(feed.source("x", descriptorSet=source), target).failed("--descriptor_set_out")
