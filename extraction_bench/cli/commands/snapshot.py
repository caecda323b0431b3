"""Save a run as a baseline to commit: hashes, labels, answers, cited spans and scores.

Examples:
  bench.py snapshot gpt-6-luna baseline.json
  bench.py snapshot converter wcxb-pr.json --task wcxb
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.cli.gate_flags import RUN_HELP, run_finder


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument("file", metavar="FILE", type=flags.path, help="the snapshot to write")
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.gates.gating import snapshot
    from extraction_bench.gates.output import snapshot_result

    side = snapshot(run_finder(args, console), args.run, args.file)
    console.result(*snapshot_result(side, args.file))
    return status.DONE
