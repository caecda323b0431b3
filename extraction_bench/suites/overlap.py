"""Bag-of-words agreement between a converter's output and a reference text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def overlap(output: Sequence[str], reference: Sequence[str]) -> tuple[float, float, float]:
    """Precision, recall and F1 of two multisets of words. With none in common, all are 0."""
    common = sum((Counter(output) & Counter(reference)).values())
    if not common:
        return 0.0, 0.0, 0.0
    precision, recall = common / len(output), common / len(reference)
    return precision, recall, f1(precision, recall)
