"""Seeded choices for generated documents, the same on every Python version and platform."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import TypeVar

_T = TypeVar("_T")

# A company's name is two made-up halves and a trade.
_HEADS = ("Brel", "Corv", "Dunm", "Fenw", "Halv", "Jorv", "Kelm", "Marl", "Orl", "Quen", "Tarv")
_TAILS = ("adoria", "anthe", "endry", "ickmoor", "isbeck", "olane", "ovane", "undel")
_TRADES = ("Freight", "Packaging", "Instruments", "Textiles", "Tooling", "Print Works", "Ceramics")


class SeededRandom:
    """Draws only with `random()`, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, choices: Sequence[_T]) -> _T:
        return choices[self.between(0, len(choices) - 1)]

    def company(self, legal_form: str) -> str:
        return f"{self.pick(_HEADS)}{self.pick(_TAILS)} {self.pick(_TRADES)} {legal_form}"
