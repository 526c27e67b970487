"""Temporary credentials of a real MinIO, which a proxy declares expired in the middle of a run."""

import json
import signal
from datetime import datetime, timedelta, timezone

import pytest

from support.fault_proxy import FOREVER
from support.http_server import Reply, error
from support.services import wait_for

ROWS = range(3000)
KEYS = ["AccessKeyId", "SecretAccessKey", "SessionToken"]


@pytest.fixture
def issue(minio):
    return minio.temporary_keys


@pytest.fixture
def file(tmp_path):
    return tmp_path / "credentials"


def job_with(proxied, file, **config):
    own = {"fs.oss.accessKeyId": "", "fs.oss.accessKeySecret": "", "fs.oss.credentials.file": file}
    return proxied.job(ROWS, config={key: str(value) for key, value in (own | config).items()})


def amazon_profile(keys, heading="default"):
    names = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"]
    lines = [f"{name} = {keys[key]}\n" for name, key in zip(names, KEYS, strict=True)]
    return f"[{heading}]\n{''.join(lines)}"


def alibaba_reply(keys):
    names = ["AccessKeyId", "AccessKeySecret", "SecurityToken"]
    return json.dumps({"Credentials": dict(zip(names, keys.values(), strict=True))})


def token_of(request):
    return request.headers.get("x-amz-security-token")


def expire(proxy, keys, reply=None):
    """The keys serve for the run's first three requests."""

    def uses_them(request):
        return token_of(request) == keys["SessionToken"]

    return proxy.inject(uses_them, reply or error(400, "ExpiredToken"), skip=3, times=FOREVER)


@pytest.mark.parametrize("spell", [amazon_profile, alibaba_reply])
def test_the_file_is_read_again_until_it_is_renewed(sluice, proxied, proxy, issue, file, spell):
    old, new = issue(), issue()
    file.write_text(spell(old))
    expired = expire(proxy, old)
    running = sluice.start(job_with(proxied, file))
    wait_for(lambda: expired.skip < -1)
    file.write_text(spell(new))
    output = running.wait().ok().output
    assert proxied.ids() == list(ROWS)
    assert token_of(proxy.requests[-1]) == new["SessionToken"]
    assert not any(keys[name] in output for keys in (old, new) for name in KEYS[1:])


def command_that_prints(file, *answers):
    """Each call takes the next answer, and the last one stays."""
    queue = file.with_name("answers")
    queue.write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    command = f"head -n 1 {queue}; sed -i '1{{$!d}}' {queue}"
    file.write_text(f"[default]\ncredential_process = {command}\n")


@pytest.mark.parametrize("refusal", [error(403, "SecurityTokenExpired"), Reply(403)])
def test_the_command_is_run_again_on_a_refusal(sluice, proxied, proxy, issue, file, refusal):
    old = issue()
    command_that_prints(file, old, issue())
    expired = expire(proxy, old, refusal)
    sluice.run(job_with(proxied, file)).ok()
    assert expired.hit.is_set()
    assert proxied.ids() == list(ROWS)


def test_keys_are_replaced_before_their_time_of_expiry(sluice, proxied, proxy, issue, file):
    soon = datetime.now(timezone(timedelta(hours=8))) + timedelta(seconds=1)
    old, new = issue() | {"Expiration": soon.isoformat()}, issue()
    command_that_prints(file, old, new)
    content = job_with(proxied, file)
    content["core"] = {"transport": {"channel": {"speed": {"record": len(ROWS) // 2}}}}
    sluice.run(content).ok()
    tokens = [token_of(request) for request in proxy.requests]
    assert (tokens[0], tokens[-1]) == (old["SessionToken"], new["SessionToken"])


def test_keys_that_are_never_renewed_fail_the_run(sluice, proxied, proxy, issue, file):
    keys = issue()
    file.write_text(amazon_profile(keys))
    expire(proxy, keys)
    sluice.run(job_with(proxied, file, **{"fs.oss.attempts.maximum": 2})).failed("ExpiredToken")
    assert proxied.ids() == []


def test_keys_in_the_job_cannot_be_refreshed_and_the_way_out_is_named(sluice, proxied, proxy):
    proxy.inject("part", error(400, "ExpiredToken"))
    sluice.run(proxied.job(ROWS)).failed("ExpiredToken", "fs.oss.credentials.file")


def test_the_environment_names_a_file_as_people_save_it(sluice, remote, minio, issue, file):
    wrong = dict.fromkeys(KEYS, "wrong")
    text = f"# keys\n{amazon_profile(wrong)}\n  {amazon_profile(issue(), 'profile lake')}[x]\n"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    env = {"AWS_CONFIG_FILE": str(file), "AWS_PROFILE": "lake", "AWS_ENDPOINT_URL": minio.endpoint}
    env |= dict.fromkeys(["AWS_SHARED_CREDENTIALS_FILE", "AWS_ENDPOINT_URL_S3"], "")
    env |= dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "")
    sluice.run(remote.job([1], defaultFS=f"s3://{remote.bucket}", hadoopConfig={}), env=env).ok()
    assert remote.ids() == [1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        ("[other]\naws_access_key_id = a\naws_secret_access_key = hush\n", "profile [default]"),
        ('{"AccessKeyId": "a", "SecretAccessKey": "hush', "not JSON"),
        ('{"AccessKeyId": "a\\nb: c", "SecretAccessKey": "hush"}', "more than one line"),
        ("[default]\ncredential_process = echo hush; exit 3\n", "ended with code 3"),
        ("[default]\ncredential_process = echo hush\n", "not JSON"),
        ("[default]\ncredential_process = yes hush\n", "does not end"),
    ],
)
def test_a_bad_file_is_named_and_not_quoted(sluice, proxied, proxy, file, text, words):
    if text:
        file.write_text(text)
    sluice.check(job_with(proxied, file)).ok()
    assert "hush" not in sluice.run(job_with(proxied, file)).failed(str(file), words).output
    assert proxy.requests == []


def test_sigterm_does_not_wait_for_the_command(sluice, proxied, file):
    started = file.with_name("started")
    file.write_text(f"[default]\ncredential_process = touch {started}; sleep 600\n")
    running = sluice.start(job_with(proxied, file))
    wait_for(started.exists)
    assert running.stop(signal.SIGTERM, timeout=30).code != 0
