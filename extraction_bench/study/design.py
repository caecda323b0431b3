"""The study's cells and their jobs, for the models and options that the user gave.

A cell is one model with one mechanism and reasoning. Its runs differ only in `study`, `recovery`
and `repeat`: the first answers, a trial of each policy, and for a default cell two repeats. Each
run stores enough details that a report needs no options.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, option, raise_problems
from extraction_bench.providers.exchange import MECHANISMS
from extraction_bench.providers.model import Model, RefusedCombinationError, resolve_model
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.settings import Settings
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.runs.options import Options
from extraction_bench.tasks.document import Document
from extraction_bench.workspace.jobs import model_job, options_for_model, price_list
from extraction_bench.workspace.tasks import OpenTask

FIRST_ANSWERS, TRIAL, REPEAT, BURST = "first", "policy", "repeat", "burst"
# Higher than --repeats allows, so that these never reuse another run's replies.
_REPEAT_NUMBERS = {REPEAT: 101, BURST: 102}
_REPEAT_WORKERS = 4
_MOST_AT_ONCE = 1024


class RefusedCombination(NamedTuple):
    """A combination that the provider is known to refuse. It is never sent."""

    model: str
    mechanism: str | None
    reasoning: str | None
    reason: str


@dataclass(frozen=True)
class CellJob(ModelJob):
    default: bool = False  # what the model gets when no flag says otherwise
    default_mechanism: bool = False
    repeated: bool = False  # the default cell, or the one that the flags put in its place
    refused: Sequence[RefusedCombination] = ()  # the same model's

    @property
    def details(self) -> Mapping[str, Any]:
        model = self.model
        return {
            **super().details,
            "uses_tool": model.uses_tool,
            "api_name": model.api_name,
            "responses_api": model.encode(self.prompter.template).url.endswith("/responses"),
            "refused": [refused._asdict() for refused in self.refused],
            "default": self.default,
            "default_mechanism": self.default_mechanism,
        }

    def on(self, documents: Sequence[Document]) -> CellJob:
        return replace(self, task=self.task.part(documents))

    def trial(self, policy: str) -> CellJob:
        return replace(self, study=TRIAL, recovery=policy, hints=[*self.hints, policy])

    def again(self, part: str) -> CellJob:
        """The same requests once more: a few at a time, or as a burst."""
        at_once = min(len(self.task.documents), _MOST_AT_ONCE)
        return replace(
            self,
            study=part,
            repeat=_REPEAT_NUMBERS[part],
            workers=at_once if part == BURST else _REPEAT_WORKERS,
            paced=part != BURST,
            hints=[*self.hints, part],
        )


def cell_of(identity: Identity) -> Identity:
    """The identity of the first answers of the cell that a study's run belongs to."""
    return replace(identity, study=FIRST_ANSWERS, recovery="local", repeat=1)


def decoder(details: Mapping[str, Any]) -> Model:
    """A placeholder model with the run's wire format, to decode its stored replies."""
    mechanism, reasoning = ("tool", "low") if details["responses_api"] else ("prompt", None)
    settings = Settings(mechanism, reasoning, base_url="http://localhost/projects/any")
    name = f"{details['provider']}/{details.get('api_name', 'any')}"
    return resolve_model(name, settings, PriceList("", {}, (), (), ()), {})


class StudyDesign(NamedTuple):
    cells: Sequence[CellJob]
    refused: Sequence[RefusedCombination]
    burst: bool


def design(
    opened: OpenTask,
    options: Options,
    models: Sequence[str] | None = None,
    extended: bool = False,
    burst: bool = True,
) -> StudyDesign:
    _check(options, models)
    prices = price_list(options)
    names = [*(models or prices.study), *(prices.study_extended if extended else ())]
    cells: list[CellJob] = []
    refused: list[RefusedCombination] = []
    problems = []
    for name in dict.fromkeys(names):
        try:
            model_options = options_for_model(names, name, options, prices)
            own, known_refusals = _model_cells(
                opened, name, model_options, prices, name in (models or ())
            )
        except InputError as error:
            problems.append(str(error))
        else:
            cells += own
            refused += known_refusals
    raise_problems(list(dict.fromkeys(problems)))
    return StudyDesign(cells, refused, burst)


def _check(options: Options, models: Sequence[str] | None) -> None:
    problems = {
        "--recovery: the study tries every policy. Leave the flag out.": (
            options.differs_from_default("recovery")
        ),
        "--repeats: the study makes its own repeats. Leave the flag out.": options.repeats != 1,
        "--base-url needs --models, with the names that the server knows.": (
            options.base_url and not models
        ),
    }
    raise_problems([problem for problem, applies in problems.items() if applies])


def _model_cells(
    opened: OpenTask, name: str, options: Options, prices: PriceList, in_full: bool
) -> tuple[list[CellJob], list[RefusedCombination]]:
    def job(mechanism: str | None, reasoning: str | None) -> ModelJob:
        settings = replace(options, mechanism=mechanism, reasoning=reasoning)
        return model_job(opened, name, settings, prices)

    # Raises what is wrong with the model itself, whatever the cell.
    plain = replace(options, mechanism=None, reasoning=None, temperature=None, prompts=())
    without_prompts = replace(opened, task=replace(opened.task, prompts={}))
    usual = model_job(without_prompts, name, plain, prices).model
    jobs: dict[tuple[str, bytes], ModelJob] = {}
    refused: dict[str, RefusedCombination] = {}
    repeated = None
    for combination in _combinations(usual, options, in_full):
        try:
            found = job(*combination)
        except RefusedCombinationError as error:
            refused.setdefault(str(error), RefusedCombination(name, *combination, str(error)))
            continue
        if found.chunk_tokens or (found.prompt and found.prompt.chunk_tokens):
            raise InputError(
                "The reliability study compares single answers, so it takes whole documents. Leave "
                f"out {option('chunk_tokens')}, or choose a prompt without it."
            )
        request = found.model.encode(found.prompter.template)
        found = jobs.setdefault((request.url, request.body), found)
        if combination == (options.mechanism, options.reasoning):
            repeated = found
    known_refusals = list(refused.values())
    return [
        _cell(job, usual, job is repeated, known_refusals) for job in jobs.values()
    ], known_refusals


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


def _cell(
    job: ModelJob, usual: Model, repeated: bool, refused: Sequence[RefusedCombination]
) -> CellJob:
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
        prompt=job.prompt,
        temperature=job.temperature,
        default=(model.mechanism, model.reasoning) == (usual.mechanism, usual.reasoning),
        default_mechanism=model.mechanism == usual.mechanism,
        repeated=repeated,
        refused=refused,
    )
