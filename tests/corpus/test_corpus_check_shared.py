"""`sluice check` on every published job."""

import json
import socket

import pytest
from published import ACCEPTED_BY_DATAX, ADDRESS, FOLDER, NAMES, Job

# The kind of finding, and words of it, for each job that cannot run.
REFUSED = {
    "stream-to-stream-transformer-doc": ("unsupported", "dx_groovy"),
    "oss-to-oss-gzip": ("wrong", "truncate|append|nonConflict"),
}


def verdict_of(sluice, job):
    result = sluice.check(job.text, "--format=json", variables=job.variables)
    assert "changeme" not in result.output
    return json.loads(result.stdout)


def test_nothing_that_datax_accepts_is_refused():
    assert sorted(NAMES) == sorted(path.stem for path in FOLDER.glob("*.json"))
    assert len(ACCEPTED_BY_DATAX) >= 28
    assert not ACCEPTED_BY_DATAX & set(REFUSED)


@pytest.mark.parametrize("name", NAMES)
def test_a_job_passes_or_the_cause_is_named(sluice, name):
    verdict = verdict_of(sluice, Job(name))
    assert verdict["ok"] == (name not in REFUSED), verdict
    if name in REFUSED:
        kind, words = REFUSED[name]
        assert any(words in finding for finding in verdict[kind]), verdict


def test_check_contacts_no_server_and_writes_nothing(sluice, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        for name in sorted(set(NAMES) - set(REFUSED)):
            job = Job(name).below(tmp_path).replace("hdfs://(?=127)", "webhdfs://")
            job.replace(ADDRESS.pattern + '(?=[/"])', f"127.0.0.1:{port}")
            assert verdict_of(sluice, job)["ok"], name
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(tmp_path.iterdir()) == []
