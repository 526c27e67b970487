"""How JSON records become rows, and which ones are dirty."""

import base64
import json

import pytest
from conversion import each_as_v

from support.parquet import read_duckdb

ORDERS = """
required int64 id;
optional binary name (UTF8);
required group tags (MAP) {
  repeated group key_value { required binary key (UTF8); required binary value (UTF8); }
}
required group items (LIST) { repeated group list { required binary element (UTF8); } }
required group buyer { required int64 id; required binary name (UTF8); }
"""
ORDER = {"id": 1, "name": "a", "tags": {"k": "v"}, "items": ["x"], "buyer": {"id": 2, "name": "b"}}


def without(record, name):
    return {key: value for key, value in record.items() if key != name}


@pytest.fixture(params=["vector", "portable"], autouse=True)
def _each_decoder(request, monkeypatch):
    monkeypatch.setenv("SLUICE_SIMD", request.param)


def test_a_required_field_that_is_null_or_missing_is_dirty(convert):
    faults = {
        "field tags:": without(ORDER, "tags"),
        "field items:": ORDER | {"items": None},
        "field buyer.name:": ORDER | {"buyer": {"id": 2}},
        "field buyer.id:": ORDER | {"buyer": {"name": "b", "id": None}},
        "field items.element:": ORDER | {"items": ["y", None]},
        "field tags.value:": ORDER | {"tags": {"a": "b", "c": None}},
    }
    outcome = convert(ORDERS, [line for fault in faults.values() for line in (ORDER, fault)])
    assert outcome.rows == [ORDER] * len(faults)
    outcome.assert_reasons(*(f"{field} it is required" for field in faults))


def test_empty_containers_many_entries_and_nested_longs(convert):
    records = [
        ORDER | {"tags": {}, "items": []},
        ORDER | {"tags": {"a": "1", "b": "2", "c": "3"}},
        ORDER | {"buyer": {"id": 5000000000, "name": ""}},
    ]
    outcome = convert(ORDERS, records)
    assert outcome.rows == read_duckdb(outcome.file) == records


def test_producers_add_drop_and_retype_fields(convert):
    records = [
        ORDER | {"coupon": [{"a": 1}], "buyer": ORDER["buyer"] | {"vip": True}},
        without(ORDER, "name"),
        ORDER | {"id": "7"},
        ORDER | {"id": "x7"},
    ]
    outcome = convert(ORDERS, records)
    assert outcome.rows == [ORDER, ORDER | {"name": None}, ORDER | {"id": 7}]
    outcome.assert_reasons('field id: cannot convert "x7" to bigint')
    assert sorted(outcome.result.report["unknownMembers"]) == ["buyer.vip", "coupon"]


def test_unequal_column_counts_stop_the_job(convert):
    schema = "optional int32 a; optional int32 b;"
    for outcome in (
        convert(schema, [{"a": 1}], column=[{"name": "a", "type": "int"}]),
        convert(schema, [{"a": 1}], source=["a", "b", "c"]),
    ):
        outcome.result.failed("position")
        assert not outcome.folder.exists()


def test_the_same_names_in_another_order_stop_the_job(convert):
    schema = "optional int32 a; optional int32 b;"
    swapped = [{"name": "b"}, {"name": "a"}]
    convert(schema, [{"a": 1}], column=swapped).result.failed("column", "another order")
    convert(schema, [{"a": 1, "b": 2}], source=swapped).result.failed("by position")


def test_broken_records_are_dirty_and_their_neighbours_arrive(convert):
    broken = {
        b'{"v":"cut': "cut off",
        b'{"v":"\xc3("}': "invalid UTF-8 at byte 6",
        b'{"other":"\xed\xa0\x80"}': "invalid UTF-8",
        rb'{"v":"\ud83d"}': "lone surrogate",
        rb'{"other":"\ude00\ud83d"}': "lone surrogate",
        b'{"other":' + b"[" * 100_000: "deeper than the limit of 64",
        b'["v"]': "found an array",
        b"7": "found a number",
        b"null": "found null",
    }
    good = r'{"v":"😀\ud83d\ude00"}'.encode()
    lines = [line for record in broken for line in (good, record)] + [good]
    outcome = convert({"v": "string"}, lines)
    assert outcome.column() == ["😀😀"] * (len(broken) + 1)
    outcome.assert_reasons(*broken.values())
    text = b"\n".join(lines)
    for offset, letter in outcome.dirty.items():
        raw = letter["raw"].encode() if "raw" in letter else base64.b64decode(letter["rawBase64"])
        assert text[offset:].startswith(raw + b"\n")


