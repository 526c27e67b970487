"""URLs, accounts, TLS and secrets."""

import struct
import uuid
from urllib.parse import quote

import pytest

from support.program import job
from support.tcp_servers import TcpServer

MYSQL_CIPHER = "show session status like 'Ssl_cipher'"
POSTGRES_TLS = "select ssl from pg_stat_ssl where pid = pg_backend_pid()"


def test_the_first_url_that_connects_is_used(jobs, database):
    reader = database.reader(query="select 1")
    with TcpServer(lambda _: None) as closing:
        bad = [database.url(port=closing.port), database.url(port="bad_port")]
        reader[1]["connection"][0]["jdbcUrl"][:0] = [*bad, database.url(database="no_such")]
        assert jobs.printed(reader).ok().rows == [["1"]]
        several_hosts = database.url(host=f"127.0.0.1:{closing.port},127.0.0.1")
        assert jobs.printed(database.reader(query="select 1", url=several_hosts)).ok().rows == [
            ["1"]
        ]


def test_a_readers_pre_sql_tests_the_server(jobs, database):
    jobs.printed(database.reader(query="select 1", preSql=["select 0"])).ok()
    reader = database.reader(query="select 1", preSql=["select 0", "select 3"], connectAttempts=1)
    jobs.printed(reader).failed("preSql[1] does not give 0")


def test_check_slave_passes_over_a_stopped_replica(jobs, mysql):
    reader = mysql.reader(query="select 1", checkSlave=True, connectAttempts=1)
    jobs.printed(reader).ok()
    source = f"SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {mysql.port}"
    mysql.sql(f"CHANGE REPLICATION SOURCE TO {source}", "SET GLOBAL read_only = ON")
    try:
        jobs.printed(reader).failed("replication is not running")
    finally:
        mysql.sql("SET GLOBAL read_only = OFF", "RESET REPLICA ALL")


def test_properties_are_honoured_or_said_to_have_no_effect(jobs, mysql, postgres):
    url = mysql.url(
        "useUnicode=true&characterEncoding=UTF-8&autoReconnect=true&amp;sessionVariables=@a=1,@b=2"
        "&useCompression=true&connectionCollation=utf8mb4_bin&cachePrepStmts=true"
    )
    result = jobs.printed(mysql.reader(query="select @a + @b, 'a' = 'A', '😀'", url=url)).ok()
    assert result.rows == [["3", "0", "😀"]]
    assert "have no effect: autoReconnect, cachePrepStmts\n" in result.output

    schema = f"s_{uuid.uuid4().hex[:8]}"
    postgres.sql(f"CREATE SCHEMA {schema}")
    url = postgres.url(f"currentSchema={schema}&ApplicationName=a+b&useSSL=false")
    query = "select current_schema, current_setting('application_name')"
    result = jobs.printed(postgres.reader(query=query, url=url, session=["set x"])).ok()
    assert result.rows == [[schema, "a b"]]
    assert "have no effect: useSSL\n" in result.output
    assert "session has no effect" in result.output


def test_several_statements_in_one_text_need_allow_multi_queries(jobs, mysql):
    table = mysql.create_table("id int")
    after = ["INSERT INTO @table VALUES (2); SELECT 1; INSERT INTO @table VALUES (3)"]
    url = mysql.url("allowMultiQueries=true")
    jobs.load([(1,)], mysql.writer(table, url=url, postSql=after)).ok()
    assert mysql.rows(table) == [(1,), (2,), (3,)]
    jobs.load([(1,)], mysql.writer(table, url=url, postSql=["SELECT 1; SELECT nope"])).failed(
        "nope"
    )


