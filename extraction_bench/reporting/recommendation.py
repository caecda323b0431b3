"""The decision: the cheapest complete run that the data cannot separate from the best.

Runs that miss the user's terms are set aside first, so "the best" is the best that can be used.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from extraction_bench.reporting.decision import (
    FEWEST_DOCUMENTS,
    Candidate,
    ChosenRun,
    Obstacle,
    Outcome,
    RankedRun,
    Recommendation,
    Terms,
)
from extraction_bench.reporting.reasons import explain
from extraction_bench.stats.intervals import (
    ROUNDING,
    Estimate,
    compare,
    difference,
    documents_to_settle,
    estimate,
    interval,
)

# A run that could still be this much worse than the best has not been compared with it at all.
WIDEST_SHORTFALL = 0.15
_NO_TERMS = Terms()


def recommend(candidates: Sequence[Candidate], terms: Terms = _NO_TERMS) -> Recommendation:
    """Decide among runs with distinct names, on the same documents."""
    scores = {run.name: estimate(*run.repeats) for run in candidates}
    ranked = sorted(candidates, key=lambda r: (-round(scores[r.name].value, 12), _cost(r), r.name))
    standings = _standings(ranked, scores, terms)
    documents = len(ranked[0].repeats[0]) if ranked else 0
    qualified = [standing for standing in standings if not standing.obstacles]
    outcome: Outcome = "none_qualifies"
    choice = None
    if ranked and documents < FEWEST_DOCUMENTS:
        outcome = "too_few_documents"
    elif qualified and qualified[0].score:
        choice = _choose(qualified, scores, terms, _pairs(ranked))
        outcome = "recommended" if _is_informed(choice, terms) else "too_few_documents"
    return Recommendation(
        outcome,
        choice if outcome == "recommended" else None,
        standings,
        documents,
        explain(outcome, choice, standings, documents, terms),
    )


def _standings(
    ranked: Sequence[Candidate], scores: Mapping[str, Estimate], terms: Terms
) -> list[RankedRun]:
    standings = []
    for run in ranked:
        score, top = scores[run.name], scores[ranked[0].name]
        standings.append(
            RankedRun(
                run,
                score.value,
                interval(score),
                score.repeats[0] if score.repeats else None,
                None if score is top else compare(top, score, _pairs(ranked)),
                _obstacles(run, score.value, terms),
            )
        )
    return standings


def _obstacles(run: Candidate, score: float, terms: Terms) -> tuple[Obstacle, ...]:
    found: list[Obstacle] = []
    if terms.min_score is not None and score < terms.min_score - ROUNDING:
        found.append("below_min_score")
    if terms.max_p95_s is not None:
        if run.batched:
            found.append("batched")
        elif run.p95_s is None:
            found.append("latency_unknown")
        elif run.p95_s > terms.max_p95_s:
            found.append("too_slow")
    return tuple(found)


def _choose(
    qualified: Sequence[RankedRun], scores: Mapping[str, Estimate], terms: Terms, pairs: int
) -> ChosenRun:
    best = qualified[0]
    # The sort is stable, so among equal or unknown costs the higher score comes first.
    by_cost = sorted(qualified, key=lambda standing: _cost(standing.run))
    for standing in by_cost:
        own = scores[standing.run.name]
        behind = None if standing is best else compare(scores[best.run.name], own, pairs)
        if behind is None or behind.verdict == "open":
            break
        if terms.margin is not None and behind.difference <= terms.margin + ROUNDING:
            break
    # Any rival may be the truly best, so the shortfall is taken against each, not only the top.
    gaps = [difference(scores[rival.run.name], own) for rival in qualified if rival is not standing]
    # Each run tried was a chance to stop at a lucky one. One limit risks 2.5%, so two fit in 5%.
    chances = max((by_cost.index(standing) + 1) / 2, 1)
    limits = [interval(gap, chances).high for gap in gaps]
    shortfall = max(0.0, *limits) if limits else None
    within_margin = needed = None
    if terms.margin is not None and shortfall is not None:
        within_margin = shortfall <= terms.margin
        undecided = [gap for gap, limit in zip(gaps, limits) if limit > terms.margin]
        needed = _documents_for_margin(undecided, terms.margin)
    return ChosenRun(
        standing,
        best,
        behind,
        shortfall,
        within_margin,
        needed,
        None if terms.min_score is None else standing.interval.low >= terms.min_score,
        terms.monthly_usd(standing.run),
    )


def _documents_for_margin(gaps: Sequence[Estimate], margin: float) -> int | None:
    """Enough to show every gap inside the margin or, if some look beyond it, to show one so."""
    beyond = [gap for gap in gaps if gap.value > margin + ROUNDING]
    needs = [documents_to_settle(gap, margin - gap.value) for gap in beyond or gaps]
    known = [need for need in needs if need is not None]
    if beyond:
        return min(known, default=None)
    return max(known, default=None) if len(known) == len(needs) else None


def _is_informed(choice: ChosenRun, terms: Terms) -> bool:
    """A run that is both best and cheapest needs no tie to justify it."""
    if choice.behind is None or choice.shortfall is None:
        return True
    return choice.shortfall <= max(WIDEST_SHORTFALL, terms.margin or 0.0)


def _cost(run: Candidate) -> float:
    return math.inf if run.usd_per_1000 is None else run.usd_per_1000


def _pairs(runs: Sequence[Candidate]) -> int:
    return math.comb(len(runs), 2)
