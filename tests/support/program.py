"""Runs the sluice binary as a user would."""

import itertools
import json
import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import ROOT

BINARY = Path(os.environ.get("SLUICE_BIN", ROOT / "build" / "bin" / "sluice")).resolve()
SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|: runtime error: ")
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": f"suppressions={ROOT / 'tests' / 'support' / 'asan.supp'}",
    "LSAN_OPTIONS": f"suppressions={ROOT / 'tests' / 'support' / 'lsan.supp'}:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
TIMEOUT_SECONDS = 120


def job(reader, reader_parameter, writer, writer_parameter, *, channel=1, **setting):
    """Return a job file's content; other keywords, such as errorLimit, go into `setting`."""
    content = {
        "reader": {"name": reader, "parameter": reader_parameter},
        "writer": {"name": writer, "parameter": writer_parameter},
    }
    return {"job": {"setting": {"speed": {"channel": channel}, **setting}, "content": [content]}}


def memory_cap(mebibytes):
    """Keywords for a run that may take no more.

    Sanitizers reserve terabytes, so get no cap: mark the test as `optimised`.
    """
    if re.search(rb"__[at]san_init", BINARY.read_bytes()):
        return {}
    limit = mebibytes << 20
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))}


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def output(self):
        return self.stdout + self.stderr

    def ok(self):
        assert self.code == 0, f"exit code {self.code}:\n{self.output}"
        return self

    def failed(self, *words, code=1):
        """Assert the exit code, and that the output holds each of the words."""
        assert self.code == code, f"exit code {self.code}:\n{self.output}"
        for word in words:
            assert word in self.output, f"no {word!r} in:\n{self.output}"
        return self


class Running:
    """A sluice process. Its output goes to files, so it never waits for the test to read."""

    def __init__(self, arguments, stem, report, env, **popen):
        self._stdout, self._stderr = stem.with_suffix(".stdout"), stem.with_suffix(".stderr")
        self._report = report
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                [BINARY, *map(str, arguments)],
                env={**SANITIZER_OPTIONS, **os.environ, **(env or {})},
                **{"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, **popen},
            )
        self.pid = self.process.pid

    @property
    def output(self):
        """What it has printed so far."""
        return _text(self._stdout) + _text(self._stderr)

    def is_running(self):
        return self.process.poll() is None

    def wait(self, timeout=TIMEOUT_SECONDS):
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.stop(signal.SIGKILL)
            raise AssertionError(f"still running after {timeout} s:\n{self.output}") from None
        assert not SANITIZER_REPORT.search(_text(self._stderr)), _text(self._stderr)
        has_report = self._report and self._report.exists()
        report = json.loads(self._report.read_bytes()) if has_report else None
        return Result(code, _text(self._stdout), _text(self._stderr), report)

    def stop(self, number=signal.SIGTERM, timeout=TIMEOUT_SECONDS):
        self.process.send_signal(number)
        return self.wait(timeout)


class Sluice:
    """A job is a dict, the text of a job file (str or bytes), or its Path.

    `variables` become -Dk=v and `env` adds to the environment. Other keywords go to Popen.
    """

    binary = BINARY

    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count(1)
        self._started = []

    def run(self, job, *arguments, timeout=TIMEOUT_SECONDS, **options):
        return self.start(job, *arguments, **options).wait(timeout)

    def start(self, job, *arguments, variables=None, **options):
        report = self._new_path("report").with_suffix(".json")
        command = ["run", self.job_file(job), "--report", report, *_defines(variables), *arguments]
        return self._spawn(command, report, **options)

    def check(self, job, *arguments, variables=None, **options):
        return self.call("check", self.job_file(job), *_defines(variables), *arguments, **options)

    def call(self, *arguments, timeout=TIMEOUT_SECONDS, **options):
        """Run with exactly these arguments."""
        return self._spawn(arguments, None, **options).wait(timeout)

    def spawn(self, *arguments, **options):
        """Start with exactly these arguments."""
        return self._spawn(arguments, None, **options)

    def job_file(self, job):
        if isinstance(job, Path):
            return job
        content = job if isinstance(job, str | bytes) else json.dumps(job, indent=2)
        path = self._new_path("job").with_suffix(".json")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def close(self):
        for running in self._started:
            running.process.kill()
            running.process.wait()
        for running in self._started:
            assert not SANITIZER_REPORT.search(running.output), running.output

    def _spawn(self, arguments, report, env=None, **popen):
        popen.setdefault("cwd", self.folder)
        self._started.append(Running(arguments, self._new_path("output"), report, env, **popen))
        return self._started[-1]

    def _new_path(self, kind):
        return self.folder / f"{kind}-{next(self._numbers)}"


def _defines(variables):
    return [f"-D{name}={value}" for name, value in (variables or {}).items()]


def _text(path):
    return path.read_bytes().decode(errors="replace")
