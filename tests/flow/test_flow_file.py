"""Flow files and calls, right and wrong."""

import json
import shutil

import pytest
from flows import at, windows

from support import ROOT

NOTE = {"job": "note.json"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"name": None}, "name is required"),
        ({"name": "../up"}, "name: a name has"),
        ({"every": None, "evry": "5m"}, "the nearest known key is every"),
        ({"every": 5}, "a whole number and a unit"),
        ({"every": "0s"}, "at least 1s"),
        ({"every": "1500ms"}, "whole number of seconds"),
        ({"every": "1M"}, "not a duration"),
        ({"every": "999999999w"}, "not a duration"),
        ({"every": "0 */5 * * * ?"}, "5 fields"),
        ({"every": "61 * * * *"}, 'the minute "61"'),
        ({"every": "*/0 * * * *"}, 'the minute "*/0"'),
        ({"every": "0 0 30 2 *"}, "never comes"),
        ({"cron": "0 * * * *"}, "keep one"),
        ({"start": "01/05/2019"}, "write the year first"),
        ({"start": "now"}, "is not a time"),
        ({"timeZone": "Asia/Shanghi"}, "timeZone"),
        ({"delay": "-5m"}, "delay"),
        ({"retries": -1}, "retries"),
        ({"state": "s3://bucket/state"}, "local folder"),
        ({"catalog": "${unset}"}, "-Dunset=VALUE"),
        ({"variables": {"begin": "1"}}, "sets ${begin}"),
        ({"onFailure": "mail -s failed root"}, "no shell reads the command"),
        ({"onFailure": {"command": ["./missing.sh"]}}, "missing.sh"),
        ({"onFailure": {"webhook": "hooks.example"}}, "http://"),
        ({"steps": []}, "steps is required"),
        ({"steps": [NOTE, {}]}, "steps[1]: a step has exactly one of"),
        ({"steps": [NOTE, NOTE]}, "give this one a name"),
        ({"steps": [NOTE | {"partition": "dt=1"}]}, "only a compact step"),
        ({"steps": [NOTE, {"job": "missing.json"}]}, "missing.json: cannot open"),
        ({"steps": [NOTE, {"sql": "missing.sql"}]}, "missing.sql: cannot open"),
        ({"steps": [NOTE, {"sql": "SELECT 1"}]}, "ends in .sql"),
        ({"steps": [NOTE, {"job": "test.flow.json"}]}, "is a flow"),
        ({"steps": [NOTE, {"job": "one.jsonl"}]}, "job.content is required"),
        ({"steps": [NOTE, {"compact": "t", "partition": "dt=${day}"}]}, "-Dday=VALUE"),
        ({"steps": [NOTE] + [{"compact": "t"}] * 100}, "at most 100 steps"),
    ],
)
def test_a_wrong_flow_is_refused_before_any_step(flow, keys, words):
    flow.set(**keys)
    flow.run(5).failed(str(flow.path), words)
    flow.sluice.check(flow.path).failed(words)
    assert flow.noted() == []
    assert not flow.state.parent.exists()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("SELECT '${unset}'", "-Dunset=VALUE"),
        ("SELECT '${begin-1x}'", "a shift is written"),
        ("SELECT '${begin:yyyy-qq}'", "${begin:yyyy-qq}"),
        ("SELEC 1", "SELEC"),
        ("INSERT INTO nowhere SELECT 1", "nowhere"),
    ],
)
def test_a_wrong_script_is_refused_before_any_step(flow, script, words):
    flow.write("wrong.sql", script)
    flow.set(steps=[NOTE, {"sql": "wrong.sql"}])
    flow.run(5).failed("wrong.sql", words)
    assert flow.noted() == []


def test_a_script_may_use_tables_that_an_earlier_step_creates(flow):
    location = f"STORED AS PARQUET LOCATION 'file://{flow.folder}/t'"
    flow.write("create.sql", f"CREATE EXTERNAL TABLE IF NOT EXISTS t (id string) {location}")
    flow.write("insert.sql", "INSERT INTO t SELECT '${begin}'")
    flow.set(steps=[{"sql": "create.sql"}, {"sql": "insert.sql"}])
    flow.run(10).ok()
    assert sorted(row["id"] for row in flow.rows("t")) == [at(0), at(5)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--until", "soon"], "--until"),
        (["run", "--from", at(0)], "flow run does not take --from"),
        (["run", "--listen", "http"], "[HOST:]PORT"),
        (["backfill", "--from", at(0)], "--to"),
        (["backfill", "--from", at(5), "--to", at(5)], "is empty"),
        (["backfill", "--from", at(0), "--to", "2999-01-01"], "in the future"),
        (["status", "--complete"], "--complete FROM"),
        (["status", "--format", "csv"], "table or json"),
        (["start"], "flow run"),
    ],
)
def test_a_wrong_call_exits_with_2(flow, arguments, words):
    flow.call(*arguments).failed(words, code=2)
    assert flow.noted() == []


