"""Look for faults in a task's own documents and labels. It needs no model, no key and no run.

Checks that need files or splits that are not here are listed as not run.

Examples:
  bench.py audit --task my-invoices --expect-clean
  bench.py audit --task wcxb --json
  bench.py audit --task finqa --data test.json --filing-only
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from extraction_bench.audit.auditing import Audited, audit
from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.suites.findings import Finding, Skipped
from extraction_bench.text import plural, table

_SHOWN_OF_A_KIND = 20


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--expect-clean", action="store_true", help="exit 1 if anything is found")
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    audited = audit(flags.task_choice(args), flags.context(args, console))
    console.result("\n\n".join(_paragraphs(audited)), audited.to_json())
    return status.REFUSED if args.expect_clean and audited.result.findings else status.DONE


def _paragraphs(audited: Audited) -> Iterator[str]:
    task, result = audited.task, audited.result
    selection = "" if task.whole else f" ({task.selection})"
    found = plural(len(result.findings), "finding") if result.findings else "no findings"
    yield f"{task.name}, {task.split}: {len(task.documents):,} documents{selection}, {found}."
    yield from _findings(result.findings)
    yield from filter(None, (_figure(*figure) for figure in result.figures.items()))
    for heading, skipped in ("Not run", result.not_run), ("Not applicable", result.not_applicable):
        if skipped:
            yield _skipped(heading, skipped)
    if result.not_run and audited.fetchable:
        yield f"`fetch --task {task.name} --split NAME` brings a split's files here."


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for finding in findings:
        by_kind[finding.kind].append(" ".join(f"{finding.id}: {finding.detail}".split()))
    for kind, lines in by_kind.items():
        hidden = len(lines) - _SHOWN_OF_A_KIND
        more = [f"... and {hidden:,} more, which --json lists"] if hidden > 0 else []
        yield "\n  ".join([f"{kind} ({len(lines):,})", *lines[:_SHOWN_OF_A_KIND], *more])


def _figure(name: str, figure: Any) -> str:
    """Groups of figures stand side by side. Of any other collection, only its size is shown."""
    if not isinstance(figure, Mapping):
        return f"{name}: {figure}"
    groups = [group for group in figure.values() if isinstance(group, Mapping)]
    if not groups:
        return f"{name}: {len(figure):,}, which --json lists" if figure else ""
    rows = [[key, *(f"{round(group[key], 4):,}" for group in groups)] for key in groups[0]]
    return table([name, *figure], rows)


def _skipped(heading: str, skipped: Sequence[Skipped]) -> str:
    return "\n  ".join([f"{heading}:", *(f"{check}: {reason}" for check, reason in skipped)])