def test_passwords_are_never_printed(sluice, database, account):
    user, password = database.create_user(account[0], f"{account[1]}&/@%")
    quoted = quote(password, safe="")
    inside = database.url(f"user={user}&password={quoted}")
    wrong = [database.url(f"user={user}&password=x{quoted}"), inside.replace("jdbc:", "jbdc:")]
    for url in [inside, database.url(host=f"{user}:{quoted}@127.0.0.1"), *wrong]:
        reader = database.reader(query="select 1", url=url, username=None, password=None)
        if database.name == "mysql":
            reader[1]["connection"][0]["jdbcUrl"] = [url.replace("/sluice", "/")]
        result = sluice.run(job(*reader, "streamwriter", {"print": False}), "--log-level", "debug")
        assert result.code == (1 if url in wrong else 0), result.output
        assert account[1] not in result.output + str(result.report)
        assert "trying again" not in result.output


@pytest.mark.parametrize("mode", ["DISABLED", "REQUIRED"])
def test_mysql_8_authentication_with_nothing_cached(jobs, mysql, account, mode):
    user, password = mysql.create_user(*account)
    assert mysql.sql(f"SELECT plugin FROM mysql.user WHERE user = '{user}'") == [
        ("caching_sha2_password",)
    ]
    url = mysql.url(f"sslMode={mode}", database="")
    reader = mysql.reader(query="select current_user()", url=url, username=user, password=password)
    assert jobs.printed(reader).ok().rows == [[f"{user}@%"]]


@pytest.mark.parametrize(
    ("host", "properties", "outcome"),
    [
        ("127.0.0.1", "", True),
        ("127.0.0.1", "useSSL=false", False),
        ("127.0.0.1", "useSSL=true&requireSSL=true&verifyServerCertificate=false", True),
        ("127.0.0.1", "sslMode=REQUIRED&tlsVersions=TLSv1.2", True),
        ("127.0.0.1", "useSSL=true&trustCertificateKeyStoreUrl=file:{CA}", True),
        ("127.0.0.1", "useSSL=true&trustCertificateKeyStoreUrl=file:{OTHER}", "is refused"),
        ("127.0.0.1", "useSSL=true&verifyServerCertificate=true", "is refused"),
        ("127.0.0.1", "sslMode=VERIFY_IDENTITY&trustCertificateKeyStoreUrl={CA}", "mismatch"),
        ("localhost", "sslMode=VERIFY_IDENTITY&trustCertificateKeyStoreUrl=file://{CA}", True),
        ("localhost", "sslMode=VERIFY_CA&trustCertificateKeyStoreUrl={CA}.none", "ca.pem.none"),
        ("127.0.0.1", "sslMode=REQUIRED&trustCertificateKeyStoreUrl={OTHER}", "is refused"),
        ("127.0.0.1", "sslMode=PREFERRED&trustCertificateKeyStoreUrl={CA}", True),
        ("127.0.0.1", "useSSL=false&trustCertificateKeyStoreUrl={CA}", "remove one of the two"),
    ],
)
def test_tls_of_mysql(jobs, mysql, host, properties, outcome):
    files = {"CA": mysql.env["MYSQL_CA_PEM"], "OTHER": mysql.env["MYSQL_UNRELATED_CA_PEM"]}
    url = mysql.url(properties.format(**files), host=host)
    result = jobs.to_parquet(mysql.reader(query=MYSQL_CIPHER, url=url), ["string", "string"])
    if isinstance(outcome, str):
        result.failed(outcome)
    else:
        assert bool(result.ok().rows[0][1]) == outcome


def test_a_client_certificate_from_a_key_store(jobs, mysql, account):
    user, password = mysql.create_user(*account)
    mysql.sql(f"ALTER USER {user} REQUIRE X509")
    store = (
        f"clientCertificateKeyStoreUrl=file:{mysql.env['MYSQL_KEYSTORE_P12']}"
        f"&clientCertificateKeyStorePassword={mysql.env['MYSQL_STORE_PASSWORD']}"
    )
    login = {"query": "select 1", "username": user, "password": password}
    jobs.printed(mysql.reader(url=mysql.url(store, database=""), **login)).ok()
    jobs.printed(mysql.reader(url=mysql.url(database=""), **login)).failed("Access denied")


