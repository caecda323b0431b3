"""Runs the audit checks on a task and reports what they find. No model, key or run is needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from extraction_bench.audit.document_checks import DocumentChecks
from extraction_bench.audit.label_checks import LABEL_AUDITS
from extraction_bench.errors import InputError, SetupError, cut_list
from extraction_bench.runs.context import Context
from extraction_bench.suites.findings import Audit, AuditResult, Finding, LoadSplit, Skipped
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural, table
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task

_SHOWN_PER_KIND = 20
# From this share of documents, copies narrow the intervals enough to matter.
_MANY_COPIES = 0.05


class AuditReport(NamedTuple):
    task: Task
    result: AuditResult
    fetchable: bool  # whether `fetch` can download the data that skipped checks need

    @property
    def suggestions(self) -> list[str]:
        kinds = ("duplicate-document", "near-duplicate-document")
        copies = len({finding.id for finding in self.result.findings if finding.kind in kinds})
        if self.task.clusters or copies < max(3, _MANY_COPIES * len(self.task.documents)):
            return []
        return [
            f"{copies:,} documents are copies or near copies of others, so intervals are too "
            "narrow. Give related documents the same value in a column of the labels, such as "
            'their template or sender, and name it in task.json: "cluster": "COLUMN".'
        ]

    def to_text(self) -> str:
        return "\n\n".join(_paragraphs(self))

    def to_json(self) -> dict[str, Any]:
        return {
            "task": self.task.name,
            "split": self.task.split,
            "documents": len(self.task.documents),
            "data": self.task.pins or None,
            **self.result.as_json(),
            "suggestions": self.suggestions,
        }


def audit(choice: TaskChoice, context: Context) -> AuditReport:
    opened = _open(choice, context)
    if choice.data is not None:
        context.monitor.notice(
            f"Auditing the local copy {choice.data}, not the pinned file. Nothing is fetched."
        )
    result = audit_task(opened.task, partial(_other_split, opened), opened.suite.audits)
    return AuditReport(opened.task, result, bool(opened.task.pins) and choice.data is None)


def audit_task(task: Task, load_split: LoadSplit, extra: Sequence[Audit] = ()) -> AuditResult:
    """Run the general checks and a suite's own. Each other split is loaded at most once."""
    audits = {audit.name: audit for audit in (*DocumentChecks(task).audits, *LABEL_AUDITS, *extra)}
    load_once = cache(load_split)
    results = [audit.run(task, load_once) for audit in audits.values()]
    return AuditResult(
        [finding for result in results for finding in result.findings],
        {name: figure for result in results for name, figure in result.figures.items()},
        [skipped for result in results for skipped in result.not_run],
        [skipped for result in results for skipped in result.not_applicable],
    )


def _open(choice: TaskChoice, context: Context) -> OpenTask:
    """Fetch only if the split cannot be listed otherwise: some are thousands of files."""
    try:
        return open_task(replace(choice, offline=True), context)
    except SetupError:
        return open_task(choice, context)


def _other_split(opened: OpenTask, split: str) -> Task | None:
    if opened.choice.data is not None:
        return None
    choice = replace(opened.choice, split=split, selection=Selection(), offline=True)
    try:
        return choice.load(opened.context).task
    except SetupError:
        return None
    except InputError as error:
        opened.context.monitor.notice(f"The split {split!r} cannot be read: {error}")
        return None


def _paragraphs(report: AuditReport) -> Iterator[str]:
    task, result = report.task, report.result
    selection = "" if task.whole else f" ({task.selection})"
    found = plural(len(result.findings), "finding") if result.findings else "no findings"
    yield f"{task.name}, {task.split}: {len(task.documents):,} documents{selection}, {found}."
    yield from _findings(result.findings)
    yield from report.suggestions
    yield from filter(None, (_figure(*figure) for figure in result.figures.items()))
    for heading, skipped in ("Not run", result.not_run), ("Not applicable", result.not_applicable):
        if skipped:
            yield _skipped(heading, skipped)
    if result.not_run and report.fetchable:
        yield f"`fetch --task {task.name} --split NAME` brings a split's files here."


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for finding in findings:
        by_kind[finding.kind].append(" ".join(f"{finding.id}: {finding.detail}".split()))
    for kind, lines in by_kind.items():
        shown = cut_list(lines, _SHOWN_PER_KIND, "... and {:,} more, which --json lists")
        yield "\n  ".join([f"{kind} ({len(lines):,})", *shown])


def _figure(name: str, figure: Any) -> str:
    """A table for groups of figures, and only the size of any other collection."""
    if not isinstance(figure, Mapping):
        return f"{name}: {figure}"
    groups = [group for group in figure.values() if isinstance(group, Mapping)]
    if not groups:
        return f"{name}: {len(figure):,}, which --json lists" if figure else ""
    rows = [[key, *(f"{round(group[key], 4):,}" for group in groups)] for key in groups[0]]
    return table([name, *figure], rows)


def _skipped(heading: str, skipped: Sequence[Skipped]) -> str:
    return "\n  ".join([f"{heading}:", *(f"{check}: {reason}" for check, reason in skipped)])
