"""scripts/setup in a scratch checkout, with a mock micromamba that can fail or be killed."""

import configparser
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT

MOCK = """#!/bin/sh
mkdir -p "$4/conda-meta" && touch "$4/conda-meta/history"
echo "$*" >> "$CALLS"
eval "$FAULT"
"""


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        (folder / "scripts").mkdir(parents=True)
        shutil.copy(ROOT / "scripts" / "setup", folder / "scripts")
        (folder / "micromamba").write_text(MOCK)
        (folder / "micromamba").chmod(0o755)
        self.pin("1")

    def pin(self, version):
        pins = f"[tool]\nconda = tool={version}\n[other]\nconda = other=1\n"
        (self.folder / "dependencies.ini").write_text(pins)
        (self.folder / "dependencies.lock").write_text(pins)

    def start(self, fault="", *options):
        path = f"{self.folder}:{os.defpath}"
        env = {"PATH": path, "CALLS": self.folder / "calls", "FAULT": fault}
        command = [sys.executable, self.folder / "scripts" / "setup", *options, "tool"]
        return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)

    def run(self, fault="", *options):
        process = self.start(fault, *options)
        self.stderr = process.communicate()[1]
        return process.returncode

    def calls(self):
        """Return the verb and package of each call."""
        lines = (self.folder / "calls").read_text().splitlines()
        return [(line.split()[0], line.split()[-1]) for line in lines]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


def test_installs_the_named_group_once_and_again_when_its_pins_change(checkout):
    assert [checkout.run(), checkout.run()] == [0, 0]
    assert checkout.stderr == ""
    checkout.pin("2")
    assert checkout.run() == 0
    assert checkout.calls() == [("create", "tool==1"), ("install", "tool==2")]


def test_runs_at_the_same_time_install_once(checkout):
    processes = [checkout.start("sleep 0.5") for _ in range(3)]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert checkout.calls() == [("create", "tool==1")]


@pytest.mark.parametrize("victim", ["$$", "$PPID"], ids=["installer", "script"])
def test_what_a_killed_run_left_is_discarded(checkout, victim):
    assert checkout.run(f'touch "$4/half-written"; kill -9 {victim}') != 0
    assert checkout.run() == 0
    assert checkout.calls() == [("create", "tool==1")] * 2
    assert not (checkout.folder / ".deps" / "tool" / "half-written").exists()


def test_a_failed_update_shows_the_cause_and_keeps_the_folder(checkout):
    checkout.run()
    checkout.pin("2")
    assert checkout.run("echo no route to the channel; exit 1") == 1
    assert "no route to the channel" in checkout.stderr
    assert checkout.run() == 0
    assert [verb for verb, _ in checkout.calls()] == ["create", "install", "install"]


def test_a_checkout_that_moved_installs_again(checkout, tmp_path):
    checkout.run()
    checkout.folder = checkout.folder.rename(tmp_path / "moved")
    assert checkout.run() == 0
    assert checkout.calls() == [("create", "tool==1")] * 2


def test_indirect_packages_are_recorded_and_then_pinned(checkout):
    chooses = 'touch "$4/conda-meta/tool-1-h0.json" "$4/conda-meta/z-lib-2.5-h1_3.json"'
    assert checkout.run(chooses, "--lock") == 0
    lock = (checkout.folder / "dependencies.lock").read_text()
    assert "[tool]\nconda =\n    tool=1\n    z-lib=2.5\n\n[other]" in lock
    shutil.rmtree(checkout.folder / ".deps")
    assert checkout.run() == 0
    assert checkout.calls() == [("create", "tool==1"), ("create", "z-lib==2.5")]


def test_a_pin_that_the_lock_lacks_is_refused(checkout):
    (checkout.folder / "dependencies.ini").write_text("[tool]\nconda = tool=2\n")
    assert checkout.run() == 1
    assert "lacks tool=2; run scripts/setup --lock tool" in checkout.stderr


def test_the_lock_holds_every_direct_pin_and_no_address():
    groups, lock = configparser.ConfigParser(), configparser.ConfigParser()
    groups.read(ROOT / "dependencies.ini")
    lock.read(ROOT / "dependencies.lock")
    for name in groups.sections():
        for kind in groups[name].keys() & {"conda", "pip", "maven"}:
            direct = re.sub(r"\[.*\]", "", groups[name][kind]).split()
            assert set(direct) <= set(lock[name][kind].split()), name
    assert "://" not in (ROOT / "dependencies.lock").read_text()
