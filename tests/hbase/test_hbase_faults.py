"""Regions that move or split and servers that fail, at chosen calls of a running job."""

import signal
import struct
import threading

import pytest
from hbase_jobs import STRICT, fill, numbered, read, reader, stored, writer
from hbase_proxy import HbaseProxy, before, lose_reply, lose_request

from support.hbase import META
from support.program import job
from support.tcp_servers import TcpServer

ROWS = numbered(3000)


@pytest.fixture
def proxy(hbase):
    with HbaseProxy(hbase) as server:
        yield server
    hbase.start_second()


@pytest.fixture
def table(hbase):
    """It keeps every version, so that a repeated put shows."""
    hbase.move(META, hbase.first)
    name = hbase.create_table(versions=100)
    hbase.move(name, hbase.second)
    return name


def load(files, config, table, rows=ROWS, **keys):
    source = files.records(rows, k="string", v="string")
    return source, writer(config, table, "d:v", writeBufferSize=10_000, **keys)


def scan(config, table):
    return reader(config, table, "rowkey", "d:v", scanCacheSize=200)


def then_kill(hbase):
    def fault(forward):
        forward()
        hbase.kill_second()

    return fault


def reshape(hbase, proxy, table, method):
    proxy.strike(method, 4, before(lambda: hbase.move(table, hbase.first)))
    proxy.strike(method, 7, lose_reply)
    proxy.strike(method, 9, before(lambda: hbase.split(table, "002000")))
    proxy.strike(method, 12, lose_request)
    proxy.strike(method, 14, before(lambda: hbase.move(META, hbase.second)))
    proxy.strike(method, 15, lose_reply)


def test_writing_through_moves_splits_and_lost_replies(files, hbase, proxy, table):
    reshape(hbase, proxy, table, "Multi")
    result = files.run(*load(files, proxy.config, table), **STRICT).ok()
    assert proxy.all_struck
    assert stored(hbase, table) == ROWS
    assert result.report["counters"]["resentRows"] > 0


def test_reading_through_moves_splits_and_lost_replies(files, hbase, proxy, table):
    fill(hbase, table, ROWS)
    reshape(hbase, proxy, table, "Scan")
    assert read(files, scan(proxy.config, table)) == ROWS
    assert proxy.all_struck


def test_a_server_that_dies_while_writing_loses_and_repeats_nothing(files, hbase, proxy, table):
    proxy.strike("Multi", 5, then_kill(hbase))
    files.run(*load(files, proxy.config, table, walFlag=""), **STRICT).ok()
    assert proxy.all_struck
    assert stored(hbase, table) == ROWS


def test_a_server_that_dies_while_reading(files, hbase, proxy, table):
    fill(hbase, table, ROWS)
    proxy.strike("Scan", 6, then_kill(hbase))
    assert read(files, scan(proxy.config, table)) == ROWS
    assert proxy.all_struck


def test_without_the_log_a_crash_does_lose_rows(files, hbase, proxy, table):
    files.run(*load(files, proxy.config, table, walFlag=False)).ok()
    hbase.kill_second()
    assert stored(hbase, table) == []


@pytest.mark.parametrize("version", [{}, {"index": -1, "value": 5}])
def test_a_batch_that_is_sent_again_keeps_its_order(files, hbase, proxy, table, version):
    rows = [[str(number % 7), str(number)] for number in range(700)]
    proxy.strike("Multi", 2, lose_reply)
    proxy.strike("Multi", 4, lose_request)
    files.run(*load(files, proxy.config, table, rows, versionColumn=version)).ok()
    assert proxy.all_struck
    assert {key: row[b"d:v"] for key, row in hbase.rows(table).items()} == {
        key.encode(): value.encode() for key, value in rows
    }


def test_a_row_that_is_cut_off_is_read_again_whole(files, hbase, proxy, table):
    names = [f"d:{number}" for number in range(8)]
    hbase.put(table, [(key, name, key * 600_000) for key in "ab" for name in names])
    proxy.strike("Scan", 6, lose_reply)
    rows = read(files, reader(proxy.config, table, "rowkey", *names))
    assert proxy.all_struck
    assert rows == [[key, *[key * 600_000] * 8] for key in "ab"]
    hbase.drop(table)


def test_an_outage_ends_the_job_and_names_the_server(files, hbase, proxy, table):
    fill(hbase, table, ROWS)
    for number in range(5, 20):
        proxy.strike("Scan", number, lose_request)
    result = files.run(scan(proxy.config | {"hbase.client.retries.number": 2}, table))
    result.failed(table, "region server 127.0.0.1", "tried 3 times")
    assert (result.report["dirty"], files.written()) == (0, [])


def test_a_silent_server_times_out_and_a_signal_is_heard(sluice, files, proxy, table):
    reached, released = threading.Event(), threading.Event()

    def hang(_forward):
        reached.set()
        released.wait()

    proxy.strike("Multi", 1, hang)
    running = sluice.start(job(*sum(load(files, proxy.config, table), ())))
    assert reached.wait(60)
    assert running.stop(signal.SIGTERM).code == 143
    proxy.strike("Multi", 2, hang)
    config = proxy.config | {"hbase.rpc.timeout": 1000, "hbase.client.retries.number": 0}
    files.run(*load(files, config, table)).failed("no answer within 1 s")
    released.set()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda _: b"\xff" * 8, "limit is 128 MiB"),
        (lambda reply: struct.pack(">I", len(reply) - 5) + reply[4:-1], "malformed reply"),
        (lambda reply: reply[:-49] + b"\xff" * 49, "malformed"),
    ],
)
@pytest.mark.parametrize("method", ["Scan", "Multi"])
@pytest.mark.optimised
def test_a_malformed_reply_is_an_error(files, hbase, proxy, table, method, damage, words):
    fill(hbase, table, ROWS[:900])
    proxy.strike(method, 4, lambda forward: damage(forward()))
    plugins = load(files, proxy.config, table) if method == "Multi" else [scan(proxy.config, table)]
    files.run(*plugins, cap_mib=256).failed(words)


def test_a_dead_quorum_or_a_wrong_root_is_a_prompt_error(files, hbase, closed_port):
    quorum = f"127.0.0.1:{closed_port}"
    files.run(scan({"hbase.zookeeper.quorum": quorum}, "t")).failed(quorum, "tried 2 times")
    with TcpServer(lambda client: client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")) as other:
        config = {"hbase.zookeeper.quorum": f"127.0.0.1:{other.port}"}
        files.run(scan(config, "t")).failed("right kind of server")
    config = hbase.config | {"zookeeper.znode.parent": "/hbase-unsecure/"}
    files.run(scan(config, "t")).failed("/hbase-unsecure/meta-region", "zookeeper.znode.parent")
