"""${begin} and ${end} with a shift or a pattern, outside a flow."""

import json
import subprocess
import sys

import pytest
from flows import file_job

BEGIN = "-Dbegin=20190501000000"


def noting(flow, value, zone=None):
    content = file_job(flow.folder / "one.jsonl", flow.folder / "notes", {"value": value})
    return content | ({"common": {"column": {"timeZone": zone}}} if zone else {})


@pytest.mark.parametrize(
    ("written", "arguments", "zone", "expected"),
    [
        ("${begin-1d:yyyy-MM-dd HH:mm}", [BEGIN], None, "2019-04-30 00:00"),
        ("${end-1s} ${end}", ["-Dend=2019-05-01"], None, "20190430235959 2019-05-01"),
        ("${day}", [BEGIN, "-Dday=${begin+1d:MMdd}"], None, "0502"),
        ("${begin:epoch}", [BEGIN], None, "1556640000"),
        ("${begin:epoch}", [BEGIN], "UTC", "1556668800"),
        ("${begin:HH}", ["-Dbegin=@1556640000", "--time-zone=GMT+1"], "UTC", "17"),
    ],
)
def test_a_job_run_by_hand(sluice, flow, written, arguments, zone, expected):
    sluice.check(noting(flow, written, zone), *arguments).ok()
    sluice.run(noting(flow, written, zone), *arguments).ok()
    assert flow.noted() == [(expected,)]


def test_sql_and_the_launcher(sluice, flow, sql):
    query = "SELECT '${begin+1h:HH:mmX}' || '${hivevar:begin:yyyy}'"
    assert sql.column(query, BEGIN, "--time-zone", "UTC") == ["01:00Z2019"]
    path = flow.write("job.json", json.dumps(noting(flow, "${begin:yyyyMMdd}")))
    launcher = [sys.executable, sluice.binary.with_name("datax.py"), "-p", BEGIN, path]
    subprocess.run(launcher, check=True, capture_output=True)
    assert flow.noted() == [("20190501",)]


@pytest.mark.parametrize(
    ("written", "argument", "words"),
    [
        ("${begin:yyyy}", "-Dend=20190501", "${begin} is not set"),
        ("${begin:yyyy}", "-Dbegin=soon", '"soon" is not a time'),
        ("${begin-1x}", BEGIN, "a shift is written"),
        ("${day:yyyy}", "-Dday=20190501", "${day:yyyy} cannot be expanded"),
        ("${day:-none}", BEGIN, "${day:-none} cannot be expanded"),
        ("${day + 1}", "-Dday=1", "${day + 1} cannot be expanded"),
    ],
)
def test_what_cannot_be_expanded_is_an_error(sluice, flow, sql, written, argument, words):
    sluice.run(noting(flow, written), argument).failed(words)
    sql.run(f"SELECT '{written}'", argument).failed(words)
    assert flow.noted() == []
