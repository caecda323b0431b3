"""Texts that are nearly the same, found in time that grows with their total length.

Similarity is the Jaccard index of two texts' sets of three-word runs. Locality-sensitive hashing
proposes a few earlier texts for each new one and the index is then computed exactly, so a reported
pair is certain while a pair can, rarely, be missed. No hash here varies between processes.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable

NEARLY_THE_SAME = 0.85

_BANDS = 16
_HASHES_PER_BAND = 4
_LOWEST_HASHES = 256  # enough to fill every band
# Texts from one template share bands in their thousands. Without these bounds each would be
# compared with all the others.
_TEXTS_PER_BUCKET = 8
_COMPARED = 2


def _shingles(text: str) -> set[int]:
    words = list(map(zlib.crc32, text.lower().encode("utf-8", "replace").split()))
    return set(map(hash, zip(words, words[1:], words[2:]))) or {hash(tuple(words))}


def _band_keys(shingles: set[int]) -> list[int]:
    bands: list[list[int]] = [[] for _ in range(_BANDS)]
    for shingle in sorted(shingles)[:_LOWEST_HASHES]:
        bands[shingle % _BANDS].append(shingle)
    return [hash(tuple(band[:_HASHES_PER_BAND])) for band in bands if band]


class SimilarTexts:
    """An index of numbered texts. It keeps no text: `read` gives one back by its number."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self._buckets: dict[int, tuple[int, ...]] = {}

    def add(self, number: int, text: str) -> tuple[int, float] | None:
        """Index a text, and give an earlier one that is nearly the same, with their similarity."""
        shingles = _shingles(text)
        votes: Counter[int] = Counter()
        for key in _band_keys(shingles):
            bucket = self._buckets.get(key, ())
            # A band that few texts have says more than one that a template gives to many.
            for earlier in bucket:
                votes[earlier] += (_TEXTS_PER_BUCKET // len(bucket)) ** 2
            if len(bucket) < _TEXTS_PER_BUCKET:
                self._buckets[key] = (*bucket, number)
        for earlier, _ in votes.most_common(_COMPARED):
            others = _shingles(self._read(earlier))
            common = len(shingles & others)
            similarity = common / (len(shingles) + len(others) - common)
            if similarity >= NEARLY_THE_SAME:
                return earlier, similarity
        return None
