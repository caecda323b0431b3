"""Rate limits: per model, buckets that start full and refill evenly, and a bound on concurrency."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timezone

from extraction_bench.demo.simulator.actions import Failure
from extraction_bench.demo.simulator.call import Call


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class _Bucket:
    def __init__(self, per_minute: int, now: float) -> None:
        self.size = per_minute
        self.level = float(per_minute)
        self._filled_at = now

    def refill(self, now: float) -> None:
        self.level = min(self.size, self.level + (now - self._filled_at) * self.size / 60)
        self._filled_at = now

    def seconds_until(self, level: float) -> float:
        return max(0.0, level - self.level) * 60 / self.size

    def headers(self, provider: str, unit: str) -> dict[str, str]:
        left, reset = int(self.level), self.seconds_until(self.size)
        if provider == "anthropic":
            name = f"anthropic-ratelimit-{unit}-{{}}"
            left = round(left, -3) if unit == "tokens" else left
            when = rfc3339(math.ceil(time.time() + reset))
        else:
            name = f"x-ratelimit-{{}}-{unit}"
            when = f"{math.ceil(reset * 1000)}ms" if reset < 1 else f"{round(reset, 3):g}s"
        values = {"limit": self.size, "remaining": left, "reset": when}
        return {name.format(part): str(value) for part, value in values.items()}


class Limits:
    """A call counts the larger of its input and its output limit. A refused one counts nothing."""

    def __init__(
        self,
        tokens_per_minute: int | None = None,
        requests_per_minute: int | None = None,
        concurrency: int | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        sizes = {"tokens": tokens_per_minute, "requests": requests_per_minute}
        self._sizes = {unit: size for unit, size in sizes.items() if size}
        self._concurrency = math.inf if concurrency is None else concurrency
        self._clock = clock
        self._lock = threading.Lock()
        self._buckets: dict[str, dict[str, _Bucket]] = {}
        self._running: Counter[str] = Counter()
        self.peak_concurrency = 0

    def enter(self, call: Call) -> tuple[Failure | None, dict[str, str]]:
        """Admit a call, which must later `leave`, or refuse it. Also gives its reply's headers."""
        with self._lock:
            buckets = self._refilled(call.model)
            needs = {"tokens": max(call.input_tokens, call.max_output_tokens or 0), "requests": 1}
            wait = max((b.seconds_until(needs[unit]) for unit, b in buckets.items()), default=0)
            failure = None
            if any(needs[unit] > bucket.size for unit, bucket in buckets.items()):
                failure = Failure("too_large_for_limit")
            elif wait:
                whole = call.provider in ("anthropic", "deepseek")
                failure = Failure("rate_limit", retry_after_s=math.ceil(wait) if whole else wait)
            elif self._running[call.model] >= self._concurrency:
                failure = Failure("rate_limit", "Too many concurrent requests.")
            else:
                for unit, bucket in buckets.items():
                    bucket.level -= needs[unit]
                self._running[call.model] += 1
                self.peak_concurrency = max(self.peak_concurrency, sum(self._running.values()))
            headers: dict[str, str] = {}
            for unit, bucket in buckets.items():
                headers.update(bucket.headers(call.provider, unit))
            return failure, {} if call.provider == "gemini" else headers

    def leave(self, call: Call) -> None:
        with self._lock:
            self._running[call.model] -= 1

    def _refilled(self, model: str) -> dict[str, _Bucket]:
        now = self._clock()
        if model not in self._buckets:
            self._buckets[model] = {unit: _Bucket(n, now) for unit, n in self._sizes.items()}
        for bucket in self._buckets[model].values():
            bucket.refill(now)
        return self._buckets[model]
