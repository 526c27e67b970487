"""Jobs between file plugins, in a folder of their own."""

import json
from pathlib import Path

from support.program import job, memory_cap

UUID = "[0-9a-f]{8}(_[0-9a-f]{4}){3}_[0-9a-f]{12}"
ANY_DIRTY = {"errorLimit": {"percentage": 1}}


def indexed(*types):
    return [{"index": index, "type": kind} for index, kind in enumerate(types)]


def named(**types):
    return [{"name": name, "type": kind} for name, kind in types.items()]


def oss_keys(minio, bucket):
    return {
        "endpoint": minio.endpoint,
        "accessId": minio.access_key,
        "accessKey": minio.secret_key,
        "bucket": bucket,
    }


def dead_letters(result):
    lines = Path(result.report["deadLetterFile"]).read_bytes().splitlines()
    return [json.loads(line) for line in lines]


class Files:
    """A reader or a writer is a pair of a plugin's name and its keys."""

    def __init__(self, sluice, folder):
        self.sluice, self.folder = sluice, folder
        self.input, self.out = folder / "input", folder / "out"

    def source(self, content, **keys):
        self.input.write_bytes(content.encode() if isinstance(content, str) else content)
        return "txtfilereader", {"path": str(self.input)} | keys

    def folder_of(self, contents, **keys):
        for name, content in contents.items():
            path = self.input / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return "txtfilereader", {"path": str(self.input)} | keys

    def records(self, rows, **types):
        lines = "".join(json.dumps(dict(zip(types, row, strict=True))) + "\n" for row in rows)
        return self.source(lines, fileFormat="json", column=named(**types))

    def txtfile(self, **keys):
        usual = {"path": str(self.out), "fileName": "part", "writeMode": "truncate"}
        return "txtfilewriter", usual | keys

    def hive(self, **keys):
        return "hdfswriter", self.txtfile(defaultFS="file:///")[1] | keys

    def run(self, reader, writer=None, *, cap_mib=None, **setting):
        """Without a writer, the rows are kept for `rows`."""
        writer = writer or self.txtfile(fileFormat="json")
        cap = memory_cap(cap_mib) if cap_mib else {}
        return self.sluice.run(job(*reader, *writer, **setting), **cap)

    def check(self, reader, writer=None):
        return self.sluice.check(job(*reader, *(writer or self.txtfile())))

    def written(self):
        return sorted(path for path in self.out.rglob("*") if path.is_file())

    def content(self):
        return b"".join(path.read_bytes() for path in self.written())

    def rows(self):
        return [list(json.loads(line).values()) for line in self.content().splitlines()]

    def read(self, content, **keys):
        """The rows of a file that has no dirty record."""
        self.run(self.source(content, **keys), errorLimit={"record": 0}).ok()
        return self.rows()
