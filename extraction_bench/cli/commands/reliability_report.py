"""Write reliability-results.md from the study's local runs. It needs no key and sends nothing.

Examples:
  reliability.py report
  reliability.py report --task my-invoices --json
"""

from __future__ import annotations

import argparse
from pathlib import Path

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError
from extraction_bench.study import advice_text as advice
from extraction_bench.study.findings import Findings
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
    show(console, *written)
    return status.DONE


def show(console: Console, found: Findings, path: Path) -> None:
    lines = [advice.scope(found)]
    for model in found.models:
        lines += ["", f"{advice.model_name(model)}: {advice.flags(model)}".rstrip()]
        lines += [f"  {reason}" for reason in advice.reasons(model, found)]
    console.result("\n".join([*lines, "", f"The report is {path}."]), found.to_json())
