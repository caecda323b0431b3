"""The sentence that ends an estimate: whether the work fits the cap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from extraction_bench.text import usd

if TYPE_CHECKING:
    from extraction_bench.study.plan import StudyPlan
    from extraction_bench.workspace.estimating import Estimate


def cap_verdict(subject: str, estimate: Estimate | StudyPlan) -> str:
    if estimate.max_usd is None:
        return "There is no cap."
    if estimate.expected_usd is None:
        return "A price is unknown: give --price IN,OUT in dollars per million tokens."
    cap = f"the cap of {usd(estimate.max_usd)}"
    if estimate.fits:
        return f"{subject} fits {cap}."
    return f"{subject} does not fit {cap}: --max-usd {estimate.sufficient_max_usd:.2f} would do."
