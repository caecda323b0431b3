"""The public functions. They go through the same operations as the commands of the same names."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from extraction_bench.errors import SetupError
from extraction_bench.extracting import extraction
from extraction_bench.extracting.extraction import Extracted
from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.report import Report, plan_report
from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.selection import Selection
from extraction_bench.workspace.estimating import Estimate, estimate_models
from extraction_bench.workspace.extractor_choice import ExtractorChoice
from extraction_bench.workspace.running import RunResult, result_of, run_one
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task

if TYPE_CHECKING:
    from concurrent.futures import Executor

_PathLike = Union[str, "os.PathLike[str]"]
_DEFAULTS = Options()


class Task:
    """A task's selected documents and its workspace. Get one from `load_task`."""

    def __init__(self, opened: OpenTask) -> None:
        self._opened = opened
        self.name: str = opened.task.name
        self.split: str = opened.task.split
        self.fields: tuple[str, ...] = tuple(opened.task.fields)
        self.documents: Sequence[Document] = tuple(opened.task.documents)
        self.folder: Path = opened.workspace.folder

    def __repr__(self) -> str:
        return f"<Task {self.name}, {self.split}: {len(self.documents):,} documents>"


def load_task(
    task: _PathLike | None = None,
    *,
    split: str | None = None,
    limit: int | None = None,
    only: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    out: _PathLike | None = None,
) -> Task:
    """Load a built-in task, a task file or a folder that holds `task.json`."""
    selection = Selection(_names(only), limit, shard)
    name = None if task is None else os.fspath(task)
    return Task(open_task(TaskChoice(name, split, selection, _path(out)), Context()))


def estimate(task: Task, models: Sequence[str] = (), *, options: Options = _DEFAULTS) -> Estimate:
    """What is left to ask of these models, or of the default set, and what it will cost."""
    return estimate_models(task._opened, _names(models), options)


def run(
    task: Task,
    model: str | None = None,
    *,
    function: Callable[[Document], Any] | None = None,
    command: str | None = None,
    predictions: _PathLike | None = None,
    name: str | None = None,
    usd_per_1000: float | None = None,
    executor: Executor | None = None,
    options: Options = _DEFAULTS,
) -> list[RunResult]:
    """Run or resume one extractor, and give a result for each repeat.

    A run that is merely incomplete says so in its result. A bad key or spent credit raises.
    """
    name = name or getattr(function, "__name__", None)
    chosen = ExtractorChoice(
        model, _path(predictions), command, function, name, usd_per_1000, executor=executor
    )
    outcomes = run_one(task._opened, chosen.jobs(task._opened, options), options)
    _raise_setup_problem(outcomes)
    return [result_of(task._opened, outcome) for outcome in outcomes]


def report(
    task: Task,
    *,
    min_score: float | None = None,
    max_p95: float | None = None,
    margin: float | None = None,
    volume: int | None = None,
    corrections: _PathLike | None = None,
    error_cost: float | None = None,
    policy: _PathLike | None = None,
    precision: float | None = None,
) -> Report:
    """Score the workspace's runs, and write the results and the error review."""
    terms = Terms(min_score, max_p95, margin, volume, error_cost, precision)
    return plan_report(task._opened, terms, _path(corrections), policy=_path(policy)).write()


def extract(
    task: Task,
    paths: _PathLike | Sequence[_PathLike],
    to: _PathLike,
    *,
    model: str | None = None,
    second_model: str | None = None,
    function: Callable[[Document], Any] | None = None,
    name: str | None = None,
    precision: float | None = None,
    spot_checks: int | None = None,
    corrections: _PathLike | None = None,
    shard: tuple[int, int] | None = None,
    options: Options = _DEFAULTS,
) -> Extracted:
    """Extract new documents into a file that says which values to check.

    Documents that are left unanswered are counted in the result. A bad key or spent credit raises.
    """
    name = name or getattr(function, "__name__", None)
    request = extraction.ExtractRequest(
        [Path(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)],
        Path(to),
        first=ExtractorChoice(model, function=function, name=name) if model or name else None,
        second=second_model,
        precision=precision,
        spot_checks=spot_checks,
        corrections=_path(corrections),
        selection=Selection(shard=shard),
    )
    result, outcomes = extraction.extract(task._opened, request, options)
    _raise_setup_problem(outcomes)
    return result


def _raise_setup_problem(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.setup:
            raise SetupError(outcome.problem)


def _path(given: _PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
