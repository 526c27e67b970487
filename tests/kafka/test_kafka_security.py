"""Java client properties: logins, stores, and what must not pass."""

import ssl
import subprocess
from pathlib import Path

import pytest
from kafka_jobs import Reading, numbered
from kafka_proxy import Proxy

from support import ROOT

PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"
JAAS_FILE = "java.security.auth.login.config"
OPENSSL = ROOT / ".deps" / "build" / "bin" / "openssl"
KEYTOOL = ROOT / ".deps" / "java" / "lib" / "jvm" / "bin" / "keytool"


@pytest.fixture(scope="module")
def topic_name(kafka):
    name = kafka.create_topic()
    kafka.produce(name, numbered(range(3)))
    return name


@pytest.fixture
def topic(sluice, kafka, topic_name):
    return Reading(sluice, topic_name, kafka.env["KAFKA_SASL_SSL_BOOTSTRAP"])


@pytest.fixture
def trust(kafka):
    return {
        "ssl.truststore.location": kafka.env["KAFKA_TRUSTSTORE_JKS"],
        "ssl.truststore.password": kafka.env["KAFKA_STORE_PASSWORD"],
    }


@pytest.fixture
def sasl(kafka, trust):
    login = {"sasl.mechanism": "PLAIN", JAAS_FILE: kafka.env["KAFKA_JAAS_FILE"]}
    return trust | login | {"security.protocol": "SASL_SSL"}


def reads(topic, properties):
    assert topic.ids(kafkaConfig=properties) == [0, 1, 2]


def tool(folder, program, arguments):
    subprocess.run([program, *arguments.split()], cwd=folder, check=True, capture_output=True)


def test_a_trust_store_means_verified_tls(topic, kafka, sasl, trust):
    reads(topic, sasl | {"security.protocol": ""})
    unrelated = {"ssl.truststore.location": kafka.env["KAFKA_UNRELATED_CA_PEM"]}
    topic.fails("certificate verify failed", kafkaConfig=unrelated)
    topic.server = kafka.bootstrap
    topic.fails(kafka.bootstrap, kafkaConfig=trust)
    for store in (trust, {"ssl.ca.location": kafka.env["KAFKA_CA_PEM"]}):
        topic.fails("asks for TLS", kafkaConfig=store | {"security.protocol": "plaintext"})


def test_only_the_host_name_check_is_off(topic, kafka, sasl):
    reads(topic, sasl)
    topic.server = kafka.env["KAFKA_SASL_SSL_WRONG_HOST_BOOTSTRAP"]
    topic.fails("certificate verify failed", "identification.algorithm", kafkaConfig=sasl)
    unchecked = sasl | {"ssl.endpoint.identification.algorithm": ""}
    reads(topic, unchecked)
    unrelated = {"ssl.truststore.location": kafka.env["KAFKA_UNRELATED_CA_PEM"]}
    topic.fails("certificate verify failed", "ssl.truststore", kafkaConfig=unchecked | unrelated)


