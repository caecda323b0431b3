"""Chooses the runs for `extract`, and rebuilds each to send the request that was benchmarked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import product
from typing import NamedTuple

from extraction_bench.errors import InputError, option
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.review_plan.planning import Contender, Planner, ReviewPlan, all_pairs
from extraction_bench.runs.identity import CONTROL, MODEL, RULES, Identity
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.workspace.extractor_choice import ExtractorChoice
from extraction_bench.workspace.jobs import options_for_model, price_list
from extraction_bench.workspace.tasks import OpenTask

# The options that are part of what is asked.
_SETTINGS = {part.name for part in fields(Options)} & {part.name for part in fields(Identity)}


class ChosenExtractor(NamedTuple):
    job: Job
    benchmarked: RunSummary | None  # the run that asked the same of the labelled documents

    @property
    def label(self) -> str:
        return self.benchmarked.label if self.benchmarked else self.job.identity.model


def choose_extractors(
    new: OpenTask,
    results: Results,
    first: ExtractorChoice | None,
    second: str | None,
    precision: float | None,
    options: Options,
) -> tuple[list[ChosenExtractor], ReviewPlan | None]:
    """The extractor, the one that checks it if there is one, and the plan for them if asked."""
    plan = None
    if first is None and second is None and precision is not None:
        runnable = [one for one in results.reviewers if one.run.identity.kind in (MODEL, RULES)]
        if options.prompts:
            runnable = [one for one in runnable if one.run.identity.prompt in options.prompts]
        plan = Planner(results.task, all_pairs(runnable)).plan(precision)
    if plan and plan.rule is not None and plan.pair:
        choices = [ExtractorChoice(one.run.name) for one in plan.pair if one]
    else:
        choices = [first or ExtractorChoice(_recommended(results, options))]
        choices += [ExtractorChoice(second)] if second else []
    rows = [_benchmarked(results, choice, options) for choice in choices]
    models = [own[0].run.model if own else c.model or "" for own, c in zip(rows, choices)]
    prices = price_list(options)
    chosen = [
        _rebuilt(new, results, choice, own, options_for_model(models, model, options, prices))
        for choice, own, model in zip(choices, rows, models)
    ]
    if len({one.job.identity for one in chosen}) < len(chosen):
        raise InputError(
            f"{option('second_model', second)} is the model that it should check. Name another: "
            "agreement with a different model is what shows a value to be right."
        )
    # If an option has changed what is asked, the plan does not apply to these runs.
    if precision is not None and (plan is None or not all(it.benchmarked for it in chosen)):
        plan = _plan_for(chosen, results, precision)
    return chosen, plan


def _recommended(results: Results, options: Options) -> str:
    if results.advice.row is None:
        raise InputError(
            f"No run is recommended, so name one with {option('model')}. {results.advice.reason}"
        )
    return results.advice.row.run.model if options.prompts else results.advice.row.name


def _benchmarked(results: Results, choice: ExtractorChoice, options: Options) -> list[RunSummary]:
    """The current runs that a choice may mean, the recommended one first and then the best."""
    name = choice.model or choice.name
    rows = [row for row in results.rows if not row.run.earlier]
    named = [row for row in rows if row.name == name]
    rows = named or [row for row in rows if name in (row.run.model, row.label)]
    if options.prompts and not named:
        rows = [row for row in rows if row.run.identity.prompt in options.prompts]
    return sorted(rows, key=lambda row: row is not results.advice.row)


def _rebuilt(
    new: OpenTask,
    results: Results,
    choice: ExtractorChoice,
    rows: Sequence[RunSummary],
    options: Options,
) -> ChosenExtractor:
    tried = []
    for row in rows:
        wanted = replace(row.run.identity, split=new.task.split, repeat=1)
        if choice.model and wanted.kind not in (MODEL, RULES):
            raise InputError(_not_a_model(row))
        same = replace(choice, model=wanted.model) if choice.model else choice
        tasks = [new]
        if wanted.kind == MODEL:
            options = replace(options, prompts=[wanted.prompt])
            # Only on its own split is a run of release 0.1.0 rebuilt as it was.
            tasks.insert(0, replace(new, task=results.task))
        # Its stored settings are the resolved ones, which a user may not be allowed to name.
        for own, opened in product((options, _with_settings(options, wanted)), tasks):
            tried = [job.with_task(new.task) for job in same.jobs(opened, own)]
            if job := next((job for job in tried if job.identity == wanted), None):
                return ChosenExtractor(job, row)
    job, *others = tried or choice.jobs(new, options)
    if others:
        raise InputError(
            f"{job.identity.model} was not benchmarked, and the task has several prompts. Choose "
            f"one with {option('prompts')}."
        )
    if job.identity.kind == CONTROL:
        raise InputError(f"{job.identity.model} copies labels, and new documents have none.")
    changes = ", ".join(job.identity.changes_from(wanted)) if rows else ""
    if rows and job.model and not any(map(options.differs_from_default, (*_SETTINGS, "base_url"))):
        raise InputError(
            f"{rows[-1].name} cannot be asked as it was benchmarked. What differs: {changes}. "
            f"Give the {option('base_url')} or {option('prices')} that it had, or run it again."
        )
    new.context.monitor.notice(
        f"{job.identity.model} was not benchmarked on {results.task.name}"
        f"{f' like this (what differs: {changes})' if rows else ''}, so its accuracy is unknown."
    )
    return ChosenExtractor(job, None)


def _with_settings(options: Options, identity: Identity) -> Options:
    stored = {
        key: getattr(identity, key) for key in _SETTINGS if not options.differs_from_default(key)
    }
    return replace(options, **{key: value for key, value in stored.items() if value is not None})


def _not_a_model(row: RunSummary) -> str:
    kind = row.run.identity.kind
    if kind == CONTROL:
        return f"{row.label} copies labels, and new documents have none."
    return (
        f"{row.label} is not a model that can be started by name. Give its {option(kind)} again "
        f"with {option('name', row.run.model)}, or choose another with {option('model')}."
    )


def _plan_for(chosen: Sequence[ChosenExtractor], results: Results, precision: float) -> ReviewPlan:
    measured = []
    for one in chosen:
        row = one.benchmarked
        if row is None or not row.run.complete:
            reason = f"No review plan: {one.label} has no complete run on the labels like this."
            return ReviewPlan(precision, reason)
        measured.append(Contender(row.label, row.repeats[0]))
    pair = measured[0], measured[1] if measured[1:] else None
    return Planner(results.task, [pair]).plan(precision)
