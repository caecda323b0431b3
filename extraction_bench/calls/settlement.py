"""Turns a reservation and what came back into the settled attempt."""

from __future__ import annotations

from extraction_bench.calls.attempt import Attempt, seconds_of
from extraction_bench.providers.exchange import Fault, FaultKind, Reply, Usage
from extraction_bench.providers.model import Model

_FAULT_BODY_KEPT = 2000


def settle(model: Model, reserved: Attempt, outcome: Reply | Fault) -> Attempt:
    """Reported usage replaces the reservation. Where a bill is possible but unknown, it stays."""
    answered = isinstance(outcome, Reply)
    if isinstance(outcome, Reply):
        billed, stated_usd, tier = True, outcome.billed_usd, outcome.service_tier
        attempt = reserved._replace(served_by=outcome.model)
    else:
        billed = outcome.maybe_billed or outcome.kind is FaultKind.UNKNOWN_OUTCOME
        stated_usd = tier = None
        attempt = reserved._replace(
            reply=reserved.reply and reserved.reply[:_FAULT_BODY_KEPT],
            fault=outcome.kind.value,
            error=outcome.message,
            wait_hint_s=outcome.wait_s,
        )
    cost_usd: float | None = 0.0
    price_factor, unconfirmed_usd = None, 0.0
    if stated_usd is not None:
        cost_usd = stated_usd
    elif outcome.usage is not None:
        cost_usd, price_factor = price(model, reserved, outcome.usage, tier)
        if cost_usd and isinstance(outcome, Reply):
            cost_usd *= outcome.price_factor
    elif billed:
        cost_usd = 0.0 if model.priced else None
        unconfirmed_usd = reserved.unconfirmed_usd
    return attempt._replace(
        settled=True,
        answered=answered,
        usage=outcome.usage,
        cost_usd=cost_usd,
        price_factor=price_factor,
        unconfirmed_usd=unconfirmed_usd,
        cache_saving_usd=_cache_saving(model, outcome.usage, cost_usd),
    )


def _cache_saving(model: Model, usage: Usage | None, cost_usd: float | None) -> float | None:
    if not cost_usd or usage is None or usage.input == usage.total_input:
        return None
    uncached = Usage(usage.total_input, output=usage.total_output)
    listed, without = model.list_usd(usage), model.list_usd(uncached)
    return cost_usd * (without / listed - 1) if listed and without else None


def price(
    model: Model, attempt: Attempt, usage: Usage, tier: str | None = None
) -> tuple[float | None, float | None]:
    """An attempt's `cost_usd` and `price_factor`."""
    when, in_batch = seconds_of(attempt.time), attempt.batch is not None
    factor = model.discount_factor(when, in_batch)
    return model.cost_usd(usage, when, tier, in_batch), None if factor == 1 else factor


def overrun(model: Model, reserved: Attempt, settled: Attempt) -> str | None:
    """Why the run must stop, if a call cost more than the worst case that the cap rests on."""
    if not model.priced or (settled.cost_usd or 0.0) <= reserved.unconfirmed_usd + 1e-12:
        return None
    return (
        f"{model.name} reported usage worth ${settled.cost_usd:.6f} for a call whose reservation "
        f"was ${reserved.unconfirmed_usd:.6f}, so the cap can no longer be promised. Check that "
        "the server keeps to the output limit and that the price is right."
    )
