"""Stands between sluice and the real broker's plaintext listener, to add delay, faults or TLS."""

import contextlib
import socket
import struct
import threading
import time

FETCH, LIST_OFFSETS, METADATA, OFFSET_COMMIT, OFFSET_FETCH, FIND_COORDINATOR = 1, 2, 3, 8, 9, 10
JOIN_GROUP, API_VERSIONS, CREATE_TOPICS, INIT_PRODUCER_ID = 11, 18, 19, 22


class Proxy:
    """`on_reply(api, reply)` returns the reply to pass on, or None to withhold it for good.

    It may raise ConnectionError to cut the connection. Clients are told that the broker listens on
    `advertised_port`, by default the proxy's own.
    """

    def __init__(self, broker, on_reply=None, *, delay=0.0, tls=None, advertised_port=None):
        host, port = broker.split(":")
        self._broker = (host, int(port))
        self._on_reply = on_reply or (lambda _, reply: reply)
        self._delay, self._tls = delay, tls
        self._listener = socket.create_server(("127.0.0.1", 0))
        own_port = self._listener.getsockname()[1]
        self._advertised = (host, advertised_port or own_port)
        self.address = f"127.0.0.1:{own_port}"
        self.requests = []  # The API of each, in order.
        self.withheld = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), client, socket.create_connection(self._broker) as broker:
            if not self._tls:
                self._relay(client, broker)
                return
            with self._tls.wrap_socket(client, server_side=True) as secured:
                self._relay(secured, broker)

    def _relay(self, client, broker):
        while True:
            request = _receive(client)
            (api,) = struct.unpack_from(">h", request)
            self.requests.append(api)
            _send(broker, request)
            reply = _receive(broker)
            if api in (METADATA, FIND_COORDINATOR):
                reply = reply.replace(_endpoint(*self._broker), _endpoint(*self._advertised))
            time.sleep(self._delay)
            reply = self._on_reply(api, reply)
            if reply is None:
                self.withheld.set()
                while client.recv(4096):
                    pass
                return
            _send(client, reply)


def older_broker(api, version):
    """An `on_reply` that offers one API only up to this version."""

    def on_reply(asked, reply):
        if asked != API_VERSIONS:
            return reply
        # After the correlation id, an error code and a short count: key, least, most, no tags.
        changed = bytearray(reply)
        for place in range(7, 7 + 7 * (reply[6] - 1), 7):
            if struct.unpack_from(">h", reply, place) == (api,):
                struct.pack_into(">h", changed, place + 4, version)
        return changed

    return on_reply


def _endpoint(host, port):
    return host.encode() + struct.pack(">i", port)


def _send(connection, frame):
    connection.sendall(struct.pack(">i", len(frame)) + frame)


def _receive(connection):
    (size,) = struct.unpack(">i", _receive_exactly(connection, 4))
    return _receive_exactly(connection, size)


def _receive_exactly(connection, size):
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        count = connection.recv_into(rest)
        if count == 0:
            raise ConnectionError
        rest = rest[count:]
    return data