def test_a_file_from_windows_with_a_stray_key_runs(flow):
    flow.set(retrys=5)
    text = "// Every five minutes\n" + flow.path.read_text()
    flow.path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "the nearest known key is retries" in flow.run(5).ok().output
    assert flow.noted() == windows(0, 5)


def test_check_writes_nothing(flow):
    flow.stage(1)
    before = sorted(flow.folder.rglob("*"))
    assert "ok: flow test, every 5m, steps 2" in flow.sluice.check(flow.path).ok().stdout
    assert sorted(flow.folder.rglob("*")) == before


def test_a_job_is_not_taken_for_a_flow(flow):
    flow.sluice.call("flow", "run", flow.folder / "note.json").failed("sluice run")


@pytest.mark.parametrize(
    ("keys", "folder"), [({"catalog": None}, "sluice.flows"), ({"state": "a/b"}, "a/b")]
)
def test_the_state_may_live_elsewhere(flow, keys, folder):
    flow.set(**keys)
    flow.sluice.call("flow", "run", flow.path.name, "--until", at(5), cwd=flow.folder).ok()
    assert (flow.folder / folder / "test" / "state.json").exists()
    assert flow.status()["doneUntil"] == "2019-05-01T00:05:00+08:00"


def test_variables_come_from_a_file(flow):
    flow.note(value="${a} ${b} ${c}")
    values = flow.write("values.json", json.dumps({"a": "x=y", "b": 2, "c": {"secret": "z"}}))
    flow.sluice.run(flow.folder / "note.json", "--variables", values).ok()
    assert flow.noted() == [("x=y 2 z",)]
    values.write_text("a=private-word\n")
    result = flow.sluice.check(flow.folder / "note.json", "--variables", values)
    assert "private-word" not in result.failed("a JSON object", code=2).output


def test_a_compact_step_merges_the_files_of_its_period(flow):
    flow.set(steps=[NOTE, {"compact": "./notes", "every": "20m", "targetFileSize": "64MiB"}])
    flow.run(25).ok()
    assert len(list((flow.folder / "notes").glob("rows*"))) == 2
    flow.state.unlink()
    flow.run(25).ok()
    assert flow.noted() == windows(0, 5, 10, 15, 20, 25)


def test_a_compact_step_takes_a_table_and_a_partition_that_may_be_empty(flow):
    location = f"STORED AS PARQUET LOCATION 'file://{flow.folder}/t'"
    flow.sql(f"CREATE EXTERNAL TABLE t (id string) PARTITIONED BY (m string) {location}")
    flow.write("insert.sql", "INSERT INTO t SELECT '${begin}', '00' WHERE ${begin:mm} >= 10")
    early = {"compact": "t", "partition": "m=${begin:mm}"}
    late = {"compact": "t", "partition": "m=${begin:HH}", "every": 5}
    flow.set(steps=[{"sql": "insert.sql"}, early, late])
    flow.run(25).ok()
    assert len(list((flow.folder / "t" / "m=00").iterdir())) == 1
    assert sorted(row["id"] for row in flow.rows("t")) == [at(10), at(15), at(20)]


def test_the_tables_are_compared_with_the_folders_that_the_jobs_write(sluice, tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = examples / "orders.flow.json"
    defines = ["-Dkafka=127.0.0.1:1", "-Dtopic=t", f"-Dlake={tmp_path}", "-Dstart=2019-05-01"]
    assert "WARN" not in sluice.call("check", path, *defines).ok().output
    path.write_text(path.read_text().replace("/staging", "/stage"))
    assert "make its path and the LOCATION" in sluice.call("check", path, *defines).ok().output


def test_a_dry_run_finishes_no_window(flow):
    real = (flow.folder / "note.json").read_text()
    dry = json.loads(real)
    dry["job"]["setting"]["dryRun"] = True
    flow.write("note.json", dry)
    flow.run(5).failed("note.json has dryRun set")
    flow.write("note.json", real)
    flow.run(5).ok()
    assert flow.noted() == windows(0, 5)
