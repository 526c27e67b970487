"""Commands, exit codes, the summary, the report, progress and signals."""

import fcntl
import json
import os
import pty
import re
import resource
import shutil
import signal
import struct
import subprocess
import termios
from datetime import datetime
from pathlib import Path

import pytest

from support import ROOT
from support.program import job

PROGRESS_LINE = re.compile(
    r"Total (\d+) records, \d+ bytes \| Speed [\d.]+[KMG]?B/s, \d+ records/s \| "
    r"Error \d+ records, \d+ bytes \|  All Task WaitWriterTime [\d,]+\.\d{3}s \|  "
    r"All Task WaitReaderTime [\d,]+\.\d{3}s \| Percentage (\d+\.\d\d)%"
)


def test_help_and_version(sluice):
    assert re.fullmatch(r"sluice \d+\.\d+\.\d+\n", sluice.call("--version").ok().stdout)
    assert "sluice run JOB" in sluice.call("--help").ok().stdout
    assert "--report" in sluice.call("run", "--help").ok().stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("go", "unknown command go"),
        ("run", "exactly one job file"),
        ("run a b", "exactly one job file"),
        ("run a --fast", "unknown option --fast"),
        ("run a -x", "unknown option -x"),
        ("run a --report", "--report needs a value"),
        ("run a --connect", "run does not take --connect"),
        ("run a -Dk", "-DNAME=VALUE"),
        ("run a -p -Dk='v", "never closed"),
        ("run a --log-level loud", "debug, info, warn or error"),
        ("run a --run-id=", "--run-id is empty"),
        ("check", "one job file or more"),
    ],
)
def test_a_wrong_call_exits_with_2(sluice, arguments, message):
    sluice.call(*arguments.split()).failed(message, code=2)


def test_plugins_lists_and_describes(sluice):
    names = [line.split()[0] for line in sluice.call("plugins").ok().stdout.splitlines()]
    assert {"kafkareader", "txtfilereader", "hdfswriter"} <= set(names)
    assert "path (list of text; required)" in sluice.call("plugins", "txtfilereader").ok().stdout
    assert "job.setting.speed.channel" in sluice.call("plugins", "settings").ok().stdout
    sluice.call("plugins", "hdfswritter").failed("did you mean hdfswriter?")


def test_the_options_page_is_current(sluice):
    page = (ROOT / "docs" / "options.md").read_text()
    generated = sluice.call("plugins", "--markdown").ok().stdout
    assert page == generated, "run: build/bin/sluice plugins --markdown > docs/options.md"


