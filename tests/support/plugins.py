"""The `kit` fixture: builds plugins as an outside author does, and runs the conformance suite."""

import json
import os
import subprocess
import sys

from support import ROOT
from support.program import BINARY, SANITIZER_OPTIONS

TOOLS = ROOT / ".deps" / "build" / "bin"
COMPILER = TOOLS / "x86_64-conda-linux-gnu-gcc"
STRICT = "-O1 -Wall -Wextra -Werror"


def make(folder, *targets, binary=BINARY):
    """Run a plugin's Makefile with `binary` on PATH, and return all that it prints."""
    path = f"{binary.parent}:{os.path.dirname(sys.executable)}:{TOOLS}:{os.defpath}"
    command = ["make", "-C", folder, f"CC={COMPILER}", f"CFLAGS={STRICT}", *targets]
    env = SANITIZER_OPTIONS | {"PATH": path}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


class Kit:
    def __init__(self, sluice, folder):
        self.sluice, self.folder = sluice, folder
        self.plugins = folder / "plugins"
        self.plugins.mkdir()
        self.env = {"SLUICE_PLUGIN_PATH": str(self.plugins)}

    def new(self, name):
        self.sluice.call("plugin", "new", name, cwd=self.plugins).ok()
        return self.plugins / name

    def compile(self, name, source, *options, include=BINARY.parents[1] / "include"):
        command = [COMPILER, "-shared", "-fPIC", *STRICT.split(), "-I", include, *options]
        output = self.plugins / f"{name}.so"
        subprocess.run([*command, "-xc", "-", "-o", output], input=source, text=True, check=True)
        return output

    def conformance(self, reader, writer=None, *, code=0, **promises):
        """Plugins are pairs of name and keys. Return the verdict of each check."""
        sides = {"reader": reader, "writer": writer}
        spec = {role: {"name": it[0], "parameter": it[1]} for role, it in sides.items() if it}
        path = self.folder / "conformance.json"
        path.write_text(json.dumps(spec | promises))
        result = subprocess.run(
            [sys.executable, BINARY.with_name("sluice-conformance.py"), path],
            env=SANITIZER_OPTIONS | os.environ | self.env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == code, result.stdout + result.stderr
        lines = [line for line in result.stdout.splitlines() if line[:8].strip() in VERDICTS]
        return {line.split(": ")[1]: line.split()[0] for line in lines}


VERDICTS = {"ok", "skipped", "FAILED"}
