"""What each recovery policy made of the same failures.

`local` and `stack` are judged after repair. The other policies are judged without it, so that
each is credited only with what its own request achieved: a fence that comes back is no recovery.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

from extraction_bench.calls.attempt import Attempt
from extraction_bench.extractors.answers import Reading
from extraction_bench.scoring.tally import Ratio
from extraction_bench.stats.intervals import Interval, combined, estimate, interval
from extraction_bench.study.evidence import Answered, Cell
from extraction_bench.study.figures import Marker, worth_usd

REPAIRING = ("local", "stack")


class Trial(NamedTuple):
    """One policy on one failed first answer."""

    document_id: str
    kind: str  # the first answer's class
    status: str  # ok, partial or unusable, as the study judges this policy
    ratio: Ratio
    attempts: Sequence[Attempt]  # beyond the first answer
    as_run: Reading  # what `run` would record, since it repairs under every policy


class Sound(NamedTuple):
    """A first answer that needed no recovery."""

    document_id: str
    ratio: Ratio


@dataclass(frozen=True)
class Recovery:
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


def trials(cell: Cell, policy: str, marker: Marker) -> Iterator[Trial]:
    """Failures to which the policy does not apply, or has not been applied yet, are left out."""
    sheet = cell.trials.get(policy)
    for name, first in cell.failures.items():
        step = first.step(policy)
        if step is None and policy in REPAIRING:
            yield _trial(name, policy, first, None, (), marker)
        elif step and sheet and name in sheet.settled:
            second = sheet.answer(name, step)
            yield _trial(name, policy, first, second, sheet.attempts(name, step), marker)


def _trial(
    name: str,
    policy: str,
    first: Answered,
    second: Answered | None,
    attempts: Sequence[Attempt],
    marker: Marker,
) -> Trial:
    earlier, later = first.judgement, (second or first).judgement
    judged = as_run = earlier.repaired.completed_by(later.repaired)
    status = judged.status
    if policy not in REPAIRING:
        judged = earlier.plain.completed_by(later.plain)
        status = "ok" if later.kind == "ok" else "partial" if judged.cells else "unusable"
    return Trial(name, earlier.kind, status, marker.ratio(name, judged), attempts, as_run)


def sound_answers(cell: Cell, marker: Marker) -> list[Sound]:
    return [
        Sound(name, marker.ratio(name, answer.judgement.plain))
        for name, answer in cell.first.answers.items()
        if answer.judgement.kind == "ok"
    ]


def recovery(
    policy: str, tried: Sequence[Trial], rest: Sequence[Sound], marker: Marker
) -> Recovery:
    attempts = [attempt for trial in tried for attempt in trial.attempts]
    recovered = [Sound(trial.document_id, trial.ratio) for trial in tried if trial.status == "ok"]
    return Recovery(
        policy,
        len(tried),
        len(recovered),
        sum(trial.status == "partial" for trial in tried),
        marker.score(trial.ratio for trial in tried),
        len(attempts),
        worth_usd(attempts),
        round(fsum(attempt.latency_s or 0.0 for attempt in attempts), 4),
        marker.score(answer.ratio for answer in recovered),
        marker.score(answer.ratio for answer in rest),
        _verdict(recovered, rest) if recovered and rest and marker.task.labels else None,
    )


def _verdict(recovered: Sequence[Sound], rest: Sequence[Sound]) -> str:
    """The two are different documents and cannot be paired, so their intervals must part."""
    ours, theirs = _limits(recovered), _limits(rest)
    if ours.high < theirs.low:
        return "less right"
    return "more right" if ours.low > theirs.high else "not shown to differ"


def _limits(answers: Sequence[Sound]) -> Interval:
    # A document that several cells answered is still one draw.
    by_document: dict[str, list[list[Ratio]]] = defaultdict(list)
    for name, ratio in answers:
        by_document[name].append([ratio])
    return interval(estimate([combined(ratios)[0] for ratios in by_document.values()]))
