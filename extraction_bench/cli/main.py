"""Both programs' entry points. Only the module of the named command is imported."""

from __future__ import annotations

import argparse
import contextlib
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn

from extraction_bench import __version__
from extraction_bench.cli import status
from extraction_bench.cli.commands import BENCH_COMMANDS, RELIABILITY_COMMANDS
from extraction_bench.cli.console import Console
from extraction_bench.errors import BenchError, InputError, did_you_mean, options_as_flags

# Labels and tallies are many small objects that all stay; the default of 700 keeps rescanning them.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class _Program(NamedTuple):
    about: str
    groups: Mapping[str, Mapping[str, str]]
    module_prefix: str
    examples: Sequence[str]

    @property
    def commands(self) -> list[str]:
        return [command for group in self.groups.values() for command in group]


BENCH = _Program(
    "Which model is accurate enough on your documents, how does it fail, what does it cost,\n"
    "and did the last change make it worse?",
    BENCH_COMMANDS,
    "",
    ("demo", "init my-invoices", "all --task my-invoices --ask-keys", "run --help"),
)
RELIABILITY = _Program(
    "How do models fail on a task, and which mechanism and recovery policy should you use?",
    RELIABILITY_COMMANDS,
    "reliability_",
    ("plan", "run --ask-keys", "report"),
)


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee `{self.prog} --help`.")


def bench(arguments: Sequence[str] | None = None) -> int:
    return _main(BENCH, arguments)


def reliability(arguments: Sequence[str] | None = None) -> int:
    return _main(RELIABILITY, arguments)


def single_file() -> None:
    """`bench.pyz` is both programs: `bench.pyz reliability plan` reaches the second."""
    if sys.argv[1:2] == ["reliability"]:
        sys.argv[:2] = [f"{sys.argv[0]} reliability"]
        sys.exit(reliability())
    sys.exit(bench())


def _main(program: _Program, given: Sequence[str] | None) -> int:
    arguments = list(sys.argv[1:] if given is None else given)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # CI systems cancel with SIGTERM, and a closed terminal sends SIGHUP. Both act as Ctrl-C does.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is signal.SIG_DFL:
            with contextlib.suppress(ValueError):  # only the main thread may
                signal.signal(number, signal.default_int_handler)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    console = Console(as_json="--json" in arguments)
    try:
        with options_as_flags():
            outcome = _dispatch(program, arguments, console)
        if console.lost_output:
            console.notice(f"error: cannot write the output: {console.lost_output}.")
            return outcome or status.BAD_INPUT
        return outcome
    except KeyboardInterrupt:
        _exit_interrupted(console)
    except Exception as error:
        if "--debug" in arguments:
            raise
        message = _explain(error)
        console.notice(f"error: {message}")
        if console.as_json:
            console.result("", {"error": message})
        return status.BAD_INPUT


def _explain(error: Exception) -> str:
    if isinstance(error, BenchError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return (
        f"{type(error).__name__}: {error}\nThis is a bug in extraction-bench. Paid answers are "
        "kept. Run the command again with --debug and report what it prints."
    )


def _exit_interrupted(console: Console) -> NoReturn:
    """Exit without joining threads: after a second Ctrl-C, requests are still in flight."""
    try:
        if processes := sys.modules.get("extraction_bench.extractors.process"):
            processes.end_all_processes()
        console.notice("Interrupted. Every answer received is kept; the same command resumes.")
        if console.as_json:
            console.result("", {"error": "interrupted"})
    finally:
        os._exit(status.INTERRUPTED)


def _dispatch(program: _Program, arguments: list[str], console: Console) -> int:
    name = os.path.basename(sys.argv[0])
    while arguments[:1] in (["--debug"], ["--json"]) and set(arguments) - {"--debug", "--json"}:
        arguments = [*arguments[1:], arguments[0]]
    command = arguments[0] if arguments else "--help"
    if command in ("-h", "--help", "help", "--version"):
        console.say(
            f"extraction-bench {__version__}" if command == "--version" else _help(program, name)
        )
        return status.DONE
    parser = command_parser(program, command)
    try:
        args = _parse(parser, arguments[1:])
    except InputError as error:
        if on_usage_error := parser.get_default("on_usage_error"):
            on_usage_error(arguments, str(error))
        raise
    if getattr(args, "simulate", False):
        from extraction_bench.cli.flags import simulation

        with simulation(args):
            return int(args.execute(args, console))
    return int(args.execute(args, console))


def command_parser(program: _Program, command: str) -> argparse.ArgumentParser:
    name = os.path.basename(sys.argv[0])
    if command not in program.commands:
        raise InputError(
            f"there is no command {command!r}.{did_you_mean(command, program.commands)} The "
            f"command comes first; see `{name} --help`."
        )
    module = importlib.import_module(f"{__package__}.commands.{program.module_prefix}{command}")
    about, _, examples = (module.__doc__ or "").partition("Examples:")
    parser = _ArgumentParser(
        prog=f"{name} {command}",
        usage=argparse.SUPPRESS,
        description=about.strip(),
        epilog=f"examples:{examples}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document on stdout")
    parser.add_argument("--debug", action="store_true", help="show a traceback on an error")
    module.add_flags(parser)
    positionals = [str(a.metavar or a.dest) for a in parser._actions if not a.option_strings]
    parser.usage = " ".join(["%(prog)s", *positionals, "[flags]"])
    parser.set_defaults(execute=module.execute)
    return parser


def _parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    args, unknown = parser.parse_known_args(arguments)
    if unknown:
        flags = [flag for action in parser._actions for flag in action.option_strings]
        word = unknown[0].partition("=")[0]
        parser.error(f"{word} is not understood here.{did_you_mean(word, flags)}")
    return args


def _help(program: _Program, name: str) -> str:
    lines = [f"usage: {name} COMMAND [flags]", "", program.about]
    for heading, group in program.groups.items():
        lines += ["", f"{heading}:", *(f"  {it:<10}{about}" for it, about in group.items())]
    return "\n".join([*lines, "", "examples:", *(f"  {name} {it}" for it in program.examples)])
