import re
import signal
import time
from datetime import datetime
from decimal import Decimal

import pytest

from support import parquet
from support.program import job

SAMPLE = [
    {"value": "DataX", "type": "string"},
    {"value": 19890604, "type": "long"},
    {"value": "1989-06-04 00:00:00", "type": "date"},
    {"value": True, "type": "bool"},
    {"value": "test", "type": "bytes"},
]


def stream(column, count=1, writer=None, **setting):
    reader = {"column": column, "sliceRecordCount": count}
    return job("streamreader", reader, "streamwriter", writer or {"print": True}, **setting)


def printed(result):
    return result.ok().stdout.split("任务启动时刻")[0].splitlines()


def to_parquet(folder, column, kinds):
    writer = {"defaultFS": "file:///", "path": str(folder), "fileName": "part"}
    writer |= {"fileType": "parquet", "writeMode": "append"}
    writer["column"] = [{"name": f"c{i}", "type": kind} for i, kind in enumerate(kinds)]
    return job("streamreader", {"column": column, "sliceRecordCount": 1}, "hdfswriter", writer)


def test_each_channel_makes_the_count_and_lines_stay_whole(sluice):
    result = sluice.run(stream(SAMPLE, 10_000, channel=3))
    assert printed(result) == ["DataX\t19890604\t1989-06-04 00:00:00\ttrue\ttest"] * 30_000
    assert (result.report["written"], result.report["bytesRead"]) == (30_000, 30_000 * 26)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ({"value": " 中 "}, " 中 "),
        ({"value": "x", "random": "1,2"}, "x"),
        ({"type": "LONG", "value": "1" * 30}, "1" * 30),
        ({"type": "double", "value": "1.50"}, "1.50"),
        ({"type": "double", "value": "0.12345678901234567890123"}, "0.12345678901234567890123"),
        ({"type": "double", "value": "NaN"}, "NaN"),
        ({"type": "bool", "value": "TRUE"}, "true"),
        (
            {"type": "date", "value": "02/01/2024", "dateFormat": "dd/MM/yyyy"},
            "2024-01-02 00:00:00",
        ),
        ({"type": "date", "value": "2024-01-02 03:04:05.678"}, "2024-01-02 03:04:05.678"),
    ],
)
def test_constants(sluice, column, text):
    assert printed(sluice.run(stream([column]))) == [text]


def test_random_values_fill_their_ranges(sluice):
    ranges = [
        ("long", "3, 5"),
        ("double", "3,5"),
        ("string", "0,2"),
        ("bytes", "4,4"),
        ("date", "2024-01-01 00:00:00, 2024-01-02 00:00:00"),
        ("bool", "90,10"),
        ("bool", "0,1"),
        ("bool", "1,0"),
    ]
    column = [{"type": kind, "random": bounds} for kind, bounds in ranges]
    rows = [line.split("\t") for line in printed(sluice.run(stream(column, 5000)))]
    longs, doubles, texts, binaries, dates, weighted, trues, falses = zip(*rows, strict=True)
    assert set(longs) == {"3", "4", "5"}
    assert {int(float(value)) for value in doubles} == {3, 4, 5}
    assert {len(text) for text in texts} == {0, 1, 2}
    assert all(re.fullmatch("[0-9A-Za-z]{4}", value) for value in binaries)
    assert "2024-01-01 00" <= min(dates) < "2024-01-01 01"
    assert "2024-01-01 23" < max(dates) <= "2024-01-02 00:00:00"
    assert 300 < weighted.count("true") < 700
    assert (set(trues), set(falses)) == ({"true"}, {"false"})


