"""What `check` and `compare` share: their flags, and a verdict in every form that CI reads."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError, raise_problems
from extraction_bench.files import cannot_write

if TYPE_CHECKING:
    from extraction_bench.gates.run_finder import RunFinder
    from extraction_bench.gates.verdict import Verdict

RUN_HELP = "a run's name or folder, a model's name, or a snapshot"
# For each flag: how its file is opened, the names that an existing one may have, and its start.
_FILES = {
    "junit": ("wb", re.compile(".*"), re.compile(rb"(<\?xml[^>]*>)?\s*<testsuite")),
    "summary": ("ab", re.compile(r"|\.(md|markdown|txt|log)"), re.compile(rb'(?!\W*\{\W*")')),
}


def add_gate_flags(command: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the gate").add_argument
    add("--policy", type=flags.path, metavar="FILE", help="floors, allowed drops and bounds (JSON)")
    add("--junit", type=flags.path, metavar="FILE", help="write the verdict as JUnit XML")
    add("--summary", type=flags.path, metavar="FILE", help="append the verdict as Markdown")
    flags.add_task_flags(parser)
    parser.set_defaults(on_usage_error=partial(_on_usage_error, command))


def _on_usage_error(command: str, arguments: Sequence[str], message: str) -> None:
    """A mistyped flag must not leave an earlier pass in the JUnit file for CI to show."""
    words = [part for word in arguments for part in word.split("=", word[:2] == "--")]
    for flag, name in zip(words, words[1:]):
        if flag == "--junit" and name and not name.startswith("-"):
            _write_no_verdict(command, message, {"junit": flags.path(name)}, ())


def run_finder(args: argparse.Namespace, console: Console) -> RunFinder:
    from extraction_bench.gates.run_finder import RunFinder

    return RunFinder(flags.task_choice(args), flags.context(args, console))


def run_gate(
    command: str,
    args: argparse.Namespace,
    console: Console,
    runs: Sequence[str],
    judge: Callable[[RunFinder], Verdict],
) -> int:
    from extraction_bench.gates import junit, output

    outputs = {flag: path for flag in _FILES if (path := getattr(args, flag))}
    inputs = [flags.path(name) for name in runs] + ([args.policy] if args.policy else [])
    try:
        if len({os.path.realpath(path) for path in outputs.values()}) < len(outputs):
            del outputs["summary"]
            raise InputError("--junit and --summary name one file. Give each its own.")
        finder = run_finder(args, console)
        try:
            verdict = judge(finder)
        finally:
            inputs += finder.task_files()
        raise_problems(_set_aside(outputs, inputs))
    except BaseException as error:  # a cancelled job has no verdict either
        for problem in _write_no_verdict(command, str(error) or "Interrupted.", outputs, inputs):
            console.notice(f"error: {problem}")
        raise
    _write(outputs, junit.junit_xml(command, verdict), output.summary_markdown(verdict))
    console.result(output.terminal_text(verdict), verdict.to_json())
    return status.DONE if verdict.accepted else status.REFUSED


def _write_no_verdict(
    command: str, message: str, outputs: dict[str, Path], inputs: Sequence[Path]
) -> list[str]:
    """Returns why any output was left alone."""
    from extraction_bench.gates import junit, output

    problems = _set_aside(outputs, inputs)
    message = "\n".join([message, *problems])
    _write(outputs, junit.error_xml(command, message), output.error_markdown(message))
    return problems


def _set_aside(outputs: dict[str, Path], inputs: Sequence[Path]) -> list[str]:
    """Remove each output that would spoil a file of another kind, and say why."""
    spoiling = [flag for flag, path in outputs.items() if _would_spoil(flag, path, inputs)]
    return [
        f"--{flag} {outputs.pop(flag)}: this is an input or another kind of file, so it is left "
        "alone. Name another file."
        for flag in spoiling
    ]


def _would_spoil(flag: str, path: Path, inputs: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(path))
    if any(os.path.isfile(folder / "run.json") for folder in list(real.parents)[:2]):
        return True
    if not os.path.isfile(path) or not path.stat().st_size:
        return os.path.isdir(path)
    if any(os.path.exists(other) and path.samefile(other) for other in inputs):
        return True
    _, suffixes, start = _FILES[flag]
    with path.open("rb") as file:
        return not (suffixes.fullmatch(real.suffix.lower()) and start.match(file.read(200)))


def _write(outputs: dict[str, Path], junit: str, summary: str) -> None:
    for flag, path in outputs.items():
        # A blank line parts a summary from what an earlier step left there.
        text = junit if flag == "junit" else f"\n{summary}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(_FILES[flag][0]) as file:
                file.write(text.encode("utf-8"))
        except OSError as error:
            raise cannot_write(path, error) from error
