"""Refuse a run that is worse than its baseline. Exit 0 accepts, 1 refuses, 2 gives no verdict.

With no policy, any regressed cell, drop in a headline metric or broken check is refused.
For a model whose answers vary, a policy file can allow drops, or any drop within the noise:
  {"max_drop": {"f1": 0.005}, "max_field_drop": 0.05, "max_category_drop": 0.02}
  {"beyond_noise": true, "max_broken_checks": 0}
Regressions in critical fields are refused beyond `max_critical_regressions`, by default 0.
The floors and bounds of `check` apply too.

Examples:
  bench.py compare baseline.json gpt-6-luna --policy policy.json
  bench.py compare line-anchored exact-labels --task statements
  bench.py compare baseline.json pipeline --junit gate.xml --summary "$GITHUB_STEP_SUMMARY"
"""

from __future__ import annotations

import argparse

from extraction_bench.cli.console import Console
from extraction_bench.cli.gate_flags import RUN_HELP, add_gate_flags, run_gate


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help=RUN_HELP)
    parser.add_argument("candidate", metavar="CANDIDATE", help="the same, for the changed run")
    add_gate_flags("compare", parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.gates.gating import compare

    old, new = args.baseline, args.candidate
    return run_gate(
        "compare", args, console, [old, new], lambda finder: compare(finder, old, new, args.policy)
    )
