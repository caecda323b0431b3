"""What makes two spellings the same name. Input is already in lower case."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import product

# Each row is one legal form. A form with a single spelling is here because others may precede it.
_LEGAL_FORMS = (
    ("inc", "incorporated"),
    ("corp", "corporation"),
    ("co", "company"),
    ("ltd", "limited"),
    ("llc", "limited liability company", "limited liability co", "ltd liability co"),
    ("llp", "limited liability partnership"),
    ("lp", "limited partnership"),
    ("plc", "public limited company"),
    ("pc", "professional corporation"),
    ("na", "national association"),
    ("pty", "proprietary"),
    ("pvt", "private"),
    ("pte",),
    ("bhd", "berhad"),
    ("sdn", "sendirian"),
    ("gmbh", "gesellschaft mit beschränkter haftung"),
    ("ag", "aktiengesellschaft"),
    ("kg", "kommanditgesellschaft"),
    ("sa", "société anonyme", "sociedad anónima"),
    ("sarl", "société à responsabilité limitée"),
    ("sl", "sociedad limitada"),
    ("ltda", "limitada"),
    ("spa", "società per azioni"),
    ("srl", "società a responsabilità limitata"),
    ("bv", "besloten vennootschap"),
    ("nv", "naamloze vennootschap"),
    ("ab", "aktiebolag"),
    ("oy", "osakeyhtiö"),
)
_FORM_OF = {spelling: form for form in _LEGAL_FORMS for spelling in form}
_MOST_WORDS = max(len(spelling.split()) for spelling in _FORM_OF)
_MOST_FORMS = 3
_DROPPED_MARKS = re.compile(r"['’‘ʼ`]|(?<=\b[^\W\d])\.(?=[^\W\d]\b)")
_NOT_LETTER = re.compile(r"[^\w\s]|_")
_BETWEEN_INITIALS = re.compile(r"(?<=\b[^\W\d]) (?=[^\W\d]\b)")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    stem, forms = _parts(name)
    return " ".join([stem, *(form[0] for form in forms)]).strip() or name


def spellings(name: str) -> list[str]:
    """The name with each spelling of its legal form."""
    stem, forms = _parts(name)
    return [" ".join([stem, *ending]) for ending in product(*forms)]


def _parts(name: str) -> tuple[str, list[tuple[str, ...]]]:
    words = _NOT_LETTER.sub(_space, _DROPPED_MARKS.sub("", name).replace("&", " and ")).split()
    forms: list[tuple[str, ...]] = []
    while len(forms) < _MOST_FORMS:
        for length in range(min(_MOST_WORDS, len(words) - 1), 0, -1):
            if form := _FORM_OF.get(_BETWEEN_INITIALS.sub("", " ".join(words[-length:]))):
                forms.insert(0, form)
                del words[-length:]
                break
        else:
            break
    return _BETWEEN_INITIALS.sub("", " ".join(words)), forms


def _space(mark: re.Match[str]) -> str:
    return " " if unicodedata.category(mark[0])[0] == "P" else mark[0]
