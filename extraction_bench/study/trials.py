"""How each recovery policy did on the same failed answers.

`local` and `stack` are judged after repair. The other policies are judged without it, so that
each is credited only with what its own request achieved: another fenced reply is a failure.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

from extraction_bench.calls.attempt import Attempt
from extraction_bench.extractors.answers import Reading
from extraction_bench.scoring.tally import Ratio
from extraction_bench.stats.intervals import Interval, estimate, interval
from extraction_bench.study.cells import JudgedAnswer, StudyCell
from extraction_bench.study.figures import AnswerScorer, full_cost_usd
from extraction_bench.tasks.task import Task

REPAIRING = ("local", "stack")


class Trial(NamedTuple):
    """One policy on one failed first answer."""

    document_id: str
    kind: str  # the first answer's class
    status: str  # ok, partial or unusable, as the study judges this policy
    ratio: Ratio
    attempts: Sequence[Attempt]  # beyond the first answer
    as_run: Reading  # what `run` would record, since it repairs under every policy


class ScoredAnswer(NamedTuple):
    """An answer that was ok, at first or after recovery."""

    document_id: str
    ratio: Ratio


@dataclass(frozen=True)
class PolicyFigures:
    policy: str
    tried: int
    complete: int
    partial: int
    score: float | None  # over all that were tried
    extra_requests: int
    extra_usd: float | None
    extra_seconds: float
    recovered_score: float | None  # over the complete ones
    rest_score: float | None  # over first answers that were ok
    recovered_are: str | None  # "less right", "more right" or "not shown to differ"


def trials(cell: StudyCell, policy: str, scorer: AnswerScorer) -> Iterator[Trial]:
    """Failures to which the policy does not apply, or has not been applied yet, are left out."""
    study_run = cell.trials.get(policy)
    for name, first in cell.failures.items():
        step = first.step(policy)
        if step is None and policy in REPAIRING:
            yield _trial(name, policy, first, None, (), scorer)
        elif step and study_run and name in study_run.settled:
            second = study_run.answer(name, step)
            yield _trial(name, policy, first, second, study_run.attempts(name, step), scorer)


def _trial(
    name: str,
    policy: str,
    first: JudgedAnswer,
    second: JudgedAnswer | None,
    attempts: Sequence[Attempt],
    scorer: AnswerScorer,
) -> Trial:
    earlier, later = first.judgement, (second or first).judgement
    judged = as_run = earlier.repaired.completed_by(later.repaired, scorer.task.fields)
    status = judged.status
    if policy not in REPAIRING:
        judged = earlier.plain.completed_by(later.plain, scorer.task.fields)
        status = "ok" if later.kind == "ok" else "partial" if judged.cells else "unusable"
    return Trial(name, earlier.kind, status, scorer.ratio(name, judged), attempts, as_run)


def ok_answers(cell: StudyCell, scorer: AnswerScorer) -> list[ScoredAnswer]:
    return [
        ScoredAnswer(name, scorer.ratio(name, answer.judgement.plain))
        for name, answer in cell.first.answers.items()
        if answer.judgement.kind == "ok"
    ]


def recovery(
    policy: str, tried: Sequence[Trial], rest: Sequence[ScoredAnswer], scorer: AnswerScorer
) -> PolicyFigures:
    attempts = [attempt for trial in tried for attempt in trial.attempts]
    recovered = [
        ScoredAnswer(trial.document_id, trial.ratio) for trial in tried if trial.status == "ok"
    ]
    return PolicyFigures(
        policy,
        len(tried),
        len(recovered),
        sum(trial.status == "partial" for trial in tried),
        scorer.score(trial.ratio for trial in tried),
        len(attempts),
        full_cost_usd(attempts),
        round(fsum(attempt.latency_s or 0.0 for attempt in attempts), 4),
        scorer.score(answer.ratio for answer in recovered),
        scorer.score(answer.ratio for answer in rest),
        _verdict(recovered, rest, scorer.task)
        if recovered and rest and scorer.task.labels
        else None,
    )


def _verdict(recovered: Sequence[ScoredAnswer], rest: Sequence[ScoredAnswer], task: Task) -> str:
    """These are different documents and cannot be paired, so the intervals must not overlap."""
    ours, theirs = _interval(recovered, task), _interval(rest, task)
    if ours.high < theirs.low:
        return "less right"
    return "more right" if ours.low > theirs.high else "not shown to differ"


def _interval(answers: Sequence[ScoredAnswer], task: Task) -> Interval:
    # A document that several cells answered counts as one sample.
    clusters = [task.cluster_of(answer.document_id) for answer in answers]
    return interval(estimate([answer.ratio for answer in answers], clusters=clusters))
