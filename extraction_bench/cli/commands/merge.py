"""Join the workspaces of shards into one. Merging again changes nothing.

Examples:
  bench.py merge shard-1 shard-2 shard-3 --out merged
  bench.py report --out merged
"""

from __future__ import annotations

import argparse
from typing import Any

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.runs.identity import MODEL
from extraction_bench.runs.merge import merge
from extraction_bench.runs.store import Workspace
from extraction_bench.text import table, usd


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workspaces", type=flags.path, nargs="+", metavar="WORKSPACE...", help="folders with runs/")
    add("--out", type=flags.path, required=True, metavar="DIR", help="the joined workspace")


def execute(args: argparse.Namespace, console: Console) -> int:
    sources = [Workspace(folder.resolve(), console.notice) for folder in args.workspaces]
    runs = [
        {
            "name": run.name,
            "records": records,
            "cost_usd": spend.cost_usd
            if run.identity.kind == MODEL and not spend.unpriced
            else None,
            "unconfirmed_usd": spend.unconfirmed_usd,
            "missing_shards": missing,
        }
        for run, records, spend, missing in merge(
            sources, Workspace(args.out.resolve(), console.notice)
        )
    ]
    console.result(_text(runs), {"out": str(args.out), "runs": runs})
    return status.INCOMPLETE if any(run["missing_shards"] for run in runs) else status.DONE


def _text(runs: list[dict[str, Any]]) -> str:
    rows = [
        [
            run["name"],
            f"{run['records']:,}",
            "-" if run["cost_usd"] is None else usd(run["cost_usd"]),
            usd(run["unconfirmed_usd"]),
            ", ".join(run["missing_shards"]) or "none",
        ]
        for run in runs
    ]
    return table(["run", "records", "cost", "unconfirmed", "missing shards"], rows, left=(0, 4))
