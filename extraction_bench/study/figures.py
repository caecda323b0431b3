"""What one cell's runs measured: its first answers, its repeats and its burst."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import fsum

from extraction_bench.calls.attempt import Attempt, seconds_of
from extraction_bench.extractors.answers import Reading
from extraction_bench.extractors.model.replies import CLASSES
from extraction_bench.providers.exchange import FaultKind, Finish
from extraction_bench.scoring.operations import percentile
from extraction_bench.scoring.tally import Ratio, Scorer, pooled
from extraction_bench.study.cells import StudyCell, StudyRun
from extraction_bench.study.design import BURST, FIRST_ANSWERS, REPEAT
from extraction_bench.tasks.task import Task

LOWER_LIMITS = (250, 500, 1000, 2000)
DEADLINES_S = (5, 10, 30, 60)


class AnswerScorer:
    """Scores answers on one metric: F1 wherever the task has it."""

    def __init__(self, task: Task, scorer: Scorer) -> None:
        self.task = task
        self.metric = "f1" if "f1" in scorer.metrics else scorer.headline
        self._scorer = scorer
        self._documents = {document.id: document for document in task.documents}

    def ratio(self, document_id: str, reading: Reading | None) -> Ratio:
        cells = reading.cells if reading else {}
        tally = self._scorer.tally(self.task, self._documents[document_id], cells)
        return tally.ratios.get(self.metric, (0, 0))

    def score(self, ratios: Iterable[Ratio]) -> float | None:
        """None without labels, or without answers to score."""
        listed = list(ratios)
        return pooled(listed) if listed and self.task.labels else None


@dataclass(frozen=True)
class Percentiles:
    p50: float | None
    p95: float | None
    max: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> Percentiles:
        return cls(*(percentile(values, share) for share in (0.5, 0.95, 1)))


@dataclass(frozen=True)
class SlowShare:
    seconds: int
    answers: float | None  # shares
    spend: float | None


@dataclass(frozen=True)
class FirstAnswers:
    classes: Mapping[str, int]  # those that occurred
    not_sent: int  # too long, or without text
    not_asked: int
    reused: int  # answers that an earlier run paid for
    usd_per_1000: float | None
    output_tokens: Percentiles
    cut_by_limit: Mapping[str, float | None]  # the share of answers that each limit cuts
    latency_s: Percentiles
    slower_than: Sequence[SlowShare]


@dataclass(frozen=True)
class LoadFigures:
    """Losses, rate limits and latency of one pass over the documents."""

    answered: int
    lost: int
    not_asked: int
    requests: int
    rate_limited: int
    with_wait_hint: int
    wait_hint_s: Percentiles
    latency_s: Percentiles
    wall_s: float  # while any document was under way, so the pause before a restart is left out
    most_at_once: int
    usd: float | None


@dataclass(frozen=True)
class RepeatAgreement:
    documents: int  # those that every run answered; the rest is about them only
    same: int  # with the same values in every run, after repair
    scores: Mapping[str, float | None]  # by run


def full_cost_usd(attempts: Iterable[Attempt]) -> float | None:
    """Their cost, whichever run paid. None if a price or an answer's usage is unknown."""
    listed = list(attempts)
    return None if any(a.answered and not a.usage for a in listed) else confirmed_usd(listed)


def confirmed_usd(attempts: Iterable[Attempt]) -> float | None:
    costs = [a.reused_usd if a.reused_from else a.cost_usd for a in attempts]
    known = [cost for cost in costs if cost is not None]
    return round(fsum(known), 12) if len(known) == len(costs) else None


