"""How work under way is made known."""

from __future__ import annotations

from typing import NamedTuple, Protocol


class Progress(NamedTuple):
    done: int
    total: int
    failed: int
    spent_usd: float | None  # unconfirmed included; None if no job costs money
    cap_usd: float | None
    waiting: int  # calls that a rate limit holds back
    final: bool


class Monitor(Protocol):
    """Called from any thread."""

    def notice(self, message: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...
