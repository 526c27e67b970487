"""Delimited text through txtfilereader: dialects, values, and files as people save them."""

import csv
import gzip
import io
import os
import random
from datetime import date, datetime
from decimal import Decimal

import pytest

from support import parquet
from support.file_jobs import ANY_DIRTY, dead_letters, indexed, named
from support.program import job

CLEAN = '1,中,x\n2,"a,""b""\nc",y\n3,,z\n'
ROWS = [["1", "中", "x"], ["2", 'a,"b"\nc', "y"], ["3", "", "z"]]
MIB = 1 << 20


def as_csv(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        "\ufeff" + as_csv(ROWS, quoting=csv.QUOTE_ALL),
        as_csv(ROWS, lineterminator="\r\n"),
        CLEAN.replace("x\n", "x\r").replace("y\n", "y\r").replace("z\n", "z\r"),
        CLEAN.rstrip(),
        "\n\r\n" + CLEAN.replace("x\n", "x\n\n \t\n") + "\n\n",
        CLEAN.replace(',"a', ', "a').replace('c",', 'c" ,'),
    ],
)
@pytest.mark.parametrize("header", [False, True])
def test_files_as_people_save_them(files, text, header):
    if header:
        start = len(text) - len(text.lstrip("\ufeff\r\n"))
        text = text[:start] + 'id,"the\nname",c\r\n' + text[start:]
    assert files.read(text, skipHeader=header) == ROWS


@pytest.mark.parametrize(
    ("text", "keys", "rows"),
    [
        (" a ,b\n", {}, [[" a ", "b"]]),
        (' a ," b "\n', {"trimWhitespace": True}, [["a", " b "]]),
        ('a"b,c"\n', {}, [['a"b', 'c"']]),
        ('"a,"b"\n', {"useTextQualifier": False}, [['"a', '"b"']]),
        ("'a,''',b\n", {"textQualifier": "'"}, [["a,'", "b"]]),
        ('"a\\"\\n\\u4e2d",b\n', {"escapeMode": 2}, [['a"\n中', "b"]]),
        ("a\\,\\n,b\\\\\n", {"escapeMode": 2, "useTextQualifier": False}, [["a,\n", "b\\"]]),
        ("a\n\nb\n", {"skipEmptyRecords": False}, [["a"], [""], ["b"]]),
        ("a\nb,c;d,e", {"recordDelimiter": ";"}, [["a\nb", "c"], ["d", "e"]]),
        ('#"x\na,#\n', {"useComments": True}, [["a", "#"]]),
        ("#a\n!b\n", {"useComments": "true", "comment": "!"}, [["#a"]]),
        ("a,;b\n", {"delimiter": ";"}, [["a,", "b"]]),
        ("a,;b\n", '{"delimiter": ";"}', [["a,", "b"]]),
    ],
)
def test_csv_reader_config(files, text, keys, rows):
    assert files.read(text, csvReaderConfig=keys) == rows


def test_a_header_that_looks_like_a_comment_costs_no_row(files):
    keys = {"skipHeader": True, "csvReaderConfig": {"useComments": True}}
    assert files.read("#id\n1\n2\n", **keys) == [["1"], ["2"]]


@pytest.mark.parametrize("delimiter", ["\t", "\1", " ", "，", "|~|"])
def test_delimiters(files, delimiter):
    text = delimiter.join(["a", "", f'"{delimiter}"', "中|"]) + "\n"
    assert files.read(text, fieldDelimiter=delimiter) == [["a", "", delimiter, "中|"]]


def test_the_header_names_the_columns(files):
    files.read('id, "a ""b"""\n1,2\n', skipHeader=True)
    assert files.content() == b'{"id":"1","a \\"b\\"":"2"}\n'


def test_columns_by_index_with_constants_formats_and_nulls(files):
    column = [
        {"index": 2, "type": "DATE", "format": "yyyy.MM.dd"},
        {"value": "7", "type": "long"},
        *indexed("Long", "boolean"),
        {"index": 0, "type": "double"},
    ]
    reader = files.source(
        " 012 ,TRUE,2024.01.02,more\n\\N,\\N,\\N\n", column=column, nullFormat="\\N"
    )
    files.run(reader, files.txtfile()).ok()
    assert files.content() == b"2024-01-02 00:00:00,7,12,true,012\nnull,7,null,null,null\n"


