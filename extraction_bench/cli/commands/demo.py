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
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from extraction_bench.demo.benchmark import DemoResult
    from extraction_bench.runs.context import Context

_FOLDERS = {
    "invoices": "demo",
    "evidence": "demo-evidence",
    "extract": "demo-extract",
    "gate": "demo-gate",
    "guide": "guide",
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="invoices", metavar="NAME", help="which demo")
    parser.add_argument("--out", type=flags.path, metavar="DIR", help="default: under work/")


def execute(args: argparse.Namespace, console: Console) -> int:
    if args.name not in _FOLDERS:
        raise InputError(
            f"there is no demo {args.name!r}.{did_you_mean(args.name, _FOLDERS)} "
            f"Choose from {', '.join(_FOLDERS)}."
        )
    folder = args.out or Path("work", _FOLDERS[args.name])
    result = _demo(args.name)(flags.context(args, console), folder)
    console.result(result.text, result.document)
    return status.DONE if result.as_expected else status.REFUSED


def _demo(name: str) -> Callable[[Context, Path], DemoResult]:
    if name == "guide":
        from extraction_bench.demo.guide import write_guide_files

        return write_guide_files
    if name == "gate":
        from extraction_bench.demo.gate import run_gate_demo

        return run_gate_demo
    if name == "extract":
        from extraction_bench.demo.extraction import run_extract_demo

        return run_extract_demo
    if name == "evidence":
        from extraction_bench.demo.evidence import run_evidence_demo

        return run_evidence_demo
    from extraction_bench.demo.benchmark import run_main_demo

    return run_main_demo
