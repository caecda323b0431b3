"""What is left of the reliability study, and what that will cost."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from extraction_bench.runs.cap import cap_for
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.plan import Plan, plan_jobs
from extraction_bench.runs.store import Workspace
from extraction_bench.study.cells import StudyCell, StudyRun, read_cells
from extraction_bench.study.design import BURST, FIRST_ANSWERS, REPEAT, TRIAL, CellJob, StudyDesign
from extraction_bench.workspace.tasks import OpenTask

DEFAULT_MAX_USD = 6.0
# Before the first answers are in, the trials are expected to cost this share of them: one answer
# in eight fails, and each failure is asked about twice.
TRIAL_SHARE = 0.25
# `stack` goes last, when the others have paid for every request that it makes.
PHASES = (
    (FIRST_ANSWERS, ("local",)),
    (TRIAL, ("retry", "feedback", "bigger")),
    (TRIAL, ("stack",)),
    (REPEAT, ("local",)),
    (BURST, ("local",)),
)


@dataclass(frozen=True)
class PlannedRun:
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
    cells: Sequence[PlannedRun]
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
class StudyState:
    """What is done and what is left of a design. The runs are read once, on first use."""

    opened: OpenTask
    design: StudyDesign

    @cached_property
    def cells(self) -> dict[Identity, StudyCell]:
        found = read_cells(self.opened.task, self.opened.workspace.runs())
        return {j.identity: found[j.identity] for j in self.design.cells if j.identity in found}

    def refusal(self, job: CellJob) -> str | None:
        cell = self.cells.get(job.identity)
        return cell.refusal if cell else None

    def spent_usd(self, but: Sequence[Job] = ()) -> float:
        others = {job.identity for job in but}
        runs = (study_run.run for cell in self.cells.values() for study_run in cell.runs)
        return math.fsum(r.ledger.spend().total_usd for r in runs if r.identity not in others)

    def plans(self, job: CellJob, part: str, policies: Sequence[str]) -> list[Plan]:
        """What one phase has left to do for one cell."""
        cell, documents = self.cells.get(job.identity), job.task.documents
        wanted: list[tuple[CellJob, StudyRun | None]] = []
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
            each.on([d for d in each.task.documents if d.id not in study_run.given_up])
            if study_run
            else each
            for each, study_run in wanted
        ]
        quiet = Workspace(self.opened.workspace.folder)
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
            cap_for(spent, expected, last_call),
            cap_for(spent, expected, max(last_call, burst)),
        )

    def _rows(self, job: CellJob) -> Iterator[PlannedRun]:
        model, refusal = job.model, self.refusal(job)
        plans = {plan.job.identity.study: plan for plan in self.left[job.identity]}
        again = [REPEAT, BURST] if self.design.burst else [REPEAT]
        for part in (FIRST_ANSWERS, *(again if job.repeated and not refusal else ())):
            plan = plans.get(part)
            yield PlannedRun(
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
    """The cap's reservation for each call of a burst, or for another plan's largest call."""
    documents = plan.to_ask
    if not documents:
        return []
    if plan.job.identity.study != BURST:
        return [plan.estimator.largest_usd(documents, "stack")]
    return [plan.estimator.worst_case_usd([d], "local") or 0.0 for d in documents]
