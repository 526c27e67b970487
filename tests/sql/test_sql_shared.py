"""The reference pipeline's SQL runs as it stands. SLUICE_SHARED names its folder."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support import orders
from support.lake import use_bucket

PIPELINES = Path(os.environ["SLUICE_SHARED"]).resolve() / "pipelines"


@pytest.fixture
def staged(sql, sluice, tmp_path):
    rows = orders.write(tmp_path / "in.jsonl", 500)
    variables = {"input": tmp_path / "in.jsonl", "path": sql.lake / "orders", "channels": 2}
    sluice.run(PIPELINES / "file-to-parquet.json", variables=variables).ok()
    return orders.by_id(rows)


def run_scripts(sql):
    sql.call("-f", PIPELINES / "tables.sql").ok()
    return sql.call("-f", PIPELINES / "staging-to-partitions.sql").ok()


def utc_time(row):
    return datetime.fromtimestamp(row["gmt_create"], UTC).replace(tzinfo=None)


def shown(row):
    time = str(utc_time(row) + timedelta(hours=8))
    return row | {"gmt_create": time, "dt": time[:10]}


@pytest.mark.parametrize("host_zone", ["UTC", "America/Los_Angeles"])
def test_spark_reads_the_same_rows_times_and_partitions(sql, spark, staged, host_zone):
    sql.env["TZ"] = host_zone
    log = run_scripts(sql).stderr
    assert "id is bigint in its files and int in the table" in log
    assert "sluice.epoch.unit" in log
    assert "GMT+8" in log
    assert sql.rows("SELECT * FROM orders_p ORDER BY id") == [shown(row) for row in staged]
    theirs = [row | {"dt": str(row["dt"])} for row in spark.read(sql.lake / "orders_p")]
    assert orders.by_id(theirs) == [shown(row) | {"gmt_create": utc_time(row)} for row in staged]


@pytest.mark.parametrize("scheme", ["oss", "s3", "s3a"])
def test_on_the_object_store(sql, minio, bucket, staged, scheme):
    for path in (sql.lake / "orders").glob("*.parquet"):
        minio.client.upload_file(str(path), bucket, f"lake/orders/{path.name}")
    use_bucket(sql, minio, bucket, scheme)
    run_scripts(sql)
    assert sql.rows("SELECT * FROM orders_p ORDER BY id") == [shown(row) for row in staged]


def test_an_unwritten_staging_table_gives_a_warning_and_no_file(sql):
    assert "never been written" in run_scripts(sql).stderr
    assert not list(sql.lake.rglob("*.parquet"))
