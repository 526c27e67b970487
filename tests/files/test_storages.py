"""Every format on every storage, the paths of hdfsreader, and the OSS plugins."""

import re
import signal

import pytest

from support import oss_server
from support.file_jobs import indexed, named, oss_keys
from support.program import job
from support.services import wait_for
from support.targets import BucketTarget, HdfsTarget, LocalTarget

ROWS = [[number, f"中 {number}"] for number in range(3000)]
TYPES = {"id": "bigint", "name": "string"}


@pytest.fixture(
    params=[
        "local",
        *(pytest.param(name, marks=pytest.mark.uses("minio")) for name in ("oss", "s3")),
        pytest.param("hdfs", marks=pytest.mark.uses("hdfs")),
    ]
)
def place(request, tmp_path):
    if request.param == "local":
        return LocalTarget(None, tmp_path / "lake")
    if request.param == "hdfs":
        return HdfsTarget(None, request.getfixturevalue("hdfs"))
    minio = request.getfixturevalue("minio")
    target = BucketTarget(None, minio, minio.create_bucket())
    if request.param == "s3":
        keys = {
            "endpoint": minio.endpoint,
            "access.key": minio.access_key,
            "secret.key": minio.secret_key,
        }
        target.address["defaultFS"] = f"s3a://{target.bucket}"
        target.address["hadoopConfig"] = {f"fs.s3a.{key}": value for key, value in keys.items()}
    return target


@pytest.fixture
def store(minio, bucket):
    return BucketTarget(None, minio, bucket, folder="")


@pytest.fixture
def oss(minio, bucket):
    return oss_keys(minio, bucket)


@pytest.mark.parametrize(
    "keys",
    [
        {"fileType": "text", "fieldDelimiter": "\1"},
        {"fileType": "csv", "encoding": "GBK", "compress": "gzip"},
        {"fileType": "csv", "compress": "zip"},
        {"fileType": "json"},
        {"fileType": "parquet"},
        {"fileType": "orc"},
    ],
    ids=lambda keys: "-".join(filter(str.isalnum, keys.values())),
)
def test_each_format_is_written_and_read(files, place, keys):
    writer = files.hive(column=named(**TYPES), **keys, **place.address)
    files.run(files.records(ROWS, **TYPES), writer).ok()
    column = named(**TYPES) if keys["fileType"] == "json" else indexed("long", "string")
    files.run(
        ("hdfsreader", place.address | keys | {"column": column, "splitSize": 9000}), channel=2
    ).ok()
    assert sorted(files.rows()) == ROWS


def test_hdfsreader_takes_hadoops_globs_and_skips_what_hive_hides(files, place):
    names = [
        "a1",
        "a2/x",
        "b1/y/z",
        "dt=1/p",
        "dt=2/p",
        "dt=3/p",
        "_SUCCESS",
        ".staging/p",
        "dt=1/_tmp/p",
        "dt=1/.p.crc",
    ]
    for number, name in enumerate(names):
        place.write(name, b"%d\n" % number)
    place.write("a3", b"")
    folder = place.address["path"]
    cases = {
        "": [0, 1, 2, 3, 4, 5],
        "/*": [0, 1, 2, 3, 4, 5],
        "/*1": [0, 2, 3],
        "/*/p": [3, 4, 5],
        "/dt=[^2]/?": [3, 5],
        "/{a?,dt={1,2}/p}": [0, 1, 3, 4],
        "/.staging": [7],
        "/a3": [],
    }
    for path, numbers in cases.items():
        keys = {"path": folder + path, "fileType": "text", "column": indexed("long")}
        files.run(("hdfsreader", place.address | keys)).ok()
        assert files.rows() == [[number] for number in numbers], path
    for path in ["/none", "/none*"]:
        files.run(("hdfsreader", place.address | keys | {"path": folder + path})).failed(
            folder + path
        )


def test_a_path_may_start_with_the_file_system(files):
    files.source("a\n")
    files.run(
        (
            "hdfsreader",
            {"defaultFS": "file:///", "path": f"file://{files.input}", "fileType": "csv"},
        )
    ).ok()
    assert files.rows() == [["a"]]


def test_txtfilereader_skips_the_records_of_commits(files):
    writer = files.txtfile(path=str(files.folder / "first"))
    files.sluice.run(job(*files.source("a\n"), *writer), "--run-id", "1").ok()
    assert (files.folder / "first" / "_sluice").is_dir()
    files.run(("txtfilereader", {"path": writer[1]["path"]})).ok()
    assert files.rows() == [["a"]]


def test_ossreader_takes_keys_and_patterns(files, store, oss):
    for number, name in enumerate(["d/a.csv", "d/s/b +%41.csv", "d/c.txt", "e"]):
        store.write(name, b"%d\n" % number)
    store.write("d/", b"")
    keys = oss | {"object": ["d/*.csv", "e", "d/a.csv"], "fieldDelimiter": ",", "column": ["*"]}
    result = files.run(("ossreader", keys)).ok()
    assert files.rows() == [["0"], ["1"], ["3"]]
    assert oss["accessKey"] not in result.output
    for missing in ["d/none", "none*"]:
        files.run(("ossreader", keys | {"object": [missing]})).failed(missing)
        lenient = keys | {"object": [missing], "successOnNoObject": True}
        assert files.run(("ossreader", lenient)).ok().report["read"] == 0


