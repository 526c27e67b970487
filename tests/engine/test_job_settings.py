"""Keys, settings, and how the reader's columns meet the writer's."""

import time
from datetime import datetime

import pytest


def test_an_unknown_key_warns_with_the_nearest(file_job):
    file_job.reader["skipheader"] = True
    file_job.reader["column"][0] = {"name": "id", "typ": "long"}
    file_job.setting["errorLimt"] = {"record": 0}
    file_job.setting["speed"]["chanel"] = 2
    log = file_job.run().ok().stderr
    for key, nearest in [
        ("txtfilereader.skipheader", "skipHeader"),
        ("txtfilereader.column[0].typ", "type"),
        ("job.setting.errorLimt", "job.setting.errorLimit"),
        ("job.setting.speed.chanel", "job.setting.speed.channel"),
    ]:
        assert f"unknown key {key} has no effect; the nearest known key is {nearest}\n" in log
    assert file_job.ids() == [0, 1, 2]


def test_keys_switched_off_get_one_notice(file_job):
    file_job.reader["skipHeader_"] = "true"
    file_job.writer["compress_"] = "nonsense"
    file_job.setting["errorLimit_"] = {"record": 0}
    log = file_job.run().ok().stderr
    [notice] = [line for line in log.splitlines() if "underscore" in line]
    assert all(key in notice for key in ["skipHeader_", "compress_", "errorLimit_"])
    assert "unknown key" not in log
    assert file_job.ids() == [0, 1, 2]


def test_numbers_and_booleans_as_strings(file_job):
    file_job.setting["speed"]["channel"] = "2"
    file_job.reader.update(skipHeader="TRUE", splitSize="1 KiB", path=str(file_job.input))
    assert "channels 2" in file_job.run().ok().stderr
    assert file_job.ids() == [1, 2]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("skipHeader", 1, 'must be true or false, not "1"'),
        ("splitSize", "lots", "must be a size"),
        ("splitSize", "9999999999999T", "must be a size"),
        ("splitSize", 5, "must be at least 1024"),
        ("nestedFormat", "xml", "must be one of json, hive"),
        ("path", " ", "is required"),
        ("path", None, "is required"),
    ],
)
def test_a_wrong_value_names_its_key(file_job, key, value, message):
    file_job.reader[key] = value
    file_job.check().failed(f"txtfilereader.{key} {message}")


@pytest.mark.parametrize("channel", [3.0, " 3", "", 0, None, 5000, {"a": 1}])
def test_a_wrong_channel_count(file_job, channel):
    file_job.setting["speed"]["channel"] = channel
    file_job.check().failed("job.setting.speed")


@pytest.mark.parametrize(
    ("speed", "per_channel", "channels", "warns"),
    [
        ({"channel": 3, "byte": -1}, {}, 3, False),
        ({"byte": 1000}, {"byte": 300}, 3, False),
        ({"byte": 10}, {"byte": 300}, 1, False),
        ({"channel": 9, "byte": 1000, "record": 20}, {"byte": 100, "record": 10}, 2, True),
        ({"byte": 1000}, {}, 1, True),
    ],
)
def test_channel_count(file_job, speed, per_channel, channels, warns):
    file_job.setting["speed"] = speed
    file_job.limit_channel(**per_channel)
    result = file_job.check().ok()
    assert f"channels {channels}," in result.stdout
    assert ("WARN" in result.stderr) == warns


@pytest.mark.parametrize("unit", ["record", "byte"])
def test_a_channel_keeps_to_its_limit(file_job, unit):
    file_job.write_rows(100)
    amount = 100 if unit == "record" else file_job.input.stat().st_size
    file_job.limit_channel(**{unit: amount * 4})
    start = time.monotonic()
    file_job.run().ok()
    assert time.monotonic() - start >= 0.24
    assert len(file_job.rows()) == 100


