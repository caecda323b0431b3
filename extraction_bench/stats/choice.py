"""Which runs are good enough to be chosen for their cost, among runs on the same documents."""

from __future__ import annotations

from collections.abc import Mapping

from extraction_bench.stats.intervals import ALPHA, ROUNDING, Statistic
from extraction_bench.stats.paired import p_value

DEFAULT_MARGIN = 0.02


def shown_worse(scores: Mapping[str, Statistic], tests: int = 1) -> dict[str, str]:
    """Each run that is shown to be worse than the best, with the name of the best.

    The test is one-sided at 5%, corrected for the other runs, and for `tests` such questions.
    """
    if len(scores) < 2:
        return {}
    best = max(sorted(scores), key=lambda name: scores[name].value)
    level = ALPHA / (len(scores) - 1) / tests
    return {
        name: best
        for name, score in scores.items()
        if name != best and p_value(scores[best], score) < level
    }


def good_enough(scores: Mapping[str, Statistic], margin: float | None = None) -> list[str]:
    """Those within the default margin of the best, and not shown to be worse than it.

    A margin that the user gave is a loss that they accept, even one that is shown.
    """
    top = max(score.value for score in scores.values())
    lowest = top - (DEFAULT_MARGIN if margin is None else margin) - ROUNDING
    worse = shown_worse(scores) if margin is None else {}
    return [name for name, score in scores.items() if score.value >= lowest and name not in worse]


def choose(
    scores: Mapping[str, Statistic], costs: Mapping[str, float | None], margin: float | None = None
) -> str:
    """The cheapest run that is good enough. An unknown cost is never the lowest."""
    return min(
        good_enough(scores, margin),
        key=lambda name: (costs[name] is None, costs[name], -round(scores[name].value, 12), name),
    )