@pytest.mark.parametrize(
    ("column", "count", "message"),
    [
        ([{"value": "x"}], 0, "sliceRecordCount must be at least 1"),
        ([], 1, "column is required"),
        ([{"value": " "}], 1, "give a value"),
        ([{"type": "int", "value": 1}], 1, "one of string, long"),
        ([{"type": "long", "value": "1.9"}], 1, "not a whole number"),
        ([{"type": "date", "value": "2024-13-45 00:00:00"}], 1, "dateFormat"),
        ([{"type": "long", "random": "5,3"}], 1, "above the second"),
        ([{"type": "long", "random": "-1,3"}], 1, "from 0 to"),
        ([{"type": "bool", "value": "yes"}], 1, "true or false"),
        ([{"type": "date", "random": " ,2024-01-02 00:00:00"}], 1, "dateFormat"),
        ([{"random": "7"}], 1, "min,max"),
        ([{"random": "0,2000000000"}], 1, "from 0 to 67108864"),
    ],
)
def test_wrong_parameters(sluice, column, count, message):
    sluice.check(stream(column, count)).failed(message)


MOMENT = {"type": "date", "value": "1970-01-01 08:00:01"}


@pytest.mark.parametrize("through_transformer", [False, True])
def test_the_conversion_matrix(sluice, tmp_path, through_transformer):
    cells = [
        ({"type": "long", "value": 7}, "double", 7.0),
        ({"type": "long", "value": 7}, "decimal(5,2)", Decimal("7.00")),
        ({"type": "long", "value": 7}, "string", "7"),
        ({"type": "long", "value": 7}, "boolean", True),
        ({"type": "long", "value": 10**12}, "timestamp", datetime(2001, 9, 9, 1, 46, 40)),
        ({"type": "double", "value": "7.0"}, "bigint", 7),
        ({"type": "double", "value": "1.50"}, "string", "1.50"),
        ({"type": "double", "value": "9" * 20 + ".5"}, "decimal(38,1)", Decimal("9" * 20 + ".5")),
        ({"value": "+5"}, "bigint", 5),
        ({"value": "1e3"}, "bigint", 1000),
        ({"value": ".5"}, "double", 0.5),
        ({"value": "-Infinity"}, "double", float("-inf")),
        ({"value": "TRUE"}, "boolean", True),
        ({"value": "20240102"}, "timestamp", datetime(2024, 1, 1, 16)),
        (
            {"value": "2024-01-02T03:04:05.678+00:00"},
            "timestamp",
            datetime(2024, 1, 2, 3, 4, 5, 678000),
        ),
        ({"value": "中"}, "binary", "中".encode()),
        ({"type": "bool", "value": True}, "bigint", 1),
        ({"type": "bool", "value": False}, "double", 0.0),
        ({"type": "bool", "value": True}, "string", "true"),
        (MOMENT, "bigint", 1000),
        (MOMENT, "string", "1970-01-01 08:00:01"),
        (MOMENT, "date", datetime(1970, 1, 1).date()),
        ({"type": "bytes", "value": "中"}, "string", "中"),
    ]
    columns, kinds, values = zip(*cells, strict=True)
    content = to_parquet(tmp_path, columns, kinds)
    if through_transformer:
        keep_all = {"name": "dx_filter", "parameter": {"columnIndex": 0, "paras": ["=", "null"]}}
        content["job"]["content"][0]["transformer"] = [keep_all]
    sluice.run(content).ok()
    assert [tuple(row.values()) for row in parquet.read_pyarrow(tmp_path)] == [values]


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        ({"type": "long", "value": 2**63}, "bigint"),
        ({"type": "double", "value": "1.9"}, "bigint"),
        ({"type": "double", "value": "1.0"}, "boolean"),
        ({"value": "1,000"}, "bigint"),
        ({"value": "NaN"}, "bigint"),
        ({"value": "1e400"}, "double"),
        ({"value": "1"}, "boolean"),
        ({"value": "2024-13-45"}, "timestamp"),
        ({"value": "1700000000"}, "timestamp"),
        ({"type": "bool", "value": True}, "timestamp"),
        (MOMENT, "boolean"),
    ],
)
def test_what_does_not_convert_is_never_altered(sluice, tmp_path, column, kind):
    sluice.check(to_parquet(tmp_path, [column], [kind])).failed("does not fit", "cannot convert")