def test_only_rfc_8259_is_json(convert):
    values = ["01", "+1", "1.", ".5", "1e", "-", "NaN", "'a'", "True", "nul", "[1,]"]
    values += ['"\t"', r'"\x"']
    lines = [*each_as_v(*values), '{"v":1,}', "{v:1}", '{"v":1} x', '{"v":1}{"v":2}', '{"v":1/**/}']
    for schema in ({"v": "string"}, {"v": "bigint"}, {"other": "int"}):
        outcome = convert(schema, ["\ufeff{}", "\t{ }\r", *lines])
        assert len(outcome.rows) == 2
        assert len(outcome.dirty) == len(lines)


def test_records_nest_to_the_limit_and_no_further(convert):
    deepest = "[" * 63 + "]" * 63
    outcome = convert({"v": "string"}, each_as_v(deepest, f"[{deepest}]"))
    assert outcome.column() == [deepest]
    outcome.assert_reasons("limit of 64")


def test_thousands_of_columns_each_find_their_member(convert):
    record = {f"c{number}": number for number in range(3000)}
    backwards = dict(reversed(record.items()))
    assert convert(dict.fromkeys(record, "int"), [backwards]).rows == [record]


def test_any_value_goes_into_a_string_as_its_text(convert):
    literals = ["1.50E3", "true", r'{"a": [1, "\u0041"]}', "[ ]"]
    assert convert({"v": "string"}, each_as_v(*literals)).column() == literals


def test_nested_fields_may_come_as_json_text(convert):
    as_text = ORDER | {name: json.dumps(ORDER[name]) for name in ("tags", "items", "buyer")}
    outcome = convert(ORDERS, [as_text, as_text | {"items": '["x"'}, as_text | {"tags": "k=v"}])
    assert outcome.rows == [ORDER]
    outcome.assert_reasons("in the JSON text of items", "field tags: expected map<string,string>")


def test_a_constant_may_be_json_text(convert):
    outcome = convert({"v": "array<int>"}, [{}, {}], source=["'[1, null]'"])
    assert outcome.column() == [[1, None]] * 2


def test_map_keys_are_cast(convert):
    outcome = convert({"v": "map<int,string>"}, each_as_v('{"1":"a","2":"b","1.0":"c"}', '{"x":1}'))
    assert outcome.column() == [{1: "c", 2: "b"}]
    outcome.assert_reasons('v.key: cannot convert "x" to int')


def test_dotted_paths_and_several_columns_on_one_member(convert):
    schema = {"a": "string", "n": "int", "text": "string", "c": "int", "m": "map<string,string>"}
    records = ['{"a":{"n":7,"b":{"c":8}}}', '{"a":null}', '{"a":{"b":{}}}', '{"a":{"n":"x"}}']
    outcome = convert(schema, records, source=["a", "a.n", "a.n", "a.b.c", "a.b"])
    assert [list(row.values()) for row in outcome.rows] == [
        ['{"n":7,"b":{"c":8}}', 7, "7", 8, {"c": "8"}],
        [None] * 5,
        ['{"b":{}}', None, None, None, {}],
    ]
    outcome.assert_reasons("field a.n:")


def test_a_member_with_a_dot_in_its_name_serves_where_the_path_gives_nothing(convert):
    schema = "required int32 n; optional binary text (UTF8);"
    records = ['{"a.b":1}', '{"a.b":0,"a":{"b":2}}', '{"a":{},"a.b":3}', '{"a":{}}', '{"a.b":"x"}']
    outcome = convert(schema, records, source=["a.b", "a.b"])
    assert outcome.rows == [{"n": n, "text": str(n)} for n in (1, 2, 3)]
    outcome.assert_reasons("field a.b: it is required", "field a.b:")


def test_a_json_field_holds_valid_json(convert):
    records = ['{"v":"a\\n"}', '{"v":[1, {}]}', '{"v":1.50}', '{"v":null}']
    outcome = convert("optional binary v (JSON);", records)
    assert outcome.column() == ['"a\\n"', "[1, {}]", "1.50", None]


def test_the_last_of_a_repeated_key_wins(convert):
    schema = {"n": "int", "s": "struct<a:array<int>>", "m": "map<string,array<int>>"}
    lines = [
        '{"n":1,"s":{"a":[1,2]},"m":{"a":[1],"b":[2],"a":[]},"s":{"a":[3],"a":[4]},"n":2}',
        r'{"n":null,"\u006e":3,"s":{"a":[5]},"s":null,"m":null,"m":{"c":null,"\u0063":[6]}}',
    ]
    assert convert(schema, lines).rows == [json.loads(line) for line in lines]


def test_an_exact_name_beats_another_letter_case(convert):
    lines = ['{"USERID":1}', '{"userid":0,"userId":2}', '{"userId":3,"userid":0}', '{"user_id":0}']
    assert convert({"userId": "int"}, lines).column("userId") == [1, 2, 3, None]
