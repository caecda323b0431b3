"""WCXB's own audits, which replace the general checks that do not fit it."""

from __future__ import annotations

from functools import partial

from extraction_bench.net.downloads import DataStore
from extraction_bench.suites.findings import (
    Audit,
    AuditResult,
    Finding,
    LoadSplit,
    Skipped,
    not_applicable,
)
from extraction_bench.suites.wcxb.pages import Page, read_reference, shared_pages
from extraction_bench.tasks.task import Task

_SHARED = "shared-between-splits"


def audits(store: DataStore) -> list[Audit]:
    return [
        Audit(_SHARED, partial(_shared_between_splits, store)),
        not_applicable(
            "label-not-in-document", "a reference is a page's text with parts left out, not a quote"
        ),
    ]


def _shared_between_splits(store: DataStore, task: Task, load_split: LoadSplit) -> AuditResult:
    """Upstream's own splits, from the pins. Ours share no page, because of what this finds."""
    findings, unread = [], 0
    for page, twin in shared_pages():
        differing = ["page type"] if page.type != twin.type else []
        if page.truth_sha256 == twin.truth_sha256:
            labels = "its label files are the same"
        elif store.has([page.truth, twin.truth]):
            differing += _differing_parts(store, page, twin)
            labels = "its scored labels are the same"
        else:
            unread += 1
            labels = "its label files differ"
        if differing:
            labels = f"its labels differ in {', '.join(differing)}"
        detail = f"upstream has this HTML in both dev and test, and {labels}; here it is test only"
        findings.append(Finding(page.id, _SHARED, detail))
    reason = f"which labels differ is not known for {unread:,} pages, whose label files are absent"
    return AuditResult(findings, not_run=[Skipped(_SHARED, reason)] if unread else [])


def _differing_parts(store: DataStore, page: Page, twin: Page) -> list[str]:
    first, second = read_reference(store, page), read_reference(store, twin)
    return [repr(part) for part in first if first[part] != second[part]]
