"""Which documents each round covers, and which runs it drops. Nothing here asks or stores."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable, Iterator, Sequence

from extraction_bench.reporting.decision import FEWEST_DOCUMENTS, Candidate, RankedRun, Terms
from extraction_bench.reporting.recommendation import recommend
from extraction_bench.stats.choice import DEFAULT_MARGIN, shown_worse
from extraction_bench.stats.intervals import Clusters, Statistic, difference, estimate, interval
from extraction_bench.text import score

_GROWTH = 1.5


def rounds(clusters: Sequence[Hashable], seed: str) -> Iterator[list[int]]:
    """The positions of the documents that are covered after each round but the last.

    Clusters are ordered by a hash, so the order holds when documents are added or moved.
    """
    keys = {
        one: hashlib.sha256(ascii((seed, one)).encode()).digest() for one in dict.fromkeys(clusters)
    }
    rank = {one: place for place, one in enumerate(sorted(keys, key=keys.__getitem__))}
    size = FEWEST_DOCUMENTS
    while size < len(rank):
        yield [position for position, one in enumerate(clusters) if rank[one] < size]
        size = math.ceil(size * _GROWTH)


def losers(
    candidates: Sequence[Candidate], terms: Terms, clusters: Clusters = ()
) -> dict[str, str]:
    """By name, why each run that can no longer be the choice is dropped."""
    found = recommend(candidates, terms, clusters)
    if found.choice is None:
        return {}
    chosen = found.choice.standing
    # Only a run that is sure to meet the user's terms can cause another to be dropped.
    survivors = [
        each
        for each in (chosen, *found.choice.rivals)
        if terms.min_score is None or interval(each.score).low >= terms.min_score
    ]
    worse = shown_worse({each.run.name: each.score for each in found.standings})
    dropped: dict[str, str] = {}
    # The cheapest first, so that a dearer run is only ever dropped for one that stays.
    for run in sorted(found.standings, key=lambda each: each.run.usd_per_1000 or 0.0):
        if run is chosen:
            continue
        others = (other for other in survivors if other.run.name not in dropped)
        reasons = [_dearer(run, other, terms, clusters) for other in others]
        if best := next((s for s in survivors if s.run.name == worse.get(run.run.name)), None):
            reasons.insert(0, _behind(run, best, terms, clusters))
        if why := next(filter(None, reasons), None):
            dropped[run.run.name] = why
    return dropped


def _behind(run: RankedRun, best: RankedRun, terms: Terms, clusters: Clusters) -> str | None:
    """For a run that is shown to be worse. That may still be a loss that the user accepts."""
    if terms.error_cost is not None:
        return None
    if terms.margin is not None and _most_lead(run.score, best.score) >= -terms.margin:
        return None
    if any(ours.value > theirs.value for ours, theirs in _critical(run, best, clusters)):
        return None
    return (
        f"at {score(run.score.value)} it was shown to be worse than {best.run.name} at "
        f"{score(best.score.value)}"
    )


def _dearer(run: RankedRun, other: RankedRun, terms: Terms, clusters: Clusters) -> str | None:
    ours, theirs = run.run.usd_per_1000, other.run.usd_per_1000
    if ours is None or theirs is None or run is other:
        return None
    margin = terms.margin_in_use
    if terms.error_cost is not None:
        most_saved = 1000 * terms.error_cost * _most_lead(run.exact, other.exact)
        if ours - theirs <= most_saved:
            return None
        why = f"with the price of its errors it was shown to cost more than {other.run.name}"
    elif ours > theirs:
        why = f"it costs more than {other.run.name} and could not lead it by over {margin:g}"
    else:
        return None
    if margin is not None and _most_lead(run.score, other.score) > margin:
        return None
    # The choice sets aside a run that loses on a critical field, whatever the margin.
    leads = (_most_lead(*pair) for pair in _critical(run, other, clusters))
    if any(lead > DEFAULT_MARGIN for lead in leads):
        return None
    return f"{why} (it scored {score(run.score.value)}, against {score(other.score.value)})"


def _most_lead(first: Statistic, second: Statistic) -> float:
    return interval(difference(first, second)).high


def _critical(
    first: RankedRun, second: RankedRun, clusters: Clusters
) -> Iterator[tuple[Statistic, Statistic]]:
    for field, repeats in first.run.critical.items():
        yield (
            estimate(*repeats, clusters=clusters),
            estimate(*second.run.critical[field], clusters=clusters),
        )
