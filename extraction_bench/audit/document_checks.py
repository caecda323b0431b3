"""Audits of a task's documents: those without text, and those that occur more than once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from extraction_bench.audit.similarity import NearDuplicate, SimilarTexts
from extraction_bench.errors import NoTextError, SetupError
from extraction_bench.suites.findings import (
    Audit,
    AuditResult,
    Finding,
    LoadSplit,
    absent_files,
    absent_split,
)
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task


class _Fingerprint(NamedTuple):
    """What identifies a document's content, or why it could not be read."""

    document: Document
    text_hash: bytes | None = None  # ignores case and spacing
    no_text: str = ""  # why it has no text
    absent: bool = False

    @property
    def keys(self) -> list[str | bytes]:
        """Two documents that share a key are the same. Two empty ones are not."""
        if self.text_hash:
            return [self.text_hash, self.document.content.digest]
        digest = self.document.content.digest
        is_blank = self.no_text and self.document.content.media_type.startswith("text/")
        return [] if is_blank else [digest]


def _fingerprint(document: Document) -> _Fingerprint:
    try:
        words = " ".join(document.text.lower().split())
    except NoTextError as error:
        return _Fingerprint(document, no_text=str(error))
    except SetupError:
        return _Fingerprint(document, absent=True)
    return _Fingerprint(document, hashlib.sha256(words.encode("utf-8", "replace")).digest())


class DocumentChecks:
    """The checks of one task's documents, which share one reading of them."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @property
    def audits(self) -> list[Audit]:
        return [
            Audit("no-text", self._no_text),
            Audit("duplicate-document", self._duplicates),
            Audit("near-duplicate-document", self._near_duplicates),
            Audit("shared-between-splits", self._shared),
        ]

    @cached_property
    def _fingerprints(self) -> list[_Fingerprint]:
        return [_fingerprint(document) for document in self._task.documents]

    @cached_property
    def _first_by_key(self) -> dict[str | bytes, str]:
        return {
            key: entry.document.id for entry in reversed(self._fingerprints) for key in entry.keys
        }

    def _first_duplicate(self, entry: _Fingerprint) -> str | None:
        return next((self._first_by_key[k] for k in entry.keys if k in self._first_by_key), None)

    def _result(self, check: str, details: list[tuple[str, str]]) -> AuditResult:
        absent = sum(entry.absent for entry in self._fingerprints)
        findings = [Finding(id, check, detail) for id, detail in details]
        return AuditResult(findings, not_run=absent_files(check, absent, len(self._fingerprints)))

    def _no_text(self, task: Task, load_split: LoadSplit) -> AuditResult:
        details = [
            (entry.document.id, entry.no_text) for entry in self._fingerprints if entry.no_text
        ]
        return self._result("no-text", details)

    def _duplicates(self, task: Task, load_split: LoadSplit) -> AuditResult:
        details = []
        for entry in self._fingerprints:
            id, first = entry.document.id, self._first_duplicate(entry)
            if first is not None and first != id:
                details.append((id, f"the same as {first!r}{_label_note(task, id, task, first)}"))
        return self._result("duplicate-document", details)

    @cached_property
    def _distinct(self) -> list[_Fingerprint]:
        return [
            s
            for s in self._fingerprints
            if s.text_hash and self._first_duplicate(s) == s.document.id
        ]

    @cached_property
    def _similar(self) -> tuple[SimilarTexts, list[NearDuplicate | None]]:
        """An index of the distinct documents, and for each an earlier one that is near it."""
        documents = [entry.document for entry in self._distinct]
        index = SimilarTexts(lambda number: documents[number].text)
        return index, [index.add(n, document.text) for n, document in enumerate(documents)]

    def _near_duplicates(self, task: Task, load_split: LoadSplit) -> AuditResult:
        details = []
        for entry, near in zip(self._distinct, self._similar[1]):
            if near:
                id, other = entry.document.id, self._distinct[near.number].document.id
                details.append(
                    (id, f"{_similarity(near)} {other!r}{_label_note(task, id, task, other)}")
                )
        return self._result("near-duplicate-document", details)

    def _shared(self, task: Task, load_split: LoadSplit) -> AuditResult:
        findings: list[Finding] = []
        not_run = []
        for split in task.splits:
            if split == task.split:
                continue
            if other := load_split(split):
                findings += self._shared_with(other)
            else:
                not_run.append(absent_split("shared-between-splits", split))
        return AuditResult(findings, not_run=not_run)

    def _shared_with(self, other: Task) -> Iterator[Finding]:
        theirs = DocumentChecks(other)
        for entry in self._fingerprints:
            if (copy := theirs._first_duplicate(entry)) is not None:
                id = entry.document.id
                detail = (
                    f"also in {other.split} as {copy!r}{_label_note(self._task, id, other, copy)}"
                )
                yield Finding(id, "shared-between-splits", detail)
        for entry in theirs._distinct:
            if self._first_duplicate(entry) is None and (
                near := self._similar[0].find(entry.document.text)
            ):
                id, copy = self._distinct[near.number].document.id, entry.document.id
                labels = _label_note(self._task, id, other, copy)
                detail = f"{_similarity(near)} {copy!r} in {other.split}{labels}"
                yield Finding(id, "near-duplicate-document", detail)


def _similarity(near: NearDuplicate) -> str:
    return f"{int(100 * near.similarity)}% the same as"


def _label_note(task: Task, id: str, other: Task, other_id: str) -> str:
    """A clause that says whether two documents' labels agree, or nothing if that is not known."""
    try:
        first, second = task.labels[id], other.labels[other_id]
    except (KeyError, SetupError):
        return ""
    differing = [
        name
        for name, field in task.fields.items()
        if field.key(first[name]) != field.key(second[name])
    ]
    return f"; the labels differ in {', '.join(differing)}" if differing else "; the labels agree"
