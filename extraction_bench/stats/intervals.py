"""The 95% intervals that verdicts rest on, for one score and for a paired difference.

Documents are the sampling unit. Each limit starts as a jackknife t limit and only moves outwards:
towards the long tail when a few documents carry the spread, when documents differ in size, and far
enough to allow for a kind of document that the sample happened to miss.
docs/uncertainty.md has the measured coverage.

Floats are added with fsum, because `sum` rounds differently from Python 3.12 on.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul, sub
from typing import Literal, NamedTuple

from extraction_bench.scoring.tally import Ratio, pooled
from extraction_bench.stats.distributions import normal_critical, t_critical

METHOD = "jackknife t, widened for skew, uneven sizes and unseen documents"
ALPHA = 0.05
POWER = 0.8
# Scores that differ by less than this differ by rounding.
ROUNDING = 1e-12

Series = Sequence[Ratio]  # one ratio per document, in the same order for every run
Verdict = Literal["better", "worse", "open"]


class Interval(NamedTuple):
    low: float
    high: float


class Repeats(NamedTuple):
    """How one configuration varied when it was run again on the same documents."""

    scores: tuple[float, ...]
    deviation: float  # the standard deviation of those scores
    drift: float  # the part of the variance of their mean that more documents would not reduce


class Sizes(NamedTuple):
    counted: int  # documents that have something to count
    unevenness: float  # the sum of their squared shares of the whole, less that of equal sizes


class Estimate(NamedTuple):
    """A score, or the difference of two, with what its interval needs."""

    value: float
    lowest: float  # that it could possibly be: 0 for a score, -1 for a difference
    influence: Sequence[float]  # by document: how far it pulls the value, centred on zero
    variance: float  # of the value, by the jackknife
    lean: float  # third moment of the influences over their second: skewness times standard error
    sizes: Sizes
    repeats: tuple[Repeats, ...]  # one for each side that was run more than once


class Comparison(NamedTuple):
    difference: float  # first minus second
    interval: Interval
    verdict: Verdict  # on the first; "open" is no proof of a tie
    documents_to_settle: int | None  # in all; None when settled, or when no number would do


def combined(repeats: Sequence[Series]) -> Series:
    """One series for all repeats of a configuration: each document's counts added up."""
    if len(repeats) == 1:
        return repeats[0]
    return [
        (math.fsum(top for top, _ in ratios), math.fsum(bottom for _, bottom in ratios))
        for ratios in zip(*repeats)
    ]


def estimate(*repeats: Series) -> Estimate:
    """The score of one configuration, from one series or from one for each repeat."""
    require_aligned(repeats)
    series = combined(repeats)
    variation = (_variation(repeats),) if len(repeats) > 1 else ()
    return _estimate(pooled(series), 0.0, _influence(series), _sizes(series), variation)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """One score minus another, paired by document."""
    require_aligned([first.influence, second.influence])
    gap = first.value - second.value
    return _estimate(
        gap if abs(gap) > ROUNDING else 0.0,
        -1.0,
        list(map(sub, first.influence, second.influence)),
        Sizes(
            min(first.sizes.counted, second.sizes.counted),
            max(first.sizes.unevenness, second.sizes.unevenness),
        ),
        first.repeats + second.repeats,
    )


def interval(found: Estimate, comparisons: float = 1) -> Interval:
    """The 95% interval, never of zero width; with `comparisons`, 95% for that many at once."""
    if found.sizes.counted < 2:
        return Interval(found.lowest, 1.0)
    variance, freedom = _variance_with_repeats(found)
    critical = t_critical(ALPHA / 2 / comparisons, freedom)
    # The Cornish-Fisher shift of a t statistic. It is too noisy to justify narrowing a side.
    shift = found.lean * (2 * critical * critical + 1) / 6
    counted, unevenness = found.sizes

    def reach(room: float, outwards: float) -> float:
        """The distance to one limit. `room` is the distance to the extreme on that side."""
        # Failures may have spared the large documents, so two more count as if they had not.
        spread = critical * math.sqrt(variance + 2 * (room * unevenness) ** 2)
        skewed = outwards + math.hypot(outwards, spread)
        one_more_extreme = critical * math.sqrt(variance + (room / counted) ** 2)
        # The largest share of documents that a sample misses 5% of the time: about 3 / counted.
        unseen = -math.expm1(math.log(ALPHA) / counted) * room
        return max(skewed, one_more_extreme, unseen)

    low = found.value - reach(found.value - found.lowest, max(-shift, 0.0))
    high = found.value + reach(1 - found.value, max(shift, 0.0))
    return Interval(max(low, found.lowest), min(high, 1.0))


