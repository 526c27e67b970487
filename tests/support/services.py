"""The tests' side of scripts/services."""

import subprocess
import sys
import time
from contextlib import contextmanager

from support import ROOT

STATE = ROOT / "build" / "services"


def services(*arguments, state=STATE):
    command = [sys.executable, ROOT / "scripts" / "services", "--state", state, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def wait_for(condition, seconds=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s: {condition}"
        time.sleep(0.02)
    return value


class Service:
    """As a context manager, starts the server unless it is up.

    It stops only what it started, and with `keep` not even that.
    """

    name: str

    def __init__(self, state=STATE, *, keep=False):
        self.state = state
        self.env = {}
        self._keep = keep
        self._started_here = False

    def __enter__(self):
        self._started_here = services("status", self.name, state=self.state).returncode != 0
        self.control("up")
        lines = self.state.with_name(f"{self.state.name}.env").read_text().splitlines()
        self.env = dict(line.split("=", 1) for line in lines)
        return self

    def __exit__(self, *_):
        if self._started_here and not self._keep:
            self.control("down")

    def control(self, action):
        """Apply stop, kill, start, restart, pause or resume. Ports and data stay."""
        result = services(action, self.name, state=self.state)
        assert result.returncode == 0, result.stderr

    @contextmanager
    def paused(self):
        self.control("pause")
        try:
            yield
        finally:
            self.control("resume")

    @contextmanager
    def stopped(self, *, crash=False):
        self.control("kill" if crash else "stop")
        try:
            yield
        finally:
            self.control("start")
