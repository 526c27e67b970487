"""Locks, lost connections, silent servers and signals."""

import time
from contextlib import closing

import pytest

from support.program import job
from support.services import wait_for
from support.tcp_servers import Relay, TcpServer

DISCARD = "streamwriter", {"print": False}
KEYED = "id int primary key, name varchar(9)"
PROMPT_SECONDS = 20

both_transports = pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])


def address(database, port, tls, timeout_seconds=None):
    if database.name == "mysql":
        properties, unit = f"sslMode={'REQUIRED' if tls else 'DISABLED'}", 1000
    else:
        properties, unit = f"sslmode={'require' if tls else 'disable'}", 1
    timeout = f"&socketTimeout={timeout_seconds * unit}" if timeout_seconds else ""
    return database.url(properties + timeout, port=port)


def endless_query(database):
    """Far more than fits in memory, so only a streaming reader gets to its first row."""
    table = database.create_table("id int", [(n,) for n in range(100)])
    database.sql(f"INSERT INTO {table} SELECT a.id FROM {table} a, {table} b")
    return f"select a.id, repeat('x', 100) from {table} a, {table} b"


def endless_rows():
    columns = [{"type": "long", "value": 1}, {"type": "string", "value": "x" * 100}]
    return "streamreader", {"column": columns, "sliceRecordCount": 10**12}


def waiting_for_locks(database):
    if database.name == "postgres":
        return database.sql("SELECT 1 FROM pg_locks WHERE NOT granted")
    return database.sql("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'")[0][1] != "0"


def test_a_deadlock_is_retried(jobs, database):
    table, ballast = database.create_table(KEYED), database.create_table("id int")
    rows = [(1, "a"), (2, "b")]
    with closing(database.connect()) as other, other.cursor() as cursor:
        cursor.execute("BEGIN")
        # Both make sluice the victim: MySQL spares the larger transaction.
        if database.name == "postgres":
            cursor.execute("SET deadlock_timeout = '1h'")
        cursor.executemany(f"INSERT INTO {ballast} VALUES (%s)", [(n,) for n in range(100)])
        cursor.execute(f"INSERT INTO {table} VALUES (2, 'other')")
        running = jobs.start(jobs.file_of(rows), database.writer(table))
        wait_for(lambda: waiting_for_locks(database))
        cursor.execute(f"INSERT INTO {table} VALUES (1, 'other')")
        cursor.execute("ROLLBACK")
    report = running.wait().ok().report
    assert (database.rows(table), report["dirty"]) == (rows, 0)
    assert report["counters"]["retriedTransactions"] >= 1


def test_a_lock_timeout_is_retried(sluice, jobs, database):
    table = database.create_table(KEYED)
    rows = [(1, "a"), (2, "b"), (3, "c")]
    impatient = {
        "mysql": "sessionVariables=innodb_lock_wait_timeout=1",
        "postgres": "options=-c%20lock_timeout=50",
    }
    writer = database.writer(table, url=database.url(impatient[database.name]))
    with closing(database.connect()) as other, other.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute(f"INSERT INTO {table} VALUES (2, 'other')")
        running = sluice.start(job(*jobs.file_of(rows), *writer), "--log-level", "debug")
        wait_for(lambda: "trying again" in running.output)
        cursor.execute("ROLLBACK")
    assert running.wait().ok().report["dirty"] == 0
    assert database.rows(table) == rows


@both_transports
def test_a_connection_lost_while_reading_is_a_failure(jobs, database, tls):
    with Relay(database.port, 2_000_000) as relay:
        url = address(database, relay.port, tls)
        reader = database.reader(query=endless_query(database), url=url)
        result = jobs.to_parquet(reader, ["int", "string"]).failed("the connection is lost")
    assert result.rows == []
    assert result.report["read"] > 0


@both_transports
def test_a_connection_lost_while_writing_makes_no_row_dirty(jobs, database, tls):
    table = database.create_table("id int, body text")
    with Relay(database.port, 500_000) as relay:
        writer = database.writer(table, url=address(database, relay.port, tls), batchSize=1000)
        result = jobs.copy(endless_rows(), writer).failed("the connection is lost")
    ((count,),) = database.sql(f"SELECT count(*) FROM {table}")
    assert (result.report["dirty"], count % 1000) == (0, 0)
    assert count > 0


def start_through(jobs, database, side, url):
    if side == "reader":
        return jobs.start(database.reader(query=endless_query(database), url=url), DISCARD)
    table = database.create_table("id int, body text")
    return jobs.start(endless_rows(), database.writer(table, url=url))


@pytest.mark.parametrize("side", ["reader", "writer"])
def test_a_silent_server_is_named(jobs, database, side):
    with Relay(database.port, 500_000, stall=True) as relay:
        running = start_through(jobs, database, side, address(database, relay.port, True, 2))
        running.wait().failed(f"{database.scheme}{side}: 127.0.0.1:{relay.port}", "has stalled")


@both_transports
@pytest.mark.parametrize("side", ["reader", "writer"])
def test_sigterm_ends_a_wait_for_a_silent_server(jobs, database, side, tls):
    with Relay(database.port, 500_000, stall=True) as relay:
        running = start_through(jobs, database, side, address(database, relay.port, tls))
        assert relay.reached.wait(60)
        time.sleep(0.2)
        assert running.stop(timeout=PROMPT_SECONDS).code == 143


def test_sigterm_does_not_read_the_rest(jobs, database):
    with Relay(database.port, 10**15) as relay:
        running = start_through(jobs, database, "reader", address(database, relay.port, False))
        wait_for(lambda: relay.passed > 1_000_000)
        assert running.stop(timeout=PROMPT_SECONDS).code == 143


def test_a_server_that_never_greets(jobs, database):
    with TcpServer() as server:
        url = database.url("connectTimeout=0", port=server.port)
        running = jobs.start(database.reader("t", url=url), DISCARD)
        assert server.accepted.wait(60)
        assert running.stop(timeout=PROMPT_SECONDS).code == 143
        limit = "connectTimeout=200" if database.name == "mysql" else "connectTimeout=1"
        reader = database.reader("t", url=database.url(limit, port=server.port), connectAttempts=1)
        jobs.copy(reader, DISCARD).failed("cannot connect", "connectTimeout")


def test_a_server_that_comes_back_is_waited_for(sluice, database):
    reader = database.reader(query="select 1", connectAttempts=100)
    with database.stopped(crash=True):
        running = sluice.start(job(*reader, *DISCARD), "--log-level", "debug")
        wait_for(lambda: "trying again" in running.output)
    assert running.wait().ok().report["written"] == 1
