"""Audits of a task's labels, against their documents and the task's own rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from extraction_bench.errors import NoTextError, SetupError, cut_text
from extraction_bench.fields.checks import amounts
from extraction_bench.fields.field import Claims, Field
from extraction_bench.suites.findings import (
    Audit,
    AuditResult,
    Finding,
    LoadSplit,
    Skipped,
    absent_files,
)
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_NEVER_LABELLED = "field-never-labelled"
_UNLABELLED = "the task has no labels"
_SHOWN = 120
# By power of ten, how a heading says that the figures are counted in it.
_UNITS = {
    3: re.compile(r"(?i)thousand|['’$€£]000\b|\b000s\b"),
    6: re.compile(r"(?i)million|[$€£]m\b"),
    9: re.compile(r"(?i)billion|[$€£]bn\b"),
}

_Faults = Callable[[Task, Document], Iterator[str]]


def _shown(field: Field, claims: Claims) -> str:
    return repr(cut_text(field.show(claims), _SHOWN))


def _is_stated(leaf: Field, value: Any, text: str) -> bool:
    """An amount may be printed in a unit that a heading names, however far away that is."""
    return any(leaf.find(value, text)) or any(
        any(leaf.find_scaled(value, text, 10**power)) and unit.search(text)
        for power, unit in _UNITS.items()
    )


def _not_in_document(task: Task, document: Document) -> Iterator[str]:
    try:
        text = document.text
    except NoTextError:
        return  # the document is a finding of its own
    # A table repeats its small numbers, and each search weighs every figure with those digits.
    stated: dict[tuple[int, Any], bool] = {}
    for name, field in task.fields.items():
        for path, leaf, claim in field.leaves(task.labels[document.id][name]):
            if (key := (id(leaf), claim.value)) not in stated:
                stated[key] = leaf.judgement or _is_stated(leaf, claim.value, text)
            if not stated[key]:
                shown = _shown(leaf, (claim._replace(gap=0),))
                yield f"{path}: {shown} appears nowhere in the document"


def _empty_reference(task: Task, document: Document) -> Iterator[str]:
    if not any(task.labels[document.id].values()):
        yield "no field has a label, so only an empty answer is right"


def _not_requested(task: Task, document: Document) -> Iterator[str]:
    for name, field in task.fields.items():
        requested = document.requested is None or name in document.requested
        if not requested and (label := task.labels[document.id][name]):
            yield f"{name}: is labelled {_shown(field, label)}, but is not asked for"


def _failed_checks(task: Task, document: Document) -> Iterator[str]:
    for check in task.checks:
        result = check.evaluate(partial(amounts, task.fields, task.labels[document.id]))
        if result.holds is False:
            yield f"{check.text}: the labels give {result.left} and {result.right}"


def _in_each_document(kind: str, faults: _Faults, task: Task, load_split: LoadSplit) -> AuditResult:
    if not task.labels:
        return AuditResult(not_run=[Skipped(kind, _UNLABELLED)])
    findings, absent = [], 0
    for document in task.documents:
        try:
            details = list(faults(task, document))
        except SetupError:
            absent += 1
        else:
            findings += [Finding(document.id, kind, detail) for detail in details]
    return AuditResult(findings, not_run=absent_files(kind, absent, len(task.documents)))


def _never_labelled(task: Task, load_split: LoadSplit) -> AuditResult:
    """Reads all the labels, since a field may be labelled only outside the selection."""
    if not task.labels:
        return AuditResult(not_run=[Skipped(_NEVER_LABELLED, _UNLABELLED)])
    unseen, absent = [name for name, field in task.fields.items() if field.scored], 0
    for id in task.labels:
        try:
            labels = task.labels[id]
        except SetupError:
            absent += 1
            continue
        unseen = [name for name in unseen if not labels[name]]
        if not unseen:
            return AuditResult()
    if absent:
        return AuditResult(not_run=absent_files(_NEVER_LABELLED, absent, len(task.labels)))
    detail = f"none of the {len(task.labels):,} documents has a label for"
    return AuditResult([Finding(name, _NEVER_LABELLED, f"{detail} {name!r}") for name in unseen])


_BY_KIND: dict[str, _Faults] = {
    "label-not-in-document": _not_in_document,
    "empty-reference": _empty_reference,
    "field-not-requested": _not_requested,
    "check-failed": _failed_checks,
}
LABEL_AUDITS = (
    *(Audit(kind, partial(_in_each_document, kind, faults)) for kind, faults in _BY_KIND.items()),
    Audit(_NEVER_LABELLED, _never_labelled),
)
