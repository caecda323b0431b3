"""Run the offline baselines and every default model that has a key, then write the report.

Each model starts with a smoke test on two documents. Providers run in parallel, under one cap.

Examples:
  bench.py all --ask-keys
  bench.py all --task my-invoices --models gpt-6-luna,deepseek-flash --max-usd 2
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.commands.report import add_report_flags, prepare
from extraction_bench.cli.console import Console
from extraction_bench.workspace.running import lineup, run_jobs


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", "--model", type=flags.names, metavar="A,B", help="in place of the default set"
    )
    flags.add_unlabelled_flag(parser)
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)
    add_report_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options = flags.options(args)
    opened = flags.opened_task(args, console)
    show_report = prepare(opened, args, console)  # its flags are checked before spending
    opened = flags.to_ask(opened, args)
    jobs, problems = lineup(opened, args.models, options)
    outcomes = run_jobs(opened, jobs, options)
    show_report()
    return status.of_runs(console, outcomes, problems)
