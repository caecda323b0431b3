"""Our copy of one of a provider's per-minute allowances."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

# Kept spare, since the provider may count more than we do: a share of the limit, and a share of
# what is in flight, which no header has confirmed yet.
_SPARE_SHARE = 0.005
_IN_FLIGHT_SHARE = 0.3
_NEARLY_FULL = 0.9
# The provider's count is compared with ours only over this many times what was in flight.
_SPAN_TO_LEARN_FROM = 8
_SCALES = (0.5, 2.0)


class Draw(NamedTuple):
    """What one request took. Amounts are in our own count, before any scale."""

    time: float
    amount: float
    ended_before: float
    taken_after: float


class _LimitReading(NamedTuple):
    time: float
    remaining: float
    taken: float


@dataclass
class Bucket:
    per_second: float
    capacity: float
    level: float
    updated: float
    learnt: bool = True  # from headers, and not set by hand
    _scale: float = 1.0  # the provider's count over ours
    _taken: float = 0.0
    _ended: float = 0.0
    _last_full: _LimitReading | None = None

    def wait_for(self, amount: float, now: float) -> float:
        self._refill(now)
        needed = amount * self._scale
        if self.learnt:
            needed += self.capacity * _SPARE_SHARE + (self._taken - self._ended) * _IN_FLIGHT_SHARE
        # What can never fit goes out on a full bucket, and the provider decides.
        return (min(needed, self.capacity) - self.level) / self.per_second

    def draw(self, amount: float, now: float) -> Draw:
        self.level -= amount * self._scale
        self._taken += amount
        return Draw(now, amount, self._ended, self._taken)

    def end(self, draw: Draw, counted: bool) -> None:
        if counted:
            self._ended += draw.amount
        else:
            self._taken -= draw.amount

    def correct(self, limit: float, remaining: float | None, draw: Draw, now: float) -> None:
        """Take in the headers of the reply to `draw`."""
        self._refill(now)
        self.per_second, self.capacity = limit / 60, limit
        if remaining is None:
            return
        # The header was true at some moment of the call, and any request that overlapped the call
        # may have been counted before or after that moment. So it bounds the level both ways.
        overlap = max(0.0, self._taken - draw.ended_before - draw.amount)
        lowest = remaining - overlap * self._scale
        highest = remaining + (now - draw.time) * self.per_second
        self.level = min(max(self.level, lowest), highest, limit)
        self._learn_scale(
            _LimitReading(draw.time, remaining, draw.taken_after), overlap + draw.amount
        )

    def _learn_scale(self, seen: _LimitReading, uncertainty: float) -> None:
        # A full bucket discards its refill, so count only from when it was last full.
        if self._last_full is None or seen.remaining > self.capacity * _NEARLY_FULL:
            self._last_full = seen
            return
        ours = seen.taken - self._last_full.taken
        if ours > uncertainty * _SPAN_TO_LEARN_FROM:
            refilled = (seen.time - self._last_full.time) * self.per_second
            theirs = self._last_full.remaining + refilled - seen.remaining
            self._scale = min(max(theirs / ours, _SCALES[0]), _SCALES[1])

    def _refill(self, now: float) -> None:
        self.level = min(self.capacity, self.level + (now - self.updated) * self.per_second)
        self.updated = now