@pytest.mark.parametrize(
    ("host", "properties", "outcome"),
    [
        ("127.0.0.1", "", True),
        ("127.0.0.1", "sslmode=disable", False),
        ("127.0.0.1", "ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", True),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={CA}", True),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={OTHER}", "certificate verify failed"),
        ("127.0.0.1", "ssl=true&sslrootcert={CA}", "does not match host name"),
        ("localhost", "ssl&sslrootcert={CA}", True),
        ("127.0.0.1", "sslrootcert={CA}", True),
        ("127.0.0.1", "sslrootcert={OTHER}", "certificate verify failed"),
        ("127.0.0.1", "sslmode=prefer&sslrootcert={OTHER}", "certificate verify failed"),
        ("127.0.0.1", "sslmode=disable&sslrootcert={CA}", "remove one of the two"),
        ("127.0.0.1", "targetServerType=secondary", "read-only"),
    ],
)
def test_tls_of_postgres(jobs, postgres, host, properties, outcome):
    env = postgres.env
    files = {"CA": env["POSTGRES_CA_PEM"], "OTHER": env["POSTGRES_UNRELATED_CA_PEM"]}
    url = postgres.url(properties.format(**files), host=host)
    reader = postgres.reader(query=POSTGRES_TLS, url=url, connectAttempts=1)
    result = jobs.to_parquet(reader, ["boolean"])
    if isinstance(outcome, str):
        result.failed(outcome)
    else:
        assert result.ok().rows == [(outcome,)]


class FileSeeker(TcpServer):
    """A MySQL server without TLS that lets anyone in, and answers a query by asking for a file."""

    def __init__(self, path):
        super().__init__(self._talk)
        self._path = path
        self.received = b""

    def _talk(self, client):
        def exchange(number, payload):
            client.sendall(struct.pack("<I", len(payload) | number << 24) + payload)
            self.received += client.recv(65536)

        local_files, protocol_41, secure, plugin_auth = 0x80, 0x200, 0x8000, 0x8
        abilities = struct.pack(
            "<HBHHB", 1 | local_files | protocol_41 | secure, 45, 2, plugin_auth, 21
        )
        start = b"\x0a8.4.0\0" + bytes(4) + b"12345678\0"
        exchange(0, start + abilities + bytes(10) + b"123456789012\0mysql_native_password\0")
        exchange(2, b"\0\0\0\x02\0\0\0")
        exchange(1, b"\xfb" + bytes(self._path))


def seeker_job(port, properties):
    connection = {"jdbcUrl": [f"jdbc:mysql://127.0.0.1:{port}/d?{properties}"], "table": ["t"]}
    reader = {"username": "someone", "column": ["*"], "connection": [connection]}
    return job("mysqlreader", reader | {"connectAttempts": 1}, "streamwriter", {"print": False})


def test_a_server_that_asks_for_a_file_gets_none(sluice, tmp_path):
    (tmp_path / "private").write_text("the content")
    with FileSeeker(tmp_path / "private") as server:
        sluice.run(seeker_job(server.port, "allowLoadLocalInfile=true")).failed()
    assert b"SET autocommit" in server.received
    assert b"the content" not in server.received


def test_required_tls_tells_a_server_without_it_nothing(sluice, tmp_path):
    with FileSeeker(tmp_path) as server:
        sluice.run(seeker_job(server.port, "requireSSL=true")).failed("SSL is required")
    assert server.received == b""


def test_a_job_cannot_load_a_local_file(jobs, mysql, tmp_path):
    (tmp_path / "private").write_text("7\n")
    table = mysql.create_table("id int")
    load = [f"LOAD DATA LOCAL INFILE '{tmp_path}/private' INTO TABLE @table"]
    writer = mysql.writer(table, url=mysql.url("allowLoadLocalInfile=true"), preSql=load)
    mysql.sql("SET GLOBAL local_infile = ON")
    try:
        jobs.load([(1,)], writer).failed(
            "no effect: allowLoadLocalInfile", "local data is disabled"
        )
    finally:
        mysql.sql("SET GLOBAL local_infile = OFF")
    assert mysql.rows(table) == []
