"""Save a run as a baseline to commit: hashes, labels, answers, cited spans and scores.

Examples:
  bench.py snapshot gpt-6-luna baseline.json
  bench.py snapshot converter wcxb-pr.json --task wcxb
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.cli.gate_output import RUN_HELP, run_finder
from extraction_bench.text import score


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument("file", metavar="FILE", type=flags.path, help="the snapshot to write")
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.gates.gating import snapshot
    from extraction_bench.gates.output import extent

    side = snapshot(run_finder(args, console), args.run, args.file)
    task, metric, run = side.board.task, side.board.scorer.headline, side.run
    documents, in_split = len(task.documents), task.split_documents
    console.result(
        f"Saved {run.name} in {args.file}: {metric} {score(run.score(metric))} on "
        f"{extent(documents, in_split)}.\nCommit it. Next: `compare {args.file} RUN`.",
        {
            "file": str(args.file),
            "run": run.name,
            "task": task.name,
            "split": task.split,
            "documents": documents,
            "split_documents": in_split,
            "metric": metric,
            "score": run.score(metric),
        },
    )
    return status.DONE
