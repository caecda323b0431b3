"""Join the workspaces of shards into one. Merging again changes nothing.

Examples:
  bench.py merge shard-1 shard-2 shard-3 --out merged
  bench.py report --out merged
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.runs.merge import merge, merge_table
from extraction_bench.runs.store import Workspace


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workspaces", type=flags.path, nargs="+", metavar="WORKSPACE...", help="folders with runs/")
    add("--out", type=flags.path, required=True, metavar="DIR", help="the joined workspace")


def execute(args: argparse.Namespace, console: Console) -> int:
    sources = [Workspace(folder.resolve(), console.notice) for folder in args.workspaces]
    runs = merge(sources, Workspace(args.out.resolve(), console.notice))
    document = {"out": str(args.out), "runs": [run.to_json() for run in runs]}
    console.result(merge_table(runs), document)
    return status.INCOMPLETE if any(run.missing_shards for run in runs) else status.DONE
