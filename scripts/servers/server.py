"""What all servers share: a folder, free ports and a process that outlives the script."""

from __future__ import annotations

import abc
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEPS = ROOT / ".deps"
JAVA_BIN = DEPS / "java" / "lib" / "jvm" / "bin"
START_SECONDS = 180
STOP_SECONDS = 30


class ServerError(Exception):
    """A server cannot be set up, started or stopped."""


def free_ports(count: int) -> list[int]:
    """Choose below the ephemeral range, so that no client takes the port of a stopped server."""
    ports: list[int] = []
    for port in random.sample(range(20_000, 32_000), 1000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise ServerError("no free port on 127.0.0.1")


def run_tool(command: Sequence[str | Path], folder: Path) -> None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise ServerError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def start_time(pid: int) -> str | None:
    """Return what tells a live process from a later one with the same id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    state, threads, started = fields[0], fields[17], fields[19]
    return None if state == "Z" and threads == "1" else started


class Server(abc.ABC):
    """A subclass says how to configure, launch and probe; the actions are the same for all."""

    groups: Sequence[str]
    """The groups of dependencies.ini that the server needs."""

    lock_files: Sequence[str] = ()
    """Removed before a start: a killed process that nobody has reaped would seem to hold them."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.folder = folder
        self.log = folder / "server.log"
        self._settings_file = folder / "settings.json"
        self._pid_file = folder / "pid"

    @abc.abstractmethod
    def configure(self) -> dict[str, str]:
        """Fill the empty folder and return the server's lines of services.env."""

    @abc.abstractmethod
    def command(self) -> list[str | Path]:
        """Return the command that runs the server in the foreground."""

    @abc.abstractmethod
    def is_ready(self) -> bool:
        """Tell whether clients are served."""

    def environment(self) -> dict[str, str]:
        return {}

    def saved_settings(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._settings_file.read_text()))
        except FileNotFoundError:
            return {}

    def is_running(self) -> bool:
        return self._pid() is not None

    def up(self) -> None:
        if self.is_running():
            self.resume()
            self._wait_until_ready()
            return
        if subprocess.call([sys.executable, ROOT / "scripts" / "setup", *self.groups]) != 0:
            raise ServerError(f"cannot install {self.name}")
        self.create()
        self.start()

    def create(self) -> None:
        self.down()
        self.folder.mkdir()
        # Another process may be reading the settings of all servers.
        draft = self.folder / "settings.draft"
        draft.write_text(json.dumps(self.configure()))
        draft.replace(self._settings_file)

    def down(self) -> None:
        self.kill()
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def start(self) -> None:
        self.launch()
        self._wait_until_ready()

    def launch(self) -> None:
        """Start the process unless it runs, without waiting for it."""
        if not self.saved_settings():
            raise ServerError(f"{self.name} is down; use `scripts/services up {self.name}`")
        if not self.is_running():
            for name in self.lock_files:
                (self.folder / name).unlink(missing_ok=True)
            with self.log.open("w") as log:
                process = subprocess.Popen(
                    self.command(),
                    cwd=self.folder,
                    env={"PATH": os.defpath, "HOME": str(self.folder), **self.environment()},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._pid_file.write_text(json.dumps([process.pid, start_time(process.pid)]))

    def stop(self) -> None:
        self._signal(signal.SIGTERM)
        self.resume()
        if not wait_until(lambda: not self.is_running(), STOP_SECONDS):
            self.kill()

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        if not wait_until(lambda: not self.is_running(), STOP_SECONDS):
            raise ServerError(f"{self.name} (process {self._pid()}) does not end")

    def restart(self) -> None:
        self.stop()
        self.start()

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _wait_until_ready(self) -> None:
        settled = wait_until(lambda: not self.is_running() or self.is_ready(), START_SECONDS)
        if not (settled and self.is_running()):
            self.kill()
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])
            raise ServerError(f"{self.name} did not start; {self.log} ends with:\n{tail}")

    def _pid(self) -> int | None:
        if not self._pid_file.exists():
            return None
        pid, started = json.loads(self._pid_file.read_text())
        return int(pid) if started is not None and start_time(pid) == started else None

    def _signal(self, number: signal.Signals) -> None:
        pid = self._pid()
        if pid is not None:
            os.kill(pid, number)
