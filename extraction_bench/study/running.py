"""Runs the reliability study phase by phase under one cap, and writes its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from extraction_bench.errors import OverBudgetError, SetupError
from extraction_bench.files import write_file
from extraction_bench.runs.cap import check_cap
from extraction_bench.runs.context import missing_key
from extraction_bench.runs.execution import execute
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.study.cells import StudyCell, StudyRun
from extraction_bench.study.design import BURST, FIRST_ANSWERS, TRIAL, CellJob, StudyDesign, cell_of
from extraction_bench.study.plan import PHASES, StudyState
from extraction_bench.study.results import StudyResults, study_results
from extraction_bench.study.results_markdown import study_markdown
from extraction_bench.workspace.tasks import OpenTask

_REPORT = "reliability-results.md"


def run_study(opened: OpenTask, design: StudyDesign, options: Options) -> list[Outcome]:
    """Returns the outcomes that left work undone. A cell that the API refuses is finished."""
    state = _with_keys(StudyState(opened, design))
    _check_cap(state, options)
    design = state.design
    unfinished: list[Outcome] = []
    for part, policies in PHASES:
        ready = [job for job in design.cells if _can_continue(job, part, unfinished)]
        plans = [plan for job in ready for plan in state.plans(job, part, policies)]
        jobs = [plan.job for plan in plans]
        if not jobs:
            continue
        if any(plan.needs_calls for plan in plans):
            opened.context.monitor.notice(_heading(part, policies))
        # The whole study was checked against the cap; from here it stops where the cap does.
        outcomes = execute(
            opened.workspace,
            jobs,
            replace(options, partial=True),
            opened.context,
            spent_elsewhere_usd=state.spent_usd(but=jobs),
        )
        if part == BURST:
            for outcome in outcomes:
                _end_burst(outcome)
        state = StudyState(opened, design)
        unfinished += filter(None, (_if_unfinished(outcome, state.cells) for outcome in outcomes))
    return unfinished


def _with_keys(state: StudyState) -> StudyState:
    """Without the models that lack a key. One that has nothing left to ask needs none."""
    context, design = state.opened.context, state.design
    keyless = {
        job.model.name: job.model.provider
        for job in design.cells
        if any(plan.needs_calls for plan in state.left[job.identity])
        and context.lacks_key(job.model.provider)
    }
    for name, provider in keyless.items():
        context.monitor.notice(f"Skipping {name}: {missing_key(provider)}")
    cells = [job for job in design.cells if job.model.name not in keyless]
    if not cells:
        reasons = [refused.reason for refused in design.refused] if not keyless else []
        raise SetupError(" ".join(["No model is left to study. Nothing was sent.", *reasons]))
    return StudyState(state.opened, design._replace(cells=cells)) if keyless else state


def _check_cap(state: StudyState, options: Options) -> None:
    plans = [plan for some in state.left.values() for plan in some]
    check_cap(plans, options.max_usd, True, False, 0.0)  # only that every price is known
    plan = state.plan(options.max_usd)
    if not plan.fits and not options.partial:
        so_far = f", on top of ${plan.spent_usd:.4f} spent" if plan.spent_usd else ""
        raise OverBudgetError(
            f"What is left of the study is expected to cost ${plan.expected_usd:.4f}{so_far}, and "
            f"the cap is ${options.max_usd:g}. Nothing was sent. --max-usd "
            f"{plan.sufficient_max_usd:.2f} would do; or add --partial to go ahead and stop at the "
            "cap. --limit and --models make the study smaller."
        )


def _can_continue(job: CellJob, part: str, unfinished: Sequence[Outcome]) -> bool:
    """Skip a model with a set-up problem, and do not repeat an unfinished cell."""
    return not any(
        (outcome.setup and outcome.job.identity.model == job.model.name)
        or (part != TRIAL and cell_of(outcome.job.identity) == job.identity)
        for outcome in unfinished
    )


def _heading(part: str, policies: Sequence[str]) -> str:
    if part == TRIAL:
        return f"Trying {', '.join(policies)} on the failures."
    if part == FIRST_ANSWERS:
        return "Collecting first answers."
    how = "all at once, with pacing off" if part == BURST else "a few at a time"
    return f"Repeating each model's default cell, {how}."


def _end_burst(outcome: Outcome) -> None:
    """If the provider's errors stopped a burst, count its unsent documents as lost."""
    task, run = outcome.job.task, outcome.run
    study_run = StudyRun(task, run)
    unsent = [document.id for document in task.documents if document.id not in study_run.records]
    if unsent and not outcome.setup and not outcome.capped:
        run.details["never_sent"] = sorted({*unsent, *run.details.get("never_sent", ())})
        run.save()


def _if_unfinished(outcome: Outcome, cells: Mapping[Identity, StudyCell]) -> Outcome | None:
    cell = cells[cell_of(outcome.job.identity)]
    study_run = next(
        study_run for study_run in cell.runs if study_run.run.identity == outcome.job.identity
    )
    unfinished = sum(
        document.id not in study_run.settled for document in outcome.job.task.documents
    )
    rejected = study_run.given_up and not study_run.run.ledger.has_answer
    if cell.refusal or not (unfinished or (outcome.setup and not rejected)):
        return None
    return outcome._replace(unfinished=unfinished)


def report_study(opened: OpenTask) -> tuple[StudyResults, Path] | None:
    """Write the report from the local runs. None if the study has asked nothing yet."""
    found = study_results(opened.task, opened.suite.scorer, opened.workspace.runs())
    if found is None:
        return None
    path = opened.report_folder / _REPORT
    write_file(path, study_markdown(found))
    return found, path
