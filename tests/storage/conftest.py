import pytest

from support.fault_proxy import FaultProxy
from support.targets import BucketTarget, HdfsTarget, LocalTarget


@pytest.fixture
def inputs(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@pytest.fixture
def local(inputs, tmp_path):
    return LocalTarget(inputs, tmp_path / "lake" / "orders")


@pytest.fixture
def remote(inputs, minio, bucket):
    return BucketTarget(inputs, minio, bucket)


@pytest.fixture
def cluster(inputs, hdfs):
    return HdfsTarget(inputs, hdfs)


@pytest.fixture(
    params=[
        "local",
        pytest.param("remote", marks=pytest.mark.uses("minio")),
        pytest.param("cluster", marks=pytest.mark.uses("hdfs")),
    ]
)
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy(minio):
    with FaultProxy(minio.endpoint) as server:
        yield server


@pytest.fixture
def proxied(inputs, minio, bucket, proxy):
    """The same folder as `remote`, reached by jobs through the proxy."""
    return BucketTarget(inputs, minio, bucket, endpoint=proxy.endpoint)
