"""Check the set-up, and send each model one tiny generated document for about a cent in all.

Without keys it checks the rest and sends nothing. --json gives a report with no key and none of
your text, to attach to a bug report.

Examples:
  bench.py doctor
  bench.py doctor --task my-invoices --models gpt-6-luna,claude-haiku-4-5 --ask-keys
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.doctor.findings import doctor_json, doctor_text, passed
from extraction_bench.doctor.machine import machine_checks
from extraction_bench.doctor.models import model_checks
from extraction_bench.workspace.jobs import price_list


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_models_flag(parser, "default: those of `all`")
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    options, context = flags.options(args), flags.context(args, console)
    prices = price_list(options)
    found = [
        *machine_checks(context.environ, prices),
        *model_checks(flags.task_choice(args), context, args.models, options, prices),
    ]
    console.result(doctor_text(found), doctor_json(found))
    return status.DONE if passed(found) else status.BAD_INPUT
