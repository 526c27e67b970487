import itertools
import json
import uuid
from pathlib import Path

import pytest

from support import parquet
from support.program import job


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.uses(name)) for name in ("mysql", "postgres")]
)
def database(request):
    """Runs the test once with each server."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def account():
    """A new name and its password."""
    return f"u_{uuid.uuid4().hex[:8]}", f"pw-{uuid.uuid4().hex}"


class Jobs:
    """Runs a database's plugin against a file. Other keywords are as for support.program.job.

    Unless a test sets errorLimit, any number of records may be dirty, so that it can look at them.
    `common` becomes common.column.
    """

    def __init__(self, sluice, folder):
        self._sluice, self._folder = sluice, folder
        self._numbers = itertools.count()

    def to_parquet(self, reader, types, **setting):
        """Return the result, with `rows` as tuples in the order of their first value."""
        target = self._folder / f"out-{next(self._numbers)}"
        columns = [{"name": f"c{index}", "type": kind} for index, kind in enumerate(types)]
        writer = {"defaultFS": "file:///", "path": str(target), "fileName": "part"}
        writer |= {"fileType": "parquet", "writeMode": "append", "column": columns}
        result = self.copy(reader, ("hdfswriter", writer), **setting)
        found = parquet.read_pyarrow(target) if any(target.glob("*.parquet")) else []
        rows = [tuple(row.values()) for row in found]
        result.rows = sorted(rows, key=lambda row: (row[0] is None, row[0]))
        return result

    def file_of(self, rows):
        """Return a reader of these tuples."""
        path = self._folder / f"in-{next(self._numbers)}.jsonl"
        names = [f"c{index}" for index in range(len(rows[0]))]
        lines = (json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
        path.write_text("".join(lines))
        return "txtfilereader", {"path": [str(path)], "fileFormat": "json", "column": names}

    def load(self, rows, writer, **setting):
        return self.copy(self.file_of(rows), writer, **setting)

    def copy(self, reader, writer, **setting):
        return self.start(reader, writer, **setting).wait()

    def start(self, reader, writer, *, common=None, run_id=None, **setting):
        content = job(*reader, *writer, **{"errorLimit": {"percentage": 1}} | setting)
        arguments = ["--run-id", run_id] if run_id else []
        return self._sluice.start(content | {"common": {"column": common or {}}}, *arguments)

    def printed(self, reader, **setting):
        """Return the result, with `rows` as the lists of text that streamwriter writes."""
        name = f"printed-{next(self._numbers)}"
        writer = "streamwriter", {"path": str(self._folder), "fileName": name}
        result = self.copy(reader, writer, **setting)
        lines = (self._folder / name).read_text().splitlines() if result.code == 0 else []
        result.rows = [line.split("\t") for line in lines]
        return result

    @staticmethod
    def dead_letters(result):
        lines = Path(result.report["deadLetterFile"]).read_text().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def jobs(sluice, tmp_path):
    return Jobs(sluice, tmp_path)
