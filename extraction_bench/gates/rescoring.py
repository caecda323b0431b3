"""Tells a snapshot that was saved under earlier matching rules from one that was edited.

A corrected rule can spell a stored value another way, and can match two values that differ. It
never separates two that matched, and identical values have always matched. Any other difference
is an edit.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench.fields.field import Claims, Field
from extraction_bench.gates.comparability import GatedRun, content_hash, hash_of_labels, normalised
from extraction_bench.scoring.fields import count_ratios
from extraction_bench.scoring.tally import Cell, Counts, add_counts, pooled

_ROUNDED = 1e-9  # as the stored scores are


def as_saved(today: dict[str, Any], stored: Mapping[str, Any], side: GatedRun) -> dict[str, Any]:
    """Today's snapshot of the run, with each stored part that earlier rules could have given."""
    task = side.board.task
    documents, lowest, highest, respelt = {}, [], [], False
    for document, tally in zip(task.documents, side.run.tallies):
        entry, cells, ranges = today["documents"][document.id], {}, []
        for name, field in task.fields.items():
            now, then = entry["cells"][name], stored["documents"][document.id]["cells"][name]
            cells[name] = {**now, "label": then["label"], "answer": then["answer"]}
            changed = normalised(cells[name]) != normalised(now)
            respelt |= changed
            cell, doubtful = tally.cells[name], 0
            if then["right"] is False:
                label = task.labels[document.id][name]
                doubtful = cell.counts.right if changed else _unlike_matches(field, label, cell)
                cells[name]["right"] &= not (doubtful or changed)
            ranges.append(_count_range(cell.counts, doubtful))
        labels = hash_of_labels({name: cell["label"] for name, cell in cells.items()})
        documents[document.id] = {**entry, "cells": cells, "labels_sha256": labels}
        lowest.append(count_ratios(add_counts(low for low, _ in ranges)))
        highest.append(count_ratios(add_counts(high for _, high in ranges)))

    def explained(metric: str) -> bool:
        low, high = (pooled(ratios[metric] for ratios in each) for each in (lowest, highest))
        # Values that are spelt another way may also have merged, which changes every count.
        return respelt or low - _ROUNDED <= float(stored["scores"][metric]) <= high + _ROUNDED

    return {
        **today,
        "scores": {
            metric: stored["scores"][metric] if score is not None and explained(metric) else score
            for metric, score in today["scores"].items()
        },
        "hashes": {**today["hashes"], "documents": content_hash(documents)},
        "documents": documents,
    }


def _unlike_matches(field: Field, label: Claims, cell: Cell) -> int:
    return sum(
        pair.expected.value != pair.answered.value
        for pair in field.pair(label, cell.answer)
        if pair.same and pair.expected and pair.answered
    )


def _count_range(counts: Counts, doubtful: int) -> tuple[Counts, Counts]:
    """The lowest and highest counts of a cell that was wrong, if `doubtful` matches may be new."""
    lowest = counts._replace(right=counts.right - doubtful, traced=max(counts.traced - doubtful, 0))
    return lowest, counts._replace(right=counts.right - (counts.exact and doubtful > 0))
