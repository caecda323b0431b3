"""The decision: the cheapest complete run that is good enough, and how sure that is.

Runs that miss the user's terms or lose on a critical field are set aside first, so "the best" is
the best that can be used.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from extraction_bench.reporting.decision import (
    FEWEST_DOCUMENTS,
    BreakEven,
    Candidate,
    ChosenRun,
    CriticalLoss,
    Obstacle,
    RankedRun,
    Recommendation,
    Terms,
    TotalCost,
)
from extraction_bench.stats.choice import choose, good_enough, shown_worse
from extraction_bench.stats.intervals import (
    ROUNDING,
    Clusters,
    Interval,
    Statistic,
    difference,
    documents_to_settle,
    estimate,
    interval,
)
from extraction_bench.stats.paired import compare

_NO_TERMS = Terms()


def recommend(
    candidates: Sequence[Candidate], terms: Terms = _NO_TERMS, clusters: Clusters = ()
) -> Recommendation:
    """Decide among runs with distinct names, on the same documents."""
    standings = sorted(
        (_standing(run, terms, clusters) for run in candidates),
        key=lambda each: (-round(each.score.value, 12), _cost(each), each.run.name),
    )
    if standings and standings[0].score.documents < FEWEST_DOCUMENTS:
        return Recommendation("too_few_documents", None, standings, (), terms)
    qualified = [each for each in standings if not each.obstacles and each.score.value]
    if not qualified:
        return Recommendation("none_qualifies", None, standings, (), terms)
    losses = list(_critical_losses([each.run for each in qualified], clusters))
    losers = {loss.run for loss in losses}
    # Where every run loses on some critical field, those fields cannot decide.
    eligible = [each for each in qualified if each.run.name not in losers] or qualified
    choice = _chosen(_pick(eligible, terms), eligible, terms, math.comb(len(standings), 2))
    return Recommendation("recommended", choice, standings, losses, terms)


def _standing(run: Candidate, terms: Terms, clusters: Clusters) -> RankedRun:
    score = estimate(*run.repeats, clusters=clusters)
    exact = run.exact or [
        [(int(bottom - top <= ROUNDING), 1) for top, bottom in series] for series in run.repeats
    ]
    obstacles = tuple(_obstacles(run, score.value, terms))
    return RankedRun(run, score, estimate(*exact, clusters=clusters), obstacles)


def _obstacles(run: Candidate, score: float, terms: Terms) -> Iterator[Obstacle]:
    if terms.min_score is not None and score < terms.min_score - ROUNDING:
        yield "below_min_score"
    if terms.max_p95_s is not None:
        if run.batched:
            yield "batched"
        elif run.p95_s is None:
            yield "latency_unknown"
        elif run.p95_s > terms.max_p95_s:
            yield "too_slow"
    if run.refusal:
        yield "refused"


def _critical_losses(runs: Sequence[Candidate], clusters: Clusters) -> Iterator[CriticalLoss]:
    by_field = {
        field: {run.name: estimate(*run.critical[field], clusters=clusters) for run in runs}
        for field in runs[0].critical
    }
    # A field that no run gets wrong gives no chance of a false finding.
    tested = {field: it for field, it in by_field.items() if any(map(_wrong, it.values()))}
    for field, scores in tested.items():
        for name, best in shown_worse(scores, len(tested)).items():
            yield CriticalLoss(name, field, _wrong(scores[name]), best, _wrong(scores[best]))


def _wrong(share_right: Statistic) -> int:
    return round((1 - share_right.value) * share_right.documents)


def _pick(eligible: Sequence[RankedRun], terms: Terms) -> RankedRun:
    by_name = {each.run.name: each for each in eligible}
    scores = {name: each.score for name, each in by_name.items()}
    price = terms.error_cost
    if price is None:
        costs = {name: each.run.usd_per_1000 for name, each in by_name.items()}
        return by_name[choose(scores, costs, terms.margin)]
    names = by_name if terms.margin is None else good_enough(scores, terms.margin)
    return min(
        (by_name[name] for name in names),
        key=lambda each: (each.run.usd_per_1000 is None, _total(each, each.exact.value, price)),
    )


def _chosen(own: RankedRun, eligible: Sequence[RankedRun], terms: Terms, pairs: int) -> ChosenRun:
    best, rivals = eligible[0], [each for each in eligible if each is not own]
    # Any rival may be the truly best, so the shortfall is taken against each, not only the top.
    gaps = [difference(rival.score, own.score) for rival in rivals]
    limits = [interval(gap).high for gap in gaps]
    shortfall = max(0.0, *limits) if limits else None
    margin = terms.margin_in_use
    within_margin = needed = None
    if margin is not None and shortfall is not None:
        within_margin = shortfall <= margin
        needs = [
            documents_to_settle(gap, margin - gap.value)
            for gap, limit in zip(gaps, limits)
            if limit > margin
        ]
        needed = None if None in needs else max(filter(None, needs), default=None)
    min_score = terms.min_score
    return ChosenRun(
        standing=own,
        best=best,
        rivals=rivals,
        behind=None if own is best else compare(best.score, own.score, pairs),
        shortfall=shortfall,
        within_margin=within_margin,
        documents_for_margin=needed,
        min_score_shown=None if min_score is None else interval(own.score).low >= min_score,
        monthly_usd=terms.monthly_usd(own.run),
        break_even=_break_even(own, rivals),
        total=_total_cost(own, rivals, terms.error_cost),
    )


def _break_even(own: RankedRun, rivals: Sequence[RankedRun]) -> BreakEven | None:
    """The price of an error at which a dearer run is first worth it; if none is, a cheaper one."""

    def prices(pairs: Sequence[tuple[RankedRun, RankedRun]]) -> Iterator[BreakEven]:
        for dearer, cheaper in pairs:
            extra, gain = _cost(dearer) - _cost(cheaper), dearer.exact.value - cheaper.exact.value
            if 0 < extra < math.inf and gain > ROUNDING:
                shown = compare(dearer.exact, cheaper.exact).verdict == "better"
                yield BreakEven(extra / 1000 / gain, dearer.run.name, cheaper.run.name, shown)

    upwards = min(prices([(rival, own) for rival in rivals]), default=None)
    return upwards or max(prices([(own, rival) for rival in rivals]), default=None)


def _total_cost(
    own: RankedRun, rivals: Sequence[RankedRun], price: float | None
) -> TotalCost | None:
    if price is None or own.run.usd_per_1000 is None:
        return None
    low, high = interval(own.exact)
    excesses = [
        _cost(own) - _cost(rival) + 1000 * price * interval(difference(rival.exact, own.exact)).high
        for rival in rivals
    ]
    return TotalCost(
        _total(own, own.exact.value, price),
        Interval(_total(own, high, price), _total(own, low, price)),
        max([0.0, *excesses]),
    )


def _total(standing: RankedRun, share_right: float, price: float) -> float:
    return round((standing.run.usd_per_1000 or 0.0) + 1000 * price * (1 - share_right), 9)


def _cost(standing: RankedRun) -> float:
    cost = standing.run.usd_per_1000
    return math.inf if cost is None else cost
