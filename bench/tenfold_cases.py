"""Each writer and each reader at the size of its benchmark, and at ten times that."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import broker
from database_cases import (
    ACCOUNT,
    TYPES,
    Plugin,
    definition,
    flat_file,
    job,
    mysql_client,
    psql_client,
    query,
    read_text,
    same_rows,
)
from harness import OUTPUT, WORK, Cost, Target, run_once
from hbase_cases import TEXT
from workload import sql_text

KEPT = WORK / "kept"
NAMED = [{"name": name, "type": kind} for name, kind in TYPES.items()]
NUMBERED = [{"index": index, "type": "string"} for index in range(len(TYPES))]
# Given the servers' settings and a new name: a writer, and a reader of what it has written.
Plugins = Callable[[dict[str, str], str], list[Plugin]]


@dataclass(frozen=True)
class Route:
    plugins: Plugins
    servers: tuple[str, ...] = ()
    share: int = 1
    """Where the server is slow to take them, the rows are divided by this."""


def files(file_type: str, place: dict[str, object]) -> list[Plugin]:
    both = {**place, "fileType": file_type, **(TEXT if file_type == "text" else {})}
    writer = {**both, "fileName": "rows", "writeMode": "append", "column": NAMED}
    return [("hdfswriter", writer), ("hdfsreader", {**both, "column": ["*"]})]


def local(file_type: str) -> Route:
    def plugins(_: dict[str, str], name: str) -> list[Plugin]:
        return files(file_type, {"defaultFS": "file:///", "path": str(KEPT / name)})

    return Route(plugins)


def on_minio(keys: dict[str, str], name: str) -> list[Plugin]:
    broker.s3_client(keys).create_bucket(Bucket=name)
    store = {"defaultFS": f"s3://{name}", "hadoopConfig": broker.s3_config(keys)}
    return files("parquet", {**store, "path": "/rows"})


def on_hdfs(keys: dict[str, str], name: str) -> list[Plugin]:
    active = keys["HDFS_HTTP_ADDRESSES"].split(",")[0]
    cluster = {"defaultFS": f"webhdfs://{active}", "hdfsUsername": "hdfs"}
    return files("orc", {**cluster, "path": f"/tmp/{name}"})


def in_kafka(keys: dict[str, str], name: str) -> list[Plugin]:
    topic = {"bootstrapServers": keys["KAFKA_BOOTSTRAP"], "topic": name, "column": list(TYPES)}
    return [
        ("kafkawriter", {**topic, "writeMode": "json", "noTopicCreate": True}),
        ("kafkareader", {**topic, "groupId": name, "partitionInitSeekTo": "begin"}),
    ]


def in_database(kind: str, url: str, table: str) -> list[Plugin]:
    both = {**ACCOUNT, "column": ["*"]}
    return [
        (f"{kind}writer", {**both, "connection": [{"jdbcUrl": url, "table": [table]}]}),
        (f"{kind}reader", {**both, "connection": [{"jdbcUrl": [url], "table": [table]}]}),
    ]


def in_mysql(keys: dict[str, str], name: str) -> list[Plugin]:
    create = f"CREATE TABLE {name} ({definition('datetime')}, PRIMARY KEY (id))"
    subprocess.run([*mysql_client(keys["MYSQL_PORT"]), create], check=True)
    url = f"jdbc:mysql://127.0.0.1:{keys['MYSQL_PORT']}/sluice?useSSL=false"
    return in_database("mysql", url, name)


def in_postgres(keys: dict[str, str], name: str) -> list[Plugin]:
    url, psql = psql_client(keys["POSTGRES_PORT"])
    subprocess.run([*psql, "-c", f"CREATE TABLE {name} ({definition('timestamp')})"], check=True)
    return in_database("postgresql", f"jdbc:{url}", name)


def in_hbase(keys: dict[str, str], name: str) -> list[Plugin]:
    table = {
        "hbaseConfig": {"hbase.zookeeper.quorum": keys["TUNED_HBASE_ZOOKEEPER"]},
        "table": name,
    }
    cells = [{"index": index, "name": f"d:{each}"} for index, each in enumerate(TYPES)][1:]
    puts = {"rowkeyColumn": [{"index": 0}], "column": cells, "walFlag": True, "createTable": True}
    return [
        ("hbase11xwriter", {**table, **puts}),
        ("hbase11xreader", {**table, "column": ["rowkey", *(cell["name"] for cell in cells)]}),
    ]


ROUTES = {
    "Text": local("text"),
    "ORC": local("orc"),
    "Parquet": local("parquet"),
    "Parquet on MinIO": Route(on_minio, ("minio",)),
    "ORC on HDFS": Route(on_hdfs, ("hdfs",)),
    "Kafka": Route(in_kafka, ("kafka",)),
    "PostgreSQL": Route(in_postgres, ("postgres",)),
    "MySQL": Route(in_mysql, ("mysql",), share=4),
    "HBase": Route(in_hbase, ("tuned-hbase",), share=4),
}


def ten_copies(path: Path) -> Path:
    """Each has ids of its own."""
    copies = path.with_suffix(".tenfold")
    if not copies.exists():
        draft = path.with_suffix(".draft")
        for_each = "SELECT * REPLACE (id + {} * 10000000000 AS id) FROM rows"
        all_ten = " UNION ALL ".join(map(for_each.format, range(10)))
        query(
            f"CREATE VIEW rows AS FROM {read_text(path)}; COPY ({all_ten}) TO {sql_text(draft)}"
            " (FORMAT csv, DELIMITER '\t', QUOTE '', HEADER false)"
        )
        draft.rename(copies)
    return copies


def there_and_back(plugins: list[Plugin], path: Path) -> list[Cost]:
    writer, reader = plugins
    text = {**TEXT, "csvReaderConfig": {"useTextQualifier": False}}
    source: Plugin = "txtfilereader", {**text, "path": str(path), "column": NUMBERED}
    check, _ = files("parquet", {"defaultFS": "file:///", "path": str(OUTPUT)})
    written = f"read_parquet({sql_text(OUTPUT / '[!._]*')})"
    in_zone = f"(SELECT * REPLACE (created + INTERVAL 8 HOUR AS created) FROM {written})"
    return [
        run_once(job(writer[0], source, writer, lambda _: True)),
        run_once(job(reader[0], reader, check, same_rows(in_zone, path)), verify=True),
    ]


def tenfold(rows: int, _runs: int) -> Iterator[Target]:
    """Flat orders through each writer and back through its reader, and ten times as many"""
    print("| One run | User s | Kernel s | Peak MiB | Ten times: user s | Kernel s | Peak MiB |")
    print("|---|---|---|---|---|---|---|")
    for name, route in ROUTES.items():
        path = flat_file(max(rows // route.share, 1))
        with broker.serving(WORK / "services", *route.servers) as keys:
            once = there_and_back(route.plugins(keys, "once"), path)
            ten_times = there_and_back(route.plugins(keys, "tenfold"), ten_copies(path))
        shutil.rmtree(KEPT, ignore_errors=True)
        for side, small, large in zip(("write", "read"), once, ten_times, strict=True):
            costs = [
                f"{it.user_seconds:.1f} | {it.cpu_seconds - it.user_seconds:.1f} | "
                f"{it.peak_mib:.0f}"
                for it in (small, large)
            ]
            print(f"| {name}, {side} | {' | '.join(costs)} |", flush=True)
            # The kernel's time depends on what a virtual machine charges for a larger page cache.
            growth = large.user_seconds / small.user_seconds
            yield Target(f"{name}, {side}: user CPU", growth, at_most=12)
            yield Target(f"{name}, {side}: memory", large.peak_mib / small.peak_mib, at_most=1.5)
