"""Estimate what the remaining documents will cost. It needs no key and sends nothing.

Examples:
  bench.py estimate
  bench.py estimate --task my-invoices --models gpt-6-luna,claude-haiku-5-5
  bench.py estimate --model my-model --base-url http://localhost:8000/v1 --price 0.2,0.8
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.workspace.estimating import estimate_models, estimate_text


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_models_flag(parser, "default: those of `all`")
    flags.add_unlabelled_flag(parser)
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options = flags.options(args)
    estimate = estimate_models(
        flags.to_ask(flags.opened_task(args, console), args), args.models, options
    )
    console.result(estimate_text(estimate), estimate.to_json())
    return status.DONE
