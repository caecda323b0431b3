"""Auditing a task with the data that is at hand."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from extraction_bench.audit.checks import audit_task
from extraction_bench.errors import InputError, SetupError
from extraction_bench.runs.context import Context
from extraction_bench.suites.findings import AuditResult
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import Task
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task


class Audited(NamedTuple):
    task: Task
    result: AuditResult
    fetchable: bool  # whether `fetch` could bring what the checks that were not run lack

    def to_json(self) -> dict[str, Any]:
        return {
            "task": self.task.name,
            "split": self.task.split,
            "documents": len(self.task.documents),
            "data": self.task.pins or None,
            **self.result.as_json(),
        }


def audit(choice: TaskChoice, context: Context) -> Audited:
    opened = _open(choice, context)
    if choice.data is not None:
        context.monitor.notice(
            f"Auditing the local copy {choice.data}, not the pinned file. Nothing is fetched."
        )
    result = audit_task(opened.task, partial(_other_split, opened), opened.suite.audits)
    return Audited(opened.task, result, bool(opened.task.pins) and choice.data is None)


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
