"""Tables with a line for each run. A column gives plain text, and is left out if it is empty."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from extraction_bench import markdown
from extraction_bench.markdown import escape
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.stats.intervals import Interval
from extraction_bench.text import count, score, seconds, usd

NONE = "-"
Column = Callable[[RunSummary], str]
Columns = Mapping[str, Column]
Rows = Sequence[RunSummary]
Blocks = Iterator[str]  # of Markdown; an empty one is left out

_MOST_COLUMNS = 9


def filled(columns: Columns, rows: Sequence[RunSummary]) -> dict[str, list[str]]:
    cells = {heading: [column(row) for row in rows] for heading, column in columns.items()}
    return {heading: found for heading, found in cells.items() if set(found) - {NONE}}


def title(row: RunSummary, *without: str) -> str:
    marks = [mark for mark in row.marks if mark not in (*without, row.label.partition("-")[0])]
    return f"{row.label} ({', '.join(marks)})" if marks else row.label


def short_title(row: RunSummary) -> str:
    """Where answers came from says nothing of the figures, so only the first table gives it."""
    return title(row, "imported")


def markdown_table(
    rows: Rows, wanted: Columns, turn: bool = False, name: Column = short_title
) -> str:
    """A line for each run. With `turn`, a wide table is transposed if that makes it narrower."""
    cells = filled(wanted, rows)
    lines = [["Run", *cells], *zip(map(name, rows), *cells.values())]
    if turn and len(cells) > max(_MOST_COLUMNS, len(rows)):
        lines = list(zip(*lines))
    header, *body = ([escape(cell) if cell != NONE else cell for cell in line] for line in lines)
    return markdown.table(header, body) if cells else ""


def explained(table: str, explanation: str) -> Blocks:
    if table:
        yield table
        yield explanation


def words(key: str) -> str:
    """A heading from a metric's or a class's key."""
    return key.replace("_", " ").capitalize().replace("f1", "F1")


def span(interval: Interval | None, sign: str = "") -> str:
    return NONE if interval is None else f"{interval.low:{sign}.3f} to {interval.high:{sign}.3f}"


def per_1000(row: RunSummary) -> str:
    return usd(row.operations.usd_per_1000)


def metric_column(metric: str) -> Column:
    """A run that a race dropped shows no score: its unasked documents would count as empty."""
    return lambda row: NONE if row.dropped else score(row.metrics[metric])


def corrections_heading(results: Results) -> str:
    decisions = results.corrections.decisions if results.corrections else {}
    counts = ", ".join(f"{number:,} {kind}" for kind, number in decisions.items() if number)
    return f"With your corrections ({counts or 'none'})"


def corrected_column(results: Results, column: Column) -> Column:
    corrected = results.corrected
    return lambda row: column(corrected.row_of(row.name)) if corrected else NONE


def _if_asked(number: Callable[[RunSummary], int]) -> Column:
    """A count that only runs which made calls have."""
    return lambda row: count(number(row) if row.operations.requests else None)


def _if_any(number: Callable[[RunSummary], int]) -> Column:
    return lambda row: count(number(row) or None)


def _cache_saving(row: RunSummary) -> str:
    saved = row.operations.cache_saving_usd
    return f"{'-' if saved < 0 else ''}{usd(abs(saved))}" if saved else NONE


COST: Columns = {
    "Per 1,000 documents": per_1000,
    "Cost": lambda row: NONE if row.operations.cost_usd is None else usd(row.operations.cost_usd),
    "Unconfirmed": lambda row: usd(spent) if (spent := row.operations.unconfirmed_usd) else NONE,
    "p50": lambda row: seconds(row.p50_s),
    "p95": lambda row: seconds(row.p95_s),
    "In batches": _if_any(lambda row: row.operations.batched),
    "Input tokens": _if_any(lambda row: row.operations.usage.total_input),
    "of them cached": _if_any(lambda row: row.operations.usage.cache_read),
    "Saved by caching": _cache_saving,
    "Output tokens": _if_any(lambda row: row.operations.usage.total_output),
    "of them reasoning": _if_any(lambda row: row.operations.usage.reasoning),
}
FAILURES: Columns = {
    "Done": lambda row: count(row.run.done),
    "Unusable at first": _if_asked(lambda row: row.operations.unusable_at_first),
    "Partial at first": _if_asked(lambda row: row.operations.partial_at_first),
    "Asked again": _if_asked(lambda row: row.operations.asked_again),
    "Unusable": lambda row: count(row.run.statuses["unusable"]),
    "Partial": lambda row: count(row.run.statuses["partial"]),
    "Failed": lambda row: count(row.run.statuses["failed"]),
    "HTTP retries": _if_asked(lambda row: row.operations.http_retries),
}
