"""Turns what the user asked for into jobs."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from extraction_bench.errors import InputError, did_you_mean, option, some_of
from extraction_bench.extractors.controls import CONTROLS
from extraction_bench.extractors.offline import Rules, rules_extractor
from extraction_bench.fields.types import answer_schema
from extraction_bench.providers.model import Model, resolve_model
from extraction_bench.providers.prices import PriceList, load_prices
from extraction_bench.providers.settings import Settings
from extraction_bench.runs.identity import CONTROL, RULES, Identity
from extraction_bench.runs.jobs import REPLACES, Job, ModelJob, OfflineJob
from extraction_bench.runs.options import Options
from extraction_bench.runs.store import StoredRun
from extraction_bench.tasks.prompts import NamedPrompt
from extraction_bench.tasks.task import Task
from extraction_bench.workspace.tasks import OpenTask

_HOSTED_WORKERS = 8
# A local server answers one or a few at a time, and queued calls would run out of time.
_LOCAL_WORKERS = 2


def price_list(options: Options) -> PriceList:
    return load_prices(None if options.prices is None else Path(options.prices))


def offline_names(opened: OpenTask) -> list[str]:
    """The task's baselines, and the controls where it has evidence and labels."""
    task = opened.task
    return [*opened.suite.baselines, *(CONTROLS if task.evidence and task.labels else ())]


def options_for_model(
    names: Sequence[str], name: str, options: Options, prices: PriceList
) -> Options:
    """One model's options where several are named.

    --price and --base-url are then meant for those that the price file lacks. Given to the others,
    a price would hide their true cost from the cap, and an address would be sent their keys.
    """
    models = set(names) - {RULES}
    if len(models) < 2 or name not in prices.entries:
        return options
    if models - set(prices.entries):
        return replace(options, price=None, base_url=None)
    if options.price is not None:
        raise InputError(
            f"{option('price')} would replace the listed prices of several models. Name one "
            f"model, or give each its price in a {option('prices')} file."
        )
    return options


def jobs_of_each(
    opened: OpenTask,
    names: Sequence[str],
    options: Options,
    prices: PriceList,
    offline: Sequence[str] = (),
    smoke_test: bool = False,
) -> tuple[list[list[Job]], list[str]]:
    """The repeats of each name and prompt, `offline` first, and why the others cannot run."""
    chosen, refusals = [], []
    prompts = [[prompt.name] for prompt in chosen_prompts(opened.task, options) if prompt]
    for name in dict.fromkeys([*offline, *names]):
        for only in prompts if prompts and name not in offline_names(opened) else [[]]:
            try:
                own = options_for_model(names, name, replace(options, prompts=only), prices)
                chosen.append(named_jobs(opened, name, own, prices, smoke_test))
            except InputError as error:
                refusals.append(str(error))
    return chosen, list(dict.fromkeys(refusals))


def named_jobs(
    opened: OpenTask, name: str, options: Options, prices: PriceList, smoke_test: bool = False
) -> list[Job]:
    """The jobs for `--model NAME`: a baseline, a control, or a model's prompts and repeats."""
    offline = offline_names(opened)
    if name in opened.suite.baselines:
        return [rules_job(opened, name, opened.suite.baselines[name], options.tag)]
    if name in offline:
        return [rules_job(opened, name, CONTROLS[name](opened.task), options.tag, CONTROL)]
    if name in CONTROLS:
        raise InputError(f'{name} needs a task with labels and "evidence": true.')
    if name == RULES or (did_you_mean(name, offline) and not options.base_url and "/" not in name):
        raise InputError(
            f"{opened.task.name} has no offline extractor {name!r}.{did_you_mean(name, offline)} "
            f"To score a program of your own, use {option('command')}."
        )
    jobs: list[Job] = []
    for prompt in chosen_prompts(opened.task, options):
        job = model_job(opened, name, options, prices, prompt)
        jobs.append(replace(job, smoke_test=True) if smoke_test else job)
        later = range(2, options.repeats + 1)
        jobs += [replace(job, repeat=n, hints=[*job.hints, f"r{n}"]) for n in later]
    return jobs


def chosen_prompts(task: Task, options: Options) -> Sequence[NamedPrompt | None]:
    """None stands for the wording of a task that has no `prompts`."""
    task.require_prompts(options.prompts)
    known = task.prompts or [task.prompt]
    return [task.prompts.get(name) for name in dict.fromkeys(options.prompts or known)]


