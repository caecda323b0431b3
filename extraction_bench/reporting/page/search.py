"""Where a document states the values in dispute, for a bounded amount of work.

Reading every spelling in a whole document is slow. Once the budget for that is spent, only the
surroundings of a few likely places are read, which may miss a value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from extraction_bench.fields.field import Field, Span
from extraction_bench.review.mismatches import Disputed, sources

CHARACTERS_READ = 16_000_000
MOST_MARKS = 200  # of one value
_PLACES_TRIED = 5
_REACH = 80
# What most spellings of a value share: a word, or the digits after the last thousands separator.
_CLUE = re.compile(r"[^\W\d]{2,}|\d{1,3}(?!\d)")


class Search:
    def __init__(self) -> None:
        self.answers: dict[object, dict[str, Any]] = {}  # kept by `shown_answer`
        self._left = CHARACTERS_READ
        self._text, self._found = "", dict[tuple[int, str], list[Span]]()

    def places(self, value: Disputed, text: str) -> dict[str, Any]:
        """A value's spans, the likeliest first, and whether the whole text was read."""
        thorough = len(text) <= self._left
        spans = value.places(text, self._everywhere if thorough else _near_clues)
        return {
            "side": value.side,
            "value": value.leaf.show_value(value.claim.value),
            "spans": spans[:MOST_MARKS],
            "count": len(spans),
            "thorough": thorough,
        }

    def _everywhere(self, leaf: Field, value: Any, text: str) -> list[Span]:
        if text is not self._text:
            self._text, self._found = text, {}
        key = id(leaf), repr(value)
        if key not in self._found:
            self._left -= len(text)
            self._found[key] = sources(leaf, value, text)
        return self._found[key]


def _near_clues(leaf: Field, value: Any, text: str) -> list[Span]:
    folded = lower if len(lower := text.lower()) == len(text) else text
    shown = leaf.show_value(value).lower()
    clue = shown if shown in folded else max(_CLUE.findall(shown), key=len, default=shown)
    found = set()
    for at in islice(_occurrences(clue, folded), _PLACES_TRIED):
        offset = max(0, at - _REACH)
        for start, end in sources(leaf, value, text[offset : at + _REACH]):
            if start <= at - offset < end:  # others may be cut by the window's edge
                found.add((offset + start, offset + end))
    return sorted(found)


def _occurrences(clue: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(clue, at + 1)) >= 0:
        yield at
