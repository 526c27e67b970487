"""Runs JSON lines through a job into one Parquet file."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from support.parquet import data_files, read_pyarrow
from support.program import Result, job


@dataclass
class Outcome:
    result: Result
    folder: Path

    @property
    def file(self):
        self.result.ok()
        (path,) = data_files(self.folder)
        return path

    @property
    def rows(self):
        return read_pyarrow(self.file)

    @property
    def metadata(self):
        return pq.read_metadata(self.file)

    @property
    def dirty(self):
        """The dead letters, by the offset of their line."""
        path = self.result.ok().report["deadLetterFile"]
        letters = map(json.loads, Path(path).read_bytes().splitlines()) if path else []
        return {int(letter["position"].split()[-1]): letter for letter in letters}

    @property
    def reasons(self):
        return [letter["reason"] for letter in self.dirty.values()]

    def column(self, name="v"):
        return [row[name] for row in self.rows]

    def assert_reasons(self, *words):
        """Assert that there is one dirty record for each of the words, whose reason holds it."""
        assert len(self.reasons) == len(words), self.reasons
        for reason, word in zip(self.reasons, words, strict=True):
            assert word in reason


class Converter:
    """A record is a line as str or bytes, or a value for json.dumps.

    A schema is the fields of a Parquet message, or a dict of Hive types. Other keywords are the
    writer's parameters.
    """

    def __init__(self, sluice, folder):
        self._sluice = sluice
        self._folder = folder
        self._numbers = itertools.count()

    def __call__(self, schema, records, *, source=None, common=None, env=None, **writer):
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        lines = folder / "input.jsonl"
        lines.write_bytes(b"".join(_line(record) + b"\n" for record in records))
        if isinstance(schema, dict):
            writer["column"] = [{"name": name, "type": kind} for name, kind in schema.items()]
        else:
            writer["parquetSchema"] = f"message m {{\n{schema}\n}}"
        content = job(
            "txtfilereader",
            {"path": [str(lines)], "fileFormat": "json", "column": source or ["*"]},
            "hdfswriter",
            {
                "defaultFS": "file:///",
                "path": str(folder / "table"),
                "fileName": "part",
                "fileType": "parquet",
                "writeMode": "append",
                "dataxParquetMode": "fields",
                **writer,
            },
            deadLetter={"path": str(folder / "dirty")},
            errorLimit={"percentage": 1},
        )
        content["common"] = {"column": common or {}}
        return Outcome(self._sluice.run(content, env=env), folder / "table")


def each_as_v(*literals):
    """Return one record for each piece of JSON text, which becomes its member v."""
    return [f'{{"v":{literal}}}' for literal in literals]


def _line(record):
    if isinstance(record, bytes):
        return record
    return (record if isinstance(record, str) else json.dumps(record)).encode()
