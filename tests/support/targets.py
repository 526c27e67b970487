"""hdfswriter jobs that write rows of ids, and the folders on disk, in MinIO or HDFS they fill."""

import io
import json
import signal
import uuid
import zlib

import pyarrow.parquet as pq

from support.program import job
from support.services import wait_for

SLOW_ROWS = range(100_000, 120_000)


def record_text(content):
    """A file under _sluice/, as docs/commits.md describes it."""
    covered = json.dumps({"version": 1} | content).removesuffix("}").encode()
    return covered + b',"crc32":"%08x"}\n' % zlib.crc32(covered)


def ids_in(files):
    tables = [pq.ParquetFile(io.BytesIO(content)).read() for content in files]
    return sorted(value for table in tables for value in table["id"].to_pylist())


class Target:
    def __init__(self, inputs, address):
        self.inputs = inputs
        self.address = address

    def job(self, ids, mode="append", *, channel=1, config=None, **parameter):
        """An id that is not a number is a dirty record, and fails the job."""
        text = "".join(f'{{"id":"{value}"}}\n' for value in ids)
        # The same ids make the same job, which may then be repeated under a run id.
        source = self.inputs / f"input-{zlib.crc32(text.encode()):08x}.json"
        if not source.exists():
            source.write_text(text)
        reader = {"path": str(source), "fileFormat": "json", "column": ["id"], "splitSize": 16384}
        writer = {
            "fileType": "parquet",
            "fileName": "test",
            "writeMode": mode,
            "column": [{"name": "id", "type": "bigint"}],
        }
        writer |= self.address | parameter
        if config:
            writer["hadoopConfig"] = writer.get("hadoopConfig", {}) | config
        limit = {"record": 0}
        return job("txtfilereader", reader, "hdfswriter", writer, channel=channel, errorLimit=limit)

    def start_paused(self, sluice, mode="append", *arguments, **parameter):
        """Start a job of SLOW_ROWS, and stop its process once it has begun a file."""
        content = self.job(SLOW_ROWS, mode, **parameter)
        content["core"] = {"transport": {"channel": {"speed": {"record": len(SLOW_ROWS) // 2}}}}
        before = len(self.staged())
        running = sluice.start(content, *arguments)
        wait_for(lambda: len(self.staged()) > before)
        running.process.send_signal(signal.SIGSTOP)
        return running

    def data_names(self):
        return [name for name in self.names() if name.endswith(".parquet")]

    def ids(self):
        return ids_in(self.read(name) for name in self.data_names())

    def snapshot(self):
        return {name: self.read(name) for name in self.names()}

    def leftovers(self):
        return [name for name in self.names() if name.startswith("_sluice/run-")] + self.staged()


class LocalTarget(Target):
    def __init__(self, inputs, folder):
        super().__init__(inputs, {"defaultFS": "file:///", "path": str(folder)})
        self.folder = folder

    def names(self):
        found = self.folder.rglob("*")
        return sorted(str(path.relative_to(self.folder)) for path in found if path.is_file())

    def staged(self):
        return list(self.folder.glob("_sluice/*.staged"))

    def read(self, name):
        return (self.folder / name).read_bytes()

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content)

    def remove(self, name):
        (self.folder / name).unlink()


class BucketTarget(Target):
    def __init__(self, inputs, minio, bucket, *, endpoint=None, folder="lake/orders"):
        config = {
            "fs.oss.endpoint": endpoint or minio.endpoint,
            "fs.oss.accessKeyId": minio.access_key,
            "fs.oss.accessKeySecret": minio.secret_key,
        }
        address = {"defaultFS": f"oss://{bucket}", "path": f"/{folder}", "hadoopConfig": config}
        super().__init__(inputs, address)
        self.minio, self.bucket, self.prefix = minio, bucket, f"{folder}/".lstrip("/")

    def names(self):
        return [key.removeprefix(self.prefix) for key in self.minio.keys(self.bucket, self.prefix)]

    def staged(self):
        """MinIO lists a whole bucket's uploads from a cache, so each is asked for again by key."""
        keys = {upload["Key"] for upload in self._uploads()}
        return [upload["Key"] for key in keys for upload in self._uploads(Prefix=key)]

    def read(self, name):
        reply = self.minio.client.get_object(Bucket=self.bucket, Key=self.prefix + name)
        return reply["Body"].read()

    def write(self, name, content):
        self.minio.client.put_object(Bucket=self.bucket, Key=self.prefix + name, Body=content)

    def remove(self, name):
        self.minio.client.delete_object(Bucket=self.bucket, Key=self.prefix + name)

    def _uploads(self, **where):
        reply = self.minio.client.list_multipart_uploads(Bucket=self.bucket, **where)
        return reply.get("Uploads", [])


class HdfsTarget(Target):
    """A new folder, which jobs reach by a name service: through `proxy` if there is one."""

    def __init__(self, inputs, hdfs, *, folder=None, proxy=None):
        self.hdfs, self.folder = hdfs, folder or f"/{uuid.uuid4().hex[:12]}/lake/orders"
        config = hdfs.ha_config("lake", proxy and [proxy.address])
        address = {"defaultFS": "hdfs://lake", "path": self.folder, "hadoopConfig": config}
        super().__init__(inputs, address)

    def names(self):
        return self.hdfs.files(self.folder)

    def staged(self):
        return [name for name in self.hdfs.files(f"{self.folder}/_sluice") if ".staged" in name]

    def read(self, name):
        return self.hdfs.read(f"{self.folder}/{name}")

    def write(self, name, content):
        self.hdfs.write(f"{self.folder}/{name}", content)

    def remove(self, name):
        self.hdfs.call("DELETE", f"{self.folder}/{name}", "DELETE")
