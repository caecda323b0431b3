"""Hold one run to a policy. Exit 0 accepts it, 1 refuses it, and 2 gives no verdict.

With no policy, any error in a critical field is refused. A policy file adds floors and bounds:
  {"min": {"f1": 0.98, "exact_documents": 0.95}, "min_field_f1": 0.9, "max_p95_s": 8}

Examples:
  bench.py check gpt-6-luna --policy policy.json
  bench.py check baseline.json --junit gate.xml
"""

from __future__ import annotations

import argparse

from extraction_bench.cli.console import Console
from extraction_bench.cli.gate_output import RUN_HELP, add_gate_flags, run_gate


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    add_gate_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.api.gating import check

    return run_gate(
        "check", args, console, [args.run], lambda finder: check(finder, args.run, args.policy)
    )
