"""Job files that were written elsewhere run as they stand. SLUICE_SHARED names their folder."""

import json
import os
import re
import uuid
from decimal import Decimal
from pathlib import Path

import pytest

from support import orders, window

SHARED = Path(os.environ["SLUICE_SHARED"]).resolve()
MAIN_JOB = SHARED / "corpus" / "datax-jobs" / "kafka-to-hdfs-oss-nested-parquet.json"


@pytest.fixture(scope="module")
def main_job_rows(kafka):
    """Fills the very topic that the job names."""
    topic = json.loads(MAIN_JOB.read_text())["job"]["content"][0]["reader"]["parameter"]["topic"]
    yield window.fill_topic(kafka, topic)[1]
    kafka.admin.delete_topics([topic])[topic].result()


@pytest.fixture(scope="module")
def main_job_bucket(minio):
    bucket = minio.create_bucket("test-bucket")
    yield bucket
    for key in minio.keys(bucket):
        minio.client.delete_object(Bucket=bucket, Key=key)
    minio.client.delete_bucket(Bucket=bucket)


def with_values(text, values):
    """Replace the values of these keys in the job's text, and no other byte."""
    for key, value in values.items():
        text, count = re.subn(f'(?<="{re.escape(key)}": ")[^"]*', value, text)
        assert count == 1, key
    return text


@pytest.mark.uses("spark")  # One worker takes every turn, since the job names its topic and bucket.
def test_the_main_job_copies_exactly_its_window(
    sluice, kafka, minio, main_job_rows, main_job_bucket, read_parquet, tmp_path
):
    """Each reader's turn runs the job again on the same target, which must not add rows."""
    addresses_paths_and_secrets = {
        # The job turns host-name checking off, and this address needs that.
        "server": kafka.env["KAFKA_SASL_SSL_WRONG_HOST_BOOTSTRAP"],
        "java.security.auth.login.config": kafka.env["KAFKA_JAAS_FILE"],
        "ssl.truststore.location": kafka.env["KAFKA_TRUSTSTORE_JKS"],
        "ssl.truststore.password": kafka.env["KAFKA_STORE_PASSWORD"],
        "fs.oss.endpoint": minio.virtual_host_endpoint,
        "fs.oss.accessKeyId": minio.access_key,
        "fs.oss.accessKeySecret": minio.secret_key,
    }
    sluice.run(with_values(MAIN_JOB.read_text(), addresses_paths_and_secrets)).ok()
    target = minio.download(main_job_bucket, "datasets/oss_demo/kpt/", tmp_path)
    assert orders.by_id(read_parquet(target)) == main_job_rows


def test_kafka_to_staging(sluice, kafka, read_parquet, tmp_path):
    topic, rows = window.fill_topic(kafka)
    variables = {"kafka": kafka.bootstrap, "topic": topic, "begin": window.BEGIN, "end": window.END}
    variables |= {"fs": "file:///", "root": tmp_path}
    result = sluice.run(SHARED / "pipelines" / "kafka-to-staging.json", variables=variables).ok()
    assert result.report["written"] == len(rows)
    assert orders.by_id(read_parquet(tmp_path / "orders")) == rows


@pytest.mark.parametrize("channels", [1, 3])
def test_file_to_parquet(sluice, channels, read_parquet, tmp_path):
    rows = orders.write(tmp_path / "orders.jsonl", 20_000)
    variables = {"input": tmp_path / "orders.jsonl", "path": tmp_path / "out", "channels": channels}
    result = sluice.run(SHARED / "pipelines" / "file-to-parquet.json", variables=variables).ok()
    assert result.report["written"] == len(rows)
    assert orders.by_id(read_parquet(tmp_path / "out")) == rows


def test_mysql_to_hive(sluice, sql, mysql, kafka, hbase, hive, spark):
    db = f"shop_{uuid.uuid4().hex[:12]}"
    mysql.sql(f"CREATE DATABASE {db}")
    sql.catalog = hive.uri
    sql(f"""CREATE DATABASE {db}; CREATE TABLE {db}.orders (id bigint, buyer string,
        amount decimal(9,2)) PARTITIONED BY (dt string) STORED AS ORC LOCATION '{sql.lake}'""")
    variables = {"db": db, "dt": "2019-05-01", "zookeeper": hbase.zookeeper, "metastore": hive.uri}
    variables |= {"mysql_port": mysql.port, "kafka": kafka.bootstrap, "topic": db}
    first = """CREATE TABLE order_0 (id bigint PRIMARY KEY, buyer text, amount decimal(9,2));
        CREATE TABLE order_1 LIKE order_0; INSERT INTO order_0 VALUES (1, 'a', 1.5), (2, '', 0)"""
    second = """INSERT INTO order_1 VALUES (3, '买家', NULL), (4, 'd', 4);
        DELETE FROM order_0 LIMIT 1; UPDATE order_1 SET id = 5, buyer = NULL WHERE id = 4"""
    for script in [first, second]:
        mysql.sql(*script.split(";"), database=db)
        for name in ["binlog-to-kafka", "kafka-to-hbase", "hbase-to-hive"]:
            sluice.run(SHARED / "pipelines" / f"{name}.json", variables=variables).ok()
        shards = mysql.sql("TABLE order_0 UNION TABLE order_1 ORDER BY id", database=db)
        found = spark.sql(f"SELECT id, buyer, amount FROM {db}.orders ORDER BY id")
        assert found == [list(row) for row in shards]


def test_hbase_to_hive(sluice, sql, hbase, hive, hdfs, spark):
    db = f"shop_{uuid.uuid4().hex[:12]}"
    table = hbase.create_table(name=f"{db}_changes", splits=[f"{db}.order_0.2"])
    keys = ["order_0.1", "order_0.2", "order_1.3", "order_10.4", "order_item.5"]
    cells = [(key, "d:id", key[-1]) for key in keys] + [("order_0.1", "d:amount", "1.50")]
    hbase.put(table, [(f"{db}.{key}", *rest) for key, *rest in [*cells, (keys[1], "d:buyer", "")]])
    sql.catalog, env = hive.uri, {"HADOOP_CONF_DIR": hdfs.conf}
    sql(f"""CREATE DATABASE {db}; CREATE TABLE {db}.orders (id bigint, buyer string,
        amount decimal(9,2)) PARTITIONED BY (dt string) STORED AS ORC LOCATION '{hdfs.uri}/{db}'""")
    variables = {"db": db, "dt": "2019-05-01", "zookeeper": hbase.zookeeper, "metastore": hive.uri}
    for _ in range(2):
        sluice.run(SHARED / "pipelines" / "hbase-to-hive.json", variables=variables, env=env).ok()
    rows = [[1, None, Decimal("1.50")], [2, "", None], [3, None, None]]
    assert spark.sql(f"SELECT * FROM {db}.orders ORDER BY id") == [[*r, "2019-05-01"] for r in rows]
