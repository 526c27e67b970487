"""`make install` from a fresh clone. It builds all again, so only `make test-all` runs it."""

import os
import shutil
import subprocess

import pytest

from support import ROOT
from support.plugins import make


@pytest.mark.timeout(1800)
def test_install_from_a_clone_outlives_the_clone(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    subprocess.run(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone], check=True)
    # Without debugging information it compiles sooner.
    command = ["make", "-C", clone, f"--jobs={os.cpu_count()}", "CFLAGS=-g0", f"PREFIX={prefix}"]
    subprocess.run([*command, "install"], check=True)
    (prefix / "lib/sluice/plugin/kept.txt").touch()
    subprocess.run([*command, "install"], check=True)
    shutil.rmtree(clone)

    def sluice(*arguments):
        command = [prefix / "bin/sluice", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env={}, text=True)

    assert sluice("sql", "--catalog=c.db", "--format=csv", "-e", "SELECT 6 * 7 AS n") == "n\n42\n"
    sluice("plugin", "new", "myreader")
    search = f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"
    make(tmp_path / "myreader", "install", search, binary=prefix / "bin/sluice")
    assert "4\thello\n" in sluice("run", "myreader/job.json")
    assert (prefix / "share/man/man1/sluice.1").read_text().startswith(".TH SLUICE 1")
    assert (prefix / "lib/sluice/plugin/kept.txt").exists()
