"""Compressed text, made by other programs: whole, joined, cut off and damaged."""

import bz2
import gzip
import io
import json
import random
import struct
import zipfile
import zlib

import pyarrow as pa
import pytest

from support.file_jobs import ANY_DIRTY, dead_letters, indexed

ROWS = [[str(number), random.Random(number).randbytes(20).hex()] for number in range(8000)]
TEXT = "".join(f"{a},{b}\n" for a, b in ROWS).encode()


def zipped(*entries):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries:
            archive.writestr(name, data)
    return content.getvalue()


def arrow(codec):
    return lambda data: pa.compress(data, codec, asbytes=True)


def hadoop_blocks(codec):
    def compress(data):
        blocks = [data[start : start + 100_000] for start in range(0, len(data), 100_000)]
        chunks = [(len(block), arrow(codec)(block)) for block in blocks]
        return b"".join(struct.pack(">II", size, len(chunk)) + chunk for size, chunk in chunks)

    return compress


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def framed_snappy(data):
    frames = [b"\xff\6\0\0sNaPpY"]
    for start in range(0, len(data), 65536):
        block = data[start : start + 65536]
        crc = crc32c(block)
        chunk = struct.pack("<I", (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF) + arrow(
            "snappy"
        )(block)
        frames.append(struct.pack("<I", len(chunk) << 8) + chunk)
    return b"".join(frames)


CODECS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "deflate": zlib.compress,
    "zstd": arrow("zstd"),
    "lz4": arrow("lz4"),
    "hadoop-snappy": hadoop_blocks("snappy"),
    "framing-snappy": framed_snappy,
    "zip": lambda data: zipped(("a.csv", data)),
}
COMPRESSED = {name: compress(TEXT) for name, compress in CODECS.items()}


@pytest.mark.parametrize("codec", CODECS)
def test_codecs(files, codec):
    report = (
        files.run(files.source(COMPRESSED[codec], compress=codec.upper(), splitSize=1024))
        .ok()
        .report
    )
    assert files.rows() == ROWS
    assert report["bytesRead"] == len(COMPRESSED[codec])


@pytest.mark.parametrize("codec", [name for name in CODECS if name != "zip"])
def test_every_member_of_a_joined_file_is_read(files, codec):
    assert files.read(COMPRESSED[codec] * 2, compress=codec) == ROWS * 2


def test_without_compress_each_file_tells_its_codec(files):
    contents = {"a": COMPRESSED["gzip"], "b.snappy": COMPRESSED["hadoop-snappy"], "c.gz": TEXT}
    contents |= {"d.lz4": hadoop_blocks("lz4_raw")(TEXT), "e": COMPRESSED["zip"]}
    files.input.mkdir()
    for name, content in contents.items():
        (files.input / name).write_bytes(content)
    files.run(("txtfilereader", {"path": str(files.input), "splitSize": 100_000})).ok()
    assert files.rows() == ROWS * len(contents)


@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_off_file_fails_by_name_and_leaves_the_target(files, codec):
    content = COMPRESSED[codec]
    files.read("old\n")
    for size in [0, 1, 7, len(content) // 2, len(content) - 9, len(content) - 1]:
        reader = files.source(content[:size], compress=codec, column=indexed("long"))
        files.run(reader).failed(str(files.input), "cut off")
    assert files.rows() == [["old"]]


@pytest.mark.parametrize("codec", ["gzip", "bzip2", "deflate", "framing-snappy", "zip"])
def test_a_damaged_file_fails_by_name(files, codec):
    content = bytearray(COMPRESSED[codec])
    content[len(content) // 2] ^= 4
    files.run(files.source(content, compress=codec)).failed(str(files.input), "damaged")
    assert files.written() == []


def test_an_archive_is_read_file_by_file(files):
    entries = [
        ("a.csv", "\ufeffid\n1"),
        ("d/", ""),
        ("__MACOSX/._a", "\0"),
        (".DS_Store", "\0"),
        ("b.csv", "id\r\n2\nx\n"),
        ("c", "3"),
    ]
    result = files.run(
        files.source(zipped(*entries), skipHeader=True, column=indexed("long")), **ANY_DIRTY
    ).ok()
    assert files.rows() == [[1], [2], [3]]
    assert dead_letters(result)[0]["position"] == f"file {files.input}!b.csv line 3"


def test_the_headers_in_an_archive_are_matched_by_name(files):
    entries = [("a.csv", "id,n\n1,2\n"), ("b.csv", "n,id\n4,3\n")]
    assert files.read(zipped(*entries), skipHeader=True) == [["1", "2"], ["3", "4"]]
    reader = files.source(zipped(*entries, ("c.csv", "id,m\n5,6\n")), skipHeader=True)
    files.run(reader).failed('no column "n"')


def test_a_workbook_is_named(files):
    files.run(files.source(zipped(("[Content_Types].xml", "<a/>")))).failed("Excel workbook")


@pytest.mark.parametrize("codec", ["gzip", "zip"])
def test_json_lines_in_another_encoding(files, codec):
    text = "".join(json.dumps({"a": f"中{n}"}, ensure_ascii=False) + "\n" for n in range(30_000))
    rows = files.read(
        CODECS[codec](text.encode("gbk")), fileFormat="json", encoding="GBK", column=["a"]
    )
    assert rows == [[f"中{n}"] for n in range(30_000)]


@pytest.mark.parametrize("codec", ["snappy", "lz4", "zip"])
@pytest.mark.parametrize("text", [TEXT, b""], ids=["rows", "empty"])
def test_our_own_files_read_back(files, codec, text):
    files.run(files.source(text), files.txtfile(compress=codec)).ok()
    assert files.read(files.content(), compress=codec) == (ROWS if text else [])