def test_a_random_value_that_does_not_fit_is_dirty(sluice, tmp_path):
    content = to_parquet(tmp_path, [{"type": "long", "random": "128,200"}], ["tinyint"])
    content["job"]["setting"]["errorLimit"] = {"record": 1}
    assert sluice.run(content).ok().report["dirty"] == 1


def test_a_number_names_its_unit(sluice, tmp_path):
    column = {"type": "long", "value": 10**9}
    sluice.run(to_parquet(tmp_path, [column], ["timestamp"])).failed("`unit`")
    sluice.run(to_parquet(tmp_path, [column | {"unit": "seconds"}], ["timestamp"])).ok()
    assert parquet.read_pyarrow(tmp_path) == [{"c0": datetime(2001, 9, 9, 1, 46, 40)}]


@pytest.mark.parametrize("text", ["a\tb", "a\nb", "a\rb"])
def test_a_value_that_would_split_a_files_line_is_dirty(files, text):
    source = files.records([[1, text], [2, "c"]], id="long", text="string")
    place = {"path": str(files.out), "fileName": "rows"}
    files.run(source, ("streamwriter", place)).failed("delimiterInValue")
    result = files.run(source, ("streamwriter", place), errorLimit={"record": 1}).ok()
    assert (files.content(), result.report["files"][0]["rows"]) == (b"2\tc\n", 1)
    files.run(source, ("streamwriter", place | {"delimiterInValue": "keep"})).ok()
    assert files.content() == f"1\t{text}\n2\tc\n".encode()


def test_times_become_text_with_the_jobs_pattern(sluice, tmp_path):
    common = {"common": {"column": {"datetimeFormat": "yyyy/MM/dd HH", "timeZone": "UTC"}}}
    assert printed(sluice.run(stream([MOMENT]) | common)) == ["1970/01/01 08"]
    sluice.run(to_parquet(tmp_path, [MOMENT], ["string"]) | common).ok()
    assert parquet.read_pyarrow(tmp_path) == [{"c0": "1970/01/01 08"}]


def test_a_readers_date_keeps_its_time_of_day(sluice, tmp_path):
    (tmp_path / "in").write_text('{"at": "2024-01-02 03:04:05", "none": null}')
    column = [{"name": "at", "type": "date"}, "none"]
    reader = {"path": str(tmp_path / "in"), "fileFormat": "json", "column": column}
    content = job("txtfilereader", reader, "streamwriter", {"print": True})
    assert printed(sluice.run(content)) == ["2024-01-02 03:04:05\tnull"]


def test_text_and_bytes_meet_in_the_jobs_encoding(sluice, tmp_path):
    gbk = {"common": {"column": {"encoding": "GBK"}}}
    sluice.run(to_parquet(tmp_path, [{"value": "中"}], ["binary"]) | gbk).ok()
    assert parquet.read_pyarrow(tmp_path) == [{"c0": "中".encode("gbk")}]
    assert (
        sluice.run(to_parquet(tmp_path, [{"value": "😀"}], ["binary"]) | gbk).report["dirty"] == 1
    )

    content = stream([{"type": "bytes", "value": "你好"}]) | gbk
    assert printed(sluice.run(content)) == ["你好".encode().decode("gbk")]
    gbk["common"]["column"]["encoding"] = "klingon"
    sluice.check(content).failed("common.column.encoding", "klingon")


@pytest.mark.parametrize(("delimiter", "line"), [(",", "a,b"), ("|、", "a|、b|"), ("", "ab")])
def test_the_last_delimiter_loses_one_character(sluice, delimiter, line):
    assert printed(sluice.run(stream(["a", "b"], 1, {"fieldDelimiter": delimiter}))) == [line]


def test_print_can_be_off(sluice):
    result = sluice.run(stream(SAMPLE, 5, {"print": "false"}))
    assert (printed(result), result.report["written"]) == ([], 5)


