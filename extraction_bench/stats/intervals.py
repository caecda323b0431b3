"""The 95% interval of one score, or of a paired difference.

The sampling unit is the document, or the cluster of related documents. Each limit starts as a
jackknife t limit and only moves outwards: towards the long tail when a few units carry the spread,
and far enough to allow for single wrong values that the sample happened to miss. It makes no
allowance for whole documents that fail too rarely to be in the sample.
docs/uncertainty.md has the measured coverage.

Floats are added with fsum, because `sum` rounds differently from Python 3.12 on.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from operator import mul, sub
from typing import NamedTuple

from extraction_bench.scoring.tally import Ratio, pooled
from extraction_bench.stats.distributions import normal_critical, t_critical

METHOD = "jackknife t, allowing for skew; differences agree with a paired sign-flip test"
ALPHA = 0.05
POWER = 0.8
# Scores that differ by less than this differ by rounding.
ROUNDING = 1e-12

Series = Sequence[Ratio]  # one ratio per document, in the same order for every run
Clusters = Sequence[Hashable]  # each document's cluster, in that order; empty if all stand alone


class Interval(NamedTuple):
    low: float
    high: float


class Repeats(NamedTuple):
    """How one configuration varied when it was run again on the same documents."""

    scores: tuple[float, ...]
    deviation: float  # the standard deviation of those scores
    drift: float  # the part of the variance of their mean that more documents would not reduce


class Statistic(NamedTuple):
    """A score, or the difference of two, with what its interval needs."""

    value: float
    lowest: float  # that it could possibly be: 0 for a score, -1 for a difference
    influence: Sequence[float]  # by unit: how far it pulls the value, centred on zero
    documents: int
    counted: int  # units that have something to count
    slip: float  # how far one more wrong value would move it
    repeats: tuple[Repeats, ...]  # one for each side that was run more than once
    variance: float  # of the value, by the jackknife
    lean: float  # third moment of the influences over their second: skewness times standard error
    units: Series = ()  # a score's ratios, by unit and averaged over repeats


def by_cluster(series: Series, clusters: Clusters) -> Series:
    """One ratio for each cluster: its documents' counts added up."""
    if not clusters:
        return series
    require_aligned([series, clusters])
    members: dict[Hashable, list[Ratio]] = {}
    for cluster, ratio in zip(clusters, series):
        members.setdefault(cluster, []).append(ratio)
    return [_added(ratios) for ratios in members.values()]


def estimate(*repeats: Series, clusters: Clusters = ()) -> Statistic:
    """The score of one configuration, from one series or from one for each repeat."""
    require_aligned(repeats)
    each = [by_cluster(series, clusters) for series in repeats]
    units = each[0] if len(each) == 1 else [_added(ratios, len(each)) for ratios in zip(*each)]
    sizes = [bottom for _, bottom in units if bottom]
    # F1 counts a value twice. Where a document counts once, as in an accuracy, it is the value.
    smallest = min(2, max((bottom for _, bottom in repeats[0]), default=0))
    influence = _influence(units)
    return Statistic(
        pooled(units),
        0.0,
        influence,
        len(repeats[0]),
        len(sizes),
        smallest / math.fsum(sizes) if sizes else 1.0,
        (_variation(each),) if len(each) > 1 else (),
        *_moments(influence),
        units,
    )


def difference(first: Statistic, second: Statistic) -> Statistic:
    """One score minus another, paired by unit."""
    require_aligned([first.influence, second.influence])
    gap = first.value - second.value
    influence = list(map(sub, first.influence, second.influence))
    return Statistic(
        gap if abs(gap) > ROUNDING else 0.0,
        -1.0,
        influence,
        first.documents,
        min(first.counted, second.counted),
        max(first.slip, second.slip),
        first.repeats + second.repeats,
        *_moments(influence),
    )


