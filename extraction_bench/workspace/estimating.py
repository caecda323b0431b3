"""What is left to ask, and what it will cost. No key is needed and nothing is sent."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from extraction_bench.errors import raise_problems
from extraction_bench.fields.judged import judged_fields
from extraction_bench.files import FORMAT
from extraction_bench.runs.cap import largest_reservation, sufficient_cap
from extraction_bench.runs.options import Options
from extraction_bench.runs.plan import Plan, plan_jobs
from extraction_bench.text import table, usd
from extraction_bench.workspace.jobs import jobs_of_each, price_list
from extraction_bench.workspace.tasks import OpenTask

_RACE_ADVICE = "`all --race` is likely to cost less: it drops runs that cannot be the choice."
_JUDGE_NOTICE = (
    "The judge's cost depends on the answers, so it is not in this estimate. It counts against the "
    "same cap, and `judge --max-usd 0` shows it once there are answers."
)
_FEWEST_TO_RACE = 200  # documents; on fewer, a dearer run can seldom be ruled out early


@dataclass(frozen=True)
class ModelEstimate:
    """Dollars at list price: peak rates. None means that the price is unknown."""

    model: str
    left: int  # documents still to ask, over all repeats
    input_tokens: int = 0
    output_tokens: int = 0
    expected_usd: float | None = 0.0
    worst_case_usd: float | None = 0.0
    usd_per_1000: float | None = 0.0
    batch_usd: float | None = None  # None if there is no batch API
    spent_usd: float = 0.0
    unconfirmed_usd: float = 0.0
    based_on_answers: int = 0  # how many real answers the usage is taken from
    not_sendable: int = 0
    prompt: str | None = None  # if the task has named prompts
    cache_saving_usd: float = 0.0  # already taken off what is expected


@dataclass(frozen=True)
class Estimate:
    task: str
    split: str
    documents: int
    prices_date: str
    models: Sequence[ModelEstimate]
    expected_usd: float | None
    worst_case_usd: float | None
    max_usd: float | None
    fits: bool  # whether the cap has room for it
    sufficient_max_usd: float
    race_may_pay: bool = False

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def estimate_models(opened: OpenTask, models: Sequence[str] | None, options: Options) -> Estimate:
    prices = price_list(options)
    chosen, refusals = jobs_of_each(opened, models or prices.defaults, options, prices)
    jobs = [job for repeats in chosen for job in repeats]
    # A default model that cannot take these settings is left out; one asked for is an error.
    raise_problems(refusals if models or not jobs else [])
    plans = plan_jobs(opened.workspace, jobs)
    for warning in dict.fromkeys([*refusals, *(text for p in plans for text in p.warnings())]):
        opened.context.monitor.notice(warning)
    if judged_fields(opened.task.fields):
        opened.context.monitor.notice(_JUDGE_NOTICE)
    by_model: dict[tuple[str, str], list[Plan]] = {}
    for plan in plans:
        identity = plan.job.identity
        by_model.setdefault((identity.model, identity.prompt), []).append(plan)
    rows = [_estimate(name, repeats, options.batch) for (name, _), repeats in by_model.items()]
    expected = _total(plan.expected_usd(options.batch) for plan in plans)
    spent = sum(plan.spend.total_usd for plan in plans)
    cap, one_call = options.max_usd, largest_reservation(plans, with_recovery=False)
    return Estimate(
        opened.task.name,
        opened.task.split,
        len(opened.task.documents),
        prices.date,
        rows,
        expected,
        _total(row.worst_case_usd for row in rows),
        cap,
        cap is None
        or expected == 0
        or (expected is not None and spent + max(expected, one_call) <= cap),
        sufficient_cap(plans, options.batch),
        opened.task.labelled
        and sum(row.left >= _FEWEST_TO_RACE * options.repeats for row in rows) > 1,
    )


def _estimate(name: str, plans: Sequence[Plan], batch: bool) -> ModelEstimate:
    job = plans[0].job
    if job.model is None:
        return ModelEstimate(name, len(plans[0].left))
    usages = [plan.estimator.usage(document) for plan in plans for document in plan.to_ask]
    estimator = plans[0].estimator
    sendable = [d for d in job.task.documents if d.id not in plans[0].obstacles]
    whole = estimator.expected_usd(sendable, batch)
    return ModelEstimate(
        name,
        len(usages),
        sum(usage.total_input for usage in usages),
        sum(usage.total_output for usage in usages),
        _total(plan.expected_usd(batch) for plan in plans),
        _total(plan.estimator.worst_case_usd(plan.to_ask, batch=batch) for plan in plans),
        None if whole is None else round(1000 * whole / max(1, len(sendable)), 9),
        _total(plan.expected_usd(batch=True) for plan in plans) if job.model.batch else None,
        sum(plan.spend.cost_usd for plan in plans),
        sum(plan.spend.unconfirmed_usd for plan in plans),
        estimator.forecast.answers if estimator.forecast else 0,
        len(plans[0].obstacles),
        prompt=job.identity.prompt if job.task.prompts else None,
        cache_saving_usd=sum(plan.estimator.cache_saving_usd(plan.to_ask) for plan in plans),
    )


def _total(sums: Iterable[float | None]) -> float | None:
    parts = list(sums)
    return None if None in parts else round(sum(filter(None, parts)), 9)


def estimate_text(estimate: Estimate) -> str:
    header = ["model", "left", "expected", "worst case", "per 1,000", "in a batch", "used", "usage"]
    rows = [
        [
            f"{row.model}@{row.prompt}" if row.prompt else row.model,
            f"{row.left:,}",
            usd(row.expected_usd),
            usd(row.worst_case_usd),
            usd(row.usd_per_1000),
            "-" if row.batch_usd is None else usd(row.batch_usd),
            usd(row.spent_usd + row.unconfirmed_usd),
            f"from {row.based_on_answers:,} answers" if row.based_on_answers else "estimated",
        ]
        for row in estimate.models
    ]
    total = ["total", "", usd(estimate.expected_usd), usd(estimate.worst_case_usd), "", "", "", ""]
    saving = sum(row.cache_saving_usd for row in estimate.models)
    caching = f"{usd(saving)} off for caching" if saving else "no cache"
    return "\n".join(
        [
            f"{estimate.task}, {estimate.split}: {estimate.documents:,} documents",
            "",
            table(header, [*rows, total], left=(0, 7)),
            "",
            f"List prices of {estimate.prices_date}: peak rates, {caching}. The worst case is a "
            "token for every byte,\nthe longest replies and every document asked twice. Spending "
            "stops at the cap whatever happens.",
            *([_RACE_ADVICE] if estimate.race_may_pay else []),
            cap_verdict(
                "This",
                estimate.expected_usd,
                estimate.max_usd,
                estimate.fits,
                estimate.sufficient_max_usd,
            ),
        ]
    )


def cap_verdict(
    subject: str, expected_usd: float | None, max_usd: float | None, fits: bool, needed_usd: float
) -> str:
    """The last sentence of an estimate: whether the work fits the cap."""
    if max_usd is None:
        return "There is no cap."
    if expected_usd is None:
        return "A price is unknown: give --price IN,OUT in dollars per million tokens."
    cap = f"the cap of {usd(max_usd)}"
    if fits:
        return f"{subject} fits {cap}."
    return f"{subject} does not fit {cap}: --max-usd {needed_usd:.2f} would do."
