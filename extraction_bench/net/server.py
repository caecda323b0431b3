"""The HTTP/1.1 server under `serve` and the simulator, bounded in bytes, time and connections.

It reads requests and leaves the replies to its user. http.server has no deadline on a whole
request, and costs more CPU than the client that the simulator is there to measure.
"""

from __future__ import annotations

import re
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl

from extraction_bench.errors import InputError, SetupError
from extraction_bench.net.deadline import Deadline, DeadlineReader

if TYPE_CHECKING:
    import ssl

_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REQUEST_LINE = re.compile(rf"({_TOKEN}) (/[!-~]*) HTTP/1\.[01]")
_HEADER = re.compile(rf"({_TOKEN}):([^\0\r]*)")
_LINGER_S = 2.0
_POLL_S = 0.2  # Windows delivers Ctrl-C only between waits
_LAST_REPLIES_S = 1.0


class ServerLimits(NamedTuple):
    head_bytes: int = 16 * 2**10
    body_bytes: int = 2**20
    head_s: float = 5.0
    request_s: float = 15.0  # for the head and the body together
    reply_s: float = 30.0
    connections: int = 64
    backlog: int = 128  # clients that wait for a free connection
    chunked: bool = False  # whether a body may come without a Content-Length


class ServerRequest(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str]  # names in lower case; the values of a repeated one are joined
    # Nothing of the body is read until this is called, so a refused request costs only its head.
    read_body: Callable[[], bytes]
    query_string: str = ""

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.query_string))


class HttpError(Exception):
    """A request that is refused with this status."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


class ClientConnection:
    def __init__(self, client: socket.socket, limits: ServerLimits) -> None:
        self.socket = client
        self._limits = limits
        self._deadline = Deadline()
        self._input = DeadlineReader(client, self._deadline).makefile("rb")
        self._head_left = 0

    def read_request(self) -> ServerRequest:
        self._head_left = self._limits.head_bytes
        whole = Deadline()
        whole.start(self._limits.request_s)
        self._deadline.start(self._limits.head_s)
        first = _REQUEST_LINE.fullmatch(self._line())
        if not first:
            raise HttpError(400, "The request line is not like 'GET /health HTTP/1.1'.")
        headers: dict[str, str] = {}
        while line := self._line():
            header = _HEADER.fullmatch(line)
            if not header:
                raise HttpError(400, "A header line is not like 'Name: value'.")
            name, value = header[1].lower(), header[2].strip(" \t")
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        path, _, query = first[2].partition("?")
        read_body = cache(partial(self._read_body, headers, whole))
        return ServerRequest(first[1], path, headers, read_body, query)

    def _line(self) -> str:
        try:
            line = self._input.readline(self._head_left)
        except socket.timeout:
            raise HttpError(408, f"Send the headers within {self._limits.head_s:g} s.") from None
        self._head_left -= len(line)
        if line.endswith(b"\n"):
            return line[:-1].removesuffix(b"\r").decode("latin-1")
        if self._head_left:
            raise HttpError(400, "The request ends before its headers do.")
        raise HttpError(431, f"The URL and headers are over {self._limits.head_bytes:,} bytes.")

    def _read_body(self, headers: Mapping[str, str], whole: Deadline) -> bytes:
        length = self._body_length(headers)
        try:
            self._deadline.start(whole.left())
            if headers.get("expect", "").lower() == "100-continue":
                self.socket.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            body = self._read_chunks() if length is None else self._input.read(length)
        except socket.timeout:
            raise HttpError(408, f"Send the request within {self._limits.request_s:g} s.") from None
        except OSError:
            body = None
        if body is None or len(body) < (length or 0):
            raise HttpError(400, "The body is shorter than its Content-Length.")
        return body

    def _body_length(self, headers: Mapping[str, str]) -> int | None:
        """None for a chunked body."""
        if "transfer-encoding" in headers:
            if self._limits.chunked:
                return None
            raise HttpError(411, "Send the body whole, with a Content-Length.")
        length = headers.get("content-length", "0")
        if not re.fullmatch(r"[0-9]{1,30}", length):
            raise HttpError(400, "Content-Length must be one number of bytes.")
        self._check_size(int(length))
        return int(length)

    def _read_chunks(self) -> bytes:
        body = bytearray()
        while True:
            size = self._input.readline(32).strip()
            if not re.fullmatch(rb"[0-9A-Fa-f]+", size):
                raise HttpError(400, "A chunk does not start with its size.")
            length = int(size, 16)
            self._check_size(len(body) + length)
            body += self._input.read(length + 2)[:length]
            if not length:
                return bytes(body)

    def _check_size(self, length: int) -> None:
        if length > self._limits.body_bytes:
            raise HttpError(413, f"The body is over {self._limits.body_bytes:,} bytes.")

    def send(self, status: str, headers: Mapping[str, object], body: bytes = b"") -> None:
        """`status` is like "200 OK". No header is added."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._deadline.start(self._limits.reply_s)
        self._deadline.impose(self.socket)  # which bounds the whole of sendall
        self.socket.sendall(f"HTTP/1.1 {status}\r\n{lines}\r\n".encode("latin-1") + body)

    def linger(self) -> None:
        """Closing on unread input resets the connection, and the client may lose our reply."""
        self.socket.shutdown(socket.SHUT_WR)
        self._deadline.start(_LINGER_S)
        # Not through the reader: once that has timed out, it refuses to read again.
        while True:
            self.socket.settimeout(self._deadline.left())
            if not self.socket.recv(2**16):
                return

    def close(self) -> None:
        self._input.close()
        self.socket.close()


