"""The bytes and names of the text that txtfilewriter and hdfswriter write."""

import bz2
import csv
import gzip
import io
import json
import random
import re
import sqlite3
import struct
import zipfile
import zlib
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.file_jobs import UUID, dead_letters, named

AWKWARD = ["a,b", 'say "hi"', "two\nlines", "cr\rlf\r\n", " edge ", "", "#x", "back\\slash", "中'"]


def unzip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def test_txtfilewriter_spells_values_as_datax(files):
    types = {"a": "long", "b": "double", "c": "boolean", "d": "date", "e": "string"}
    rows = [(1, "1.50", True, "2024-01-02 03:04:05", "中"), (None,) * 5]
    files.run(files.records(rows, **types), files.txtfile()).ok()
    assert (
        files.content().decode() == "1,1.50,true,2024-01-02 03:04:05,中\n" + "null," * 4 + "null\n"
    )
    assert re.fullmatch(f"part__{UUID}", files.written()[0].name)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"fieldDelimiter": "||", "nullFormat": "\\N"}, "2024-01-02 03:04:05.678||\\N\n"),
        (
            {"fieldDelimiter": "\\u0001", "lineDelimiter": "\\r\\n"},
            "2024-01-02 03:04:05.678\1null\r\n",
        ),
        ({"dateFormat": "yyyy/MM/dd", "nullFormat": ""}, "2024/01/02,\n"),
        ({"format": "yyyy", "header": ["a", "b"], "lineDelimiter": "\r\n"}, "a,b\r\n2024,null\r\n"),
    ],
)
def test_keys_of_text(files, keys, expected):
    reader = files.records([("2024-01-02 03:04:05.678", None)], at="date", note="string")
    files.run(reader, files.txtfile(**keys)).ok()
    assert files.content().decode() == expected


@pytest.mark.parametrize(
    ("keys", "expected"), [({}, b"abc\n"), ({"byteEncoding": "base64"}, b"YWJj\n")]
)
def test_bytes(files, keys, expected):
    files.run(files.records([("YWJj",)], data="bytes"), files.txtfile(**keys)).ok()
    assert files.content() == expected


def test_hdfswriter_spells_values_as_datax_and_hive(files):
    values = {
        "tinyint": (-7, "-7"),
        "double": (1e7, "1.0E7"),
        "float": (1, "1.0"),
        "boolean": (True, "true"),
        "date": ("2024-01-02", "2024-01-02"),
        "timestamp": ("2024-01-02 03:04:05", "2024-01-02 03:04:05.0"),
        "decimal(20,3)": ("123.12", "123.120"),
        "string": (None, ""),
        "array<int>": ([1, None], "1\2\\N"),
        "map<string,int>": ({"k": 1, "l": 2}, "k\0031\2l\0032"),
    }
    types = {f"c{number}": kind for number, kind in enumerate(values)}
    reader = files.records([[given for given, _ in values.values()]], **types)
    files.run(reader, files.hive(fileType="TEXT", fieldDelimiter="\1", column=named(**types))).ok()
    assert files.content().decode() == "\1".join(text for _, text in values.values()) + "\n"


def test_doubles_read_back_to_the_same_bits(files):
    chance = random.Random(1)
    values = [struct.unpack("d", struct.pack("Q", chance.getrandbits(62)))[0] for _ in range(500)]
    values += [round(chance.uniform(-1e8, 1e8), chance.randrange(9)) for _ in range(500)]
    writer = files.hive(fileType="text", fieldDelimiter=",", column=named(x="double"))
    files.run(files.records([(value,) for value in values], x="double"), writer).ok()
    assert [float(line) for line in files.content().split()] == values


