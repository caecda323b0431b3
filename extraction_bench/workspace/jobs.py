"""Turns what the user asked for into jobs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extraction_bench.errors import InputError, did_you_mean
from extraction_bench.extractors.controls import CONTROLS
from extraction_bench.extractors.offline import Rules, predictions_extractor, rules_extractor
from extraction_bench.fields.types import answer_schema
from extraction_bench.files import file_hash
from extraction_bench.providers.model import Model, resolve_model
from extraction_bench.providers.prices import PriceList, load_prices
from extraction_bench.providers.settings import Settings
from extraction_bench.runs.identity import COMMAND, CONTROL, FUNCTION, PREDICTIONS, RULES, Identity
from extraction_bench.runs.jobs import Job, ModelJob, OfflineJob
from extraction_bench.runs.options import Options
from extraction_bench.workspace.tasks import OpenTask

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from extraction_bench.extractors.programs import Program
    from extraction_bench.tasks.document import Document

_HOSTED_WORKERS = 8
# A local server answers one or a few at a time, and queued calls would run out of time.
_LOCAL_WORKERS = 2
_PROGRAM_WORKERS = 4
_DEFAULTS = Options()


@dataclass(frozen=True)
class Naming:
    """What the user says about a run that is no model of ours."""

    name: str
    usd_per_1000: float | None = None
    credit: str | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("--name is empty. Give the name that reports should show.")
        if self.usd_per_1000 is not None and not 0 <= self.usd_per_1000 < float("inf"):
            raise InputError(f"--usd-per-1000 {self.usd_per_1000}: give a number from 0 up.")

    @property
    def details(self) -> dict[str, Any]:
        said = {"usd_per_1000": self.usd_per_1000, "credit": self.credit}
        return {key: value for key, value in said.items() if value is not None}


def price_list(options: Options) -> PriceList:
    return load_prices(None if options.prices is None else Path(options.prices))


def offline_names(opened: OpenTask) -> list[str]:
    """The task's baselines, and the controls where it has evidence and labels."""
    task = opened.task
    return [*opened.suite.baselines, *(CONTROLS if task.evidence and task.labels else ())]


def options_for_model(
    names: Sequence[str], name: str, options: Options, prices: PriceList
) -> Options:
    """One model's options where several are named.

    --price and --base-url are then meant for those that the price file lacks. Given to the others,
    a price would hide their true cost from the cap, and an address would be sent their keys.
    """
    models = set(names) - {RULES}
    if len(models) < 2 or name not in prices.entries:
        return options
    if models - set(prices.entries):
        return replace(options, price=None, base_url=None)
    if options.price is not None:
        raise InputError(
            "--price would replace the listed prices of several models. Name one model, or give "
            "each its price in a --prices file."
        )
    return options


def jobs_of_each(
    opened: OpenTask,
    names: Sequence[str],
    options: Options,
    prices: PriceList,
    offline: Sequence[str] = (),
    smoke_test: bool = False,
) -> tuple[list[list[Job]], list[str]]:
    """The jobs of each name that can run, those of `offline` first, and why the others cannot."""
    chosen, refusals = [], []
    for name in dict.fromkeys([*offline, *names]):
        try:
            chosen.append(
                named_jobs(
                    opened,
                    name,
                    options_for_model(names, name, options, prices),
                    prices,
                    smoke_test,
                )
            )
        except InputError as error:
            refusals.append(str(error))
    return chosen, list(dict.fromkeys(refusals))


def named_jobs(
    opened: OpenTask, name: str, options: Options, prices: PriceList, smoke_test: bool = False
) -> list[Job]:
    """The jobs for `--model NAME`: a baseline, a control, or a model once for each repeat."""
    offline = offline_names(opened)
    if name in opened.suite.baselines:
        return [rules_job(opened, name, opened.suite.baselines[name], options.tag)]
    if name in offline:
        return [rules_job(opened, name, CONTROLS[name](opened.task), options.tag, CONTROL)]
    if name in CONTROLS:
        raise InputError(f'{name} needs a task with labels and "evidence": true.')
    if name == RULES or (did_you_mean(name, offline) and not options.base_url and "/" not in name):
        raise InputError(
            f"{opened.task.name} has no offline extractor {name!r}.{did_you_mean(name, offline)} "
            "To score a program of your own, use --command."
        )
    job = model_job(opened, name, options, prices)
    later = range(2, options.repeats + 1)
    return [
        replace(job, smoke_test=True) if smoke_test else job,
        *(replace(job, repeat=n, hints=[*job.hints, f"r{n}"]) for n in later),
    ]


def resolve(opened: OpenTask, name: str, options: Options, prices: PriceList) -> Model:
    settings = Settings(
        options.mechanism,
        options.reasoning,
        options.max_output_tokens,
        options.base_url,
        options.price,
    )
    model = resolve_model(name, settings, prices, opened.context.environ)
    return model.for_schema(answer_schema(opened.task.fields, opened.task.evidence))


