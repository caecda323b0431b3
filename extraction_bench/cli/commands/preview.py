"""Show a document's request as the model gets it. It needs no key and sends nothing.

Examples:
  bench.py preview --task invoices --model gpt-6-luna
  bench.py preview --model claude-haiku-4-5 --prompts ours --only r007 --json
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.workspace.preview import preview, preview_text


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a model (see `models`)")
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options = flags.options(args)
    previews = preview(flags.opened_task(args, console), args.model, options)
    console.result(preview_text(previews), {"requests": [one._asdict() for one in previews]})
    return status.DONE