@pytest.mark.parametrize(
    ("obeys", "expected"), [(False, "中,\n".encode()), (True, "中,\\N\n".encode("gbk"))]
)
def test_hdfswriter_obeys_the_keys_that_datax_ignores_only_when_asked(files, obeys, expected):
    keys = {"nullFormat": "\\N", "encoding": "GBK", "useTextOptions": obeys, "fieldDelimiter": ","}
    writer = files.hive(fileType="text", column=named(a="string", b="string"), **keys)
    result = files.run(files.records([("中", None)], a="string", b="string"), writer).ok()
    assert files.content() == expected
    assert ("nullFormat has no effect" in result.output) != obeys


@pytest.mark.parametrize(
    ("choice", "expected", "counted", "dirty"),
    [
        ("keep", "a,b,1\nc\nd,2\ne\\,3\n", 2, 0),
        ("escape", "a\\,b,1\nc\\nd,2\ne\\\\,3\n", 0, 0),
        ("replace", "a b,1\nc d,2\ne\\,3\n", 2, 0),
        ("reject", "e\\,3\n", 0, 2),
        (None, "e\\,3\n", 0, 2),
    ],
)
def test_a_delimiter_or_line_break_in_a_value(files, choice, expected, counted, dirty):
    types = {"text": "string", "id": "int"}
    reader = files.records([("a,b", 1), ("c\nd", 2), ("e\\", 3)], **types)
    keys = {"fieldDelimiter": ",", "delimiterInValue": choice}
    writer = files.hive(fileType="text", column=named(**types), **keys)
    result = files.run(reader, writer, errorLimit={"record": 2}).ok()
    report = result.report
    assert files.content().decode() == expected
    assert (report["counters"].get("delimitersInValues", 0), report["dirty"]) == (counted, dirty)
    assert report["written"] == report["files"][0]["rows"] == 3 - dirty


@pytest.mark.parametrize(
    ("keys", "value", "words"),
    [
        ({}, "a,b", "holds a delimiter"),
        ({"fieldDelimiter": "\t"}, "a\rb", "or a line break"),
        ({}, "null", "spelled as NULL"),
        ({"fileFormat": "csv", "nullFormat": "\\N"}, "\\N", "spelled as NULL"),
        (
            {"fileFormat": "csv", "csvWriterConfig": {"useTextQualifier": False}},
            "a,",
            "a delimiter",
        ),
    ],
)
def test_a_value_that_would_not_read_back_stops_the_job(files, keys, value, words):
    reader = files.records([(1, "fine"), (2, value)], id="long", note="string")
    files.run(reader, files.txtfile(**keys)).failed("column note", words, "delimiterInValue")
    assert files.written() == []
    files.run(reader, files.txtfile(delimiterInValue="keep", **keys)).ok()
    assert files.content().decode().endswith(f"{value}\n")


@pytest.mark.parametrize(("null", "value"), [("", ""), ("0", "0"), ("null", "nulls")])
def test_an_empty_or_numeric_null_format_costs_no_row(files, null, value):
    reader = files.records([(1, value), (2, None)], id="long", note="string")
    files.run(reader, files.txtfile(nullFormat=null)).ok()
    assert files.content().decode() == f"1,{value}\n2,{null}\n"


def test_a_nested_value_that_hive_would_take_for_another_is_dirty(files):
    values = [[""], [None], ["a", "\\N"], ["a\2b"], [], ["", ""], [None, None]]
    reader = files.records(enumerate(values), id="int", tags="array<string>")
    column = named(id="int", tags="array<string>")
    writer = files.hive(fileType="text", fieldDelimiter=",", column=column)
    assert files.run(reader, writer, errorLimit={"record": 4}).ok().report["dirty"] == 4
    assert files.content() == b"4,\n5,\2\n6,\\N\2\\N\n"


@pytest.mark.parametrize("header", ["a,b", ["a;b"], ["a", "b"]])
@pytest.mark.parametrize("kind", ["txt", "csv"])
def test_a_header_may_be_given_as_one_line(files, kind, header):
    writer = files.txtfile(fileFormat=kind, fieldDelimiter=";", header=header)
    files.run(files.records([(1, 2)], a="long", b="long"), writer).ok()
    assert files.content() == b"a;b\n1;2\n"


