"""Check extracted data in a SQLite file, which is only ever read.

A check is a .sql file with one query that returns the offending rows. Without --db, the checks run
on a bundled data room that has one planted defect for each of the six bundled checks.

Examples:
  bench.py sql
  bench.py sql --db extracted.sqlite --checks checks/ --expect-clean
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--db", type=flags.path, metavar="FILE", help="default: the bundled data room")
    add("--checks", type=flags.path, metavar="DIR", help="a folder of your own checks, to add")
    add("--expect-clean", action="store_true", help="exit 1 if anything is found")
    add("--max-rows", type=int, default=20, metavar="N", help="rows shown per check (default: 20)")
    add("--timeout", type=float, default=30, metavar="S", help="seconds per check (default: 30)")


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.sql.checks import check_database

    checked = check_database(args.db, args.checks, args.max_rows, args.timeout)
    console.result(checked.to_text(), checked.to_json())
    for problem in checked.problems:
        console.notice(f"error: {problem}")
    if checked.problems:
        return status.BAD_INPUT
    return status.REFUSED if args.expect_clean and checked.offending_rows else status.DONE
