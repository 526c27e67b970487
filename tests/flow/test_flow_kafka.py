"""The example flow, on a real broker."""

import time

from flows import at

from support import ROOT, orders, parquet
from support.kafka import Message

EXAMPLES = ROOT / "examples"
START_SECONDS = 1_556_640_000


def stage_from(flow, kafka, topic):
    """Give the flow the example's two steps, and return the options that they need."""
    load = {
        "job": str(EXAMPLES / "kafka-to-parquet.json"),
        "variables": {"path": "${lake}/staging"},
    }
    flow.set(steps=[load, {"sql": str(EXAMPLES / "orders-by-day.sql")}])
    return [f"-Dkafka={kafka.bootstrap}", f"-Dtopic={topic}", f"-Dlake={flow.folder}"]


def test_the_example_flow_moves_each_message_once(sluice, kafka, tmp_path):
    start = int(time.time()) - 5 * 3600
    lines = orders.lines(3000)
    topic = kafka.create_topic(3)
    stamps = [(start + 4 * number) * 1000 for number in range(len(lines))]
    kafka.produce(topic, [Message(v, timestamp=t) for v, t in zip(lines, stamps, strict=True)])
    variables = {"kafka": kafka.bootstrap, "topic": topic, "lake": tmp_path, "start": f"@{start}"}

    def flow(verb, *arguments):
        defines = [f"-D{name}={value}" for name, value in variables.items()]
        path = EXAMPLES / "orders.flow.json"
        return sluice.call("flow", verb, path, *defines, *arguments)

    flow("backfill", "--from", f"@{start + 3000}", "--to", f"@{start + 4200}").ok()
    flow("run", "--until", f"@{start + 900}").ok()
    flow("status", "--complete", f"@{start}", f"@{start + 4200}").failed("Missing", code=3)
    flow("run", "--until", f"@{start + 4 * 3600}").ok()
    flow("status", "--complete", f"@{start}", f"@{start + 4 * 3600}").ok()
    flow("rerun", "--from", f"@{start + 300}", "--to", f"@{start + 3600}").ok()
    assert orders.by_id(parquet.read_pyarrow(tmp_path / "orders_by_day")) == orders.rows(lines)


def test_windows_that_were_loaded_under_another_name_are_not_inserted_again(flow, kafka):
    lines = orders.lines(40)
    topic = kafka.create_topic(1)
    stamps = [(START_SECONDS + 30 * number) * 1000 for number in range(len(lines))]
    kafka.produce(topic, [Message(v, timestamp=t) for v, t in zip(lines, stamps, strict=True)])
    defines = stage_from(flow, kafka, topic)
    flow.run(10, *defines).ok()
    flow.set(name="renamed")
    flow.run(20, *defines).failed("has loaded this window before")
    flow.set(start=at(10))
    flow.run(15, *defines).ok()
    flow.call("backfill", "--from", at(0), "--to", at(5), *defines).failed("loaded this window")
    flow.run(20, *defines).ok()
    assert orders.by_id(flow.rows("orders_by_day")) == orders.rows(lines)


def test_a_partial_window_is_complete_once_the_next_has_read_its_rest(flow, kafka):
    topic = kafka.create_topic(1)
    first, held = orders.lines(2)
    kafka.produce(topic, [Message(first, timestamp=START_SECONDS * 1000)])
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions(120)
    producer.begin_transaction()
    producer.produce(topic, held, timestamp=START_SECONDS * 1000 + 1)
    producer.flush(120)
    defines = stage_from(flow, kafka, topic)
    flow.run(5, *defines).ok()
    flow.call("status", "--complete", at(0), at(5), *defines).failed("Partial", code=3)
    producer.commit_transaction(120)
    for end in range(10, 1000, 5):  # The broker may take a moment to show the commit.
        flow.run(end, *defines).ok()
        if flow.call("status", "--complete", at(0), at(5), *defines).code == 0:
            break
    assert orders.by_id(flow.rows("orders_by_day")) == orders.rows([first, held])
