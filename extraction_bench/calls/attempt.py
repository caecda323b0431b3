"""One try at getting an answer, as the ledger and the records store it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from extraction_bench.providers.exchange import Usage

FIRST = "first"  # the step that asks first; the others are named after their recovery policy


class Attempt(NamedTuple):
    """Written twice: as a reservation before the request, and again once it is `settled`."""

    call: str
    step: str
    time: str
    settled: bool = False
    answered: bool = False  # `reply` holds an answer, however poor, and is never asked for again
    latency_s: float | None = None
    http_status: int | None = None
    reply: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = 0.0  # None if the price is unknown
    price_factor: float | None = None  # what a batch or an off-peak hour multiplied the price by
    unconfirmed_usd: float = 0.0  # the reservation, while the outcome is unknown
    fault: str | None = None
    error: str | None = None
    wait_hint_s: float | None = None
    served_by: str | None = None  # the model that the reply names
    request_id: str | None = None
    batch: str | None = None
    reused_from: str | None = None  # the run that paid for this reply
    reused_usd: float | None = None
    exit_status: int | None = None
    stderr: str | None = None
    cache_saving_usd: float | None = None  # reads saved this much, less what writes added

    @property
    def charge_usd(self) -> float:
        """What it takes from the cap."""
        return (self.cost_usd or 0.0) + self.unconfirmed_usd

    @property
    def in_batch(self) -> bool:
        return self.batch is not None and not self.settled

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {
            key: value
            for key, value in zip(self._fields, self)
            if value is not None or key in _KEPT
        }
        if self.usage is not None:
            stored["usage"] = self.usage._asdict()
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Attempt:
        """Raises KeyError, TypeError or ValueError if `stored` is no attempt."""
        values = {key: stored[key] for key in stored if key in _KNOWN}
        if values.get("usage") is not None:
            values["usage"] = Usage(**values["usage"])
        attempt = cls(**values)
        if not all(map(isinstance, attempt, _TYPES)):
            raise TypeError("a value has the wrong type")
        if attempt.usage and not all(isinstance(tokens, int) for tokens in attempt.usage):
            raise TypeError("a count of tokens is not a whole number")
        seconds_of(attempt.time)
        if not (attempt.unconfirmed_usd >= 0 and (attempt.cost_usd or 0) >= 0):
            raise ValueError("a sum of money is not a number from 0 up")
        return attempt


_KNOWN = frozenset(Attempt._fields)
_NUMBER, _NONE = (int, float), type(None)
# What a stored attempt must hold. Every other key holds text or nothing.
_TYPE_OF: dict[str, Any] = {
    **dict.fromkeys(("call", "step", "time"), str),
    **dict.fromkeys(("settled", "answered"), bool),
    **dict.fromkeys(("http_status", "exit_status"), (int, _NONE)),
    **dict.fromkeys(
        ("latency_s", "cost_usd", "price_factor", "wait_hint_s", "reused_usd"), (_NUMBER, _NONE)
    ),
    "unconfirmed_usd": _NUMBER,
    "cache_saving_usd": (_NUMBER, _NONE),
    "usage": (Usage, _NONE),
}
_TYPES = [_TYPE_OF.get(key, (str, _NONE)) for key in Attempt._fields]
_KEPT = frozenset({"latency_s", "http_status", "reply", "usage", "cost_usd"})


def timestamp() -> str:
    now = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03d}Z"


def seconds_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()
