"""What goes into a recommendation and what comes out of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from extraction_bench.stats.choice import DEFAULT_MARGIN
from extraction_bench.stats.intervals import Interval, Series, Statistic
from extraction_bench.stats.paired import Comparison

# The smallest size at which the coverage of the intervals is measured.
FEWEST_DOCUMENTS = 20

Outcome = Literal["recommended", "none_qualifies", "too_few_documents"]
Obstacle = Literal["below_min_score", "too_slow", "latency_unknown", "batched", "refused"]


class Candidate(NamedTuple):
    """A model with a prompt: one complete run, or all its complete repeats."""

    name: str
    repeats: Sequence[Series]  # of the headline metric; one series unless the run was repeated
    usd_per_1000: float | None = None  # None is unknown, which is never the lowest
    p95_s: float | None = None
    failure_rate: float = 0.0  # share of documents without a usable answer
    batched: bool = False  # its cost is that of batches, so its few latencies do not go with it
    # For each repeat, (1, 1) for a fully right document and (0, 1) for any other.
    exact: Sequence[Series] = ()  # if empty, a document is fully right when its headline is 1
    critical: Mapping[str, Sequence[Series]] = {}  # the same, for each critical field alone
    refusal: str = ""  # why the user's policy refuses it


class Terms(NamedTuple):
    """The user's own conditions."""

    min_score: float | None = None
    max_p95_s: float | None = None
    margin: float | None = None  # the loss of score that is worth a lower cost
    volume: float | None = None  # documents a month
    error_cost: float | None = None  # dollars for each document with an error
    precision: float | None = None  # that a review plan must promise of the values it accepts

    @property
    def margin_in_use(self) -> float | None:
        """A price on errors takes the place of the default margin."""
        if self.margin is None and self.error_cost is None:
            return DEFAULT_MARGIN
        return self.margin

    def monthly_usd(self, run: Candidate) -> float | None:
        cost = run.usd_per_1000
        return None if cost is None or self.volume is None else cost * self.volume / 1000


class RankedRun(NamedTuple):
    run: Candidate
    score: Statistic
    exact: Statistic  # the share of documents that are fully right
    obstacles: tuple[Obstacle, ...]  # the terms that it misses


class CriticalLoss(NamedTuple):
    """A run that is shown to be worse than another on a critical field."""

    run: str
    field: str
    wrong: int  # documents
    other: str
    other_wrong: int


class BreakEven(NamedTuple):
    """The dearer run pays for itself if a document with an error costs more than `usd`."""

    usd: float
    dearer: str
    cheaper: str
    shown: bool  # whether the dearer one is shown to get more documents fully right


class TotalCost(NamedTuple):
    """Dollars per 1,000 documents, for the model and for the documents with an error."""

    usd: float
    interval: Interval
    excess: float  # how much more than another run's it could be


class ChosenRun(NamedTuple):
    standing: RankedRun
    best: RankedRun  # the highest score among the runs that could be chosen
    rivals: Sequence[RankedRun]  # the others that could be chosen
    behind: Comparison | None  # the best minus this run; None if it is the best
    shortfall: float | None  # how much worse than any rival it could be; None if alone
    within_margin: bool | None  # True is shown, False is still open, None is not asked
    documents_for_margin: int | None  # that would settle an open margin
    min_score_shown: bool | None  # False if the estimate meets it and the interval does not
    monthly_usd: float | None
    break_even: BreakEven | None
    total: TotalCost | None  # with a price on errors

    @property
    def provisional(self) -> bool:
        """Whether the documents leave it open that another choice is right."""
        open_total = self.total is not None and self.total.excess > 0
        return open_total or False in (self.within_margin, self.min_score_shown)


class Recommendation(NamedTuple):
    outcome: Outcome
    choice: ChosenRun | None  # only when the outcome is "recommended"
    standings: Sequence[RankedRun]  # the top run first
    critical_losses: Sequence[CriticalLoss]
    terms: Terms
