"""A recommendation in sentences, for a reader who will not look at the tables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from extraction_bench.analysis.decision import (
    FEWEST_DOCUMENTS,
    Choice,
    Obstacle,
    Outcome,
    Standing,
    Terms,
)

_OBSTACLES: dict[Obstacle, str] = {
    "below_min_score": "scores {score:.3f}, under the minimum of {terms.min_score:g}",
    "too_slow": "has a p95 latency of {run.p95_s:.3g} s, over the limit of {terms.max_p95_s:g} s",
    "latency_unknown": "has no measured latency to hold against the limit of {terms.max_p95_s:g} s",
}
_RUNS_NAMED = 3


def explain(
    outcome: Outcome,
    choice: Choice | None,
    standings: Sequence[Standing],
    documents: int,
    terms: Terms,
) -> str:
    """`choice` is the run that the rule arrived at, even if too little is known to recommend it."""
    if outcome == "too_few_documents":
        return " ".join(_too_few(choice, documents))
    if choice is None:
        return " ".join(_none_qualifies(standings, terms))
    return " ".join(
        [
            *_case(choice, standings, documents),
            *_doubt(choice),
            *_terms(choice, terms),
            *_operation(choice, terms),
            *_left_out(choice, standings, terms),
        ]
    )


def _too_few(choice: Choice | None, documents: int) -> Iterator[str]:
    if choice is None or choice.behind is None or choice.shortfall is None:
        yield f"Too few documents to tell: {documents} scored, so no run is recommended."
        yield f"A recommendation needs at least {FEWEST_DOCUMENTS}, and close runs need many more."
        return
    yield f"Too few documents to tell: on {documents:,}, no run is recommended."
    yield (
        f"{choice.standing.run.name} scores {choice.standing.score:.3f} at {_cost(choice.standing)}"
        f" against {choice.best.score:.3f} for {choice.best.run.name}, and could be up to about"
        f" {_rough(choice.shortfall)} worse than the best, which is too wide to call a tie."
    )
    yield from _settling(choice)


def _none_qualifies(standings: Sequence[Standing], terms: Terms) -> Iterator[str]:
    if not standings:
        yield "None qualifies: there is no complete run, controls aside. Finish a run first."
        return
    yield "None qualifies on these terms."
    for standing in standings[:_RUNS_NAMED]:
        yield f"{standing.run.name} {_misses(standing, terms)}."
    if len(standings) > _RUNS_NAMED:
        yield "Every other run misses a term too."
    for standing in standings:
        reaches = standing.interval.high >= (terms.min_score or 0)
        if reaches and standing.obstacles == ("below_min_score",):
            yield (
                f"The interval of {standing.run.name} reaches {standing.interval.high:.3f},"
                " so more documents could still show that it meets the minimum."
            )
            return


def _case(choice: Choice, standings: Sequence[Standing], documents: int) -> Iterator[str]:
    own, best = choice.standing, choice.best
    among = " that meets your terms" if any(standing.obstacles for standing in standings) else ""
    yield f"Use {own.run.name}, at {_cost(own)}."
    score = f"{own.score:.3f} on {documents:,} documents"
    if choice.shortfall is None:
        yield (
            f"It is the only complete run{among}, and scores {score}"
            f" (95% interval {own.interval.low:.3f} to {own.interval.high:.3f})."
        )
    elif choice.behind is None:
        yield f"It scores {score}, the highest of any run{among}."
        if any(_is_cheaper(other, own) for other in standings if not other.obstacles):
            yield f"Every cheaper run{among} is worse by more than chance explains."
    else:
        yield (
            f"It scores {score}, against {best.score:.3f} for the best run{among},"
            f" {best.run.name}, at {_cost(best)}."
        )


def _doubt(choice: Choice) -> Iterator[str]:
    if choice.shortfall is None:
        return
    worse = f"it could be up to about {_rough(choice.shortfall)} worse"
    if choice.behind is None:
        if choice.shortfall:
            yield f"Its lead is not proven: {worse} than another run."
    elif choice.behind.verdict == "open":
        yield f"The data cannot separate the two, which does not prove them equal: {worse}."
        yield from _settling(choice)
    else:
        yield f"The gap is more than chance explains, and {worse}."


def _settling(choice: Choice) -> Iterator[str]:
    if choice.behind is not None and choice.behind.documents_to_settle is not None:
        yield (
            f"About {_round_count(choice.behind.documents_to_settle)} documents would probably"
            f" settle whether the gap of {_small(choice.behind.difference)} is real."
        )


def _terms(choice: Choice, terms: Terms) -> Iterator[str]:
    if choice.within_margin:
        yield f"It is shown to be within your margin of {terms.margin:g}."
    elif choice.within_margin is not None:
        needed = choice.documents_for_margin
        remedy = (
            f"about {_round_count(needed)} documents would probably settle it"
            if needed
            else "it is so near the margin that more documents may not settle it"
        )
        yield f"Whether it is within your margin of {terms.margin:g} is still open; {remedy}."
    if choice.min_score_shown is False:
        yield (
            f"Its score meets your minimum of {terms.min_score:g}, but its interval does not:"
            f" the true score could be as low as {choice.standing.interval.low:.3f}."
        )


def _operation(choice: Choice, terms: Terms) -> Iterator[str]:
    run, repeats = choice.standing.run, choice.standing.repeats
    latency = "unknown" if run.p95_s is None else f"{run.p95_s:.2f} s"
    yield f"Its p95 latency is {latency} and its failure rate {100 * run.failure_rate:.3g}%."
    if repeats is not None:
        yield (
            f"Over {len(repeats.scores)} repeats it scored from {min(repeats.scores):.3f} to"
            f" {max(repeats.scores):.3f} (standard deviation {repeats.deviation:.3f})."
        )
    if choice.monthly_usd is not None:
        yield f"{terms.volume:,.0f} documents a month would cost {_dollars(choice.monthly_usd)}."


def _left_out(choice: Choice, standings: Sequence[Standing], terms: Terms) -> Iterator[str]:
    if standings[0].obstacles:
        top = standings[0]
        yield f"{top.run.name} scores {top.score:.3f}, but {_misses(top, terms)}."
    if choice.shortfall is not None and any(
        standing.run.usd_per_1000 is None for standing in standings if not standing.obstacles
    ):
        yield "A run of unknown cost is never taken to be the cheapest."


def _misses(standing: Standing, terms: Terms) -> str:
    return " and ".join(
        _OBSTACLES[obstacle].format(score=standing.score, run=standing.run, terms=terms)
        for obstacle in standing.obstacles
    )


def _is_cheaper(first: Standing, second: Standing) -> bool:
    own, other = first.run.usd_per_1000, second.run.usd_per_1000
    return own is not None and (other is None or own < other)


def _cost(standing: Standing) -> str:
    cost = standing.run.usd_per_1000
    return "an unknown cost" if cost is None else f"{_dollars(cost)} per 1,000 documents"


def _dollars(amount: float) -> str:
    return f"${amount:,.{_decimals(amount, 2)}f}"


def _rough(gap: float) -> str:
    return f"{gap:.{_decimals(gap, 2)}f}"


def _small(gap: float) -> str:
    return f"{gap:.{_decimals(gap, 3)}f}"


def _decimals(value: float, fewest: int) -> int:
    """Enough of them that a small value never reads as zero."""
    return max(fewest, -math.floor(math.log10(value))) if value > 0 else fewest


def _round_count(documents: int) -> str:
    """Upwards to two significant digits: the estimate is no better than that."""
    step = 10 ** max(len(str(documents)) - 2, 0)
    return f"{-(-documents // step) * step:,}"