def first_answers(study_run: StudyRun) -> FirstAnswers:
    answers, records = study_run.answers.values(), study_run.records.values()
    classes = Counter(answer.judgement.kind for answer in answers)
    classes["http_failed"] = sum(
        bool(r.attempts) and r.id not in study_run.answers for r in records
    )
    attempts = [answer.attempt for answer in answers]
    timed = [attempt for attempt in attempts if attempt.latency_s is not None and not attempt.batch]
    metered = [attempt for attempt in attempts if attempt.usage]
    usd = full_cost_usd(metered)
    return FirstAnswers(
        {kind: classes[kind] for kind in CLASSES if classes[kind]},
        sum(not record.attempts for record in records),
        len(study_run.task.documents) - len(records),
        sum(attempt.reused_from is not None for attempt in attempts),
        round(1000 * usd / len(metered), 9) if metered and usd is not None else None,
        Percentiles.of([attempt.usage.total_output for attempt in attempts if attempt.usage]),
        _cut_by_limit(study_run),
        Percentiles.of([attempt.latency_s or 0.0 for attempt in timed]),
        [_slow(timed, seconds) for seconds in DEADLINES_S],
    )


def _share(part: float | None, whole: float | None) -> float | None:
    return part / whole if whole and part is not None else None


def _cut_by_limit(study_run: StudyRun) -> dict[str, float | None]:
    used = study_run.run.identity.max_output_tokens or 0
    sizes = [
        used + 1 if reply.finish is Finish.CUT_OFF else reply.usage.total_output
        for _, reply, _ in study_run.answers.values()
        if reply.usage
    ]
    limits = [*(limit for limit in LOWER_LIMITS if limit < used), used]
    return {str(limit): _share(sum(n > limit for n in sizes), len(sizes)) for limit in limits}


def _slow(timed: Sequence[Attempt], seconds: int) -> SlowShare:
    slow = [attempt for attempt in timed if (attempt.latency_s or 0.0) > seconds]
    return SlowShare(
        seconds, _share(len(slow), len(timed)), _share(full_cost_usd(slow), full_cost_usd(timed))
    )


def load(study_run: StudyRun) -> LoadFigures:
    histories = [record.attempts for record in study_run.records.values() if record.attempts]
    attempts = [attempt for history in histories for attempt in history]
    limited = [attempt for attempt in attempts if attempt.fault == FaultKind.RATE_LIMIT.value]
    hints = [attempt.wait_hint_s for attempt in limited if attempt.wait_hint_s is not None]
    spans = [(_span(history[0])[0], _span(history[-1])[1]) for history in histories]
    return LoadFigures(
        len(study_run.answers),
        len(study_run.given_up),
        len(study_run.task.documents) - len(study_run.settled),
        len(attempts),
        len(limited),
        len(hints),
        Percentiles.of(hints),
        Percentiles.of([answer.attempt.latency_s or 0.0 for answer in study_run.answers.values()]),
        round(_covered_s(spans), 3),
        _most_at_once([_span(attempt) for attempt in attempts]),
        full_cost_usd(attempts),
    )


def _span(attempt: Attempt) -> tuple[float, float]:
    start = seconds_of(attempt.time)
    return start, start + (attempt.latency_s or 0.0)


def _covered_s(spans: Iterable[tuple[float, float]]) -> float:
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _most_at_once(spans: Sequence[tuple[float, float]]) -> int:
    changes = sorted(change for start, end in spans for change in ((start, 1), (end, -1)))
    return max(accumulate(change for _, change in changes), default=0)


def agreement(cell: StudyCell, scorer: AnswerScorer) -> RepeatAgreement | None:
    runs = {FIRST_ANSWERS: cell.first}
    runs.update({part: cell.repeats[part] for part in (REPEAT, BURST) if part in cell.repeats})
    readings = {
        part: {name: answer.judgement.repaired for name, answer in study_run.answers.items()}
        for part, study_run in runs.items()
        if study_run.answers
    }
    if len(readings) < 2:
        return None
    leading, *others = readings.values()
    shared = [name for name in leading if all(name in other for other in others)]
    return RepeatAgreement(
        len(shared),
        sum(all(_same(scorer.task, leading[n], other[n]) for other in others) for n in shared),
        {
            part: scorer.score(scorer.ratio(name, found[name]) for name in shared)
            for part, found in readings.items()
        },
    )


def _same(task: Task, one: Reading, other: Reading) -> bool:
    return all(
        pair.same
        for name, field in task.fields.items()
        for pair in field.pair(one.cells.get(name, ()), other.cells.get(name, ()))
    )
