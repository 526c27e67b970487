import json
from pathlib import Path

import pytest

from support import parquet
from support.program import job


class Transform:
    """Sends records through transformers, to printed lines or to Parquet."""

    def __init__(self, sluice, folder):
        self.sluice = sluice
        self.input = folder / "in.jsonl"
        self.target = folder / "out"

    def job(self, transformers, records, column, writes=None, common=None, **setting):
        self.input.write_text("".join(json.dumps(record) + "\n" for record in records))
        reader = {"path": str(self.input), "fileFormat": "json", "column": column}
        writer = ("streamwriter", {"fieldDelimiter": "|"})
        if writes:
            place = {"defaultFS": "file:///", "path": str(self.target), "fileName": "part"}
            columns = [{"name": name, "type": kind} for name, kind in writes.items()]
            form = {"fileType": "parquet", "writeMode": "truncate", "column": columns}
            writer = ("hdfswriter", place | form)
        setting.setdefault("errorLimit", {"percentage": 1})
        content = job("txtfilereader", reader, *writer, **setting)
        content["job"]["content"][0]["transformer"] = transformers
        return content | {"common": {"column": common}}

    def run(self, *arguments, **options):
        return self.sluice.run(self.job(*arguments, **options))

    def check(self, *arguments, **options):
        return self.sluice.check(self.job(*arguments, **options))

    def rows(self):
        return parquet.read_pyarrow(self.target)

    @staticmethod
    def lines(result):
        return result.ok().stdout.split("任务启动时刻")[0].split("\n")[:-1]

    @staticmethod
    def counts(result):
        return tuple(result.report[key] for key in ("read", "written", "dirty", "filtered"))

    @staticmethod
    def dead_letters(result):
        lines = Path(result.report["deadLetterFile"]).read_bytes().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def transform(sluice, tmp_path):
    return Transform(sluice, tmp_path)
