import json
from pathlib import Path

import pytest

from support.program import job

SECRET = 'Zq8"x\\7/hunter2'


def assert_hidden(result, secret="hunter2"):
    assert secret not in result.output
    assert secret not in json.dumps(result.report)


@pytest.mark.parametrize("reference", ["${{env:TOKEN}}", "${{file:token.txt}}", "${given}"])
def test_secrets_come_from_the_environment_or_a_file(file_job, reference):
    (file_job.sluice.folder / "token.txt").write_text(SECRET + "\r\n")
    file_job.reader["column"][1] = {"value": f"<{reference}>"}
    variables = {"env": "prod", "file": "x", "given": "${{env:TOKEN}}"}
    assert_hidden(file_job.run(env={"TOKEN": SECRET}, variables=variables).ok())
    assert file_job.rows()[0]["name"] == f"<{SECRET}>"

    file_job.reader["fileFormat"] = reference
    result = file_job.run(env={"TOKEN": SECRET}, variables=variables).failed("fileFormat", "******")
    assert_hidden(result)


@pytest.mark.parametrize("source", ["env:NO_SUCH_TOKEN", "file:no-such-file"])
def test_a_missing_secret_is_named(file_job, source):
    file_job.writer["fileName"] = "${{" + source + "}}"
    file_job.check().failed("fileName", source)


def test_other_double_braces_stay_text(file_job):
    file_job.reader["column"][1] = {"value": "${{ other }}"}
    assert "stays as text" in file_job.run().ok().stderr
    assert file_job.rows()[0]["name"] == "${{ other }}"


@pytest.mark.parametrize(
    "holder",
    [
        {"hadoopConfig": {"fs.oss.accessKeySecret": "hunter2"}},
        {"hadoopConfig": {"fs.s3a.secret.key": "hunter2"}},
        {"PASSWORD_": "hunter2"},
        {"url": "https://user:hunter2@localhost/"},
    ],
)
def test_a_secret_is_masked_wherever_it_turns_up(file_job, holder):
    file_job.writer.update(holder)
    line = '{"id": "hunter2"}'
    file_job.write_lines(b'{"id": 1, "hunter2": 1}', line.encode())
    file_job.setting["errorLimit"] = {"record": 0}
    result = file_job.run("--log-level", "debug").failed("******")
    assert_hidden(result)
    [letter] = file_job.dead_letters(result)
    assert "hunter2" not in letter["reason"]
    assert letter["raw"] == line


def test_a_short_secret_leaves_longer_words_alone(file_job):
    file_job.writer["password"] = "out"
    [file] = file_job.run().ok().report["files"]
    assert Path(file["url"].removeprefix("file://")).exists()


@pytest.mark.parametrize("secret", ["s", "1", "2", "id", "is", "sluice", "records", "password"])
def test_an_ordinary_word_as_a_secret_garbles_nothing(file_job, secret):
    file_job.write_lines(b'{"id": "x"}', b'{"id": 1}')
    file_job.setting["errorLimit"] = {"record": 1}
    file_job.writer |= {"password": secret, "fileName": secret}
    result = file_job.run("--run-id", secret).ok()
    assert "***" not in result.output + json.dumps([result.report, file_job.dead_letters(result)])
    assert result.report["runId"] == secret

    content = job("streamreader", {}, "clickhousewriter", {"password": secret})
    assert "***" not in file_job.sluice.run(content).failed("clickhousewriter").output


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("h/d?user=root&password=root&x=1", "h/d?user=root&password=******&x=1"),
        ("ftp://root:root@h/root", "ftp://root:******@h/root"),
        ('{"user": "root", "pwd": "root"}', '{"user": "root", "pwd": "******"}'),
        ("USER 'root'@'root' IDENTIFIED BY 'root'", "USER 'root'@'root' IDENTIFIED BY '******'"),
        ('"root" is no number', '"******" is no number'),
        ("login --password root", "login --password ******"),
        ("the root folder of table 'root'", "the root folder of table 'root'"),
    ],
)
def test_an_ordinary_word_is_masked_where_it_stands_as_a_secret(sql, text, shown):
    literal = text.replace("'", "''")
    sql.run(f"SELECT error('{literal}')", variables={"password": "root"}).failed(shown)


def test_a_short_secret_in_the_wrong_place_is_not_shown(file_job):
    file_job.reader["fileFormat"] = "${{env:TOKEN}}"
    assert_hidden(file_job.run(env={"TOKEN": "tiger"}).failed("fileFormat", "******"), "tiger")


@pytest.mark.parametrize(
    "value", ['"hunter2', '"a"hunter2"', "hunter2", '"hunter2\\u"', '"a""hunter2":}']
)
def test_a_syntax_error_quotes_no_value(sluice, value):
    assert_hidden(sluice.run('{"job": {"password": ' + value + "}}").failed("line 1", "password"))


def test_a_wrong_call_quotes_no_value(file_job):
    assert_hidden(file_job.run("-p", "-Dkey=a hunter2").failed("word 2", code=2))
    assert_hidden(file_job.run("--password=hunter2").failed("--password", code=2))


def test_variables_leave_the_process_list(file_job):
    file_job.take_minutes()
    running = file_job.start("-Da=hunter2", "-p", "-Db=hunter2")
    file_job.wait_until_writing(running)
    assert b"hunter2" not in Path(f"/proc/{running.pid}/cmdline").read_bytes()


def test_source_text_cannot_forge_a_log_line(file_job):
    file_job.write_lines(b'{"id": 1, "a\\nb\\u001b[2J": 1}')
    log = file_job.run().ok().stderr
    assert "\x1b" not in log
    assert all(line[:4].isdigit() for line in log.splitlines())