@pytest.mark.parametrize(
    ("header", "words"),
    [(["a"], "header has 1 names"), (["a", "b", "c"], "3 names"), (["a", "b,c"], "a delimiter")],
)
def test_a_header_that_does_not_fit_the_rows_stops_the_job(files, header, words):
    reader = files.records([(1, 2)], a="long", b="long")
    files.run(reader, files.txtfile(header=header)).failed("header", words)
    files.run(reader, files.txtfile(header=header, delimiterInValue="keep")).ok()
    assert files.content().decode() == ",".join(header) + "\n1,2\n"


def test_binary_in_json_is_base64_at_any_depth(files):
    values = [b"\xe8", b"\\xE8"]
    table = pa.table({"b": values, "all": [[{"b": value}] for value in values]})
    pq.write_table(table, files.input)
    files.run(("txtfilereader", {"path": str(files.input), "fileFormat": "parquet"})).ok()
    assert files.rows() == [[text, [{"b": text}]] for text in ["6A==", "XHhFOA=="]]


@pytest.mark.parametrize(
    ("config", "dialect"),
    [
        ({}, {}),
        ({"forceQualifier": True}, {}),
        ({"textQualifier": "'", "delimiter": ";"}, {"quotechar": "'", "delimiter": ";"}),
        ({"escapeMode": 2}, {"escapechar": "\\", "doublequote": False}),
    ],
)
def test_csv_keeps_every_value(files, config, dialect):
    rows = [[first, second] for first in AWKWARD for second in AWKWARD]
    writer = files.txtfile(fileFormat="csv", csvWriterConfig=config, header=["a", "b,c"])
    files.run(files.records(rows, a="string", b="string"), writer).ok()
    text = io.StringIO(files.content().decode(), newline="")
    assert list(csv.reader(text, **dialect)) == [["a", "b,c"], *rows]


@pytest.mark.parametrize("delimiter", [",", "||", "|~|", "，"])
def test_any_csv_reads_back(files, delimiter):
    chance = random.Random(delimiter)
    letters = '|~,，！"\n\r #a'
    rows = [
        ["".join(chance.choices(letters, k=chance.randrange(4))) for _ in "ab"] for _ in range(3000)
    ]
    writer = files.txtfile(fileFormat="csv", fieldDelimiter=delimiter)
    files.run(files.records(rows, a="string", b="string"), writer).ok()
    assert files.read(files.content(), fieldDelimiter=delimiter) == rows


@pytest.mark.parametrize("quote", ["", '"'])
def test_sql_statements_load_the_same_rows(files, quote):
    rows = list(enumerate([*AWKWARD, None, "null"]))
    keys = {"table": "main.t", "header": ["id", "text"], "quoteChar": quote, "commitSize": 4}
    files.run(
        files.records(rows, a="long", b="string"), files.txtfile(fileFormat="sql", **keys)
    ).ok()
    script = files.content().decode()
    assert script.count("commit;\n") == 3
    assert script.startswith(f"INSERT INTO {quote}main{quote}.{quote}t{quote} (")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (id INTEGER, text TEXT)")
        database.executescript(script.replace("commit;\n", ""))
        assert database.execute("SELECT * FROM t").fetchall() == rows


def test_json_lines(files):
    rows = [(1, {"k": [1.5, None]}, text) for text in AWKWARD]
    reader = files.records(rows, id="long", tags="map<string,array<double>>", text="string")
    files.run(reader, files.hive(fileType="json")).ok()
    lines = files.content().splitlines()
    assert [json.loads(line) for line in lines] == [
        {"id": a, "tags": b, "text": c} for a, b, c in rows
    ]
    assert files.written()[0].suffix == ".json"


