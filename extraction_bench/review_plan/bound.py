"""A lower bound on the precision of accepted values, with documents or clusters as the unit.

The values of one document tend to be wrong together, and a small sample may hold no such document.
So the sample is given one more, with as many wrong values as its own bad documents have, and at
least half. It is of average size, or near the largest where sizes vary, since one long document can
hold most of the errors. The error rate then gets a beta distribution whose spread is that between
documents. Where documents of one size are wholly right or wholly wrong, this is the Clopper-Pearson
bound over documents. Elsewhere it is an approximation, which benchmarks/review_plans.py measures.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from extraction_bench.stats.distributions import beta_below

CONFIDENCE = 0.95
_HALVINGS = 24
_OF_LARGEST = 0.7


class Sums(NamedTuple):
    """Over the units that have an accepted value: `a` of them, of which `w` are wrong."""

    units: float = 0
    a: float = 0
    w: float = 0
    aa: float = 0
    aw: float = 0
    ww: float = 0
    largest: float = 0  # the most accepted values in one unit

    @classmethod
    def of(cls, counts: Sequence[tuple[int, int]]) -> Sums:
        """From each unit's accepted and wrong values."""
        parts = zip(*((1, a, w, a * a, a * w, w * w) for a, w in counts))
        return cls(*map(sum, parts))._replace(largest=max((a for a, _ in counts), default=0))

    @property
    def precision(self) -> float:
        return 1 - self.w / self.a if self.a else 0.0

    def times(self, factor: float) -> Sums:
        """As if there were this many times the units, all like these."""
        return Sums(*(part * factor for part in self))._replace(largest=self.largest)


def precision_low(sums: Sums) -> float:
    """One-sided, at `CONFIDENCE`. It is 0 if no accepted value is right."""
    if sums.a <= sums.w:
        return 0.0
    rate, size = _error_rate(sums)
    # By Cantelli's inequality, the quantile is under 4.4 deviations from the mean.
    low, high = rate, min(1.0, rate + 4.4 * math.sqrt(rate * (1 - rate) / size))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if beta_below(middle, rate * size, (1 - rate) * size) < CONFIDENCE:
            low = middle
        else:
            high = middle
    return min(1 - high, math.pow(1 - CONFIDENCE, 1 / sums.units))


def deviations_above(sums: Sums, precision: float) -> float:
    """How far the sums are on the safe side of a precision. The bound holds from about 1.7."""
    if sums.a <= sums.w:
        return -math.inf
    rate, size = _error_rate(sums)
    margin = (1 - rate - precision) / math.sqrt(rate * (1 - rate) / size)
    too_few = math.pow(precision, sums.units) > 1 - CONFIDENCE
    return min(margin, 0.0) - 1 / sums.units if too_few else margin


def _error_rate(sums: Sums) -> tuple[float, float]:
    """With the added unit: the rate, and how many independent values it is worth."""
    size = max(sums.a / sums.units, _OF_LARGEST * sums.largest)
    wrong = min(size, max(1.0, size / 2, sums.ww / sums.w if sums.w else 0.0))
    total = sums.a + size
    rate = (sums.w + wrong) / total
    spread = sums.ww - 2 * rate * sums.aw + rate * rate * sums.aa + (wrong - size * rate) ** 2
    return rate, min(total, rate * (1 - rate) * total * total / max(spread, 1e-9))
