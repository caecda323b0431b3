"""Download a built-in task's pinned files and check their checksums.

Other commands fetch when needed. Files go under $EXTRACTION_BENCH_DATA, or your cache folder.

Examples:
  bench.py fetch
  bench.py fetch --task wcxb --split dev
  bench.py fetch --from /media/usb/kleister-nda
"""

from __future__ import annotations

import argparse
from dataclasses import replace

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.text import plural
from extraction_bench.workspace.tasks import fetch


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", metavar="DIR_OR_URL", help="a folder or mirror that has the files"
    )
    flags.add_task_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    choice = replace(flags.task_choice(args), source=args.source)
    context = flags.context(args, console)
    files = fetch(choice, context)
    text = f"{choice.target} has nothing to fetch."
    if files:
        folder = choice.suite_options(context).store.folder
        text = f"Checksums match for {plural(len(files), 'file')} in {folder}."
    console.result(text, {"task": str(choice.target), "files": [str(file) for file in files]})
    return status.DONE
