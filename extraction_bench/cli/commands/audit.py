"""Look for faults in a task's own documents and labels. It needs no model, no key and no run.

Checks that need files or splits that are not here are listed as not run.

Examples:
  bench.py audit --task my-invoices --expect-clean
  bench.py audit --task wcxb --json
  bench.py audit --task finqa --data test.json --filing-only
"""

from __future__ import annotations

import argparse

from extraction_bench.audit.auditing import audit
from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--expect-clean", action="store_true", help="exit 1 if anything is found")
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    report = audit(flags.task_choice(args), flags.context(args, console))
    console.result(report.to_text(), report.to_json())
    return status.REFUSED if args.expect_clean and report.result.findings else status.DONE
