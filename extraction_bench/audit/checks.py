"""The audit of a benchmark itself. It needs no model, no key and no run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from extraction_bench.audit.document_checks import DocumentChecks
from extraction_bench.audit.label_checks import LABEL_AUDITS
from extraction_bench.suites.findings import Audit, AuditResult, LoadSplit
from extraction_bench.tasks.task import Task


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
