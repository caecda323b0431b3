"""Ask a model whether labels and answers mean the same, in fields with "match": "judge".

Each distinct pair is paid for once. `report` and the gates then read the stored verdicts.

Examples:
  bench.py judge --task my-contracts --model claude-sonnet-5
  bench.py judge --task my-contracts --max-usd 0
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.review.corrections import read_corrections
from extraction_bench.text import plural, usd
from extraction_bench.workspace.judging import judge


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help='the judge (default: "judge" in the task file)')
    parser.add_argument(
        "--corrections", type=flags.path, metavar="FILE", help="also judge against corrected labels"
    )
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options, opened = flags.options(args), flags.opened_task(args, console)
    corrected = read_corrections(args.corrections, opened.task).task if args.corrections else None
    outcome, left = judge(opened, args.model, options, corrected)
    judged = len(outcome.job.task.documents) - left if outcome else 0
    spend = outcome.run.ledger.spend() if outcome else None
    cost = spend.cost_usd if spend and not spend.unpriced else None
    unconfirmed = spend.unconfirmed_usd if spend else None
    text = f"Judged {plural(judged, 'pair')}. This judge has cost {usd(cost)} in all"
    text += f", and {usd(unconfirmed)} more is unconfirmed." if unconfirmed else "."
    if outcome and left > outcome.unfinished:
        text += (
            f" It gave no usable verdict on {plural(left - outcome.unfinished, 'pair')}: ask "
            "another model, or this one with a --tag."
        )
    console.result(
        text if outcome else "No pair is waiting for a verdict.",
        {"judged": judged, "unjudged": left, "cost_usd": cost, "unconfirmed_usd": unconfirmed},
    )
    stopped = status.of_runs(console, [outcome] if outcome else [])
    return stopped or (status.INCOMPLETE if left else status.DONE)
