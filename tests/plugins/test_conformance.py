"""Every built-in connector passes the suite that outside authors get, and a bad one fails it."""

import uuid

import pytest

from support.changes import Pipeline
from support.file_jobs import named, oss_keys
from support.plugins import make

COLUMNS = named(id="bigint", text="string")
ALL = {"atomic": True, "remembersRuns": True}
AS_IT_GOES = {"a failed run shows nothing"}
IN_STAGES = "repeated tasks add no row"


def skipped(verdicts):
    assert len(verdicts) in (6, 13)
    return {check for check, verdict in verdicts.items() if verdict != "ok"}


def test_txtfile(kit, tmp_path):
    place = {"path": str(tmp_path / "out"), "fileFormat": "csv"}
    writer = place | {"fileName": "part", "writeMode": "append"}
    assert not skipped(kit.conformance(("txtfilereader", place), ("txtfilewriter", writer), **ALL))


def test_oss(kit, minio, bucket):
    store = oss_keys(minio, bucket) | {"fileFormat": "json"}
    reader = store | {"object": ["out/part*"], "column": ["id", "text"]}
    writer = store | {"object": "out/part", "writeMode": "append"}
    assert not skipped(kit.conformance(("ossreader", reader), ("osswriter", writer), **ALL))


def test_hdfs(kit, hdfs):
    place = {"defaultFS": "hdfs://lake", "hadoopConfig": hdfs.ha_config(), "fileType": "orc"}
    place["path"] = f"/{uuid.uuid4().hex}"
    writer = place | {"fileName": "part", "writeMode": "append", "column": COLUMNS}
    reader = place | {"column": ["*"]}
    assert not skipped(kit.conformance(("hdfsreader", reader), ("hdfswriter", writer), **ALL))


@pytest.mark.parametrize("metastore", [False, pytest.param(True, marks=pytest.mark.uses("hive"))])
def test_hive(kit, sql, request, metastore):
    name = f"t{uuid.uuid4().hex}"
    sql.catalog = request.getfixturevalue("hive").uri if metastore else sql.catalog
    sql(
        f"CREATE EXTERNAL TABLE {name} (id bigint, text string) PARTITIONED BY (dt string) "
        "STORED AS PARQUET LOCATION '${lake}/t'"
    )
    table = {"catalog": str(sql.catalog), "database": "default", "table": name}
    reader, writer = table | {"column": ["id", "text"]}, table | {"partition": "dt=1"}
    assert not skipped(kit.conformance(("hivereader", reader), ("hivewriter", writer), **ALL))


@pytest.mark.uses("mysql", "postgres")
@pytest.mark.parametrize("name", ["mysql", "postgres"])
def test_databases(kit, request, name):
    database = request.getfixturevalue(name)
    table = database.create_table("id bigint, text varchar(99)")
    verdicts = kit.conformance(
        database.reader(table, splitPk="id"), database.writer(table), remembersRuns=True
    )
    assert skipped(verdicts) == AS_IT_GOES | {IN_STAGES}


def test_hbase(kit, hbase):
    place = {"hbaseConfig": hbase.config, "table": hbase.create_table(), "mode": "normal"}
    text = {"name": "d:text", "type": "string"}
    key = [{"index": 0, "type": "string"}]
    writer = place | {"rowkeyColumn": key, "column": [text | {"index": 1}]}
    reader = place | {"column": [{"name": "rowkey", "type": "string"}, text]}
    verdicts = kit.conformance(
        ("hbase11xreader", reader), ("hbase11xwriter", writer), remembersRuns=True
    )
    assert skipped(verdicts) == AS_IT_GOES


def test_kafka(kit, kafka):
    place = {"server": kafka.bootstrap, "topic": kafka.create_topic(3)}
    reader = place | {"column": ["id", "text"], "beginOffset": "seekToBeginning"}
    writer = place | {"writeMode": "json"}
    verdicts = kit.conformance(("kafkareader", reader), ("kafkawriter", writer), remembersRuns=True)
    assert skipped(verdicts) == AS_IT_GOES | {IN_STAGES}


def test_binlog(kit, sluice, sql, kafka, mysql):
    pipeline = Pipeline(sluice, sql, kafka, mysql)
    pipeline.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3), (4)")
    # A snapshot bears its own time. A change that does not fit fails the run: left out, it would
    # leave a stale row.
    never_dirty = "values that do not fit are dirty"
    verdicts = kit.conformance(pipeline.binlog(), varying=["time", "version"], skip=[never_dirty])
    assert skipped(verdicts) == {never_dirty, "stages change no row"}


def test_stream(kit, tmp_path):
    constant = {"sliceRecordCount": 9, "column": [{"type": "long", "value": 7}]}
    per_channel = ["channels change no row"]
    assert skipped(kit.conformance(("streamreader", constant), skip=per_channel)) == {*per_channel}
    writer = {"path": str(tmp_path), "fileName": "rows"}
    reader = {"path": str(tmp_path / "rows"), "fieldDelimiter": "\t"}
    reader["csvReaderConfig"] = {"useTextQualifier": False}
    verdicts = kit.conformance(("txtfilereader", reader), ("streamwriter", writer), **ALL)
    assert skipped(verdicts) == {IN_STAGES}


@pytest.mark.parametrize(
    ("right", "wrong", "check"),
    [
        ("begin += step", "begin += step + 1", "channels change no row"),
        (
            "SL_TRY(\n            sl_collect_dirty(",
            "(void)(\n            sl_ignore(",
            "values that do not fit are dirty",
        ),
    ],
)
def test_the_suite_finds_a_reader_that_loses_rows(kit, right, wrong, check):
    source = kit.new("badreader") / "badreader.c"
    assert right in source.read_text()
    source.write_text("#define sl_ignore(...) 0\n" + source.read_text().replace(right, wrong))
    make(source.parent)
    assert kit.conformance(("badreader", {"text": "x"}), code=1)[check] == "FAILED"


def test_the_suite_finds_a_writer_that_shows_a_failed_run(kit, tmp_path):
    source = kit.new("badwriter") / "badwriter.c"
    source.write_text(source.read_text().replace("task->file && !task->finished", "false"))
    make(source.parent)
    reader = {"path": str(tmp_path / "out"), "fileFormat": "json", "column": ["id", "text"]}
    writer = ("badwriter", {"path": reader["path"]})
    verdicts = kit.conformance(("txtfilereader", reader), writer, code=1, atomic=True)
    assert verdicts["a failed run shows nothing"] == "FAILED"
