"""Draft labels from the models' recorded answers, for you to check. It sends nothing.

Examples:
  bench.py label --task my-invoices
  bench.py label --task my-invoices --limit 50
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.review.labelling import draft_labels


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prompts", type=flags.names, default=(), metavar="A,B", help="only these prompts' answers"
    )
    flags.add_unlabelled_flag(parser)
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    draft = draft_labels(flags.opened_task(args, console), args.prompts, args.unlabelled)
    for notice in draft.notices:
        console.notice(notice)
    report = f"{console.program} report {flags.task_flags(args, selection=False)}"
    console.result(draft.to_text(report), draft.to_json())
    return status.DONE
