"""Orders the places that state a value, so that the one it was taken from comes first.

First the answer's quote, then the line with the item's other values, then the place nearest to
those values and to the words of the field's name and description. Ties keep the document's order.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from extraction_bench.fields.evidence import Source
from extraction_bench.fields.field import Claim, Field, Span

_WORD = re.compile(r"[A-Z]?[a-z]+(?![^\W\dA-Z_])|[^\W\d_]+")  # also splits dueDate
_SENTENCE_END = re.compile(r"[.;]\s")  # later sentences mostly say what the field is not
# These make another word, even when set apart: a pre-tax amount is no tax.
_PREFIX = re.compile(r"\b(?:non|pre|sub)[- ]\Z", re.IGNORECASE)
_ENDING = r"(?:e?s|e?d|ing|able|ments?)?(?![^\W\d_])"
_FILLER = re.compile(r"(?i)an?|and|as|at|by|for|from|in|is|it|of|on|or|such|that|the|to|with")
_AMOUNT = re.compile(r"\d[.,]\d\d\b")
_STEM = 5  # letters, so that "governs" finds "governing"
_REACH = 300  # characters
_HALF_WEIGHT_AT = 80
_LINE_BREAK = 20  # counts as this many characters

_source = lru_cache(maxsize=2)(Source)


def likeliest_first(
    leaf: Field, claim: Claim, spans: Sequence[Span], text: str, beside: Sequence[Sequence[Span]]
) -> list[Span]:
    """`beside` holds, for each other value of the same item, its places in the text's order."""
    if len(spans) < 2:
        return list(spans)
    source = _source(text)
    quotes = source.occurrences(claim.quote) if claim.quote else []
    lines = [{source.line_at(start) for start, _ in other} for other in beside]
    # The more often another value occurs, the less it says: a quantity of 1 is near everything.
    clues = [*((len(other) ** -0.5, other) for other in beside if other), *_word_clues(leaf, text)]

    def likelihood(span: Span) -> tuple[bool, bool, int, float, int]:
        line = source.line_at(span[0])
        near = sum(weight * _nearness(span, at, text) for weight, at in clues)
        return (
            any(start < span[1] and span[0] < end for start, end in quotes),
            line == claim.line,
            sum(line in other for other in lines),
            near,
            # Sums run down the page, so of two amounts captioned alike the later is the final one.
            line if near and leaf.is_money else 0,
        )

    return sorted(spans, key=likelihood, reverse=True)


def _word_clues(leaf: Field, text: str) -> Iterator[tuple[float, Sequence[Span]]]:
    described = _SENTENCE_END.split(leaf.description, 1)[0]
    words = _WORD.findall(f"{leaf.name} {described}")
    for stem in dict.fromkeys(it.lower()[:_STEM] for it in words if not _FILLER.fullmatch(it)):
        yield 1.0, _words_from(stem, text)


@lru_cache(maxsize=64)
def _words_from(stem: str, text: str) -> list[Span]:
    """The words that begin with a stem. A short one takes only a common ending."""
    ending = r"[^\W\d_]*" if len(stem) == _STEM else _ENDING
    before = r"(?<![^\W\d_])"
    if not stem.islower():  # a script without letter case may have no spaces either
        before = ending = ""
    spans = (m.span() for m in re.finditer(f"(?i){before}{re.escape(stem)}{ending}", text))
    return [span for span in spans if not _PREFIX.search(text, max(0, span[0] - 5), span[0])]


def _nearness(span: Span, clue: Sequence[Span], text: str) -> float:
    """From 1, right after the clue, to 0. A caption is mostly before its value, not after it."""
    at = bisect_left(clue, (span[0], 0))
    gaps = [(end, span[0], 1.0) for _, end in clue[max(0, at - 1) : at]]
    gaps += [(span[1], start, 0.5) for start, _ in clue[at : at + 2]]
    near = 0.0
    for start, end, weight in gaps:
        if 0 <= end - start <= _REACH:
            gap = text[start:end]
            distance = len("".join(gap.split())) + _LINE_BREAK * gap.count("\n")
            distance += _REACH * bool(_AMOUNT.search(gap))  # the clue is that amount's caption
            near = max(near, weight / (1 + distance / _HALF_WEIGHT_AT))
    return near
