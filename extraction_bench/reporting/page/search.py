"""Where a document states the values in dispute, for a bounded amount of work.

Reading every spelling in a whole document is slow. Once the budget for that is spent, only the
surroundings of a few likely places are read, which may miss a value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from extraction_bench.fields.field import Claims, Field
from extraction_bench.review.mismatches import VALUES_SOUGHT, differences, passages

CHARACTERS_READ = 8_000_000
_PLACES_TRIED = 3
_REACH = 80
# What most spellings of a value share: a word, or the digits after the last thousands separator.
_CLUE = re.compile(r"[^\W\d]{2,}|\d{1,3}(?!\d)")

Mark = tuple[str, int, int]  # the side, and the span


class Search:
    def __init__(self) -> None:
        self._left = CHARACTERS_READ

    def marks(
        self, field: Field, label: Claims, answer: Claims, text: str
    ) -> tuple[list[Mark], bool]:
        """The passages, and whether the whole text was read."""
        if len(text) <= self._left:
            self._left -= len(text)
            return [(p.side, p.start, p.end) for p in passages(field, label, answer, text)], True
        found = set()
        for at in _likely_places(field, label, answer, text):
            offset = max(0, at - _REACH)
            for near in passages(field, label, answer, text[offset : at + _REACH]):
                if near.start <= at - offset < near.end:  # others may be cut by the window's edge
                    found.add((near.side, offset + near.start, offset + near.end))
        return sorted(found), False


def _likely_places(field: Field, label: Claims, answer: Claims, text: str) -> Iterator[int]:
    folded = lower if len(lower := text.lower()) == len(text) else text
    for pair in differences(field, label, answer)[:VALUES_SOUGHT]:
        for claim in filter(None, (pair.expected, pair.answered)):
            shown = pair.field.show_value(claim.value).lower()
            clue = shown if shown in folded else max(_CLUE.findall(shown), key=len, default=shown)
            yield from islice(_occurrences(clue, folded), _PLACES_TRIED)


def _occurrences(clue: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(clue, at + 1)) >= 0:
        yield at
