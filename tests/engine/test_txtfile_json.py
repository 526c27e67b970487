"""txtfilereader with fileFormat json."""

import json
import os
import random

import pytest

from support import orders

MIB = 1 << 20
ROWS = [{"id": 1, "name": "中"}, {"id": 2, "name": None}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
TEXT = "\n".join(LINES) + "\n"


def test_orders_arrive_in_order_on_one_channel(file_job):
    expected = orders.write(file_job.input, 6000)
    file_job.reader["column"] = orders.COLUMNS
    file_job.writer["parquetSchema"] = orders.PARQUET_SCHEMA
    file_job.run().ok()
    assert file_job.rows() == expected


def test_one_large_file_is_shared_by_the_channels(file_job):
    file_job.write_rows(100_000)
    file_job.setting["speed"]["channel"] = 3
    assert len(file_job.run().ok().report["files"]) == 3
    assert file_job.ids() == list(range(100_000))


@pytest.mark.parametrize("seed", range(8))
def test_each_line_is_read_once_wherever_the_splits_fall(file_job, seed):
    chance = random.Random(seed)
    sizes = [0, 1, 30, 1000, 5000, 300_000]
    rows = [{"id": n, "name": "x" * chance.choices(sizes, [50] * 5 + [1])[0]} for n in range(400)]
    endings = ["\n", "\r\n", "\n\n", "\n \t\r\n"]
    text = "".join(json.dumps(row) + chance.choice(endings) for row in rows)
    file_job.input.write_bytes((text.rstrip() if seed % 2 else text).encode())
    file_job.reader["splitSize"] = chance.choice([1024, 1500, 70_000, MIB])
    file_job.setting["speed"]["channel"] = chance.randint(1, 5)
    report = file_job.run().ok().report
    assert orders.by_id(file_job.rows()) == rows
    assert (report["read"], report["bytesRead"]) == (400, file_job.input.stat().st_size)


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_a_split_that_ends_at_a_newline(file_job, shift):
    first, second = b'{"id": 1}'.ljust(1023 + shift), b'{"id": 2}'.ljust(1023 - shift)
    file_job.write_lines(first, second)
    file_job.reader["splitSize"] = 1024
    assert file_job.run().ok().report["read"] == 2
    assert file_job.ids() == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        "\n\n" + TEXT.replace("\n", "\n \r\n"),
        TEXT.rstrip(),
        "".join(f"\ufeff{line}\n" for line in LINES),
        "".join(f"  {line}\t\n" for line in LINES),
    ],
)
def test_files_as_people_save_them(file_job, text):
    file_job.input.write_bytes(text.encode())
    assert file_job.run().ok().report["read"] == 2
    assert file_job.rows() == ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(file_job, encoding):
    file_job.input.write_bytes(TEXT.encode(encoding))
    file_job.run().ok()
    assert file_job.rows() == ROWS


@pytest.mark.parametrize("content", [b"", b"\n", b"\xef\xbb\xbf"])
def test_an_empty_file_is_no_rows(file_job, content):
    file_job.input.write_bytes(content)
    assert file_job.run().ok().report["read"] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *(
            pytest.param(TEXT.encode(name), "UTF-16 or UTF-32", id=name)
            for name in ["utf-16-le", "utf-16-be", "utf-32-be"]
        ),
        (json.dumps(ROWS).encode(), "JSON array"),
        (json.dumps(ROWS, indent=2).encode(), "JSON array"),
        (("[" + ",\n".join(LINES) + "]").encode(), "JSON array"),
        (json.dumps(ROWS[0], indent=2).encode(), "pretty-printed"),
        (TEXT.replace("\n", "\r").encode(), "CR alone"),
    ],
)
def test_another_kind_of_file_is_named(file_job, content, cause):
    file_job.run().ok()
    before = file_job.snapshot()
    file_job.input.write_bytes(content)
    file_job.run().failed(str(file_job.input), cause)
    assert file_job.snapshot() == before


@pytest.mark.parametrize("first", [b"[1, 2]", b"{", b'{"id": 1,', b"\0\0\0\0"])
def test_a_bad_first_line_is_only_dirty(file_job, first):
    file_job.setting["errorLimit"] = {"percentage": 1}
    file_job.write_lines(first, b'{"id": 2}')
    assert file_job.run().ok().report["dirty"] == 1
    assert file_job.ids() == [2]


def test_the_longest_line(file_job):
    file_job.write_lines(b'{"id": 1}', b'{"id": 2}'.ljust(64 * MIB) + b"\r", b'{"id": 3}')
    file_job.run().ok()
    assert file_job.ids() == [1, 2, 3]
    file_job.write_lines(b'{"id": 1}', b'{"id": 2}'.ljust(64 * MIB + 1))
    file_job.run().failed("byte 10", "64 MiB")
    file_job.input.unlink()


