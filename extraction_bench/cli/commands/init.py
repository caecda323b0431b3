"""Draft a task.json from a folder of your documents and labels. It never overwrites one.

Examples:
  bench.py init my-invoices
  bench.py init my-contracts --schema contract.schema.json
"""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.init.draft import draft_task


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=flags.path, nargs="?", default=Path(), metavar="DIR", help="default: here"
    )
    parser.add_argument(
        "--schema", type=flags.path, metavar="FILE", help="take the fields from a JSON Schema"
    )


def execute(args: argparse.Namespace, console: Console) -> int:
    draft = draft_task(args.folder, args.schema)
    unsure = [*draft.unsure, *(draft.task.notices if draft.task else ())]
    next_command = f"{console.program} estimate --task {shlex.quote(str(args.folder))}"
    parts = ["\n  ".join([f"Wrote {draft.path}:", *draft.inferred])]
    if unsure:
        parts.append("\n  - ".join(["To check:", *unsure]))
    if draft.problems:
        parts.append(f"To put right before it can run:\n{draft.problems}")
    parts.append(
        f'Give each field a "description" if its name is not enough. Next:\n  {next_command}'
    )
    console.result(
        "\n\n".join(parts),
        {
            "path": str(draft.path),
            "task": draft.spec,
            "unsure": unsure,
            "problems": draft.problems or None,
            "next": next_command,
        },
    )
    return status.DONE
