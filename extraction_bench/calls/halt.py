"""Stopping work that is under way: a whole command, one provider or one run."""

from __future__ import annotations

import time

# How long a waiting worker may take to notice a halt.
POLL_S = 0.2


class HaltedError(Exception):
    """No further request may be sent for this document now. It stays unfinished."""


class InBatchError(HaltedError):
    """The document's request waits in a batch. That is no failure."""

    def __init__(self) -> None:
        super().__init__("it is in a batch that has not ended")


class Halt:
    def __init__(self, parent: Halt | None = None) -> None:
        self._parent = parent
        self._cause: tuple[str, bool] | None = None

    def stop(self, reason: str, setup: bool = False) -> None:
        """The first reason stands. `setup` means that the user must put something right."""
        self._cause = self._cause or (reason, setup)

    @property
    def reason(self) -> str | None:
        if self._cause:
            return self._cause[0]
        return self._parent.reason if self._parent else None

    @property
    def own(self) -> bool:
        """Whether it was stopped itself, and not through its parent."""
        return self._cause is not None

    @property
    def setup(self) -> bool:
        return bool(self._cause and self._cause[1]) or bool(self._parent and self._parent.setup)

    def check(self) -> None:
        if reason := self.reason:
            raise HaltedError(reason)

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, POLL_S))
