"""Is one run better than another? A sign-flip randomization test over documents or clusters.

If two runs are equally good, swapping their answers to any document changes nothing, so each
document's lead is as likely to have either sign. The p-value is the share of all such swaps that
give at least the observed lead. Swaps are counted, not sampled, so there is no seed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from extraction_bench.scoring.tally import pooled
from extraction_bench.stats.distributions import normal_critical, t_tail
from extraction_bench.stats.intervals import (
    ALPHA,
    ROUNDING,
    Interval,
    Statistic,
    difference,
    documents_to_settle,
    interval,
    variance_with_repeats,
)

Verdict = Literal["better", "worse", "open"]
FINDINGS = {"better": "better", "worse": "worse", "open": "not shown to be better or worse"}

# With more units that differ, the normal curve gives the same p-value and takes no time.
_MOST_COUNTED = 100
_STEPS = 4_000  # about how many whole steps all leads together are rounded to


class Comparison(NamedTuple):
    difference: float  # first minus second
    interval: Interval  # it leaves out zero exactly when the verdict is not "open"
    verdict: Verdict  # on the first; "open" is no proof of a tie
    documents_to_settle: int | None  # in all; None when settled, or when no number would do
    p_value: float  # two-sided, and not corrected for other comparisons


def compare(first: Statistic, second: Statistic, comparisons: int = 1) -> Comparison:
    """Is the first better or worse than the second, at a two-sided 5% level?

    `comparisons` counts those that could have been made instead: every pair of runs, when the
    first was picked for coming top. Picking exaggerates a gap, so the limit nearer to zero moves.
    """
    swapped = first.value < second.value
    ahead, behind = (second, first) if swapped else (first, second)
    gap, level = difference(ahead, behind), ALPHA / 2 / comparisons
    chance = p_value(ahead, behind) if gap.value else 1.0
    shown = chance < level
    low, high = interval(gap, comparisons).low, interval(gap).high
    if (low > 0) != shown:
        # A close call. The test decides, and the limit becomes the one that its p-value implies.
        score = normal_critical(min(max(chance, ROUNDING), 0.4))
        low = max(gap.value * (1 - normal_critical(level) / score), -1.0)
    needed = None if shown else documents_to_settle(gap, gap.value)
    two_sided = min(2 * chance, 1.0)
    if swapped:
        verdict: Verdict = "worse" if shown else "open"
        return Comparison(0.0 - gap.value, Interval(-high, -low), verdict, needed, two_sided)
    verdict = "better" if shown else "open"
    return Comparison(gap.value, Interval(low, high), verdict, needed, two_sided)


def p_value(first: Statistic, second: Statistic) -> float:
    """One-sided: the chance that the first would lead by this much if the two were equally good."""
    # Each unit's share of the gap, measured against the score of both runs together. A swap
    # leaves that score alone, so it only flips the sign.
    both = pooled([*first.units, *second.units])
    leads = [
        lead
        for (top, bottom), (other_top, other_bottom) in zip(first.units, second.units)
        if abs(lead := top - other_top - both * (bottom - other_bottom)) > ROUNDING
    ]
    chance = _counted(leads) if len(leads) <= _MOST_COUNTED else _approximated(leads)
    if first.repeats or second.repeats:
        # Swapping documents cannot see a whole repeat that went better or worse.
        gap = difference(first, second)
        if gap.value > 0 and gap.counted > 1:
            variance, freedom = variance_with_repeats(gap)
            if variance > gap.variance:
                return max(chance, t_tail(gap.value / math.sqrt(variance), freedom))
    return chance


def _counted(leads: Sequence[float]) -> float:
    """The share of all sets of units whose leads, as losses, come to no more than those seen."""
    if not leads:
        return 1.0
    sizes = list(map(abs, leads))
    step, smallest = math.fsum(sizes) / _STEPS, min(sizes)
    if smallest >= 6 * step:  # so that whole counts stay whole, and their ties stay ties
        step = smallest / (6 * round(smallest / step / 6))
    steps = [math.ceil(size / step - 0.5) or 1 for size in sizes]
    unit = math.gcd(*steps)
    lost = sum(size for size, lead in zip(steps, leads) if lead < 0) // unit
    # One integer holds the number of sets for each total, as a digit of `width` bits.
    width = len(leads) + 1
    sets, kept = 1, (1 << width * (lost + 1)) - 1
    for size in steps:
        sets = (sets + (sets << width * (size // unit))) & kept
    digit_sum = sets % ((1 << width) - 1)
    return digit_sum / (1 << len(leads))


def _approximated(leads: Sequence[float]) -> float:
    lead = math.fsum(leads) - min(map(abs, leads))  # the continuity correction
    return NormalDist().cdf(-lead / math.sqrt(math.fsum([each * each for each in leads])))
