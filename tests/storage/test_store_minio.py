"""Addresses, credentials and large files, on a real MinIO."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import orders
from support.fault_proxy import FaultProxy
from support.http_server import self_signed
from support.program import job
from support.targets import BucketTarget


def test_oss_with_only_a_parquet_schema(sluice, remote, tmp_path, read_parquet):
    rows = orders.write(tmp_path / "orders.json", 2000)
    reader = {"path": str(tmp_path / "orders.json"), "fileFormat": "json", "column": orders.COLUMNS}
    writer = remote.address | {
        "fileType": "parquet",
        "fileName": "test",
        "writeMode": "truncate",
        "compress": "SNAPPY",
        "encoding": "UTF-8",
        "parquetSchema": orders.PARQUET_SCHEMA,
        "dataxParquetMode": "fields",
    }
    result = sluice.run(job("txtfilereader", reader, "hdfswriter", writer, channel=3)).ok()
    assert "WARN" not in result.output
    folder = remote.minio.download(remote.bucket, remote.prefix, tmp_path / "copy")
    assert orders.by_id(read_parquet(folder)) == rows


@pytest.mark.parametrize(
    ("endpoint", "path_style", "bucket_in_host"),
    [
        ("127.0.0.1:{}", "", False),
        (" HTTP://127.0.0.1:{}/ ", "false", False),
        ("localhost:{}", "", False),
        ("http://localhost:{}", "false", True),
    ],
)
def test_endpoint_spellings(sluice, proxied, proxy, endpoint, path_style, bucket_in_host):
    config = {
        "fs.oss.endpoint": endpoint.format(proxy.port),
        "fs.oss.path.style.access": path_style,
    }
    sluice.run(proxied.job([1], config=config)).ok()
    assert proxied.ids() == [1]
    assert proxy.requests[0].headers["host"].startswith(proxied.bucket) == bucket_in_host


@pytest.mark.parametrize("scheme", ["s3", "s3a"])
def test_s3a_keys_and_those_for_one_bucket(sluice, remote, minio, scheme):
    config = {
        f"fs.s3a.bucket.{remote.bucket}.secret.key": minio.secret_key,
        "fs.s3a.secret.key": "for other buckets",
        "fs.s3a.access.key": minio.access_key,
        "fs.s3a.endpoint": minio.endpoint,
        "fs.s3a.fast.upload": True,
    }
    content = remote.job([1], defaultFS=f"{scheme}://{remote.bucket}/", hadoopConfig=config)
    assert "fs.s3a.fast.upload has no effect" in sluice.run(content).ok().output
    assert remote.ids() == [1]


@pytest.mark.parametrize(
    ("scheme", "names"),
    [
        ("s3", "AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY"),
        ("oss", "OSS_ENDPOINT OSS_ACCESS_KEY_ID OSS_ACCESS_KEY_SECRET"),
        ("oss", "OSS_ENDPOINT ALIBABA_CLOUD_ACCESS_KEY_ID ALIBABA_CLOUD_ACCESS_KEY_SECRET"),
    ],
)
def test_settings_from_the_environment(sluice, remote, minio, scheme, names):
    values = [minio.endpoint, minio.access_key, minio.secret_key]
    env = dict(zip(names.split(), values, strict=True)) | {"AWS_ENDPOINT_URL_S3": ""}
    content = remote.job([1], defaultFS=f"{scheme}://{remote.bucket}", hadoopConfig={})
    sluice.run(content, env=env).ok()
    assert remote.ids() == [1]


@pytest.mark.parametrize("folder", ["", "a b+c/dt=2019-05-01 01%3A00/中文&<'\">#~@:;,!(x)"])
def test_odd_folders_and_file_names(sluice, inputs, minio, bucket, folder):
    target = BucketTarget(inputs, minio, bucket, folder=folder)
    name = "订单 +&%20"
    sluice.run(target.job(range(9000), fileName=name, channel=2)).ok()
    sluice.run(target.job([*range(9000), "x"], fileName=name)).failed("errorLimit")
    sluice.run(target.job([1], "truncate", fileName=name)).ok()
    assert (target.ids(), target.leftovers()) == ([1], [])
    assert [key.startswith(target.prefix + name) for key in minio.keys(bucket)] == [True]


def test_truncate_reads_every_page_of_the_listing(sluice, remote):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: remote.write(f"test__{number}", b""), range(1003)))
    sluice.run(remote.job([1], "truncate")).ok()
    assert remote.names() == remote.data_names()


def test_a_large_file_goes_up_in_parts(sluice, proxied, proxy):
    generator = random.Random(1)
    values = [generator.randbytes(2000).hex() for _ in range(3000)]
    column = [{"name": "id", "type": "string"}]
    sluice.run(proxied.job(values, column=column)).ok()
    parts = [request for request in proxy.requests if request.operation == "part"]
    parts.sort(key=lambda part: int(part.query["partNumber"]))  # They arrive in any order.
    assert [len(part.body) for part in parts[:-1]] == [5 << 20] * 2
    assert proxied.ids() == sorted(values)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"fs.oss.accessKeySecret": "wrong-secret"}, "SignatureDoesNotMatch"),
        ({"fs.oss.accessKeyId": "wrong-id"}, "InvalidAccessKeyId"),
        ({"fs.oss.accessKeySecret": ""}, "there are no credentials"),
        ({"fs.oss.endpoint": "http://127.0.0.1/path"}, "fs.oss.endpoint must be a host"),
        ({"fs.oss.connection.timeout": "soon"}, "fs.oss.connection.timeout must be a number"),
        ({"fs.oss.server-side-encryption.key": "kms-key"}, "is not supported"),
    ],
)
def test_a_wrong_setting_is_named(sluice, remote, config, words):
    no_secret = {"OSS_ACCESS_KEY_SECRET": "", "ALIBABA_CLOUD_ACCESS_KEY_SECRET": ""}
    result = sluice.run(remote.job([1], config=config), env=no_secret).failed(words)
    assert "wrong-secret" not in result.output
    assert remote.names() == []


def test_a_missing_bucket_is_named(sluice, remote):
    content = remote.job([1], defaultFS="oss://no-such-bucket")
    sluice.check(content).ok()
    sluice.check(content, "--connect").failed("NoSuchBucket", "no-such-bucket")
    sluice.run(content).failed("NoSuchBucket", "no-such-bucket")


def test_a_wrong_address_is_not_retried_for_long(sluice, remote):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config = {"fs.oss.endpoint": f"127.0.0.1:{closed.getsockname()[1]}"}
        sluice.run(remote.job([1], config=config)).failed("check fs.oss.endpoint", "tried 2 times")


def test_tls_to_a_store_without_it_gives_the_way_out(sluice, remote, minio):
    config = {"fs.oss.endpoint": minio.endpoint.replace("http:", "https:")}
    sluice.run(remote.job([1], config=config)).failed("start fs.oss.endpoint with http://")


def test_tls_checks_the_certificate(sluice, inputs, minio, bucket, tmp_path):
    tls, certificate = self_signed(tmp_path)
    with FaultProxy(minio.endpoint, tls) as proxy:
        target = BucketTarget(inputs, minio, bucket, endpoint=proxy.endpoint)
        sluice.run(target.job([1])).failed("SSL_CERT_FILE")
        env = {"SSL_CERT_FILE": str(certificate), "AWS_CA_BUNDLE": ""}
        sluice.run(target.job([2]), env=env).ok()
    assert target.ids() == [2]


def test_an_http_proxy(sluice, remote, proxy):
    config = {"fs.oss.proxy.host": "127.0.0.1", "fs.oss.proxy.port": proxy.port}
    sluice.run(remote.job([1], config=config)).ok()
    assert "complete" in {request.operation for request in proxy.requests}
    assert remote.ids() == [1]
