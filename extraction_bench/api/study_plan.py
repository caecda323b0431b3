"""The reliability study's cells, what is left of them, and what that will cost."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from extraction_bench.analysis.study.evidence import Cell, Sheet, read_cells
from extraction_bench.analysis.study.runs import (
    BURST,
    FIRST_ANSWERS,
    REPEAT,
    TRIAL,
    CellJob,
    Refused,
)
from extraction_bench.api.jobs import model_job, price_list
from extraction_bench.api.options import MECHANISMS, Options
from extraction_bench.api.tasks import OpenTask
from extraction_bench.errors import InputError, raise_problems
from extraction_bench.providers.model import Model, RefusedCombinationError
from extraction_bench.providers.prices import PriceList
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.runs.plan import Plan, plan_jobs

DEFAULT_MAX_USD = 6.0
# Before the first answers are in, the trials are expected to cost this share of them.
TRIAL_SHARE = 0.15
# `stack` goes last, when the others have paid for every request that it makes.
PHASES = (
    (FIRST_ANSWERS, ("local",)),
    (TRIAL, ("retry", "feedback", "bigger")),
    (TRIAL, ("stack",)),
    (REPEAT, ("local",)),
    (BURST, ("local",)),
)
_ESTIMATE_ERROR = 1.2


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
            own, turned_down = _model_cells(opened, name, options, prices, name in (models or ()))
        except InputError as error:
            problems.append(str(error))
        else:
            cells += own
            refused += turned_down
    raise_problems(problems)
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
    # Every mechanism with reasoning on would take the default models past the default cap.
    yield from ((mechanism, on) for mechanism in (mechanisms if in_full else [options.mechanism]))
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
        repeated=repeated,
        refused=refused,
    )


@dataclass(frozen=True)
class Row:
    """One pass over the documents: a cell's first answers, its repeat or its burst."""

    model: str
    simulated: bool
    mechanism: str
    reasoning: str | None
    part: str
    default: bool
    left: int
    expected_usd: float | None
    refusal: str | None  # by the API


@dataclass(frozen=True)
class StudyPlan:
    task: str
    split: str
    documents: int
    cells: Sequence[Row]
    never_sent: Sequence[Mapping[str, Any]]
    trials_usd: float
    expected_usd: float | None  # trials included; None if a price is unknown
    spent_usd: float  # unconfirmed calls included
    max_usd: float | None
    fits: bool
    sufficient_max_usd: float
    full_burst_max_usd: float  # has room for the worst case of a whole burst at once

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Standing:
    """A design against the runs as they were when this was first asked."""

    opened: OpenTask
    design: Design

    @cached_property
    def cells(self) -> dict[Identity, Cell]:
        found = read_cells(self.opened.task, self.opened.workspace.runs())
        return {j.identity: found[j.identity] for j in self.design.cells if j.identity in found}

    def refusal(self, job: CellJob) -> str | None:
        cell = self.cells.get(job.identity)
        return cell.refusal if cell else None

    def spent_usd(self, but: Sequence[ModelJob] = ()) -> float:
        others = {job.identity for job in but}
        runs = (sheet.run for cell in self.cells.values() for sheet in cell.sheets)
        return math.fsum(r.ledger.spend().total_usd for r in runs if r.identity not in others)

    def plans(self, job: CellJob, part: str, policies: Sequence[str]) -> list[Plan]:
        """What one phase has left to do for one cell."""
        cell, documents = self.cells.get(job.identity), job.task.documents
        wanted: list[tuple[CellJob, Sheet | None]] = []
        if self.refusal(job):
            return []
        if part == FIRST_ANSWERS:
            wanted = [(job, cell.first if cell else None)]
        elif part != TRIAL and job.repeated and (self.design.burst or part != BURST):
            wanted = [(job.again(part), cell.repeats.get(part) if cell else None)]
        elif part == TRIAL and cell:
            for policy in policies:
                failed = cell.trial_documents(policy)
                trial = job.trial(policy).on([d for d in documents if d.id in failed])
                wanted.append((trial, cell.trials.get(policy)))
        jobs = [
            each.on([d for d in each.task.documents if d.id not in sheet.given_up])
            if sheet
            else each
            for each, sheet in wanted
        ]
        quiet = replace(self.opened.workspace, notify=lambda message: None)
        asking = [each for each in jobs if each.task.documents]
        return [plan for plan in (plan_jobs(quiet, asking) if asking else ()) if plan.left]

    @cached_property
    def left(self) -> dict[Identity, list[Plan]]:
        """By cell, what all the phases have left to do, as far as that is known."""
        return {
            job.identity: [plan for phase in PHASES for plan in self.plans(job, *phase)]
            for job in self.design.cells
        }

    def plan(self, max_usd: float | None) -> StudyPlan:
        rows = [row for job in self.design.cells for row in self._rows(job)]
        plans = [plan for some in self.left.values() for plan in some]
        trials_usd = math.fsum(map(_trials_usd, plans))
        expected = trials_usd + math.fsum(row.expected_usd or 0.0 for row in rows)
        priced = all(row.expected_usd is not None for row in rows)
        spent = self.spent_usd()
        worst = [(plan, _reservations(plan)) for plan in plans]
        last_call = max((usd for _, some in worst for usd in some), default=0.0)
        burst = math.fsum(
            u for plan, some in worst if plan.job.identity.study == BURST for u in some
        )
        needed = spent + expected * _ESTIMATE_ERROR
        task = self.opened.task
        return StudyPlan(
            task.name,
            task.split,
            len(task.documents),
            rows,
            [refused._asdict() for refused in self.design.refused],
            trials_usd,
            expected if priced else None,
            spent,
            max_usd,
            max_usd is None or (priced and (not expected or spent + expected <= max_usd)),
            math.ceil((needed + last_call) * 100) / 100,
            math.ceil((needed + max(last_call, burst)) * 100) / 100,
        )

    def _rows(self, job: CellJob) -> Iterator[Row]:
        model, refusal = job.model, self.refusal(job)
        plans = {plan.job.identity.study: plan for plan in self.left[job.identity]}
        again = [REPEAT, *[BURST] * self.design.burst] if job.repeated and not refusal else []
        for part in (FIRST_ANSWERS, *again):
            plan = plans.get(part)
            yield Row(
                model.name,
                model.simulated,
                model.mechanism,
                model.reasoning,
                part,
                job.default,
                len(plan.to_ask) if plan else 0,
                plan.expected_usd() if plan else 0.0,
                refusal,
            )


def _trials_usd(plan: Plan) -> float:
    identity = plan.job.identity
    if identity.study == FIRST_ANSWERS:
        return TRIAL_SHARE * (plan.expected_usd() or 0.0)
    if identity.study == TRIAL and identity.recovery != "stack":
        return plan.estimator.expected_usd(plan.left) or 0.0
    return 0.0


def _reservations(plan: Plan) -> list[float]:
    """What the cap holds back for each call of a burst, and for any other plan's largest."""
    job, documents = plan.job, plan.to_ask
    if not isinstance(job, ModelJob) or not documents:
        return []
    if job.study != BURST:
        largest = max(documents, key=job.prompter.characters)
        return [plan.estimator.worst_case_usd([largest], "stack") or 0.0]
    return [plan.estimator.worst_case_usd([d], "local") or 0.0 for d in documents]
