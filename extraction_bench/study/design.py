"""Which cells the reliability study has, for the models and flags that the user gave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from extraction_bench.errors import InputError, raise_problems
from extraction_bench.providers.exchange import MECHANISMS
from extraction_bench.providers.model import Model, RefusedCombinationError
from extraction_bench.providers.prices import PriceList
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.runs.options import Options
from extraction_bench.study.runs import FIRST_ANSWERS, CellJob, Refused
from extraction_bench.workspace.jobs import model_job, options_for_model, price_list
from extraction_bench.workspace.tasks import OpenTask


class Design(NamedTuple):
    cells: Sequence[CellJob]
    refused: Sequence[Refused]
    burst: bool


def design(
    opened: OpenTask,
    options: Options,
    models: Sequence[str] | None = None,
    extended: bool = False,
    burst: bool = True,
) -> Design:
    _check(options, models)
    prices = price_list(options)
    names = [*(models or prices.study), *(prices.study_extended if extended else ())]
    cells: list[CellJob] = []
    refused: list[Refused] = []
    problems = []
    for name in dict.fromkeys(names):
        try:
            its = options_for_model(names, name, options, prices)
            own, turned_down = _model_cells(opened, name, its, prices, name in (models or ()))
        except InputError as error:
            problems.append(str(error))
        else:
            cells += own
            refused += turned_down
    raise_problems(list(dict.fromkeys(problems)))
    return Design(cells, refused, burst)


def _check(options: Options, models: Sequence[str] | None) -> None:
    problems = {
        "--recovery: the study tries every policy. Leave the flag out.": (
            options.recovery != Options().recovery
        ),
        "--repeats: the study makes its own repeats. Leave the flag out.": options.repeats != 1,
        "--base-url needs --models, with the names that the server knows.": (
            options.base_url and not models
        ),
    }
    raise_problems([problem for problem, applies in problems.items() if applies])


def _model_cells(
    opened: OpenTask, name: str, options: Options, prices: PriceList, in_full: bool
) -> tuple[list[CellJob], list[Refused]]:
    def job(mechanism: str | None, reasoning: str | None) -> ModelJob:
        settings = replace(options, mechanism=mechanism, reasoning=reasoning)
        return model_job(opened, name, settings, prices)

    # Raises what is wrong with the model itself, whatever the cell.
    usual = job(None, None).model
    jobs: dict[tuple[str, bytes], ModelJob] = {}
    refused: dict[str, Refused] = {}
    repeated = None
    for combination in _combinations(usual, options, in_full):
        try:
            found = job(*combination)
        except RefusedCombinationError as error:
            refused.setdefault(str(error), Refused(name, *combination, str(error)))
            continue
        request = found.model.encode(found.prompter.template)
        found = jobs.setdefault((request.url, request.body), found)
        if combination == (options.mechanism, options.reasoning):
            repeated = found
    turned_down = list(refused.values())
    return [_cell(job, usual, job is repeated, turned_down) for job in jobs.values()], turned_down


def _combinations(
    usual: Model, options: Options, in_full: bool
) -> Iterator[tuple[str | None, str | None]]:
    """The default cell first. A flag fixes its own part of every cell."""
    yield options.mechanism, options.reasoning
    mechanisms = [options.mechanism] if options.mechanism else list(MECHANISMS)
    if options.reasoning:
        yield from ((mechanism, options.reasoning) for mechanism in mechanisms)
        return
    levels = usual.reasoning_levels
    least = "off" if "off" in levels else next(iter(levels), None)
    on = usual.reasoning if usual.reasoning not in (None, least) else None
    on = on or next(
        (level for level in ("low", "medium") if level in levels and level != least), "on"
    )
    yield options.mechanism, "off"
    yield from ((mechanism, least) for mechanism in mechanisms)
    # Every mechanism with reasoning on would leave the default cap little room for failures.
    # Tools are kept, because that is where providers change their rules while a model reasons.
    with_reasoning = mechanisms if in_full else [options.mechanism, options.mechanism or "tool"]
    yield from ((mechanism, on) for mechanism in with_reasoning)
    if in_full and usual.reasoning is None:  # a server may refuse every switch
        yield from ((mechanism, None) for mechanism in mechanisms)


def _cell(job: ModelJob, usual: Model, repeated: bool, refused: Sequence[Refused]) -> CellJob:
    model = job.model
    words = ["study", model.mechanism, model.reasoning, job.task.variant, job.tag]
    return CellJob(
        job.task,
        model,
        "local",
        job.native,
        job.tag,
        workers=job.workers,
        study=FIRST_ANSWERS,
        hints=[word for word in words if word],
        default=(model.mechanism, model.reasoning) == (usual.mechanism, usual.reasoning),
        default_mechanism=model.mechanism == usual.mechanism,
        repeated=repeated,
        refused=refused,
    )
