"""The one extractor that `run` is given, from the command line or from Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError
from extraction_bench.runs.jobs import Job
from extraction_bench.tasks.document import Document
from extraction_bench.workspace.jobs import (
    Naming,
    Venue,
    command_jobs,
    function_jobs,
    named_jobs,
    predictions_job,
    price_list,
)
from extraction_bench.runs.options import Options
from extraction_bench.workspace.tasks import OpenTask


@dataclass(frozen=True)
class ExtractorChoice:
    model: str | None = None
    predictions: Path | None = None
    command: str | None = None
    function: Callable[[Document], Any] | None = None
    name: str | None = None
    usd_per_1000: float | None = None
    credit: str | None = None

    def __post_init__(self) -> None:
        given = (self.model, self.predictions, self.command, self.function)
        if sum(one is not None for one in given) != 1:
            raise InputError("Give exactly one of a model, predictions, a command or a function.")
        if self.model is None and self.name is None:
            raise InputError("--name is needed too: it is what reports will call this run.")
        if self.model is not None and (self.name, self.usd_per_1000, self.credit) != (None,) * 3:
            raise InputError(
                "--name, --usd-per-1000 and --credit go with --predictions or --command. "
                "For a model, --tag sets a run apart and --price gives its price."
            )

    def jobs(self, opened: OpenTask, options: Options, venue: Venue) -> list[Job]:
        if self.command is None and self.function is None and venue != Venue():
            raise InputError("--timing, --dask and executors go with a command or a function.")
        if self.model is not None:
            return named_jobs(opened, self.model, options, price_list(options))
        naming = Naming(self.name or "", self.usd_per_1000, self.credit)
        if self.predictions is not None:
            return [predictions_job(opened, self.predictions, naming, options)]
        if self.function is not None:
            return function_jobs(opened, self.function, naming, options, venue)
        return command_jobs(opened, self.command or "", naming, options, venue)
