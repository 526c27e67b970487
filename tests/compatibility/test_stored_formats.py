"""What a release stored opens in main, which goes on from it and has every row once."""

import json

import pytest
from scenarios import RELEASES, Binlog, CommitLog, DeadLetters, Flow, Scenario

from support import parquet
from support.file_jobs import dead_letters
from support.program import job

pytestmark = pytest.mark.parametrize("release", RELEASES)


def ids_in(folder):
    return sorted(row["id"] for row in parquet.read_pyarrow(folder))


def test_a_commit_log_keeps_its_run_ids_and_offsets(sluice, tmp_path, minio, kafka, release):
    work = CommitLog(sluice, tmp_path, minio, kafka)
    work.restore(release, range(20))
    work.produce(range(20, 25))
    assert work.load("second").report["status"] == "committedBefore"
    assert work.load("third").report["written"] == 5
    assert ids_in(work.folder / "t") == list(range(25))
    work.call("verify", "./t").ok()


def test_a_flow_finishes_its_window_and_goes_on(sluice, tmp_path, minio, kafka, release):
    work = Flow(sluice, tmp_path, minio, kafka)
    work.restore(release, range(50))
    assert work.sql("SELECT count(*) FROM days") == [(20,)]
    assert ("id", "bigint", "the key") in work.sql("DESCRIBE days")
    work.run_flow(5).ok()
    assert work.sql("SELECT * FROM days ORDER BY id") == [(n, f"d{n // 15}") for n in range(50)]
    status = work.sluice.call("flow", "status", "ids.flow.json", "--format=json", cwd=tmp_path)
    assert json.loads(status.ok().stdout)["totals"]["windows"] == 5
    work.on_catalog("verify", "days").ok()


def test_a_flow_without_its_state_finds_its_windows_done(sluice, tmp_path, minio, kafka, release):
    work = Flow(sluice, tmp_path, minio, kafka)
    work.restore(release, range(40))
    (work.folder / "catalog.db.flows" / "ids" / "state.json").unlink()
    work.run_flow(4).ok()
    assert work.sql("SELECT id FROM days ORDER BY id") == [(n,) for n in range(40)]


def test_a_snapshot_and_a_topic_go_on_in_the_binlog(sluice, tmp_path, minio, kafka, mysql, release):
    work = Binlog(sluice, tmp_path, minio, kafka, mysql)
    work.restore(release)
    work.change("INSERT INTO t VALUES (1, 'again'), (4, 'd')")
    work.capture()
    assert work.sql("SELECT id, v FROM t ORDER BY id") == [(1, "again"), (2, "B"), (4, "d")]
    sent = [json.loads(message.value()) for message in kafka.consume(work.topic)]
    assert sorted((each["type"], each["data"][0]["id"]) for each in sent) == [
        ("INSERT", "1"),
        ("INSERT", "4"),
    ]


def test_dead_letters_are_loaded(sluice, tmp_path, minio, kafka, release):
    work = DeadLetters(sluice, tmp_path, minio, kafka)
    Scenario.restore(work, release)
    source = {"path": "dead-letters/*", "fileFormat": "deadLetter", "column": ["id"]}
    target = work.target("bigint") | {"fileName": "late", "fileType": "parquet"}
    content = job("txtfilereader", source, "hdfswriter", target, errorLimit={"record": 1})
    result = work.run("replay.json", content).ok()
    assert ids_in(work.folder / "t") == [1, 2, 3_000_000_000]
    (left,) = dead_letters(result)
    assert left["position"].endswith("partition 0 offset 2")
