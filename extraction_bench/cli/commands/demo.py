"""Try the tool on bundled samples. It needs no key and no network, and spends nothing.

  invoices  compare simulated models and get a recommendation (the default)
  evidence  trace each figure of a financial statement to its line
  extract   plan what to check, then extract new invoices into a spreadsheet
  gate      catch a regression that still fits the schema
  guide     write the files for docs/guide.md, where you run each step yourself

Examples:
  bench.py demo
  bench.py demo gate --out /tmp/gate
"""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError, did_you_mean

# By name: the default folder, and the module of demo/ that has its `run_demo`.
_DEMOS = {
    "invoices": ("demo", "benchmark"),
    "evidence": ("demo-evidence", "evidence"),
    "extract": ("demo-extract", "extraction"),
    "gate": ("demo-gate", "gate"),
    "guide": ("guide", "guide"),
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="invoices", metavar="NAME", help="which demo")
    parser.add_argument("--out", type=flags.path, metavar="DIR", help="default: under work/")


def execute(args: argparse.Namespace, console: Console) -> int:
    if args.name not in _DEMOS:
        raise InputError(
            f"there is no demo {args.name!r}.{did_you_mean(args.name, _DEMOS)} "
            f"Choose from {', '.join(_DEMOS)}."
        )
    folder, module = _DEMOS[args.name]
    demo = importlib.import_module(f"extraction_bench.demo.{module}")
    result = demo.run_demo(flags.context(args, console), args.out or Path("work", folder))
    console.result(result.text, result.document)
    return status.DONE if result.as_expected else status.REFUSED
