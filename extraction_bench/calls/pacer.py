"""Holds requests back until a model's rate limits have room for them.

- Until the first reply has shown the limits, only a few requests go out.
- Each known limit is a bucket that refills as the provider's does. Headers correct it.
- A 429 with a wait hint pauses every worker. One that no bucket explains lowers concurrency.
"""

from __future__ import annotations

import math
import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from extraction_bench.calls.bucket import Bucket, Draw
from extraction_bench.calls.halt import POLL_S, Halt
from extraction_bench.providers.exchange import RateLimit

_FIRST_REQUESTS = 2
_DOUBLE_FIRST_REQUESTS_S = 2.0  # a slow first reply must not hold everything up
_LONGEST_COOL_DOWN_S = 15.0


@dataclass(eq=False)
class Ticket:
    sent: float
    count: Callable[[str], float]
    draws: dict[str, Draw]  # by bucket


class Pacer:
    def __init__(
        self, rpm: float | None = None, tpm: float | None = None, enabled: bool = True
    ) -> None:
        now = time.monotonic()
        self.enabled = enabled
        self._buckets: dict[str, Bucket] = {}
        # Limits set by hand have buckets of their own, which no header changes.
        if rpm:
            self._buckets["requests by hand"] = Bucket(rpm / 60, 1, 1, now, learnt=False)
        if tpm:
            self._buckets["tokens by hand"] = Bucket(tpm / 60, tpm, tpm, now, learnt=False)
        self._changed = threading.Condition()
        self._in_flight: set[Ticket] = set()
        self._first_sent: float | None = None
        self._got_reply = False
        self._concurrency = math.inf
        self._cool_until = 0.0
        self._cool_downs = 0
        self._refused_since: float | None = None
        self.waiting = 0  # workers that a rate limit holds back

    def admit(self, count: Callable[[str], float], halt: Halt) -> Ticket:
        """Wait for room. `count` says what the request takes from a limit of a given kind."""
        with self._changed:
            while True:
                halt.check()
                now = time.monotonic()
                amounts = {name: count(name.removesuffix(" by hand")) for name in self._buckets}
                wait = self._wait_for(amounts, now) if self.enabled else 0.0
                if wait <= 0:
                    break
                limited = self._got_reply
                self.waiting += limited
                self._changed.wait(min(wait, POLL_S))
                self.waiting -= limited
            self._first_sent = self._first_sent or now
            draws = {name: self._buckets[name].draw(amounts[name], now) for name in amounts}
            self._in_flight.add(ticket := Ticket(now, count, draws))
            return ticket

    def _wait_for(self, amounts: Mapping[str, float], now: float) -> float:
        allowed = self._concurrency
        if not self._got_reply and self._first_sent is not None:
            doublings = min(20, int((now - self._first_sent) / _DOUBLE_FIRST_REQUESTS_S))
            allowed = _FIRST_REQUESTS * 2**doublings
        if len(self._in_flight) + 1 > allowed:
            return POLL_S
        wait = self._cool_until - now
        for name, bucket in self._buckets.items():
            wait = max(wait, bucket.wait_for(amounts[name], now))
        return wait

    def release(self, ticket: Ticket, limits: Sequence[RateLimit], got_reply: bool) -> None:
        """End a request that no rate limit refused. `got_reply` is whether any reply came."""
        with self._changed:
            self._finish(ticket, limits, got_reply, counted=True)
            if got_reply:
                self._cool_downs, self._refused_since = 0, None
                # One more for each round of successes, to find room that has come free.
                self._concurrency += 1 / self._concurrency

    def refused(self, ticket: Ticket, limits: Sequence[RateLimit], hint_s: float | None) -> float:
        """End a request that drew a 429. Returns for how long only 429s came, with the pause."""
        with self._changed:
            self._finish(ticket, limits, got_reply=True, counted=False)
            now = time.monotonic()
            self._refused_since = self._refused_since or now
            drained = [
                (limit.kind, limit.remaining)
                for limit in limits
                if limit.kind in self._buckets
                and limit.remaining is not None
                and limit.remaining < limit.limit / 4
            ]
            fresh = ticket.sent >= self._cool_until  # sent after the last pause, so it counts anew
            for kind, remaining in drained:
                bucket = self._buckets[kind]
                bucket.level = min(bucket.level, remaining)
            if not drained:
                self._concurrency = max(1, min(self._concurrency, len(self._in_flight)))
            if hint_s is not None or not self._in_flight:
                pause = min(_LONGEST_COOL_DOWN_S, 0.25 * 2**self._cool_downs)
                pause = max(hint_s or 0.0, pause * random.uniform(0.75, 1.0))
                self._cool_downs = min(10, self._cool_downs + fresh)
                self._cool_until = max(self._cool_until, now + pause)
            return max(now, self._cool_until) - self._refused_since

    def _finish(
        self, ticket: Ticket, limits: Sequence[RateLimit], got_reply: bool, counted: bool
    ) -> None:
        now = time.monotonic()
        limits = [limit for limit in limits if limit.limit > 0]
        for kind, limit, remaining in limits:
            if kind not in self._buckets:
                level = limit if remaining is None else remaining
                bucket = self._buckets[kind] = Bucket(limit / 60, limit, level, now)
                # The header may not count the requests that went out before it came.
                for early in self._in_flight:
                    early.draws[kind] = bucket.draw(early.count(kind), early.sent)
        self._in_flight.remove(ticket)
        self._got_reply = self._got_reply or got_reply
        for name, draw in ticket.draws.items():
            self._buckets[name].end(draw, counted)
        for kind, limit, remaining in limits:
            self._buckets[kind].correct(limit, remaining, ticket.draws[kind], now)
        self._changed.notify_all()