def model_job(opened: OpenTask, name: str, options: Options, prices: PriceList) -> ModelJob:
    model = resolve(opened, name, options, prices)
    hints = [
        prefix + str(getattr(options, option))
        for option, prefix in (
            ("mechanism", ""),
            ("reasoning", "reasoning-"),
            ("max_output_tokens", "max"),
            ("recovery", ""),
            ("input", ""),
        )
        if getattr(options, option) != getattr(_DEFAULTS, option)
    ]
    return ModelJob(
        opened.task,
        model,
        options.recovery,
        options.input == "native",
        options.tag,
        workers=options.workers or (_LOCAL_WORKERS if model.provider.free else _HOSTED_WORKERS),
        hints=[*hints, *_hints(opened, options.tag)],
    )


def _hints(opened: OpenTask, tag: str | None) -> list[str]:
    return [word for word in (opened.task.variant, tag) if word]


def rules_job(
    opened: OpenTask, name: str, rules: Rules, tag: str | None = None, kind: str = RULES
) -> OfflineJob:
    task = opened.task
    identity = Identity.of(task, kind, name, tag=tag)
    extractor = rules_extractor(task.fields, rules)
    return OfflineJob(task, identity, extractor, {"usd_per_1000": 0.0}, hints=_hints(opened, tag))


def predictions_job(opened: OpenTask, path: Path, naming: Naming, options: Options) -> OfflineJob:
    if options.repeats > 1:
        raise InputError("--repeats does not apply to a predictions file, which cannot vary.")
    task = opened.task
    predictions = opened.suite.read_predictions(path, opened.suite.task)
    for notice in predictions.notices:
        opened.context.monitor.notice(notice)
    return OfflineJob(
        task,
        Identity.of(task, PREDICTIONS, naming.name, tag=options.tag),
        predictions_extractor(task.fields, predictions.answers),
        {**naming.details, "baseline": naming.name in opened.suite.baselines},
        hints=_hints(opened, options.tag),
    )


@dataclass(frozen=True)
class Venue:
    """Where and how a user's program runs."""

    timing: bool = False
    executor: Executor | None = None
    slots: int | None = None  # how many jobs the executor can run at once


def command_jobs(
    opened: OpenTask, line: str, naming: Naming, options: Options, venue: Venue
) -> list[Job]:
    import shlex
    import shutil

    from extraction_bench.extractors.fingerprints import command_fingerprint
    from extraction_bench.extractors.programs import Command

    command = Command.parse(line, options.timeout)
    # A cluster's workers may have a program that this machine lacks.
    here = venue.executor is None or shutil.which(command.arguments[0])
    executable = command.executable() if here else None
    code = command_fingerprint(executable, command.arguments[1:])
    shown = opened.context.key_hider()(shlex.join(command.arguments))
    identity = Identity.of(opened.task, COMMAND, naming.name, command=shown, code=code)
    details = {
        **naming.details,
        "command": shown,
        "executable_sha256": executable and file_hash(executable),
    }
    return _program_jobs(opened, command, identity, details, options, venue)


def function_jobs(
    opened: OpenTask,
    function: Callable[[Document], Any],
    naming: Naming,
    options: Options,
    venue: Venue,
) -> list[Job]:
    from extraction_bench.extractors.fingerprints import function_fingerprint
    from extraction_bench.extractors.programs import Function

    program = Function(function)
    identity = Identity.of(opened.task, FUNCTION, naming.name, code=function_fingerprint(function))
    # A function need not be safe between threads unless the user says so.
    options = replace(options, workers=options.workers or (None if venue.executor else 1))
    return _program_jobs(opened, program, identity, naming.details, options, venue)


def _program_jobs(
    opened: OpenTask,
    program: Program,
    identity: Identity,
    details: Mapping[str, Any],
    options: Options,
    venue: Venue,
) -> list[Job]:
    import platform

    from extraction_bench.extractors.programs import ProgramExtractor

    hide_keys = opened.context.key_hider()
    extractor = ProgramExtractor(opened.task, program, hide_keys, venue.timing, venue.executor)
    workers = options.workers or venue.slots or min(_PROGRAM_WORKERS, os.cpu_count() or 1)
    hints: Sequence[str] = [*["timing"] * venue.timing, *_hints(opened, options.tag)]
    return [
        OfflineJob(
            opened.task,
            replace(identity, timing=venue.timing, tag=options.tag, repeat=repeat),
            extractor,
            {**details, "platform": platform.platform()},
            resumes=True,
            workers=1 if venue.timing else workers,
            hints=hints if repeat == 1 else [*hints, f"r{repeat}"],
        )
        for repeat in range(1, options.repeats + 1)
    ]
