"""Faults between sluice and a real NameNode and DataNode."""

import hashlib
import io
import signal
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from support.fault_proxy import FOREVER, any_request, hold, lose_reply, stall
from support.hdfs import remote_exception
from support.http_server import Reply
from support.kills import check_kills

ROWS = range(100)
FEW_ATTEMPTS = {"dfs.client.failover.max.attempts": 2}
MIB = 1 << 20


def is_data(request):
    return ".staged" in request.path and "datanode" in request.query


def decides(request):
    return request.query.get("destination", "").endswith(".decision")


def publishes(request):
    return request.query.get("destination", "").endswith(".parquet")


@pytest.mark.parametrize(
    "action", [remote_exception(403, "RetriableException"), lose_reply], ids=["refused", "lost"]
)
def test_a_fault_at_each_request_is_ridden_out(sluice, proxied, proxy, action):
    """A run meets a fault at every sixth request, and six runs shift these over all of them."""
    stride = 6
    sluice.run(proxied.job([-1])).ok()
    for shift in range(stride):
        faults = EveryNth(stride, shift)
        proxy.inject(faults, action, times=FOREVER)
        rows = range(shift, shift + len(ROWS))
        sluice.run(proxied.job(rows, "truncate"), "--run-id", shift).ok()
        proxy.heal()
        assert faults.count > stride
        assert (proxied.ids(), proxied.leftovers()) == (list(rows), []), shift


class EveryNth:
    def __init__(self, stride, shift):
        self.stride, self.shift, self.count = stride, shift, 0

    def __call__(self, _request):
        self.count += 1
        return self.count % self.stride == self.shift


def changes_something(request):
    """A kill between two other requests leaves the same as one before the next of these."""
    return request.method != "GET" and ("datanode" in request.query) == (
        request.query["op"] == "CREATE"
    )


@pytest.mark.parametrize("with_run_id", [False, True])
def test_a_kill_at_each_change_gives_all_or_nothing(sluice, proxied, proxy, with_run_id):
    check_kills(sluice, proxied, proxy, ROWS, changes_something, with_run_id)


@pytest.mark.parametrize(
    ("picks", "reply"),
    [
        ("LISTSTATUS_BATCH", Reply(200, b'{"DirectoryListing":{"partialL')),
        ("GETFILESTATUS", Reply(502, b"<html>Bad Gateway")),
        ("CREATE", remote_exception(403, "SafeModeException")),
        ("CREATE", Reply(200)),
        (is_data, stall),
    ],
)
def test_bad_replies_and_stalls_are_retried(sluice, proxied, proxy, picks, reply):
    fault = proxy.inject(picks, reply, times=2)
    sluice.run(proxied.job(ROWS, config={"dfs.webhdfs.socket.read-timeout": "1s"})).ok()
    assert fault.times == 0
    assert (proxied.ids(), proxied.leftovers()) == (list(ROWS), [])


def test_the_next_attempt_asks_for_another_datanode(sluice, proxied, proxy):
    proxy.inject(is_data, remote_exception(403, "IOException"))
    sluice.run(proxied.job(ROWS)).ok()
    assert "127.0.0.1" in [request.query.get("excludedatanodes") for request in proxy.requests]


@pytest.fixture(scope="module")
def texts():
    """About 24 MiB, which is more than an upload keeps to send again."""
    return [hashlib.sha512(b"%d" % number).hexdigest() * 8 for number in range(24_000)]


def large_job(target, texts, **parameter):
    column = [{"name": "id", "type": "string"}]
    return target.job(texts, column=column, compress="none", **parameter)


@pytest.mark.parametrize(
    ("cuts", "appends"), [([3 * MIB + 1], False), ([19 * MIB + 1, 2 * MIB + 7], True)]
)
def test_a_broken_upload_goes_on(sluice, proxied, proxy, texts, cuts, appends):
    proxy.cuts += cuts
    sluice.run(large_job(proxied, texts)).ok()
    assert proxy.cuts == []
    assert any(request.query["op"] == "APPEND" for request in proxy.requests) == appends
    (name,) = proxied.names()
    assert pq.read_table(io.BytesIO(proxied.read(name)))["id"].to_pylist() == texts


