"""The two steps under a scheduler that retries, skips and repeats them."""

import pytest

from support import ROOT, orders, parquet
from support.kafka import Message

START_SECONDS = 1_556_640_000
LINES = orders.lines(30)
ROWS = orders.rows(LINES)


class Steps:
    """Three windows of a minute, with ten orders each."""

    def __init__(self, sluice, sql, kafka):
        self.sluice, self.sql = sluice, sql
        topic = kafka.create_topic(1)
        stamps = [(START_SECONDS + 6 * number) * 1000 for number in range(len(LINES))]
        kafka.produce(topic, [Message(v, timestamp=t) for v, t in zip(LINES, stamps, strict=True)])
        self.variables = {"kafka": kafka.bootstrap, "topic": topic, "path": sql.lake / "staging"}

    def load(self, window, *arguments, minutes=1):
        times = {"begin": f"20190501000{window}00", "end": f"20190501000{window + minutes}00"}
        job = ROOT / "examples/kafka-to-parquet.json"
        return self.sluice.run(job, *arguments, variables=self.variables | times)

    def insert(self, *arguments):
        script = ROOT / "examples/orders-by-day.sql"
        return self.sql.call("-f", script, *arguments, variables={"lake": self.sql.lake}).ok()

    def rows(self):
        return orders.by_id(parquet.read_pyarrow(self.sql.lake / "orders_by_day"))


@pytest.fixture
def steps(sluice, sql, kafka):
    return Steps(sluice, sql, kafka)


def test_a_window_is_inserted_once_whatever_the_run_id(steps):
    steps.load(0).ok()
    assert steps.insert().report["written"] == 10
    for arguments in [(), ("--run-id", "a"), ("--run-id", "b")]:
        assert steps.insert(*arguments).report["status"] == "committedBefore"
    assert steps.rows() == ROWS[:10]


def test_staging_is_kept_until_its_window_is_inserted(steps):
    steps.load(0).ok()
    steps.insert("--run-id", "0")
    steps.load(1).ok()
    steps.load(2).failed("orders_by_day", "Run that INSERT with a new --run-id")
    steps.insert("--run-id", "0")  # An old window's retry does not take this one.
    steps.load(2).failed("its files are kept")
    steps.insert("--run-id", "1")
    steps.load(2).ok()
    steps.insert("--run-id", "2")
    assert steps.rows() == ROWS


def test_a_first_insert_that_fails_holds_its_window(steps):
    steps.load(0).ok()
    script = (ROOT / "examples/orders-by-day.sql").read_text()
    failing = script.replace("FROM staging", "FROM staging WHERE name::int > 0")
    steps.sql.run(failing, "--run-id", "0", variables={"lake": steps.sql.lake}).failed("convert")
    steps.load(1).failed("its files are kept")
    steps.insert("--run-id", "0")
    steps.load(1).ok()
    steps.insert("--run-id", "1")
    assert steps.rows() == ROWS[:20]


def test_an_old_window_may_be_run_again(steps):
    for window in (0, 1, 0, 2, 1):
        steps.load(window).ok()
        steps.insert()
    assert steps.rows() == ROWS


def test_a_window_that_nothing_has_taken_is_kept(steps):
    steps.load(0).ok()
    steps.load(1).failed("nothing has taken", "Run the INSERT", "_sluice/disposable")
    steps.insert()
    steps.load(1).ok()
    steps.load(2).failed("nothing has taken")
    steps.insert()
    steps.load(2).ok()
    steps.insert()
    assert steps.rows() == ROWS


def test_a_disposable_folder_keeps_only_the_last_window(steps):
    steps.load(0).ok()
    (steps.sql.lake / "staging/_sluice/disposable").touch()
    steps.load(1).ok()
    assert orders.by_id(parquet.read_pyarrow(steps.sql.lake / "staging")) == ROWS[10:20]


def test_only_an_insert_that_comes_again_holds_the_job_up(steps):
    copy = "INSERT INTO ids SELECT id FROM staging"
    steps.load(0).ok()
    steps.insert()
    steps.sql(f"CREATE TABLE ids (id bigint); {copy}")
    steps.load(1).ok()
    steps.insert()
    steps.load(2).ok()
    steps.sql(copy)
    steps.load(3).failed("not yet in", "orders_by_day")


def test_a_table_that_is_fed_no_more_can_be_let_go(steps):
    steps.load(0).ok()
    steps.insert("--run-id", "0")
    steps.load(1).ok()
    (receipt,) = (steps.sql.lake / "staging/_sluice/consumers").iterdir()
    steps.sql("CREATE TABLE ids (id bigint); INSERT INTO ids SELECT id FROM staging")
    steps.load(2).failed(f"remove _sluice/consumers/{receipt.name}")
    receipt.unlink()
    assert steps.load(2).ok().report["written"] == 10


def test_a_longer_window_replaces_one_only_until_that_is_inserted(steps):
    steps.load(0).ok()
    assert steps.load(0, minutes=2).ok().report["written"] == 20
    steps.insert()
    steps.load(0, minutes=3).failed("would repeat them", "orders_by_day")
    steps.load(2).ok()
    steps.insert()
    assert steps.rows() == ROWS


def test_a_rerun_of_the_insert_needs_its_own_window(steps):
    for window in (0, 1):
        steps.load(window, "--run-id", window).ok()
        steps.insert("--run-id", window)
    script = ROOT / "examples/orders-by-day.sql"
    rerun = ("-f", script, "--run-id", 0, "--rerun")
    steps.sql.call(*rerun, variables={"lake": steps.sql.lake}).failed("holds another window")
    steps.load(1, "--run-id", 0, "--rerun").failed()
    steps.load(0, "--run-id", 0, "--rerun").ok()
    assert steps.insert().report["committedBefore"]
    assert steps.insert("--run-id", 0, "--rerun").report["written"] == 10
    assert steps.rows() == ROWS[:20]
