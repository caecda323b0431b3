"""Texts that are nearly the same, found in time that grows with their total length.

Similarity is the Jaccard index of two texts' sets of three-word runs. Locality-sensitive hashing
proposes a few earlier texts for each new one and the index is then computed exactly, so a reported
pair is certain while a pair can, rarely, be missed. No hash here varies between processes.
"""

from __future__ import annotations

import zlib
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

MIN_SIMILARITY = 0.85

_BANDS = 16
_HASHES_PER_BAND = 4
_SKETCH = 128  # a text is remembered by its lowest hashes, which are a fair sample of them
_MIN_ESTIMATE = 0.74  # over three standard errors of a sketch below the threshold
# Texts from one template share bands in their thousands. Without these bounds each would be
# compared with all the others.
_TEXTS_PER_BUCKET = 8
_COMPARED = 2


class NearDuplicate(NamedTuple):
    number: int
    similarity: float


def _shingles(text: str) -> set[int]:
    words = list(map(zlib.crc32, text.lower().encode("utf-8", "replace").split()))
    return set(map(hash, zip(words, words[1:], words[2:]))) or {hash(tuple(words))}


def _sketch(shingles: set[int]) -> Sequence[int]:
    return array("q", sorted(shingles)[:_SKETCH])


def _jaccard(first: set[int], second: set[int]) -> float:
    common = len(first & second)
    return common / (len(first) + len(second) - common)


def _estimate(first: Sequence[int], second: Sequence[int]) -> float:
    """The similarity of two sketches, over the range of hashes that both cover."""
    highest = min(first[-1], second[-1])
    return _jaccard(*(set(sketch[: bisect_right(sketch, highest)]) for sketch in (first, second)))


def _band_keys(sketch: Sequence[int]) -> list[int]:
    bands: list[list[int]] = [[] for _ in range(_BANDS)]
    for shingle in sketch:
        bands[shingle % _BANDS].append(shingle)
    return [hash(tuple(band[:_HASHES_PER_BAND])) for band in bands if band]


class SimilarTexts:
    """An index of numbered texts. It keeps no text: `read` gives one back by its number."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self._sketches: dict[int, Sequence[int]] = {}
        self._buckets: dict[int, tuple[int, ...]] = {}

    def add(self, number: int, text: str) -> NearDuplicate | None:
        """Index a text, and give an earlier one that is nearly the same."""
        shingles = _shingles(text)
        sketch = self._sketches[number] = _sketch(shingles)
        near = self._nearest(shingles, sketch)
        for key in _band_keys(sketch):
            bucket = self._buckets.get(key, ())
            if len(bucket) < _TEXTS_PER_BUCKET:
                self._buckets[key] = (*bucket, number)
        return near

    def find(self, text: str) -> NearDuplicate | None:
        """An indexed text that is nearly the same as this one, which is not indexed."""
        shingles = _shingles(text)
        return self._nearest(shingles, _sketch(shingles))

    def _nearest(self, shingles: set[int], sketch: Sequence[int]) -> NearDuplicate | None:
        votes: Counter[int] = Counter()
        for key in _band_keys(sketch):
            bucket = self._buckets.get(key, ())
            # A band that few texts have says more than one that a template gives to many.
            for earlier in bucket:
                votes[earlier] += (_TEXTS_PER_BUCKET // len(bucket)) ** 2
        for earlier, _ in votes.most_common(_COMPARED):
            if _estimate(sketch, self._sketches[earlier]) >= _MIN_ESTIMATE:
                similarity = _jaccard(shingles, _shingles(self._read(earlier)))
                if similarity >= MIN_SIMILARITY:
                    return NearDuplicate(earlier, similarity)
        return None
