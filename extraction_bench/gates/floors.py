"""The gate for one run: critical errors, floors, and bounds on cost and latency."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count

from extraction_bench.errors import first_few
from extraction_bench.gates.differences import find_errors
from extraction_bench.gates.policy import EVERY, Limits, Policy, limit_for
from extraction_bench.gates.scopes import Scope, critical_paths, exceeds, scored_fields
from extraction_bench.gates.verdict import (
    CellFinding,
    MetricScores,
    NoVerdictError,
    RuleResult,
    Verdict,
)
from extraction_bench.judge.pairs import unjudged
from extraction_bench.runs.identity import fields_digest
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural


def check_run(board: Scoreboard, run: ScoredRun, policy: Policy | None = None) -> Verdict:
    """Check a run against a policy. Without one, only critical fields are checked."""
    require_gateable(board, run)
    rules = floor_results(board, run, policy or Policy(), critical_rule=True)
    if not rules:
        raise NoVerdictError(
            f"This check could not fail: {board.task.name} has no critical field, and no policy "
            'sets a floor or a bound. Mark a field "critical": true, or give --policy a file such '
            f'as {{"min": {{"{board.scorer.headline}": 0.9}}}}.'
        )
    return make_verdict(board, None, run, rules)


def require_gateable_task(task: Task, labelled: bool) -> None:
    if not task.gated:
        raise NoVerdictError(
            f"The {task.split} split of {task.name} is held out: it is reported, never gated. "
            "Use `report` on it, and gate another split."
        )
    if not labelled:
        raise NoVerdictError(f"{task.name} has no labels to gate on. `label` drafts some.")


def require_gateable(board: Scoreboard, run: ScoredRun) -> None:
    task = board.task
    require_gateable_task(task, labelled=run.score(board.scorer.headline) is not None)
    if run.identity.fields != fields_digest(task):
        raise NoVerdictError(
            f"The fields differ: {run.name} was made when {task.name} had other fields, types or "
            "evidence. Run it again on the task as it is."
        )
    if not run.complete:
        left = [d.id for d, state in zip(task.documents, run.states) if not state.finished]
        raise NoVerdictError(
            f"{run.name} is incomplete: {len(left):,} of {len(run.states):,} documents were not "
            f"asked, failed, or have changed since ({first_few(left)}). Finish it with the command "
            "that made it."
        )
    if waiting := len(unjudged(task, [run])):
        raise NoVerdictError(
            f"The judge has no verdict on {plural(waiting, 'pair')} of label and answer in "
            f"{run.name}. `judge` asks for them."
        )


def make_verdict(
    board: Scoreboard, baseline: ScoredRun | None, candidate: ScoredRun, rules: Sequence[RuleResult]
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
            metric: MetricScores(
                baseline.score(metric) if baseline else None, candidate.score(metric)
            )
            for metric in board.scorer.metrics
        },
        rules,
    )


def floor_results(
    board: Scoreboard, run: ScoredRun, policy: Policy, critical_rule: bool
) -> list[RuleResult]:
    fields = scored_fields(board)
    critical = critical_paths(fields, policy.critical) if critical_rule else frozenset()
    floors = [("min", Scope(m), floor) for m, floor in by_metric(board, policy.min).items()]
    floors += [
        ("min_field_f1", Scope("f1", name), limit_for(policy.min_field_f1, name) or Fraction(0))
        for name in fields
    ]
    floors = [entry for entry in floors if entry[2]]  # a floor of zero is no rule
    findings = find_errors(board, run, critical) if critical or floors else []
    rules = [_floor_result(rule, scope, floor, run, findings) for rule, scope, floor in floors]
    if critical:
        errors = [finding for finding in findings if finding.critical and finding.aspect == "value"]
        most = policy.max_critical_errors or 0
        rules.insert(0, count_result("max_critical_errors", "Critical errors", errors, most))
    return [*rules, *_bound_results(run, policy)]


def by_metric(board: Scoreboard, limits: Limits) -> dict[str, Fraction]:
    """A limit that names no metric is the headline's."""
    general = {board.scorer.headline: limits[EVERY]} if EVERY in limits else {}
    return {**general, **{metric: limits[metric] for metric in limits if metric != EVERY}}


def count_result(
    rule: str, what: str, findings: Sequence[CellFinding], most: int = 0
) -> RuleResult:
    passed = len(findings) <= most
    where = (
        f" ({first_few(list(dict.fromkeys(finding.path for finding in findings)))})"
        if findings
        else ""
    )
    reason = f"{what}: {len(findings):,}{where}; {most or 'none'} allowed."
    return RuleResult(rule, "", passed, reason, () if passed else findings)


def _floor_result(
    rule: str, scope: Scope, floor: Fraction, run: ScoredRun, findings: Sequence[CellFinding]
) -> RuleResult:
    if run.score(scope.metric) is None:
        return RuleResult(
            rule, scope.subject, False, f"{scope.subject} applies to no document here."
        )
    score = scope.score(run)
    passed = not exceeds(floor, score)
    shown, relation = format_near(score, floor), "at or above" if passed else "below"
    reason = f"{scope.subject} is {shown}, {relation} the floor of {format_limit(floor)}."
    return RuleResult(rule, scope.subject, passed, reason, () if passed else scope.within(findings))


def _bound_results(run: ScoredRun, policy: Policy) -> Iterator[RuleResult]:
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
            reason = f"{what} is unknown, which does not meet the bound of {format_limit(bound)}."
            yield RuleResult(rule, "", False, reason)
            continue
        amount = Fraction(str(measured))
        passed = not exceeds(amount, bound)
        shown, relation = format_near(amount, bound), "within" if passed else "over"
        reason = f"{what} is {shown}, {relation} the bound of {format_limit(bound)}."
        yield RuleResult(rule, "", passed, reason)


def format_near(amount: Fraction, limit: Fraction) -> str:
    """With four decimals, or as many more as it takes to differ from the limit."""
    differs = exceeds(abs(amount - limit), Fraction(0))
    places = next(n for n in count(4) if not differs or round(amount, n) != round(limit, n))
    return f"{float(amount):.{places}f}"


def format_limit(limit: Fraction) -> str:
    return f"{float(limit):.12f}".rstrip("0").rstrip(".")
