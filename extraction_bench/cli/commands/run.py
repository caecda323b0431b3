"""Run one extractor over a task's documents. The same command resumes it.

Examples:
  bench.py run --model gpt-6-luna --limit 2
  bench.py run --model ollama/qwen3:8b --task my-invoices
  bench.py run --command 'python extract.py {file}' --name pipeline
  bench.py run --predictions answers.csv --name vendor --usd-per-1000 12
"""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Iterator

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.runs.outcome import Outcome
from extraction_bench.workspace.cluster import on_dask
from extraction_bench.workspace.extractor_choice import ExtractorChoice
from extraction_bench.workspace.running import result_of, results_table, run_one


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the extractor")
    one = group.add_mutually_exclusive_group(required=True).add_argument
    one("--model", help="a model (see `models`), or an offline baseline such as rules")
    one("--predictions", type=flags.path, metavar="FILE", help="answers from another tool")
    one("--command", metavar="CMD", help="a program of yours; {file} stands for the document")
    add = group.add_argument
    add("--name", help="a name for the predictions or the command")
    add("--usd-per-1000", type=float, metavar="X", help="their cost per 1,000 documents")
    add("--credit", metavar="TEXT", help="who made them, shown in the report")
    add("--timing", action="store_true", help="one warm-up and three timed runs per document")
    add("--dask", metavar="ADDRESS", help="run the command on this Dask scheduler's workers")
    flags.add_unlabelled_flag(parser)
    flags.add_task_flags(parser)
    flags.add_model_flags(parser)
    flags.add_batch_flags(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    chosen = ExtractorChoice(
        model=args.model,
        predictions=args.predictions,
        command=args.command,
        name=args.name,
        usd_per_1000=args.usd_per_1000,
        credit=args.credit,
        timing=args.timing,
    )
    options = flags.options(args)
    opened = flags.to_ask(flags.opened_task(args, console), args)
    with contextlib.ExitStack() as held:
        if args.dask:
            chosen = held.enter_context(on_dask(chosen, args.dask))
        outcomes = run_one(opened, chosen.jobs(opened, options), options)
    results = [result_of(opened, outcome) for outcome in outcomes]
    console.result(
        "\n".join([results_table(results, outcomes), *_closing(args, console, outcomes)]),
        {
            "task": opened.task.name,
            "split": opened.task.split,
            "runs": [result.to_json() for result in results],
        },
    )
    return status.of_runs(console, outcomes)


def _closing(args: argparse.Namespace, console: Console, outcomes: list[Outcome]) -> Iterator[str]:
    if not any(outcome.worked_on for outcome in outcomes):
        yield "Nothing was left to ask."
    yield f"Records are in {outcomes[0].run.folder}."
    if not any(outcome.why for outcome in outcomes):
        yield f"Next: {console.program} report {flags.task_flags(args)}".rstrip()
