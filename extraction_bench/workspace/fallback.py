"""Going on under another mechanism when a provider refuses the default one.

Some limits on schemas and forced tools are unpublished, so only a refusal shows them. It is free.
The run that takes over notes which one it replaces, and later commands go straight to it.
"""

from __future__ import annotations

import shutil
from collections.abc import Sequence

from extraction_bench.providers.exchange import FaultKind
from extraction_bench.providers.faults import is_about_mechanism
from extraction_bench.runs.execution import execute
from extraction_bench.runs.jobs import REPLACES, Job, ModelJob
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.runs.store import StoredRun
from extraction_bench.workspace.tasks import OpenTask


def stored_fallback(job: ModelJob, runs: Sequence[StoredRun]) -> ModelJob | None:
    """The job that has taken this one's place in an earlier command."""
    chosen = {r.identity.request for r in runs if r.details.get(REPLACES) == job.identity.request}
    others = job.fallbacks() if chosen else []
    return next((other for other in others if other.identity.request in chosen), None)


def execute_with_fallback(opened: OpenTask, jobs: Sequence[Job], options: Options) -> list[Outcome]:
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
