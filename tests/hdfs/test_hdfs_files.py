"""Names, users, quotas and listings on a real HDFS."""

import getpass
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.fault_proxy import FOREVER
from support.hdfs import remote_exception
from support.http_server import Reply
from support.targets import HdfsTarget, ids_in

ROWS = range(300_000)


def status_of_the_file(cluster):
    (name,) = cluster.data_names()
    return cluster.hdfs.status(f"{cluster.folder}/{name}")


def test_hadoops_client_reads_a_file_of_several_blocks(sluice, cluster, hdfs):
    sluice.run(cluster.job(ROWS, compress="none")).ok()
    status = status_of_the_file(cluster)
    assert status["length"] > status["blockSize"]
    assert ids_in([hdfs.shell("-cat", f"{cluster.folder}/*.parquet")]) == list(ROWS)
    assert hdfs.status(f"{cluster.folder}/_sluice") is None


@pytest.mark.parametrize("odd", ["a b+c&d=e#f;g", "100%25 %zz", "订单 e\u0301 😀", "'\"\\[x]{y}|^"])
def test_odd_characters_in_paths(sluice, inputs, hdfs, cluster, odd):
    target = HdfsTarget(inputs, hdfs, folder=f"{cluster.folder}/{odd}/t")
    for number in (1, 2):
        sluice.run(target.job([number], "truncate", fileName=odd), "--run-id", number).ok()
    assert target.ids() == [2]
    assert all(name.startswith(f"{odd}/t/") for name in cluster.names())
    assert target.data_names()[0].startswith(f"{odd}__")


def test_a_colon_in_the_path_is_named(sluice, cluster):
    sluice.run(cluster.job([1], path=f"{cluster.folder}/12:00")).failed("12:00", "colon")


def test_a_colon_in_the_file_name_commits_nothing(sluice, cluster):
    sluice.run(cluster.job([1], fileName="12:00")).failed("12:00", "colon")
    assert cluster.names() == []


def test_a_file_in_the_way_is_named(sluice, cluster):
    cluster.write("file", b"")
    sluice.run(cluster.job([1], path=f"{cluster.folder}/file")).failed("is a file, not a folder")
    sluice.run(cluster.job([1], path=f"{cluster.folder}/file/in")).failed(f"{cluster.folder}/file")


def test_a_failed_run_removes_only_the_folders_that_it_made(sluice, cluster, hdfs):
    top, made = cluster.folder.split("/")[1:3]
    hdfs.call("PUT", f"/{top}", "MKDIRS", permission=777)
    sluice.run(cluster.job([*range(20_000), "x"])).failed("errorLimit")
    assert hdfs.status(f"/{top}")
    assert hdfs.status(f"/{top}/{made}") is None


@pytest.mark.parametrize(
    ("parameter", "env", "owner"),
    [
        ({}, {}, getpass.getuser()),
        ({}, {"HADOOP_USER_NAME": "etl"}, "etl"),
        ({"hdfsUsername": "hive"}, {"HADOOP_USER_NAME": "etl"}, "hive"),
    ],
)
def test_the_user(sluice, cluster, parameter, env, owner):
    sluice.run(cluster.job([1], **parameter), env=env).ok()
    assert status_of_the_file(cluster)["owner"] == owner


@pytest.mark.parametrize("umask", ["027", "u=rwx,g=rx,o="])
def test_the_clients_settings_shape_the_file(sluice, cluster, umask):
    config = {"fs.permissions.umask-mode": umask, "dfs.replication": 2, "dfs.blocksize": "2m"}
    sluice.run(cluster.job([1], config=config)).ok()
    status = status_of_the_file(cluster)
    assert (status["permission"], status["replication"], status["blockSize"]) == ("640", 2, 2 << 20)


def test_a_missing_permission_is_named(sluice, cluster, hdfs):
    hdfs.call("PUT", cluster.folder, "MKDIRS", permission=755)
    result = sluice.run(cluster.job([1]), env={"HADOOP_USER_NAME": "guest"})
    result.failed("Permission denied: user=guest", cluster.folder, "HADOOP_USER_NAME")
    assert "trying again" not in result.output


@pytest.mark.parametrize(
    ("quota", "words"),
    [
        ({"namespacequota": 4}, "NSQuotaExceededException"),
        ({"storagespacequota": 3 << 19}, "DSQuotaExceededException"),
    ],
)
def test_a_quota_is_named_and_the_old_files_stay(sluice, cluster, hdfs, quota, words):
    sluice.run(cluster.job([1])).ok()
    before = cluster.snapshot()
    hdfs.call("PUT", cluster.folder, "SETQUOTA", **quota)
    sluice.run(cluster.job(ROWS, "truncate", compress="none")).failed(words, cluster.folder)
    assert cluster.snapshot() == before


@pytest.mark.parametrize("paged", [True, False], ids=["pages", "before Hadoop 2.8"])
def test_truncate_finds_its_files_in_a_long_listing(sluice, proxied, proxy, hdfs, paged):
    others = [f"{proxied.folder}/other +{number:03}" for number in range(210)]
    proxied.write("test__old", b"")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: hdfs.call("PUT", path, "MKDIRS"), others))
    if not paged:
        unknown = remote_exception(400, "IllegalArgumentException")
        proxy.inject("LISTSTATUS_BATCH", unknown, times=FOREVER)
    sluice.run(proxied.job([1], "truncate")).ok()
    assert any("startafter" in request.query for request in proxy.requests) == paged
    assert hdfs.status(f"{proxied.folder}/test__old") is None


def test_a_listing_that_never_advances_fails(sluice, proxied, proxy):
    files = {"FileStatuses": {"FileStatus": [{"pathSuffix": "a", "type": "FILE"}]}}
    page = {"DirectoryListing": {"partialListing": files, "remainingEntries": 1}}
    proxy.inject("LISTSTATUS_BATCH", Reply(200, json.dumps(page).encode()), times=FOREVER)
    sluice.run(proxied.job([1])).failed("repeats a page")


def test_a_wrong_user_name_is_text_and_not_a_parameter(sluice, proxied, proxy):
    job = proxied.job([1], hdfsUsername="a&user.name=hdfs")
    writer = job["job"]["content"][0]["writer"]["parameter"]
    writer.setdefault("hadoopConfig", {})["dfs.client.failover.max.attempts"] = 1
    sluice.run(job).failed()
    assert {request.query["user.name"] for request in proxy.requests} == {"a&user.name=hdfs"}
