"""The gate for one run: critical errors, floors, and bounds on cost and latency."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count

from extraction_bench.errors import some_of
from extraction_bench.gates.differences import faults
from extraction_bench.gates.policy import EVERY, Limits, Policy, limit_for
from extraction_bench.gates.scopes import Scope, critical_paths, exceeds, scored_fields
from extraction_bench.gates.verdict import NoVerdictError, Ruling, Scores, Spot, Verdict
from extraction_bench.runs.identity import fields_digest
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun

_SHOWN = 3


def check_run(board: Scoreboard, run: ScoredRun, policy: Policy | None = None) -> Verdict:
    """Hold a run of the board's task to a policy; with none, only to its critical fields."""
    require_gateable(board, run)
    rulings = floor_rulings(board, run, policy or Policy(), critical_rule=True)
    if not rulings:
        raise NoVerdictError(
            f"This check could not fail: {board.task.name} has no critical field, and no policy "
            'sets a floor or a bound. Mark a field "critical": true, or give --policy a file such '
            f'as {{"min": {{"{board.scorer.headline}": 0.9}}}}.'
        )
    return verdict_of(board, None, run, rulings)


def require_gateable(board: Scoreboard, run: ScoredRun) -> None:
    task = board.task
    if not task.gated:
        raise NoVerdictError(
            f"The {task.split} split of {task.name} is held out: it is reported, never gated. "
            "Use `report` on it, and gate another split."
        )
    if run.identity.fields != fields_digest(task):
        raise NoVerdictError(
            f"The fields differ: {run.name} was made when {task.name} had other fields, types or "
            "evidence. Run it again on the task as it is."
        )
    if not run.complete:
        left = [d.id for d, state in zip(task.documents, run.states) if not state.finished]
        raise NoVerdictError(
            f"{run.name} is incomplete: {len(left):,} of {len(run.states):,} documents were not "
            f"asked, failed, or have changed since ({some(left)}). Finish it with the command "
            "that made it."
        )
    if run.score(board.scorer.headline) is None:
        raise NoVerdictError(f"{task.name} has no labels to gate on. `label` drafts some.")


def verdict_of(
    board: Scoreboard, baseline: ScoredRun | None, candidate: ScoredRun, rulings: Sequence[Ruling]
) -> Verdict:
    task = board.task
    return Verdict(
        task.name,
        task.split,
        len(task.documents),
        task.split_documents,
        baseline.name if baseline else None,
        candidate.name,
        {
            metric: Scores(baseline.score(metric) if baseline else None, candidate.score(metric))
            for metric in board.scorer.metrics
        },
        rulings,
    )


def floor_rulings(
    board: Scoreboard, run: ScoredRun, policy: Policy, critical_rule: bool
) -> list[Ruling]:
    fields = scored_fields(board)
    critical = critical_paths(fields, policy.critical) if critical_rule else frozenset()
    floors = [("min", Scope(m), floor) for m, floor in by_metric(board, policy.min).items()]
    floors += [
        ("min_field_f1", Scope("f1", name), limit_for(policy.min_field_f1, name) or Fraction(0))
        for name in fields
    ]
    floors = [entry for entry in floors if entry[2]]  # a floor of zero is no rule
    spots = faults(board, run, critical) if critical or floors else []
    rulings = [_floor(rule, scope, floor, run, spots) for rule, scope, floor in floors]
    if critical:
        errors = [spot for spot in spots if spot.critical and spot.aspect == "value"]
        most = policy.max_critical_errors or 0
        rulings.insert(0, at_most("max_critical_errors", "Critical errors", errors, most))
    return [*rulings, *_bounds(run, policy)]


def by_metric(board: Scoreboard, limits: Limits) -> dict[str, Fraction]:
    """A limit that names no metric is the headline's."""
    general = {board.scorer.headline: limits[EVERY]} if EVERY in limits else {}
    return {**general, **{metric: limits[metric] for metric in limits if metric != EVERY}}


def at_most(rule: str, what: str, spots: Sequence[Spot], most: int = 0) -> Ruling:
    passed = len(spots) <= most
    where = f" ({some(list(dict.fromkeys(spot.path for spot in spots)))})" if spots else ""
    reason = f"{what}: {len(spots):,}{where}; {most or 'none'} allowed."
    return Ruling(rule, "", passed, reason, () if passed else spots)


def _floor(
    rule: str, scope: Scope, floor: Fraction, run: ScoredRun, spots: Sequence[Spot]
) -> Ruling:
    if run.score(scope.metric) is None:
        return Ruling(rule, scope.subject, False, f"{scope.subject} applies to no document here.")
    score = scope.score(run)
    passed = not exceeds(floor, score)
    relation = "at or above" if passed else "below"
    reason = f"{scope.subject} is {beside(score, floor)}, {relation} the floor of {plain(floor)}."
    return Ruling(rule, scope.subject, passed, reason, () if passed else scope.within(spots))


def _bounds(run: ScoredRun, policy: Policy) -> Iterator[Ruling]:
    operations = run.operations
    for rule, what, measured in (
        ("max_usd_per_1000", "The cost in dollars per 1,000 documents", operations.usd_per_1000),
        ("max_p50_s", "The median latency in seconds", operations.latency_s(0.5)),
        ("max_p95_s", "The 95th percentile of latency in seconds", operations.latency_s(0.95)),
    ):
        bound = getattr(policy, rule)
        if bound is None:
            continue
        if measured is None:
            reason = f"{what} is unknown, which does not meet the bound of {plain(bound)}."
            yield Ruling(rule, "", False, reason)
            continue
        amount = Fraction(str(measured))
        passed = not exceeds(amount, bound)
        relation = "within" if passed else "over"
        reason = f"{what} is {beside(amount, bound)}, {relation} the bound of {plain(bound)}."
        yield Ruling(rule, "", passed, reason)


def beside(amount: Fraction, limit: Fraction) -> str:
    """With four decimals, or as many more as show that it is not the limit."""
    differs = exceeds(abs(amount - limit), Fraction(0))
    places = next(n for n in count(4) if not differs or round(amount, n) != round(limit, n))
    return f"{float(amount):.{places}f}"


def plain(limit: Fraction) -> str:
    return f"{float(limit):.12f}".rstrip("0").rstrip(".")


def some(names: Sequence[str]) -> str:
    return some_of(names, _SHOWN)