def compare(first: Estimate, second: Estimate, comparisons: int = 1) -> Comparison:
    """Is the first better or worse than the second, beyond the noise?

    `comparisons` counts those that could have been made instead: every pair of runs, when the
    first was picked for coming top. Picking exaggerates a gap, so the limit nearer to zero moves.
    """
    gap = difference(first, second)
    plain, strict = interval(gap), interval(gap, comparisons)
    low, high = (strict.low, plain.high) if gap.value >= 0 else (plain.low, strict.high)
    verdict: Verdict = "better" if low > 0 else "worse" if high < 0 else "open"
    needed = documents_to_settle(gap, gap.value) if verdict == "open" else None
    return Comparison(gap.value, Interval(low, high), verdict, needed)


def documents_to_detect(found: Estimate, gap: float) -> int | None:
    """Documents like these that show a true `gap` with 80% power, at a two-sided 5% level.

    None if no number would: there is no gap, or repeats drift by more than it.
    """
    gap = abs(gap)
    allowed = (gap / (normal_critical(ALPHA / 2) + normal_critical(1 - POWER))) ** 2
    allowed -= math.fsum(side.drift for side in found.repeats)
    if gap <= ROUNDING or allowed <= 0 or not found.sizes.counted:
        return None
    # However alike the documents seen, a gap shows only once the unseen share is smaller.
    unseen = -math.log(ALPHA) * (1 + gap) / gap / found.sizes.counted
    return math.ceil(len(found.influence) * max(found.variance / allowed, unseen))


def documents_to_settle(found: Estimate, gap: float) -> int | None:
    """As `documents_to_detect`, for a question that the documents at hand have left open."""
    needed = documents_to_detect(found, gap)
    if needed is None or needed > len(found.influence):
        return needed
    # Skew or the number of runs kept it open, which the plain formula does not know of.
    return 2 * len(found.influence)


def require_aligned(runs: Sequence[Sequence[object]]) -> None:
    if len({len(run) for run in runs}) > 1:
        raise ValueError("Runs can be paired only over the same documents.")


def _estimate(
    value: float,
    lowest: float,
    influence: Sequence[float],
    sizes: Sizes,
    repeats: tuple[Repeats, ...],
) -> Estimate:
    squares = list(map(mul, influence, influence))
    total = math.fsum(squares)
    variance = total * (1 - 1 / len(influence)) if total else 0.0
    lean = math.fsum(map(mul, squares, influence)) / total if total else 0.0
    return Estimate(value, lowest, influence, variance, lean, sizes, repeats)


def _influence(series: Series) -> list[float]:
    """The score minus the score without each document, centred."""
    value = pooled(series)
    size = math.fsum([bottom for _, bottom in series])
    pulls = [
        (top - value * bottom) / (size - bottom) if bottom < size else 0.0 for top, bottom in series
    ]
    centre = math.fsum(pulls) / len(pulls) if pulls else 0.0
    return [pull - centre for pull in pulls]


def _sizes(series: Series) -> Sizes:
    sizes = [bottom for _, bottom in series if bottom]
    if not sizes:
        return Sizes(0, 0.0)
    concentration = math.fsum(map(mul, sizes, sizes)) / math.fsum(sizes) ** 2
    return Sizes(len(sizes), concentration - 1 / len(sizes))


def _variation(repeats: Sequence[Series]) -> Repeats:
    scores = tuple(pooled(series) for series in repeats)
    between = _sample_variance(scores)
    # What the scores would vary by if answers varied only one document at a time.
    within = math.fsum(map(_sample_variance, zip(*map(_influence, repeats))))
    return Repeats(scores, math.sqrt(between), max(between - within, 0.0) / len(scores))


def _sample_variance(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum([(value - mean) ** 2 for value in values]) / (len(values) - 1)


def _variance_with_repeats(found: Estimate) -> tuple[float, float]:
    """The whole variance, and Satterthwaite's degrees of freedom for it.

    All variation between repeats is added, not only the drift: a few repeats often hide it.
    """
    freedom = found.sizes.counted - 1
    parts = [
        (side.deviation**2 / len(side.scores), len(side.scores) - 1)
        for side in found.repeats
        if side.deviation > ROUNDING
    ]
    if not parts:
        return found.variance, freedom
    parts.append((found.variance, freedom))
    total = math.fsum(part for part, _ in parts)
    return total, min(freedom, 1 / math.fsum((part / total) ** 2 / own for part, own in parts))
