"""The gate between two runs: did the candidate make anything worse?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from extraction_bench.gates.differences import changes
from extraction_bench.gates.floors import (
    by_metric,
    count_result,
    floor_results,
    format_limit,
    format_near,
    make_verdict,
    require_gateable,
)
from extraction_bench.gates.policy import Policy, limit_for
from extraction_bench.gates.scopes import Scope, categories, critical_paths, exceeds, scored_fields
from extraction_bench.gates.verdict import (
    CellFinding,
    NoVerdictError,
    PairedDifference,
    RuleResult,
    Verdict,
)
from extraction_bench.scoring.fields import VALUE_METRICS
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.scoring.tally import pooled
from extraction_bench.stats.intervals import ROUNDING
from extraction_bench.stats.paired import compare
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural

_NONE = Fraction(0)


class _Allowance(NamedTuple):
    rule: str
    scope: Scope
    drop: Fraction


def compare_runs(
    board: Scoreboard, baseline: ScoredRun, candidate: ScoredRun, policy: Policy | None = None
) -> Verdict:
    """Judge two runs that were scored against the board's task.

    With no policy, any regressed leaf, headline drop or broken check is refused. Raises
    NoVerdictError for an incomplete run, a held-out split, or a control as the baseline.
    """
    policy = policy or Policy()
    require_baseline(board, baseline)
    require_gateable(board, candidate)
    critical = critical_paths(scored_fields(board), policy.critical)
    regressed, fixed = changes(board, baseline, candidate, critical)
    rules = list(_cell_results(board, policy, regressed, bool(critical)))
    allowances = list(_allowances(board, policy))
    for allowance in allowances:
        # Correct for multiple comparisons: one of many fields could look worse by chance.
        tests = sum(other.rule == allowance.rule for other in allowances)
        comparisons = tests if policy.beyond_noise else None
        rules.append(
            _drop_result(board.task, allowance, (baseline, candidate), regressed, comparisons)
        )
    # A policy that allows critical regressions would be pointless if it forbade critical errors.
    names_critical = bool(policy.critical) and not policy.max_critical_regressions
    names_critical |= policy.max_critical_errors is not None
    rules += floor_results(board, candidate, policy, critical_rule=names_critical)
    paired = _paired_difference(board, baseline, candidate)
    notes = [_noise_note(paired)] if policy.beyond_noise and paired.interval[0] < 0 else []
    unread = sum(len(state.unread or ()) for state in candidate.states)
    if unread and any(state.unread is None for state in baseline.states):
        notes.append(
            f"The candidate has {plural(unread, 'unreadable value')}, gated as empty, since the "
            "baseline's snapshot does not record such values. `snapshot` saves one that does."
        )
    verdict = make_verdict(board, baseline, candidate, rules)
    return replace(verdict, regressed=regressed, fixed=fixed, notes=notes, paired=paired)


def _paired_difference(
    board: Scoreboard, baseline: ScoredRun, candidate: ScoredRun
) -> PairedDifference:
    scope = Scope(board.scorer.headline)
    found = compare(scope.estimate(candidate, board.task), scope.estimate(baseline, board.task))
    moves = [
        pooled([new]) - pooled([old])
        for old, new in zip(scope.series(baseline), scope.series(candidate))
    ]
    return PairedDifference(
        metric=scope.metric,
        difference=found.difference,
        interval=found.interval,
        won=sum(move > ROUNDING for move in moves),
        lost=sum(move < -ROUNDING for move in moves),
        verdict=found.verdict,
        p_value=found.p_value,
    )


def require_baseline(board: Scoreboard, run: ScoredRun) -> None:
    if run.control:
        raise NoVerdictError(
            f"{run.name} is a control, which sees the labels, so it is no baseline. "
            "Name a real extractor's run."
        )
    require_gateable(board, run)


def _cell_results(
    board: Scoreboard, policy: Policy, regressed: Sequence[CellFinding], has_critical: bool
) -> Iterator[RuleResult]:
    if has_critical:
        critical = [finding for finding in regressed if finding.critical]
        most = policy.max_critical_regressions or 0
        yield count_result("critical_regressions", "Regressions in critical fields", critical, most)
        if most:  # those that it allows must not be refused as ordinary regressions
            regressed = [finding for finding in regressed if not finding.critical]
    if not policy.tolerant:
        values = [finding for finding in regressed if finding.aspect in ("value", "score")]
        yield count_result("regressed_values", "Values that regressed", values)
        if board.task.evidence:
            lost = [finding for finding in regressed if finding.aspect == "grounding"]
            yield count_result("regressed_grounding", "Values that lost their grounding", lost)
    if board.task.checks and (not policy.tolerant or policy.max_broken_checks is not None):
        broken = [finding for finding in regressed if finding.aspect == "check"]
        most = policy.max_broken_checks or 0
        yield count_result("max_broken_checks", "Checks that stopped holding", broken, most)


def _allowances(board: Scoreboard, policy: Policy) -> Iterator[_Allowance]:
    headline, fields = board.scorer.headline, scored_fields(board)
    # Both are gated: grounded recall misses an invented value, and F1 misses a lost quote.
    leading = list(dict.fromkeys((headline, "f1") if fields else (headline,)))
    named = by_metric(board, policy.max_drop)
    implied = next((named[m] for m in leading if m in named), max(policy.allowances, default=_NONE))
    # The rates of quotes may always drop: filling a gap can lower them.
    unnamed = (*leading, *VALUE_METRICS) if fields and not policy.tolerant else leading
    for metric, most in {**dict.fromkeys(unnamed, implied), **named}.items():
        yield _Allowance("max_drop", Scope(metric), most)
    fields_held = policy.beyond_noise or (policy.max_field_drop and policy.by_name_only)
    for name in fields:
        drop = limit_for(policy.max_field_drop, name)
        if drop is not None or fields_held:
            for metric in leading:
                yield _Allowance("max_field_drop", Scope(metric, name), drop or _NONE)
    groups_held = set(map(_group, policy.max_category_drop)) if policy.by_name_only else set()
    for category, members in categories(board.task).items():
        drop = limit_for(policy.max_category_drop, category, _group(category))
        if drop is not None or _group(category) in groups_held:
            scope = Scope(headline, None, category, members)
            yield _Allowance("max_category_drop", scope, drop or _NONE)


def _group(category: str) -> str:
    return category.partition("=")[0]


def _drop_result(
    task: Task,
    allowance: _Allowance,
    runs: tuple[ScoredRun, ScoredRun],
    regressed: Sequence[CellFinding],
    comparisons: int | None,
) -> RuleResult:
    """`comparisons` is None unless only a drop beyond the noise is refused."""
    rule, scope, allowed = allowance
    before, after = map(scope.score, runs)
    move = f"from {float(before):.4f} to {float(after):.4f}"
    if not exceeds(before, after):
        return RuleResult(rule, scope.subject, True, f"{scope.subject} did not drop: {move}.")
    reason = f"{scope.subject} dropped by {format_near(before - after, allowed)}, {move}; "
    reason += f"{format_limit(allowed)} is allowed" if allowed else "no drop is allowed"
    passed = not exceeds(before - after, allowed)
    if comparisons and not passed:
        old, new = (scope.estimate(run, task) for run in runs)
        found = compare(new, old, comparisons)
        passed = found.verdict != "worse"
        low, high = found.interval
        reason += f" beyond the noise, and the change ({low:+.4f} to {high:+.4f}) is "
        reason += "within it" if passed else "beyond it"
    cells = () if passed else scope.within(regressed)
    return RuleResult(rule, scope.subject, passed, f"{reason}.", cells)


def _noise_note(paired: PairedDifference) -> str:
    return (
        f"A drop within the noise is not refused, and {paired.metric} could have dropped by up to "
        f"{-paired.interval[0]:.4f}. Accepted means not shown to be worse."
    )