def test_osswriter_numbers_its_objects_and_replaces_only_its_own(files, store, oss):
    store.write("out/part_item__1", b"other")
    store.write("out/part__old", b"old")
    lines = [f"{number:099}" for number in range(25_000)]
    keys = {
        "object": "out/part",
        "writeMode": "truncate",
        "suffix": "csv",
        "maxFileSize": 1,
        "header": ["n"],
    }
    files.run(files.source("\n".join(lines)), ("osswriter", oss | keys)).ok()
    *names, other = store.names()
    stem = re.fullmatch(r"(out/part__[0-9a-f]{32})\.csv", names[0])[1]
    assert (names[1:], other) == ([f"{stem}_1.csv", f"{stem}_2.csv"], "out/part_item__1")
    contents = [store.read(name).decode().split() for name in names]
    assert [content.pop(0) for content in contents] == ["n"] * 3
    assert [line for content in contents for line in content] == lines


def test_partition_names_an_object_for_its_first_row(files, store, oss):
    keys = {"object": "d/part", "writeMode": "truncate", "partition": ["ds", "shop"]}
    files.run(files.source("1,../a,0102\n2,b,0103\n"), ("osswriter", oss | keys)).ok()
    (name,) = store.names()
    assert re.fullmatch(r"d/part__[0-9a-f]{32}_0102\.\._a", name)


@pytest.mark.parametrize("wanted", [True, False])
def test_generate_empty_file(files, store, oss, wanted):
    keys = {"object": "part", "writeMode": "append", "generateEmptyFile": wanted}
    files.run(files.source(""), ("osswriter", oss | keys)).ok()
    assert [store.read(name) for name in store.names()] == [b""] * wanted


def test_all_channels_write_a_single_object(files, store, oss):
    keys = oss | {
        "object": "d/all.csv",
        "writeSingleObject": True,
        "header": ["n"],
        "writeMode": "nonConflict",
    }
    store.write("d/all.csv.bak", b"other")
    for mode, count in [("nonConflict", 5), ("truncate", 20_000)]:
        reader = files.source("".join(f"{number}\n" for number in range(count)), splitSize=1024)
        files.run(reader, ("osswriter", keys | {"writeMode": mode}), channel=3).ok()
        header, *lines = store.read("d/all.csv").split()
        assert (header, sorted(map(int, lines))) == (b"n", list(range(count)))
    files.run(reader, ("osswriter", keys)).failed("exists already")
    files.check(reader, ("osswriter", keys | {"writeMode": "append"})).failed("needs writeMode")
    files.run(files.source(""), ("osswriter", keys | {"writeMode": "truncate"})).ok()
    assert store.names() == ["d/all.csv.bak"]


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_single_object_outlasts_a_run_that_died_or_hangs(files, store, oss, fate):
    store.write("all", b"old\n")
    writer = (
        "osswriter",
        oss | {"object": "all", "writeSingleObject": True, "writeMode": "truncate"},
    )
    content = job(*files.source("slow\n" * 100_000), *writer)
    content["core"] = {"transport": {"channel": {"speed": {"record": 1000}}}}
    running = files.sluice.start(content)
    wait_for(store.staged)
    running.process.send_signal(fate)
    assert store.read("all") == b"old\n"
    files.run(files.source("new\n"), writer).ok()
    assert (store.snapshot(), store.staged()) == ({"all": b"new\n"}, [])


def test_the_keys_reach_a_server_that_enforces_the_rules_of_oss(files):
    with oss_server.OssServer() as server:
        server.token = "token/of+STS=="
        keys = {
            "endpoint": server.endpoint,
            "bucket": oss_server.BUCKET,
            "accessId": oss_server.KEY_ID,
            "accessKey": oss_server.SECRET,
            "securityToken": server.token,
            "hadoopConfig": {"fs.oss.region": oss_server.REGION},
        }
        writer = keys | {
            "object": "d/part",
            "writeMode": "append",
            "encrypt": True,
            "blockSizeInMB": 1,
        }
        files.run(files.source(("x" * 99 + "\n") * 25_000), ("osswriter", writer)).ok()
        (begun,) = (request for request in server.requests if request.operation == "initiate")
        assert begun.headers["x-oss-server-side-encryption"] == "AES256"
        assert sum(request.operation == "part" for request in server.requests) == 3


def test_small_orc_files_are_left_out_on_request(files):
    files.run(files.records(ROWS, **TYPES), files.hive(fileType="orc", column=named(**TYPES))).ok()
    (files.out / "stump").write_bytes(b"ORC")
    keys = {"defaultFS": "file:///", "path": str(files.out), "fileType": "orc"}
    nowhere = "streamwriter", {"print": False}
    files.run(("hdfsreader", keys), nowhere).failed("stump")
    keys |= {"skipEmptyOrcFile": True, "orcFileEmptySize": 49}
    assert files.run(("hdfsreader", keys), nowhere).ok().report["read"] == len(ROWS)


def test_parquet_through_the_oss_plugins(files, store, oss):
    keys = {
        "object": "t/part",
        "writeMode": "append",
        "fileFormat": "parquet",
        "column": named(**TYPES),
    }
    files.run(files.records(ROWS, **TYPES), ("osswriter", oss | keys)).ok()
    assert store.ids() == list(range(len(ROWS)))
    files.run(("ossreader", oss | {"path": "/t", "fileFormat": "parquet"})).ok()
    assert files.rows() == ROWS
