"""Check extracted data in a SQLite file, which is only ever read.

A check is a .sql file with one query that returns the offending rows. Without --db, the checks run
on a bundled data room that has one planted defect for each of the six bundled checks.

Examples:
  bench.py sql
  bench.py sql --db extracted.sqlite --checks checks/ --expect-clean
"""

from __future__ import annotations

import argparse
import textwrap
from typing import TYPE_CHECKING, Any

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.text import table

if TYPE_CHECKING:
    from extraction_bench.sql.checks import SqlResult

_WIDEST_CELL = 80


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--db", type=flags.path, metavar="FILE", help="default: the bundled data room")
    add("--checks", type=flags.path, metavar="DIR", help="a folder of your own checks, to add")
    add("--expect-clean", action="store_true", help="exit 1 if anything is found")
    add("--max-rows", type=int, default=20, metavar="N", help="rows shown per check (default: 20)")
    add("--timeout", type=float, default=30, metavar="S", help="seconds per check (default: 30)")


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.sql.checking import check_database

    checked = check_database(args.db, args.checks, args.max_rows, args.timeout)
    ran = sum(result.total is not None for result in checked.results)
    heading = (
        f"{args.db or 'The bundled data room, whose defects are planted'}: {ran} of "
        f"{len(checked.results)} checks ran, and found {checked.offending_rows:,} offending row(s)."
    )
    problems = checked.problems
    document = {**checked.to_json(), **({"error": "\n".join(problems)} if problems else {})}
    console.result("\n\n".join([heading, *map(_paragraph, checked.results)]), document)
    for problem in problems:
        console.notice(f"error: {problem}")
    if problems:
        return status.BAD_INPUT
    return status.REFUSED if args.expect_clean and checked.offending_rows else status.DONE


def _paragraph(result: SqlResult) -> str:
    if not result.total:
        reason = f": {result.reason}" if result.reason else ""
        return f"{result.check.name}: {result.status.replace('_', ' ')}{reason}"
    header = list(result.rows[0])
    rows = [[_cell(value) for value in row.values()] for row in result.rows]
    shown = f", of which the first {len(rows):,}" if len(rows) < result.total else ""
    listing = textwrap.indent(table(header, rows, left=range(len(header))), "  ")
    return f"{result.check.name}: {result.total:,} row(s){shown}\n{listing}"


def _cell(value: Any) -> str:
    text = "NULL" if value is None else str(value)
    return text if len(text) <= _WIDEST_CELL else text[:_WIDEST_CELL] + "..."