@pytest.mark.parametrize(
    "column", [["*"], indexed("long", "double", "double", "date", "date", "string")]
)
def test_text_goes_straight_into_the_writers_types(files, column):
    types = {"a": "int", "b": "decimal(38,10)", "c": "double", "d": "date", "e": "timestamp"}
    text = (
        '-5,1234567890123456789.0123456789,0.1,2024-02-29,2024-01-02 11:04:05.123456,"[1,null]"\n'
    )
    writer = files.hive(fileType="parquet", column=named(**types, f="array<int>"))
    files.run(files.source(text, column=column), writer, errorLimit={"record": 0}).ok()
    assert list(parquet.read_duckdb(files.out)[0].values()) == [
        -5,
        Decimal("1234567890123456789.0123456789"),
        0.1,
        date(2024, 2, 29),
        datetime(2024, 1, 2, 3, 4, 5, 123456),
        [1, None],
    ]


def test_hives_nested_text_reads_back(files):
    types = {"m": "map<string,array<string>>", "s": "struct<a:int,b:string>", "t": "string"}
    rows = [[{"k\1": ["a\nb", None, "\\N"], "l": ["\2"]}, {"a": 1, "b": None}, "\\N"], [None] * 3]
    keys = {"fieldDelimiter": "\1", "nullFormat": "\\N"}
    writer = files.hive(
        fileType="text",
        column=named(**types),
        delimiterInValue="escape",
        useTextOptions=True,
        **keys,
    )
    files.run(files.records(rows, **types), writer).ok()
    keys["csvReaderConfig"] = {"escapeMode": 2, "useTextQualifier": False}
    column = indexed(*types.values())
    assert files.read(files.content(), column=column, nestedFormat="hive", **keys) == rows


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"1.9,2024-01-02,a", "not a whole number"),
        (b"99999999999999999999,2024-01-02,a", "out of range"),
        (b'"1,000",2024-01-02,a', "not a number"),
        (b"1,2024-01-02,a,b", "4 fields, but the first rows have 3"),
        (b"1,2024-13-45,a", "2024-13-45"),
        (b"1,01/02/2024,a", "01/02/2024"),
        (b"1,2024-01-02", "2 fields, but 3 are needed"),
        (b"1;2024-01-02;a", "is fieldDelimiter right"),
        (b'1,2024-01-02,"a"b', "useTextQualifier"),
        (b"1,2024-01-02,\xd6\xd0", "set encoding"),
    ],
)
def test_a_row_that_does_not_convert_is_dirty_with_its_line(files, line, reason):
    content = b'1,2024-01-02,"a\r\nb"\r\n\r\n' + line + b"\r\n2,2024-01-02,c"
    result = files.run(
        files.source(content, column=indexed("long", "date", "string")), **ANY_DIRTY
    ).ok()
    (letter,) = dead_letters(result)
    assert reason in letter["reason"]
    assert letter["position"] == f"file {files.input} line 4"
    assert [row[0] for row in files.rows()] == [1, 2]


def test_lines_are_counted_across_buffers(files):
    text = "1\r\n" * 200_000 + "x\r\n" + "1\r\n" * 200_000 + "y"
    result = files.run(
        files.source(text, column=indexed("long")), files.txtfile(), **ANY_DIRTY
    ).ok()
    assert [letter["position"].split()[-1] for letter in dead_letters(result)] == [
        "200001",
        "400002",
    ]


def test_with_every_field_a_record_of_another_width_is_dirty(files):
    result = files.run(files.source("Title\na,b\nc,d,e\nf,g\n", column=["*"]), **ANY_DIRTY).ok()
    assert (files.rows(), result.report["dirty"]) == ([["a", "b"], ["f", "g"]], 2)


@pytest.mark.parametrize("content", ["", "\n", "\ufeff", "a,b\n"])
def test_a_file_without_rows_suits_any_writer(files, content):
    typed = files.hive(fileType="parquet", column=named(a="int", b="int", c="int"))
    for writer in (files.txtfile(), typed):
        reader = files.source(content, skipHeader=True, skipEmptyFiles=True)
        assert files.run(reader, writer).ok().report["read"] == 0


