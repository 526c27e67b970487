"""`sluice flow rerun`."""

import json
import signal

import pytest
from flows import at, file_job
from test_flow_faults import ENDLESS, step_of

from support.kafka import Message
from support.program import job

START_MILLIS = 1_556_640_000_000
STREAM = {"column": [{"type": "long", "value": 1}], "sliceRecordCount": 1}


def rerun(flow, begin, end):
    return flow.call("rerun", "--from", at(begin), "--to", at(end))


def correct(flow, minute, *ids):
    flow.write(f"in/{at(minute)}.jsonl", "".join(f'{{"id":"{each}"}}\n' for each in ids))


def test_the_windows_of_the_range_get_their_new_rows(flow):
    flow.stage(5)
    flow.run(20).ok()
    correct(flow, 0, "ignored")
    correct(flow, 5, "a")
    correct(flow, 10, "b", "c")
    for _ in range(2):
        rerun(flow, 7, 15).ok()
        assert flow.target_ids() == ["1-0", "4-0", "a", "b", "c"]
    flow.run(25).ok()
    assert flow.target_ids() == ["1-0", "4-0", "5-0", "5-1", "a", "b", "c"]
    flow.sluice.call("verify", flow.folder / "target").ok()


def test_an_edited_step_stays_a_repeat_unless_it_is_rerun(flow):
    flow.note(word="old")
    flow.run(10).ok()
    flow.state.unlink()
    flow.note(word="new")
    flow.run(10).ok()
    assert flow.noted() == [("old",), ("old",)]
    rerun(flow, 0, 5).ok()
    assert flow.noted() == [("new",), ("old",)]


def test_merged_files_are_taken_apart_and_merged_windows_are_run_whole(flow):
    flow.set(merge=2, steps=[{"job": "note.json"}, {"compact": "./notes"}])

    def source(word):
        flow.write("one.jsonl", "".join(f'{{"id":{n}}}\n' for n in range(5000)))
        flow.note(begin="${begin}", word=word, id=None)

    source("old")
    flow.run(30).ok()
    for word in ("new", "newer"):
        source(word)
        assert len(list((flow.folder / "notes").glob("*.parquet"))) == 1
        rerun(flow, 10, 12).ok()
        expected = [(0, "old"), (5, word), (15, "old"), (25, "old")]
        assert flow.noted() == sorted((at(m), w, str(n)) for m, w in expected for n in range(5000))
        flow.sluice.call("compact", flow.folder / "notes").ok()
    flow.sluice.call("verify", flow.folder / "notes").ok()


def test_nothing_changes_unless_every_step_can_be_replaced(flow):
    ids = flow.stage(4)
    flow.run(15).ok()
    correct(flow, 0, "new")
    correct(flow, 5, "newer")
    rerun(flow, 0, 20).failed("has not run", "backfill")
    flow.sluice.call("compact", flow.folder / "target").ok()
    rerun(flow, 0, 10).failed("a compaction has merged", "no row was changed", "insert.sql")
    flow.write("print.json", job("streamreader", STREAM, "streamwriter", {}))
    flow.set(steps=[{"job": "load.json"}, {"job": "print.json"}])
    rerun(flow, 0, 5).failed("streamwriter cannot tell", "no row was changed")
    assert (flow.rows("staging"), flow.target_ids()) == ([], ids[:3])


def test_an_overwrite_does_not_undo_a_later_window(flow):
    flow.sql("CREATE TABLE t (word string) PARTITIONED BY (dt string)")
    script = "INSERT OVERWRITE TABLE t PARTITION (dt='${begin:yyyyMMdd}') SELECT '%s ${end:mm}'"
    flow.write("day.sql", script % "old")
    flow.set(steps=[{"sql": "day.sql"}])
    flow.run(15).ok()
    flow.write("day.sql", script % "new")
    for _ in range(2):
        rerun(flow, 0, 10).failed("must be done again too")
        rerun(flow, 5, 15).ok()
    assert "new 15" in flow.sql("SELECT string_agg(word) FROM t").stdout
    assert len(list(flow.folder.rglob("*.parquet"))) == 1


