"""What `check` and `compare` share: their flags, and how they print a verdict."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console

if TYPE_CHECKING:
    from extraction_bench.gates.run_finder import RunFinder
    from extraction_bench.gates.verdict import Verdict

RUN_HELP = "a run's name or folder, a model's name, or a snapshot"


def add_gate_flags(command: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the gate").add_argument
    add("--policy", type=flags.path, metavar="FILE", help="floors, allowed drops and bounds (JSON)")
    add("--junit", type=flags.path, metavar="FILE", help="write the verdict as JUnit XML")
    add("--summary", type=flags.path, metavar="FILE", help="append the verdict as Markdown")
    flags.add_task_flags(parser)
    parser.set_defaults(on_usage_error=partial(_on_usage_error, command))


def _on_usage_error(command: str, arguments: Sequence[str], message: str) -> None:
    """A mistyped flag must not leave an earlier pass in the JUnit file for CI to show."""
    from extraction_bench.gates.ci_files import CiFiles

    words = [part for word in arguments for part in word.split("=", word[:2] == "--")]
    for flag, name in zip(words, words[1:]):
        if flag == "--junit" and name and not name.startswith("-"):
            CiFiles(command, junit=flags.path(name)).write_no_verdict(message)


def run_finder(args: argparse.Namespace, console: Console) -> RunFinder:
    from extraction_bench.gates.run_finder import RunFinder

    return RunFinder(flags.task_choice(args), flags.context(args, console))


def run_gate(
    command: str,
    args: argparse.Namespace,
    console: Console,
    runs: Sequence[str],
    gate: Callable[[RunFinder], Verdict],
) -> int:
    from extraction_bench.gates.ci_files import CiFiles
    from extraction_bench.gates.output import terminal_text

    inputs = [flags.path(name) for name in runs] + ([args.policy] if args.policy else [])
    files = CiFiles(command, args.junit, args.summary, inputs)
    verdict = files.record(partial(run_finder, args, console), gate, console.notice)
    console.result(terminal_text(verdict), verdict.to_json())
    return status.DONE if verdict.accepted else status.REFUSED
