#!/usr/bin/env python3
"""Check that a reader or a writer keeps sluice's promises. docs/plugins.md describes the file."""

from __future__ import annotations

import argparse
import itertools
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 300
STOP_SECONDS = 10
TEXTS = ["plain", "中文", "\U0001f600", "'single' \"double\"", "back\\slash", " spaced ", "%s ${x}"]
SECRET_KEY = re.compile(r"password|secret|token|accesskey$", re.IGNORECASE)
DISTINCTIVE_SIZE = 8
NO_STAGES = re.compile(r"use `\S+ run`")  # The name may be masked, if it is a password too.


class BreachError(Exception):
    """A promise is broken."""


class InapplicableError(Exception):
    """The plugin does not make this promise."""


def expect(condition: object, message: str) -> None:
    if not condition:
        raise BreachError(message)


def expect_same(found: Counter[str], wanted: Counter[str]) -> None:
    lost, extra = list((wanted - found).elements()), list((found - wanted).elements())
    expect(found == wanted, f"{len(lost)} rows lost {lost[:2]}, {len(extra)} too many {extra[:2]}")


def secrets_in(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from secrets_in(member, name)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(item, key)
    elif isinstance(value, str) and SECRET_KEY.search(key) and len(value) >= DISTINCTIVE_SIZE:
        yield from [] if "${" in value else [value]


class Bench:
    """Runs jobs through the program, and looks for secrets in all that it prints."""

    def __init__(self, program: Path, spec: dict[str, Any], scratch: Path) -> None:
        self.program, self.spec, self.scratch = program, spec, scratch
        self.numbers = itertools.count(1)

    def new_path(self, kind: str) -> Path:
        return self.scratch / f"{kind}-{next(self.numbers)}"

    def job(self, reader: object, writer: object, channels: int = 1, rate: int = 0) -> Path:
        setting = {
            "speed": {"channel": channels},
            "errorLimit": {"record": 0},
            "deadLetter": {"path": str(self.scratch / "dirty")},
        }
        content = {
            "job": {"setting": setting, "content": [{"reader": reader, "writer": writer}]},
            "core": {
                "transport": {"channel": {"speed": {"record": rate}}},
                "container": {"job": {"reportInterval": 100}},
            },
        }
        path = self.new_path("job")
        path.write_text(json.dumps(content))
        return path

    def command(self, *arguments: object) -> list[str]:
        return [str(self.program), *map(str, arguments), f"-Dscratch={self.scratch}"]

    def keep_secrets(self, text: str, place: str) -> None:
        expect(not any(each in text for each in secrets_in(self.spec)), f"a secret is in {place}")

    def call(self, *arguments: object, code: int = 0) -> str:
        command = self.command(*arguments, "--log-level=debug")
        result = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False
        )
        self.keep_secrets(result.stdout + result.stderr, "the output")
        if arguments[0] == "plan" and result.returncode == 1 and NO_STAGES.search(result.stderr):
            raise InapplicableError("it does not run in stages")
        expect(result.returncode == code, f"exit code {result.returncode}: {result.stderr[-2000:]}")
        expect("Sanitizer" not in result.stderr, result.stderr[-2000:])
        return result.stdout

    def run(self, job: Path, *arguments: object) -> dict[str, Any]:
        report = self.new_path("report")
        self.call("run", job, "--report", report, *arguments)
        return dict(json.loads(report.read_text(encoding="utf-8")))

    def run_in_stages(self, job: Path) -> None:
        """Every task runs twice, as when its first receipt is lost, and so does the commit."""
        folder = self.new_path("plan")
        for index in range(int(self.call("plan", job, folder))):
            self.call("task", job, folder, "--index", index)
            (folder / f"receipt-{index}.json").unlink()
            self.call("task", job, folder, "--index", index)
        self.call("commit", job, folder)
        self.call("commit", job, folder)
        for path in folder.glob("*.json"):
            self.keep_secrets(path.read_text(encoding="utf-8"), "the plan's folder")

    def interrupt(self, job: Path, number: signal.Signals) -> None:
        """Send the signal once the job has moved a row."""
        log = self.new_path("log")
        with log.open("wb") as output:
            process = subprocess.Popen(self.command("run", job), stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not re.search(rb"Total [1-9]", log.read_bytes()):
                expect(process.poll() is None, f"it ended too soon: {log.read_bytes()[-2000:]!r}")
                expect(time.monotonic() < deadline, "no row was moved")
                time.sleep(0.02)
            process.send_signal(number)
            code = process.wait(STOP_SECONDS)
        finally:
            process.kill()
            process.wait()
        expect(code == (143 if number == signal.SIGTERM else -number), f"exit code {code}")

    def file_writer(self, folder: Path, **keys: object) -> dict[str, object]:
        usual = {"path": str(folder), "fileName": "rows", "writeMode": "append"}
        return {"name": "txtfilewriter", "parameter": {**usual, "fileFormat": "json", **keys}}

    def read(self, channels: int = 1, how: Callable[[Path], object] | None = None) -> Counter[str]:
        """Return the reader's rows, each as JSON."""
        folder = self.new_path("rows")
        (how or self.run)(self.job(self.spec["reader"], self.file_writer(folder), channels))
        files = folder.glob("rows*")
        rows = (json.loads(line) for path in files for line in path.read_bytes().splitlines())
        varying = dict.fromkeys(self.spec.get("varying", []))
        return Counter(json.dumps({**row, **varying}, ensure_ascii=False) for row in rows)


class ReaderChecks:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.reader = bench, bench.spec["reader"]
        self.rows: Counter[str] = Counter()

    def nowhere(self, rate: int = 0) -> Path:
        return self.bench.job(
            self.reader, self.bench.file_writer(self.bench.new_path("x")), 1, rate
        )

    def check_reads_and_counts(self) -> None:
        self.bench.call("check", self.nowhere(), "--connect")
        self.rows = self.bench.read()
        expect(sum(self.rows.values()) >= 3, "the source needs 3 rows or more")
        written = self.bench.run(self.nowhere())["written"]
        expect(written == sum(self.rows.values()), f"a second run counts {written} rows")

    def check_channels_change_no_row(self) -> None:
        expect_same(self.bench.read(channels=3), self.rows)

    def check_stages_change_no_row(self) -> None:
        expect_same(self.bench.read(3, self.bench.run_in_stages), self.bench.read(3))

    def check_preview_takes_nothing_away(self) -> None:
        shown = self.bench.call("run", self.nowhere(), "--preview", "--rows=2").split("\n")[:-1]
        expect(len(shown) == 2, f"the preview has {len(shown)} rows")
        expect_same(self.bench.read(), self.rows)

    def check_values_that_do_not_fit_are_dirty(self) -> None:
        width = len(json.loads(next(iter(self.rows), "{}")))
        columns = [{"name": f"c{index}", "type": "tinyint"} for index in range(width)]
        writer = self.bench.file_writer(
            self.bench.new_path("x"), fileFormat="parquet", column=columns
        )
        job = self.bench.job(self.reader, writer)
        job.write_text(job.read_text().replace('{"record": 0}', '{"percentage": 1}', 1))
        report = self.bench.run(job)
        total = report["written"] + report["dirty"]
        expect(total == sum(self.rows.values()), f"{total} rows were written or dirty")

    def check_sigterm_stops_it(self) -> None:
        self.bench.interrupt(self.nowhere(rate=1), signal.SIGTERM)
        expect_same(self.bench.read(), self.rows)


class WriterChecks:
    """Each check writes ids of its own, so the target may append or replace."""

    ROWS = 3000

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.first_id = time.time_ns()
        self.rows: Counter[str] = Counter()

    def source(self, count: int = ROWS, last_line: str = "") -> dict[str, object]:
        self.first_id += self.ROWS
        rows = [(self.first_id + n, TEXTS[n % len(TEXTS)]) for n in range(count)]
        self.rows = Counter(f"{key} {text}" for key, text in rows)
        lines = [json.dumps({"id": key, "text": text}) + "\n" for key, text in rows]
        folder = self.bench.new_path("source")
        folder.mkdir()
        for part in range(3):
            (folder / str(part)).write_text("".join(lines[part::3]) + last_line * (part == 2))
        columns = [{"name": "id", "type": "long"}, {"name": "text", "type": "string"}]
        keys = {"path": str(folder), "fileFormat": "json", "column": columns}
        return {"name": "txtfilereader", "parameter": keys}

    def job(self, source: object, channels: int = 1, rate: int = 0) -> Path:
        return self.bench.job(source, self.bench.spec["writer"], channels, rate)

    def found(self) -> Counter[str]:
        pairs = (json.loads(line).values() for line in self.bench.read().elements())
        own = range(self.first_id, self.first_id + self.ROWS)
        return Counter(f"{key} {text}" for key, text in pairs if int(key) in own)

    def need(self, promise: str) -> None:
        if not self.bench.spec.get(promise):
            raise InapplicableError(f'the file does not say "{promise}": true')

    def check_takes_a_run_without_rows(self) -> None:
        expect(self.bench.run(self.job(self.source(0)))["written"] == 0, "it counts rows")

    def check_rows_come_back_unchanged(self) -> None:
        for channels in (1, 3):
            written = self.bench.run(self.job(self.source(), channels))["written"]
            expect(written == self.ROWS, f"it counts {written} rows")
            expect_same(self.found(), self.rows)

    def check_trials_write_nothing(self) -> None:
        job = self.job(self.source())
        self.bench.call("check", job, "--connect")
        self.bench.call("run", job, "--preview")
        expect_same(self.found(), Counter())

    def check_a_failed_run_shows_nothing(self) -> None:
        self.need("atomic")
        self.bench.call("run", self.job(self.source(last_line="no JSON\n")), code=1)
        expect_same(self.found(), Counter())

    def check_an_interrupted_run_can_be_repeated(self) -> None:
        source = self.source()
        for number in (signal.SIGTERM, signal.SIGKILL):
            self.bench.interrupt(self.job(source, rate=100), number)
        self.bench.run(self.job(source))
        found = self.found()
        expect_same(found if self.bench.spec.get("atomic") else Counter(set(found)), self.rows)

    def check_a_repeated_run_id_adds_nothing(self) -> None:
        self.need("remembersRuns")
        job = self.job(self.source())
        for _ in range(2):
            self.bench.run(job, "--run-id", self.first_id)
        expect_same(self.found(), self.rows)

    def check_repeated_tasks_add_no_row(self) -> None:
        self.bench.run_in_stages(self.job(self.source(), 3))
        expect_same(self.found(), self.rows)


def run_checks(checks: ReaderChecks | WriterChecks, plugin: str, skipped: list[str]) -> bool:
    passed = True
    for method in [name for name in vars(type(checks)) if name.startswith("check_")]:
        name = method[len("check_") :].replace("_", " ")
        try:
            if name in skipped:
                raise InapplicableError("the file skips it")
            getattr(checks, method)()
            print(f"ok      {plugin}: {name}", flush=True)
        except InapplicableError as reason:
            print(f"skipped {plugin}: {name}: {reason}", flush=True)
        except (BreachError, subprocess.TimeoutExpired, ValueError) as error:
            print(f"FAILED  {plugin}: {name}: {error}", flush=True)
            passed = False
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON with a reader, and perhaps a writer")
    path = parser.parse_args().file
    try:
        spec = json.loads(path.read_bytes())
        names = {role: spec[role]["name"] for role in {"reader"} | spec.keys() & {"writer"}}
    except (OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        parser.error(f"{path} must be JSON with a reader as a job has it: {error!r}")
    scratch = Path(tempfile.mkdtemp(prefix="sluice-conformance-"))
    bench = Bench(Path(__file__).resolve().with_name("sluice"), spec, scratch)
    skipped = spec.get("skip", [])
    try:
        passed = "writer" not in spec or run_checks(WriterChecks(bench), names["writer"], skipped)
        passed &= run_checks(ReaderChecks(bench), names["reader"], skipped)
    finally:
        shutil.rmtree(scratch)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
