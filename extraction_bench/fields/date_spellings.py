"""The ways to write a day. One pattern serves both a cell and a running text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache

from extraction_bench.fields.number_words import ORDINAL, words_value
from extraction_bench.fields.raw import INVISIBLE

# English, German, French, Spanish, Italian, Portuguese, Dutch, Nordic and Polish, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari stycznia",
    "february februar fevrier febrero febbraio fevereiro februari lutego",
    "march marz maerz mrz mars marzo marco maart mrt marts marca",
    "april avril abril aprile kwietnia",
    "may mai mayo maggio maio mei maj maja",
    "june juni juin junio giugno junho czerwca",
    "july juli juillet julio luglio julho lipca",
    "august aout agosto augustus augusti sierpnia",
    "september septembre septiembre setiembre settembre setembro wrzesnia",
    "october oktober octobre octubre ottobre outubro pazdziernika",
    "november novembre noviembre novembro listopada",
    "december dezember decembre diciembre dicembre dezembro desember grudnia",
)
_WEEKDAYS = """monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch
    donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes
    martes miercoles jueves viernes sabado domingo lunedi martedi mercoledi giovedi venerdi sabato
    domenica segunda terca quarta quinta sexta feira maandag dinsdag woensdag donderdag vrijdag
    zaterdag zondag"""
_FILLERS = ("the", "this", "on", "of", "den", "der", "am", "le", "el", "il", "r")
_LAST_OF_THIS_CENTURY = 68
_TIME = re.compile(
    r"(?:t|,? (?:at |um |a |- )?)(?:[01]?\d|2[0-3])(?::[0-5]\d(?::[0-6]\d(?:[.,]\d{1,9})?)?"
    r"(?: ?[ap]\.?m\.?| uhr)?| ?[ap]m|(?<=t\d\d)\d{4})"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,3}t))?(?: ?[-+]\d\d?(?::?\d\d)?)?|z"
)

Readings = dict[str, date]  # by the order that gives each, "dmy" or "mdy"; "" if the order is plain


def read_date(text: str) -> Readings | None:
    """The valid readings of a text that is one date. None if it has no such shape."""
    text = _unaccented(" ".join(text.translate(INVISIBLE).split())).strip("()")
    match = _shapes().search(text) or re.search(
        r"^(?P<a>\d\d?) (?P<b>\d\d?) (?P<year>\d{4})\b", text
    )
    if match is None:
        return None
    before, after = text[: match.start()], text[match.end() :].removesuffix(".")
    if time := _TIME.match(after):
        after = after[time.end() :]
    words = re.findall(r"[^\s,.()-]+", f"{before} {after}")
    return _readings(match) if all(map(_is_padding, words)) else None


@lru_cache(maxsize=8)
def dates_in(text: str) -> list[tuple[int, int, Readings]]:
    return list(_scan(text))


def _scan(text: str) -> Iterator[tuple[int, int, Readings]]:
    position = 0
    while match := _shapes().search(text, position):
        readings = _readings(match)
        position = match.end() if readings else match.start() + 1
        if readings:
            yield (*match.span(), readings)


def _is_padding(word: str) -> bool:
    return word in _FILLERS or (
        len(word) > 1 and any(d.startswith(word) for d in _WEEKDAYS.split())
    )


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c))


def _readings(match: re.Match[str]) -> Readings | None:
    parts = {name.rstrip("_"): text for name, text in match.groupdict().items() if text}
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_OF_THIS_CENTURY else 1900
    if "a" in parts:
        a, b = int(parts["a"]), int(parts["b"])
        candidates = {"dmy": (b, a), "mdy": (a, b)} if a != b else {"": (a, b)}
    else:
        month, day = parts["month"], parts["day"]
        number = int(month) if month.isdecimal() else _months().get(_unaccented(month))
        if number is None:
            return None
        candidates = {"": (number, int(day) if day.isdecimal() else words_value(day))}
    readings = {}
    for order, (month_number, day_number) in candidates.items():
        try:
            readings[order] = date(year, month_number, day_number)
        except ValueError:
            continue
    return readings


@cache
def _months() -> dict[str, int]:
    """Every name and abbreviation that means one month only ("jui" does not)."""
    meanings: dict[str, set[int]] = {}
    for number, names in enumerate(_MONTH_NAMES, 1):
        for name in names.split():
            for length in (3, 4, 5, len(name)):
                meanings.setdefault(name[:length], set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


@cache
def _shapes() -> re.Pattern[str]:
    day, suffix = rf"\d\d?|{ORDINAL}", r"(?:\s?(?:st|nd|rd|th|er|[oº°]))?"
    word, year, century = r"[^\W\d_]{3,12}", r"\d{4}|\d\d(?!:\d)", r"(?:19|20)\d\d"
    gap, of = r"[-‐–/.,\s]", r"(?:(?:of|del?)\s{1,40})?"
    shapes = (
        r"(?P<year>\d{4})(?P<mark>[-‐–/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
        rf"(?P<year>\d{{4}})(?P<mark>[-/ ])(?P<month>{word})(?P=mark)(?P<day>\d\d?)(?!,? ?\d{{4}})",
        rf"(?P<a>\d\d?) ?(?P<mark>[-‐–/.]) ?(?P<b>\d\d?) ?(?P=mark) ?(?P<year>{year})",
        rf"(?P<year>{century})(?P<month>[01]\d)(?<!19)(?P<day>\d\d)",
        rf"(?P<a>\d\d)(?P<b>\d\d)(?P<year>{century})",
        rf"(?P<day>{day}){suffix}{gap}{{0,40}}(?:day\s{{1,40}})?{of}(?P<month>{word})"
        rf"{gap}{{0,40}}{of}['’]?(?P<year>{year})(?!(?<!\d{{4}}),? \d{{4}})",
        rf"(?<![^\W\d_])(?P<month>{word}){gap}{{0,40}}(?:the\s)?(?P<day>{day}){suffix}"
        rf"{gap}{{1,40}}{of}['’]?(?P<year>{year})",
    )
    # A name may stand only once in a pattern, so each shape's group names get a suffix.
    named = [
        re.sub(r"(\(\?P[<=][a-z]+)", r"\1" + "_" * index, shape)
        for index, shape in enumerate(shapes)
    ]
    starts = r"(?:(?=\d)(?<!\d)(?<!\d[/.])|(?<![^\W\d_])(?=[^\W\d_]))"
    return re.compile(rf"{starts}(?:{'|'.join(named)})(?!\d|[/.]\d)", re.IGNORECASE)
