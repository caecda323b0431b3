"""Whole numbers in English words, below a thousand."""

from __future__ import annotations

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    "thirtieth": 30,
}


def _any_of(words: list[str]) -> str:
    """A look at the first letter spares trying each word in turn at most places in a text."""
    initials = "".join(sorted({word[0] for word in words}))
    return f"(?=[{initials}])(?:{'|'.join(sorted(words, key=len, reverse=True))})"


_GAP = r"[-‐‑\s]{1,40}"
_DIGIT = _any_of(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:{_any_of(_TENS.split())}(?:{_GAP}{_DIGIT})?|{_any_of(_SMALL.split())})"
CARDINAL = rf"(?:(?:{_DIGIT}|a){_GAP}hundred(?:{_GAP}(?:and{_GAP})?{_BELOW_100})?|{_BELOW_100})"
ORDINAL = rf"(?:(?:twenty|thirty){_GAP})?{_any_of([*_ORDINALS.split(), 'thirtieth'])}"


def words_value(words: str) -> int:
    """The value of a match of CARDINAL or ORDINAL."""
    total = 0
    for word in re.findall("[a-z]+", words.casefold()):
        total = (total or 1) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return total
