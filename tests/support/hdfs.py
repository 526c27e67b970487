"""Real HDFS clusters, seen through WebHDFS and Hadoop's own shell, and a proxy for faults."""

import http.client
import json
import os
import socket
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import quote, unquote, unquote_plus, urlencode, urlsplit

from support import ROOT
from support.fault_proxy import FaultProxy
from support.http_server import Reply
from support.services import Service, wait_for

PREFIX = "/webhdfs/v1"


def remote_exception(status, name):
    body = {"RemoteException": {"exception": name, "message": "The server says no."}}
    return Reply(status, json.dumps(body).encode())


def _send(address, method, target, body=None, headers=None):
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request(method, target, body, headers or {})
        reply = connection.getresponse()
        location = reply.getheader("Location")
        return Reply(reply.status, reply.read(), {"Location": location} if location else {})


class _Cluster(Service):
    def shell(self, *arguments):
        """Run `hdfs dfs`, which speaks RPC, and return what it prints."""
        java = [ROOT / ".deps/java/lib/jvm/bin/java", "-XX:TieredStopAtLevel=1", "-Xmx256m"]
        java += ["-XX:+UseSerialGC", "-cp", f"{self.conf}:{ROOT / '.deps/hdfs/lib/*'}"]
        options, variables = self._login()
        command = [*java, *options, "org.apache.hadoop.fs.FsShell", *map(str, arguments)]
        env = {"PATH": os.defpath, "LC_ALL": "C.UTF-8"} | variables
        result = subprocess.run(command, env=env, capture_output=True, check=False)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout


class Hdfs(_Cluster):
    name = "hdfs"

    @property
    def uri(self):
        return self.env["HDFS_URI"]

    @property
    def conf(self):
        return self.env["HADOOP_CONF_DIR"]

    @property
    def rpc_addresses(self):
        return self.env["HDFS_RPC_ADDRESSES"].split(",")

    @property
    def http_addresses(self):
        return self.env["HDFS_HTTP_ADDRESSES"].split(",")

    def ha_config(self, service="lake", http_addresses=None):
        """The hadoopConfig of a job that calls this cluster hdfs://SERVICE."""
        addresses = http_addresses or self.http_addresses
        ids = [f"node{number}" for number in range(len(addresses))]
        config = {"dfs.nameservices": service, f"dfs.ha.namenodes.{service}": ",".join(ids)}
        for name, rpc, web in zip(ids, self.rpc_addresses, addresses, strict=False):
            config[f"dfs.namenode.rpc-address.{service}.{name}"] = rpc
            config[f"dfs.namenode.http-address.{service}.{name}"] = web
        return config

    def activate(self, node):
        """Make nn1 or nn2 the active NameNode, or with "none" neither."""
        (self.state / self.name / "wanted").write_text(node)
        wait_for(lambda: (self.state / self.name / "active").read_text() == node)

    @contextmanager
    def failed_over(self, node="nn2"):
        try:
            self.activate(node)
            yield
        finally:
            self.activate("nn1")

    def call(self, method, path, op, body=None, **parameters):
        """Ask nn1 as the superuser. Return the reply's body, or None for a missing file."""
        target = f"{PREFIX}{quote(path)}?"
        query = urlencode({"op": op, "user.name": "hdfs", **parameters})
        reply = _send(self.http_addresses[0], method, target + query)
        if reply.status == http.HTTPStatus.TEMPORARY_REDIRECT:
            location = urlsplit(reply.headers["Location"])
            reply = _send(location.netloc, method, target + location.query, body)
        if reply.status == http.HTTPStatus.NOT_FOUND:
            return None
        assert reply.status < http.HTTPStatus.MULTIPLE_CHOICES, reply.body
        return reply.body

    def status(self, path):
        body = self.call("GET", path, "GETFILESTATUS")
        return body and json.loads(body)["FileStatus"]

    def files(self, folder):
        """The names of the files at any depth, relative to the folder."""
        body = self.call("GET", folder, "LISTSTATUS")
        names = []
        for entry in json.loads(body)["FileStatuses"]["FileStatus"] if body else []:
            name = entry["pathSuffix"]
            if entry["type"] == "DIRECTORY":
                names += [f"{name}/{inner}" for inner in self.files(f"{folder}/{name}")]
            else:
                names.append(name)
        return sorted(names)

    def read(self, path):
        return self.call("GET", path, "OPEN")

    def write(self, path, content):
        """Anybody may change the folders that this creates."""
        self.call("PUT", path.rpartition("/")[0] or "/", "MKDIRS", permission=777)
        self.call("PUT", path, "CREATE", content, overwrite="true")

    def _login(self):
        return [], {"HADOOP_USER_NAME": "hdfs"}


class Kerberos(Service):
    name = "kerberos"


class SecureHdfs(_Cluster):
    name = "secure-hdfs"

    @property
    def conf(self):
        return self.env["SECURE_HDFS_CONF_DIR"]

    def _login(self):
        login = {
            "KRB5KEYTAB": self.env["KERBEROS_KEYTAB"],
            "KRB5PRINCIPAL": self.env["KERBEROS_PRINCIPAL"],
        }
        return [f"-Djava.security.krb5.conf={self.env['KRB5_CONFIG']}"], login


class WebHdfsProxy(FaultProxy):
    """Stands for nn1 and for the DataNode, by turning redirects back to itself.

    An operation's name is its `op`, with "-data" after it on the way to the DataNode.
    """

    def __init__(self, hdfs, address=("127.0.0.1", 0)):
        super().__init__(hdfs.http_addresses[0], address=address)
        self.address = f"{address[0]}:{self.port}"
        self.decodes_twice = False  # As Hadoop 3.1.1 does with a GET, and on a DataNode.

    def operation(self, request):
        return request.query.get("op", "") + ("-data" if "datanode" in request.query else "")

    def forward(self, request):
        address = request.query.get("datanode", self._store)
        if not request.whole:
            return self._break_off(address, request)
        reply = _send(address, request.method, self._target(request), request.body or None)
        if reply.status == http.HTTPStatus.TEMPORARY_REDIRECT:
            node = urlsplit(reply.headers["Location"]).netloc
            turned = reply.headers["Location"].replace(node, self.address, 1)
            reply.headers["Location"] = f"{turned}&datanode={node}"
        return reply

    def _target(self, request):
        if not self.decodes_twice or (request.method != "GET" and "datanode" not in request.query):
            return request.target
        path, _, query = request.target.partition("?")
        return f"{quote(unquote_plus(unquote(path)).replace('//', '/'))}?{query}"

    def _break_off(self, address, request):
        """Leave the DataNode with the start of a body, as a broken connection does."""
        with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
            headers = {"Content-Length": len(request.body) + 1}
            connection.request(request.method, request.target, request.body, headers)
            connection.sock.shutdown(socket.SHUT_WR)
            while connection.sock.recv(4096):
                pass