def test_a_file_job_needs_no_other_module(file_job, tmp_path):
    for name in ("bin/sluice", "lib/sluice/file.so"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(file_job.sluice.binary.parents[1] / name, tmp_path / name)
    alone = tmp_path / "bin" / "sluice"
    subprocess.run([alone, "run", file_job.sluice.job_file(file_job.content)], check=True)
    missing = subprocess.run([alone, "plugins", "kafkareader"], capture_output=True, check=False)
    assert missing.returncode == 1
    assert b"kafka.so: cannot open" in missing.stderr


def test_check_writes_nothing(file_job):
    file_job.check("--connect").ok()
    file_job.input.unlink()
    file_job.check().ok()
    file_job.check("--connect").failed("in.jsonl", "No such file")
    assert not file_job.target.exists()


def test_the_summary_is_laid_out_as_in_datax(file_job):
    file_job.write_lines(b'{"id": 1}', b'{"id": 2}', b"bad")
    file_job.setting["errorLimit"] = {"record": 1}
    lines = file_job.run().ok().stdout.splitlines()
    clock = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
    expected = {
        "任务启动时刻": clock,
        "任务结束时刻": clock,
        "任务总计耗时": r"\d+s",
        "任务平均流量": r"\d+B/s",
        "记录写入速度": r"\d+rec/s",
        "读出记录总数": "3",
        "读写失败总数": "1",
    }
    for line, (label, pattern) in zip(lines, expected.items(), strict=True):
        value = line.partition(":")[2].strip()
        assert re.fullmatch(pattern, value)
        assert line == f"{label:<26}: {value:>19}"
    assert file_job.run("--log-level", "error").ok().output == ""


def test_the_report(file_job):
    report = file_job.run("--run-id", "r1").ok().report
    started, ended = (report.pop(key) for key in ("startedAt", "endedAt"))
    assert datetime.strptime(started, "%Y-%m-%dT%H:%M:%S.%fZ") and started <= ended
    [path] = file_job.target.glob("*.parquet")
    assert report == {
        "version": 1,
        "status": "succeeded",
        "error": None,
        "job": "job-2",
        "runId": "r1",
        "timeZone": "GMT+8",
        "read": 3,
        "written": 3,
        "dirty": 0,
        "filtered": 0,
        "bytesRead": file_job.input.stat().st_size,
        "counters": {},
        "unknownMembers": [],
        "deadLetterFile": None,
        "position": None,
        "files": [{"url": path.as_uri(), "rows": 3, "bytes": path.stat().st_size}],
    }
    again = file_job.run("--run-id", "r1").ok().report
    assert (again["status"], again["read"], again["files"]) == ("committedBefore", 0, [])


def test_a_job_that_does_not_load_has_a_report(sluice):
    result = sluice.run("{").failed("经DataX智能分析,该任务最可能的错误原因是:\nCode:[")
    assert (result.report["status"], result.report["read"], result.stdout) == ("failed", 0, "")
    assert "ends too early" in result.report["error"]


def test_a_wrong_report_path_stops_the_run(file_job, tmp_path):
    path = file_job.sluice.job_file(file_job.content)
    file_job.sluice.call("run", path, "--report", tmp_path / "no" / "r").failed("the report")
    file_job.sluice.call("run", path, "--report", path).failed("would overwrite the job file")
    assert json.loads(path.read_text()) == file_job.content
    assert not file_job.target.exists()


def test_a_report_to_standard_error_keeps_the_log(file_job):
    path = file_job.sluice.job_file(file_job.content)
    log = file_job.sluice.call("run", path, "--report", "/dev/stderr").ok().stderr
    assert "time zone" in log
    assert json.loads(log[log.index("{") :])["written"] == 3


def test_a_killed_run_leaves_no_earlier_report(file_job, tmp_path):
    report = tmp_path / "report.json"
    file_job.run("--report", report).ok()
    assert report.exists()
    file_job.take_minutes()
    running = file_job.start("--report", report)
    file_job.wait_until_writing(running)
    running.stop(signal.SIGKILL)
    assert not report.exists()


def test_a_report_is_whole_or_absent(file_job, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    content = job(
        "streamreader",
        {"column": [{"type": "long", "value": 1}], "sliceRecordCount": 1},
        "streamwriter",
        {"print": False},
    )
    file_job.sluice.run(
        content,
        "--report",
        folder / "report.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
    ).ok()
    assert not list(folder.iterdir())


def test_plain_progress_lines(file_job):
    file_job.write_rows(1000)
    file_job.reader["splitSize"] = 1024
    file_job.limit_channel(record=3000)
    file_job.content["core"]["container"] = {"job": {"reportInterval": 20}}
    log = file_job.run().ok().stderr
    steps = [(int(records), float(share)) for records, share in PROGRESS_LINE.findall(log)]
    assert steps == sorted(steps)
    assert steps[0] < steps[-1] == (1000, 100)
    assert "\r" not in log and "\x1b" not in log


@pytest.mark.parametrize("columns", [100, 40])
def test_a_bar_on_a_terminal(file_job, columns):
    file_job.take_minutes()
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    running = file_job.start(stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while shown.count(b" left") < 3:
            shown += terminal.read(4096)
        running.process.send_signal(signal.SIGINT)
        while b"Framework-143" not in shown:
            shown += terminal.read(4096)
        running.wait().failed(code=143)

    _, *bars, after = shown.decode().split("\r\x1b[K")
    assert all(len(bar) < columns for bar in bars)
    assert re.search(r"\d+%  \d+:\d\d left  [\d,]+ rows", bars[-1])
    if columns == 100:
        assert re.fullmatch(r"\[#*\.*\] .* [\d,]+ rows/s  [\d.]+K?B/s", bars[-1])
    assert PROGRESS_LINE.search(after.splitlines()[0])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_a_signal_ends_the_run_with_nothing_published(file_job, number):
    file_job.run().ok()
    before = file_job.snapshot()
    file_job.take_minutes()
    file_job.setting["speed"]["channel"] = 2
    running = file_job.start()
    file_job.wait_until_writing(running)
    result = running.stop(number, timeout=20).failed("Framework-143", code=143)
    assert (result.report["status"], result.report["files"]) == ("cancelled", [])
    assert result.report["read"] == result.report["written"] > 0
    assert file_job.snapshot() == before


def test_a_file_job_does_not_load_kafka(file_job):
    file_job.take_minutes()
    running = file_job.start()
    file_job.wait_until_writing(running)
    mapped = Path(f"/proc/{running.pid}/maps").read_text()
    assert "librdkafka" not in mapped and "kafka.so" not in mapped


def test_a_closed_pipe_does_not_end_the_run(file_job):
    reading, writing = os.pipe()
    os.close(reading)
    file_job.run(stdout=writing, stderr=writing).ok()
    os.close(writing)
    assert file_job.ids() == [0, 1, 2]


def test_closed_streams_do_not_put_the_log_into_a_file(file_job):
    file_job.write_lines(b"bad", b"worse", b'{"id": 1}')
    file_job.setting["errorLimit"] = {"record": 2}
    result = file_job.run(preexec_fn=lambda: os.closerange(0, 3)).ok()
    assert len(file_job.dead_letters(result)) == 2
    assert file_job.ids() == [1]


def test_a_file_size_limit_fails_the_run_in_order(file_job):
    file_job.run().ok()
    before = file_job.snapshot()
    file_job.write_rows(20_000)
    file_job.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))).failed(
        "File too large"
    )
    assert file_job.snapshot() == before
