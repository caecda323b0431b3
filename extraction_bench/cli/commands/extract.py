"""Extract new, unlabelled documents into a file that says which values to check.

It sends the request that was benchmarked, to the recommended model unless you name one. The same
command resumes, and pays only for files that are new.

Examples:
  bench.py extract inbox/ --task my-invoices --to march.xlsx
  bench.py extract inbox/ --to march.csv --precision 0.95
  bench.py extract inbox/ --to march.jsonl --model gpt-6-luna --second-model deepseek-flash
  bench.py extract --checked march.xlsx
"""

from __future__ import annotations

import argparse
from dataclasses import replace

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError
from extraction_bench.tasks.selection import Selection


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=flags.path, metavar="PATH", help="new documents")
    one = parser.add_mutually_exclusive_group(required=True).add_argument
    one("--to", type=flags.path, metavar="FILE", help="the output: .csv, .xlsx or .jsonl")
    one("--checked", type=flags.path, metavar="FILE", help="read an output file back, once checked")

    group = parser.add_argument_group("the extractor (default: the recommended one)")
    one = group.add_mutually_exclusive_group().add_argument
    one("--model", help="a model, or the name of one of its runs")
    one("--command", metavar="CMD", help="a program of yours, as for `run`")
    one("--predictions", type=flags.path, metavar="FILE", help="another tool's answers")
    group.add_argument("--name", help="the name under which that program or tool was benchmarked")

    add = parser.add_argument_group("what to check").add_argument
    add("--second-model", metavar="MODEL", help="ask this model too, and flag where they differ")
    add("--precision", type=float, metavar="P", help="flag by a tested review plan, such as 0.95")
    add("--corrections", type=flags.path, metavar="FILE", help="choose and plan with these")
    add("--spot-checks", type=int, metavar="N", help="accepted rows to sample (default: a tenth)")
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    from extraction_bench.extracting.checked import read_checked
    from extraction_bench.extracting.extraction import ExtractRequest, extract
    from extraction_bench.workspace.extractor_choice import ExtractorChoice
    from extraction_bench.workspace.tasks import open_task

    # --limit, --only and --shard choose among the new documents.
    choice = flags.task_choice(args)
    opened = open_task(replace(choice, selection=Selection()), flags.context(args, console))
    if args.checked:
        if args.paths:
            raise InputError("--checked reads a file back and extracts nothing. Leave out PATH.")
        checked = read_checked(opened, args.checked)
        console.result(checked.summary, checked.to_json())
        return status.DONE
    named = {key: getattr(args, key) for key in ("model", "predictions", "command", "name")}
    request = ExtractRequest(
        args.paths,
        args.to,
        first=ExtractorChoice(**named) if any(named.values()) else None,
        second=args.second_model,
        precision=args.precision,
        spot_checks=args.spot_checks,
        corrections=args.corrections,
        selection=choice.selection,
    )
    result, outcomes = extract(opened, request, flags.options(args))
    console.result(result.summary, result.to_json())
    return status.of_runs(console, outcomes)
