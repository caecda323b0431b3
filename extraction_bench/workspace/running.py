"""Running jobs, and saying how each went."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, SetupError, option, raise_problems
from extraction_bench.providers.exchange import FaultKind
from extraction_bench.providers.faults import is_about_mechanism
from extraction_bench.providers.vendors import PROVIDERS
from extraction_bench.runs.context import missing_key
from extraction_bench.runs.execution import execute
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.runs.plan import plan_jobs
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.scoring.dropped import dropped_notice, dropped_values
from extraction_bench.scoring.scoreboard import score_run
from extraction_bench.text import printable, score, table, usd
from extraction_bench.workspace.jobs import jobs_of_each, offline_names, price_list
from extraction_bench.workspace.tasks import OpenTask


@dataclass(frozen=True)
class RunResult:
    """A run as it stands, over the selected documents."""

    name: str
    model: str
    folder: str
    documents: int
    done: int
    unusable: int
    metric: str
    score: float | None  # None without labels
    cost_usd: float | None  # None if unknown
    unconfirmed_usd: float
    problem: str | None  # why it is incomplete or was stopped
    prompt: str | None = None
    dropped: int = 0  # values lost from answers that are otherwise scored
    notice: str | None = None  # about those

    @property
    def complete(self) -> bool:
        return self.done == self.documents

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "complete": self.complete}


class Lineup(NamedTuple):
    jobs: list[Job]
    problems: list[str]  # models that were asked for by name and cannot run


def run_jobs(opened: OpenTask, jobs: Sequence[Job], options: Options) -> list[Outcome]:
    """Run the jobs under one cap. One whose mechanism is refused goes on under another.

    Some limits on schemas and forced tools are unpublished, so only a refusal, which is free, shows
    them. The new run notes which one it replaces, and later commands go straight to it.
    """
    outcomes = execute(opened.workspace, jobs, options, opened.context)
    for index, first in enumerate(outcomes):
        refusal = _refusal(first)
        for other in first.job.fallbacks() if refusal else ():
            opened.context.monitor.notice(
                f"{first.run.name} was refused ({refusal}). Trying the "
                f"{other.identity.mechanism} mechanism instead."
            )
            paid = (outcome.run for outcome in outcomes if outcome.job.model)
            spent = sum(run.ledger.spend().total_usd for run in paid)
            [tried] = execute(
                opened.workspace, [other], options, opened.context, spent_elsewhere_usd=spent
            )
            if not _refusal(tried):
                outcomes[index] = tried
                _remove(opened, first.run)
                break
            _remove(opened, tried.run)
    return outcomes


def _refusal(outcome: Outcome) -> str | None:
    """What the provider said, if it has refused the mechanism and the run has cost nothing."""
    if outcome.job.model is None or not outcome.unfinished:
        return None
    ledger = outcome.run.ledger
    if ledger.has_answer or ledger.spend().total_usd:
        return None
    latest = (ledger.history(subject)[-1] for subject in ledger.subjects())
    errors = (a.error or "" for a in latest if a.fault == FaultKind.BAD_REQUEST.value)
    return next(filter(is_about_mechanism, errors), None)


def _remove(opened: OpenTask, run: StoredRun) -> None:
    """It holds only refusals, and would stand in every report as an incomplete run."""
    with opened.workspace.lock(run.identity):
        if not StoredRun.load(run.folder, run.notify).ledger.has_answer:
            shutil.rmtree(run.folder, ignore_errors=True)


def run_one(opened: OpenTask, jobs: Sequence[Job], options: Options) -> list[Outcome]:
    """Run one extractor's jobs. A missing key or batch API is an error, not a notice."""
    require_runnable(opened, jobs, options)
    return run_jobs(opened, jobs, options)


def require_runnable(opened: OpenTask, jobs: Sequence[Job], options: Options) -> None:
    job = jobs[0]
    has_batches = job.model is not None and job.model.batch is not None
    if (options.batch or options.cancel_batch) and not has_batches:
        raise InputError(
            f"{option('batch')}: {job.identity.model} has no batch API here; OpenAI's and "
            "Anthropic's models do. Leave it out."
        )
    if job.model and _lacks_key(opened, jobs):
        raise SetupError(f"{job.model.name}: {missing_key(job.model.provider)}")


def _lacks_key(opened: OpenTask, jobs: Sequence[Job]) -> bool:
    """Whether a model needs a key that is not there. A finished run needs none."""
    job = jobs[0]
    if job.model is None or not opened.context.lacks_key(job.model.provider):
        return False
    quiet = Workspace(opened.workspace.folder)
    return any(plan.needs_calls for plan in plan_jobs(quiet, jobs))


def lineup(opened: OpenTask, models: Sequence[str] | None, options: Options) -> Lineup:
    """What `all` runs: the offline extractors, and each model that has a key."""
    prices, notice = price_list(options), opened.context.monitor.notice
    names = list(models or prices.defaults)
    if not models:
        providers = {name: PROVIDERS[prices.entries[name].provider] for name in names}
        keyless = [name for name in names if opened.context.lacks_key(providers[name])]
        for provider in dict.fromkeys(providers[name] for name in keyless):
            skipped = ", ".join(name for name in keyless if providers[name] == provider)
            why = "no key was typed." if opened.context.ask_key else missing_key(provider)
            notice(f"Skipping {skipped}: {why}")
        names = [name for name in names if name not in keyless]
    chosen, refusals = jobs_of_each(
        opened, names, options, prices, offline_names(opened), smoke_test=True
    )
    # A default model that cannot take these settings is left out; one asked for is an error.
    if models or not any(jobs[0].model for jobs in chosen):
        raise_problems(refusals)
    for refusal in refusals:
        notice(f"Skipping a default model: {refusal}")
    runnable: list[Job] = []
    problems = []
    for jobs in chosen:
        job = jobs[0]
        if job.model and _lacks_key(opened, jobs):
            problems.append(f"{job.model.name}: {missing_key(job.model.provider)}")
        else:
            runnable.extend(jobs)
    unbatched = [job.model.name for job in runnable if job.model and job.model.batch is None]
    for name in dict.fromkeys(unbatched if options.batch else ()):
        notice(f"{name} has no batch API here, so it is asked call by call.")
    return Lineup(runnable, list(dict.fromkeys(problems)))


def result_of(opened: OpenTask, outcome: Outcome) -> RunResult:
    scorer = opened.suite.scorer
    scored = score_run(opened.task, scorer, outcome.run)
    dropped = dropped_values(opened.task, scored)
    return RunResult(
        scored.name,
        scored.model,
        str(outcome.run.folder),
        len(scored.states),
        scored.done,
        scored.statuses["unusable"],
        scorer.headline,
        scored.score(scorer.headline),
        scored.operations.cost_usd,
        scored.operations.unconfirmed_usd,
        outcome.problem,
        scored.identity.prompt,
        len(dropped),
        dropped_notice(scored.name, dropped) or None,
    )


def results_table(results: Sequence[RunResult], outcomes: Sequence[Outcome]) -> str:
    header = ["run", "done", "unusable", results[0].metric, "cost", "unconfirmed"]
    rows = [
        [
            result.name + (" (simulated)" if outcome.run.details.get("simulated") else ""),
            f"{result.done:,}/{result.documents:,}",
            f"{result.unusable:,}",
            score(result.score if result.done else None),
            usd(result.cost_usd),
            usd(result.unconfirmed_usd),
        ]
        for result, outcome in zip(results, outcomes)
    ]
    notices = [printable(result.notice) for result in results if result.notice]
    return "\n".join([table(header, rows), *notices])
