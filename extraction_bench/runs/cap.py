"""Whether a cap can be expected to cover some plans, and what cap would."""

from __future__ import annotations

import math
from collections.abc import Sequence

from extraction_bench.errors import InputError, OverBudgetError, option
from extraction_bench.runs.options import Default, Options
from extraction_bench.runs.plan import Plan

_ESTIMATE_ERROR = 1.2
ROUNDING_USD = 1e-9
_TIMED_CALLS = 4  # a warm-up and three timed runs


def cap_for(spent_usd: float, expected_usd: float, reserved_usd: float) -> float:
    """Whole cents for what is expected, with room for its error and for what calls reserve."""
    return math.ceil((spent_usd + expected_usd * _ESTIMATE_ERROR + reserved_usd) * 100) / 100


def sufficient_cap(plans: Sequence[Plan], batch: bool, elsewhere_usd: float = 0.0) -> float:
    """Enough for these plans, up to the last call's worst case."""
    expected = sum(plan.expected_usd(batch) or 0.0 for plan in plans)
    spent = elsewhere_usd + sum(plan.spend.total_usd for plan in plans)
    return cap_for(spent, expected, largest_reservation(plans, True))


def largest_reservation(plans: Sequence[Plan], with_recovery: bool) -> float:
    """The room that the cap must still have when the longest document's turn comes."""
    recovery = None if with_recovery else "local"
    asking = [plan for plan in plans if plan.to_ask]
    return max((plan.estimator.largest_usd(plan.to_ask, recovery) for plan in asking), default=0.0)


def cap_programs(plans: Sequence[Plan], options: Options) -> None:
    """Hold programs to a cap that the user gave, at the price that the user gave them."""
    cap_usd = options.max_usd
    if cap_usd is None or isinstance(cap_usd, Default):
        return
    priced = [(plan, price) for plan in plans if (price := _usd_per_document(plan))]
    spent = sum(
        price * sum(record.finished for record in plan.run.records())
        for plan, price in priced
        if plan.run
    )
    expected = sum(price * len(plan.left) for plan, price in priced)
    room = cap_usd - spent + ROUNDING_USD
    if expected > max(room, 0) and not options.partial:
        raise OverBudgetError(
            f"At {option('usd_per_1000')}, what is left costs ${expected:.4f}, on top of "
            f"${spent:.4f} spent, and the cap is ${cap_usd:g}. Nothing was run. "
            f"{option('max_usd')} {math.ceil(round((spent + expected) * 100, 6)) / 100:.2f} would "
            f"do; or add {option('partial')} to go ahead and stop at the cap."
        )
    for plan, price in priced:
        plan.affordable = max(0, min(len(plan.left), math.floor(room / price)))
        room -= plan.affordable * price


def _usd_per_document(plan: Plan) -> float:
    job = plan.job
    if job.model or not job.resumes:  # a predictions file was paid for elsewhere
        return 0.0
    details = {**(plan.run.details if plan.run else {}), **job.details}
    calls = _TIMED_CALLS if job.identity.timing else 1
    return float(details.get("usd_per_1000") or 0) * calls / 1000


def check_cap(
    plans: Sequence[Plan], cap_usd: float | None, partial: bool, batch: bool, elsewhere_usd: float
) -> None:
    """Refuse, before the first call, work that the cap cannot be expected to cover."""
    if cap_usd is None:
        return
    for plan in plans:
        if plan.job.model and not plan.job.model.priced and plan.needs_calls:
            raise InputError(
                f"{plan.job.model.name} has no known price, so the cap cannot hold. Give "
                f"{option('price')} IN,OUT in dollars per million tokens (0,0 if it is free), add "
                f"it to a {option('prices')} file, or lift the cap with {option('max_usd', None)}."
            )
    expected = sum(plan.expected_usd(batch) or 0.0 for plan in plans)
    spent = elsewhere_usd + sum(plan.spend.cost_usd for plan in plans)
    unconfirmed = sum(plan.spend.unconfirmed_usd for plan in plans)
    if expected and not partial and spent + unconfirmed + expected > cap_usd:
        so_far = f", on top of ${spent:.4f} spent" if spent or unconfirmed else ""
        so_far += f" and ${unconfirmed:.4f} unconfirmed" if unconfirmed else ""
        raise OverBudgetError(
            f"What is left is expected to cost ${expected:.4f}{so_far}, and the cap is "
            f"${cap_usd:g}. Nothing was sent. "
            f"{option('max_usd')} {sufficient_cap(plans, batch, elsewhere_usd):.2f} would "
            f"do; or add {option('partial')} to go ahead and stop at the cap."
        )
