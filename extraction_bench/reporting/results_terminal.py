"""A report's summary for the terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence

from extraction_bench.reporting import columns, prompt_grid
from extraction_bench.reporting.columns import NONE, Columns, span, words
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.scoring.dropped import dropped_notice, dropped_values
from extraction_bench.text import percent, plural, printable, seconds, table, usd, width

_WIDTH = 100


def summary(results: Results, files: Sequence[str]) -> str:
    task, corrected, current = results.task, results.corrected, results.current
    paragraphs = [
        _wrapped(f"{task.name} ({task.split}), documents: {len(task.documents):,}"),
        "\n".join(_wrapped(line, indent="  ") for line in results.advice.lines),
        _wrapped(" ".join(results.advice.details)),
    ]
    if corrected:
        heading = columns.corrections_heading(results)
        paragraphs.append(_wrapped(f"{heading}: {corrected.advice.reason}"))
    notes = results.notes
    dropped = (dropped_notice(row.label, dropped_values(task, row.run)) for row in current)
    notes += filter(None, dropped)
    if earlier := len(results.rows) - len(current):
        notes.append(f"Earlier runs, listed apart in the report: {earlier}.")
    written = [" ".join(printable(file).splitlines()) for file in files]
    blocks = [
        *paragraphs,
        *(section(results) for section in _SECTIONS),
        "\n".join(map(_wrapped, notes)),
        "\n  ".join(["Written:", *written]) if written else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _review_plan(results: Results) -> str:
    plan = results.review_plan
    return _wrapped(f"{'Review plan: ' * bool(plan.rule)}{plan.reason}") if plan else ""


def _runs(results: Results) -> str:
    rows = results.current
    if not rows:
        return ""
    cells = columns.filled(_columns(results), rows)
    room = _WIDTH - sum(2 + max(map(len, [name, *found])) for name, found in cells.items())
    names = [_fitted(row, room) for row in rows]
    return table(["Run", *cells], list(zip(names, *cells.values())))


def _hints(results: Results) -> str:
    lines = [_wrapped(f"  {line}", indent="    ") for line in results.hint_lines()]
    return "\n".join(
        ["The matching rules may count right answers as wrong:", *lines] if lines else []
    )


def _shared_errors(results: Results) -> str:
    cells = len(results.review.shared_errors)
    line = f"In {plural(cells, 'cell')}, most models agree against the label: see error-review.md."
    return line if cells else ""


def _prompts(results: Results) -> str:
    return "\n\n".join(
        f"{_wrapped(one.about)}\n{table(one.header, one.lines, left=range(len(one.header)))}"
        for one in prompt_grid.tables(results)
    )


def _columns(results: Results) -> Columns:
    headline = columns.metric_column(results.metric)
    return {
        words(results.metric): headline,
        "95% interval": lambda row: span(row.interval),
        "Corrected": columns.corrected_column(results, headline),
        "Per 1,000": columns.per_1000,
        "Cost": lambda row: NONE if results.labelled else usd(row.operations.cost_usd),
        "p95": lambda row: seconds(row.p95_s),
        "No usable answer": lambda row: percent(row.failure_rate or None),
    }


def _fitted(row: RunSummary, room: int) -> str:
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


# Between the recommendation and the notes, in order. An empty section is left out.
_SECTIONS: Sequence[Callable[[Results], str]] = (
    _review_plan,
    _runs,
    _hints,
    _shared_errors,
    _prompts,
)
