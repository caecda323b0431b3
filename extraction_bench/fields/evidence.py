"""Whether a value can be traced to its document.

A quote only says where to look: the value is read again from the document's own characters.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from extraction_bench.fields.field import QUOTE_WIDTH, Claim, Claims, Field, Pair, Span
from extraction_bench.fields.folding import FoldedText


class Grounding(str, Enum):
    GROUNDED = "grounded"
    NOT_IN_DOCUMENT = "not_in_document"
    VALUE_NOT_IN_QUOTE = "value_not_in_quote"
    TOO_WIDE = "too_wide"
    UNCITED = "uncited"
    NOT_REQUIRED = "not_required"  # the field has "evidence": false

    @property
    def passes(self) -> bool:
        return self is Grounding.GROUNDED or self is Grounding.NOT_REQUIRED


class Citation(NamedTuple):
    """Where one leaf's quote was found. `line` and `page` are the value's, and count from 1."""

    path: str
    status: Grounding
    start: int | None = None
    end: int | None = None
    line: int | None = None
    page: int | None = None
    text: str | None = None
    occurrences: int = 0


class Source:
    """A document's text, with cached quote searches and line and page offsets."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._quotes: dict[str, list[Span]] = {}

    def occurrences(self, quote: str) -> list[Span]:
        if quote not in self._quotes:
            self._quotes[quote] = list(self._folded.spans(quote))
        return self._quotes[quote]

    def exact_occurrences(self, quote: str) -> list[Span]:
        """Occurrences with the quote's exact characters, which are much quicker to find."""
        quote, spans = quote.strip(), []
        at = self.text.find(quote) if any(map(str.isalnum, quote)) else -1
        while at >= 0:
            spans.append((at, at + len(quote)))
            at = self.text.find(quote, at + 1 + len(quote) // 16)
        return spans

    def line_span(self, line: int) -> Span | None:
        """A line without the space around it. None if it is blank, or there is no such line."""
        if not 1 <= line < len(self._line_starts):
            return None
        start, end = self._line_starts[line - 1 : line + 1]
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return (start, start + len(text.strip())) if text.strip() else None

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def page_at(self, offset: int) -> int:
        return bisect_right(self._page_starts, offset)

    @cached_property
    def _folded(self) -> FoldedText:
        return FoldedText(self.text, "verbatim")

    @cached_property
    def _line_starts(self) -> list[int]:
        text = self.text
        if "\r" in text:
            text = text.replace("\r\n", " \n").replace("\r", "\n")
        return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    @cached_property
    def _page_starts(self) -> list[int]:
        return [0, *(m.end() for m in re.finditer("\f", self.text))]


def cite(field: Field, claims: Claims, source: Source) -> list[Citation]:
    """One citation for each leaf, in the order of `field.leaves`."""
    return [_cite(path, leaf, claim, source) for path, leaf, claim in field.leaves(claims)]


def cited_pairs(
    field: Field, label: Claims, claims: Claims, citations: Sequence[Citation]
) -> list[Pair]:
    """As `field.pair`, with each answered leaf reduced to its value and its grounding status.

    Which of two equal items is matched then depends on their grounding, not on their wording.
    """
    return field.pair(label, with_statuses(field, claims, citations))


def with_statuses(field: Field, claims: Claims, citations: Sequence[Citation]) -> Claims:
    if not citations:
        return claims
    statuses = (citation.status for citation in citations)
    return map_leaves(field, claims, lambda claim: Claim(claim.value, status=next(statuses)))


def map_leaves(field: Field, claims: Claims, change: Callable[[Claim], Claim]) -> Claims:
    """The cell with each leaf changed, in the order of `field.leaves`."""
    if not field.scored:
        return claims
    if not field.fields and not field.ordered:
        return tuple(map(change, claims))
    if not field.fields:
        return tuple(change(claim)._replace(gap=claim.gap) for claim in claims)
    return tuple(
        Claim(
            {name: map_leaves(f, claim.value[name], change) for name, f in field.fields.items()},
            gap=claim.gap,
        )
        for claim in claims
    )


def too_wide(quote: str, width: int = QUOTE_WIDTH) -> bool:
    """A run of whitespace counts as one character."""
    return len(quote) > width and len(" ".join(quote.split())) > width


def _cite(path: str, field: Field, claim: Claim, source: Source) -> Citation:
    if not field.evidence:
        return Citation(path, Grounding.NOT_REQUIRED)
    if claim.quote and claim.quote.strip():
        if claim.line is None and (spans := source.exact_occurrences(claim.quote)):
            citation = _cite_among(path, field, claim, source, spans)
            if citation.status is Grounding.GROUNDED:
                return citation
        spans = source.occurrences(claim.quote)
        if claim.line is not None:
            spans = sorted(spans, key=lambda span: source.line_at(span[0]) != claim.line)
    elif claim.line is not None:
        spans = list(filter(None, [source.line_span(claim.line)]))
    else:
        return Citation(path, Grounding.UNCITED)
    if not spans:
        return Citation(path, Grounding.NOT_IN_DOCUMENT)
    return _cite_among(path, field, claim, source, spans)


def _cite_among(
    path: str, field: Field, claim: Claim, source: Source, spans: Sequence[Span]
) -> Citation:
    (start, end), value_start = spans[0], spans[0][0]
    if too_wide(claim.quote or source.text[start:end], field.quote_width):
        status = Grounding.TOO_WIDE
    elif found := _first_stating(field, claim, source.text, spans):
        status, ((start, end), value_start) = Grounding.GROUNDED, found
    else:
        status = Grounding.VALUE_NOT_IN_QUOTE
    line, page = source.line_at(value_start), source.page_at(value_start)
    return Citation(path, status, start, end, line, page, source.text[start:end], len(spans))


def _first_stating(
    field: Field, claim: Claim, text: str, spans: Sequence[Span]
) -> tuple[Span, int] | None:
    """The first occurrence that states the value, and where the value starts."""
    # Under a scale that is no power of ten, the "1" of "Page 1" would support any amount.
    if claim.scale is not None and f"{claim.scale:f}".strip("0.") != "1":
        return None
    for span in spans:
        if stated := field.stated_within(claim, text, span):
            return span, stated[0]
    return None
