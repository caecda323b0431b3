"""Execute a FinQA program and print its answer. Exits 1, naming the step, if it does not run.

The steps are add, subtract, multiply, divide, exp, greater, table_sum, table_average, table_max
and table_min. #0 is the first step's result.

Examples:
  bench.py program "subtract(5829, 5735), divide(#0, 5735)"
  bench.py program "table_average(net sales, none)" --table table.csv
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.suites.finqa.programs import ProgramError, run_program, show_value
from extraction_bench.suites.finqa.table_file import read_table_file


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("program", metavar="PROGRAM", help="the steps, in quotes")
    add("--table", type=flags.path, metavar="FILE", help="rows, label first: JSON, CSV or TSV")


def execute(args: argparse.Namespace, console: Console) -> int:
    table = read_table_file(args.table) if args.table else ()
    try:
        result = run_program(args.program, table)
    except ProgramError as error:
        console.notice(f"error: {error}")
        if console.as_json:
            console.result("", {"error": str(error), "step": error.step})
        return status.REFUSED
    console.result(show_value(result), {"result": result})
    return status.DONE