class Listener:
    """Listens from the start. Each connection gets a thread."""

    def __init__(
        self, host: str, port: int, limits: ServerLimits, tls: ssl.SSLContext | None = None
    ) -> None:
        if not 0 <= port <= 65535:
            raise InputError(f"--port {port}: give a number up to 65535, or 0 for any free port.")
        # A hosts file could make the name mean something other than loopback.
        host = "127.0.0.1" if host.lower() == "localhost" else host
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=limits.backlog)
        except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
            raise SetupError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port; "
                "--port 0 takes any free one."
            ) from error
        self._socket.settimeout(_POLL_S)
        self._limits = limits
        self._tls = tls
        self._slots = threading.Semaphore(limits.connections)
        self._open: set[socket.socket] = set()
        self.closed = threading.Event()
        self.accepted = 0
        address, port = self._socket.getsockname()[:2]
        address = f"[{address}]" if ":" in address else address
        self.url = f"{'https' if tls else 'http'}://{address}:{port}"

    def serve(self, handle: Callable[[ClientConnection], None]) -> None:
        """Until closed. While every slot is taken, new clients wait in the system's queue."""
        while not self.closed.is_set():
            if not self._slots.acquire(timeout=_POLL_S):
                continue
            try:
                client, _ = self._socket.accept()
                self.accepted += 1
                if self._tls:
                    client = self._tls.wrap_socket(
                        client, server_side=True, do_handshake_on_connect=False
                    )
            except OSError as error:
                self._slots.release()
                if not isinstance(error, socket.timeout):  # out of descriptors, say
                    self.closed.wait(_POLL_S)
            else:
                self._open.add(client)
                threading.Thread(target=self._handle, args=(client, handle), daemon=True).start()

    def _handle(self, client: socket.socket, handle: Callable[[ClientConnection], None]) -> None:
        try:
            # OSError: the client has left, or does not read.
            with suppress(OSError), closing(ClientConnection(client, self._limits)) as connection:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if not self.closed.is_set():
                    handle(connection)
        finally:
            self._open.discard(client)
            self._slots.release()

    def close(self, disconnect: bool = False) -> None:
        """Stop listening, and wait briefly for the open connections, or `disconnect` them."""
        if self.closed.is_set():
            return
        self.closed.set()
        # On Linux only a shutdown wakes the thread in accept().
        for each in (self._socket, *(self._open.copy() if disconnect else ())):
            with suppress(OSError):
                # Beneath any TLS, whose state belongs to the connection's own thread.
                socket.socket.shutdown(each, socket.SHUT_RDWR)
        self._socket.close()
        for _ in range(self._limits.connections):
            if not self._slots.acquire(timeout=_LAST_REPLIES_S):
                return