@pytest.mark.parametrize(
    ("codec", "ending", "expand"),
    [
        ("GZIP", ".gz", gzip.decompress),
        ("bzip2", ".bz2", bz2.decompress),
        ("deflate", ".deflate", zlib.decompress),
        ("zstd", ".zst", lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read()),
        ("zip", ".zip", unzip),
    ],
)
def test_codecs(files, codec, ending, expand):
    texts = [random.Random(number).randbytes(100).hex() for number in range(3000)]
    writer = files.hive(
        fileType="text", fieldDelimiter=",", column=named(a="string"), compress=codec
    )
    files.run(files.records([(text,) for text in texts], a="string"), writer).ok()
    assert re.fullmatch(f"part__{UUID}{ending}", files.written()[0].name)
    assert expand(files.content()).decode().split() == texts


@pytest.mark.parametrize("encoding", ["GBK", "GB18030", "UTF-16", "Big5"])
def test_encodings(files, encoding):
    writer = files.txtfile(encoding=encoding, header=["名"])
    files.run(files.records([("中",), ("文",)], a="string"), writer).ok()
    assert files.content().decode(encoding) == "名\n中\n文\n"


def test_a_character_that_the_encoding_lacks_is_dirty(files):
    reader = files.records([("中",), ("😀",), ("文",)], a="string")
    result = files.run(reader, files.txtfile(encoding="GBK"), errorLimit={"record": 1}).ok()
    assert files.content().decode("gbk") == "中\n文\n"
    assert ["GBK lacks" in letter["reason"] for letter in dead_letters(result)] == [True]


def test_a_run_without_rows_leaves_a_file_with_the_header(files):
    files.run(files.records([], a="string"), files.txtfile(header=["a"])).ok()
    assert files.content() == b"a\n"


def test_truncate_spares_a_longer_name(files):
    reader = files.records([(1,)], a="long")
    for name in ["order_item", "order", "order"]:
        files.run(reader, files.txtfile(fileName=name)).ok()
    assert [path.name.split("__")[0] for path in files.written()] == ["order", "order_item"]


def test_text_is_routed_to_partitions(files):
    reader = files.records([(1, "a"), (2, "b"), (3, "a")], id="long", dt="string")
    files.run(reader, files.txtfile(partitionBy=["dt"])).ok()
    found = {path.parent.name: path.read_text() for path in files.written()}
    assert found == {"dt=a": "1\n3\n", "dt=b": "2\n"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fileFormat": "xlsx"}, "fileFormat xlsx is not supported"),
        ({"fieldDelimiter": "\\t\\t"}, "write one backslash"),
        ({"fieldDelimiter": ""}, "fieldDelimiter is empty"),
        ({"encoding": "GBK//IGNORE"}, "is unknown"),
        ({"compress": "lzo"}, "compress lzo is not supported"),
        ({"dateFormat": "yyyy-QQ"}, "dateFormat"),
        ({"fileFormat": "sql", "header": ["a"]}, "needs table"),
        ({"fileFormat": "sql", "table": "t", "header": ["a", "b"]}, "header has 2 names"),
        ({"fileFormat": "csv", "csvWriterConfig": {"escapeMode": 3}}, "escapeMode must be"),
        ({"fileFormat": "parquet"}, "give the file's columns"),
    ],
)
def test_a_wrong_key_is_named(files, keys, words):
    files.check(files.records([], a="long"), files.txtfile(**keys)).failed(words)


@pytest.mark.parametrize(
    "keys", [{"suffix": ".csv"}, {"table": "t"}, {"rowGroupSize": 9999}, {"column": ["a"]}]
)
def test_a_key_without_effect_gets_a_warning(files, keys):
    result = files.check(files.records([], a="long"), files.txtfile(**keys)).ok()
    assert f"{next(iter(keys))} has no effect" in result.output


def test_overwrite_takes_all_of_a_tables_files_but_no_other_local_one(files):
    reader = files.records([(1,)], a="long")
    files.out.mkdir()
    (files.out / "000000_0").write_text("0\n")
    for _ in range(2):
        files.run(reader, files.txtfile(writeMode="overwrite")).ok()
    assert files.content() == b"0\n1\n"
    files.run(reader, files.hive(fileType="csv", fileName="new", writeMode="overwrite")).ok()
    assert files.content() == b"1\n"
