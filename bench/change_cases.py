"""The change pipeline: against mysqlbinlog, and against a plain load of HBase."""

import subprocess
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import broker
from database_cases import (
    ACCOUNT,
    MYSQL,
    Plugin,
    flat_file,
    job,
    load_mysql,
    mysql_client,
    read_text,
    same_rows,
)
from harness import OUTPUT, WORK, Contender, Target, compare
from hbase_cases import peer, plain_load, table_at


def with_new_name(contender: Contender) -> Contender:
    """Each run has a name of its own, and so starts from the beginning."""
    command = [*contender.command, ""]

    def prepare() -> None:
        contender.prepare()
        command[-1] = f"-Dname={uuid.uuid4().hex}"

    return replace(contender, command=command, prepare=prepare)


def load_logged(port: str, table: str, path: Path) -> str:
    """Load the rows in one transaction, and return the name of the new binlog that has it."""
    client = mysql_client(port)
    status = [*client, "FLUSH BINARY LOGS; SHOW BINARY LOG STATUS"]
    log = subprocess.check_output(status, text=True).splitlines()[1].split()[0]
    load_mysql(client, table, path, logged=True)
    return log


def binlog_reader(port: str, table: str, log: str) -> Plugin:
    url = f"jdbc:mysql://127.0.0.1:{port}/sluice?useSSL=false"
    start = {"snapshot": False, "startPosition": f"{log}:4"}
    tables = {"connection": [{"jdbcUrl": [url], "table": [table]}]}
    return "mysqlbinlogreader", {**ACCOUNT, **start, **tables}


def changes(rows: int, runs: int) -> Iterator[Target]:
    """One transaction of a quarter as many rows from the binlog to Kafka, and on to HBase"""
    count = max(rows // 4, 1)
    path = flat_file(count)
    with broker.serving(WORK / "services", "mysql", "kafka", "tuned-hbase") as keys:
        port, server = keys["MYSQL_PORT"], keys["KAFKA_BOOTSTRAP"]
        log = load_logged(port, "orders", path)
        decoding: list[str | Path] = [
            MYSQL.with_name("mysqlbinlog"),
            "--no-defaults",
            "-v",
            "--base64-output=DECODE-ROWS",
        ]
        discard = ["/bin/sh", "-c", 'exec "$@" > /dev/null', "sh"]
        file = next((WORK / "services").rglob(log))
        printer = Contender("mysqlbinlog -v", [*discard, *decoding, file], lambda _: True)
        binlog = binlog_reader(port, "orders", log)
        topic = {"bootstrapServers": server, "topic": "${name}"}
        sending: Plugin = "kafkawriter", {**topic, "encoder": "canal-protobuf"}
        capture = job("binlog to Kafka", binlog, sending, lambda out: f" {count}\n" in out)
        theirs, ours = compare([printer, with_new_name(capture)], runs)
        yield Target(
            "capture, rate / mysqlbinlog's", theirs.wall_seconds / ours.wall_seconds, at_least=1
        )
        yield Target("capture, peak MiB", ours.peak_mib, at_most=256)
        print()

        subprocess.run([*capture.command, "-Dname=orders"], check=True, capture_output=True)
        zookeeper = keys["TUNED_HBASE_ZOOKEEPER"]
        group = {"topic": "orders", "groupId": "${name}", "partitionInitSeekTo": "begin"}
        messages: Plugin = "kafkareader", {**topic, **group, "decoder": "canal-protobuf"}
        applying: Plugin = (
            "hbase11xwriter",
            {**table_at(zookeeper), "mode": "changes", "family": "d"},
        )
        scanned = OUTPUT / "rows"

        def is_loaded(output: str) -> bool:
            subprocess.run(peer("scan", zookeeper, scanned), check=True, capture_output=True)
            scanned.write_bytes(scanned.read_bytes().replace(b"sluice.orders.", b""))
            return same_rows(read_text(scanned), path)(output)

        load = plain_load("plain load", zookeeper, path, is_loaded, first_cell=0)
        apply = replace(job("Kafka to HBase", messages, applying, is_loaded), prepare=load.prepare)
        plain, applied = compare([load, with_new_name(apply)], runs)
        yield Target(
            "apply / plain load, wall", applied.wall_seconds / plain.wall_seconds, at_most=1.5
        )
