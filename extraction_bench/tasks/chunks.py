"""Splits a long text into chunks that a model can answer one at a time."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

# Fixed, so that every model gets the same chunks, whatever the price file says of its tokens.
CHARACTERS_PER_TOKEN = 4
CHUNK_TOKENS = (50, 10_000_000)  # the least and the most
_GAP = "\n[...]\n"
# The best first: a page, a paragraph, a row that is not indented, any row, a sentence, a word.
_BREAKS = [re.compile(one) for one in (r"\f", r"\n[ \t]*\n", r"\n(?=\S)", r"\n", r"[.;] ", r"\s")]
_LINE = re.compile(r"[^\n\f]*[\n\f]")
_WORDS = re.compile(r"[^\W\d]+(?:\W+[^\W\d]+)*")
_NUMBER = re.compile(r"[-+(]?\d[\d,.]*\)?")
_OVERLAP_LINES = 3
_LONGEST_REPEAT = 600  # characters of a heading, and of an overlap
_ROWS_OF_A_TABLE = 5


class Chunk(NamedTuple):
    own: str  # the chunks' own texts add up to the document
    heading: str = ""  # the document's opening, with its currency, year and column names
    overlap: str = ""  # the end of the chunk before, which makes whole a row that was cut

    @property
    def text(self) -> str:
        return (self.heading.rstrip() + _GAP if self.heading else "") + self.overlap + self.own


def split_text(text: str, tokens: int) -> list[Chunk]:
    size = tokens * CHARACTERS_PER_TOKEN
    if len(text) <= size:
        return [Chunk(text)]
    room = min(size // 4, _LONGEST_REPEAT)
    heading = _heading(text, min(size // 8, room))
    chunks: list[Chunk] = []
    start, lead = 0, Chunk("")
    while start < len(text):
        end = _cut(text, start, start + size - len(lead.text))
        chunks.append(lead._replace(own=text[start:end]))
        start, lead = end, Chunk("", heading, _overlap(text[start:end], room))
    return [chunk for chunk in chunks if chunk.own.strip()]


def _cut(text: str, start: int, limit: int) -> int:
    if limit >= len(text):
        return len(text)
    for place in _BREAKS:
        if ends := [found.end() for found in place.finditer(text, (start + limit) // 2, limit)]:
            return ends[-1]
    return limit


def _overlap(before: str, room: int) -> str:
    tail = before[-room:]
    if re.search(r"\n[ \t]*\n\Z", tail):  # a paragraph is whole
        return ""
    if tail[-1] not in "\n\f":
        return tail.partition(" ")[2]
    return "".join(_LINE.findall(tail)[1:][-_OVERLAP_LINES:])


def _heading(text: str, room: int) -> str:
    """The first lines, up to the first that looks like a row of a table."""
    shapes = Counter(map(_shape, text[: 200 * room].splitlines()))
    heading = ""
    for line in _LINE.findall(text[:room]):
        shape = _shape(line)
        if "0" in shape and shapes[shape] >= _ROWS_OF_A_TABLE:
            break
        heading += line
    return heading


def _shape(line: str) -> str:
    return "".join(_NUMBER.sub("0", _WORDS.sub("a", line[:300])).split())