@pytest.mark.parametrize("seed", range(10))
def test_each_record_is_read_once_wherever_the_splits_fall(files, seed):
    chance = random.Random(seed)
    pieces = ['"', "\n", "\r\n", ",", "中", "x" * 40, '","', '\n"', "1,2\n" * 300]
    pieces = pieces if seed else ["x" * 40]

    def text():
        return "".join(chance.choices(pieces, k=chance.choice([0, 1, 5])))

    rows = [[f"{number:04}", text(), text()] for number in range(1000)]
    quoting = csv.QUOTE_ALL if seed % 2 else csv.QUOTE_MINIMAL
    content = as_csv([["a", "b", "c"], *rows], quoting=quoting)
    reader = files.source(content, splitSize=chance.choice([1024, 5000]), skipHeader=True)
    report = files.run(reader, channel=3).ok().report
    assert sorted(files.rows()) == rows
    assert (len(report["files"]), report["bytesRead"]) == (3, files.input.stat().st_size)


def test_a_cut_inside_a_vast_quoted_field_fails_and_names_the_way_out(files):
    rows = [["1", "a"]] * 100_000 + [["2", "3,b\n" * 400_000]]
    reader = files.source(as_csv(rows))
    files.run(reader, channel=2).failed("enableInnerSplit")
    assert files.written() == []
    reader[1]["enableInnerSplit"] = False
    files.run(reader, channel=2).ok()
    assert files.rows() == rows


def test_a_file_that_ends_inside_quotes_fails_the_job(files):
    files.read(CLEAN)
    files.run(files.source(CLEAN + '4,"cut')).failed(f"{files.input} line 5", "not closed")
    assert files.rows() == ROWS


@pytest.mark.parametrize("start", ["a,b\nc", 'a,b\n"c\n'])
def test_an_endless_record_is_refused(files, start):
    reader = files.source(start, column=indexed("string"))
    os.truncate(files.input, 8192 * MIB)
    files.run(reader).failed(str(files.input), "64 MiB")
    files.input.unlink()


@pytest.mark.parametrize("encoding", ["GBK", "gb18030", "UTF-16", "UTF-16LE", "UTF-32", "Big5"])
def test_encodings(files, encoding):
    rows = [[str(number), "中文" * (number % 7)] for number in range(30_000)]
    assert files.read(as_csv(rows).encode(encoding), encoding=encoding) == rows


def test_a_trail_byte_that_equals_the_delimiter_stays_in_its_character(files):
    assert "東".encode("gbk").endswith(b"|")
    assert files.read("東|a\n".encode("gbk"), encoding="GBK", fieldDelimiter="|") == [["東", "a"]]


@pytest.mark.parametrize("ending", [b"\n", b""])
def test_bytes_that_do_not_decode_make_their_row_dirty(files, ending):
    content = "中,a\n".encode("gbk") + b"b,\xd6" + ending
    assert files.run(files.source(content, encoding="GBK"), **ANY_DIRTY).ok().report["dirty"] == 1
    assert files.rows() == [["中", "a"]]


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        (CLEAN.encode("utf-16-le"), {}, "set encoding"),
        (CLEAN.encode() * 9, {"encoding": "GBK"}, "it is UTF-8"),
        (CLEAN.encode("utf-8-sig"), {"encoding": "GBK"}, "byte order mark"),
        (b"PAR1\x15\0\x15", {}, "it is Parquet"),
        (b"ORC\n\0", {}, "it is ORC"),
        (b"\x1f\x8b\x08\0", {"compress": "none"}, "compressed with gzip"),
        (CLEAN.encode(), {"compress": "gzip"}, "not gzip"),
    ],
)
def test_another_kind_of_file_is_named(files, content, keys, cause):
    files.run(files.source(content, **keys)).failed(str(files.input), cause)


@pytest.mark.parametrize("word", ["ORCHID", "BZh9", "PAR1", "PK"])
def test_text_may_start_like_another_kind_of_file(files, word):
    assert files.read(f"{word},a\n") == [[word, "a"]]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fileFormat": "xlsx"}, "fileFormat xlsx is not supported"),
        ({"decimalSeparator": ",", "thousandsSeparator": ","}, "thousandsSeparator must"),
        ({"fieldDelimiter": '"'}, "must differ"),
        ({"encoding": "klingon"}, "encoding klingon is unknown"),
        ({"compress": "lzo"}, "compress lzo is not supported"),
        ({"column": ["id"]}, "column[0] needs an index"),
        ({"column": [{"index": 2**31 - 1, "type": "long"}]}, "index below"),
        ({"csvReaderConfig": {"textQualifier": "ab"}}, "one ASCII character"),
        ({"csvReaderConfig": {"trimWhitespace": 1}}, "true or false"),
        ({"path": "hdfs://lake/a"}, "defaultFS"),
    ],
)
def test_a_wrong_key_is_named(files, keys, words):
    files.check(files.source("", **keys)).failed(words)


