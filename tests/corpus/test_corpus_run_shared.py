"""Published jobs of each shape on real servers, with only addresses, paths and secrets replaced.

The job from Kafka to OSS is in tests/pipelines.
"""

import bz2
import gzip
import io
import json
import socket
import uuid
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from published import Job
from pyarrow import orc

from servers.jvm import write_site

WHEN = datetime.fromisoformat("2023-11-15 10:00:00")  # Inside the jobs' windows, in any zone.
ALL_TYPES = "1,2,3,4,0.5,1.25,a,b,c,true,2024-01-02,2024-01-02 03:04:05"
ALL_VALUES = [1, 2, 3, 4, 0.5, 1.25, "a", "b", "c", True, date(2024, 1, 2)]
ALL_VALUES += [datetime.fromisoformat("2024-01-02 03:04:05")]


class Stage:
    """One job, pointed at our servers step by step. It runs only when no other address is left."""

    def __init__(self, sluice, name):
        self.sluice, self.job = sluice, Job(name)
        self.own, self.env = set(), {}
        self.unique = f"t_{uuid.uuid4().hex[:12]}"

    def on_database(self, server):
        """A new database stands for each that the job names."""
        address = f"127.0.0.1:{server.port}"
        server.sql(f"CREATE DATABASE {self.unique}")
        self.server = server
        self.job.replace(r"127\.0\.0\.1:(330[67]|5432)", address)
        self.job.replace(r'(jdbc:\w+://)127\.0\.0\.1"', rf'\g<1>{address}"')
        self.job.replace(rf"({address}|\$\{{host_port\}})/\w+", rf"\1/{self.unique}")
        self.job.set(username="sluice", password="sluice")
        self.own.add(address)
        return self

    def sql(self, *statements):
        return self.server.sql(*statements, database=self.unique)

    def table(self, name, columns, *rows):
        with self.server.connect(self.unique) as session, session.cursor() as cursor:
            cursor.execute(f"CREATE TABLE {name} ({columns})")
            if rows:
                marks = ", ".join(["%s"] * len(rows[0]))
                cursor.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    def on_hdfs(self, hdfs):
        self.hdfs, uri = hdfs, hdfs.uri
        self.job.replace(r"hdfs://127\.0\.0\.1:\d+", uri).below(f"/{self.unique}")
        self.own.add(uri.removeprefix("hdfs://"))
        self.env["HADOOP_CONF_DIR"] = hdfs.conf
        return self

    def with_name_service(self, service, nodes):
        """As on a cluster's gateway, the site file has the HTTP addresses."""
        entries = "".join(
            f"<property><name>dfs.namenode.http-address.{service}.{node}</name>"
            f"<value>{self.hdfs.http_addresses[0]}</value></property>"
            for node in nodes
        )
        site = self.sluice.folder / "hdfs-site.xml"
        site.write_text(f"<configuration>{entries}</configuration>")
        self.env["HADOOP_CONF_DIR"] = str(site.parent)

    def put(self, path, content):
        self.hdfs.write(f"/{self.unique}{path}", content)

    def written(self):
        """The content of each file that the run published on HDFS."""
        urls = [file["url"] for file in self.result.report["files"]]
        return [self.hdfs.read(url[url.index(f"/{self.unique}/") :]) for url in urls]

    def lines(self, unpack=bytes):
        return sorted(b"".join(map(unpack, self.written())).decode().split("\n")[:-1])

    def on_kafka(self, kafka):
        self.topic = kafka.create_topic()
        self.job.set(bootstrapServers=kafka.bootstrap, topic=self.topic)
        self.own.add(kafka.bootstrap)
        return self

    def on_hbase(self, hbase, families, **table):
        self.job.replace(r"127\.0\.0\.1", hbase.zookeeper)
        self.job.set(table=hbase.create_table(families, name=self.unique, **table))
        self.own.add(hbase.zookeeper)
        return self

    def run(self):
        assert self.job.addresses() <= self.own
        self.result = self.sluice.run(self.job.text, variables=self.job.variables, env=self.env)
        assert self.result.ok().report["dirty"] == 0, self.result.output
        return self.result

    def printed(self):
        return sorted(line for line in self.run().stdout.splitlines() if "\t" in line)


@pytest.fixture
def stage(sluice):
    return lambda name: Stage(sluice, name)


def typed(names, kind="varchar(40)"):
    return ", ".join(f"{name} {kind}" for name in names.split())


def writer_columns(text):
    return json.loads(text)["job"]["content"][0]["writer"]["parameter"]["column"]