def test_an_upload_that_lost_too_much_fails_cleanly(sluice, proxied, proxy, texts):
    def keep_little(proxy, request, _fault):
        proxy.forward(replace(request, body=request.body[:MIB], whole=False))

    proxy.inject(is_data, keep_little)
    sluice.run(large_job(proxied, texts)).failed(f"HDFS has kept {MIB} of", "run the job again")
    assert proxied.names() == []


def test_a_short_file_that_is_reported_as_created_is_not_committed(sluice, proxied, proxy):
    proxy.inject(is_data, lambda proxy, request, _: proxy.forward(replace(request, body=b"PAR1")))
    sluice.run(proxied.job(ROWS)).failed("HDFS has kept 4 of")
    assert proxied.names() == []


def test_an_upload_that_arrives_late_changes_no_data_file(sluice, proxied, proxy):
    proxy.inject(is_data, stall)
    sluice.run(proxied.job(ROWS, config={"dfs.webhdfs.socket.read-timeout": "1s"})).ok()
    proxy.forward(replace(next(filter(is_data, proxy.requests)), body=b"late"))
    assert proxied.ids() == list(ROWS)
    sluice.run(proxied.job([], fileName="other")).ok()
    assert proxied.leftovers() == []


def test_a_decision_that_cannot_be_stored_commits_nothing(sluice, proxied, proxy):
    broken = remote_exception(500, "BrokenException")
    proxy.inject(lambda request: b'"decision":"commit"' in request.body, broken, times=FOREVER)
    sluice.run(proxied.job(ROWS, config=FEW_ATTEMPTS)).failed("BrokenException")
    assert proxied.names() == []


def test_a_commit_that_hdfs_breaks_off_is_completed_later(sluice, proxied, proxy):
    sluice.run(proxied.job([-1])).ok()
    content = proxied.job(ROWS, "truncate", config=FEW_ATTEMPTS)
    proxy.inject(publishes, remote_exception(403, "StandbyException"), times=FOREVER)
    sluice.run(content, "--run-id", "once").failed("the next run")
    assert proxied.ids() == [-1]
    proxy.heal()
    assert sluice.run(content, "--run-id", "once").ok().report["written"] == 0
    assert (proxied.ids(), proxied.leftovers()) == (list(ROWS), [])


def test_a_decision_that_arrives_after_a_takeover_counts_for_nothing(
    sluice, cluster, proxied, proxy
):
    late = proxy.inject(decides, hold)
    stale = sluice.start(proxied.job(ROWS, "truncate"), "--run-id", "stale")
    late.wait()
    sluice.run(cluster.job([1], "truncate")).ok()
    proxy.heal()
    stale.wait().failed("another run has taken over")
    assert (cluster.ids(), cluster.leftovers()) == ([1], [])


def test_a_run_whose_commit_another_completed_succeeds(sluice, cluster, proxied, proxy):
    late = proxy.inject(publishes, hold)
    slow = sluice.start(proxied.job(ROWS))
    late.wait()
    sluice.run(cluster.job([-1])).ok()
    assert cluster.ids() == [-1, *ROWS]
    proxy.heal()
    slow.wait().ok()
    assert (cluster.ids(), cluster.leftovers()) == ([-1, *ROWS], [])


@pytest.mark.parametrize("picks", ["LISTSTATUS_BATCH", is_data])
def test_sigterm_does_not_wait_for_a_silent_cluster(sluice, proxied, proxy, picks):
    silent = proxy.inject(picks, stall)
    running = sluice.start(proxied.job(ROWS, config={"dfs.webhdfs.socket.read-timeout": "10m"}))
    silent.wait()
    proxy.inject(any_request, stall, times=FOREVER)
    assert running.stop(signal.SIGTERM, timeout=30).code != 0
    proxy.heal()
    sluice.run(proxied.job([1])).ok()
    assert (proxied.ids(), proxied.leftovers()) == ([1], [])
