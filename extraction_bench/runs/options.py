"""How models are asked. The command line's flags of the same names map onto these."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from extraction_bench.errors import option, raise_problems
from extraction_bench.providers.exchange import MECHANISMS
from extraction_bench.providers.settings import DEFAULT_MAX_OUTPUT_TOKENS
from extraction_bench.tasks.chunks import CHUNK_TOKENS
from extraction_bench.validation import (
    TEXT,
    list_of,
    number,
    one_of,
    read_options,
    rule,
    whole,
)

POLICIES = ("local", "retry", "feedback", "bigger", "stack")
INPUTS = ("text", "native")

_RULES = {
    "mechanism": one_of(*MECHANISMS),
    "recovery": one_of(*POLICIES),
    "input": one_of(*INPUTS),
    "max_usd": number(0),
    "workers": number(1, 1024),
    "max_output_tokens": number(1, 10_000_000),
    "timeout": number(0.001, 86_400),
    "max_attempts": number(1, 100),
    "max_wait": number(0, 86_400),
    "repeats": number(1, 100),
    "temperature": number(0, 2),
    "chunk_tokens": whole(*CHUNK_TOKENS),
    "prompts": list_of(TEXT, 'a list of names, such as ["plain"]'),
    "rpm": number(0.001),
    "tpm": number(1),
    "price": rule(
        "two prices from 0 up, such as 0.15,0.60", lambda rates: all(map(number(0).holds, rates))
    ),
}


class Default(float):
    """A number that the user did not choose."""


@dataclass(frozen=True)
class Options:
    """Give these by keyword. None leaves a choice to the model's entry in the price file."""

    max_usd: float | None = Default(5)  # None lifts the cap
    partial: bool = False
    workers: int | None = None
    mechanism: str | None = None
    recovery: str = "stack"
    reasoning: str | None = None
    max_output_tokens: int = DEFAULT_MAX_OUTPUT_TOKENS
    input: str = "text"
    timeout: float = Default(180)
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
    prompts: Sequence[str] = ()  # names among the task's prompts; none means all
    temperature: float | None = None  # in place of each prompt's own
    chunk_tokens: int | None = None  # likewise

    @property
    def request_timeout(self) -> float:
        """The default grows with the output limit: a call that is given up may still be billed."""
        longer = max(1, self.max_output_tokens / DEFAULT_MAX_OUTPUT_TOKENS)
        return self.timeout * longer if isinstance(self.timeout, Default) else self.timeout

    def differs_from_default(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(Options, name))

    def __post_init__(self) -> None:
        problems: list[str] = []
        given = {key: getattr(self, key) for key in _RULES}
        read_options(given, _RULES, "", problems, skip_null=True, name=option)
        if self.wait and not self.batch:
            problems.append(f"{option('wait')} polls a batch, so it needs {option('batch')}.")
        raise_problems(problems)