def orc_rows(content):
    return [list(row.values()) for row in orc.read_table(io.BytesIO(content)).to_pylist()]


def test_mysql_to_gzipped_text(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-ods-gzip").on_database(mysql).on_hdfs(hdfs)
    names, times = "activity_name activity_type activity_desc", "start_time end_time create_time"
    row = (1, "双十一", "3101", "", WHEN, WHEN, None)
    job.table("activity_info", f"id bigint, {typed(names)}, {typed(times, 'datetime')}", row)
    job.run()
    assert job.lines(gzip.decompress) == [f"1\t双十一\t3101\t\t{WHEN}\t{WHEN}\t"]


def test_mysql_split_by_key(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-splitpk-gzip").on_database(mysql).on_hdfs(hdfs)
    rows = [(number, f"film {number}", "x") for number in range(1000)]
    job.table("film", "film_id smallint unsigned PRIMARY KEY, title text, description text", *rows)
    job.run()
    assert job.lines(gzip.decompress) == sorted("\t".join(map(str, row)) for row in rows)


def test_mysql_with_a_raw_delimiter_and_no_database(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-raw-ctrl-a-bzip2").on_database(mysql).on_hdfs(hdfs)
    job.job.replace(r"from tms\.", f"from {job.unique}.")
    names = [column.split("'")[0] for column in job.job.text.split("'name':'")[1:]]
    row = ["2999-01-01 00:00:00" if name == "modify_time" else "a\r\nb" for name in names]
    job.table("t_bse_consignor_address_contact_relation", typed(" ".join(names)), row)
    job.run()
    assert job.lines(bz2.decompress) == ["\x01".join(row).replace("\r\n", "")]


def test_mysql_to_a_partition(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-partition-var").on_database(mysql).on_hdfs(hdfs)
    rows = [(*"abcd", WHEN, WHEN), (*"efgh", "2020-01-01", WHEN)]
    job.table(
        "test_order", f"{typed('a b c d')}, updateTime datetime, operationDate datetime", *rows
    )
    assert "/test_order/dt=2024-01-01/test_order__" in job.run().report["files"][0]["url"]
    assert job.lines() == [f"a,b,c,d,{WHEN},{WHEN}"]


def test_variables_that_hold_json_and_a_name_service(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-vars-as-json").on_database(mysql).on_hdfs(hdfs)
    job.job.replace(r"127\.0\.0\.1:8020", hdfs.uri.removeprefix("hdfs://"))
    job.with_name_service("nameservice1", ["nn1", "nn2"])
    job.table("t_demo", "id int, name text", (0, "a"), (1, "b"))
    job.run()
    assert job.lines(gzip.decompress) == ["1\tb"]


def test_mysql_to_parquet_with_bare_variables(stage, mysql, hdfs):
    job = stage("mysql-to-hdfs-parquet-bare-vars-core").on_database(mysql).on_hdfs(hdfs)
    job.job.replace(":8020", f":{hdfs.uri.rpartition(':')[2]}")
    nodes = dict.fromkeys(["host01", "host02", "host03"], "127.0.0.1")
    job.job.variables |= nodes | {"database_name": job.unique}
    job.own.add("127.0.0.1")
    job.with_name_service("ns1", ["127.0.0.1"])
    amounts = typed("balance cash bonus_pure compen coupon bonus invest orderrow", "decimal(9,2)")
    job.table("t_demo", f"advertiser_id int, {amounts}, ts datetime", (7, *["1.50"] * 8, WHEN))
    job.run()
    (row,) = pq.read_table(io.BytesIO(*job.written())).to_pylist()
    assert list(row.values()) == ["7", *["1.50"] * 8, str(WHEN)]


def test_mysql_to_a_local_file(stage, mysql, tmp_path):
    job = stage("mysql-to-txtfile-windows-path").on_database(mysql)
    job.job.below(tmp_path)
    readings = typed("A5STD L2RIS014MD L2VVP003SM5 D1RIS001MD D1KRT003EU", "double")
    job.table("device", f"time datetime, {readings}", (WHEN, 0.5, 1.25, -2.5, None, 7.75))
    job.run()
    (file,) = (tmp_path / "D:" / "下载").iterdir()
    assert file.read_text() == "2023-11-15,0.5,1.25,-2.5,null,7.75\n"


def test_mysql_after_two_bad_addresses(stage, mysql):
    job = stage("mysql-to-stream-url-fallback").on_database(mysql)
    job.table("db_info", "db_id int, on_line_flag int", (1, 1), (10, 1))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        job.job.replace(r"127\.0\.0\.1:1/", f"{address}/")
        job.own |= {address, "127.0.0.1:bad_port"}
        assert job.run().report["written"] == 1


def test_mysql_to_mysql_incrementally(stage, mysql):
    job = stage("mysql-to-mysql-incremental").on_database(mysql)
    job.job.replace(r'("jdbcUrl": ?"[^"?]*)', r"\1_copy")
    columns = "id int, operationDate datetime"
    job.table("test_list", columns, (1, WHEN), (2, "2020-01-01"))
    job.sql(f"CREATE DATABASE {job.unique}_copy")
    job.table(f"{job.unique}_copy.test_list", columns)
    job.run()
    assert job.sql(f"TABLE {job.unique}_copy.test_list") == [(1, WHEN)]


def test_mysql_to_mysql_with_expressions(stage, mysql):
    job = stage("mysql-to-mysql-sql-expressions").on_database(mysql)
    times = typed("enter_time create_time depart_time update_time", "datetime")
    others = typed("park_code client_no in_gateway vehicle_no")
    numbers = typed("vehicle_category in_label deleted", "int")
    rows = [
        (n, WHEN, WHEN, None, "2024-06-01", "p", "", None, "京AD12345", 1, 2, 0) for n in range(9)
    ]
    job.table(
        "g2park_inout_record", f"inout_id int PRIMARY KEY, {times}, {others}, {numbers}", *rows
    )
    names = " ".join(writer_columns(job.job.text))
    job.table("dwd_g2park_inout_report_s", f"{typed(names)}, PRIMARY KEY (inout_id)")
    job.run()
    job.run()
    found = "inout_id, report_date, report_hour, client_no, new_power_reserve_num, depart_time"
    assert job.sql(f"SELECT {found} FROM dwd_g2park_inout_report_s ORDER BY 1") == [
        (str(n), str(WHEN), "10", "0", "1", None) for n in range(9)
    ]


def test_mysql_to_mysql_from_two_tables(stage, mysql):
    job = stage("mysql-to-mysql-two-tables-presql").on_database(mysql)
    texts = typed("customer_name email phone region registration_date last_login status")
    columns = f"customer_id int PRIMARY KEY, {texts}"
    job.table("customer", columns, (1, *"abcd", "2024-02-01", None, "active"))
    job.table("customer_profile", columns, (2, *"abcd", "2024-02-01", None, "premium"))
    job.table("template_customer", f"{columns}, sync_time datetime")
    job.sql("CREATE TABLE dw_customer_snapshot LIKE template_customer")
    job.sql("INSERT INTO dw_customer_snapshot (customer_id) VALUES (9)")
    job.run()
    query = "SELECT customer_id, sync_time IS NULL FROM dw_customer_snapshot ORDER BY 1"
    assert job.sql(query) == [(1, 0), (2, 0)]


def test_mysql_upsert(stage, mysql):
    job = stage("mysql-to-mysql-upsert").on_database(mysql)
    names = writer_columns(job.job.text)
    job.table("basic_bucket", f"{typed(' '.join(names))}, PRIMARY KEY (id)", names)
    job.run()
    assert job.sql("TABLE basic_bucket") == [(*names[:-1], "P001")]


def test_mysql_to_kafka_and_back(stage, mysql, kafka):
    out = stage("mysql-to-kafka-misspelt-key").on_database(mysql).on_kafka(kafka)
    out.table("student", "id int, name text", (1, "张三"))
    out.run()
    assert [message.value().decode() for message in kafka.consume(out.topic)] == ["1,张三"]
    back = stage("kafka-to-mysql-misspelt-key").on_database(mysql).on_kafka(kafka)
    kafka.produce(back.topic, ["1\t张三", "2\t李四"])
    back.table("student2", "id int, name text")
    back.run()
    assert back.sql("TABLE student2") == [(1, "张三"), (2, "李四")]


def test_hdfs_to_mysql(stage, mysql, hdfs):
    job = stage("hdfs-to-mysql-export-replace").on_database(mysql).on_hdfs(hdfs)
    job.put("/warehouse/ads/stats/000000_0", "2024-01-02\t7\t促销\t\\N\t0.25\n".encode())
    columns = "dt date, activity_id int PRIMARY KEY, activity_name text, start_date date"
    old = ("2024-01-01", 7, "", None, 1)
    job.table("ads_activity_stats", f"{columns}, reduce_rate decimal(16,2)", old)
    job.run()
    assert job.sql("TABLE ads_activity_stats") == [
        (date(2024, 1, 2), 7, "促销", None, Decimal("0.25"))
    ]


def test_hdfs_text_to_orc(stage, hdfs):
    job = stage("hdfs-to-hdfs-text-to-orc").on_hdfs(hdfs)
    hdfs.call("PUT", f"/{job.unique}", "MKDIRS", permission=777)
    job.put("/user/hive/warehouse/impala_test.db/loans/000000_0", f"{ALL_TYPES}\n".encode())
    job.run()
    assert orc_rows(*job.written()) == [ALL_VALUES]


def test_hdfs_orc_to_stream(stage, hdfs):
    job = stage("hdfs-to-stream-crlf-unquoted-var").on_hdfs(hdfs)
    content = io.BytesIO()
    orc.write_table(pa.table({"a": [1, 2], "b": [True, None], "c": [0.5, 1.25]}), content)
    job.put("/user/hive/warehouse/mytable01/000000_0", content.getvalue())
    assert job.printed() == ["1\ttrue\thello\t0.5", "2\tnull\thello\t1.25"]


def test_a_local_file_to_orc(stage, hdfs, tmp_path):
    job = stage("txtfile-to-hdfs-orc-all-types").on_hdfs(hdfs)
    (tmp_path / "dataorcfull.txt").write_text(ALL_TYPES.replace(",", "\t") + "\n")
    job.job.replace(rf"/{job.unique}/Users/user/workplace/txtWorkplace/job", str(tmp_path))
    job.run()
    assert orc_rows(*job.written()) == [ALL_VALUES]


def test_csv_to_gzipped_csv(stage, tmp_path):
    job = stage("txtfile-to-txtfile-csv-gzip-header")
    job.job.replace("/Users/user/GolandProjects/go-datax/test-data", str(tmp_path))
    row = '1,"Li, Lei",\\N,li@example.com,2024-01-02\n'
    (tmp_path / "sample.csv").write_text(f"a,b,c,d,e\n{row}")
    job.run()
    (file,) = (tmp_path / "output").iterdir()
    assert gzip.decompress(file.read_bytes()).decode() == f"id,name,age,email,created_at\n{row}"


def test_text_to_text_with_date_formats(stage, tmp_path):
    job = stage("txtfile-to-txtfile-date-format")
    job.job.replace("/home/user/case00", str(tmp_path))
    (tmp_path / "data").write_text("1,true,1.50,a,2024.01.02\n")
    job.run()
    (file,) = (tmp_path / "result").iterdir()
    assert file.read_text() == "1,true,1.50,a,2024-01-02\n"


def test_oss_to_oss_once_the_template_is_filled_in(stage, minio, bucket):
    job = stage("oss-to-oss-gzip")
    job.job.set(endpoint=minio.virtual_host_endpoint, bucket=bucket, writeMode="truncate")
    job.job.set(accessId=minio.access_key, accessKey=minio.secret_key)
    job.own.add(minio.virtual_host_endpoint.removeprefix("http://"))
    minio.client.put_object(Bucket=bucket, Key="bazhen/a", Body=gzip.compress(b"1\t2024-01-02\n"))
    job.run()
    (key,) = minio.keys(bucket, "cdo/")
    content = minio.client.get_object(Bucket=bucket, Key=key)["Body"].read()
    assert content == b"1,alibaba,2024-01-02 00:00:00\n"


@pytest.mark.parametrize("name", ["migrate", "broken-commas"])
def test_postgresql_to_postgresql(stage, postgres, name):
    job = stage(f"postgresql-to-postgresql-{name}").on_database(postgres)
    table = {"migrate": "account", "broken-commas": "recommend"}[name]
    listed = job.job.text.split('"column"')[1].partition("]")[0].split('"')[1::2]
    row = tuple(map(str, range(len(listed))))
    job.table(table, typed(" ".join(listed)), row)
    job.run()
    assert job.sql(f"TABLE {table}") == [row, row]


def test_postgresql_split_by_text(stage, postgres):
    job = stage("postgresql-to-stream-string-splitpk").on_database(postgres)
    rows = [(number, f"{'aBéZ'[number % 4]}{number}@example.com") for number in range(200)]
    job.table("users", "id int, email text", *rows, (200, None))
    assert job.printed() == sorted([f"{a}\t{b}" for a, b in rows] + ["200\tnull"])


def test_postgresql_to_hdfs_in_addaxs_mode(stage, postgres, hdfs):
    job = stage("postgresql-to-hdfs-overwrite").on_database(postgres).on_hdfs(hdfs)
    columns = "id int, product_name text, price numeric(10,2), category text, created_date date"
    job.table("products", columns, (1, "a", "100.50", "b", WHEN), (2, "c", 1, "d", WHEN))
    job.run()
    assert job.lines(gzip.decompress) == ["1,a,100.50,b,2023-11-15"]


def test_stream_to_postgresql(stage, postgres):
    job = stage("stream-to-postgresql-star").on_database(postgres)
    job.table("test_table", "id int, name text, email text")
    job.run()
    assert job.sql("TABLE test_table") == [(1, "test_name", "test@example.com")] * 10


def test_stream_to_kafka(stage, kafka):
    job = stage("stream-to-kafka-key-index").on_kafka(kafka)
    job.run()
    value = {"id": 10, "content": "hello\uff0c你好\uff0c世界-DataX", "date": "2014-07-07 00:00:00"}
    messages = kafka.consume(job.topic)
    assert [(each.key(), json.loads(each.value())) for each in messages] == [(b"10", value)] * 10


def test_stream_to_a_local_file(stage, tmp_path):
    job = stage("stream-to-txtfile-addax3")
    job.job.below(tmp_path)
    job.run()
    (file,) = (tmp_path / "tmp" / "out").iterdir()
    assert file.read_text() == "DataX,19890604,1989-06-04 00:00:00,true,test\n" * 1000


def test_stream_to_stream(stage):
    assert stage("stream-to-stream-substr").printed() == ["1\ttest"] * 10
    for name, rows in {"stock-sample": 200, "two-contents": 10, "speed-byte-only": 100_000}.items():
        assert stage(f"stream-to-stream-{name}").run().report["written"] == rows


@pytest.mark.parametrize(
    ("mode", "lines"),
    [
        ("normal", ["li,27,1987-06-17 00:00:00,null,null,null,杭州"]),
        (
            "multiversion",
            [
                *["li,address:city,5,杭州", "li,info:age,2,27", "li,info:age,1,26"],
                "li,info:birthday,3,1987-06-17 00:00:00",
            ],
        ),
    ],
)
def test_hbase_to_text(stage, hbase, tmp_path, mode, lines):
    job = stage(f"hbase11x-to-txtfile-{mode}").on_hbase(hbase, ["info", "address"], versions=3)
    cells = [("info:age", "26", 1), ("info:age", "27", 2), ("info:birthday", "1987-06-17", 3)]
    hbase.put(job.unique, [("li", *cell) for cell in [*cells, ("address:city", "杭州", 5)]])
    job.job.below(tmp_path)
    job.run()
    (file,) = tmp_path.rglob("qiran__*")
    assert file.read_text().splitlines() == lines


def test_text_to_hbase(stage, hbase, tmp_path):
    job = stage("txtfile-to-hbase11x-rowkey-version").on_hbase(hbase, ["cf1", "cf2"])
    (tmp_path / "normal.txt").write_text("k,1,2,3,4,5,6\n")
    job.job.set(path=tmp_path / "normal.txt")
    job.run()
    names = [f"cf{family}:q{number}" for family in [1, 2] for number in [1, 2, 3]]
    assert [cell[:4] for cell in hbase.scan(job.unique)] == [
        (b"k_", name.encode(), b"%d" % value, 123456789) for value, name in enumerate(names, 1)
    ]


def test_mysql_to_hive(stage, mysql, hive, kerberos, sql, spark, tmp_path):
    job = stage("mysql-to-hive-kerberos-partition").on_database(mysql)
    job.job.replace(r"stage\.stage_", f"{job.unique}.stage_").set(databaseName=job.unique)
    login = {key: kerberos.env[f"KERBEROS_{key}"] for key in ["KEYTAB", "PRINCIPAL"]}
    job.job.set(kerberosKeytabFilePath=login["KEYTAB"], kerberosPrincipal=login["PRINCIPAL"])
    job.job.replace(r"127\.0\.0\.1:8020", "unused.invalid:8020")
    write_site(tmp_path / "hive-site.xml", {"hive.metastore.uris": hive.uri})
    job.env["HIVE_CONF_DIR"] = str(tmp_path)
    columns = "id int, pay_decimal decimal(9,2), pay_str varchar(9), pay_double double"
    levels = "type varchar(9), etl_date varchar(10)"
    job.table("stage_md_test2", f"{columns}, {levels}", (1, "1.50", "a", 0.5, "t", "2019-05-01"))
    sql.catalog, table = hive.uri, f"{job.unique}.stage_md_test2"
    sql(f"CREATE DATABASE {job.unique}; CREATE TABLE {table} ({columns}) PARTITIONED BY ({levels})")
    for _ in range(2):
        job.run()
    assert spark.sql(f"TABLE {table}") == [[1, Decimal("1.50"), "a", 0.5, "t", "2019-05-01"]]
