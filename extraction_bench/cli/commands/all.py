"""Run the offline baselines and every default model that has a key, then write the report.

Each model starts with a smoke test on two documents. Providers run in parallel, under one cap.

Examples:
  bench.py all --ask-keys
  bench.py all --task my-invoices --models gpt-6-luna,deepseek-flash --max-usd 2
"""

from __future__ import annotations

import argparse
from dataclasses import replace

from extraction_bench.cli import flags, status
from extraction_bench.cli.commands.report import add_report_flags, prepare, show
from extraction_bench.cli.console import Console
from extraction_bench.race.racing import race
from extraction_bench.workspace.judging import run_and_judge
from extraction_bench.workspace.running import lineup


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_models_flag(parser, "in place of the default set")
    parser.add_argument(
        "--race", action="store_true", help="ask in rounds, and drop runs that cannot be the choice"
    )
    flags.add_unlabelled_flag(parser)
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)
    add_report_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options = flags.options(args)
    opened = flags.opened_task(args, console)
    report = prepare(opened, args)
    opened = flags.to_ask(opened, args)
    jobs, problems = lineup(opened, args.models, options)
    if args.race:
        outcomes = race(replace(report, opened=opened), jobs, options)
    else:
        corrected = report.corrections.task if report.corrections else None
        outcomes = run_and_judge(opened, jobs, options, problems, corrected)
    show(report, console)
    return status.of_runs(console, outcomes, problems)
