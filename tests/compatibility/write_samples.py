"""Keep what a release writes: SLUICE_BIN=... pytest tests/compatibility/write_samples.py"""

import shutil

from scenarios import SAMPLES, Binlog, CommitLog, DeadLetters, Flow


def test_write_samples(sluice, tmp_path_factory, minio, kafka, mysql):
    release = sluice.call("--version").ok().stdout.split()[-1]
    home = sluice.binary.parents[1]
    shutil.copytree(home / "include", SAMPLES / release / "kit" / "include")
    for source in home.glob("share/sluice/templates/*/*.c"):
        shutil.copy(source, SAMPLES / release / "kit")
    for kind, more in ((CommitLog, []), (Flow, []), (DeadLetters, []), (Binlog, [mysql])):
        scenario = kind(sluice, tmp_path_factory.mktemp(kind.name), minio, kafka, *more)
        scenario.begin()
        scenario.save(release)
        assert (SAMPLES / release / kind.name).is_dir()
