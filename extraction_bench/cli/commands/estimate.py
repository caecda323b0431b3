"""Estimate what the remaining documents will cost. It needs no key and sends nothing.

Examples:
  bench.py estimate
  bench.py estimate --task my-invoices --models gpt-6-luna,claude-haiku-5-5
  bench.py estimate --model my-model --base-url http://localhost:8000/v1 --price 0.2,0.8
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.cap_verdict import cap_verdict
from extraction_bench.cli.console import Console
from extraction_bench.text import table, usd
from extraction_bench.workspace.estimating import Estimate, estimate_models


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", "--model", type=flags.names, metavar="A,B", help="default: those of `all`"
    )
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options = flags.options(args)
    estimate = estimate_models(flags.opened_task(args, console), args.models, options)
    console.result(_text(estimate), estimate.to_json())
    return status.DONE


def _text(estimate: Estimate) -> str:
    header = [
        "model",
        "left",
        "expected",
        "worst case",
        "per 1,000",
        "in a batch",
        "used",
        "usage",
    ]
    rows = [
        [
            row.model,
            f"{row.left:,}",
            usd(row.expected_usd),
            usd(row.worst_case_usd),
            usd(row.usd_per_1000),
            "-" if row.batch_usd is None else usd(row.batch_usd),
            usd(row.spent_usd + row.unconfirmed_usd),
            f"from {row.based_on_answers:,} answers" if row.based_on_answers else "estimated",
        ]
        for row in estimate.models
    ]
    total = ["total", "", usd(estimate.expected_usd), usd(estimate.worst_case_usd), "", "", "", ""]
    return "\n".join(
        [
            f"{estimate.task}, {estimate.split}: {estimate.documents:,} documents",
            "",
            table(header, [*rows, total], left=(0, 7)),
            "",
            f"List prices of {estimate.prices_date}: peak rates, no cache. The worst case is a "
            "token for every byte,\nthe longest replies and every document asked twice. Spending "
            "stops at the cap whatever happens.",
            cap_verdict("This", estimate),
        ]
    )
