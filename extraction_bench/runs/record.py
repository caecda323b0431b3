"""One document's record in a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.calls.attempt import Attempt
from extraction_bench.extractors.answers import LOST_CHUNK, Extraction, Reading, read_given
from extraction_bench.fields.field import Field
from extraction_bench.files import FORMAT
from extraction_bench.providers.exchange import FaultKind
from extraction_bench.providers.faults import came_from_gateway
from extraction_bench.runs.citations import citations_to_store
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

STATUSES = ("ok", "partial", "unusable", "failed")
_READER = 2
_FINAL_FAULTS = (FaultKind.TOO_LONG.value, FaultKind.BLOCKED.value)


class Record(NamedTuple):
    id: str
    digest: str  # of the document as it was asked
    status: str
    answer: Mapping[str, Any]
    dropped: Mapping[str, str]
    attempts: Sequence[Attempt] = ()
    # Exact JSON text of the raw values that differ from `answer`, so that a later change to a
    # field's options can read them again: digits, currencies and quotes are all still there.
    given: str | None = None
    first: str | None = None
    first_status: str | None = None
    error: str | None = None
    evidence: Mapping[str, Any] | None = None
    reader: int | None = None  # the version of the document readers; release 0.1.0 stored none
    disagreements: Mapping[str, Any] | None = None  # as in Extraction
    evidence_digest: str | None = None  # says whether `evidence` still holds

    @classmethod
    def of(cls, task: Task, document: Document, extraction: Extraction) -> Record:
        reading = extraction.reading
        answer = {
            name: field.canonical(reading.cells[name]) if name in reading.cells else None
            for name, field in task.fields.items()
        }
        given = {
            name: raw
            for name, raw in reading.given.items()
            if name in reading.dropped or raw != answer[name]
        }
        evidence = evidence_digest = None
        if task.evidence:
            evidence, evidence_digest = citations_to_store(task, document, reading.cells)
        return cls(
            document.id,
            document.content.digest,
            reading.status if extraction.finished else "failed",
            answer,
            reading.dropped,
            extraction.attempts,
            exact_json.dumps(given) if given else None,
            extraction.first,
            extraction.first_status,
            extraction.error,
            evidence,
            reader=_READER,
            disagreements=extraction.disagreements,
            evidence_digest=evidence_digest,
        )

    @property
    def finished(self) -> bool:
        return self.status != "failed"

    def reading(self, fields: Mapping[str, Field]) -> Reading:
        """The answer as today's fields read it."""
        raw = {name: value for name, value in self.answer.items() if name not in self.dropped}
        if self.given:
            raw.update(exact_json.loads(self.given))
        reading = read_given(fields, raw, self.dropped)
        lost = {key: why for key, why in self.dropped.items() if key.endswith(LOST_CHUNK)}
        return reading._replace(dropped={**reading.dropped, **lost}) if lost else reading

    def to_json(self) -> dict[str, Any]:
        stored = {key: value for key, value in zip(self._fields, self) if value is not None}
        return {"format": FORMAT, **stored, "attempts": [a.to_json() for a in self.attempts]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Record:
        """Raises KeyError, TypeError or ValueError if `stored` is no record."""
        values = {key: stored[key] for key in cls._fields if key in stored}
        if not isinstance(stored["attempts"], list):
            raise TypeError("its attempts are no list")
        values["attempts"] = [Attempt.from_json(attempt) for attempt in stored["attempts"]]
        record = cls(**values)
        well_formed = (
            record.status in STATUSES
            and isinstance(record.answer, dict)
            and isinstance(record.dropped, dict)
            and all(isinstance(text, str) for text in (record.id, record.digest))
            and all(isinstance(reason, str) for reason in record.dropped.values())
            and all(
                text is None or isinstance(text, str)
                for text in (record.first, record.first_status, record.error)
            )
            and (record.given is None or isinstance(exact_json.loads(record.given), dict))
            and (record.evidence is None or isinstance(record.evidence, dict))
        )
        if not well_formed:
            raise ValueError("a value has the wrong type")
        return record._replace(status="failed") if _finished_by_gateway(record) else record


def _finished_by_gateway(record: Record) -> bool:
    """Release 0.1.0 took a proxy's error page for the provider's last word on a document."""
    return any(
        attempt.fault in _FINAL_FAULTS
        and came_from_gateway(attempt.http_status, attempt.reply or "")
        for attempt in record.attempts[-1:]
    )
