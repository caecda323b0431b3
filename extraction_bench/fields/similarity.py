"""Edit similarity: one minus the Levenshtein distance over the longer text's length."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from extraction_bench.fields.wording import numbers

_BLOCK = 24
_PIECE = 3
_ROUNDING = 1e-9


@lru_cache(maxsize=1024)
def similar(a: str, b: str, least: float) -> bool:
    """Whether their similarity reaches `least`, and their numbers are equal."""
    allowed = math.floor((1 - least) * max(len(a), len(b)) + _ROUNDING)
    if abs(len(a) - len(b)) > allowed or numbers(a) != numbers(b):
        return False
    return (len(a) > 4 * _BLOCK and _at_most(a, b) <= allowed) or distance(a, b) <= allowed


def distance(a: str, b: str) -> int:
    """By Myers's method, which holds a column of the usual table as the bits of two integers."""
    b, a = sorted((a, b), key=len)
    places: dict[str, int] = defaultdict(int)
    for position, character in enumerate(a):
        places[character] |= 1 << position
    everything = (1 << len(a)) - 1
    up, down = everything, 0  # where the column rises by one, and where it falls
    for character in b:
        matched = places[character] | down
        level = (((matched & up) + up) ^ up) | matched
        rises = (down | (everything ^ (level | up))) << 1 | 1
        up = ((level & up) << 1 | (everything ^ (level | rises))) & everything
        down = level & rises & everything
    return len(b) + bin(up).count("1") - bin(down).count("1")


def _at_most(a: str, b: str) -> int:
    """A quick upper limit of the distance: that of the gaps between blocks that both hold."""
    total = done_a = done_b = 0
    for start in range(0, len(a) - _BLOCK, _BLOCK):
        reach = done_b + start - done_a + 4 * _BLOCK
        found = b.find(a[start : start + _BLOCK], done_b, reach)
        if found >= 0:
            if (start, found) != (done_a, done_b):
                total += distance(a[done_a:start], b[done_b:found])
            done_a, done_b = start + _BLOCK, found + _BLOCK
    return total + max(len(a) - done_a, len(b) - done_b)


def similar_index(texts: Sequence[str], least: float) -> Callable[[str], Iterator[int]]:
    """A lookup from a text to the positions of the similar ones, without trying each.

    An edit spoils one piece of a text at most, so of its rarest pieces one must be found intact.
    """
    pieces = [[t[n : n + _PIECE] for n in range(0, len(t) - _PIECE + 1, _PIECE)] for t in texts]
    edits = [math.floor((1 - least) / least * len(text) + _ROUNDING) for text in texts]
    uses = Counter(piece for text in texts for piece in _every_piece(text))
    holders: dict[tuple[object, str], list[int]] = defaultdict(list)
    for position, own in enumerate(pieces):
        rarest = sorted(own, key=uses.__getitem__)[: edits[position] + 1]
        figures = numbers(texts[position])
        for piece in set(rarest) if len(rarest) > edits[position] else [""]:
            holders[figures, piece].append(position)
    distinct = list(map(frozenset, pieces))

    def lookup(text: str) -> Iterator[int]:
        figures, own = numbers(text), _every_piece(text)
        for at in {at for piece in ("", *own) for at in holders.get((figures, piece), ())}:
            if len(distinct[at] - own) <= edits[at] and similar(text, texts[at], least):
                yield at

    return lookup


def _every_piece(text: str) -> set[str]:
    return {text[n : n + _PIECE] for n in range(len(text) - _PIECE + 1)}
