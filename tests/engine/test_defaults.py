"""What a job gets when it says nothing, and how a team changes that in conf/core.json."""

import json

import pytest

from support import parquet
from support.file_jobs import dead_letters, named
from support.program import job

# The shape of the file that DataX ships.
SHIPPED = {
    "entry": {"jvm": "-Xms1G", "environment": {}},
    "common": {"column": {"datetimeFormat": "yyyy-MM-dd HH:mm:ss", "timeZone": "GMT+8"}},
    "core": {
        "dataXServer": {"timeout": 10000},
        "transport": {"channel": {"class": "a.B", "speed": {"byte": -1}, "capacity": 512}},
        "container": {"trace": {"enable": "false"}},
    },
}


def typed(files, **types):
    return files.hive(fileType="parquet", column=named(**types))


def rows(files):
    return [list(row.values()) for row in parquet.read_pyarrow(files.out)]


def with_column_settings(content, **settings):
    return content | {"common": {"column": settings}}


@pytest.fixture
def team(tmp_path, monkeypatch):
    """Writes the team's file."""
    path = tmp_path / "home" / "conf" / "core.json"
    path.parent.mkdir(parents=True)
    monkeypatch.setenv("DATAX_HOME", str(tmp_path / "home"))
    return lambda settings: path.write_text(json.dumps(settings))


def test_the_first_dirty_record_fails_the_job_and_the_old_rows_stay(files):
    files.run(files.records([[1]], n=""), typed(files, n="bigint")).ok()
    source = files.records([[2], [2.5], [3]], n="")
    result = files.run(source, typed(files, n="bigint")).failed("byte 9", "errorLimit.record")
    assert (rows(files), len(dead_letters(result))) == ([[1]], 1)
    files.run(source, typed(files, n="bigint"), errorLimit={"percentage": 1}).ok()
    assert rows(files) == [[2], [3]]


@pytest.mark.parametrize(
    ("rounding", "kept", "rounded"),
    [(None, [["0.67", 1]], 1), ("integers", [["0.67", 1], ["1.00", 3]], 2), ("never", [], None)],
)
def test_rounding_is_counted_and_can_be_chosen(sluice, files, rounding, kept, rounded):
    source = files.records([[2 / 3, 1], [1, 2.5]], d="", n="")
    content = job(*source, *typed(files, d="decimal(5,2)", n="int"), errorLimit={"record": 2})
    report = sluice.run(with_column_settings(content, rounding=rounding)).ok().report
    assert [[str(d), n] for d, n in rows(files)] == kept
    assert report["counters"].get("roundedNumbers") == rounded


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"n": True}, "it is a boolean"),
        ({"b": 42}, "it is a number"),
        ({"x": 2**53 + 1}, "lose digits"),
        ({"n": "007"}, "its spelling"),
        ({"n": 1, "more": 1}, "member more"),
    ],
)
def test_an_exact_job_fails_rather_than_alter_a_value(sluice, files, record, words):
    source = files.source(json.dumps(record), fileFormat="json", column=["n", "b", "x"])
    content = job(*source, *typed(files, n="bigint", b="boolean", x="double"))
    sluice.run(with_column_settings(content, exact=True)).failed(words, "common.column.exact")
    assert rows(files) == []
    assert sluice.run(content).ok().report["written"] == 1


def test_binary_goes_into_json_and_back(files):
    values = [["6A==", ["XHhFOA==", None]], ["", []]]
    source = files.records(values, b="binary", many="array<binary>")
    files.run(source).ok()
    assert files.rows() == values
    files.run(source, typed(files, b="binary", many="array<binary>")).ok()
    assert rows(files) == [[b"\xe8", [b"\\xE8", None]], [b"", []]]
    files.run(files.records([["no base64"]], b="binary")).failed("not base64")


def test_content_may_be_one_object(sluice, files):
    content = job(*files.records([[1]], n="long"), *files.txtfile(fileFormat="json"))
    (content["job"]["content"],) = content["job"]["content"]
    sluice.run(content).ok()
    assert files.rows() == [[1]]


def test_a_team_sets_defaults_and_a_job_overrides_them(sluice, files, team):
    team(
        {
            "job": {"setting": {"errorLimit": {"record": 1}}},
            "common": {"column": {"timeZone": "UTC"}},
        }
    )
    source = files.records([["x"], ["y"], [1]], n="long")
    report = files.run(source).failed("errorLimit.record allows (1)").report
    assert report["timeZone"] == "UTC"
    content = job(*source, *files.txtfile(), errorLimit={"percentage": 0.9})
    report = sluice.run(with_column_settings(content, timeZone="GMT+1")).ok().report
    assert (report["dirty"], report["timeZone"]) == (2, "GMT+1")


def test_the_file_that_datax_ships_changes_nothing(files, team):
    team(SHIPPED)
    result = files.run(files.records([["2024-01-02 03:04:05.678"]], t="date"), files.txtfile()).ok()
    assert ("WARN" in result.output, files.content()) == (False, b"2024-01-02 03:04:05.678\n")


def test_a_mistake_in_the_teams_file_is_named(files, team):
    source = files.records([[1]], n="long")
    team({"common": {"column": {"rounding": "sometimes"}}})
    files.run(source).failed("core.json: common.column.rounding")
    team({"common": {"column": {"timeZon": "UTC"}}})
    assert "core.json: common.column.timeZon" in files.run(source).ok().output
