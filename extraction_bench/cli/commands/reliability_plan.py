"""List the study's cells and what is left of them will cost. It needs no key and sends nothing.

Examples:
  reliability.py plan
  reliability.py plan --task my-invoices --models gpt-6-luna,deepseek-flash
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.runs.options import Options
from extraction_bench.study.design import Design, design
from extraction_bench.study.plan import DEFAULT_MAX_USD, Standing, StudyPlan
from extraction_bench.study.runs import BURST
from extraction_bench.text import table, usd
from extraction_bench.workspace.estimating import cap_verdict
from extraction_bench.workspace.tasks import OpenTask


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the study").add_argument
    add(
        "--models",
        "--model",
        type=flags.names,
        metavar="A,B",
        help="default: one inexpensive model per provider",
    )
    add("--extended", action="store_true", help="add the larger models")
    add("--no-burst", action="store_true", help="leave out the run with all documents at once")
    flags.add_task_flags(parser)
    flags.add_model_flags(parser, DEFAULT_MAX_USD)


def designed(args: argparse.Namespace, console: Console) -> tuple[OpenTask, Design, Options]:
    options = flags.options(args)
    opened = flags.opened_task(args, console)
    return opened, design(opened, options, args.models, args.extended, not args.no_burst), options


def execute(args: argparse.Namespace, console: Console) -> int:
    opened, study, options = designed(args, console)
    plan = Standing(opened, study).plan(options.max_usd)
    console.result(_text(plan), plan.to_json())
    return status.DONE


def _text(plan: StudyPlan) -> str:
    rows = [
        [
            row.model + (" (simulated)" if row.simulated else ""),
            row.mechanism,
            row.reasoning or "not set",
            row.part + (" (refused by the API)" if row.refusal else ""),
            f"{row.left:,}",
            usd(row.expected_usd),
        ]
        for row in plan.cells
    ]
    sums = {"recovery trials": plan.trials_usd, "total": plan.expected_usd}
    rows += [[name, "", "", "", "", usd(amount)] for name, amount in sums.items()]
    header = ["model", "mechanism", "reasoning", "run", "left", "expected"]
    return "\n".join(
        [
            f"{plan.task}, {plan.split}: {plan.documents:,} documents",
            "",
            table(header, rows, left=(0, 1, 2, 3)),
            "",
            *(f"Never sent: {refused['reason']}" for refused in plan.never_sent),
            _verdict(plan),
        ]
    )


def _verdict(plan: StudyPlan) -> str:
    lead = f"With {usd(plan.spent_usd)} spent so far, the study" if plan.spent_usd else "The study"
    verdict = cap_verdict(lead, plan.expected_usd, plan.max_usd, plan.fits, plan.sufficient_max_usd)
    bursts = any(row.part == BURST and row.left for row in plan.cells)
    if not (bursts and plan.fits) or plan.max_usd is None or plan.expected_usd is None:
        return verdict
    if plan.full_burst_max_usd <= plan.max_usd:
        return verdict
    return (
        f"{verdict} The cap reserves each call's worst case, so it may hold a burst back;\n"
        f"--max-usd {plan.full_burst_max_usd:.2f} lets all of it out at once, at the same "
        "expected cost."
    )
