"""One HTTP/1.1 exchange on one connection, bounded in bytes and in time."""

from __future__ import annotations

import contextlib
import re
import socket
from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from extraction_bench.net.deadline import Deadline, DeadlineReader
from extraction_bench.server.messages import HttpError, Reply, Request

_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REQUEST_LINE = re.compile(rf"({_TOKEN}) (/[!-~]*) HTTP/1\.[01]")
_HEADER = re.compile(rf"({_TOKEN}):([^\0\r]*)")
_LINGER_S = 2.0
_EVERY_REPLY = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Limits(NamedTuple):
    head_bytes: int = 16 * 2**10
    body_bytes: int = 2**20
    head_s: float = 5.0
    request_s: float = 15.0  # for the head and the body together
    reply_s: float = 30.0
    connections: int = 64


class Connection:
    def __init__(self, client: socket.socket, limits: Limits) -> None:
        self._client = client
        self._limits = limits
        self._deadline = Deadline()
        self._input = DeadlineReader(client, self._deadline).makefile("rb")
        self._head_left = limits.head_bytes

    def serve(self, respond: Callable[[Request], Reply]) -> None:
        # A client that has gone, or does not read, is owed nothing more.
        with self._input, contextlib.suppress(OSError):
            method = None
            try:
                request = self._read_head()
                method = request.method
                reply = respond(request)
            except HttpError as error:
                reply = error.reply
            self._send(reply, with_body=method != "HEAD")
            self._linger()

    def _read_head(self) -> Request:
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
        path = first[2].partition("?")[0]
        return Request(first[1], path, headers, partial(self._read_body, headers, whole))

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
                self._client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            body = self._input.read(length)
        except socket.timeout:
            raise HttpError(408, f"Send the request within {self._limits.request_s:g} s.") from None
        except OSError:
            body = b""
        if len(body) < length:
            raise HttpError(400, "The body is shorter than its Content-Length.")
        return body

    def _body_length(self, headers: Mapping[str, str]) -> int:
        if "transfer-encoding" in headers:
            raise HttpError(411, "Send the body whole, with a Content-Length.")
        length = headers.get("content-length", "0")
        if not re.fullmatch(r"[0-9]{1,30}", length):
            raise HttpError(400, "Content-Length must be one number of bytes.")
        if int(length) > self._limits.body_bytes:
            raise HttpError(413, f"The body is over {self._limits.body_bytes:,} bytes.")
        return int(length)

    def _send(self, reply: Reply, with_body: bool) -> None:
        content = {"Content-Type": reply.content_type, "Content-Length": len(reply.body)}
        headers = {**content, **_EVERY_REPLY, **reply.headers}
        head = f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}\r\n"
        head += "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._client.settimeout(self._limits.reply_s)  # which bounds the whole of sendall
        self._client.sendall(f"{head}\r\n".encode("ascii") + (reply.body if with_body else b""))

    def _linger(self) -> None:
        """Closing on unread input resets the connection, and the client may lose our reply."""
        self._client.shutdown(socket.SHUT_WR)
        self._deadline.start(_LINGER_S)
        # Not through the reader: once that has timed out, it refuses to read again.
        while True:
            self._client.settimeout(self._deadline.left())
            if not self._client.recv(2**16):
                return
