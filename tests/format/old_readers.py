"""The Parquet and ORC code of old Hives, from their own jars."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from servers.jvm import FRUGAL, java_command, with_compiled
from support import ROOT

PARQUET_PACKAGES = {"1.6.0": "parquet", "1.8.1": "org.apache.parquet"}


class OldReaders:
    def __init__(self, process):
        self._process = process

    def _ask(self, *words):
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, f"Java threw at {words}"
        return answer.removesuffix("\n").split("\t")

    def filter(self, version, file, column, kind, operator, value):
        """Push a filter down. Return the count of row groups kept, and each row's first integer."""
        text = "null" if value is None else value
        kept, *ids = self._ask(PARQUET_PACKAGES[version], file, column, kind, operator, text)
        return int(kept), list(map(int, ids))

    def read_orc(self, file):
        """The first column, as Hive prints it."""
        return self._ask("read-orc", file)

    def write_orc(self, file, times):
        self._ask("write-orc", file, *times)


@contextmanager
def old_readers(zone="UTC"):
    subprocess.run([sys.executable, ROOT / "scripts" / "setup", "old-readers"], check=True)
    jars = ROOT / ".deps" / "old-readers" / "lib"
    # Hive's jar holds a Parquet of its own, which must come second.
    class_path = f"{jars / 'parquet-hadoop-bundle-1.6.0.jar'}:{jars / '*'}"
    command = [*java_command(), *FRUGAL, f"-Duser.timezone={zone}", "-cp"]
    command += [with_compiled(class_path, Path(__file__).with_name("OldReaders.java"))]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, "OldReaders"], stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as java:
        yield OldReaders(java)
