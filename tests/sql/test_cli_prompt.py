"""The prompt, on a terminal."""

import fcntl
import os
import pty
import select
import signal
import subprocess
import termios
import time

import pytest

from support.program import BINARY, SANITIZER_REPORT, TIMEOUT_SECONDS

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


class Terminal:
    def __init__(self, home):
        self.screen, line = pty.openpty()
        self.unread = self.all = b""
        kept = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        self.process = subprocess.Popen(
            [BINARY, "sql", "--format", "csv"],
            stdin=line,
            stdout=line,
            stderr=line,
            env={**kept, "HOME": str(home), "TERM": "xterm", "LC_ALL": "C"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # noqa: PLW1509
        )
        self.line = line
        self.type("", "sluice> ")

    def type(self, keys, *answers):
        os.write(self.screen, keys.encode())
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for answer in answers:
            while answer.encode() not in self.unread:
                assert time.monotonic() < deadline, f"no {answer!r} in {self.all!r}"
                assert self.process.poll() is None, self.all
                self._read(0.1)
            self.unread = self.unread.partition(answer.encode())[2]

    def _read(self, seconds):
        ready = select.select([self.screen], [], [], seconds)[0]
        data = os.read(self.screen, 65536) if ready else b""
        self.unread += data
        self.all += data
        return data

    def leave(self, keys):
        self.type(keys)
        code = self.process.wait(TIMEOUT_SECONDS)
        while self._read(0):
            pass
        assert not SANITIZER_REPORT.search(self.all.decode(errors="replace")), self.all
        assert termios.tcgetattr(self.line)[3] & termios.ECHO
        return code

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)
        os.close(self.line)


@pytest.fixture
def terminal(tmp_path):
    opened = []

    def start():
        opened.append(Terminal(tmp_path))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


def test_statements_span_lines_survive_errors_and_are_remembered(terminal, tmp_path):
    first = terminal()
    first.type("CREATE DATABASE d; USE d;\r", "sluice:d> ")
    first.type("DESC nothing;\r", "there is no table d.nothing", "sluice:d> ")
    first.type("CREATE TABLE t (a int); INSERT INTO t SELECT 'x';\r", "column a", "sluice:d> ")
    first.type("SET fs.s3a.secret.key=hunter2;\r", "no effect", "sluice:d> ")
    first.type("SELECT length('杭州;\r", "-> ")
    first.type("') * 111\r", "-> ")
    first.type(";\r", "444", "sluice:d> ")
    assert first.leave(CTRL_D) == 0
    history = tmp_path / ".local/state/sluice/sql_history"
    assert history.stat().st_mode & 0o777 == 0o600
    assert b"hunter2" not in history.read_bytes()

    second = terminal()
    second.type(UP + "\r", "444", "sluice> ")
    second.type("SHOW DATABASES;\r", "d\r\ndefault", "sluice> ")
    assert second.leave("quit\r") == 0


def test_ctrl_c_ends_the_statement_and_not_the_session(terminal):
    session = terminal()
    session.type("SELECT 'never closed\r", "-> ")
    session.type(CTRL_C, "sluice> ")
    session.type("SELECT 6 * 7; SELECT sum(hash(range)) FROM range(1000000000000000);\r", "42\r\n")
    session.type(CTRL_C, "cancelled", "sluice> ")
    session.type("SELECT 7 * 11;\r", "77", "sluice> ")
    session.process.send_signal(signal.SIGTERM)
    assert session.leave("") == 143


def test_the_terminal_takes_keys_as_soon_as_the_prompt_shows(terminal):
    """In line mode, it would swallow Ctrl-D."""
    session = terminal()
    for _ in range(2000):
        assert not termios.tcgetattr(session.line)[3] & termios.ICANON
        session.type("\r", "\n", "sluice> ")
    assert session.leave(CTRL_D) == 0
