"""The offline baseline: regular expressions, tuned on the train split alone."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from typing import Any

from extraction_bench.suites.kleister_nda.parties import find_parties
from extraction_bench.tasks.document import Document

_STATES = (
    "Alabama|Alaska|Arizona|Arkansas|California|Colorado|Connecticut|Delaware|Florida|Georgia"
    "|Hawaii|Idaho|Illinois|Indiana|Iowa|Kansas|Kentucky|Louisiana|Maine|Maryland|Massachusetts"
    "|Michigan|Minnesota|Mississippi|Missouri|Montana|Nebraska|Nevada|New Hampshire|New Jersey"
    "|New Mexico|New York|North Carolina|North Dakota|Ohio|Oklahoma|Oregon|Pennsylvania"
    "|Rhode Island|South Carolina|South Dakota|Tennessee|Texas|Utah|Vermont|Virginia|Washington"
    "|West Virginia|Wisconsin|Wyoming"
)
# Each list of patterns runs from the surest to the loosest, and the first that matches wins.
_GOVERNING_LAW = (
    rf"(?:govern|constru|interpret)[^.]{{0,200}}?\b({_STATES})\b",
    rf"\b({_STATES}) law",
    rf"laws? of[^.]{{0,30}}?\b({_STATES})\b",
)

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"\d\d? ?(?:st|nd|rd|th)?"
_DATE = (
    rf"\b((?:{_MONTH} {_DAY}|{_DAY} (?:day )?(?:of )?{_MONTH}) ?,? ?(?:19|20)\d\d"
    r"|\d\d?/\d\d?/(?:\d\d){1,2})\b"
)
_OPENING, _CLOSING = slice(1000), slice(-1500, None)
_EFFECTIVE_DATE = (
    (slice(None), rf"{_DATE},? \((?:the )?[“\"]effective date"),
    (_OPENING, rf"(?:effective|as of|entered into|made)[^.,()]{{0,25}}?{_DATE}"),
    (_OPENING, _DATE),
    (_CLOSING, rf"(?:dated?|as of|this|executed)\b[^.,]{{0,25}}?{_DATE}"),
)

_NUMBERS = {
    "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "nine": 9,
    "ten": 10, "twelve": 12, "fifteen": 15, "eighteen": 18, "twenty": 20, "twenty-four": 24,
    "first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5,
}  # fmt: skip
_PERIOD = rf"\b({'|'.join(_NUMBERS)}|\d\d?)(?: \(\w+\))?\)?[ -](year|month|anniversary)"
_ENDS = r"(?:terminate|expire|(?:remain|continue) in (?:full force|effect)|continue for|cease to)\b"
_TERM = (
    rf"term of this (?:letter )?agreement (?:shall|will|is)[^.]{{0,40}}?{_PERIOD}",
    rf"this (?:\w+ )?(?:agreement|nda)[^.]{{0,100}}? {_ENDS}[^.]{{0,160}}?{_PERIOD}",
    rf"obligations[^.]{{0,100}}? {_ENDS}[^.]{{0,80}}?{_PERIOD}",
)


def extract(document: Document) -> dict[str, Any]:
    text = " ".join(document.text.split())
    return {
        "party": find_parties(text),
        "effective_date": _effective_date(text),
        "jurisdiction": _jurisdiction(text),
        "term": _term(text),
    }


def _jurisdiction(text: str) -> str | None:
    for pattern in _GOVERNING_LAW:
        if states := re.findall(pattern, text, re.IGNORECASE):
            return Counter(map(str.title, states)).most_common(1)[0][0]
    return None


def _effective_date(text: str) -> str | None:
    for part, pattern in _EFFECTIVE_DATE:
        if match := re.search(pattern, text[part], re.IGNORECASE):
            return _iso_date(match[1].lower())
    return None


def _iso_date(printed: str) -> str | None:
    """These are American filings, so a date in figures starts with its month."""
    named = [number for number, month in enumerate(_MONTHS, 1) if month in printed]
    month, day, year = named[:1] + [int(digits) for digits in re.findall(r"\d{1,4}", printed)]
    try:
        return datetime.date(year if year > 99 else 2000 + year, month, day).isoformat()
    except ValueError:
        return None


def _term(text: str) -> dict[str, Any] | None:
    for pattern in _TERM:
        if match := re.search(pattern, text, re.IGNORECASE):
            number, unit = match[1].lower(), match[2].lower()
            return {
                "number": _NUMBERS.get(number) or int(number),
                "unit": "months" if unit == "month" else "years",
            }
    return None