def interval(found: Statistic, comparisons: float = 1) -> Interval:
    """The 95% interval, never of zero width; with `comparisons`, 95% for that many at once."""
    if found.counted < 2:
        return Interval(found.lowest, 1.0)
    variance, freedom = variance_with_repeats(found)
    critical = t_critical(ALPHA / 2 / comparisons, freedom)
    # The Cornish-Fisher shift of a t statistic. It is too noisy to justify narrowing a side.
    shift = found.lean * (2 * critical * critical + 1) / 6

    def reach(room: float, outwards: float) -> float:
        """The distance to one limit. `room` is the distance to the extreme on that side."""
        slip = found.slip * min(room, 1.0)
        skewed = outwards + math.hypot(outwards, critical * math.sqrt(variance))
        one_more_slip = critical * math.sqrt(variance + slip * slip)
        # The rule of three: a sample that should hold three slips holds none 5% of the time.
        return max(skewed, one_more_slip, -math.log(ALPHA) * slip)

    low = found.value - reach(found.value - found.lowest, max(-shift, 0.0))
    high = found.value + reach(1 - found.value, max(shift, 0.0))
    return Interval(max(low, found.lowest), min(high, 1.0))


def documents_to_detect(found: Statistic, gap: float) -> int | None:
    """Documents like these that show a true `gap` with 80% power, at a two-sided 5% level.

    None if no number would: there is no gap, or repeats drift by more than it.
    """
    gap = abs(gap)
    allowed = (gap / (normal_critical(ALPHA / 2) + normal_critical(1 - POWER))) ** 2
    allowed -= math.fsum(side.drift for side in found.repeats)
    if gap <= ROUNDING or allowed <= 0 or not found.counted:
        return None
    unseen = -math.log(ALPHA) * found.slip / gap
    return _rounded_up(found.documents * max(found.variance / allowed, unseen))


def documents_to_settle(found: Statistic, gap: float) -> int | None:
    """As `documents_to_detect`, for a question that the documents at hand have left open.

    It is at least twice their number: a few more would change almost nothing.
    """
    needed = documents_to_detect(found, gap)
    return needed and max(needed, _rounded_up(2 * found.documents))


def variance_with_repeats(found: Statistic) -> tuple[float, float]:
    """The whole variance, and Satterthwaite's degrees of freedom for it.

    All variation between repeats is added, not only the drift: a few repeats often hide it.
    """
    freedom = found.counted - 1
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


def require_aligned(runs: Sequence[Sequence[object]]) -> None:
    if len({len(run) for run in runs}) > 1:
        raise ValueError("Runs can be paired only over the same documents.")


def _rounded_up(documents: float) -> int:
    """To two significant digits: the estimate is no better than that."""
    step: int = 10 ** max(len(str(int(documents))) - 2, 0)
    return math.ceil(documents / step) * step


def _added(ratios: Series, divisor: int = 1) -> Ratio:
    tops, bottoms = zip(*ratios)
    return math.fsum(tops) / divisor, math.fsum(bottoms) / divisor


def _moments(influence: Sequence[float]) -> tuple[float, float]:
    """An estimate's `variance` and `lean`."""
    squares = list(map(mul, influence, influence))
    total = math.fsum(squares)
    if not total:
        return 0.0, 0.0
    return total * (1 - 1 / len(influence)), math.fsum(map(mul, squares, influence)) / total


def _influence(series: Series) -> list[float]:
    """The score minus the score without each unit, centred."""
    value = pooled(series)
    size = math.fsum([bottom for _, bottom in series])
    pulls = [
        (top - value * bottom) / (size - bottom) if bottom < size else 0.0 for top, bottom in series
    ]
    centre = math.fsum(pulls) / len(pulls) if pulls else 0.0
    return [pull - centre for pull in pulls]


def _variation(repeats: Sequence[Series]) -> Repeats:
    scores = tuple(pooled(series) for series in repeats)
    between = _sample_variance(scores)
    # What the scores would vary by if answers varied only one document at a time.
    within = math.fsum(map(_sample_variance, zip(*map(_influence, repeats))))
    return Repeats(scores, math.sqrt(between), max(between - within, 0.0) / len(scores))


def _sample_variance(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum([(value - mean) ** 2 for value in values]) / (len(values) - 1)
