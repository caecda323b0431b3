"""Check one run against a policy. Exit 0 accepts it, 1 refuses it, and 2 gives no verdict.

With no policy, any error in a critical field is refused. A policy file adds floors and bounds:
  {"critical": ["total"], "max_critical_errors": 0, "min_field_f1": 0.9,
   "min": {"f1": 0.98, "exact_documents": 0.95}, "max_usd_per_1000": 2, "max_p95_s": 8}
"min" takes any metric of the task, such as "grounded_recall".

Examples:
  bench.py check gpt-6-luna --policy policy.json
  bench.py check baseline.json --junit gate.xml
"""

from __future__ import annotations

import argparse

from extraction_bench.cli.console import Console
from extraction_bench.cli.gate_flags import RUN_HELP, add_gate_flags, run_gate


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    add_gate_flags("check", parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.gates.gating import check

    return run_gate(
        "check", args, console, [args.run], lambda finder: check(finder, args.run, args.policy)
    )