def resolve(
    opened: OpenTask, name: str, options: Options, prices: PriceList, as_first_release: bool = False
) -> Model:
    kinds = (document.content.media_type for document in opened.suite.task.documents)
    settings = Settings(
        options.mechanism,
        options.reasoning,
        options.max_output_tokens,
        options.base_url,
        options.price,
        options.input == "native" and "application/pdf" in kinds,
        as_first_release,
    )
    model = resolve_model(name, settings, prices, opened.context.environ)
    return model.for_schema(answer_schema(opened.task.fields, opened.task.evidence))


def model_job(
    opened: OpenTask,
    name: str,
    options: Options,
    prices: PriceList,
    prompt: NamedPrompt | None = None,
) -> ModelJob:
    """Without `prompt`, the options must leave only one."""
    if prompt is None:
        prompt, *others = chosen_prompts(opened.task, options)
        if others:
            raise InputError(
                f"This takes one prompt, and the task has {some_of(opened.task.prompts)}. "
                f"Choose with {option('prompts')}."
            )
    runs = [
        run
        for run in opened.workspace.runs()
        if run.identity.model == name and run.identity.belongs_to(opened.task)
    ]
    # A run that the first release began is asked as it was, so that nothing is paid for again.
    if older := [run for run in runs if run.identity.tag == options.tag]:
        with contextlib.suppress(InputError):
            former = _job(opened, resolve(opened, name, options, prices, True), options, prompt)
            request = former.identity.request
            if any(r.identity.request == request and _has_answer(r) for r in older):
                return former
    job = _job(opened, resolve(opened, name, options, prices), options, prompt)
    return _stored_fallback(job, runs) or job


def _stored_fallback(job: ModelJob, runs: Sequence[StoredRun]) -> ModelJob | None:
    """The job that has taken this one's place in an earlier command."""
    chosen = {r.identity.request for r in runs if r.details.get(REPLACES) == job.identity.request}
    others = job.fallbacks() if chosen else []
    return next((other for other in others if other.identity.request in chosen), None)


def _has_answer(run: StoredRun) -> bool:
    return any(attempt.answered for record in run.records() for attempt in record.attempts)


def _job(opened: OpenTask, model: Model, options: Options, prompt: NamedPrompt | None) -> ModelJob:
    hints = [
        prefix + str(getattr(options, key))
        for key, prefix in (
            ("mechanism", ""),
            ("reasoning", "reasoning-"),
            ("max_output_tokens", "max"),
            ("recovery", ""),
            ("input", ""),
        )
        if options.differs_from_default(key)
    ]
    temperature = None if options.temperature is None else float(options.temperature)
    if prompt and prompt.sampling.get("temperature") == temperature:
        temperature = None
    if temperature is not None:
        hints.append(f"t{temperature:g}")
    chunk_tokens = options.chunk_tokens
    if prompt and prompt.chunk_tokens == chunk_tokens:
        chunk_tokens = None
    if chunk_tokens is not None:
        hints.append(f"chunks{chunk_tokens}")
    job = ModelJob(
        opened.task,
        model,
        options.recovery,
        options.input == "native",
        options.tag,
        workers=options.workers or (_LOCAL_WORKERS if model.provider.free else _HOSTED_WORKERS),
        hints=[*hints, *name_hints(opened, options.tag)],
        prompt=prompt,
        temperature=temperature,
        chunk_tokens=chunk_tokens,
        # Requests of a batch run in any order, so each might pay for a write.
        may_cache=prompt is not None and not (options.batch and model.batch),
    )
    try:
        model.encode(job.prompter.template)  # refuses the settings that the model would
    except InputError as error:
        if prompt is None:
            raise
        raise InputError(
            f"prompt {prompt.name!r}: {error} {option('prompts')} runs only the prompts it names."
        ) from error
    return job


def name_hints(opened: OpenTask, tag: str | None) -> list[str]:
    return [word for word in (opened.task.variant, tag) if word]


def rules_job(
    opened: OpenTask, name: str, rules: Rules, tag: str | None = None, kind: str = RULES
) -> OfflineJob:
    task = opened.task
    identity = Identity.of(task, kind, name, tag=tag)
    extractor = rules_extractor(task.fields, rules)
    return OfflineJob(
        task, identity, extractor, {"usd_per_1000": 0.0}, hints=name_hints(opened, tag)
    )
