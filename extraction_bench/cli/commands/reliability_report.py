"""Write reliability-results.md from the study's local runs. It needs no key and sends nothing.

Examples:
  reliability.py report
  reliability.py report --task my-invoices --json
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError
from extraction_bench.study.output import results_text
from extraction_bench.study.running import report_study

add_flags = flags.add_task_flags


def execute(args: argparse.Namespace, console: Console) -> int:
    opened = flags.opened_task(args, console)
    written = report_study(opened)
    if written is None:
        raise InputError(
            f"{opened.workspace.folder / 'runs'} holds no reliability study of {opened.task.name}, "
            f"{opened.task.split} with its present prompt and fields. Start one with "
            "`reliability.py run`, or name its workspace with --out."
        )
    found, path = written
    console.result(results_text(found, path), found.to_json())
    return status.DONE
