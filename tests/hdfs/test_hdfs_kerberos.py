"""A real KDC, and a cluster that demands its tickets."""

import signal
import subprocess
import time
import uuid

import pytest

from support import ROOT
from support.hdfs import SecureHdfs
from support.http_server import self_signed
from support.program import job
from support.services import wait_for
from support.targets import SLOW_ROWS, Target, ids_in

# The life of the brief principal's tickets, and the realm's allowance for skewed clocks.
TICKET_SECONDS, SKEW_SECONDS = 4, 2


@pytest.fixture(scope="module")
def secure(kerberos):
    del kerberos
    with SecureHdfs() as server:
        yield server


@pytest.fixture
def target(inputs, secure, monkeypatch, tmp_path):
    monkeypatch.setenv("KRB5_CONFIG", secure.env["KRB5_CONFIG"])
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")
    monkeypatch.setenv("HADOOP_CONF_DIR", secure.conf)
    address = {"defaultFS": secure.env["SECURE_HDFS_URI"], "path": f"/{uuid.uuid4().hex}"}
    return Target(inputs, address)


@pytest.fixture
def login(secure):
    return {
        "haveKerberos": "true",
        "kerberosKeytabFilePath": secure.env["KERBEROS_KEYTAB"],
        "kerberosPrincipal": secure.env["KERBEROS_PRINCIPAL"],
    }


def stored_ids(secure, target):
    return ids_in([secure.shell("-cat", f"{target.address['path']}/*.parquet")])


def test_a_keytab_is_enough(sluice, secure, target, login, tmp_path):
    content = target.job(range(20_000), channel=3, **login)
    output = sluice.run(content, "--log-level", "debug").ok().output
    assert "WARN" not in output
    assert "delegation=" not in output
    assert list(tmp_path.iterdir()) == []
    owners = secure.shell("-stat", "%u", f"{target.address['path']}/*.parquet").split()
    assert set(owners) == {b"sluice"}
    reader = target.address | login | {"fileType": "parquet"}
    reading = job("hdfsreader", reader, "streamwriter", {"print": False})
    assert sluice.run(reading).ok().report["read"] == 20_000


def test_tickets_that_expire_in_mid_run_are_renewed(sluice, secure, target, login):
    login["kerberosPrincipal"] = secure.env["KERBEROS_BRIEF_PRINCIPAL"]
    content = target.job(SLOW_ROWS, **login)
    content["core"] = {"transport": {"channel": {"speed": {"record": len(SLOW_ROWS) // 2}}}}
    running = sluice.start(content, "--log-level", "debug")
    wait_for(lambda: "logged in to Kerberos" in running.output)
    running.process.send_signal(signal.SIGSTOP)
    time.sleep(TICKET_SECONDS + SKEW_SECONDS + 1)
    running.process.send_signal(signal.SIGCONT)
    assert running.wait().ok().output.count("logged in to Kerberos") > 1
    assert stored_ids(secure, target) == list(SLOW_ROWS)


def test_tls(sluice, secure, target, login):
    content = target.job([1], defaultFS=secure.env["SECURE_HDFS_TLS_URI"], **login)
    sluice.run(content).failed("certificate", "SSL_CERT_FILE")
    trust = {"AWS_CA_BUNDLE": "", "SSL_CERT_FILE": secure.env["SECURE_HDFS_CA_PEM"]}
    sluice.run(content, env=trust).ok()
    by_policy = target.job([2], "truncate", config={"dfs.http.policy": "HTTPS_ONLY"}, **login)
    sluice.run(by_policy).failed("certificate")
    sluice.run(by_policy, env=trust).ok()
    assert stored_ids(secure, target) == [2]


def test_a_trust_store_means_tls_that_is_verified(sluice, secure, target, login, tmp_path):
    def run(ids, trusted, **keys):
        config = {"ssl.client.truststore.location": str(trusted)} | keys.pop("config", {})
        return sluice.run(target.job(ids, config=config, **login, **keys))

    authority, (_, stranger) = secure.env["SECURE_HDFS_CA_PEM"], self_signed(tmp_path)
    run([1], stranger).failed("certificate", "ssl.client.truststore.location")
    run([2], authority, defaultFS="webhdfs://localhost:1").failed("asks for TLS", "webhdfs://")
    run([3], authority, config={"dfs.http.policy": "HTTP_ONLY"}).failed("asks for TLS")
    assert "no effect" not in run([4], authority).ok().output
    assert stored_ids(secure, target) == [4]
    store, keytool = tmp_path / "trust.jks", ROOT / ".deps/java/lib/jvm/bin/keytool"
    options = ["-importcert", "-noprompt", "-storetype", "JKS", "-storepass", "changeit"]
    subprocess.run([keytool, *options, "-file", authority, "-keystore", store], check=True)
    run([5], store, mode="truncate", config={"ssl.client.truststore.password": "changeit"}).ok()
    assert stored_ids(secure, target) == [5]


def test_a_keytab_from_the_environment_or_a_ticket_from_kinit(sluice, secure, target):
    keytab, principal = secure.env["KERBEROS_KEYTAB"], secure.env["KERBEROS_PRINCIPAL"]
    sluice.run(target.job([1])).failed("no Kerberos ticket", "kinit")
    sluice.run(target.job([1]), env={"KRB5KEYTAB": keytab, "KRB5PRINCIPAL": principal}).ok()
    subprocess.run([ROOT / ".deps/build/bin/kinit", "-k", "-t", keytab, principal], check=True)
    sluice.run(target.job([1], "nonConflict")).failed("exists already")


def test_a_job_without_kerberos_is_told_so(sluice, target):
    simple = {"hadoop.security.authentication": "simple"}
    sluice.run(target.job([1], config=simple)).failed("asks for Kerberos", "haveKerberos")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kerberosPrincipal": "nobody"}, "cannot log in to Kerberos as nobody"),
        ({"kerberosPrincipal": "hdfs/localhost"}, "cannot log in to Kerberos as hdfs/localhost"),
        ({"kerberosPrincipal": " "}, "haveKerberos needs"),
        ({"kerberosKeytabFilePath": "missing.keytab"}, "cannot read the keytab missing.keytab"),
        ({"kerberosKeytabFilePath": __file__}, "cannot log in to Kerberos"),
    ],
)
def test_a_wrong_login_is_named(sluice, target, login, change, words):
    sluice.run(target.job([1], **login | change)).failed(words)


def test_a_kdc_that_is_down_is_named(sluice, kerberos, target, login):
    with kerberos.stopped():
        sluice.run(target.job([1], **login)).failed("Cannot contact any KDC")
