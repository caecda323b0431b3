"""Searching a text while ignoring how it was typeset, with spans in its own characters."""

from __future__ import annotations

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

PLAIN_MARKS = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛′´`", "'"),
        **dict.fromkeys("“”„‟″«»", '"'),
        **dict.fromkeys("‐‑‒–—―−", "-"),
    }
)
# At the end of a line a hyphen may or may not belong to the word, so none between letters counts.
_WORD_HYPHEN = re.compile(r"[-‐‑](?<=[^\W\d_].)(?=\s*(?:[^\W\d_]|\Z))")
_BROKEN_WORD = r"(?:[-‐‑\u00ad][ \t]{0,9}\r?\n\s{0,40}|\u00ad)"
_WORD_GOES_ON = re.compile(rf"{_BROKEN_WORD}[^\W\d_]")
_WORD_BEGAN = re.compile(rf"[^\W\d_]{_BROKEN_WORD}\Z")
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,'’]\d)|(?<=\d[.,'’])(?=\d)")
# Scripts that put no space between words, or none before a particle.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\U00020000-\U0003ffff]"
)
_BLOCK = 4096  # characters that are folded, and mapped back, together
_ASCII = bytes(range(128))
_ASCII_SPACES = bytes(code for code in _ASCII if chr(code).isspace())


class Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self._fold = fold

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", chr(code).translate(PLAIN_MARKS)).translate(
            PLAIN_MARKS
        )
        visible = "".join(c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")
        self[code] = self._fold(visible)
        return self[code]

    def apply(self, text: str) -> str:
        """As `text.translate(self)`, which is slow on a long text that is not all ASCII."""
        if len(text) < _BLOCK:
            return text.translate(self)
        encoded = text.encode("utf-8", "surrogatepass").translate(None, _ASCII_SPACES)
        others = set(encoded.translate(None, _ASCII).decode("utf-8", "surrogatepass"))
        changed = [*self._changed_ascii, *(c for c in others if self[ord(c)] != c)]
        if len(changed) > _BLOCK // 32:
            return text.translate(self)
        text = encoded.decode("utf-8", "surrogatepass")
        for character in changed:
            text = text.replace(character, self[ord(character)])
        return text

    @cached_property
    def _changed_ascii(self) -> list[str]:
        return [chr(c) for c in _ASCII if c not in _ASCII_SPACES and self[c] != chr(c)]


def _letters(text: str) -> str:
    folded = text.casefold().replace("&", "and")
    return "".join(c for c in folded if unicodedata.category(c)[0] != "P")


_FOLDINGS = {
    "verbatim": Folding(str),
    "caseless": Folding(str.casefold),
    "letters": Folding(_letters),
}


class FoldedText:
    """A text without its spacing, and without its case or punctuation if `folding` says so."""

    def __init__(self, text: str, folding: str) -> None:
        self._table = _FOLDINGS[folding]
        self._text = _WORD_HYPHEN.sub(" ", text)
        starts = range(0, len(text), _BLOCK)
        blocks = [self._table.apply(self._text[start : start + _BLOCK]) for start in starts]
        self._folded = "".join(blocks)
        self._starts = [0, *accumulate(map(len, blocks))]
        self._ends: dict[int, array[int]] = {}

    def _character(self, at: int) -> tuple[int, int, int]:
        """The index of the character that folds to a position, and the span of its folding."""
        block = bisect_right(self._starts, at) - 1
        if block not in self._ends:
            text = self._text[block * _BLOCK : (block + 1) * _BLOCK]
            lengths = map(len, map(self._table.__getitem__, map(ord, text)))
            self._ends[block] = array("q", accumulate(lengths, initial=self._starts[block]))
        ends = self._ends[block]
        index = bisect_right(ends, at) - 1
        return block * _BLOCK + index, ends[index], ends[index + 1]

    def spans(self, phrase: str) -> Iterator[tuple[int, int]]:
        """Each occurrence of a phrase, in order."""
        wanted = _WORD_HYPHEN.sub(" ", phrase).translate(self._table)
        at = self._folded.find(wanted) if wanted else -1
        while at >= 0:
            stop = at + len(wanted)
            (first, begins, _), (last, _, ends) = self._character(at), self._character(stop - 1)
            # One character can fold to several, and "cafe" is not in "café".
            if (begins, ends) == (at, stop):
                yield first, last + 1
            # Occurrences may overlap, but a long phrase skips ahead to keep the time linear.
            at = self._folded.find(wanted, at + 1 + len(wanted) // 16)


_folded = lru_cache(maxsize=8)(FoldedText)


def phrase_spans(phrase: str, text: str, folding: str) -> Iterator[tuple[int, int]]:
    """The occurrences of a phrase that cut no word or number in two."""
    for start, end in _folded(text, folding).spans(phrase):
        if not (splits_word(text, start) or splits_word(text, end)):
            yield start, end


def splits_word(text: str, at: int) -> bool:
    """Whether a position lies inside a word or a number."""
    if not 0 < at < len(text):
        return False
    before, after = text[at - 1], text[at]
    if _in_word(before) and (_in_word(after) or _WORD_GOES_ON.match(text, at)):
        return True
    if after.islower() and _WORD_BEGAN.search(text, max(0, at - 60), at):
        return True
    return _INSIDE_NUMBER.match(text, at) is not None


def _in_word(character: str) -> bool:
    category = unicodedata.category(character)
    return (category[0] in "LM" or category == "Nd") and not _UNSPACED.match(character)
