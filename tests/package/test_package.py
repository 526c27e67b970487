"""The tarball, on a machine that has nothing but the oldest glibc that we promise."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, orders, window
from support.fault_proxy import FaultProxy
from support.http_server import self_signed
from support.parquet import read_pyarrow
from support.plugins import make
from support.program import Result, job

SYSROOT = ROOT / ".deps" / "build" / "x86_64-conda-linux-gnu" / "sysroot"
GLIBC = "ld-linux-x86-64 libc libdl libm libnss_files libpthread libresolv librt libutil".split()
ENTER = 'mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" && exec "$@"'


class BareHost:
    def __init__(self, home):
        self.root = home.parents[1]
        self.home = Path("/", home.relative_to(self.root))
        for name in ("dev", "proc", "tmp", "lib64", "etc/pki/tls/certs"):
            (self.root / name).mkdir(parents=True)
        for name in GLIBC:
            for path in SYSROOT.glob(f"lib64/{name}.so.*"):
                shutil.copy(path, self.root / "lib64")
        (self.root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        (self.root / "etc/nsswitch.conf").write_text("hosts: files\n")
        self.authorities = self.root / "etc/pki/tls/certs/ca-bundle.crt"

    def put(self, name, content):
        (self.root / "tmp" / name).write_text(
            content if isinstance(content, str) else json.dumps(content)
        )
        return f"/tmp/{name}"

    def sluice(self, *arguments):
        unshare = shutil.which("unshare")
        inside = [shutil.which("env"), "-i", unshare, f"--root={self.root}", "--wd=/tmp"]
        command = [unshare, "--map-root-user", "--mount", "sh", "-c", ENTER, self.root, *inside]
        done = subprocess.run(
            [*command, self.home / "bin/sluice", *arguments],
            capture_output=True,
            text=True,
            check=False,
        )
        return Result(done.returncode, done.stdout, done.stderr, None)


@pytest.fixture(scope="session")
def host(home):
    return BareHost(home)


def test_the_main_job_and_sql_over_tls_with_the_hosts_authorities(
    host, kafka, minio, bucket, tmp_path
):
    topic, rows = window.fill_topic(kafka)
    content = json.loads((ROOT / "examples" / "kafka-sasl-to-oss.json").read_text())
    security = content["job"]["content"][0]["reader"]["parameter"]["kafkaConfig"]
    del security["ssl.truststore.location"], security["ssl.truststore.password"]
    tls, certificate = self_signed(tmp_path)
    with FaultProxy(minio.endpoint, tls) as store:
        variables = {"topic": topic, "begin": window.BEGIN, "end": window.END, "path": "/orders"}
        variables |= {"bucket": bucket, "endpoint": store.endpoint}
        variables |= {"access_key": minio.access_key, "secret_key": minio.secret_key}
        variables["kafka"] = kafka.env["KAFKA_SASL_SSL_BOOTSTRAP"]
        variables["jaas"] = host.put("jaas", Path(kafka.env["KAFKA_JAAS_FILE"]).read_text())
        run = ["run", host.put("main.json", content), "--variables", host.put("vars", variables)]
        run += ["--time-zone", "Asia/Shanghai"]
        host.authorities.write_text(Path(kafka.env["KAFKA_CA_PEM"]).read_text())
        host.sluice(*run).failed("certificate")
        host.authorities.write_text(host.authorities.read_text() + certificate.read_text())
        host.sluice(*run).ok()

        keys = {"endpoint": store.endpoint, "accessKeyId": minio.access_key}
        keys["accessKeySecret"] = minio.secret_key
        config = host.put("config", "".join(f"fs.oss.{k}={v}\n" for k, v in keys.items()))
        script = (
            f"CREATE EXTERNAL TABLE t (id bigint) STORED AS PARQUET LOCATION 'oss://{bucket}/orders';"
            "SELECT sum(id) AS n FROM t"
        )
        result = host.sluice(
            "sql", "--catalog=c.db", "--config", config, "--format=json", "-e", script
        )
    assert json.loads(result.ok().stdout) == {"n": sum(row["id"] for row in rows)}
    assert orders.by_id(read_pyarrow(minio.download(bucket, "orders/", tmp_path / "out"))) == rows


def test_every_module_loads_and_mysql_finds_its_authentication(host, mysql):
    assert host.sluice("plugins").ok().stderr == ""
    assert "retryDelay" in host.sluice("generate", "flow-schema").ok().stdout
    content = job(*mysql.reader(query="SELECT 'from mysql'"), "streamwriter", {})
    assert host.sluice("run", host.put("mysql.json", content)).ok().stdout.startswith("from mysql")


def test_it_names_no_path_of_the_build_and_has_its_licences(home):
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if bytes(ROOT / ".deps") in path.read_bytes()] == []
    listed = [line.split()[0] for line in (home / "licenses/README").read_text().splitlines()[2:]]
    assert {"libduckdb", "librdkafka", "mariadb-connector-c", "openssl"} < set(listed)
    # SQLite is in the public domain.
    assert [name for name in listed if not (home / "licenses" / name).is_dir()] == ["libsqlite"]


def test_it_serves_as_datax_home_and_takes_a_plugin_by_its_folder(home, tmp_path):
    plain = tmp_path / "datax"  # make cannot work with a space in a path.
    shutil.copytree(home, plain, copy_function=lambda a, b: Path(b).hardlink_to(a))
    subprocess.run([plain / "bin/sluice", "plugin", "new", "myreader"], cwd=tmp_path, check=True)
    make(tmp_path / "myreader", "install", binary=plain / "bin/sluice")
    command = [sys.executable, plain / "bin/datax.py", tmp_path / "myreader/job.json"]
    assert "4\thello\n" in subprocess.check_output(command, env={}, text=True)
