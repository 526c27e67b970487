"""Steps that fail, hang or are killed, and states that are lost or damaged."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time

import pytest
from flows import at, children, command_line, windows

from support import ROOT
from support.http_server import HttpServer, Reply
from support.services import wait_for

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 9"


def step_of(running, word):
    """Wait for the child that runs a step, as opposed to a check."""

    def find():
        assert running.is_running(), running.output
        lines = {pid: command_line(pid) for pid in children(running.pid)}
        return [pid for pid, line in lines.items() if "--step-id" in line and word in line]

    return wait_for(find)[0]


def hang(flow, **keys):
    flow.write("endless.sql", ENDLESS)
    flow.set(steps=[{"sql": "endless.sql", **keys}])


def test_staging_is_kept_until_its_rows_have_gone_on(flow):
    ids = flow.stage(6)
    flow.run(5).ok()
    flow.gate.unlink()
    flow.run(20).failed("window 2019-05-01 00:05:00", "step insert.sql", "the gate is shut")
    flow.backfill(20, 30).failed("window 2019-05-01 00:05:00")
    flow.set(every="10m")
    flow.run(20).failed("window 2019-05-01 00:05:00 to 2019-05-01 00:10:00")
    assert [row["id"] for row in flow.rows("staging")] == ["2-0", "2-1"]
    status = flow.status()
    assert (status["condition"], status["unfinished"]["steps"]) == ("failing", ["load.json"])
    assert "the gate is shut" in flow.call("status").ok().stdout

    flow.set(every="5m")
    flow.gate.touch()
    flow.backfill(20, 30).ok()
    flow.run(30).ok()
    assert flow.target_ids() == ids


def test_kills_at_any_moment_lose_and_repeat_nothing(flow):
    ids = flow.stage(12)
    rng = random.Random(4)
    for _ in range(12):
        running = flow.start("run", "--until", at(60))
        wait_for(lambda running=running: "state in" in running.output)
        time.sleep(rng.uniform(0, 0.25))
        running.stop(signal.SIGKILL)
    flow.run(60).ok()
    assert flow.target_ids() == ids


def test_a_lost_state_repeats_no_row(flow):
    ids = flow.stage(5)
    flow.run(15).ok()
    flow.gate.unlink()
    flow.run(25).failed("the gate is shut")
    flow.gate.touch()
    flow.state.unlink()
    flow.run(25).ok()
    assert flow.target_ids() == ids


def test_a_merged_range_is_fixed_before_it_runs(flow):
    flow.write("check.sql", "SELECT 1")
    flow.set(merge=100, steps=[{"job": "note.json"}, {"sql": "check.sql"}])
    flow.run(5).ok()
    flow.write("check.sql", ENDLESS)
    running = flow.start("run", "--until", at(30))
    step_of(running, "check.sql")
    running.stop(signal.SIGKILL)
    flow.write("check.sql", "SELECT 1")
    flow.run(60).ok()
    assert flow.noted() == windows(0, 5, 30, 60)


def test_a_flow_that_merges_does_not_go_on_without_its_state(flow):
    flow.set(merge=100)
    flow.run(30).ok()
    flow.state.unlink()
    for _ in range(2):
        flow.run(60).failed("replaces a lost one", "docs/flows.md")
    assert flow.noted() == windows(0, 5, 30)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: b"", "is damaged"),
        (lambda text: text[:-30], "is damaged"),
        (lambda text: bytes(len(text)), "is damaged"),
        (lambda text: text.replace(b"1556640600", b"1556640900"), "checksum"),
        (lambda text: text.replace(b'"version":1', b'"version":2'), "use a newer sluice"),
    ],
)
def test_a_damaged_or_newer_state_stops_the_flow_and_stays(flow, damage, words):
    flow.run(10).ok()
    damaged = damage(flow.state.read_bytes())
    flow.state.write_bytes(damaged)
    for result in (flow.call("run"), flow.backfill(20, 25), flow.call("status")):
        result.failed(str(flow.state), words)
    assert flow.state.read_bytes() == damaged
    assert flow.noted() == windows(0, 5, 10)


def test_no_step_runs_while_the_state_cannot_be_saved(flow):
    flow.run(100).ok()
    before = flow.state.read_bytes()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))

    flow.run(110, preexec_fn=fill_disk).failed("cannot save the flow's state")
    assert flow.state.read_bytes() == before
    assert len(flow.noted()) == 20


def test_retries_back_off(flow):
    flow.stage(1)
    flow.gate.unlink()
    flow.set(retries=3, retryDelay="10ms", maxRetryDelay="30ms")
    flow.run(5).failed("again in 0.01 s", "again in 0.02 s", "again in 0.03 s")
    assert flow.status()["unfinished"]["attempts"] == 4


def test_a_step_that_ignores_its_time_limit_is_killed(flow):
    hang(flow, timeout="2s")
    running = flow.start("run", "--until", at(5))
    step = step_of(running, "endless.sql")
    os.kill(step, signal.SIGSTOP)
    running.wait().failed("time limit of 2 s")
    assert not command_line(step)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_step_ends_with_its_flow_and_no_lock_stays(flow, number, code):
    hang(flow)
    running = flow.start("run")
    step = step_of(running, "endless.sql")
    assert running.stop(number, timeout=30).code == code
    wait_for(lambda: not command_line(step))
    flow.write("endless.sql", "SELECT 1")
    flow.run(5).ok()
    assert flow.status()["lastError"] is None


def test_a_signal_ends_the_wait_for_a_retry(flow):
    (flow.folder / "one.jsonl").unlink()
    flow.set(retries=1, retryDelay="1h")
    running = flow.start("run")
    wait_for(lambda: "trying again in 3600 s" in running.output)
    assert running.stop(timeout=30).code == 143


def test_there_is_one_runner_and_a_backfill_takes_turns_with_it(flow):
    flow.set(start=at(0))
    running = flow.start("run")
    wait_for(lambda: "window 2019" in running.output)
    flow.run(5).failed("already running", "runner.lock")
    flow.backfill(-50, 0).ok()
    assert running.stop().code == 143
    noted = flow.noted()
    assert noted == windows(*range(-50, 5 * len(noted) - 49, 5))


def test_backfills_at_once_share_one_staging_folder(flow):
    ids = flow.stage(8)
    ranges = [(0, 25), (15, 40)]
    for running in [flow.start("backfill", "--from", at(a), "--to", at(b)) for a, b in ranges]:
        running.wait().ok()
    assert flow.target_ids() == ids


class Hook(HttpServer):
    def answer(self, request):
        return Reply(503 if len(self.requests) == 1 else 200)


def test_a_failure_is_told_once_to_a_command_and_a_webhook(flow):
    text = '$(touch pasted) `x` \\" <b>'
    told = flow.folder / "told"
    script = "import os, sys; print(os.environ['SLUICE_ERROR'], sys.stdin.read(), sep='\\n', "
    script += "end='', file=open(sys.argv[1], 'a'))"
    flow.write("fail.sql", f"SELECT error('{text} ${{password}}')")
    with Hook() as hook:
        url = f"http://127.0.0.1:{hook.port}/hook-token"
        alerts = {"command": [sys.executable, "-c", script, str(told)], "webhook": url}
        flow.set(steps=[{"sql": "fail.sql"}], retries=1, retryDelay="10ms", onFailure=alerts)
        running = flow.start("run", "-Dpassword=hunter2hunter2")
        wait_for(lambda: flow.status()["totals"].get("failures", 0) >= 3)
        output = running.stop().output
    error, line = told.read_text().splitlines()
    event = json.loads(line)
    assert [json.loads(request.body) for request in hook.requests] == [event, event]
    assert text in error
    assert error == event["error"]
    assert (event["step"], event["attempts"]) == ("fail.sql", 2)
    assert event["begin"] == "2019-05-01T00:00:00+08:00"
    assert "hunter2" not in output + line + flow.state.read_text()
    assert "hook-token" not in output


def test_an_alert_that_fails_is_logged(flow):
    (flow.folder / "one.jsonl").unlink()
    flow.set(onFailure={"command": ["no-such-program"]})
    flow.run(5).failed("cannot run no-such-program", "one.jsonl")


def test_variables_stay_out_of_the_process_list(flow):
    hang(flow)
    running = flow.start("run", "-Dlogin=private-word")
    step = step_of(running, "endless.sql")
    assert "--step-id=test/20190430T160000Z-20190430T160500Z/endless.sql" in command_line(step)
    assert "private-word" not in command_line(step) + command_line(running.pid)
    assert running.stop().code == 143


def test_a_secret_in_the_flow_file_stays_one_in_its_steps(flow):
    flow.write("fail.sql", "SELECT error('as ${login}')")
    flow.set(steps=[{"sql": "fail.sql"}], variables={"login": "${{env:LOGIN}}"})
    result = flow.run(5, env={"LOGIN": "private-word"}).failed("as ******")
    assert "private-word" not in result.output


def test_the_manuals_cron_script_is_safe_to_repeat(flow):
    ids = flow.stage(4)
    manual = (ROOT / "docs" / "flows.md").read_text()
    script = re.search(r"```sh\n(#!/bin/sh.*?)```", manual, re.DOTALL)[1]
    flow.write("windows.sh", script.replace("$(date +%s)", "1556641200")).chmod(0o755)
    flow.write("variables.json", {})
    (flow.folder / "load.json").rename(flow.folder / "kafka-to-staging.json")
    (flow.folder / "insert.sql").rename(flow.folder / "staging-to-partitions.sql")

    def tick():
        path = f"{flow.sluice.binary.parent}:{os.environ['PATH']}"
        return subprocess.call(flow.folder / "windows.sh", env=os.environ | {"PATH": path})

    flow.write("next", "1556640000\n")
    flow.gate.unlink()
    assert (tick(), tick()) == (1, 1)
    flow.gate.touch()
    assert tick() == 0
    flow.write("next", "1556640000\n")
    assert tick() == 0
    assert flow.target_ids() == ids
