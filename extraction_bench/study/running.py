"""Runs the reliability study phase by phase under one cap, and writes its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from extraction_bench.errors import OverBudgetError, SetupError
from extraction_bench.files import write_file
from extraction_bench.report.reporting import SELECTION_FOLDER
from extraction_bench.runs.cap import check_cap
from extraction_bench.runs.context import missing_key
from extraction_bench.runs.execution import execute
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.study.design import Design
from extraction_bench.study.evidence import Cell, Sheet
from extraction_bench.study.findings import Findings, findings
from extraction_bench.study.plan import PHASES, Standing
from extraction_bench.study.results_markdown import study_markdown
from extraction_bench.study.runs import BURST, FIRST_ANSWERS, TRIAL, CellJob, cell_of
from extraction_bench.workspace.tasks import OpenTask

_REPORT = "reliability-results.md"


def run_study(opened: OpenTask, design: Design, options: Options) -> list[Outcome]:
    """Gives the outcomes that left work undone. A refusal by the API is a result, not one."""
    standing = _with_keys(Standing(opened, design))
    _check_cap(standing, options)
    design = standing.design
    troubles: list[Outcome] = []
    for part, policies in PHASES:
        ready = [job for job in design.cells if _may_go_on(job, part, troubles)]
        plans = [plan for job in ready for plan in standing.plans(job, part, policies)]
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
            spent_elsewhere_usd=standing.spent_usd(but=jobs),
        )
        if part == BURST:
            for outcome in outcomes:
                _end_burst(outcome)
        standing = Standing(opened, design)
        troubles += filter(None, (_trouble(outcome, standing.cells) for outcome in outcomes))
    return troubles


def _with_keys(standing: Standing) -> Standing:
    """Without the models that lack a key. One that has nothing left to ask needs none."""
    context, design = standing.opened.context, standing.design
    keyless = {
        job.model.name: job.model.provider
        for job in design.cells
        if job.model.provider.needs_key
        and any(plan.needs_calls for plan in standing.left[job.identity])
        and not context.key(job.model.provider)
    }
    for name, provider in keyless.items():
        context.monitor.notice(f"Skipping {name}: {missing_key(provider)}")
    cells = [job for job in design.cells if job.model.name not in keyless]
    if not cells:
        reasons = [refused.reason for refused in design.refused] if not keyless else []
        raise SetupError(" ".join(["No model is left to study. Nothing was sent.", *reasons]))
    return Standing(standing.opened, design._replace(cells=cells)) if keyless else standing


def _check_cap(standing: Standing, options: Options) -> None:
    plans = [plan for some in standing.left.values() for plan in some]
    check_cap(plans, options.max_usd, True, False, 0.0)  # only that every price is known
    plan = standing.plan(options.max_usd)
    if not plan.fits and not options.partial:
        so_far = f", on top of ${plan.spent_usd:.4f} spent" if plan.spent_usd else ""
        raise OverBudgetError(
            f"What is left of the study is expected to cost ${plan.expected_usd:.4f}{so_far}, and "
            f"the cap is ${options.max_usd:g}. Nothing was sent. --max-usd "
            f"{plan.sufficient_max_usd:.2f} would do; or add --partial to go ahead and stop at the "
            "cap. --limit and --models make the study smaller."
        )


def _may_go_on(job: CellJob, part: str, troubles: Sequence[Outcome]) -> bool:
    """A model that needs the user is asked nothing more, and an unfinished cell is not repeated."""
    return not any(
        (trouble.setup and trouble.job.identity.model == job.model.name)
        or (part != TRIAL and cell_of(trouble.job.identity) == job.identity)
        for trouble in troubles
    )


def _heading(part: str, policies: Sequence[str]) -> str:
    if part == TRIAL:
        return f"Trying {', '.join(policies)} on the failures."
    if part == FIRST_ANSWERS:
        return "Collecting first answers."
    how = "all at once, with pacing off" if part == BURST else "a few at a time"
    return f"Repeating each model's default cell, {how}."


def _end_burst(outcome: Outcome) -> None:
    """A burst that the provider's faults stopped is over, and what it never sent is lost too."""
    task, run = outcome.job.task, outcome.run
    sheet = Sheet(task, run)
    unsent = [document.id for document in task.documents if document.id not in sheet.records]
    if unsent and not outcome.setup and not outcome.capped:
        run.details["never_sent"] = sorted({*unsent, *run.details.get("never_sent", ())})
        run.save()


def _trouble(outcome: Outcome, cells: Mapping[Identity, Cell]) -> Outcome | None:
    cell = cells[cell_of(outcome.job.identity)]
    sheet = next(sheet for sheet in cell.sheets if sheet.run.identity == outcome.job.identity)
    unfinished = sum(document.id not in sheet.settled for document in outcome.job.task.documents)
    turned_away = sheet.given_up and not sheet.run.ledger.has_answer
    if cell.refusal or not (unfinished or (outcome.setup and not turned_away)):
        return None
    return outcome._replace(unfinished=unfinished)


def report_study(opened: OpenTask) -> tuple[Findings, Path] | None:
    """Write the report from the local runs. None if the study has asked nothing yet."""
    found = findings(opened.task, opened.suite.scorer, opened.workspace.runs())
    if found is None:
        return None
    folder = opened.workspace.folder
    path = (folder if opened.task.whole else folder / SELECTION_FOLDER) / _REPORT
    write_file(path, study_markdown(found))
    return found, path
