"""How models are asked. The command line's flags of the same names map onto these."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass

from extraction_bench.errors import did_you_mean, raise_problems
from extraction_bench.providers.exchange import MECHANISMS

POLICIES = ("local", "retry", "feedback", "bigger", "stack")
INPUTS = ("text", "native")

_CHOICES = {"mechanism": MECHANISMS, "recovery": POLICIES, "input": INPUTS}
# The lowest and highest value of each number.
_RANGES = {
    "max_usd": (0, math.inf),
    "workers": (1, 1024),
    "max_output_tokens": (1, 10_000_000),
    "timeout": (0.001, 86_400),
    "max_attempts": (1, 100),
    "max_wait": (0, 86_400),
    "repeats": (1, 100),
    "rpm": (0.001, math.inf),
    "tpm": (1, math.inf),
}


@dataclass(frozen=True)
class Options:
    """Give these by keyword. None leaves a choice to the model's entry in the price file."""

    max_usd: float | None = 5.0  # None lifts the cap
    partial: bool = False
    workers: int | None = None
    mechanism: str | None = None
    recovery: str = "stack"
    reasoning: str | None = None
    max_output_tokens: int = 4000
    input: str = "text"
    timeout: float = 180.0
    max_attempts: int = 5
    max_wait: float = 90.0
    rpm: float | None = None
    tpm: float | None = None
    repeats: int = 1
    tag: str | None = None
    base_url: str | None = None
    price: tuple[float, float] | None = None  # dollars per million input and output tokens
    prices: str | os.PathLike[str] | None = None
    batch: bool = False
    wait: bool = False
    cancel_batch: bool = False

    def __post_init__(self) -> None:
        problems = []
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in choices:
                problems.append(
                    f"{_flag(name)} {value}: choose from {', '.join(choices)}."
                    f"{did_you_mean(str(value), choices)}"
                )
        for name, (lowest, highest) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (lowest <= value <= highest and math.isfinite(value)):
                upper = "up" if highest == math.inf else f"to {highest:,}"
                problems.append(f"{_flag(name)} {value:g}: give a number from {lowest} {upper}.")
        if self.price is not None and not all(0 <= rate < math.inf for rate in self.price):
            problems.append("--price: give two prices from 0 up, such as 0.15,0.60.")
        if self.wait and not self.batch:
            problems.append("--wait polls a batch, so it needs --batch.")
        raise_problems(problems)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
