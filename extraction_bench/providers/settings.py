"""What a user may choose about how a model is asked. None leaves it to the model's entry."""

from __future__ import annotations

from typing import NamedTuple

DEFAULT_MAX_OUTPUT_TOKENS = 4000


class Settings(NamedTuple):
    mechanism: str | None = None
    reasoning: str | None = None
    max_output_tokens: int = DEFAULT_MAX_OUTPUT_TOKENS
    base_url: str | None = None
    price: tuple[float, float] | None = None  # dollars per million input and output tokens