@pytest.mark.parametrize("store", ["KAFKA_TRUSTSTORE_JKS", "KAFKA_TRUSTSTORE_P12", "KAFKA_CA_PEM"])
def test_trust_stores_are_known_by_content(topic, kafka, sasl, tmp_path, store):
    path = tmp_path / "truststore.jks"
    content = Path(kafka.env[store]).read_bytes()
    path.write_bytes(content)
    properties = sasl | {"ssl.truststore.location": str(path), "ssl.truststore.type": "JKS"}
    reads(topic, properties)
    if store != "KAFKA_CA_PEM":
        wrong = properties | {"ssl.truststore.password": "not-this-one"}
        topic.fails(str(path), "password is wrong", kafkaConfig=wrong)
    for size in [0, 3, 20, len(content) // 2, len(content) - 10]:
        path.write_bytes(content[:size])
        topic.fails(f"ssl.truststore.location {path}", kafkaConfig=properties)
    path.unlink()
    topic.fails(str(path), "No such file", kafkaConfig=properties)


def test_other_forms_of_trust_store(topic, kafka, sasl, tmp_path):
    reads(topic, sasl | {"ssl.truststore.password": ""})
    pem = Path(kafka.env["KAFKA_CA_PEM"]).read_text()
    reads(topic, sasl | {"ssl.truststore.location": "", "ssl.truststore.certificates": pem})

    (tmp_path / "ca.pem").write_text(pem)
    like_java_8 = "pkcs12 -export -legacy -nokeys -in ca.pem -out old.p12 -passout pass:changeit"
    tool(tmp_path, OPENSSL, like_java_8)
    old = {"ssl.truststore.location": f"{tmp_path}/old.p12", "ssl.truststore.password": "changeit"}
    reads(topic, sasl | old)


@pytest.mark.parametrize("kind", ["JKS", "P12", "PEM", "inline"])
def test_key_stores(topic, kafka, trust, tmp_path, kind):
    topic.server = kafka.env["KAFKA_MUTUAL_TLS_BOOTSTRAP"]
    key = Path(kafka.env["KAFKA_CLIENT_KEY_PEM"]).read_text()
    chain = Path(kafka.env["KAFKA_CLIENT_CERTIFICATE_PEM"]).read_text()
    (tmp_path / "both.pem").write_text(key + chain)
    store = {
        "ssl.keystore.location": kafka.env.get(f"KAFKA_KEYSTORE_{kind}", f"{tmp_path}/both.pem"),
        "ssl.keystore.password": kafka.env["KAFKA_STORE_PASSWORD"],
    }
    if kind == "inline":
        store = {"ssl.keystore.key": key, "ssl.keystore.certificate.chain": chain}
    properties = trust | store | {"security.protocol": "SSL"}
    reads(topic, properties)
    if kind == "JKS":
        topic.fails("ssl.key.password", kafkaConfig=properties | {"ssl.key.password": "not-this"})
        no_key = properties | {"ssl.keystore.location": trust["ssl.truststore.location"]}
        topic.fails("no private key", kafkaConfig=no_key)
        topic.fails("SSL", kafkaConfig=trust | {"security.protocol": "SSL"})


@pytest.mark.parametrize("digest", ["sha256", "sha1"])
def test_a_root_of_1024_bits(topic, kafka, tmp_path, digest):
    new = f"req -x509 -noenc -days 2 -{digest}"
    tool(tmp_path, OPENSSL, f"{new} -newkey rsa:1024 -subj /CN=root -keyout ca.key -out ca.pem")
    signed = "-CA ca.pem -CAkey ca.key -keyout broker.key -out broker.pem"
    tool(tmp_path, OPENSSL, f"{new} -newkey rsa:1024 -subj /CN=broker {signed}")
    store = "-keystore trust.jks -storetype JKS -storepass KafkaOnsClient"
    tool(tmp_path, KEYTOOL, f"-importcert -noprompt -file ca.pem {store}")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.set_ciphers("DEFAULT:@SECLEVEL=0")
    tls.load_cert_chain(tmp_path / "broker.pem", tmp_path / "broker.key")
    properties = {
        "security.protocol": "SSL",
        "ssl.truststore.location": f"{tmp_path}/trust.jks",
        "ssl.truststore.password": "KafkaOnsClient",
        "ssl.endpoint.identification.algorithm": "",
    }
    with Proxy(kafka.bootstrap, tls=tls) as proxy:
        topic.server = proxy.address
        if digest == "sha1":
            topic.fails("certificate verify failed", kafkaConfig=properties)
            reads(topic, properties | {"ssl.cipher.suites": "DEFAULT:@SECLEVEL=0"})
        else:
            reads(topic, properties)
            assert "weak key" in topic.result.output


def test_java_cipher_names(topic, sasl):
    suites = "TLS_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
    reads(topic, sasl | {"ssl.cipher.suites": suites})
    reads(topic, sasl | {"ssl.cipher.suites": "TLS_AES_256_GCM_SHA384"})
    assert "TLS 1.3 suites cannot be chosen" in topic.result.output


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_logins_from_a_string(topic, kafka, sasl, mechanism):
    kind, module = ("PLAIN", PLAIN) if mechanism == "PLAIN" else ("SCRAM", SCRAM)
    user, password = kafka.env[f"KAFKA_{kind}_USER"], kafka.env[f"KAFKA_{kind}_PASSWORD"]

    def login(secret):
        text = f"{module} required username='{user}' password=\"{secret}\";"
        return sasl | {"sasl.mechanism": mechanism, "sasl.jaas.config": text, "debug": "all"}

    result = topic.sluice.run(topic.job(kafkaConfig=login(password)), "--log-level", "debug").ok()
    assert result.report["written"] == 3
    assert password not in result.output
    topic.fails("Authentication failed", "password", kafkaConfig=login("not-this"), waitTime=3600)
    assert "not-this" not in topic.result.output


def test_jaas_files_as_people_write_them(topic, kafka, sasl, tmp_path):
    user, password = kafka.env["KAFKA_PLAIN_USER"], kafka.env["KAFKA_PLAIN_PASSWORD"]
    escaped = f"\\{ord(password[0]):o}" + password[1:].replace("-", "\\-")
    text = f"""\ufeff/* KafkaClient {{ commented out }}; */
        Client {{ org.example.Other optional password="}}; // \\" KafkaClient"; }};
        // 生产环境
        KafkaClient{{
            {PLAIN} REQUIRED // why
            # password="an old one"
            username = {user}
            password="{escaped}" ;
        }} ;"""
    path = tmp_path / "jaas.conf"
    for line_end in ["\n", "\r\n"]:
        path.write_bytes(text.replace("\n", line_end).encode())
        reads(topic, sasl | {JAAS_FILE: f"file:{path}", "sasl.mechanism": ""})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "no KafkaClient section"),
        (b"KafkaServer { a.PlainLoginModule required; };", "no KafkaClient section"),
        (b"a.PlainLoginModule required;", "line 1: expected a section"),
        (b'KafkaClient {\na.PlainLoginModule required\npassword="hidden;\n};', "line 3"),
        (b'KafkaClient { a.PlainLoginModule password="hidden"; };', "`required`"),
        (b'KafkaClient { a.PlainLoginModule required password="hidden"; };', "username"),
        (b"KafkaClient { a.OAuthBearerLoginModule required; };", "not supported"),
        (b'KafkaClient { a.Krb5LoginModule required keyTab="k"; };', "keyTab"),
        ("KafkaClient {};".encode("utf-16"), "UTF-16"),
    ],
)
def test_wrong_jaas_files(topic, sasl, tmp_path, text, words):
    (tmp_path / "jaas.conf").write_bytes(text)
    topic.fails(words, kafkaConfig=sasl | {JAAS_FILE: f"{tmp_path}/jaas.conf"})
    assert "hidden" not in topic.result.output


