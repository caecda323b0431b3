"""A recommendation in sentences, for a reader who will not look at the tables."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping

from extraction_bench.errors import first_few
from extraction_bench.reporting.decision import (
    FEWEST_DOCUMENTS,
    ChosenRun,
    Obstacle,
    RankedRun,
    Recommendation,
    Terms,
)
from extraction_bench.stats.intervals import ROUNDING, interval
from extraction_bench.text import percent, plural, score, seconds, usd

# By obstacle: what the runs that meet it have in common, and what to say of each.
_OBSTACLES: dict[Obstacle, tuple[str, Callable[[RankedRun], str]]] = {
    "below_min_score": ("Under the minimum of {0.min_score:g}", lambda s: score(s.score.value)),
    "too_slow": ("Over the p95 limit of {0.max_p95_s:g} s", lambda s: seconds(s.run.p95_s)),
    "latency_unknown": ("No measured latency to hold against {0.max_p95_s:g} s", lambda _: ""),
    "batched": ("Priced in batches, which cannot promise {0.max_p95_s:g} s", lambda _: ""),
    "refused": ("Refused by your policy", lambda s: s.run.refusal.rstrip(".")),
}
# More labels are not advised beyond this many times those at hand.
_MOST_LABELS = 50


def answer_lines(found: Recommendation) -> list[str]:
    """What to use, how right it is, how sure that is, and what to do next."""
    choice, terms = found.choice, found.terms
    if choice is None:
        too_few = found.outcome == "too_few_documents"
        return list(_too_few(found.standings[0]) if too_few else _none_qualifies(found))
    mark = " (provisional)" if choice.provisional else ""
    return [
        f"Use {choice.standing.run.name}, at {_cost(choice.standing)}{mark}.",
        " ".join(_how_right(choice, found)),
        " ".join(_how_sure(choice, terms)),
        f"Next: {_next_step(choice)}.",
    ]


def details(found: Recommendation) -> list[str]:
    """The sentences that back a choice."""
    choice = found.choice
    if choice is None:
        return []
    return [
        *_on_critical_fields(choice, found),
        *_misses(found),
        *_on_rivals(choice, found.terms),
        *_on_break_even(choice),
        *_on_operation(choice, found.terms),
    ]


def on_discounts(full_costs: Mapping[str, float], chosen: str, at_full_price: str | None) -> str:
    """`full_costs` holds dollars per 1,000 documents for the runs that paid less."""
    costs = first_few([f"{usd(cost)} for {name}" for name, cost in full_costs.items()])
    if at_full_price == chosen:
        outcome = "and the choice is the same"
    else:
        outcome = f"and the choice would be {at_full_price or 'open'}"
    return (
        "These costs are as paid. Without batch and off-peak discounts, 1,000 documents cost "
        f"{costs}, {outcome}."
    )


def _too_few(top: RankedRun) -> Iterator[str]:
    documents = top.score.documents
    yield f"Too few documents to tell: on {documents:,}, no run is recommended."
    yield f"So far no run scores higher than {top.run.name}, at {score(top.score.value)}."
    yield (
        f"Next: score about 100 labelled documents. A recommendation needs at least "
        f"{FEWEST_DOCUMENTS}, and close runs need many more."
    )


def _none_qualifies(found: Recommendation) -> Iterator[str]:
    standings = found.standings
    if not standings:
        yield "None qualifies: there is no complete run, controls aside. Finish a run first."
        return
    if not standings[0].score.value:
        yield "None qualifies: every run scores zero. The files in errors/ show why."
        return
    yield "None qualifies on these terms."
    rest = [] if all(each.obstacles for each in standings) else ["The rest score zero."]
    yield " ".join([*_misses(found), *rest])
    for each in standings:
        high = interval(each.score).high
        if each.obstacles == ("below_min_score",) and high >= (found.terms.min_score or 0):
            yield (
                f"The interval of {each.run.name} reaches {score(high)},"
                " so more documents could still show that it meets the minimum."
            )
            break
    yield "Next: read the mistakes in errors/, then improve the prompt or ease the terms."


def _how_right(choice: ChosenRun, found: Recommendation) -> Iterator[str]:
    own, best = choice.standing, choice.best
    documents, share = own.exact.documents, own.exact.value
    failures = own.run.failure_rate
    unanswered = f", and {percent(failures)} get no usable answer" if failures else ""
    yield (
        f"{round(share * documents):,} of {documents:,} documents ({percent(share)}) come out "
        f"fully right{unanswered}."
    )
    scored = f"It scores {score(own.score.value)}"
    among = " that qualifies" if len(choice.rivals) + 1 < len(found.standings) else ""
    level = [r.run.name for r in choice.rivals if own.score.value - r.score.value <= ROUNDING]
    if not choice.rivals:
        yield f"{scored}, and is the only {'' if among else 'complete '}run{among}."
    elif own is best:
        shared = f", level with {first_few(level)}" if level else ""
        yield f"{scored}, the highest of any run{among}{shared}."
    else:
        yield (
            f"{scored}, against {score(best.score.value)} for the best run{among},"
            f" {best.run.name}, at {_cost(best)}."
        )


def _how_sure(choice: ChosenRun, terms: Terms) -> Iterator[str]:
    low, high = interval(choice.standing.score)
    if total := choice.total:
        yield (
            f"With {usd(terms.error_cost)} for each document with an error, its total is the "
            f"lowest: {usd(total.usd)} per 1,000 documents (95% interval "
            f"{usd(total.interval.low)} to {usd(total.interval.high)})."
        )
        if total.excess:
            yield f"That is not certain: another run's could be up to {usd(total.excess)} lower."
    elif choice.within_margin is None:
        yield f"Its true score is likely to be {score(low)} to {score(high)} (95% interval)."
    margin = f"{'the' if terms.margin is None else 'your'} margin of {terms.margin_in_use or 0:g}"
    if choice.within_margin:
        yield f"These documents show that no rival is better by more than {margin}."
    elif choice.within_margin is not None:
        yield (
            f"It is not shown to be within {margin}: another run could be better by up to "
            f"{score(choice.shortfall)}."
        )
    if choice.min_score_shown is False:
        yield (
            f"It is not shown to meet your minimum of {terms.min_score:g}: its true score could "
            f"be as low as {score(low)}."
        )


def _next_step(choice: ChosenRun) -> str:
    if not choice.provisional:
        return "read its mistakes, then put it to work with `extract`"
    documents, needed = choice.standing.score.documents, choice.documents_for_margin
    if choice.within_margin is not False:
        more = f"label at least twice the {documents:,} documents to narrow it"
    elif needed and needed <= _MOST_LABELS * documents:
        more = f"label about {needed:,} documents in all to settle it"
    elif choice.standing is choice.best:
        return "use it: no run scores higher, and more labels are unlikely to settle it"
    else:
        more = "pay for the best run, since more labels are unlikely to settle it"
    return f"use it if that risk is acceptable; if not, {more}"


def _on_critical_fields(choice: ChosenRun, found: Recommendation) -> Iterator[str]:
    own, losses = choice.standing, found.critical_losses
    # The cheapest first: those are the runs that a reader wonders about.
    costs = {each.run.name: each.run.usd_per_1000 or 0.0 for each in found.standings}
    worst = {loss.run: loss for loss in sorted(losses, key=lambda it: it.wrong - it.other_wrong)}
    named = [
        f"{loss.run} ({loss.field} is wrong in {plural(loss.wrong, 'document')}, against "
        f"{loss.other_wrong:,} for {loss.other})"
        for loss in sorted(worst.values(), key=lambda loss: costs[loss.run])
    ]
    if own.run.name in worst:
        yield f"Every run is shown to be worse on some critical field: {first_few(named)}."
    elif named:
        yield f"Not chosen, being shown worse on a critical field: {first_few(named)}."
    own_errors = []
    for field in own.run.critical:
        wrong = {each.run.name: _documents_wrong(each, field) for each in (own, *choice.rivals)}
        if ours := wrong[own.run.name]:
            safest = min(wrong, key=wrong.__getitem__)
            fewer = f" ({wrong[safest]:,} for {safest})" * (wrong[safest] < ours)
            own_errors.append(f"{field} in {plural(ours, 'document')}{fewer}")
    if own_errors:
        yield f"Critical errors of {own.run.name}: {first_few(own_errors)}."


def _documents_wrong(standing: RankedRun, field: str) -> int:
    repeats = standing.run.critical[field]
    return math.ceil(sum(not right for series in repeats for right, _ in series) / len(repeats))


def _misses(found: Recommendation) -> Iterator[str]:
    for obstacle, (term, figure) in _OBSTACLES.items():
        runs = [
            f"{each.run.name} ({figure(each)})" if figure(each) else each.run.name
            for each in found.standings
            if obstacle in each.obstacles
        ]
        if runs:
            yield f"{term.format(found.terms)}: {first_few(runs)}."


def _on_rivals(choice: ChosenRun, terms: Terms) -> Iterator[str]:
    runs = [choice.standing.run, *(rival.run for rival in choice.rivals)]
    own, *others = (run.usd_per_1000 for run in runs)
    cheaper = any(cost is not None and (own is None or cost < own) for cost in others)
    if cheaper and terms.error_cost is None:
        shown = " is shown to be worse than the best or" if terms.margin is None else ""
        yield f"Each cheaper rival{shown} scores over {terms.margin_in_use:g} below the best."
    if others and (unpriced := [run.name for run in runs if run.usd_per_1000 is None]):
        names = first_few(unpriced)
        yield f"The cost of {names} is unknown, which is never taken to be the lowest."


def _on_break_even(choice: ChosenRun) -> Iterator[str]:
    if found := choice.break_even:
        doubt = "" if found.shown else ", though its lead in fully right documents is uncertain"
        yield (
            f"Against {found.cheaper}, {found.dearer} pays for itself if a document with an error "
            f"costs more than about {usd(found.usd)}{doubt}."
        )


def _on_operation(choice: ChosenRun, terms: Terms) -> Iterator[str]:
    run, best = choice.standing.run, choice.best.run
    if run.batched:
        yield f"The price of {run.name} is for batches, which may take a day."
    elif run.p95_s is not None:
        yield f"The p95 latency of {run.name} is {seconds(run.p95_s)}."
    for repeats in choice.standing.score.repeats:
        yield (
            f"Over {len(repeats.scores)} repeats it scored from {score(min(repeats.scores))} to"
            f" {score(max(repeats.scores))} (standard deviation {score(repeats.deviation)})."
        )
    if choice.monthly_usd is not None:
        dearer = None if best is run else terms.monthly_usd(best)
        beside = "" if dearer is None else f", against {usd(dearer)} with {best.name}"
        monthly = usd(choice.monthly_usd)
        yield f"{terms.volume:,.0f} documents a month would cost {monthly}{beside}."


def _cost(standing: RankedRun) -> str:
    cost = standing.run.usd_per_1000
    return "an unknown cost" if cost is None else f"{usd(cost)} per 1,000 documents"
