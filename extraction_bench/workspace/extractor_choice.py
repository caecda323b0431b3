"""The one extractor that `run` is given, from the command line or from Python."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extraction_bench.errors import InputError, option
from extraction_bench.extractors.fingerprints import command_fingerprints, function_fingerprint
from extraction_bench.extractors.offline import predictions_extractor
from extraction_bench.files import file_hash
from extraction_bench.runs.identity import COMMAND, FUNCTION, PREDICTIONS, Identity
from extraction_bench.runs.jobs import Job, OfflineJob
from extraction_bench.runs.options import Options
from extraction_bench.tasks.document import Document
from extraction_bench.workspace.command_files import with_named_files
from extraction_bench.workspace.jobs import name_hints, named_jobs, price_list
from extraction_bench.workspace.tasks import OpenTask

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from extraction_bench.extractors.programs import Program

_PROGRAM_WORKERS = 4


@dataclass(frozen=True)
class ExtractorChoice:
    model: str | None = None
    predictions: Path | None = None
    command: str | None = None
    function: Callable[[Document], Any] | None = None
    name: str | None = None
    usd_per_1000: float | None = None
    credit: str | None = None
    timing: bool = False
    executor: Executor | None = None
    slots: int | None = None  # how many documents the executor can take at once

    def __post_init__(self) -> None:
        given = (self.model, self.predictions, self.command, self.function)
        name, price = option("name"), self.usd_per_1000
        if sum(one is not None for one in given) != 1:
            raise InputError("Give exactly one of a model, predictions, a command or a function.")
        if self.model is None and self.name is None:
            raise InputError(f"{name} is needed too: it is what reports will call this run.")
        if self.model is not None and (self.name, price, self.credit) != (None,) * 3:
            raise InputError(
                f"{name}, {option('usd_per_1000')} and {option('credit')} go with "
                f"{option('predictions')} or {option('command')}. For a model, {option('tag')} "
                f"sets a run apart and {option('price')} gives its price."
            )
        if self.name is not None and not self.name.strip():
            raise InputError(f"{name} is empty. Give the name that reports should show.")
        if price is not None and not 0 <= price < float("inf"):
            raise InputError(f"{option('usd_per_1000', price)}: give a number from 0 up.")

    def jobs(self, opened: OpenTask, options: Options) -> list[Job]:
        if self.model is None and (options.prompts or options.temperature is not None):
            raise InputError(f"{option('prompts')} and {option('temperature')} go with a model.")
        if self.model is None and options.chunk_tokens:
            raise InputError(f"{option('chunk_tokens')} goes with a model.")
        if self.function is not None:
            return self._function_jobs(opened, self.function, options)
        if self.command is not None:
            return self._command_jobs(opened, self.command, options)
        if self.timing or self.executor is not None:
            raise InputError(
                f"{option('timing')}, {option('dask')} and executors go with a command or a "
                "function."
            )
        if self.predictions is not None:
            return [self._predictions_job(opened, self.predictions, options)]
        return named_jobs(opened, self.model or "", options, price_list(options))

    @property
    def _details(self) -> dict[str, Any]:
        said = {"usd_per_1000": self.usd_per_1000, "credit": self.credit}
        return {key: value for key, value in said.items() if value is not None}

    def _predictions_job(self, opened: OpenTask, path: Path, options: Options) -> Job:
        if options.repeats > 1:
            raise InputError(
                f"{option('repeats')} does not apply to a predictions file, which cannot vary."
            )
        task = opened.task
        predictions = opened.suite.read_predictions(path, opened.suite.task)
        for notice in predictions.notices:
            opened.context.monitor.notice(notice)
        return OfflineJob(
            task,
            Identity.of(task, PREDICTIONS, self.name or "", tag=options.tag),
            predictions_extractor(task.fields, predictions.answers),
            {**self._details, "baseline": self.name in opened.suite.baselines},
            hints=name_hints(opened, options.tag),
        )

    def _command_jobs(self, opened: OpenTask, line: str, options: Options) -> list[Job]:

        from extraction_bench.extractors.programs import Command

        command = Command.parse(line, options.timeout)
        # A cluster's workers may have a program that this machine lacks.
        here = self.executor is None or shutil.which(command.arguments[0])
        executable = command.executable() if here else None
        code, exact = command_fingerprints(executable, command.arguments[1:])
        if any(run.identity.code == exact for run in opened.workspace.runs()):
            code = exact
        shown = opened.context.key_hider()(shlex.join(command.arguments))
        identity = Identity.of(opened.task, COMMAND, self.name or "", command=shown, code=code)
        details = {"command": shown, "executable_sha256": executable and file_hash(executable)}
        jobs = self._program_jobs(opened, command, identity, details, options)
        return [with_named_files(job, command.arguments[1:], opened.workspace) for job in jobs]

    def _function_jobs(
        self, opened: OpenTask, function: Callable[[Document], Any], options: Options
    ) -> list[Job]:
        from extraction_bench.extractors.programs import Function

        code = function_fingerprint(function)
        identity = Identity.of(opened.task, FUNCTION, self.name or "", code=code)
        # A function need not be safe between threads unless the user says so.
        options = replace(options, workers=options.workers or (None if self.executor else 1))
        return [*self._program_jobs(opened, Function(function), identity, {}, options)]

    def _program_jobs(
        self,
        opened: OpenTask,
        program: Program,
        identity: Identity,
        details: Mapping[str, Any],
        options: Options,
    ) -> list[OfflineJob]:

        from extraction_bench.extractors.programs import ProgramExtractor

        hide_keys = opened.context.key_hider()
        extractor = ProgramExtractor(opened.task, program, hide_keys, self.timing, self.executor)
        workers = options.workers or self.slots or min(_PROGRAM_WORKERS, os.cpu_count() or 1)
        hints = name_hints(opened, options.tag)
        if self.timing:
            hints, workers = ["timing", *hints], 1
        return [
            OfflineJob(
                opened.task,
                replace(identity, timing=self.timing, tag=options.tag, repeat=repeat),
                extractor,
                {**self._details, **details, "platform": platform.platform()},
                resumes=True,
                workers=workers,
                hints=hints if repeat == 1 else [*hints, f"r{repeat}"],
            )
            for repeat in range(1, options.repeats + 1)
        ]
