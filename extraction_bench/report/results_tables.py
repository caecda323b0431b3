"""Markdown tables with a line for each run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from extraction_bench import markdown
from extraction_bench.markdown import escape
from extraction_bench.report import results_columns as columns
from extraction_bench.report.results_columns import NONE, Column, Columns
from extraction_bench.report.run_summary import RunResult

Rows = Sequence[RunResult]
Blocks = Iterator[str]  # of Markdown; an empty one is left out

_MOST_COLUMNS = 9


def short_title(row: RunResult) -> str:
    """Where answers came from says nothing of the figures, so only the first table gives it."""
    return columns.title(row, "imported")


def run_table(rows: Rows, wanted: Columns, turn: bool = False, title: Column = short_title) -> str:
    """A line for each run. With `turn`, a column for each if that makes a wide table narrower."""
    cells = columns.filled(wanted, rows)
    lines = [["Run", *cells], *zip(map(title, rows), *cells.values())]
    if turn and len(cells) > max(_MOST_COLUMNS, len(rows)):
        lines = list(zip(*lines))
    header, *body = ([escape(cell) if cell != NONE else cell for cell in line] for line in lines)
    return markdown.table(header, body) if cells else ""


def explained(table: str, explanation: str) -> Blocks:
    if table:
        yield table
        yield explanation