def test_an_endless_line_is_refused(file_job):
    file_job.write_lines(b'{"id": 1}')
    os.truncate(file_job.input, 8192 * MIB)
    file_job.run().failed(f"byte 10 of {file_job.input}", "64 MiB")
    file_job.input.unlink()


def test_a_file_that_shrinks_fails_the_job(file_job):
    file_job.take_minutes()
    running = file_job.start()
    file_job.wait_until_writing(running)
    os.truncate(file_job.input, 0)
    running.wait().failed("changed or replaced")
    assert file_job.snapshot() == {}


@pytest.mark.parametrize(
    ("paths", "ids"),
    [
        (["d"], [0, 1, 2, 3, 5]),
        (["d/a.json", "d/", "./d/sub"], [0, 1, 2, 3, 5]),
        (["d/*.json"], [0, 1, 2]),
        (["d/.*"], [4]),
        (["d/a?.json"], [0, 1]),
        (["d/x.txt", "*/sub/*"], [2, 3]),
        (["d/(1)[2]+*"], [5]),
        (["d/a.json", "d/none*"], [0]),
    ],
)
def test_folders_and_wildcards(file_job, paths, ids):
    names = ["a.json", "a中.json", "sub/b.json", "x.txt", ".hidden.json", "(1)[2]+_json"]
    folder = file_job.sluice.folder / "d"
    (folder / "sub").mkdir(parents=True)
    for number, name in enumerate(names):
        (folder / name).write_text(json.dumps({"id": number}))
    file_job.reader["path"] = paths
    file_job.run().ok()
    assert file_job.ids() == ids


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent", "No such file"),
        ("absent/*", "no file matches"),
        ("*.none", "no file matches"),
        ("pipe", "not a regular file"),
    ],
)
def test_a_missing_source_leaves_the_target(file_job, path, message):
    file_job.run().ok()
    os.mkfifo(file_job.sluice.folder / "pipe")
    file_job.reader["path"] = path
    file_job.run().failed(path.rstrip("*"), message)
    assert file_job.ids() == [0, 1, 2]


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (None, "n"),
        (["*"], "n"),
        (["id", "tag.desc"], "d"),
        (["id", "'fixed'"], "fixed"),
        ([{"name": "id", "type": "long"}, {"value": 7}], "7"),
    ],
)
def test_columns(file_job, column, name):
    file_job.write_lines(b'{"id": 1, "name": "n", "tag": {"desc": "d"}}')
    file_job.reader["column"] = column
    file_job.run().ok()
    assert file_job.rows() == [{"id": 1, "name": name}]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"column": ["'x'", "name"]}, ["column[0]", "constant does not fit"]),
        ({"column": ["id", {"index": 1}]}, ["column[1]", "by name"]),
        ({"column": ["id", {"type": "string"}]}, ["column[1]", "give a name"]),
        ({"column": ["id", {"name": "a", "type": "strin"}]}, ["column[1]", "strin"]),
        ({"column": ["id", "*"]}, ["only entry"]),
        ({"fileFormat": None}, ["column[0] needs an index", "set the format to json"]),
    ],
)
def test_refused_options(file_job, options, words):
    file_job.reader.update(options)
    file_job.check().failed(*words)


def test_a_new_member_is_reported_once(file_job):
    file_job.write_lines(*[b'{"id": 1, "coupon": 5}'] * 1000)
    file_job.reader["splitSize"] = 1024
    file_job.setting["speed"]["channel"] = 3
    result = file_job.run().ok()
    assert result.report["unknownMembers"] == ["coupon"]
    assert result.stderr.count("coupon") == 1


def test_a_long_constant_is_in_every_row(file_job):
    file_job.write_rows(20)
    file_job.reader["column"][1] = {"value": "c" * 100_000}
    file_job.run().ok()
    assert file_job.rows() == [{"id": number, "name": "c" * 100_000} for number in range(20)]


@pytest.mark.parametrize(
    "end",
    [b"{", b'{"id": 3', b'{"name": "}\\"}', b'{"name": "\xe4\xb8', b'{"id": "x", "a": {"b": []}'],
)
def test_a_file_that_ends_within_a_record_fails(file_job, end):
    file_job.setting["errorLimit"] = {"percentage": 1}
    whole = TEXT.encode() * 100
    file_job.reader["splitSize"] = 1024
    file_job.input.write_bytes(whole + end)
    file_job.run().failed(f"{file_job.input} byte {len(whole)}", "cut off")
    assert not file_job.snapshot()
    file_job.input.write_bytes(whole + end + b"\n")
    assert file_job.run().ok().report["dirty"] == 1


@pytest.mark.parametrize("end", ['{"id": "{\\\\"}', '{"id": 3,}', "the end {"])
def test_a_bad_last_line_that_is_not_cut_off_is_dirty(file_job, end):
    file_job.setting["errorLimit"] = {"percentage": 1}
    file_job.input.write_bytes((TEXT + end).encode())
    assert file_job.run().ok().report["dirty"] == 1
    assert file_job.rows() == ROWS
