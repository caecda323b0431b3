"""Runs a race. It keeps no state: the same command replays its rounds from the stored answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from extraction_bench.errors import InputError, option
from extraction_bench.fields.judged import judged_fields
from extraction_bench.race.rules import losers, rounds
from extraction_bench.reporting.report import ReportPlan
from extraction_bench.reporting.results import Results
from extraction_bench.runs.cap import check_cap
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.runs.plan import plan_jobs
from extraction_bench.scoring.scoreboard import Scoreboard, score_run
from extraction_bench.text import plural, usd
from extraction_bench.workspace.running import run_jobs


def race(report: ReportPlan, jobs: Sequence[Job], options: Options) -> list[Outcome]:
    """The outcomes of the runs that were not dropped. `report` holds the terms of the choice."""
    opened, task = report.opened, report.opened.task
    racing = [job for job in jobs if job.model]
    _check(report, racing, options)
    # A dropped run stays among the jobs, with no documents, so that the cap counts its spend.
    out: list[Job] = []
    stopped: list[Outcome] = []
    dropped: list[Job] = []
    for positions in rounds([task.cluster_of(each.id) for each in task.documents], task.split):
        if len({replace(job.identity, repeat=1) for job in racing}) < 2:
            break
        part = task.part([task.documents[position] for position in positions])
        asked = [job.with_task(part) for job in racing]
        outcomes = run_jobs(opened, [*asked, *out], options)[: len(asked)]
        options = replace(options, partial=True)  # how much is left depends on who is dropped
        racing = [outcome.job for outcome in outcomes]
        if any(outcome.capped for outcome in outcomes):
            break
        reasons = _reasons(report, positions, outcomes)
        for outcome in outcomes:
            job, why = outcome.job, reasons.get(outcome.run.name)
            if why:
                opened.context.monitor.notice(
                    f"Dropped {outcome.run.name} after {plural(len(positions), 'document')}: {why}."
                )
                dropped.append(job.with_task(task))
                job = job.with_task(part, dropped={"after": len(positions), "why": why})
            elif outcome.stopped:
                left = outcome.unfinished + len(task.documents) - len(positions)
                stopped.append(outcome._replace(job=job.with_task(task), unfinished=left))
            else:
                continue
            racing.remove(outcome.job)
            out.append(job.with_task(task.part([])))
    last = [job.with_task(task) for job in racing] + [job for job in jobs if not job.model]
    outcomes = run_jobs(opened, [*last, *out], options)[: len(last)]
    opened.context.monitor.notice(_savings(report, dropped, options))
    return [*outcomes, *stopped]


def _check(report: ReportPlan, jobs: Sequence[Job], options: Options) -> None:
    opened = report.opened
    if not opened.task.labelled:
        raise InputError(f"{option('race')} compares scores, and this task has no labels.")
    if judged_fields(opened.task.fields):
        raise InputError(
            f"{option('race')} would drop runs before the judge has seen their answers. Leave it "
            'out, or race with "match": "loose".'
        )
    if options.cancel_batch or (options.batch and not options.wait):
        raise InputError(
            f"{option('race')} needs each round's answers before the next, so with batches it "
            f"needs {option('batch')} {option('wait')}."
        )
    # Whoever wins, one run is asked in full. If even the cheapest does not fit, spend nothing.
    plans = plan_jobs(opened.workspace, jobs)
    cheapest = sorted(plans, key=lambda plan: plan.expected_usd(options.batch) or 0.0)[:1]
    if not any(plan.batched for plan in plans):
        check_cap(cheapest, options.max_usd, options.partial, options.batch, 0.0)


def _reasons(
    report: ReportPlan, positions: Sequence[int], outcomes: Sequence[Outcome]
) -> dict[str, str]:
    """By run name, why it is dropped. A run with a gap in this round is judged in a later one."""
    scorer, task = report.opened.suite.scorer, (report.corrections or report.opened).task
    part = task.part([task.documents[position] for position in positions])
    runs = [score_run(part, scorer, outcome.run) for outcome in outcomes]
    rows = Results(Scoreboard(part, scorer, runs), report.terms).ranked
    candidates = [row.candidate(report.policy) for row in rows]
    why = losers(candidates, report.terms, part.document_clusters)
    return {run.name: why[row.label] for row in rows if row.label in why for run in row.repeats}


def _savings(report: ReportPlan, dropped: Sequence[Job], options: Options) -> str:
    plans = [plan for plan in plan_jobs(report.opened.workspace, dropped) if plan.to_ask]
    if not plans:
        return "The race saved nothing: no run could be dropped before it was complete."
    saved = sum(plan.expected_usd(options.batch) or 0.0 for plan in plans)
    return (
        f"The race saved about {usd(saved)}, by dropping {plural(len(plans), 'run')}. The same "
        f"command without {option('race')} finishes them."
    )
