"""Draft a task.json from a folder of your documents and labels. It never overwrites one.

Examples:
  bench.py init my-invoices
  bench.py init my-contracts --schema contract.schema.json
  bench.py init my-invoices --schema models.py:Invoice
"""

from __future__ import annotations

import argparse
from pathlib import Path

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.init.draft import draft_task


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=flags.path, nargs="?", default=Path(), metavar="DIR", help="default: here"
    )
    parser.add_argument(
        "--schema",
        type=flags.path,
        metavar="FILE",
        help="take the fields from a JSON Schema, or from a Pydantic class as FILE.py:CLASS",
    )
    parser.add_argument(
        "--encoding", metavar="NAME", help="of all text documents and labels, such as cp1250"
    )


def execute(args: argparse.Namespace, console: Console) -> int:
    draft = draft_task(args.folder, args.schema, args.encoding)
    console.result(draft.to_text(console.program), draft.to_json(console.program))
    return status.DONE
