"""The listening socket, with a thread for each of a bounded number of connections."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable

from extraction_bench.errors import InputError, SetupError
from extraction_bench.server.connection import Connection, Limits
from extraction_bench.server.messages import Reply, Request

_POLL_S = 0.2  # Windows delivers Ctrl-C only between waits
_LAST_REPLIES_S = 1.0


class Listener:
    def __init__(self, host: str, port: int, limits: Limits) -> None:
        if not 0 <= port <= 65535:
            raise InputError(f"--port {port}: give a number up to 65535, or 0 for any free port.")
        # A hosts file could make the name mean something other than loopback.
        host = "127.0.0.1" if host.lower() == "localhost" else host
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
            raise SetupError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port; "
                "--port 0 takes any free one."
            ) from error
        self._socket.settimeout(_POLL_S)
        self._limits = limits
        self._slots = threading.Semaphore(limits.connections)
        self._closed = threading.Event()
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"

    def serve(self, respond: Callable[[Request], Reply]) -> None:
        """Until closed. While every slot is taken, new clients wait in the system's queue."""
        while not self._closed.is_set():
            if not self._slots.acquire(timeout=_POLL_S):
                continue
            try:
                client, _ = self._socket.accept()
            except OSError as error:
                self._slots.release()
                if not isinstance(error, socket.timeout):  # out of descriptors, say
                    self._closed.wait(_POLL_S)
            else:
                threading.Thread(target=self._attend, args=(client, respond), daemon=True).start()

    def _attend(self, client: socket.socket, respond: Callable[[Request], Reply]) -> None:
        try:
            with client:
                Connection(client, self._limits).serve(respond)
        finally:
            self._slots.release()

    def close(self) -> None:
        """Stop listening, and give the replies under way a moment to leave."""
        self._closed.set()
        self._socket.close()
        for _ in range(self._limits.connections):
            if not self._slots.acquire(timeout=_LAST_REPLIES_S):
                return
