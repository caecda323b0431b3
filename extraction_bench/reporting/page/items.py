"""One answer for the page: where the document states it, and a list or an object as tables."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claim, Claims, Field, Pair, Span
from extraction_bench.fields.judged import judged_fields, judged_pairs
from extraction_bench.reporting.page.search import Search
from extraction_bench.review.items import Member, description, members
from extraction_bench.review.mismatches import ANSWER, LABEL, disputed

MOST_ROWS = 200  # of one table
MOST_SOUGHT = 40  # values on each side of a cell
_IN_EXCERPTS = 3  # places of each value


class _Cell(NamedTuple):
    column: str
    path: str | None  # by which it is corrected alone
    leaf: Field
    label: Claims
    answer: Claims
    wrong: Sequence[Pair]


class _Row(NamedTuple):
    title: str  # of its table, such as "lines.taxes"
    places: Sequence[int | str]  # the index or key of each item around it, and its own
    about: str
    label: Claim | None
    answer: Claim | None
    cells: Sequence[_Cell]


def shown_answer(
    search: Search, field: Field, label: Claims, answer: Claims, text: str
) -> dict[str, Any]:
    """Pairing items is slow, so an answer that two sections show is worked out once."""
    key = field.name, hash(text), repr((label, answer))
    if key not in search.answers:
        search.answers[key] = _shown_answer(search, field, label, answer, text)
    return dict(search.answers[key])


def _shown_answer(
    search: Search, field: Field, label: Claims, answer: Claims, text: str
) -> dict[str, Any]:
    rows = list(_rows(field, label, answer, "", "", ()))
    wrong = [pair for row in rows for cell in row.cells for pair in cell.wrong]
    sought = list(disputed(field, label, answer, wrong, MOST_SOUGHT))
    shown: dict[str, Any] = {"value": field.show(answer)}
    shown["places"] = [search.places(one, text) for one in sought]
    if judged_fields({field.name: field}):
        pairs = judged_pairs(field, label, answer)
        shown["verdicts"] = [(it.answer, *it.verdict[:2]) for it in pairs if it.verdict]
    if field.fields or max(len(label), len(answer)) > 1:
        numbers = {(one.side, id(one.claim)): at for at, one in enumerate(sought)}
        shown["tables"] = list(_tables(rows, numbers))
    return shown


def likeliest_spans(answers: Sequence[Mapping[str, Any]]) -> list[Span]:
    """Those that an excerpt of the document should hold."""
    return [span for a in answers for one in a["places"] for span in one["spans"][:_IN_EXCERPTS]]


def _tables(
    found: Sequence[_Row], numbers: Mapping[tuple[str, int], int]
) -> Iterator[dict[str, Any]]:
    """A table for each depth, such as lines and lines.taxes, unless all of it agrees."""
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    extras: Counter[str] = Counter()
    for row in found:
        steps = [str(at + 1) if isinstance(at, int) else at for at in row.places]
        numbered = row.places and all(isinstance(at, int) for at in row.places)
        name = f"Item {'.'.join(steps)}" if numbered else " › ".join(steps)
        state = "differs" if any(cell.wrong for cell in row.cells) else "agrees"
        if row.places and not row.answer:
            state = "missing"
        elif row.places and not row.label:
            state = "invented"
            if isinstance(row.places[-1], int):  # numbered apart: no two rows have one name
                extras[row.title] += 1
                name = f"Extra {extras[row.title]}"
        # An invented item is not in the label, so it has no leaf to correct.
        cells = [_shown_cell(cell, numbers, state != "invented") for cell in row.cells]
        if cells:
            shown = {"name": name, "about": row.about, "state": state, "cells": cells}
            tables[row.title].append(shown)
    for title, rows in tables.items():
        if any(row["state"] != "agrees" for row in rows):
            kept = sorted(range(len(rows)), key=lambda at: rows[at]["state"] == "agrees")
            left_out = Counter(rows[at]["state"] == "agrees" for at in kept[MOST_ROWS:])
            more = {"differ": left_out[False], "agree": left_out[True]}
            yield {"title": title, "rows": [rows[at] for at in sorted(kept[:MOST_ROWS])], **more}


def _rows(
    field: Field, label: Claims, answer: Claims, title: str, path: str, outer: Sequence[int | str]
) -> Iterator[_Row]:
    """Each pair of items, then the items inside it. `title` and `path` are those around it."""
    title += field.name
    if not field.fields:
        numbers = {id(one): at for c in (label, answer) for one, at in zip(c, field.places(c))}
        for pair in field.pair(label, answer):
            a, b = pair.expected, pair.answered
            yield _Row(title, [numbers[id(a or b)]], "", a, b, [_cell_of("", None, pair)])
        return
    ours, theirs = field.places(label), field.places(answer)
    for i, j in field.matches(label, answer) if field.scored else ():
        a, b = None if i is None else label[i], None if j is None else answer[j]
        place = theirs[j or 0] if i is None else ours[i]
        prefix = f"{path}{field.item_path(place)}."
        places = [*outer, place] if field.many else outer
        parts = list(members(field, a, b))
        leaves = [part for part in parts if not part.field.fields]
        cells = [cell for part in leaves for cell in _cells(part, prefix, len(parts) == 1)]
        about = description(parts) if field.many and isinstance(place, int) else ""
        yield _Row(title, places, about, a, b, cells)
        for inside, inner, expected, given in parts:
            if inner.fields:
                yield from _rows(
                    inner, expected, given, f"{title}.{inside}", prefix + inside, places
                )


def _cells(part: Member, prefix: str, alone: bool) -> Iterator[_Cell]:
    """One cell, or one for each position of an ordered list."""
    inside, leaf, label, answer = part
    pairs, name = leaf.pair(label, answer), inside + leaf.name
    if leaf.ordered:
        numbers = {id(one): at for c in (label, answer) for one, at in zip(c, leaf.places(c))}
        for pair in pairs:
            number = str(int(numbers[id(pair.expected or pair.answered)]) + 1)
            path = prefix + inside + pair.path if pair.expected else None
            yield _cell_of(number if alone else f"{name} {number}", path, pair)
    elif pairs:
        yield _Cell(name, prefix + name, leaf, label, answer, [it for it in pairs if not it.same])


def _cell_of(column: str, path: str | None, pair: Pair) -> _Cell:
    label, answer = ((claim,) if claim else () for claim in (pair.expected, pair.answered))
    return _Cell(column, path, pair.field, label, answer, [] if pair.same else [pair])


def _text(leaf: Field, claims: Claims) -> str:
    """A cell of an ordered list is one place, without the empty ones before it."""
    return leaf.show_value(claims[0].value) if leaf.ordered and claims else leaf.show(claims)


def _shown_cell(cell: _Cell, numbers: Mapping[tuple[str, int], int], exists: bool) -> list[Any]:
    """Its column and label and, if the answer differs, that answer, its places and its path.

    A list also has what only the label has, what only the answer has, and how many values agree.
    """
    column, path, leaf, label, answer, wrong = cell
    if not wrong:
        return [column, _text(leaf, label)]
    ours = tuple(pair.expected for pair in wrong if pair.expected)
    theirs = tuple(pair.answered for pair in wrong if pair.answered)
    keys = [*((LABEL, id(one)) for one in ours), *((ANSWER, id(one)) for one in theirs)]
    places = [numbers[key] for key in keys if key in numbers]
    shown = [column, _text(leaf, label), _text(leaf, answer), places, path if exists else None]
    agreed = len(label) - len(ours)
    return [*shown, (_text(leaf, ours), _text(leaf, theirs), agreed)] if agreed else shown
