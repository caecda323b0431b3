"""What a run cost and how it behaved, summed from its records."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from extraction_bench.calls.attempt import FIRST
from extraction_bench.providers.exchange import Usage
from extraction_bench.runs.record import Record


@dataclass
class Operations:
    cost_usd: float | None = None  # every attempt, from the ledger; None if unknown
    unconfirmed_usd: float = 0.0
    usd_per_1000: float | None = None  # of finished documents whose cost is known
    requests: int = 0
    http_retries: int = 0  # requests beyond the first of their step
    asked_again: int = 0  # documents that had a recovery step
    usage: Usage = Usage()
    first_answers: Counter[str] = field(default_factory=Counter)  # by class
    partial_at_first: int = 0  # answers with some fields dropped even after local repair
    unusable_at_first: int = 0  # answers with every field dropped even after local repair
    # Per finished document, the time of the calls that answered it. Batches are left out.
    latencies_s: list[float] = field(default_factory=list)
    batched: int = 0  # documents answered in a batch
    served_by: set[str] = field(default_factory=set)
    known_costs_usd: list[float] = field(default_factory=list, repr=False)
    unknown_costs: int = 0
    discounts_usd: float = 0.0  # saved on the known costs by batches and off-peak hours
    cache_saving_usd: float = 0.0  # already out of the cost; negative if writes outweigh reads

    def add(self, record: Record) -> None:
        attempts = record.attempts
        steps = {attempt.step for attempt in attempts}
        answers = [attempt for attempt in attempts if attempt.answered]
        self.requests += len(attempts)
        self.http_retries += len(attempts) - len(steps)
        self.asked_again += any(step.partition(":")[0] != FIRST for step in steps)
        usages = [attempt.usage for attempt in attempts if attempt.usage]
        self.usage = Usage.total([self.usage, *usages])
        self.cache_saving_usd += sum(attempt.cache_saving_usd or 0.0 for attempt in attempts)
        self.served_by.update(attempt.served_by for attempt in answers if attempt.served_by)
        if record.first:
            self.first_answers[record.first] += 1
        self.partial_at_first += record.first_status == "partial"
        self.unusable_at_first += record.first_status == "unusable"
        if not record.finished or not answers:
            return
        if any(attempt.batch for attempt in answers):
            self.batched += 1
        else:
            self.latencies_s.append(sum(attempt.latency_s or 0.0 for attempt in answers))
        if any(attempt.cost_usd is None or attempt.unconfirmed_usd for attempt in answers):
            self.unknown_costs += 1
        else:
            self.known_costs_usd.append(sum(attempt.cost_usd or 0.0 for attempt in attempts))
            for attempt in attempts:
                if attempt.cost_usd and attempt.price_factor:
                    self.discounts_usd += attempt.cost_usd * (1 / attempt.price_factor - 1)

    @property
    def full_usd_per_1000(self) -> float | None:
        """The cost without batch or off-peak discounts."""
        if self.usd_per_1000 is None or not self.discounts_usd:
            return self.usd_per_1000
        return round(self.usd_per_1000 + 1000 * self.discounts_usd / len(self.known_costs_usd), 9)

    @property
    def mostly_batched(self) -> bool:
        return self.batched > len(self.latencies_s)

    def latency_s(self, share: float) -> float | None:
        return percentile(self.latencies_s, share)


def percentile(values: Sequence[float], share: float) -> float | None:
    """By nearest rank, so that it is a value that occurred. None if there are none."""
    if not values:
        return None
    return sorted(values)[max(0, math.ceil(round(share * len(values), 9)) - 1)]
