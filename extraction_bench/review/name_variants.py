"""Whether two names that score as different look like spellings of one name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from extraction_bench.fields.field import Field
from extraction_bench.fields.spellings.company_names import name_key, spellings

_TITLES = frozenset(["the", "mr", "mrs", "ms", "dr", "prof", "sir", "jr", "sr", "esq", "phd", "md"])
_ROMAN = ("ii", "iii", "iv", "vi", "vii", "viii", "ix")
_NUMERAL = re.compile(rf"\d+|\b(?:{'|'.join(_ROMAN)})\b")
_LEAST_LIKENESS = 0.92  # a slip in a long name, but not Joan Anderson for John Anderson
_LONGEST_NAME = 200


class _Name(NamedTuple):
    words: Sequence[str]  # without the legal form, titles, accents and punctuation
    form: str
    numerals: Sequence[str]  # Fund II is not Fund III

    @property
    def letters(self) -> str:
        return "".join(self.words)


def are_variants(field: Field, a: str, b: str) -> bool:
    if not (field.is_name or field.prose) or max(len(a), len(b)) > _LONGEST_NAME:
        return False
    short, long = sorted((_name(field.value_key(it)) for it in (a, b)), key=_length)
    # Only a legal form shows that a text field holds a name.
    if not short.words or (field.prose and not (short.form or long.form)):
        return False
    if _conflict(short.numerals, long.numerals):
        return False
    if short.letters == long.letters or sorted(short.words) == sorted(long.words):
        return True
    if _conflict(short.form, long.form):  # another name with another legal form is an affiliate
        return False
    return any(rule(short, long) for rule in (_misspelt, _cut_short, _abridged, _acronym))


def _name(text: str) -> _Name:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    # The legal form begins where its spellings part.
    columns = zip(*(spelling.split() for spelling in spellings(plain)))
    stem = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    form = " ".join(name_key(plain).split()[len(stem) :])
    words = [word for word in stem if word not in _TITLES]
    numerals = _NUMERAL.findall(" ".join(words))
    return _Name([word for word in words if word not in _ROMAN] or words, form, numerals)


def _length(name: _Name) -> tuple[int, int, str]:
    return len(name.words), len(name.letters), name.letters


def _conflict(a: Sequence[str], b: Sequence[str]) -> bool:
    return bool(a and b and a != b)


def _misspelt(short: _Name, long: _Name) -> bool:
    return SequenceMatcher(None, short.letters, long.letters).ratio() >= _LEAST_LIKENESS


def _cut_short(short: _Name, long: _Name) -> bool:
    """Fernhill for Fernhill Freight Lines."""
    return len(short.letters) > 2 and long.words[: len(short.words)] == short.words


def _abridged(short: _Name, long: _Name) -> bool:
    """The same words in order, some abbreviated and at most one later word left out."""
    if len(short.words) < 2 or not any(len(w) > 2 and w in long.words for w in short.words):
        return False
    wanted, skipped = list(short.words), 0
    for word in long.words:
        if wanted and _abbreviates(*sorted((wanted[0], word), key=len)):
            del wanted[0]
        elif len(word) > 2:
            if len(wanted) == len(short.words):
                return False  # a first word tells names apart: Papua New Guinea, New Guinea
            skipped += 1
    return not wanted and skipped <= 1


def _abbreviates(short: str, long: str) -> bool:
    """J for Jane, Tech for Technology, Intl for International."""
    rest = iter(long)
    contracted = (short[0], short[-1]) == (long[0], long[-1]) and all(c in rest for c in short)
    return long.startswith(short) or contracted


def _acronym(short: _Name, long: _Name) -> bool:
    initials = "".join(word[0] for word in long.words if word not in ("and", "of"))
    return len(initials) > 2 and short.letters == initials
