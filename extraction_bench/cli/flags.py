"""The flags that several commands share, and what they mean to the API."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extraction_bench.cli.console import Console
from extraction_bench.errors import InputError, flag
from extraction_bench.providers.exchange import MECHANISMS
from extraction_bench.runs.options import INPUTS, POLICIES, Options
from extraction_bench.suites import registry
from extraction_bench.tasks.selection import Selection

if TYPE_CHECKING:
    from extraction_bench.runs.context import Context
    from extraction_bench.workspace.tasks import OpenTask, TaskChoice

_DEFAULTS = Options()


def names(text: str) -> tuple[str, ...]:
    found = tuple(name.strip() for name in text.split(",") if name.strip())
    if not found:
        raise argparse.ArgumentTypeError("give one or more names, separated by commas")
    return found


def path(text: str) -> Path:
    return Path(text).expanduser()


def _shard(text: str) -> tuple[int, int]:
    try:
        index, count = map(int, text.split("/"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N, such as 1/4") from None
    return index, count


def _cap(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text.removeprefix("$"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither dollars nor 'none'") from None


def _price(text: str) -> tuple[float, float]:
    try:
        input_rate, output_rate = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not IN,OUT in dollars per million tokens, such as 0.15,0.60"
        ) from None
    return input_rate, output_rate


def add_task_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which documents").add_argument
    add(
        "--task",
        help=f"a task file, its folder, or one of {', '.join(registry.NAMES)} "
        f"(default: ./task.json, else {registry.DEFAULT})",
    )
    add("--split", help="one of the task's splits (default: its first)")
    add("--limit", type=int, metavar="N", help="only the first N documents")
    add("--only", type=names, default=(), metavar="ID,..", help="only these documents")
    add("--shard", type=_shard, metavar="I/N", help="only part I of N, such as 1/4")
    add("--out", type=path, metavar="DIR", help="the workspace, where runs and reports go")
    add("--prices", type=path, metavar="FILE", help="your prices, added to the bundled ones")
    add("--data", type=path, metavar="FILE", help="a local copy of a built-in task's data")
    command = parser.prog.split()[-1]
    for suite in registry.NAMES:
        for name, declared in registry.flags_of(suite).items():
            keywords = {**declared, "help": f"{suite}: {declared['help']}"}
            if keywords.pop("command", command) == command:
                add(flag(name), **keywords)


def add_models_flag(parser: argparse._ActionsContainer, help: str) -> None:
    parser.add_argument("--models", "--model", type=names, metavar="A,B", help=help)


def add_unlabelled_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unlabelled", action="store_true", help="include the documents that have no labels yet"
    )


def add_model_flags(
    parser: argparse.ArgumentParser, max_usd: float | None = _DEFAULTS.max_usd
) -> None:
    add = parser.add_argument_group("money").add_argument
    add(
        "--max-usd",
        type=_cap,
        default=max_usd,
        metavar="X",
        help="the cap on these runs' total cost, earlier attempts included; 0 spends nothing, "
        "'none' removes it (default: %(default)s)",
    )
    add("--partial", action="store_true", help="start even if the cap will not cover everything")
    add("--price", type=_price, metavar="IN,OUT", help="dollars per million tokens")
    add("--ask-keys", action="store_true", help="prompt for missing API keys")
    add("--simulate", action="store_true", help="ask made-up models, on the files of `demo guide`")

    add = parser.add_argument_group("what is asked (a change starts a new run)").add_argument
    add("--prompts", type=names, metavar="A,B", help="only these of the task's prompts")
    add("--temperature", type=float, metavar="T", help="in place of each prompt's own")
    add("--chunk-tokens", type=int, metavar="N", help="split longer documents and merge answers")
    add("--mechanism", metavar="|".join(MECHANISMS), help="how the answer's shape is enforced")
    add("--recovery", metavar="|".join(POLICIES), help="fixes invalid answers (default: stack)")
    add("--reasoning", metavar="LEVEL", help="off, on, or a level such as low or high")
    limit = f"reasoning included (default: {_DEFAULTS.max_output_tokens})"
    add("--max-output-tokens", type=int, metavar="N", help=limit)
    add("--input", metavar="|".join(INPUTS), help="native sends PDFs and images as files")
    add("--base-url", metavar="URL", help="another endpoint, or any OpenAI-compatible server")
    add("--tag", help="a label that makes this a separate run")
    add("--repeats", type=int, metavar="N", help="make N runs, to see how answers vary")

    add = parser.add_argument_group("how it is sent").add_argument
    add("--workers", type=int, metavar="N", help="parallel calls (default: 8; local presets: 2)")
    add("--timeout", type=float, metavar="S", help="seconds allowed per request (default: 180)")
    add(
        "--max-attempts", type=int, metavar="N", help="attempts after transient errors (default: 5)"
    )
    add("--max-wait", type=float, metavar="S", help="give up after S seconds of 429s (default: 90)")
    add("--rpm", type=float, metavar="N", help="at most N requests a minute, for each model")
    add("--tpm", type=float, metavar="N", help="at most N tokens a minute, for each model")


def add_batch_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("batches (OpenAI and Anthropic)").add_argument
    add("--batch", action="store_true", help="half price; the same command collects it later")
    add("--wait", action="store_true", help="poll until the batches have ended")
    add("--cancel-batch", action="store_true", help="cancel open batches and keep their answers")


def options(args: argparse.Namespace) -> Options:
    given = {
        option.name: value
        for option in dataclasses.fields(Options)
        if (value := getattr(args, option.name, None)) is not None
    }
    return Options(**{**given, "max_usd": getattr(args, "max_usd", _DEFAULTS.max_usd)})


@contextlib.contextmanager
def simulation(args: argparse.Namespace) -> Iterator[None]:
    """While this lasts, `context` and `options` lead to the simulator."""
    from extraction_bench.demo import guide

    if args.base_url or args.prices:
        raise InputError("--simulate has its own address and prices. Drop --base-url and --prices.")
    models = [getattr(args, name, None) for name in ("model", "second_model")]
    models += getattr(args, "models", None) or ()
    with guide.simulation(path(args.task or "."), list(filter(None, models))) as found:
        args.environ, args.prices = found
        yield


def context(args: argparse.Namespace, console: Console) -> Context:
    from extraction_bench.runs.context import Context

    if getattr(args, "simulate", False):
        return Context(console, args.environ)
    return Context(console, ask_key=console.ask_key if getattr(args, "ask_keys", False) else None)


def task_choice(args: argparse.Namespace) -> TaskChoice:
    from extraction_bench.workspace.tasks import TaskChoice

    if args.out is not None and args.out.exists() and not args.out.is_dir():
        raise InputError(f"--out {args.out}: this is a file. Name a folder.")
    selection = Selection(args.only, args.limit, args.shard)
    return TaskChoice(args.task, args.split, selection, args.out, args.data, _suite_flags(args))


def _suite_flags(args: argparse.Namespace) -> tuple[tuple[str, Any], ...]:
    declared = (name for suite in registry.NAMES for name in registry.flags_of(suite))
    return tuple((name, value) for name in declared if (value := getattr(args, name, None)))


def task_flags(args: argparse.Namespace, selection: bool = True) -> str:
    """The flags that chose these documents and this workspace, for another command to repeat."""
    choice = task_choice(args)
    chosen = dataclasses.replace(choice.selection, shard=None) if selection else Selection()
    return dataclasses.replace(choice, selection=chosen).as_flags()


def to_ask(opened: OpenTask, args: argparse.Namespace) -> OpenTask:
    return opened.with_unlabelled() if args.unlabelled else opened


def opened_task(args: argparse.Namespace, console: Console) -> OpenTask:
    from extraction_bench.workspace.tasks import open_task

    return open_task(task_choice(args), context(args, console))
