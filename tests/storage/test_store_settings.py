"""Regions, roles and trust stores. Each request goes to a server of the test's own."""

import json
import re

import pytest

from support.fault_proxy import FaultProxy
from support.http_server import HttpServer, error, self_signed
from support.targets import BucketTarget, Target

TRUST = "ssl.client.truststore.location"
NO_SETTINGS = dict.fromkeys(["OSS_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"], "")


class Refuser(HttpServer):
    def answer(self, _request):
        return error(403, "AccessDenied")


@pytest.fixture
def store():
    with Refuser() as server:
        yield server


@pytest.fixture
def run(sluice, inputs, store):
    """Runs a job whose HTTP proxy is the store, so that no endpoint is looked up or contacted."""

    def run_with(settings, bucket="oss://lake", env=None, **others):
        keys = {"accessKeyId": "id", "accessKeySecret": "hush-hush"}
        prefix = "fs.oss."
        if bucket.startswith("s3"):
            keys, prefix = {"access.key": "id", "secret.key": "hush-hush"}, "fs.s3a."
        keys |= {"endpoint": "http://oss.localhost", "proxy.host": "127.0.0.1"}
        keys |= {"proxy.port": store.port} | settings
        config = {prefix + key: str(value) for key, value in keys.items()} | others
        target = Target(inputs, {"defaultFS": bucket, "path": "/t", "hadoopConfig": config})
        return sluice.run(target.job([1]), env=NO_SETTINGS | (env or {}))

    return run_with


@pytest.mark.parametrize(
    ("bucket", "host", "settings", "env", "scope"),
    [
        ("oss", "oss-cn-new-a-internal", {"region": "cn-other"}, {}, "cn-other/oss"),
        ("oss", "oss-cn-beijing", {"region": "oss-cn-beijing"}, {}, "cn-beijing/oss"),
        ("oss", "oss-cn-hzjbp-a-internal", {}, {}, "cn-hangzhou-finance/oss"),
        ("oss", "oss-cn-beijing", {}, {"OSS_REGION": "cn-other"}, "cn-beijing/oss"),
        ("oss", "oss-accelerate", {}, {"OSS_REGION": "cn-other"}, "cn-other/oss"),
        ("oss", "oss-internal", {}, {}, "us-east-1/s3"),
        ("s3", "s3.oss-cn-beijing-internal", {}, {"AWS_REGION": "eu-west-1"}, "cn-beijing/oss"),
        ("s3", "s3.oss-cn-beijing", {"endpoint.region": "aws-global"}, {}, "cn-beijing/oss"),
        ("s3", "s3.oss-accelerate", {}, {"AWS_REGION": "eu-west-1"}, "us-east-1/s3"),
    ],
)
def test_the_region_that_is_signed_for(run, store, bucket, host, settings, env, scope):
    settings = {"endpoint": f"http://{host}.aliyuncs.com"} | settings
    run(settings, f"{bucket}://lake", env).failed("AccessDenied")
    signed = re.search(r"Credential=id/\d+/(.*)/", store.requests[0].headers["authorization"])
    assert signed[1] == scope


@pytest.mark.parametrize(
    ("bucket", "endpoint"),
    [
        ("oss://lake", "http://cn-hangzhou.oss-dls.aliyuncs.com"),
        ("oss://lake.cn-hangzhou.oss-dls.aliyuncs.com", ""),
        ("s3a://lake", "CN-Hangzhou.OSS-DLS.aliyuncs.com:443"),
    ],
)
def test_oss_hdfs_is_refused_by_name(run, store, bucket, endpoint):
    run({"endpoint": endpoint}, bucket).failed("OSS-HDFS")
    assert not store.requests


def from_file(file, text):
    file.write_text(text)
    return {"accessKeyId": "", "accessKeySecret": "", "credentials.file": file}


def test_a_roles_token_is_sent(run, store, tmp_path):
    keys = {"AccessKeyId": "id", "SecretAccessKey": "hush", "Token": "t0k3n", "RoleArn": "arn:r"}
    run(from_file(tmp_path / "keys", json.dumps(keys))).failed("AccessDenied")
    assert store.requests[0].headers["x-amz-security-token"] == "t0k3n"


@pytest.mark.parametrize(
    "profile",
    [
        "type = ram_role_arn\naccess_key_id = id\naccess_key_secret = hush\nrole_arn = acs:ram::r",
        "role_arn = arn:aws:iam::r\nsource_profile = base",
        "role_arn = arn:aws:iam::r\ncredential_process = echo hush",
    ],
)
def test_a_profile_with_a_role_never_signs_as_its_user(run, store, tmp_path, profile):
    run(from_file(tmp_path / "keys", f"[default]\n{profile}\n")).failed("role to assume")
    assert not store.requests


@pytest.mark.parametrize("bucket", ["oss://lake", "s3a://lake"])
def test_a_role_in_the_job_is_refused(run, store, bucket):
    run({"assumed.role.arn": "arn:r"}, bucket).failed("assumed.role.arn", "assumes no role")
    assert not store.requests


def test_a_trust_store_never_goes_with_plain_text(run, store, tmp_path):
    trusted = {TRUST: str(self_signed(tmp_path)[1])}
    run({}, **trusted).failed("asks for TLS", "http://")
    off = {"endpoint": "oss.localhost", "connection.secure.enabled": "false"}
    run(off, **trusted).failed("asks for TLS", "fs.oss.connection.secure.enabled")
    run({"ssl.truststore": trusted[TRUST]}).failed("fs.oss.ssl.truststore", TRUST)
    run({}, **{"javax.net.ssl.trustStore": trusted[TRUST]}).failed("javax.net", TRUST)
    secure = {"endpoint": "https://oss.localhost"}
    run(secure, **{TRUST: str(tmp_path / "missing")}).failed(TRUST, "No such file")
    run(secure, **{TRUST: __file__}).failed(TRUST, "JKS, PKCS#12 or PEM")
    assert not store.requests


def test_a_trust_store_means_tls_and_replaces_the_hosts(sluice, inputs, minio, bucket, tmp_path):
    (tmp_path / "other").mkdir()
    (tls, certificate), (_, stranger) = self_signed(tmp_path), self_signed(tmp_path / "other")
    with FaultProxy(minio.endpoint, tls) as proxy:
        target = BucketTarget(inputs, minio, bucket, endpoint=f"127.0.0.1:{proxy.port}")
        env = {"SSL_CERT_FILE": str(certificate), "AWS_CA_BUNDLE": ""}
        sluice.run(target.job([1], config={TRUST: str(stranger)}), env=env).failed("certificate")
        result = sluice.run(target.job([2], config={TRUST: str(certificate)})).ok()
    assert "no effect" not in result.output
    assert target.ids() == [2]
