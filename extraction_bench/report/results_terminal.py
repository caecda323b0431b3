"""A report's summary for the terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from extraction_bench.report import results_columns as columns
from extraction_bench.report.results import Results
from extraction_bench.report.results_columns import NONE, Columns, span, width, words
from extraction_bench.report.run_summary import RunResult
from extraction_bench.text import printable, seconds, table, usd

_WIDTH = 100


def summary(results: Results, files: Sequence[str]) -> str:
    task, corrected, current = results.task, results.corrected, results.current
    paragraphs = [
        f"{task.name} ({task.split}), documents: {len(task.documents):,}",
        results.advice.reason,
    ]
    if corrected:
        paragraphs.append(f"{columns.corrections_heading(results)}: {corrected.advice.reason}")
    notes = results.notes
    if earlier := len(results.rows) - len(current):
        notes.append(f"Earlier runs, listed apart in the report: {earlier}.")
    written = [" ".join(printable(file).splitlines()) for file in files]
    blocks = [
        *map(_wrapped, paragraphs),
        _table(results, current),
        "\n".join(map(_wrapped, notes)),
        "\n  ".join(["Written:", *written]) if written else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)


def _table(results: Results, rows: Sequence[RunResult]) -> str:
    if not rows:
        return ""
    cells = columns.filled(_columns(results), rows)
    room = _WIDTH - sum(2 + max(map(len, [name, *found])) for name, found in cells.items())
    names = [_fitted(row, room) for row in rows]
    return table(["Run", *cells], list(zip(names, *cells.values())))


def _columns(results: Results) -> Columns:
    headline = columns.metric_column(results.metric)
    return {
        words(results.metric): headline,
        "95% interval": lambda row: span(row.interval),
        "Corrected": columns.corrected_column(results, headline),
        "Per 1,000": columns.per_1000,
        "Cost": lambda row: NONE if results.labelled else usd(row.operations.cost_usd),
        "p95": lambda row: seconds(row.p95_s),
        "Failures": lambda row: f"{row.failure_rate:.1%}" if row.failure_rate else NONE,
    }


def _fitted(row: RunResult, room: int) -> str:
    """The run's title. A long name loses its middle, since runs of one model differ at the end."""
    whole = " ".join(printable(columns.title(row)).split())
    marks = whole[len(" ".join(printable(row.label).split())) :]
    if width(marks) > room // 2:
        marks = ""
    name = whole.removesuffix(marks)
    kept = min(len(name), room) // 2
    while width(whole) > room and kept > 1:
        kept -= 1
        whole = f"{name[:kept]}...{name[-kept:]}{marks}"
    return whole
