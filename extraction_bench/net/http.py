"""An HTTP client with kept-alive connections. It never follows a redirect and never retries."""

from __future__ import annotations

import contextlib
import http.client
import os
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from extraction_bench import __version__
from extraction_bench.errors import BenchError
from extraction_bench.net.deadline import Deadline, DeadlineReader
from extraction_bench.net.proxies import RouteError, proxy_for

MAX_REPLY_BYTES = 16 * 2**20
_CONNECT_TIMEOUT_S = 15.0
# A request sent just as the server closes an idle connection has an unknown outcome, and its
# reservation is lost. Common servers wait five seconds or more.
_LONGEST_IDLE_S = 4.0
# A burst of connections overflows a small listen queue, whose resets look like unknown outcomes.
_CONNECTION_GAP_S = 0.003
_KEEP_ALIVE_S = 60
_BLOCK = 2**16
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class NetworkError(BenchError):
    """An exchange failed. If `sent`, the server may have acted on the request."""

    def __init__(self, message: str, sent: bool) -> None:
        super().__init__(message)
        self.sent = sent


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")


class Stream(NamedTuple):
    status: int
    headers: Mapping[str, str]
    blocks: Iterator[bytes]


class _Origin(NamedTuple):
    scheme: str
    host: str
    port: int


class _PooledConnection:
    def __init__(self, http_connection: http.client.HTTPConnection) -> None:
        self.http = http_connection
        self.deadline = Deadline()
        self.idle_since = 0.0
        self.proxy_headers: Mapping[str, str] | None = None  # set if requests go to a proxy
        self.http.response_class = self._response  # type: ignore[assignment]
        self.http.auto_open = False

    def _response(self, sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
        reader: Any = DeadlineReader(sock, self.deadline)
        return http.client.HTTPResponse(reader, *args, **kwargs)

    def usable(self) -> bool:
        if time.monotonic() - self.idle_since > _LONGEST_IDLE_S:
            return False
        with _Selector() as selector:
            selector.register(self.http.sock, selectors.EVENT_READ)
            return not selector.select(0)  # readable while idle means that the server closed it


class Client:
    """Safe to share between threads."""

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self._environ = environ
        self._idle: dict[_Origin, list[_PooledConnection]] = {}
        self._lock = threading.Lock()
        self._last_connection = 0.0

    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout_s: float,
        before_sending: Callable[[], None] | None = None,
    ) -> Response:
        with self.stream(method, url, headers, body, timeout_s, before_sending) as stream:
            blocks, size = [], 0
            for block in stream.blocks:
                size += len(block)
                if size > MAX_REPLY_BYTES:
                    raise NetworkError(f"the reply is over {MAX_REPLY_BYTES >> 20} MB", sent=True)
                blocks.append(block)
            return Response(stream.status, stream.headers, b"".join(blocks))

    @contextlib.contextmanager
    def stream(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout_s: float,
        before_sending: Callable[[], None] | None = None,
    ) -> Iterator[Stream]:
        """Send a request and give its reply in blocks, all within `timeout_s`."""
        parts = urlsplit(url)
        default_port = 443 if parts.scheme == "https" else 80
        origin = _Origin(parts.scheme, parts.hostname or "", parts.port or default_port)
        connection = self._take(origin, timeout_s)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        headers = {"User-Agent": f"extraction-bench/{__version__}", **headers}
        if connection.proxy_headers is not None:
            target, headers = url, {**headers, **connection.proxy_headers}
        response = None
        try:
            if before_sending is not None:
                before_sending()
            with _as_network_error(origin.host, timeout_s):
                connection.deadline.impose(connection.http.sock)
                # A server may refuse a large body and close before it has read it all.
                with contextlib.suppress(ConnectionError, ssl.SSLError):
                    connection.http.request(method, target, body, headers)
                response = connection.http.getresponse()
            reply_headers = {name.lower(): value for name, value in response.getheaders()}
            yield Stream(response.status, reply_headers, _blocks(response, origin.host, timeout_s))
        except BaseException:
            connection.http.close()
            raise
        finally:
            self._give_back(origin, connection, response)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, {}
        for connections in idle.values():
            for connection in connections:
                connection.http.close()

    def _give_back(
        self,
        origin: _Origin,
        connection: _PooledConnection,
        response: http.client.HTTPResponse | None,
    ) -> None:
        read_whole = response is not None and (response.isclosed() or response.length == 0)
        if response is not None:
            response.close()
        if read_whole and connection.http.sock is not None:
            connection.idle_since = time.monotonic()
            with self._lock:
                self._idle.setdefault(origin, []).append(connection)
        else:
            connection.http.close()

    def _take(self, origin: _Origin, timeout_s: float) -> _PooledConnection:
        while True:
            with self._lock:
                idle = self._idle.get(origin)
                if not idle:
                    break
                connection = idle.pop()
            if connection.usable():
                connection.deadline.start(timeout_s)
                return connection
            connection.http.close()
        with self._lock:
            now = time.monotonic()
            turn = self._last_connection = max(now, self._last_connection + _CONNECTION_GAP_S)
        time.sleep(turn - now)
        return self._connect(origin, timeout_s)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # Python 3.13 sets this, and it refuses the roots of many companies' inspecting proxies.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context

    def _connect(self, origin: _Origin, timeout_s: float) -> _PooledConnection:
        proxy = proxy_for(*origin, self._environ)
        host, port = (proxy.host, proxy.port) if proxy else (origin.host, origin.port)
        connect_s = min(timeout_s, _CONNECT_TIMEOUT_S)
        if origin.scheme == "https":
            connection = _PooledConnection(
                http.client.HTTPSConnection(host, port, timeout=connect_s, context=self._tls)
            )
            if proxy:
                connection.http.set_tunnel(origin.host, origin.port, dict(proxy.headers))
        else:
            connection = _PooledConnection(
                http.client.HTTPConnection(host, port, timeout=connect_s)
            )
            connection.proxy_headers = proxy.headers if proxy else None
        connection.deadline.start(timeout_s)
        try:
            connection.http.connect()
            _keep_alive(connection.http.sock)
        except ssl.SSLCertVerificationError as error:
            connection.http.close()
            raise RouteError(
                f"The TLS certificate of {origin.host} could not be verified "
                f"({error.verify_message}). If this Python has no CA certificates, or a proxy "
                "inspects your traffic, point SSL_CERT_FILE at a CA bundle; with python.org's "
                "macOS build, run 'Install Certificates.command'."
            ) from error
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            connection.http.close()
            route = f" through the proxy {host}:{port}" if proxy else ""
            message = f"cannot connect to {origin.host}:{origin.port}{route} ({_cause(error)})"
            raise NetworkError(message, sent=False) from error
        return connection


def _keep_alive(sock: socket.socket) -> None:
    """Firewalls drop a connection that is silent while a model thinks, and the call is billed."""
    idle = getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None)
    with contextlib.suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if idle:
            sock.setsockopt(socket.IPPROTO_TCP, idle, _KEEP_ALIVE_S)


def _blocks(response: http.client.HTTPResponse, host: str, timeout_s: float) -> Iterator[bytes]:
    with _as_network_error(host, timeout_s):
        while block := response.read1(_BLOCK):
            yield block
        if response.length:  # read1 takes an early close for the end
            raise http.client.IncompleteRead(b"", response.length)


@contextlib.contextmanager
def _as_network_error(host: str, timeout_s: float) -> Iterator[None]:
    try:
        yield
    except socket.timeout as error:
        raise NetworkError(f"timed out: no whole reply within {timeout_s:g} s", True) from error
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise NetworkError(f"the connection to {host} broke ({_cause(error)})", True) from error


def _cause(error: Exception) -> str:
    # Other errors' texts can repeat what was sent or received, and so a key.
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return type(error).__name__
