"""A recommendation in sentences, for a reader who will not look at the tables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from extraction_bench.errors import some_of
from extraction_bench.reporting.decision import (
    FEWEST_DOCUMENTS,
    ChosenRun,
    Obstacle,
    Outcome,
    RankedRun,
    Terms,
)
from extraction_bench.stats.intervals import ROUNDING
from extraction_bench.text import usd

# By obstacle: what the runs that meet it have in common, and the figure to give for each.
_OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "below_min_score": ("Under the minimum of {0.min_score:g}", " ({0.score:.3f})"),
    "too_slow": ("Over the p95 limit of {0.max_p95_s:g} s", " ({0.run.p95_s:.3g} s)"),
    "latency_unknown": ("No measured latency to hold against {0.max_p95_s:g} s", ""),
    "batched": ("Priced in batches, which cannot promise {0.max_p95_s:g} s", ""),
}
_RUNS_NAMED = 3


def explain(
    outcome: Outcome,
    choice: ChosenRun | None,
    standings: Sequence[RankedRun],
    documents: int,
    terms: Terms,
) -> str:
    """`choice` is the run that the rule arrived at, even if too little is known to recommend it."""
    if outcome == "too_few_documents":
        return " ".join(_too_few(choice, standings[0], documents))
    if choice is None:
        return " ".join(_none_qualifies(standings, terms))
    return " ".join(
        [
            _lead(choice, terms),
            *_case(choice, standings, documents),
            *_doubt(choice, standings),
            *_terms(choice, terms),
            *_operation(choice, terms),
            *_left_out(choice, standings, terms),
        ]
    )


def on_discounts(full_costs: Mapping[str, float], chosen: str, at_full_price: str | None) -> str:
    """`full_costs` holds dollars per 1,000 documents for the runs that paid less."""
    costs = listed([f"{usd(cost)} for {name}" for name, cost in full_costs.items()])
    if at_full_price == chosen:
        outcome = "and the choice is the same"
    else:
        outcome = f"and the choice would be {at_full_price or 'open'}"
    return (
        "These costs are as paid. Without batch and off-peak discounts, 1,000 documents cost "
        f"{costs}, {outcome}."
    )


def listed(names: Sequence[str]) -> str:
    return some_of(names, _RUNS_NAMED)


def _too_few(choice: ChosenRun | None, top: RankedRun, documents: int) -> Iterator[str]:
    yield f"Too few documents to tell: on {documents:,}, no run is recommended."
    if choice is None or choice.behind is None or choice.shortfall is None:
        yield f"A recommendation needs at least {FEWEST_DOCUMENTS}, and close runs need many more."
        yield f"So far no run scores higher than {top.run.name}, at {top.score:.3f}."
        return
    yield (
        f"{choice.standing.run.name} scores {choice.standing.score:.3f} at {_cost(choice.standing)}"
        f" against {choice.best.score:.3f} for {choice.best.run.name}, and could be up to about"
        f" {_rough(choice.shortfall)} worse than the best, which is too wide to call a tie."
    )
    yield from _settling(choice)


def _none_qualifies(standings: Sequence[RankedRun], terms: Terms) -> Iterator[str]:
    if not standings:
        yield "None qualifies: there is no complete run, controls aside. Finish a run first."
        return
    if not standings[0].score:
        yield "None qualifies: every run scores zero. The files in errors/ show why."
        return
    yield "None qualifies on these terms."
    yield from _misses(standings, terms)
    if not all(standing.obstacles for standing in standings):
        yield "The rest score zero."
    for standing in standings:
        reaches = standing.interval.high >= (terms.min_score or 0)
        if reaches and standing.obstacles == ("below_min_score",):
            yield (
                f"The interval of {standing.run.name} reaches {standing.interval.high:.3f},"
                " so more documents could still show that it meets the minimum."
            )
            return


def _lead(choice: ChosenRun, terms: Terms) -> str:
    """Many read no further, so a term that is not shown to hold is named here."""
    unshown = []
    if choice.within_margin is False:
        unshown.append(f"to be within your margin of {terms.margin:g}")
    if choice.min_score_shown is False:
        unshown.append(f"to meet your minimum of {terms.min_score:g}")
    run = f"{choice.standing.run.name}, at {_cost(choice.standing)}"
    if not unshown:
        return f"Use {run}."
    return f"The provisional choice is {run}: it is not shown {' or '.join(unshown)}."


def _case(choice: ChosenRun, standings: Sequence[RankedRun], documents: int) -> Iterator[str]:
    own, best = choice.standing, choice.best
    among = " that meets your terms" if any(standing.obstacles for standing in standings) else ""
    score = f"{own.score:.3f} on {documents:,} documents"
    if choice.shortfall is None:
        yield (
            f"It is the only candidate{among}, and scores {score}"
            f" (95% interval {own.interval.low:.3f} to {own.interval.high:.3f})."
        )
    elif choice.behind is None:
        level = _level_with(own, standings)
        shared = f", level with {listed(level)}" if level else ""
        yield f"It scores {score}, the highest of any run{among}{shared}."
        if any(_is_cheaper(other, own) for other in standings if not other.obstacles):
            yield f"Every cheaper candidate{among} is worse by more than chance explains."
    else:
        yield (
            f"It scores {score}, against {best.score:.3f} for the best run{among},"
            f" {best.run.name}, at {_cost(best)}."
        )


def _level_with(own: RankedRun, standings: Sequence[RankedRun]) -> list[str]:
    rivals = (other for other in standings if other is not own and not other.obstacles)
    return [other.run.name for other in rivals if own.score - other.score <= ROUNDING]


def _doubt(choice: ChosenRun, standings: Sequence[RankedRun]) -> Iterator[str]:
    if choice.shortfall is None:
        return
    worse = f"it could be up to about {_rough(choice.shortfall)} worse"
    if choice.behind is None:
        if _level_with(choice.standing, standings):
            yield f"Equal scores do not prove them equal: {worse}."
        elif choice.shortfall:
            yield f"Its lead is not proven: {worse} than another run."
    elif choice.behind.verdict == "open":
        yield f"The data cannot separate the two, which does not prove them equal: {worse}."
        # With a margin, the question is no longer whether there is any gap.
        if choice.within_margin is None:
            yield from _settling(choice)
    else:
        yield f"The gap is more than chance explains, and {worse}."


def _settling(choice: ChosenRun) -> Iterator[str]:
    if choice.behind is not None and choice.behind.documents_to_settle is not None:
        yield (
            f"About {_round_count(choice.behind.documents_to_settle)} documents would probably"
            f" settle whether the gap of {_small(choice.behind.difference)} is real."
        )


def _terms(choice: ChosenRun, terms: Terms) -> Iterator[str]:
    if choice.within_margin:
        yield f"It is shown to be within your margin of {terms.margin:g}."
    elif choice.within_margin is not None:
        gap, needed = choice.best.score - choice.standing.score, choice.documents_for_margin
        if gap > (terms.margin or 0) + ROUNDING:
            yield f"The observed gap of {_small(gap)} is over your margin, and may be chance."
        yield (
            f"Whether it is within the margin is open; about {_round_count(needed)} documents"
            " would probably settle it."
            if needed
            else "It is so near the margin that more documents may not settle it."
        )
    if choice.min_score_shown is False:
        yield f"Its true score could be as low as {choice.standing.interval.low:.3f}."


def _operation(choice: ChosenRun, terms: Terms) -> Iterator[str]:
    run, repeats, best = choice.standing.run, choice.standing.repeats, choice.best.run
    latency = "unknown" if run.p95_s is None else f"{run.p95_s:.2f} s"
    failures = f"{100 * run.failure_rate:.3g}%"
    if run.batched:
        yield f"That price is for batches, which may take a day. Its failure rate is {failures}."
    else:
        yield f"Its p95 latency is {latency} and its failure rate {failures}."
    if repeats is not None:
        yield (
            f"Over {len(repeats.scores)} repeats it scored from {min(repeats.scores):.3f} to"
            f" {max(repeats.scores):.3f} (standard deviation {repeats.deviation:.3f})."
        )
    if choice.monthly_usd is not None:
        dearer = None if best is run else terms.monthly_usd(best)
        beside = "" if dearer is None else f", against {usd(dearer)} with {best.name}"
        monthly = usd(choice.monthly_usd)
        yield f"{terms.volume:,.0f} documents a month would cost {monthly}{beside}."


def _left_out(choice: ChosenRun, standings: Sequence[RankedRun], terms: Terms) -> Iterator[str]:
    if standings[0].obstacles:
        yield f"The highest score, {standings[0].score:.3f}, misses your terms."
    yield from _misses(standings, terms)
    unpriced = [s.run.name for s in standings if not s.obstacles and s.run.usd_per_1000 is None]
    if unpriced and choice.shortfall is not None:
        yield f"The cost of {listed(unpriced)} is unknown, which is never taken to be the lowest."


def _misses(standings: Sequence[RankedRun], terms: Terms) -> Iterator[str]:
    for obstacle, (term, figure) in _OBSTACLES.items():
        if runs := [s.run.name + figure.format(s) for s in standings if obstacle in s.obstacles]:
            yield f"{term.format(terms)}: {listed(runs)}."


def _is_cheaper(first: RankedRun, second: RankedRun) -> bool:
    own, other = first.run.usd_per_1000, second.run.usd_per_1000
    return own is not None and (other is None or own < other)


def _cost(standing: RankedRun) -> str:
    cost = standing.run.usd_per_1000
    return "an unknown cost" if cost is None else f"{usd(cost)} per 1,000 documents"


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
