"""Asks the judge about the pairs of label and answer that have no verdict yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from extraction_bench.errors import InputError, option
from extraction_bench.fields.judged import JudgedPair, judged_fields
from extraction_bench.judge.pairs import judge_task, unjudged
from extraction_bench.judge.verdicts import with_stored_verdicts
from extraction_bench.runs.context import missing_key
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.runs.plan import plan_jobs
from extraction_bench.scoring.scoreboard import score_workspace
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural, usd
from extraction_bench.workspace.jobs import model_job, options_for_model, price_list
from extraction_bench.workspace.running import require_runnable, run_jobs
from extraction_bench.workspace.tasks import OpenTask

# The options of `all` that apply to the judge too: prices and transport, not the request.
_SHARED = "workers timeout max_attempts max_wait rpm tpm prices price base_url"


def judge(
    opened: OpenTask, model: str | None, options: Options, corrected: Task | None = None
) -> tuple[Outcome | None, int]:
    """The outcome of the judge's run, if it had work, and how many pairs still lack a verdict."""
    task, model = opened.task, model or opened.task.judge
    if not (judged_fields(task.fields) and task.labels):
        raise InputError(f'{task.name} needs labels and a field with "match": "judge" for this.')
    if model is None:
        raise InputError(f'Name the judge: give {option("model")}, or "judge" in the task file.')
    pairs = _open_pairs(opened, model, corrected)
    job = _job(opened, model, options, pairs)
    if not pairs:
        return None, 0
    _announce(opened, job, options)
    require_runnable(opened, [job], options)
    [outcome] = run_jobs(opened, [job], options)
    return outcome, sum(pair.verdict is None for pair in pairs)


def run_and_judge(
    opened: OpenTask,
    jobs: Sequence[Job],
    options: Options,
    problems: list[str],
    corrected: Task | None = None,
) -> list[Outcome]:
    """The jobs, and then the task's own judge if it has one, under one cap."""
    task, model = opened.task, opened.task.judge
    if not (model and task.labels and judged_fields(task.fields)) or options.cancel_batch:
        return run_jobs(opened, jobs, options)
    names = [*(job.identity.model for job in jobs if job.model), model]
    own = Options(**{name: getattr(options, name) for name in _SHARED.split()})
    own = options_for_model(names, model, own, price_list(options))
    # A job without documents asks nothing, and the cap counts what its run has spent.
    idle = _job(opened, model, own, [])
    provider = idle.model and idle.model.provider
    keyless = provider and opened.context.lacks_key(provider)
    outcomes = run_jobs(opened, [*jobs, idle], options)[:-1]
    job = _job(opened, model, own, _open_pairs(opened, model, corrected))
    if not job.task.documents:
        return outcomes
    if provider and keyless:
        problems.append(f"{model}, the judge: {missing_key(provider)}")
        return outcomes
    _announce(opened, job, options)
    done = [o.job.with_task(task.part([])) for o in outcomes if o.job.model]
    return [*outcomes, run_jobs(opened, [job, *done], replace(options, partial=True))[0]]


def _open_pairs(opened: OpenTask, model: str, corrected: Task | None) -> list[JudgedPair]:
    """Those on which this model has given no verdict, under the labels and their corrections."""
    pairs = {}
    for task in filter(None, (opened.task, corrected)):
        judged = with_stored_verdicts(task, opened.workspace, model)
        pairs.update(
            unjudged(judged, score_workspace(judged, opened.suite.scorer, opened.workspace).runs)
        )
    return list(pairs.values())


def _job(opened: OpenTask, model: str, options: Options, pairs: Sequence[JudgedPair]) -> Job:
    options = replace(options, prompts=(), chunk_tokens=None, input="text")
    pairs_task = replace(opened, task=judge_task(opened.task, pairs))
    return model_job(pairs_task, model, options, price_list(options))


def _announce(opened: OpenTask, job: Job, options: Options) -> None:
    [plan] = plan_jobs(opened.workspace, [job])
    if plan.to_ask:
        opened.context.monitor.notice(
            f"{job.identity.model} is to judge {plural(len(plan.to_ask), 'pair')}, for about "
            f"{usd(plan.expected_usd(options.batch))}."
        )