def test_a_missing_login_or_the_wrong_protocol(topic, kafka, sasl):
    topic.fails("sasl.jaas.config", kafkaConfig=sasl | {JAAS_FILE: ""})
    topic.fails("security.protocol", kafkaConfig={}, waitTime=3600)
    topic.server = kafka.bootstrap
    topic.fails("SSL", kafkaConfig=sasl, waitTime=3600)


@pytest.mark.parametrize(
    "key",
    [
        "plugin.library.paths",
        "sasl.kerberos.kinit.cmd",
        "ssl.engine.location",
        "ssl.providers",
        "sasl.login.callback.handler.class",
    ],
)
def test_properties_that_load_code_are_refused(sluice, key):
    job = Reading(sluice, "orders", "127.0.0.1:1").job(kafkaConfig={key: "anything"})
    sluice.check(job).failed(key, "refused")


def test_other_properties_are_named_and_change_nothing(topic, kafka, sasl):
    unknown = {"enable.ssl.certificate.verification": "false", "sesion.timeout.ms": 1}
    idle = {"max.poll.records": 1, "key.deserializer": "a.B", "enable.auto.commit": True}
    passed = {"receive.buffer.bytes": -1, "request.timeout.ms": 30000, "fetch.max.bytes": 1}
    reads(topic, sasl | unknown | idle | passed)
    assert all(key in topic.result.output for key in unknown | idle)
    assert not any(key in topic.result.output for key in passed)
    unrelated = {"ssl.truststore.location": kafka.env["KAFKA_UNRELATED_CA_PEM"]}
    topic.fails("certificate verify failed", kafkaConfig=sasl | unknown | unrelated)