def test_a_step_that_runs_less_often_is_redone_with_its_part(flow):
    flow.sql(f"CREATE TABLE notes (n string) LOCATION '{flow.folder}/notes'")
    flow.sql(f"CREATE TABLE sums (n bigint) LOCATION '{flow.folder}/sums'")
    flow.write("sum.sql", "INSERT INTO sums SELECT sum(n::int) FROM notes")
    flow.set(steps=[{"job": "note.json"}, {"sql": "sum.sql", "every": 3}])
    flow.note(n="1")
    flow.run(15).ok()
    flow.note(n="10")
    rerun(flow, 0, 5).ok()
    assert flow.rows("sums") == [{"n": 12}]


def test_a_step_may_not_run_less_often_than_the_job_that_empties_its_table(flow):
    flow.stage(3)
    flow.set(steps=[{"job": "load.json"}, {"sql": "insert.sql", "every": 2}])
    flow.run(10).failed("insert.sql runs less often", "same `every`")
    assert not (flow.folder / "staging").exists()
    whole = file_job(flow.folder / "one.jsonl", flow.folder / "staging", {"id": None}, "truncate")
    flow.write("load.json", whole)
    flow.run(10).ok()
    assert flow.target_ids() == ["1"]


class Topic:
    """The source of a flow. Its middle partition stays empty."""

    def __init__(self, flow, kafka):
        self.flow, self.kafka, self.name = flow, kafka, kafka.create_topic(3)

    def send(self, word, minute, partition=0):
        stamp = START_MILLIS + minute * 60_000
        self.kafka.produce(self.name, [Message({"id": word}, timestamp=stamp, partition=partition)])

    def write_job(self, folder, mode, **window):
        content = file_job("", self.flow.folder / folder, {"id": None}, mode)
        reader = {"server": self.kafka.bootstrap, "topic": self.name, "column": ["id"]} | window
        content["job"]["content"][0]["reader"] = {"name": "kafkareader", "parameter": reader}
        self.flow.write("load.json", json.dumps(content))

    def run_three_windows(self):
        """The second window has a message that was stamped in the first."""
        self.send("a", 1)
        self.flow.run(5).ok()
        self.send("late", 2)
        self.send("b", 6, partition=2)
        self.flow.run(10).ok()
        self.send("c", 9, partition=2)
        self.flow.run(15).ok()


@pytest.fixture
def topic(flow, kafka):
    return Topic(flow, kafka)


def test_a_killed_rerun_of_staged_messages_is_simply_repeated(flow, topic):
    flow.stage(1)
    topic.write_job("staging", "truncate", beginDateTime="${begin}", endDateTime="${end}")
    topic.run_three_windows()
    upper = "INSERT INTO target SELECT upper(id) FROM staging"
    flow.write("insert.sql", f"{ENDLESS}; {upper}")
    running = flow.start("rerun", "--from", at(5), "--to", at(10))
    step_of(running, "\0sql\0")
    running.stop(signal.SIGKILL)
    flow.write("insert.sql", upper)
    topic.send("d", 16)
    flow.run(20).ok()
    assert flow.target_ids() == ["D", "a", "b", "c", "late"]
    rerun(flow, 5, 10).ok()
    assert flow.target_ids() == ["B", "D", "LATE", "a", "c"]
    rerun(flow, 0, 20).ok()
    topic.send("e", 21)
    flow.run(25).ok()
    assert flow.target_ids() == ["A", "B", "C", "D", "E", "LATE"]
    flow.sluice.call("verify", flow.folder / "staging").ok()


@pytest.mark.parametrize(
    ("folder", "mode", "begin"),
    [
        ("target", "append", {"beginOffset": "seekToLast"}),
        ("target/w=${begin:mm}", "truncate", {"beginDateTime": "${begin}"}),
    ],
)
def test_a_job_reads_the_same_messages_again(flow, topic, folder, mode, begin):
    flow.set(steps=[{"job": "load.json"}])
    topic.write_job(folder, mode, endDateTime="${end}", **begin)
    topic.run_three_windows()
    before = set(flow.folder.rglob("*.parquet"))
    rerun(flow, 0, 10).ok()
    flow.run(20).ok()
    assert flow.target_ids() == ["a", "b", "c", "late"]
    assert len(before & set(flow.folder.rglob("*.parquet"))) == 1
    flow.sluice.call("verify", flow.folder / "target").ok()


def test_a_job_without_an_end_time_is_refused(flow, topic):
    flow.set(steps=[{"job": "load.json"}])
    topic.write_job("target", "append")
    topic.send("a", 1)
    flow.run(5).ok()
    rerun(flow, 0, 5).failed("endDateTime", "no row was changed")
