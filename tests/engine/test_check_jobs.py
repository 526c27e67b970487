"""`sluice check` on many jobs."""

import json
import socket

import pytest

from support.program import job

CONSTANTS = {"column": [{"type": "long", "value": 1}], "sliceRecordCount": 1}


def stream_job(writer=None, **setting):
    return job("streamreader", CONSTANTS, "streamwriter", writer or {}, **setting)


def verdicts(sluice, *jobs, arguments=()):
    result = sluice.call("check", "--format=json", *map(sluice.job_file, jobs), *arguments)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(found) == len(jobs)
    assert result.code == (0 if all(verdict["ok"] for verdict in found) else 1)
    assert result.stderr == ""
    return found


def kinds(verdict):
    return {kind: len(found) for kind, found in verdict.items() if found and type(found) is list}


def test_each_job_is_told_of_under_its_name(sluice):
    clean = sluice.job_file(stream_job())
    idle = sluice.job_file(stream_job({"prnit": False}))
    foreign = sluice.job_file(job("oraclereader", {"a": 1}, "streamwriter", {"print": "yes"}))
    broken = sluice.job_file("{")
    result = sluice.call("check", clean, idle, foreign, broken).failed()
    runs = "ok: streamreader to streamwriter, columns 1, channels 1, time zone GMT+8"
    starts = [
        f"{clean}: {runs}",
        f"{idle}: {runs}",
        "  ignored: unknown key streamwriter.prnit has no effect; the nearest known key is print",
        f"{foreign}: cannot run",
        "  unsupported: DataX's oraclereader is not supported",
        '  wrong: streamwriter.print must be true or false, not "yes"',
        f"{broken}: cannot run",
        "  wrong: line 1",
        "checked 4: 2 ok (1 with something ignored), 2 cannot run (1 with something unsupported)",
    ]
    lines = result.stdout.splitlines()
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts
    assert result.stderr == ""


def test_what_is_unsupported_is_told_from_what_is_wrong(sluice):
    groovy = stream_job()
    groovy["job"]["content"][0]["transformer"] = [{"name": "dx_groovy", "parameter": {"code": ""}}]
    custom = job("streamreader", CONSTANTS, "acmeledgerwriter", {"a": 1})
    misspelt = job("streamreader", CONSTANTS, "streamwritter", {"a": 1})
    encrypted = stream_job(keyVersion="v1")
    misleading = stream_job({"print": "x is not supported and has no effect"})
    found = verdicts(sluice, groovy, custom, encrypted, misspelt, misleading)
    assert [kinds(verdict) for verdict in found] == [{"unsupported": 1}] * 3 + [{"wrong": 1}] * 2


def test_what_is_ignored_is_told_from_other_warnings(sluice):
    idle = stream_job({"encoding": "GBK", "print_": True})
    idle["job"]["content"] *= 2
    found = verdicts(
        sluice, idle, json.dumps(stream_job()) + " more", arguments=["--log-level=error"]
    )
    assert [kinds(verdict) for verdict in found] == [{"ignored": 3}, {"warning": 1}]
    assert all(verdict["ok"] for verdict in found)


def test_file_plugins_tell_the_same(sluice, tmp_path):
    place = {"defaultFS": "file:///", "path": str(tmp_path), "column": ["*"]}
    jobs = [
        job("hdfsreader", place | keys, "streamwriter", {})
        for keys in (
            {"fileType": "rc"},
            {"fileType": "text", "compress": "lzo"},
            {"fileType": "orc", "fieldDelimiter": ",", "hadoopConfig": {"a": "b"}},
        )
    ]
    found = verdicts(sluice, *jobs)
    assert [kinds(verdict) for verdict in found] == [{"unsupported": 1}] * 2 + [{"ignored": 2}]


def test_findings_hold_no_secret(sluice):
    leaky = json.dumps(stream_job({"print": "${password}", "${password}": 1}))
    (verdict,) = verdicts(sluice, leaky, arguments=["-Dpassword=correct-horse"])
    assert kinds(verdict) == {"wrong": 1, "ignored": 1}
    assert "correct-horse" not in json.dumps(verdict)


def test_only_connect_contacts_a_server(sluice):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        topic = {"server": f"127.0.0.1:{listener.getsockname()[1]}", "topic": "t", "waitTime": 1}
        copy = job("kafkareader", topic, "kafkawriter", topic)
        (verdict,) = verdicts(sluice, copy)
        assert "columns known on connecting" in verdict["summary"]
        with pytest.raises(BlockingIOError):
            listener.accept()
        (verdict,) = verdicts(sluice, copy, arguments=["--connect"])
        assert "no answer" in verdict["wrong"][0]
        listener.accept()[0].close()
