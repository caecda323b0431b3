"""One answer for the page: where the document states it, and a list or an object as tables."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from extraction_bench.fields.field import Claims, Field, Pair, Span
from extraction_bench.fields.judged import judged_fields, judged_pairs
from extraction_bench.reporting.page.search import Search
from extraction_bench.review.mismatches import ANSWER, LABEL, LAST_STEP, disputed

MOST_ROWS = 200  # of one table
MOST_SOUGHT = 40  # values on each side of a cell
_IN_EXCERPTS = 3  # places of each value
_INDEX = re.compile(r"\[(\d+)\]")

_Item = tuple[str, str]  # LABEL or ANSWER, and the item's path on that side
_Cells = Mapping[str, Sequence[Pair]]  # by the last step of their paths


def shown_answer(
    search: Search, field: Field, label: Claims, answer: Claims, text: str
) -> dict[str, Any]:
    sought = list(disputed(field, label, answer, MOST_SOUGHT))
    shown: dict[str, Any] = {"value": field.show(answer)}
    shown["places"] = [search.places(one, text) for one in sought]
    if judged_fields({field.name: field}):
        pairs = judged_pairs(field, label, answer)
        shown["verdicts"] = [(it.answer, *it.verdict[:2]) for it in pairs if it.verdict]
    if field.fields or max(len(label), len(answer)) > 1:
        numbers = {(one.side, id(one.claim)): at for at, one in enumerate(sought)}
        shown["tables"] = list(_tables(field, label, answer, numbers))
    return shown


def likeliest_spans(answers: Sequence[Mapping[str, Any]]) -> list[Span]:
    """Those that an excerpt of the document should hold."""
    return [span for a in answers for one in a["places"] for span in one["spans"][:_IN_EXCERPTS]]


def _tables(
    field: Field, label: Claims, answer: Claims, numbers: Mapping[tuple[str, int], int]
) -> Iterator[dict[str, Any]]:
    """A table for each depth, such as lines and lines.taxes, unless all of it agrees."""
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    extras: Counter[str] = Counter()
    for (side, path), cells in _items(field, label, answer).items():
        title = _INDEX.sub("", path)
        pairs = [pair for cell in cells.values() for pair in cell]
        name = ".".join(str(int(index) + 1) for index in _INDEX.findall(path))
        state = "agrees" if all(pair.same for pair in pairs) else "differs"
        if name and side == ANSWER:
            # Numbered apart, so that no two rows have one name.
            extras[title] += 1
            name, state = f"Extra {extras[title]}", "invented"
        elif name:
            name = f"Item {name}"
            state = state if any(pair.answered for pair in pairs) else "missing"
        # An invented item is not in the label, so it has no leaf to correct.
        prefix = None if state == "invented" or not field.fields else path
        row = [_cell(step, cell, prefix, numbers) for step, cell in cells.items()]
        about = _description(pairs) if name and field.fields else ""
        tables[title].append({"name": name, "about": about, "state": state, "cells": row})
    for title, rows in tables.items():
        if any(row["state"] != "agrees" for row in rows):
            kept = sorted(range(len(rows)), key=lambda at: rows[at]["state"] == "agrees")
            left_out = Counter(rows[at]["state"] == "agrees" for at in kept[MOST_ROWS:])
            more = {"differ": left_out[False], "agree": left_out[True]}
            yield {"title": title, "rows": [rows[at] for at in sorted(kept[:MOST_ROWS])], **more}


def _items(field: Field, label: Claims, answer: Claims) -> dict[_Item, _Cells]:
    """The paired leaves of each item. A value of a plain list is an item by itself."""
    expected, answered = (
        {
            id(claim): path if field.fields else f"{field.name}[{at}].value"
            for at, (path, _, claim) in enumerate(field.leaves(claims))
        }
        for claims in (label, answer)
    )
    pairs = field.pair(label, answer)
    partners = {
        LAST_STEP.sub("", answered[id(pair.answered)]): LAST_STEP.sub(
            "", expected[id(pair.expected)]
        )
        for pair in pairs
        if pair.expected and pair.answered
    }
    items: dict[_Item, dict[str, list[Pair]]] = defaultdict(dict)
    for pair in pairs:
        path = expected[id(pair.expected)] if pair.expected else answered[id(pair.answered)]
        own = LAST_STEP.sub("", path)
        item = (LABEL, own if pair.expected else partners.get(own, own))
        if not (pair.expected or own in partners) and _INDEX.search(own):
            item = ANSWER, own
        items[item].setdefault(path[len(own) :], []).append(pair)
    return dict(items)


def _cell(
    step: str, pairs: Sequence[Pair], item: str | None, numbers: Mapping[tuple[str, int], int]
) -> list[Any]:
    """Its column and label and, if the answer differs, that answer, its places and its path."""
    leaf = pairs[0].field
    column = _INDEX.sub(lambda index: str(int(index[1]) + 1), step.lstrip("."))
    label = tuple(pair.expected for pair in pairs if pair.expected)
    if all(pair.same for pair in pairs):
        return [column, leaf.show(label)]
    answer = tuple(pair.answered for pair in pairs if pair.answered)
    keys = [*((LABEL, id(one)) for one in label), *((ANSWER, id(one)) for one in answer)]
    places = [numbers[key] for key in keys if key in numbers]
    return [column, leaf.show(label), leaf.show(answer), places, item and item + step]


def _description(pairs: Sequence[Pair]) -> str:
    """The item's first value in words or, failing that, its first value."""
    pair = min(pairs, key=lambda pair: not pair.field.prose)
    claim = pair.expected or pair.answered
    return pair.field.show_value(claim.value) if claim else ""
