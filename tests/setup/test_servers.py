"""The test servers offer what other tests rely on, checked with clients that are not ours."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from confluent_kafka import Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from support.kafka import Message
from support.minio import Minio
from support.services import services


def connects(config, seconds=30):
    try:
        return bool(AdminClient({"log_level": 0, **config}).list_topics(timeout=seconds).brokers)
    except KafkaException:
        return False


def sasl_config(kafka, mechanism="PLAIN", user="PLAIN"):
    return {
        "bootstrap.servers": kafka.env["KAFKA_SASL_SSL_BOOTSTRAP"],
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": mechanism,
        "sasl.username": kafka.env[f"KAFKA_{user}_USER"],
        "sasl.password": kafka.env[f"KAFKA_{user}_PASSWORD"],
        "ssl.ca.location": kafka.env["KAFKA_CA_PEM"],
    }


@pytest.mark.parametrize(
    ("mechanism", "user"),
    [("PLAIN", "PLAIN"), ("SCRAM-SHA-256", "SCRAM"), ("SCRAM-SHA-512", "SCRAM")],
)
def test_sasl_users_log_in(kafka, mechanism, user):
    assert connects(sasl_config(kafka, mechanism, user))


def test_a_wrong_password_is_refused(kafka):
    assert not connects(sasl_config(kafka) | {"sasl.password": "wrong"}, seconds=1)


def test_the_wrong_host_is_reached_only_with_checking_off(kafka):
    address = kafka.env["KAFKA_SASL_SSL_WRONG_HOST_BOOTSTRAP"]
    config = sasl_config(kafka) | {"bootstrap.servers": address}
    assert connects(config | {"ssl.endpoint.identification.algorithm": "none"})
    assert not connects(config, seconds=1)


def test_mutual_tls_needs_the_client_certificate(kafka):
    config = {
        "bootstrap.servers": kafka.env["KAFKA_MUTUAL_TLS_BOOTSTRAP"],
        "security.protocol": "SSL",
        "ssl.ca.location": kafka.env["KAFKA_CA_PEM"],
    }
    keystore = {
        "ssl.keystore.location": kafka.env["KAFKA_KEYSTORE_P12"],
        "ssl.keystore.password": kafka.env["KAFKA_STORE_PASSWORD"],
    }
    assert connects(config | keystore)
    assert not connects(config, seconds=1)


@pytest.mark.restarts("kafka")
def test_old_and_large_messages_outlive_a_restart(kafka):
    topic = kafka.create_topic(partitions=2)
    large = Message(b"x" * (20 << 20), partition=1, timestamp=1_556_640_000_000)
    assert kafka.produce(topic, ["a", "b", large]) == [(0, 0), (1, 0), (1, 1)]
    kafka.control("restart")
    consumer = Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": topic})
    consumer.assign([TopicPartition(topic, 1, 1)])
    found = consumer.poll(60)
    assert (len(found.value()), found.timestamp()[1]) == (20 << 20, large.timestamp)
    consumer.close()


def test_minio_serves_a_bucket_as_a_host(minio, bucket):
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    statement["Resource"] = f"arn:aws:s3:::{bucket}/*"
    policy = {"Version": "2012-10-17", "Statement": [statement]}
    minio.client.put_bucket_policy(Bucket=bucket, Policy=json.dumps(policy))
    minio.client.put_object(Bucket=bucket, Key="key", Body=b"content")
    address = urlsplit(minio.virtual_host_endpoint).netloc
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/key", headers={"Host": f"{bucket}.{address}"})
        assert connection.getresponse().read() == b"content"


@pytest.mark.slow
def test_a_server_keeps_its_port_and_data_until_down(tmp_path):
    state = tmp_path / "services"
    with Minio(state) as server:
        bucket = server.create_bucket()
        server.client.put_object(Bucket=bucket, Key="key", Body=b"")
        with server.stopped(crash=True):
            assert services("status", "minio", state=state).returncode == 1
        with Minio(state) as second_user:
            assert second_user.endpoint == server.endpoint
        assert server.keys(bucket) == ["key"]
    assert services("status", "minio", state=state).returncode == 1
    assert not (state / "minio").exists()
    assert (tmp_path / "services.env").read_text() == ""


def test_an_unknown_server_is_a_wrong_call(tmp_path):
    result = services("up", "kafak", state=tmp_path)
    assert result.returncode == 2
    assert "kafka" in result.stderr
