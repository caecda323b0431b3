"""How a reader knows an item: by its description and a number from 1.

A path will not do. It counts from 0, and an invented item can have that of a labelled one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from extraction_bench.fields.field import Claim, Claims, Field

_WORD = re.compile(r"[^\W\d_]{3}")
_STEP = re.compile(r'\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|\.')  # an index, a map's key or a dot
_LONGEST = 40  # characters of a description, in a name


class Member(NamedTuple):
    """A field of an item, with its values in the label and in the answer."""

    inside: str  # the single objects between it and its item, such as "address."
    field: Field
    label: Claims
    answer: Claims


def members(
    field: Field, label: Claim | None, answer: Claim | None, inside: str = ""
) -> Iterator[Member]:
    """An item's fields, and those of any single object in it."""
    for name, inner in field.fields.items():
        a, b = label.value[name] if label else (), answer.value[name] if answer else ()
        if inner.fields and inner.scored and not inner.many:
            yield from members(inner, next(iter(a), None), next(iter(b), None), f"{inside}{name}.")
        else:
            yield Member(inside, inner, a, b)


def description(item: Sequence[Member]) -> str:
    """The item's first value in words or, failing that, its first value."""
    leaves = [(leaf, a or b) for _, leaf, a, b in item if not leaf.fields]
    given = [(leaf, leaf.show_value(claims[0].value)) for leaf, claims in leaves if claims]
    given.sort(key=lambda one: (not _WORD.search(one[1]), not one[0].prose))
    return given[0][1] if given else ""


def in_words(path: str) -> str:
    """`lines[2].amount` is "lines item 3 amount"."""
    return _STEP.sub(lambda it: f" item {int(it[1]) + 1}" if it[1] else f" {it[2] or ''}", path)


class LeafNames:
    """Such as "lines, item 3 (Bolts): amount". An item that the label lacks is "extra 1"."""

    def __init__(self, field: Field, label: Claims | None, answer: Claims) -> None:
        """With no label at all, the answer's items are numbered."""
        self._cell = (field, answer, ()) if label is None else (field, label, answer)

    def of(self, path: str, claim: Claim | None = None) -> str:
        if "[" not in path:
            return path
        return self._by_identity.get(id(claim)) or in_words(path)

    @cached_property
    def _by_identity(self) -> dict[int, str]:
        return dict(_names(*self._cell, ""))


def _names(field: Field, label: Claims, answer: Claims, before: str) -> Iterator[tuple[int, str]]:
    name, extras = before + field.name, count(1)
    if not field.fields:
        for claims in (label, answer):
            for claim, place in zip(claims, field.places(claims)):
                yield id(claim), f"{name}, item {int(place) + 1}" if field.ordered else name
        return
    ours, theirs = field.places(label), field.places(answer)
    for i, j in field.matches(label, answer) if field.scored else ():
        item = [*members(field, None if i is None else label[i], None if j is None else answer[j])]
        place, own = theirs[j or 0] if i is None else ours[i], name
        if isinstance(place, str):
            own += f' "{place}"'
        elif field.many:
            own += f", extra {next(extras)}" if i is None else f", item {place + 1}"
            if about := description(item):
                own += f" ({about[:_LONGEST]}{'…' * (len(about) > _LONGEST)})"
        for inside, inner, expected, given in item:
            yield from _names(inner, expected, given, f"{own}: {inside}")
