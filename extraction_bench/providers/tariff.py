"""What tokens cost. Rates are in dollars per million tokens; times are seconds since 1970, UTC."""

from __future__ import annotations

import time
from typing import NamedTuple

from extraction_bench.providers.exchange import Usage


class Rates(NamedTuple):
    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float


class Tier(NamedTuple):
    """Reprices the whole request when its input, cached tokens included, is above a size."""

    above: int
    input_factor: float
    output_factor: float


class OffPeak(NamedTuple):
    factor: float
    peak_hours_utc: tuple[int, ...]
    peak_weekdays: tuple[int, ...]  # 1 is Monday

    def factor_at(self, when: float) -> float:
        moment = time.gmtime(when)
        peak = moment.tm_wday + 1 in self.peak_weekdays and moment.tm_hour in self.peak_hours_utc
        return 1.0 if peak else self.factor


_BASE_TIER = Tier(-1, 1.0, 1.0)


class Tariff(NamedTuple):
    rates: Rates
    tiers: tuple[Tier, ...] = ()  # smallest first
    changes: tuple[tuple[float, Rates], ...] = ()  # from when, earliest first
    off_peak: OffPeak | None = None

    def rates_at(self, when: float) -> Rates:
        for start, rates in reversed(self.changes):
            if when >= start:
                return rates
        return self.rates

    def peak_usd(self, usage: Usage, when: float) -> float:
        rates = self.rates_at(when)
        tier = self._tiers_up_to(usage.total_input)[-1]
        read = (
            usage.input * rates.input
            + usage.cache_read * rates.cache_read
            + usage.cache_write * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
        )
        written = usage.total_output * rates.output
        return (read * tier.input_factor + written * tier.output_factor) / 1e6

    def most_usd(self, input_tokens: int, output_tokens: int, start: float, end: float) -> float:
        """The most that a call of at most this size can cost if it is billed in this period.

        Hour-long cache writes are left out: they happen only on request, and we never ask.
        """
        later = [rates for since, rates in self.changes if start < since <= end]
        dearest = max(
            input_tokens * max(rates.input, rates.cache_read, rates.cache_write) * tier.input_factor
            + output_tokens * rates.output * tier.output_factor
            for rates in (self.rates_at(start), *later)
            for tier in self._tiers_up_to(input_tokens)
        )
        return dearest / 1e6

    def _tiers_up_to(self, input_tokens: int) -> list[Tier]:
        return [_BASE_TIER, *(tier for tier in self.tiers if input_tokens > tier.above)]