def test_what_is_not_built_is_named(file_job):
    content = file_job.content["job"]["content"]
    content[0]["transformer"] = []
    file_job.content["core"] = {"transport": {"channel": {"capacity": 5}}}
    log = file_job.check().ok().stderr
    assert "core.transport.channel.capacity has no effect" in log

    content.append(content[0])
    file_job.check().failed("job.content[1] would never run", "a job of its own")
    content.pop()
    file_job.setting["keyVersion"] = "v1"
    file_job.check().failed("keyVersion is not supported")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("TxtFileReader", "did you mean txtfilereader?"),
        ("oraclereader", "DataX's oraclereader is not supported"),
        ("hdfswriter", "the reader hdfswriter is not supported"),
    ],
)
def test_an_unknown_plugin(file_job, name, message):
    file_job.content["job"]["content"][0]["reader"]["name"] = name
    file_job.check().failed(message)


def test_dry_run_connects_and_writes_nothing(file_job):
    file_job.setting["dryRun"] = "true"
    result = file_job.run().ok()
    assert (result.report["status"], result.report["read"], result.stdout) == ("dryRun", 0, "")
    assert not file_job.target.exists()
    file_job.input.unlink()
    file_job.run().failed("No such file")


def test_unequal_column_counts_stop_the_job_before_reading(file_job):
    file_job.reader["column"].append("extra")
    file_job.input.unlink()
    file_job.run().failed("has 3 columns", "has 2", "by position")
    assert not file_job.target.exists()


def test_the_same_names_in_another_order_stop_the_job_unless_that_is_meant(file_job):
    file_job.write_lines(b'{"id": 1, "name": 2}')
    file_job.reader["column"] = ["name", "id"]
    file_job.run().failed("the reader's name goes into the writer's id", "matchColumnsByPosition")
    file_job.reader["column"] = ["name", "title"]
    assert "the reader's name goes into the writer's id" in file_job.check().ok().stderr
    file_job.reader["column"] = ["name", "id"]
    file_job.setting["matchColumnsByPosition"] = True
    file_job.run().ok()
    assert file_job.rows() == [{"id": 2, "name": "1"}]
    file_job.reader["column"] = ["id", "title"]
    assert "another order" not in file_job.check().ok().stderr


def read_time(file_job, value, *arguments, **options):
    file_job.writer["parquetSchema"] = (
        "message m { required int64 id; optional int64 name (TIMESTAMP_MILLIS); }"
    )
    file_job.write_lines(b'{"id": 1, "name": %s}' % value)
    result = file_job.run(*arguments, **options).ok()
    return file_job.rows()[0]["name"], result


@pytest.mark.parametrize(
    ("zone", "arguments", "hour", "shown"),
    [
        (None, [], 4, "GMT+8"),
        ("UTC", [], 12, "UTC"),
        ("UTC", ["--time-zone", "America/New_York"], 17, "America/New_York"),
    ],
)
def test_one_zone_that_is_not_the_hosts(file_job, zone, arguments, hour, shown):
    file_job.content["common"] = {"column": {"timeZone": zone}}
    found, result = read_time(file_job, b'"2024-01-02 12:00:00"', *arguments, env={"TZ": "JST-9"})
    assert found == datetime(2024, 1, 2, hour)
    assert f"time zone {shown}\n" in result.stderr


def test_an_unknown_zone(file_job):
    file_job.check("--time-zone", "Mars/Olympus").failed("--time-zone", "Mars/Olympus")


def test_formats_and_units(file_job):
    file_job.content["common"] = {"column": {"timeZone": "UTC", "extraFormats": ["dd.MM.yyyy"]}}
    assert read_time(file_job, b'"02.01.2024"')[0] == datetime(2024, 1, 2)
    file_job.reader["column"][1] = {"name": "name", "format": "MM.dd.yyyy"}
    assert read_time(file_job, b'"02.01.2024"')[0] == datetime(2024, 2, 1)
    file_job.reader["column"][1] = {"name": "name", "unit": "seconds"}
    assert read_time(file_job, b"86400")[0] == datetime(1970, 1, 2)


def test_a_cut_time_is_counted_and_warned_about(file_job):
    found, result = read_time(file_job, b'"2024-01-02T03:04:05.123456Z"')
    assert found == datetime(2024, 1, 2, 3, 4, 5, 123000)
    assert result.report["counters"] == {"cutTimes": 1}
    assert "finer than their column" in result.stderr
