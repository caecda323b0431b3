"""Runs scored against a task. Scores are computed from records each time, and never stored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.calls.attempt import Attempt
from extraction_bench.calls.ledger import Subject
from extraction_bench.errors import cut_text
from extraction_bench.extractors.answers import Reading
from extraction_bench.fields.field import field_paths, without_indexes
from extraction_bench.runs.citations import with_citations
from extraction_bench.runs.identity import (
    CONTROL,
    MODEL,
    RULES,
    Identity,
    fields_digest,
    wording_digest,
)
from extraction_bench.runs.record import Record
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.scoring.operations import Operations
from extraction_bench.scoring.tally import Ratio, Scorer, Tally, pooled
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

MISSING = "missing"  # never asked, or asked about a document that has since changed
UNFINISHED = ("failed", MISSING)
_LONGEST_UNREAD = 80  # characters kept of a value that cannot be read


class Unread(NamedTuple):
    """A value that was given, but that its field cannot read."""

    field: str
    path: str
    text: str
    quote: str | None = None


class DocumentState(NamedTuple):
    """One document's status in a run."""

    status: str  # a record's status, or MISSING
    dropped: Mapping[str, str]
    error: str | None = None
    disagreements: Mapping[str, Any] | None = None  # between chunks, as the record has them
    unread: Sequence[Unread] | None = ()  # None from a snapshot that does not record them
    read_since: Sequence[str] = ()  # fields that were dropped when stored, and can be read today

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    def unread_in(self, field: str) -> list[Unread]:
        return [one for one in self.unread or () if one.field == field]


_OK = DocumentState("ok", {})
_MISSING = DocumentState(MISSING, {}, "not asked yet, or the document has changed")


@dataclass(frozen=True)
class ScoredRun:
    name: str
    identity: Identity
    details: Mapping[str, Any]
    created: str
    # Both follow the task's documents. A document without a usable answer scores as empty.
    tallies: Sequence[Tally]
    states: Sequence[DocumentState]
    operations: Operations
    earlier: bool = False  # of an earlier prompt, field list or program
    stored: StoredRun | None = None  # for reading a record again

    @property
    def model(self) -> str:
        return self.identity.model

    @property
    def control(self) -> bool:
        return self.identity.kind == CONTROL

    @property
    def baseline(self) -> bool:
        return self.identity.kind == RULES or bool(self.details.get("baseline"))

    @property
    def simulated(self) -> bool:
        return bool(self.details.get("simulated"))

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(state.status for state in self.states)

    @property
    def done(self) -> int:
        return len(self.states) - sum(self.statuses[status] for status in UNFINISHED)

    @property
    def complete(self) -> bool:
        return self.done == len(self.states)

    def series(self, metric: str) -> list[Ratio]:
        return [tally.ratios.get(metric, (0, 0)) for tally in self.tallies]

    def score(self, metric: str) -> float | None:
        """None if the metric applies to no document, as when there are no labels."""
        applies = any(metric in tally.ratios for tally in self.tallies)
        return pooled(self.series(metric)) if applies else None


@dataclass(frozen=True)
class Scoreboard:
    task: Task
    scorer: Scorer
    runs: Sequence[ScoredRun]  # by name


def score_workspace(task: Task, scorer: Scorer, workspace: Workspace) -> Scoreboard:
    runs = task_runs(task, workspace)
    scored = [replace(score_run(task, scorer, r), earlier=is_earlier(task, r, runs)) for r in runs]
    return Scoreboard(task, scorer, scored)


def task_runs(task: Task, workspace: Workspace) -> list[StoredRun]:
    """The runs of this task and split, without the reliability study's."""
    return [r for r in workspace.runs() if r.identity.belongs_to(task) and not r.identity.study]


def is_earlier(task: Task, run: StoredRun, runs: Sequence[StoredRun]) -> bool:
    identity = run.identity
    if identity.fields != fields_digest(task):
        return True
    if identity.kind == MODEL:
        known = identity.prompt in (task.prompts or [task.prompt])
        return not known or identity.wording != wording_digest(
            task, task.prompts.get(identity.prompt)
        )
    # No prompt reaches the other kinds, so only a later run under the same name replaces one.
    return any(
        _extractor_key(other.identity) == _extractor_key(identity) and other.used > run.used
        for other in runs
    )


def _extractor_key(identity: Identity) -> tuple[object, ...]:
    return identity.kind, identity.model, identity.fields, identity.tag, identity.repeat


def score_document(
    task: Task, scorer: Scorer, document: Document, record: Record | None
) -> tuple[Tally, DocumentState]:
    if record is None:
        return scorer.tally(task, document, {}), _MISSING
    reading = record.reading(task.fields)
    status = reading.status if record.finished else "failed"
    state = DocumentState(status, reading.dropped, record.error, record.disagreements)
    if record.dropped:
        state = state._replace(read_since=tuple(record.dropped.keys() - reading.dropped.keys()))
    if reading.dropped:
        state = state._replace(unread=tuple(_unread(task, document, reading)))
    cells = with_citations(task, document, reading.cells, record.evidence, record.evidence_digest)
    return scorer.tally(task, document, cells), _OK if state == _OK else state


def _unread(task: Task, document: Document, reading: Reading) -> Iterator[Unread]:
    inner = dict(field_paths(task.fields))
    for name, field in task.fields.items():
        if document.requested is None or name in document.requested:
            for path, raw in reading.unread(field).items():
                leaf = inner.get(without_indexes(path), field)
                if not leaf.scored:
                    continue
                parts = isinstance(raw, dict) and leaf.wrapper(raw)
                value, quote = (parts["value"], parts.get("quote")) if parts else (raw, None)
                text = value if isinstance(value, str) else exact_json.dumps(value)
                text = cut_text(text, _LONGEST_UNREAD)
                yield Unread(name, path, text, quote if isinstance(quote, str) else None)


def score_run(task: Task, scorer: Scorer, run: StoredRun) -> ScoredRun:
    tallies, states, operations = [], [], Operations()
    not_in_ledger: list[Attempt] = []
    for document in task.documents:
        record = run.record(document)
        tally, state = score_document(task, scorer, document, record)
        tallies.append(tally)
        states.append(state)
        if record is None:
            continue
        operations.add(record)
        if run.identity.kind == MODEL:
            not_in_ledger += run.ledger.lacks(Subject(record.id, record.digest), record.attempts)
    for notice in run.reread_notices():
        run.notify(notice)
    stored = replace(run)  # a copy, so that the ledger does not stay in memory
    scored = ScoredRun(
        run.name, run.identity, run.details, run.created, tallies, states, operations, stored=stored
    )
    if run.identity.kind == MODEL:
        _add_ledger_costs(task, run, not_in_ledger, operations)
    elif (per_1000 := run.details.get("usd_per_1000")) is not None:
        operations.usd_per_1000 = per_1000
        operations.cost_usd = per_1000 * scored.done / 1000
    return scored


def _add_ledger_costs(
    task: Task, run: StoredRun, not_in_ledger: Sequence[Attempt], operations: Operations
) -> None:
    selected = {document.id for document in task.documents}
    whole = task.whole
    spend = run.ledger.spend(lambda subject: whole or subject.id in selected).plus(not_in_ledger)
    operations.cost_usd = None if spend.unpriced else round(spend.cost_usd, 12)
    operations.unconfirmed_usd = round(spend.unconfirmed_usd, 12)
    known = operations.known_costs_usd
    # A few answers without usage should not hide the price; most of them should.
    if len(known) > operations.unknown_costs:
        operations.usd_per_1000 = round(1000 * fsum(known) / len(known), 9)
