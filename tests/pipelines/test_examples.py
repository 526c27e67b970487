"""Every job in examples/ runs, and each reader finds exactly its rows."""

from datetime import datetime
from decimal import Decimal

import pytest

from support import ROOT, orders, window

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def source(kafka):
    """The variables that select the window, and its rows."""
    topic, rows = window.fill_topic(kafka)
    return {"topic": topic, "begin": window.BEGIN, "end": window.END}, rows


def test_file_to_parquet(sluice, read_parquet, tmp_path):
    rows = orders.write(tmp_path / "orders.jsonl", 3000)
    variables = {"input": tmp_path / "orders.jsonl", "path": tmp_path / "out"}
    sluice.run(EXAMPLES / "file-to-parquet.json", variables=variables).ok()
    assert orders.by_id(read_parquet(tmp_path / "out")) == rows


def test_csv_to_parquet(sluice, read_parquet, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "id,name,created,channel,items,amount,weight,tags,buyer_id,buyer\n"
        '1,"a,b",2019-05-01 08:00:00,app,2,1.50,0.25,,3,中\n'
    )
    variables = {"input": tmp_path / "orders.csv", "path": tmp_path / "out"}
    sluice.run(EXAMPLES / "csv-to-parquet.json", variables=variables).ok()
    (row,) = read_parquet(tmp_path / "out")
    values = [1, "a,b", datetime(2019, 5, 1, 8), "app", 2, Decimal("1.50"), 0.25, None, 3, "中"]
    assert list(row.values()) == values


def test_kafka_to_parquet(sluice, kafka, source, read_parquet, tmp_path):
    selection, rows = source
    variables = selection | {"kafka": kafka.bootstrap, "path": tmp_path}
    sluice.run(EXAMPLES / "kafka-to-parquet.json", variables=variables).ok()
    assert orders.by_id(read_parquet(tmp_path)) == rows


def test_kafka_sasl_to_oss(sluice, kafka, source, minio, bucket, read_parquet, tmp_path):
    selection, rows = source
    minio.client.put_object(Bucket=bucket, Key="lake/orders/orders__earlier", Body=b"replaced")
    variables = selection | {
        "kafka": kafka.env["KAFKA_SASL_SSL_BOOTSTRAP"],
        "jaas": kafka.env["KAFKA_JAAS_FILE"],
        "truststore": kafka.env["KAFKA_TRUSTSTORE_JKS"],
        "truststore_password": kafka.env["KAFKA_STORE_PASSWORD"],
        "endpoint": minio.virtual_host_endpoint,
        "access_key": minio.access_key,
        "secret_key": minio.secret_key,
        "bucket": bucket,
        "path": "/lake/orders",
    }
    result = sluice.run(EXAMPLES / "kafka-sasl-to-oss.json", variables=variables).ok()

    assert orders.by_id(read_parquet(minio.download(bucket, "lake/orders/", tmp_path))) == rows
    counts = [result.report[key] for key in ("read", "written", "dirty")]
    assert counts == [len(rows), len(rows), 0]
    secrets = [
        kafka.env["KAFKA_PLAIN_PASSWORD"],
        kafka.env["KAFKA_STORE_PASSWORD"],
        minio.secret_key,
    ]
    assert not [secret for secret in secrets if secret in f"{result.output}{result.report}"]
