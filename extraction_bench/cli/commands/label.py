"""Draft labels from the models' recorded answers, for you to check. It sends nothing.

Examples:
  bench.py label --task my-invoices
  bench.py label --task my-invoices --limit 50
"""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.review.labelling import LabelDraft, draft_labels


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    draft = draft_labels(flags.opened_task(args, console))
    for notice in draft.notices:
        console.notice(notice)
    console.result(_text(draft, args), draft.to_json())
    return status.DONE


def _text(draft: LabelDraft, args: argparse.Namespace) -> str:
    counts = ", ".join(f"{count:,} {name}" for name, count in draft.cells.items() if count)
    summary = f"{draft.path} is model-labelled by {', '.join(draft.models)}. Cells: {counts}."
    if draft.task_file is None:
        return summary
    steps = [
        "Fill in or correct each `value`, and write yes under `checked`. Only checked rows count."
    ]
    if draft.line:
        steps.append(
            f"Put this line first in {draft.task_file}, and delete any other `labels` entry:\n"
            f"     {draft.line}"
        )
    steps.append(f"Score the recorded answers, at no cost:\n     {_report_command(args)}")
    return "\n".join([summary, "", *(f"{n}. {step}" for n, step in enumerate(steps, 1))])


def _report_command(args: argparse.Namespace) -> str:
    words = ["bench.py", "report"]
    for flag in ("task", "split", "out"):
        if (value := getattr(args, flag)) is not None:
            words += [f"--{flag}", str(value)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
