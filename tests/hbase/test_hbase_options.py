"""What `check` says of a job, without a server."""

import pytest
from hbase_jobs import reader, span, table_reader, writer

CONFIG = {"hbase.zookeeper.quorum": "127.0.0.1"}
VERSIONS = {"mode": "multiVersionFixedColumn", "maxVersion": -1}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"hbaseConfig": {}}, "hbase.zookeeper.quorum is not set"),
        ({"hbaseConfig": {"hbase.zookeeper.quorum": "a;b"}}, "put commas between hosts"),
        ({"hbaseConfig": CONFIG | {"hbase.rpc.timeout": "soon"}}, "hbase.rpc.timeout"),
        ({"hbaseConfig": CONFIG | {"hbase.security.authentication": "kerberos"}}, "hbase/_HOST"),
        ({"haveKerberos": True}, "needs kerberosKeytabFilePath"),
        ({"table": "a,b"}, "not the name of an HBase table"),
        ({"table": ""}, "either table or tableConfig"),
        ({"table": "t_{date}"}, "needs a value for date"),
        ({"range": span("{date}.", ""), "date": ""}, "needs a value for date"),
        ({"encoding": "klingon"}, "unknown character set"),
        ({"range": span("9", "10")}, "10 comes before 9"),
        ({"range": span(r"\xZ", "", isBinaryRowkey=True)}, "two hexadecimal digits"),
        ({"column": ["d"]}, "not family:qualifier"),
        ({"column": ["a:b:c"]}, "not family:qualifier"),
        ({"column": [{"type": "long"}]}, "a name or a value"),
        ({"column": [{"type": "long", "value": "x"}]}, "constant does not fit"),
        ({"maxVersion": 2}, "maxVersion goes with"),
        ({"mode": "multiVersionFixedColumn"}, "needs maxVersion"),
        (VERSIONS | {"column": ["d:v"]}, "must list rowkey"),
        (VERSIONS | {"column": ["rowkey", {"value": "c"}]}, "takes no constants"),
    ],
)
def test_reader_errors(files, keys, words):
    name, usual = reader(CONFIG, "t", "rowkey", "d:v")
    files.check((name, usual | keys)).failed(words)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mode": "multiVersion"}, "normal"),
        ({"rowkeyColumn": [{"index": -1, "value": "c"}]}, "only constants"),
        ({"rowkeyColumn": [{"index": 0}, {"index": -1}]}, "needs a value"),
        ({"rowkeySeparator": "::"}, "one ASCII character"),
        ({"column": [{"index": 2, "name": "d:v"}]}, "records have 2 columns"),
        ({"column": [{"index": 1, "name": "d:v"}] * 2}, "d:v twice"),
        ({"column": [{"index": 1, "name": "d:v", "type": "date"}]}, "string"),
        ({"versionColumn": {"index": -1, "value": "-5"}}, "0 or more"),
    ],
)
def test_writer_errors(files, keys, words):
    source = files.records([], k="string", v="string")
    files.check(source, writer(CONFIG, "t", "d:v", **keys)).failed(words)


@pytest.mark.parametrize(
    ("flag", "words"), [(False, "loses rows"), ("", "walFlag is not set"), (True, None)]
)
def test_a_job_is_warned_about_the_log(files, flag, words):
    source = files.records([], k="string", v="string")
    output = files.check(source, writer(CONFIG, "t", "d:v", walFlag=flag)).ok().output
    assert words in output if words else "walFlag" not in output


def test_keys_without_effect_are_named(files):
    config = CONFIG | {"hbase.rootdir": "hdfs:///hbase"}
    source = table_reader(config, [{"table": "t"}], "d:v", date="2019-05-01", scanBatchSize=9)
    output = files.check(source).ok().output
    for key in ["hbase.rootdir", "date", "scanBatchSize"]:
        assert f"{key} has no effect" in output
