"""The percentile bootstrap over documents: the `ci` that the field publishes.

The resamples depend only on the number of documents, and their sums are exact integers. So an
interval is the same on every Python and whichever other runs are present.
People are shown those of intervals.py instead, because these are too narrow on small samples.
"""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from operator import sub
from typing import NamedTuple

from extraction_bench.stats.distributions import normal_critical
from extraction_bench.stats.intervals import (
    ALPHA,
    Interval,
    Series,
    Statistic,
    difference,
    estimate,
    require_aligned,
)

RESAMPLES = 10_000
SEED = 0
MOST_RESAMPLED = 1_000  # documents; above it the closed form agrees and takes no time
CLOSED_FORM = "closed form of the percentile bootstrap (Cornish-Fisher)"

_FIXED_POINT_BITS = 40
_WORDS_AT_ONCE = 1 << 14


class Bootstrap(NamedTuple):
    method: str  # for the report to state
    scores: Mapping[str, Interval]  # by run
    differences: Mapping[str, Interval]  # the top run minus each other run


def bootstrap(
    runs: Mapping[str, Series], top: str | None = None, resamples: int = RESAMPLES
) -> Bootstrap:
    """95% intervals of runs on the same documents, and of their differences from `top`, if any."""
    require_aligned(list(runs.values()))
    if any(len(series) > MOST_RESAMPLED for series in runs.values()):
        return closed_form(runs, top)
    scores = dict(zip(runs, _resampled_scores(list(runs.values()), resamples)))
    differences = {
        name: _percentiles(list(map(sub, scores[top], scores[name])))
        for name in runs
        if top is not None and name != top
    }
    method = f"percentile bootstrap, {resamples:,} resamples, seed {SEED}"
    return Bootstrap(method, {name: _percentiles(scores[name]) for name in runs}, differences)


def closed_form(runs: Mapping[str, Series], top: str | None = None) -> Bootstrap:
    """What resampling tends to on many documents, from the variance and the skew."""
    scores = {name: estimate(series) for name, series in runs.items()}
    differences = {
        name: _expanded(difference(scores[top], scores[name]))
        for name in runs
        if top is not None and name != top
    }
    return Bootstrap(CLOSED_FORM, {name: _expanded(scores[name]) for name in runs}, differences)


def _expanded(found: Statistic) -> Interval:
    critical = normal_critical(ALPHA / 2)
    centre = found.value + found.lean * (critical * critical - 1) / 6
    spread = critical * math.sqrt(found.variance)
    return Interval(max(centre - spread, found.lowest), min(centre + spread, 1.0))


def _percentiles(values: list[float]) -> Interval:
    ordered = sorted(values)
    outside = round(len(ordered) * ALPHA / 2)
    return Interval(ordered[outside], ordered[-1 - outside])


def _resampled_scores(runs: Sequence[Series], resamples: int) -> list[list[float]]:
    """Each run's score in every resample. One integer holds all runs' counts for a document."""
    if not runs or not runs[0]:
        return [[1.0] for _ in runs]
    packed = [0] * len(runs[0])
    places = []
    offset = 0
    for series in runs:
        counts = _whole_numbers(series)
        width = (max(map(max, counts)) * len(counts)).bit_length()
        for index, (top, bottom) in enumerate(counts):
            packed[index] |= (top << width | bottom) << offset
        places.append((offset + width, offset, (1 << width) - 1))
        offset += 2 * width
    sums = _resampled_sums(packed, resamples)
    return [
        [(total >> high & mask) / size if (size := total >> low & mask) else 1.0 for total in sums]
        for high, low, mask in places
    ]


def _whole_numbers(series: Series) -> list[tuple[int, int]]:
    """The same ratios in integers: counts as they are, fractions in fixed point."""
    shift = 0
    if any(top % 1 or bottom % 1 for top, bottom in series):
        shift = _FIXED_POINT_BITS - math.frexp(max(bottom for _, bottom in series))[1]
    return [
        (round(math.ldexp(top, shift)), round(math.ldexp(bottom, shift))) for top, bottom in series
    ]


def _resampled_sums(packed: list[int], resamples: int) -> list[int]:
    size = len(packed)
    generator = random.Random(SEED)
    if size > 255:
        return [sum(generator.choices(packed, k=size)) for _ in range(resamples)]
    draws = memoryview(_byte_draws(generator, size, size * resamples))
    # Reading two draws as one 16-bit index halves the additions. Byte order cannot matter.
    pairs = [0] * (size << 8)
    for index, one in enumerate(packed):
        pairs[index << 8 : (index << 8) + size] = [one + other for other in packed]
    odd = size % 2
    return [
        sum(
            [pairs[index] for index in draws[start + odd : start + size].cast("H").tolist()],
            packed[draws[start]] if odd else 0,
        )
        for start in range(0, size * resamples, size)
    ]


def _byte_draws(generator: random.Random, size: int, wanted: int) -> bytearray:
    """The draws of `randrange(size)`, made in bulk: the top bits of each word, unless too large."""
    indices = bytes(byte >> (8 - size.bit_length()) for byte in range(256))
    too_large = bytes(byte for byte in range(256) if indices[byte] >= size)
    draws = bytearray()
    while len(draws) < wanted:
        draws += generator.randbytes(4 * _WORDS_AT_ONCE)[3::4].translate(indices, too_large)
    return draws
