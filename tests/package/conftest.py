import fcntl
import subprocess
import tarfile

import pytest

from support import ROOT


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The package, unpacked where a bare machine's root could be."""
    place = tmp_path_factory.mktemp("root") / "any place"
    with (ROOT / "build" / "dist.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Every worker builds it in the same folder.
        subprocess.run(["make", "-C", ROOT, "dist"], check=True)
        (tarball,) = ROOT.glob("build/dist/*.tar.gz")
        with tarfile.open(tarball) as archive:
            archive.extractall(place, filter="data")
    (folder,) = place.iterdir()
    return folder
