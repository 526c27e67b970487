"""Each writer and each reader at the size of its benchmark, and at ten times that."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import broker
from change_cases import binlog_reader, load_logged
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
from harness import OUTPUT, ROOT, WORK, Cost, Target, run_once
from hbase_cases import TEXT
from workload import sql_text

KEPT = WORK / "kept"
NAMED = [{"name": name, "type": kind} for name, kind in TYPES.items()]
NUMBERED = [{"index": index, "type": "string"} for index in range(len(TYPES))]
# Given the servers' settings and a new name: a writer, and a reader of what it has written.
Plugins = Callable[[dict[str, str], str], list[Plugin]]
# Given the same and a file of rows: what each job costs that moves them.
Journey = Callable[[dict[str, str], str, Path], dict[str, Cost]]


@dataclass(frozen=True)
class Route:
    journey: Journey
    servers: tuple[str, ...] = ()
    share: int = 1
    """Where the server is slow to take them, the rows are divided by this."""


def files(file_type: str, place: dict[str, object]) -> list[Plugin]:
    both = {**place, "fileType": file_type, **(TEXT if file_type == "text" else {})}
    writer = {**both, "fileName": "rows", "writeMode": "append", "column": NAMED}
    return [("hdfswriter", writer), ("hdfsreader", {**both, "column": ["*"]})]


def write(source: Plugin, writer: Plugin) -> Cost:
    return run_once(job(writer[0], source, writer, lambda _: True))


def read_back(reader: Plugin, path: Path) -> Cost:
    check, _ = files("parquet", {"defaultFS": "file:///", "path": str(OUTPUT)})
    written = f"read_parquet({sql_text(OUTPUT / '[!._]*')})"
    in_zone = f"(SELECT * REPLACE (created + INTERVAL 8 HOUR AS created) FROM {written})"
    return run_once(job(reader[0], reader, check, same_rows(in_zone, path)), verify=True)


def there_and_back(plugins: Plugins) -> Journey:
    def journey(keys: dict[str, str], name: str, path: Path) -> dict[str, Cost]:
        writer, reader = plugins(keys, name)
        text = {**TEXT, "csvReaderConfig": {"useTextQualifier": False}}
        source: Plugin = "txtfilereader", {**text, "path": str(path), "column": NUMBERED}
        return {"write": write(source, writer), "read": read_back(reader, path)}

    return journey


def local(file_type: str) -> Route:
    def plugins(_: dict[str, str], name: str) -> list[Plugin]:
        return files(file_type, {"defaultFS": "file:///", "path": str(KEPT / name)})

    return Route(there_and_back(plugins))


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


def in_hive(keys: dict[str, str], name: str) -> list[Plugin]:
    columns = ", ".join(f"{column} {kind}" for column, kind in TYPES.items())
    create = f"CREATE TABLE {name} ({columns}) STORED AS PARQUET LOCATION {sql_text(KEPT / name)}"
    sql: list[str | Path] = [ROOT / "build" / "bin" / "sluice", "sql", "--catalog", keys["HMS_URI"]]
    subprocess.run([*sql, "-e", create], check=True, capture_output=True)
    table = {"table": f"default.{name}", "hadoopConf": [f"hive.metastore.uris={keys['HMS_URI']}"]}
    return [("hivewriter", table), ("hivereader", {**table, "column": list(TYPES)})]


def as_changes(keys: dict[str, str], name: str, path: Path) -> dict[str, Cost]:
    """One transaction goes from the binlog to Kafka, and from there to each writer of changes."""
    binlog = binlog_reader(keys["MYSQL_PORT"], name, load_logged(keys["MYSQL_PORT"], name, path))
    topic = {"bootstrapServers": keys["KAFKA_BOOTSTRAP"], "topic": name}
    costs = {"capture": write(binlog, ("kafkawriter", {**topic, "encoder": "canal-protobuf"}))}
    table = {
        "hbaseConfig": {"hbase.zookeeper.quorum": keys["TUNED_HBASE_ZOOKEEPER"]},
        "table": name,
    }
    targets: dict[str, list[Plugin]] = {
        "HBase": [
            ("hbase11xwriter", {**table, "mode": "changes", "family": "d", "createTable": True}),
            ("hbase11xreader", {**table, "column": [f"d:{column}" for column in TYPES]}),
        ]
    }
    for mode in ("changelog", "snapshot"):
        (plugin, settings), reader = in_hive(keys, f"{name}_{mode}")
        targets[mode] = [(plugin, {**settings, "mode": mode}), reader]
    for target, (writer, reader) in targets.items():
        start = {"groupId": f"{name}-{target}", "partitionInitSeekTo": "begin"}
        costs[target] = write(
            ("kafkareader", {**topic, **start, "decoder": "canal-protobuf"}), writer
        )
        read_back(reader, path)
    return costs


ROUTES = {
    "Text": local("text"),
    "ORC": local("orc"),
    "Parquet": local("parquet"),
    "Parquet on MinIO": Route(there_and_back(on_minio), ("minio",)),
    "ORC on HDFS": Route(there_and_back(on_hdfs), ("hdfs",)),
    "Hive": Route(there_and_back(in_hive), ("hive",)),
    "Kafka": Route(there_and_back(in_kafka), ("kafka",)),
    "PostgreSQL": Route(there_and_back(in_postgres), ("postgres",)),
    "MySQL": Route(there_and_back(in_mysql), ("mysql",), share=4),
    "HBase": Route(there_and_back(in_hbase), ("tuned-hbase",), share=4),
    "Changes": Route(as_changes, ("mysql", "kafka", "tuned-hbase", "hive"), share=4),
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


def tenfold(rows: int, _runs: int) -> Iterator[Target]:
    """Flat orders through each writer and back through its reader, and ten times as many"""
    print("| One run | User s | Kernel s | Peak MiB | Ten times: user s | Kernel s | Peak MiB |")
    print("|---|---|---|---|---|---|---|")
    for name, route in ROUTES.items():
        path = flat_file(max(rows // route.share, 1))
        with broker.serving(WORK / "services", *route.servers) as keys:
            once = route.journey(keys, "once", path)
            ten_times = route.journey(keys, "tenfold", ten_copies(path))
        shutil.rmtree(KEPT, ignore_errors=True)
        for side, small in once.items():
            large = ten_times[side]
            costs = [
                f"{it.user_seconds:.1f} | {it.cpu_seconds - it.user_seconds:.1f} | "
                f"{it.peak_mib:.0f}"
                for it in (small, large)
            ]
            print(f"| {name}, {side} | {' | '.join(costs)} |", flush=True)
            # The kernel's time depends on what a virtual machine charges for a larger page cache.
            growth = large.user_seconds / max(small.user_seconds, 0.001)
            yield Target(f"{name}, {side}: user CPU", growth, at_most=12)
            yield Target(f"{name}, {side}: memory", large.peak_mib / small.peak_mib, at_most=1.5)