def test_a_file_is_replaced_only_by_a_run_that_succeeds(sluice, tmp_path):
    file = tmp_path / "new" / "rows.txt"
    place = {"path": str(file.parent), "fileName": file.name, "print": False}
    result = sluice.run(stream(["old"], 5000, place, channel=2)).ok()
    assert file.read_text() == "old\n" * 10_000
    assert result.report["files"] == [{"url": f"file://{file}", "rows": 10_000, "bytes": 40_000}]

    pausing = stream(["stopped"], 5, place | {"recordNumBeforeSleep": 2, "sleepTime": 600})
    draft = file.with_name(".rows.txt.sluice-draft")
    for number in (signal.SIGTERM, signal.SIGKILL):
        running = sluice.start(pausing)
        while not (draft.exists() and draft.read_text() == "stopped\n" * 2):
            assert running.is_running(), running.output
            time.sleep(0.01)
        sluice.run(stream(["second"], 1, place)).failed("another run is writing")
        running.stop(number)
        assert file.read_text() == "old\n" * 10_000
        assert draft.exists() == (number == signal.SIGKILL)

    assert printed(sluice.run(stream(["new"], 1, place | {"print": True}))) == []
    assert {path.name: path.read_text() for path in file.parent.iterdir()} == {"rows.txt": "new\n"}


def test_a_run_id_counts_once_for_a_file(sluice, tmp_path):
    place = {"path": str(tmp_path / "out"), "fileName": "rows"}
    first, second = (stream([{"value": value}], writer=place) for value in "ab")
    sluice.run(first, "--run-id", "1").ok()
    sluice.run(second, "--run-id", "1").failed("another reader")
    sluice.run(second, "--run-id", "2").ok()
    assert sluice.run(first, "--run-id", "1").ok().report["status"] == "committedBefore"
    assert (tmp_path / "out/rows").read_text() == "b\n"
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"rows", ".rows.sluice-runs"}


def test_a_file_that_each_run_replaces_has_all_messages(sluice, kafka, tmp_path):
    topic = kafka.create_topic()
    reader = {"server": kafka.bootstrap, "topic": topic, "column": ["id"]}
    content = job("kafkareader", reader, "streamwriter", {"path": str(tmp_path), "fileName": "f"})
    for number in (1, 2):
        kafka.produce(topic, [{"id": number}])
        sluice.run(content, "--run-id", number).ok()
    assert (tmp_path / "f").read_text() == "1\n2\n"


def test_a_folder_is_not_replaced_and_a_dry_run_touches_nothing(sluice, tmp_path):
    (tmp_path / "folder").mkdir()
    place = {"path": str(tmp_path), "fileName": "folder"}
    sluice.run(stream(["x"], 1, place)).failed("not a plain file")
    result = sluice.run(stream(["x"], 1, place | {"fileName": "file"}, dryRun=True)).ok()
    assert (result.stdout, [path.name for path in tmp_path.iterdir()]) == ("", ["folder"])


def test_a_full_disk_fails_the_job(sluice):
    with open("/dev/full", "wb") as full:
        sluice.run(stream(["x"]), stdout=full).failed("No space left")


@pytest.mark.parametrize(("unit", "limit"), [("record", 20), ("byte", 200)])
def test_a_low_limit_is_never_overshot(sluice, unit, limit):
    """The limits are as DolphinScheduler writes them."""
    speed = {"channel": 1, unit: limit}
    content = stream(["ten bytes."], 100_000, errorLimit={"record": 0, "percentage": 0})
    content["job"]["setting"]["speed"] = speed
    content["core"] = {"transport": {"channel": {"speed": speed}}}
    start = time.monotonic()
    running = sluice.start(content)
    while (lines := running.output.count("ten bytes.")) < 10:
        assert running.is_running(), running.output
        assert lines <= 20 * (time.monotonic() - start)
        time.sleep(0.02)
    result = running.stop()
    assert 10 <= result.report["read"] <= 20 * (time.monotonic() - start)
    assert "unknown key" not in result.stderr


def test_the_jobs_limit_chooses_the_channels(sluice):
    content = stream(["x"], 3)
    content["job"]["setting"]["speed"] = {"record": 3500}
    content["core"] = {"transport": {"channel": {"speed": {"record": 1000}}}}
    assert printed(sluice.run(content)) == ["x"] * 9
