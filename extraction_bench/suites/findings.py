"""The types of an audit: a check, its findings and its result."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Optional

from extraction_bench.files import FORMAT
from extraction_bench.tasks.task import Task

# Loads a split by name. Gives None if its data has not been downloaded.
LoadSplit = Callable[[str], Optional[Task]]


class Finding(NamedTuple):
    id: str  # the document's id, or the field's name if no single document is at fault
    kind: str
    detail: str


class Skipped(NamedTuple):
    check: str
    reason: str


class AuditResult(NamedTuple):
    findings: Sequence[Finding] = ()
    figures: Mapping[str, Any] = MappingProxyType({})  # JSON statistics that are not findings
    not_run: Sequence[Skipped] = ()  # because some or all of their data is missing
    not_applicable: Sequence[Skipped] = ()

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "findings": [finding._asdict() for finding in self.findings],
            "figures": dict(self.figures),
            "not_run": [skipped._asdict() for skipped in self.not_run],
            "not_applicable": [skipped._asdict() for skipped in self.not_applicable],
        }


class Audit(NamedTuple):
    """A suite's own check. One that has the name of a general check takes its place."""

    name: str
    run: Callable[[Task, LoadSplit], AuditResult]


def not_applicable(check: str, reason: str) -> Audit:
    """Turn off a general check that makes no sense for a suite."""
    result = AuditResult(not_applicable=[Skipped(check, reason)])
    return Audit(check, lambda task, load_split: result)


def absent_split(check: str, split: str) -> Skipped:
    return Skipped(check, f"the split {split!r} is not at hand")


def absent_files(check: str, absent: int, of: int) -> list[Skipped]:
    """The entry for a check that could not read some documents' files, if there were any."""
    reason = f"the files of {absent:,} of {of:,} documents are absent or cannot be read"
    return [Skipped(check, reason)] if absent else []
