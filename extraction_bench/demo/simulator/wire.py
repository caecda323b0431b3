"""A small HTTP/1.1 server on loopback. It costs less than http.server, and can misbehave."""

from __future__ import annotations

import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

_HOST = "127.0.0.1"
_BACKLOG = 4096
_STOP_WAIT_S = 5.0


class Request(NamedTuple):
    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]  # names in lower case
    body: bytes


def head(status: int, headers: Mapping[str, str]) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} Simulated\r\n{lines}\r\n".encode("latin-1")


def message(status: int, body: bytes, headers: Mapping[str, str]) -> bytes:
    usual = {"content-type": "application/json", "content-length": str(len(body))}
    return head(status, {**usual, **{name.lower(): text for name, text in headers.items()}}) + body


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


class Listener:
    """A thread per connection. `handle` writes the reply and says whether to stay connected."""

    def __init__(
        self, handle: Callable[[Request, socket.socket], bool], tls: ssl.SSLContext | None
    ) -> None:
        self._handle = handle
        self._tls = tls
        self._socket = socket.create_server((_HOST, 0), backlog=_BACKLOG)
        self._address = self._socket.getsockname()
        self._open: dict[threading.Thread, socket.socket] = {}
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self.url = f"{'https' if tls else 'http'}://{_HOST}:{self._address[1]}"
        self.stopping = threading.Event()
        self.connections = 0
        self._acceptor.start()

    def stop(self) -> None:
        if self.stopping.is_set():
            return
        self.stopping.set()
        # Closing a socket does not wake a thread in accept() on every system; a connection does.
        with suppress(OSError):
            socket.create_connection(self._address, _STOP_WAIT_S).close()
        self._acceptor.join(_STOP_WAIT_S)
        self._socket.close()
        still_open = self._open.copy()
        for connection in still_open.values():
            with suppress(OSError):
                # Beneath any TLS, whose state belongs to the connection's own thread.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        for thread in still_open:
            thread.join(_STOP_WAIT_S)

    def _accept(self) -> None:
        while not self.stopping.is_set():
            with suppress(OSError):  # the client left already
                connection, _ = self._socket.accept()
                if self.stopping.is_set():
                    connection.close()
                    return
                self.connections += 1
                if self._tls:
                    connection = self._tls.wrap_socket(
                        connection, server_side=True, do_handshake_on_connect=False
                    )
                thread = threading.Thread(target=self._serve, args=(connection,), daemon=True)
                self._open[thread] = connection
                thread.start()

    def _serve(self, connection: socket.socket) -> None:
        # A client that leaves, or does not speak HTTP, is no fault of the simulator's.
        with suppress(OSError, _NotHttpError), connection, connection.makefile("rb") as stream:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                request = _read(stream.readline, stream.read)
                keep = self._handle(request, connection)
                if not keep or request.headers.get("connection", "").lower() == "close":
                    break
        del self._open[threading.current_thread()]


class _NotHttpError(Exception):
    """The connection ended, or what came is not a whole request."""


def _read(line: Callable[[], bytes], read: Callable[[int], bytes]) -> Request:
    try:
        method, target, _ = line().decode("latin-1").split()
        headers = {}
        while text := line().decode("latin-1").strip():
            name, _, value = text.partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        body = read(length)
        while "chunked" in headers.get("transfer-encoding", ""):
            size = int(line(), 16)
            body += read(size + 2)[:size]
            if not size:
                break
    except ValueError as error:
        raise _NotHttpError from error
    if len(body) < length:
        raise _NotHttpError
    path, _, query = target.partition("?")
    return Request(method, unquote(path), dict(parse_qsl(query)) if query else {}, headers, body)