@pytest.mark.parametrize("written", ["\\t", "\\u0009", "\\011", "\\x09"])
def test_a_delimiter_with_one_backslash_too_many(files, written):
    assert files.read("a\tb\n", fieldDelimiter=written) == [["a", "b"]]


@pytest.mark.parametrize(
    ("content", "keys", "rows"),
    [
        ("a,b\tc\n", {"fieldDelimiter": "\n"}, [["a,b\tc"]]),
        ("a,b|c,d|", {"lineDelimiter": "|"}, [["a", "b"], ["c", "d"]]),
        ("a\r\nb\r\n", {"csvReaderConfig": {"recordDelimiter": "\r\n"}}, [["a"], ["b"]]),
        ('"a,b\n', {"csvReaderConfig": {"textQualifier": ""}}, [['"a', "b"]]),
        ("a,b\n\n", {"csvReaderConfig": {"skipEmptyRecords": False}}, [["a", "b"]]),
        (gzip.compress(b"a\n"), {"compress": "gz", "encoding": "utf-8-sig"}, [["a"]]),
        ('{"a":1}', {"fileType": "jsonl", "column": ["a"]}, [["1"]]),
    ],
)
def test_spellings_that_users_pass_around(files, content, keys, rows):
    assert files.read(content, **keys) == rows


@pytest.mark.parametrize(
    ("encoding", "content", "text"),
    [
        ("GB2312", "镕䶮😀".encode("gb18030") + b"\x80", "镕䶮😀€"),
        ("Shift_JIS", "①髙\\~".encode("cp932"), "①髙\\~"),
        ("EUC-KR", "똠".encode("cp949"), "똠"),
        ("Big5", "€碁".encode("cp950"), "€碁"),
        ("latin1", "é€“".encode("cp1252") + b"\x81", "é€“\x81"),
        ("UTF-8", "中a".encode("utf-16"), "中a"),
        ("UTF-16LE", "\ufeff中a".encode("utf-16-be"), "中a"),
        ("UTF-16", "上a\r\n".encode("utf-16-le"), "上a"),
        ("UTF-16", "中a\r\n".encode("utf-16-be"), "中a"),
    ],
)
def test_encodings_as_windows_writes_them(files, encoding, content, text):
    assert files.read(content, encoding=encoding) == [[text]]


def test_a_file_with_the_mark_of_utf16_is_not_divided(files):
    rows = [[str(number), "中"] for number in range(2000)]
    assert files.read(as_csv(rows).encode("utf-16"), splitSize=1024) == rows


def test_empty_fields_and_null_words_are_null_in_all_but_text(files):
    column = indexed("long", "double", "date", "boolean", "string")
    rows = files.read(', ,"",\t,\nnull,\\N,NULL,null,null\n', column=column)
    assert rows == [[None] * 4 + [""], [None] * 4 + ["null"]]


def test_numbers_of_another_country(files):
    keys = {"fieldDelimiter": ";", "decimalSeparator": ",", "thousandsSeparator": "."}
    reader = files.source(
        "1.234,5;1.000;1,5\n-0,5;7;x\n1.5;1;x\n", column=indexed("double", "long", "string"), **keys
    )
    (letter,) = dead_letters(files.run(reader, **ANY_DIRTY).ok())
    assert files.rows() == [[1234.5, 1000, "1,5"], [-0.5, 7, "x"]]
    assert "decimalSeparator" in letter["reason"]


@pytest.mark.parametrize(
    ("kind", "altered"), [("int", "007"), ("decimal(9,2)", "-01.5"), ("double", "9007199254740993")]
)
def test_exact_refuses_what_a_number_would_lose(files, kind, altered):
    writer = files.hive(fileType="parquet", column=named(a=kind))
    content = job(*files.source(f"0\n-12\n{altered}\n"), *writer, **ANY_DIRTY)
    result = files.sluice.run(content | {"common": {"column": {"exact": True}}}).ok()
    assert [letter["raw"] for letter in dead_letters(result)] == [altered]
