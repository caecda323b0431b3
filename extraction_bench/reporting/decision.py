"""What goes into a recommendation and what comes out of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from extraction_bench.stats.intervals import Comparison, Interval, Repeats, Series

# The smallest size at which the coverage of the intervals is measured.
FEWEST_DOCUMENTS = 20

Outcome = Literal["recommended", "none_qualifies", "too_few_documents"]
Obstacle = Literal["below_min_score", "too_slow", "latency_unknown", "batched"]


class Candidate(NamedTuple):
    """A complete run, or all complete repeats of one."""

    name: str
    repeats: Sequence[Series]  # of the headline metric; one series unless the run was repeated
    usd_per_1000: float | None = None  # None is unknown, which is never the lowest
    p95_s: float | None = None
    failure_rate: float = 0.0  # share of documents
    batched: bool = False  # its cost is that of batches, so its few latencies do not go with it


class Terms(NamedTuple):
    """The user's own conditions."""

    min_score: float | None = None
    max_p95_s: float | None = None
    margin: float | None = None  # the loss of score that is worth a lower cost
    volume: float | None = None  # documents a month

    def monthly_usd(self, run: Candidate) -> float | None:
        cost = run.usd_per_1000
        return None if cost is None or self.volume is None else cost * self.volume / 1000


class RankedRun(NamedTuple):
    run: Candidate
    score: float
    interval: Interval
    repeats: Repeats | None
    behind_top: Comparison | None  # the top run minus this one; None for the top run
    obstacles: tuple[Obstacle, ...]  # the terms that it misses


class ChosenRun(NamedTuple):
    standing: RankedRun
    best: RankedRun  # the highest score among runs that meet the terms
    behind: Comparison | None  # the best minus this run; None if it is the best
    shortfall: float | None  # how much worse than any qualifying rival it could be; None if alone
    within_margin: bool | None  # True is shown, False is still open, None is not asked
    documents_for_margin: int | None  # that would settle an open margin
    min_score_shown: bool | None  # False if the estimate meets it and the interval does not
    monthly_usd: float | None

    @property
    def provisional(self) -> bool:
        """Whether one of the user's terms is still open."""
        return False in (self.within_margin, self.min_score_shown)


class Recommendation(NamedTuple):
    outcome: Outcome
    choice: ChosenRun | None  # only when the outcome is "recommended"
    standings: Sequence[RankedRun]  # the top run first
    documents: int
    reason: str  # plain text; it holds run names as they were given
