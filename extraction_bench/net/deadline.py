"""A deadline on a whole exchange.

A socket's timeout starts again with every byte, so a reply that drips would never be cut. Here
each read and write gets only the time that is left.
"""

from __future__ import annotations

import io
import socket
import time
from typing import Any

_SLACK_S = 0.1  # how late a timeout may come; within it, no system call is spent on setting one


class Deadline:
    """One connection's deadline, set anew for each exchange."""

    def __init__(self) -> None:
        self._end = 0.0

    def start(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise socket.timeout("timed out")
        return seconds

    def impose(self, sock: socket.socket) -> None:
        """Give the socket's next read or write the time that is left."""
        left = self.left()
        if not 0 <= (sock.gettimeout() or -1) - left <= _SLACK_S:
            sock.settimeout(left + _SLACK_S / 2)


class DeadlineReader(io.RawIOBase):
    """Stands in for the socket that http.client reads a response from."""

    def __init__(self, sock: socket.socket, deadline: Deadline) -> None:
        self._socket = sock
        self._deadline = deadline
        # A socket stays open while a file made from it does, which http.client relies on.
        self._file = sock.makefile("rb", buffering=0)

    def makefile(self, mode: str) -> io.BufferedReader[DeadlineReader]:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._deadline.impose(self._socket)
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()
