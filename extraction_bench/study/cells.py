"""Reads the study's stored runs, grouped by cell, for both running and reporting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction_bench.calls.attempt import FIRST, Attempt
from extraction_bench.extractors.model.recovery import next_step
from extraction_bench.extractors.model.replies import CheckedReply, ReplyChecker
from extraction_bench.fields.types import answer_schema
from extraction_bench.providers.exchange import FaultKind, Reply
from extraction_bench.providers.model import Model
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.record import Record
from extraction_bench.runs.store import StoredRun
from extraction_bench.study.design import BURST, FIRST_ANSWERS, TRIAL, cell_of, decoder
from extraction_bench.tasks.task import Task

# The same request would be rejected again, so these faults are final results.
_REJECTED = {FaultKind.BAD_REQUEST.value, FaultKind.OVER_RATE_LIMIT.value}
# Final in a burst, which measures how many documents they lose.
_OVERLOADED = {
    kind.value for kind in (FaultKind.RATE_LIMIT, FaultKind.TRANSIENT, FaultKind.UNKNOWN_OUTCOME)
}
_REFUSALS_TO_BE_SURE = 3


class JudgedAnswer(NamedTuple):
    attempt: Attempt
    reply: Reply
    judgement: CheckedReply

    def step(self, policy: str) -> str | None:
        """A policy's next request. None if the policy would only fall back on `retry`."""
        step = next_step(policy, self.reply, self.judgement)
        return step if policy in (step, "stack") else None


@dataclass
class StudyRun:
    """One run's records, for the task's documents."""

    task: Task
    run: StoredRun

    @cached_property
    def records(self) -> Mapping[str, Record]:
        found = (self.run.record(document) for document in self.task.documents)
        return {record.id: record for record in found if record}

    @cached_property
    def answers(self) -> Mapping[str, JudgedAnswer]:
        found = ((name, self.answer(name, FIRST)) for name in self.records)
        return {name: answer for name, answer in found if answer}

    def answer(self, document_id: str, step: str) -> JudgedAnswer | None:
        for attempt in self.attempts(document_id, step):
            if attempt.answered:
                reply = self._decoder.decode(200, {}, attempt.reply or "")
                if isinstance(reply, Reply):
                    return JudgedAnswer(attempt, reply, self._checker.check(reply))
        return None

    def attempts(self, document_id: str, step: str) -> list[Attempt]:
        record = self.records.get(document_id)
        return [attempt for attempt in record.attempts if attempt.step == step] if record else []

    @cached_property
    def given_up(self) -> set[str]:
        """The documents that failed for good, which a main run would try again."""
        permanent = _REJECTED | (_OVERLOADED if self.run.identity.study == BURST else set())
        unsent = set(self.run.details.get("never_sent", ())).difference(self.records)
        return unsent.intersection(document.id for document in self.task.documents) | {
            name
            for name, record in self.records.items()
            if not record.finished and (last := _ending_fault(record)) and last.fault in permanent
        }

    @cached_property
    def settled(self) -> set[str]:
        """The documents about which there is nothing more to ask."""
        return self.given_up.union(name for name, r in self.records.items() if r.finished)

    @cached_property
    def _decoder(self) -> Model:
        return decoder(self.run.details)

    @cached_property
    def _checker(self) -> ReplyChecker:
        schema = answer_schema(self.task.fields, self.task.evidence)
        return ReplyChecker(self.task.fields, schema, self.run.details["uses_tool"])


def _ending_fault(record: Record) -> Attempt | None:
    """The attempt that a failed record quotes. There is none if the cap or Ctrl-C ended it."""
    last = record.attempts[-1] if record.attempts else None
    return last if last and last.error and last.error in (record.error or "") else None


class StudyCell(NamedTuple):
    first: StudyRun
    trials: Mapping[str, StudyRun]  # by policy
    repeats: Mapping[str, StudyRun]  # by part of the study
    refusal: str | None  # the API's message, if it refuses every request of this cell

    @property
    def identity(self) -> Identity:
        return self.first.run.identity

    @property
    def runs(self) -> list[StudyRun]:
        return [self.first, *self.trials.values(), *self.repeats.values()]

    @property
    def failures(self) -> dict[str, JudgedAnswer]:
        return {name: a for name, a in self.first.answers.items() if a.judgement.kind != "ok"}

    @property
    def complete(self) -> bool:
        return len(self.first.settled) == len(self.first.task.documents)

    def trial_documents(self, policy: str) -> set[str]:
        return {name for name, answer in self.failures.items() if answer.step(policy)}


def read_cells(task: Task, runs: Sequence[StoredRun]) -> dict[Identity, StudyCell]:
    """The cells that have begun, by the identity of their first answers."""
    parts: dict[Identity, list[StudyRun]] = defaultdict(list)
    for run in runs:
        if run.identity.study and run.identity.belongs_to(task):
            parts[cell_of(run.identity)].append(StudyRun(task, run))
    firsts = [s for group in parts.values() for s in group if _part(s) == FIRST_ANSWERS]
    served = {_served(study_run) for study_run in firsts if study_run.run.ledger.has_answer}
    cells = {}
    for first in firsts:
        others = [study_run for study_run in parts[first.run.identity] if study_run is not first]
        cells[first.run.identity] = StudyCell(
            first,
            {str(s.run.identity.recovery): s for s in others if _part(s) == TRIAL},
            {_part(s): s for s in others if _part(s) != TRIAL},
            _refusal(first, model_is_served=_served(first) in served),
        )
    return cells


def _part(study_run: StudyRun) -> str:
    return study_run.run.identity.study or ""


def _served(study_run: StudyRun) -> tuple[str, str | None]:
    return study_run.run.identity.model, study_run.run.identity.host


def _refusal(first: StudyRun, model_is_served: bool) -> str | None:
    if first.run.ledger.has_answer:
        return None
    lasts = [record.attempts[-1] for record in first.records.values() if record.attempts]
    bad = [last for last in lasts if last.fault == FaultKind.BAD_REQUEST.value]
    if bad and len(bad) >= min(_REFUSALS_TO_BE_SURE, len(first.task.documents)):
        return bad[0].error
    # The model is there, so what the server lacks is this cell's endpoint.
    return next((a.error for a in lasts if model_is_served and a.http_status == 404), None)
