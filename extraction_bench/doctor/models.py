"""One tiny generated document for each model, with the task's real schema and settings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction_bench.calls.attempt import Attempt
from extraction_bench.calls.ledger import Subject
from extraction_bench.doctor.findings import Diagnosis
from extraction_bench.doctor.trial import with_trial_document
from extraction_bench.errors import BenchError, SetupError, option
from extraction_bench.providers.exchange import FaultKind
from extraction_bench.providers.prices import PriceList
from extraction_bench.runs.context import Context, missing_key
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.text import seconds, usd
from extraction_bench.workspace.jobs import chosen_prompts, model_job, options_for_model
from extraction_bench.workspace.running import run_jobs
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task

_SAMPLE_TASK = "invoices"
_ATTEMPTS = 2
_FIXES = {
    FaultKind.BAD_KEY: "Check the key, and that it belongs to this endpoint.",
    FaultKind.NO_CREDIT: "Add credit to the account, or raise its spending limit.",
    FaultKind.BAD_MODEL: "`models` lists the names that this key can use.",
    FaultKind.BAD_REQUEST: "Try another mechanism or reasoning level, or simplify the fields.",
    FaultKind.GATEWAY: "A proxy or gateway refused the call. Ask whoever runs it.",
    FaultKind.UNREACHABLE: "Check the address, HTTPS_PROXY and SSL_CERT_FILE.",
    FaultKind.OVER_RATE_LIMIT: "Lower the output limit, or raise the account's rate limit.",
    FaultKind.TOO_LONG: "Shorten the prompt, or lower the output limit.",
    FaultKind.BLOCKED: "The provider's content filter refused the prompt. Reword it.",
}


def model_checks(
    choice: TaskChoice,
    context: Context,
    models: Sequence[str] | None,
    options: Options,
    prices: PriceList,
) -> Iterator[Diagnosis]:
    try:
        opened = open_task(replace(choice, offline=True), context)
        yield Diagnosis("task", "ok", "it loads")
    except BenchError as error:
        if not (isinstance(error, SetupError) and isinstance(choice.target, str)):
            yield Diagnosis("task", "failed", "it does not load", said=str(error))
            return
        yield Diagnosis("task", "note", "not downloaded, so the sample invoices stand in for it")
        opened = open_task(TaskChoice(_SAMPLE_TASK, out=choice.folder, built_in=True), context)
    opened = with_trial_document(opened, options.input == "native")
    attempts = min(options.max_attempts, _ATTEMPTS)
    options = replace(options, recovery="local", max_attempts=attempts)
    names, jobs = list(dict.fromkeys(models or prices.defaults)), list[Job]()
    for name in names:
        found = _job(opened, name, options_for_model(names, name, options, prices), prices)
        if not isinstance(found, Diagnosis):
            jobs.append(found)
        else:  # a default model that cannot be asked is no failure: `all` skips it too
            yield found if models else found._replace(status="note")
    try:
        yield from map(_diagnosis, run_jobs(opened, jobs, options) if jobs else ())
    except BenchError as error:
        yield Diagnosis("calls", "failed", f"not made ({type(error).__name__})", said=str(error))


def _job(opened: OpenTask, name: str, options: Options, prices: PriceList) -> Job | Diagnosis:
    try:
        # Only the first prompt is sent, but a setting of any other may be refused here.
        prompts = chosen_prompts(opened.task, options)
        job, *_ = (model_job(opened, name, options, prices, prompt) for prompt in prompts)
        if opened.context.lacks_key(job.model.provider):
            return Diagnosis(name, "failed", missing_key(job.model.provider))
        if not job.model.priced and options.max_usd is not None:
            fix = f"Give {option('price')} IN,OUT in dollars per million tokens."
            return Diagnosis(name, "failed", "it has no known price, which the cap needs", fix)
    except BenchError as error:
        return Diagnosis(name, "failed", "it cannot be asked with these settings", said=str(error))
    return job


def _diagnosis(outcome: Outcome) -> Diagnosis:
    name, [document] = outcome.job.identity.model, outcome.job.task.documents
    subject = Subject(document.id, outcome.job.identity.digest_of(document))
    attempts, record = outcome.run.ledger.history(subject), outcome.run.record(document)
    said = outcome.why or outcome.losses or ""
    if not attempts:
        fix = f"Raise {option('max_usd')}." if outcome.capped else ""
        return Diagnosis(name, "failed", "not asked", fix, said)
    last = attempts[-1]
    if last.fault:
        status = f" (HTTP {last.http_status})" if last.http_status else ""
        fix = _FIXES.get(FaultKind(last.fault), "This may pass: try again later.")
        return Diagnosis(name, "failed", last.fault.replace("_", " ") + status, fix, said)
    detail = f"answered in {seconds(last.latency_s)}; {_on_usage(last, bool(outcome.stopped))}"
    if outcome.stopped:
        return Diagnosis(name, "failed", detail, "The cap cannot hold for this endpoint.", said)
    if record is None or record.status == "unusable":
        fix = f"Try another {option('mechanism')}, or a higher {option('max_output_tokens')}."
        return Diagnosis(name, "failed", f"{detail}; the answer is unusable", fix, said)
    return Diagnosis(name, "ok" if last.usage and last.cost_usd is not None else "note", detail)


def _on_usage(attempt: Attempt, overran: bool) -> str:
    if attempt.usage is None:
        return "it reports no usage, so each call counts as its whole reservation"
    tokens = f"{attempt.usage.total_input:,} tokens in and {attempt.usage.total_output:,} out"
    if attempt.cost_usd is None:
        return f"{tokens}, at an unknown price"
    return (
        f"{tokens} cost {usd(attempt.cost_usd)}, {'over' if overran else 'within'} the reservation"
    )
