"""What is left of a job, and what it will cost. Planning sends nothing and writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from extraction_bench.calls.attempt import FIRST, Attempt
from extraction_bench.calls.ledger import Spend, Subject
from extraction_bench.errors import cut_list, some_of
from extraction_bench.runs.estimate import Estimator
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.record import Record
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.tasks.contents import with_other_line_ends
from extraction_bench.tasks.document import Document
from extraction_bench.text import plural

_ANSWERS_SAMPLED = 500
_NAMES_SHOWN = 20


@dataclass
class Plan:
    job: Job
    run: StoredRun | None
    reusable: Sequence[StoredRun] = ()
    predecessor: StoredRun | None = None  # the latest other run of the same model
    text_bytes: dict[str, int] = field(default_factory=dict)  # shared by one command's estimators
    left: list[Document] = field(default_factory=list)
    affordable: int | None = None  # how many of them the cap allows a priced program
    # Attempts that records hold and the ledger has lost.
    missing_from_ledger: list[tuple[Subject, Attempt]] = field(default_factory=list)
    _changed: list[str] = field(default_factory=list)  # ids that were asked with other content
    _answered: list[tuple[Document, Record]] = field(default_factory=list)
    _expected_usd: dict[bool, float | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        seen = set()
        for document in self.job.task.documents:
            record = self.run.record(document) if self.run and self.job.resumes else None
            if record is not None and self.job.model is not None:
                self._note_record(document, record)
            seen.add(record and record.id)
            # One that was never sent costs nothing to check again, say under a larger context.
            if record is None or not record.finished or not record.attempts:
                self.left.append(document)
        self.job = self.job.planned(len(self.left))
        if self.run and self.job.model is not None:
            # Stale records and those of other selections were paid for too.
            for record in self.run.records(but=filter(None, seen)):
                self._note_lost_attempts(record)
            self._keep_paid_line_ends(set(self.run.ledger.subjects()))

    def _keep_paid_line_ends(self, paid: set[Subject]) -> None:
        """Replies and batches that have no record yet are found under the digest they had."""
        ids = {subject.id for subject in paid}
        for position, document in enumerate(self.left):
            if document.id in ids:
                for form in chain([document], with_other_line_ends(document)):
                    if Subject(form.id, self.job.identity.digest_of(form)) in paid:
                        self.left[position] = form
                        break
                else:
                    self._changed.append(document.id)

    def _note_record(self, document: Document, record: Record) -> None:
        self._note_lost_attempts(record)
        if record.finished and len(self._answered) < _ANSWERS_SAMPLED:
            self._answered.append((document, record))

    def _note_lost_attempts(self, record: Record) -> None:
        assert self.run is not None
        subject = Subject(record.id, record.digest)
        lost = self.run.ledger.lacks(subject, record.attempts)
        self.missing_from_ledger += [(subject, attempt) for attempt in lost]

    @property
    def spend(self) -> Spend:
        """All that the run has cost so far, whatever the selection."""
        spend = self.run.ledger.spend() if self.run else Spend()
        return spend.plus(attempt for _, attempt in self.missing_from_ledger)

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """By document id, why it cannot be sent."""
        reasons = ((d.id, self.job.obstacle(d)) for d in self.left)
        return {name: reason for name, reason in reasons if reason}

    @cached_property
    def batched(self) -> set[str]:
        """The ids of documents that wait in a batch."""
        return {subject.id for _, subject, _ in self.run.ledger.in_batches()} if self.run else set()

    @property
    def needs_calls(self) -> bool:
        return len(self.left) > len(self.obstacles)

    @cached_property
    def to_ask(self) -> list[Document]:
        """The documents left that will need a first request, for themselves or for a chunk."""
        return [document for document in self.left if self._shares_left.get(document.id)]

    @cached_property
    def _shares_left(self) -> dict[str, float]:
        ledgers = [run.ledger for run in (self.run, *self.reusable) if run is not None]
        shares, batched = {}, self.batched.difference(self._changed)
        for document in self.left:
            if document.id in self.obstacles or document.id in batched:
                continue
            # The digest may need the document read, which a new run is spared.
            subject = Subject(document.id, self.job.identity.digest_of(document) if ledgers else "")
            paid = [ledger for ledger in ledgers if ledger.is_answered(subject)]
            steps = {a.step for ledger in paid for a in ledger.history(subject) if a.answered}
            chunks = sum(step.startswith(f"{FIRST}:") for step in steps)
            done = chunks / self.estimator.calls(document) if chunks else bool(paid)
            shares[document.id] = max(0.0, 1 - done)
        return shares

    @cached_property
    def estimator(self) -> Estimator:
        return self.job.estimator(self._answered, self.text_bytes)

    def expected_usd(self, batch: bool = False) -> float | None:
        if not self.to_ask:
            return 0.0
        if batch not in self._expected_usd:
            total = self.estimator.expected_usd(self.to_ask, batch)
            for document in self.to_ask:
                if total and (done := 1 - self._shares_left[document.id]):
                    total -= done * (self.estimator.expected_usd([document], batch) or 0.0)
            self._expected_usd[batch] = total
        return self._expected_usd[batch]

    def warnings(self) -> list[str]:
        """The documents that will not be sent, or that the provider may refuse."""
        unsent = [f"{name}: {reason}" for name, reason in self.obstacles.items()]
        warnings = _listed(f"{self.job.identity.model}: not sent, and scored as empty", unsent)
        if self.run:
            warnings += self.run.reread_notices()
            if changed := [name for name in self._changed if name not in self.run.reread]:
                warnings.append(
                    f"{self.run.name}: asking again about {plural(len(changed), 'document')} "
                    f"whose content has changed: {some_of(changed)}."
                )
        if self.run is None and self.predecessor and any(self.predecessor.ledger.in_batches()):
            warnings.append(
                f"{self.predecessor.name} has a batch open. To collect or cancel it, run with the "
                "task and settings that it had."
            )
        if self.to_ask:
            for heading, lines in self.estimator.warnings(self.to_ask).items():
                warnings += _listed(heading, lines)
        return warnings


def plan_jobs(workspace: Workspace, jobs: Sequence[Job]) -> list[Plan]:
    stored = workspace.runs()
    plans = []
    text_bytes: dict[str, int] = {}
    for job in jobs:
        own = next((run for run in stored if run.identity == job.identity), None)
        others = [run for run in stored if run is not own]
        reusable = [run for run in others if _same_requests(run.identity, job.identity)]
        # The study's own first answers lead, so that every policy meets the same failures.
        reusable.sort(key=lambda run: run.identity.study != FIRST)
        earlier = [run for run in others if _precedes(run.identity, job)]
        predecessor = max(earlier, key=lambda run: run.used, default=None)
        plans.append(
            Plan(job, own, reusable if job.identity.study else (), predecessor, text_bytes)
        )
    return plans


def _same_requests(one: Identity, other: Identity) -> bool:
    return replace(one, recovery=None, study=None) == replace(other, recovery=None, study=None)


def _precedes(one: Identity, job: Job) -> bool:
    other, parts = job.identity, ["task", "split", "model", "repeat"]
    if one.prompt in job.task.prompts:  # a run of another prompt is not an earlier version
        parts.append("prompt")
    same = all(getattr(one, part) == getattr(other, part) for part in parts)
    return same and not one.study and not other.study


def _listed(heading: str, lines: Sequence[str]) -> list[str]:
    shown = cut_list(lines, _NAMES_SHOWN, "... and {:,} more")
    return ["\n  ".join([f"{heading}:", *shown])] if lines else []
