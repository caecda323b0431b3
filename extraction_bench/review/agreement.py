"""How often models give the same answer. It needs no labels, and it is not accuracy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

from extraction_bench.review.votes import Ballot


class Share(NamedTuple):
    agreed: int
    cells: int

    @property
    def rate(self) -> float | None:
        return self.agreed / self.cells if self.cells else None

    def to_json(self) -> dict[str, Any]:
        return {"agreed": self.agreed, "cells": self.cells, "rate": self.rate}


class Agreement(NamedTuple):
    """Over requested cells on which at least two models vote. Two empty answers agree."""

    overall: Share  # cells on which all their voters agree
    fields: Mapping[str, Share]  # the same, by field
    pairs: Mapping[tuple[str, str], Share]  # each pair once, in name order

    def to_json(self) -> dict[str, Any]:
        return {
            **self.overall.to_json(),
            "fields": {name: share.to_json() for name, share in self.fields.items()},
            "pairs": [{"models": list(pair), **s.to_json()} for pair, s in self.pairs.items()],
        }


class AgreementCounter:
    """Counts each way of splitting once, since most cells split in one of a few ways."""

    def __init__(self) -> None:
        self._splits: Counter[tuple[str, tuple[str, ...], tuple[tuple[str, ...], ...]]] = Counter()

    def add(self, ballot: Ballot) -> None:
        if ballot.requested and len(ballot.votes) > 1:
            camps = tuple(map(tuple, ballot.camps))
            self._splits[ballot.field.name, tuple(ballot.votes), camps] += 1

    def result(self) -> Agreement | None:
        """None if no two models have finished the same document."""
        cells: Counter[str] = Counter()
        unanimous: Counter[str] = Counter()
        compared: Counter[tuple[str, str]] = Counter()
        agreed: Counter[tuple[str, str]] = Counter()
        for (name, models, camps), count in self._splits.items():
            cells[name] += count
            unanimous[name] += count * (camps == (models,))
            compared.update(dict.fromkeys(combinations(models, 2), count))
            for camp in camps:
                agreed.update(dict.fromkeys(combinations(camp, 2), count))
        if not cells:
            return None
        return Agreement(
            Share(sum(unanimous.values()), sum(cells.values())),
            {name: Share(unanimous[name], cells[name]) for name in cells},
            {pair: Share(agreed[pair], compared[pair]) for pair in sorted(compared)},
        )
