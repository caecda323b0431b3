"""List the study's cells and the cost of what is left. It needs no key and sends nothing.

Examples:
  reliability.py plan
  reliability.py plan --task my-invoices --models gpt-6-luna,deepseek-flash
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.runs.options import Options
from extraction_bench.study.design import StudyDesign, design
from extraction_bench.study.output import plan_text
from extraction_bench.study.plan import DEFAULT_MAX_USD, StudyState
from extraction_bench.workspace.tasks import OpenTask


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the study")
    flags.add_models_flag(group, "default: one inexpensive model per provider")
    add = group.add_argument
    add("--extended", action="store_true", help="add the larger models")
    add("--no-burst", action="store_true", help="leave out the run with all documents at once")
    flags.add_task_flags(parser)
    flags.add_model_flags(parser, DEFAULT_MAX_USD)


def designed(args: argparse.Namespace, console: Console) -> tuple[OpenTask, StudyDesign, Options]:
    options = flags.options(args)
    opened = flags.opened_task(args, console)
    return opened, design(opened, options, args.models, args.extended, not args.no_burst), options


def execute(args: argparse.Namespace, console: Console) -> int:
    opened, study, options = designed(args, console)
    plan = StudyState(opened, study).plan(options.max_usd)
    console.result(plan_text(plan), plan.to_json())
    return status.DONE
