"""datax.py, under Python 2.7 and 3, called as schedulers call it."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.http_server import HttpServer, Reply
from support.program import BINARY, job

LAUNCHER = BINARY.with_name("datax.py")
LABELS = "任务启动时刻 任务结束时刻 任务总计耗时 任务平均流量 记录写入速度".split()
LABELS += ["读出记录总数", "读写失败总数"]


@pytest.fixture(scope="module", params=["2.7", "3"])
def python(request):
    if request.param == "3":
        return sys.executable
    subprocess.run([sys.executable, ROOT / "scripts" / "setup", "python2"], check=True)
    return ROOT / ".deps" / "python2" / "bin" / "python2.7"


@pytest.fixture
def datax(python, tmp_path):
    def call(*arguments, code=0, **env):
        result = subprocess.run(
            [python, LAUNCHER, *arguments],
            cwd=tmp_path,
            env=os.environ | env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == code, result.stdout + result.stderr
        assert result.stdout.startswith("\nDataX (DATAX-OPENSOURCE-3.0), From Alibaba !\n")
        assert (result.stderr == "") == (code != 2), result.stderr
        return result.stdout

    return call


def printing(*values, count=1):
    reader = {"column": [{"value": value} for value in values], "sliceRecordCount": count}
    return job("streamreader", reader, "streamwriter", {"fieldDelimiter": "|"})


def save(folder, content, name="job.json"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def test_dolphinscheduler(python, tmp_path):
    content = printing("${day}", "${note}", count=2)
    speed = {"channel": 1, "byte": 100_000, "record": 1000}
    content["job"]["setting"] = {"speed": speed, "errorLimit": {"record": 0, "percentage": 0}}
    content["core"] = {"transport": {"channel": {"speed": speed}}}
    script = (
        f'{python} ${{DATAX_HOME}}/bin/datax.py --jvm="-Xms1G -Xmx1G" '
        f"-p \"-Dday='2024-01-02 03:04' -Dnote='中文 😀'\" {save(tmp_path, content)}"
    )
    env = os.environ | {"DATAX_HOME": str(BINARY.parent.parent), "LC_ALL": "C"}
    output = subprocess.check_output(["sh", "-c", script], env=env, text=True)
    assert output.count("\n2024-01-02 03:04|中文 😀") == 2
    assert "JVM options other than -D have no effect" in output
    assert re.search(
        r"^[-\d]{10} [:.\d]{12} \[job-0\] INFO  StandAloneJobContainerCommunicator - Total 2 "
        r"records, \d+ bytes \| Speed .* \| Percentage 100\.00%$",
        output,
        re.MULTILINE,
    )


@pytest.mark.parametrize("jvm", ["", '-j"-Xms2G -Xmx2G" ', '-j"-Xmx2G" '])
def test_datax_web(datax, tmp_path, jvm):
    path = save(tmp_path, printing("${lastTime}", "${currentTime}", count=3), "jobTmp-7.conf")
    options = f'{jvm}-p"-DlastTime=2024-01-02%03:04:05 -DcurrentTime=2"'
    output = datax(options.replace(" ", '" "'), path)
    assert output.count("2024-01-02%03:04:05|2\n") == 3
    summary = {
        label: line.partition(":")[2].strip()
        for line in output.splitlines()
        for label in LABELS
        if label in line
    }
    assert list(summary) == LABELS
    assert (int(summary["读出记录总数"]), int(summary["读写失败总数"])) == (3, 0)


def test_options_are_read_as_optparse_does_and_nothing_is_expanded(datax, tmp_path):
    path = save(tmp_path, printing("${a}", "${b}", "${c}"))
    jvm = "-j-Da=jvm -Db=jvm"
    output = datax("-p", "-Da=first", path, jvm, "--par=-Db=`id`\\ $HOME -Dc=x=y", "--jobid", "42")
    assert "\njvm|`id` $HOME|x=y\n" in output
    assert "[job-42] INFO" in output


def test_flags_without_effect_say_so_and_a_quiet_level_drops_the_summary(datax, tmp_path):
    path = save(tmp_path, printing("row"))
    output = datax("-d", "-m", "local", "--jobid=1", "--loglevel=WARN", path)
    assert "--debug has no effect" in output
    assert "runs standalone" in output
    assert output.endswith("\nrow\n")
    assert " DEBUG " in datax("--loglevel", "all", path)


def test_exit_codes(datax, tmp_path):
    path = save(tmp_path, printing("${unset}"))
    assert "job-url-or-path" in datax("--help")
    assert "job-url-or-path" in datax(code=255)
    datax(path, path, code=255)
    datax("--nonsense", path, code=2)
    assert "cannot open the file" in datax("missing.json", code=1)
    output = datax(path, code=1)
    assert "经DataX智能分析,该任务最可能的错误原因是:\nCode:[" in output
    assert "${unset} is not set" in output
    assert "needs a --jobid" in datax("-m", "distribute", path, code=1)
    assert "whole number" in datax("--jobid", "x", path, code=1)
    assert "never closed" in datax("-p", "-Dunset='x", path, code=1)
    assert "hunter2" not in datax("-p", "-Dpassword=a hunter2", path, code=1)
    assert "not UTF-8" in datax("-p", b"-Dunset=\xff", path, code=1)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_a_signal_gives_143_and_no_variable_is_on_the_process_list(python, tmp_path, number):
    content = printing("row", "${key}", count=10**9)
    content["core"] = {"transport": {"channel": {"speed": {"record": 100}}}}
    command = [python, LAUNCHER, "-p", "-Dkey=hunter2", save(tmp_path, content)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert b"row|hunter2\n" in process.stdout
        shown = [
            Path(f"/proc/{process.pid}/{name}").read_bytes() for name in ("cmdline", "environ")
        ]
        process.send_signal(number)
        output = process.communicate()[0].decode()
    assert shown[0].startswith(bytes(BINARY))
    assert b"hunter2" not in shown[0] + shown[1]
    assert process.returncode == 143
    assert LABELS[0] not in output


def test_a_template_runs_once_it_is_filled_in(datax, tmp_path):
    output = datax("-r", "streamreader", "-w", "streamwriter", "ignored.json")
    text = output[output.index("{") :]
    content = json.loads(text)
    assert text == json.dumps(content, indent=4, sort_keys=True) + "\n"
    assert content["job"]["setting"] == {"speed": {"channel": ""}}
    content["job"]["setting"]["speed"]["channel"] = 1
    reader = content["job"]["content"][0]["reader"]["parameter"]
    assert reader["sliceRecordCount"] == ""
    reader["sliceRecordCount"] = 1
    reader["column"][0]["value"] = "filled"
    output = datax(save(tmp_path, content))
    assert "\nfilled\n" in output
    assert " WARN " not in output

    assert "oraclereader is not supported" in datax(
        "-r", "oraclereader", "-w", "streamwriter", code=1
    )
    assert "not the name of a writer" in datax("-r", "streamreader", "-w", "streamreader", code=1)


class JobServer(HttpServer):
    def answer(self, request):
        if request.path == "/job.json":
            return Reply(body=json.dumps(printing("${a}")).encode())
        return Reply(body=b" " * (5 << 20)) if request.path == "/large" else Reply(404)


def test_a_job_at_a_url(datax):
    with JobServer() as server:
        host = f"127.0.0.1:{server.port}"

        def fetch(url, code=0):
            output = datax("-p-Da=fetched", url, code=code, no_proxy="*")
            assert "hunter2" not in output
            return output

        assert "\nfetched\n" in fetch(f"http://{host}/job.json?token=hunter2")
        assert "404" in fetch(f"http://{host}/missing?token=hunter2", code=1)
        assert "larger than 4 MiB" in fetch(f"http://{host}/large", code=1)
        assert "no password" in fetch(f"http://user:hunter2@{host}/job.json", code=1)
        assert "cannot download" in fetch(f"https://{host}/job.json", code=1)
