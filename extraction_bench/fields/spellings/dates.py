"""The ways to write a day or a month. One pattern serves both a cell and a running text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from functools import lru_cache

from extraction_bench.fields.raw import INVISIBLE
from extraction_bench.fields.spellings.date_names import (
    CROATIAN,
    is_weekday,
    month_number,
    unaccented,
)
from extraction_bench.fields.spellings.number_words import ORDINAL, words_value
from extraction_bench.fields.spellings.once import once
from extraction_bench.fields.spellings.times import times_in

# Words such as "on", "at" and "year" that stand around a date or a time.
_FILLERS = frozenset(
    """the this on of at den der dem am um le el il op om alle ore las la a as w o dnia dne dna v
    kl klo godz saat ora roku godine gada года року год в о στις τις en an jen jan дата""".split()  # noqa: SIM905
)
_WEEKDAY_IN_ASIA = re.compile(
    r"[月火水木金土日](?:曜日?)?|[월화수목금토일](?:요일)?|(?:星期|周|週)."
)
_ZONE_NAME = re.compile(
    r"\([^()\d]+ (?:time|\w+zeit)\)$|(?<=[-+]\d{4}) \([a-z]{2,5}\)$|\[\w+/[\w/]+\]$"
    r"| (?:africa|america|asia|atlantic|australia|europe|pacific)/[\w/]+$"
    r"| (?:eastern|central|mountain|pacific|local)(?: standard| daylight)? time$"
)
_EXIF = re.compile(r"\A(\d{4}):(\d\d):(?=\d\d )")
_JAPANESE_YEAR = re.compile(r"(令和|平成|昭和) ?(\d\d?|元) ?(?=年)")
_YEAR_BEFORE_ERA = {"令和": 2018, "平成": 1988, "昭和": 1925}
_LAST_OF_THIS_CENTURY = 68
_YEAR = re.compile(r"\d\d")  # every date has one, and this is much quicker to look for
_WORD = r"[^\W\d_]{3,13}(?:\sf[oó]mhair)?"  # two Irish months have two words
_SUFFIX = r"(?:st|nd|rd|th|[º°»\"”]|(?:\s?(?:st|nd|rd|th|er|[oº])|[-:]?(?:[eaеuú]|го|η[ςσ]?))\b)?"
_TO = "to|and|until|till|through|thru|bis(?: zum)?|und|au|et|al?|t/m|tot|do|по"
_UNTIL = rf"\s{{0,3}}(?:[-‐–—&]|(?:{_TO})\s)"
_RANGE_GOES_ON = re.compile(rf"(?i)(?:[-‐–—&]|{_TO})\s{{0,4}}\Z")

Readings = dict[str, date]  # by the order that gives each, "dmy" or "mdy"; "" if the order is plain
Found = tuple[int, int, Readings]


def read_date(text: str, past: bool = False) -> tuple[Readings, time | None] | None:
    """The valid readings of a text that is one date, and its time. None if it has no such shape.

    With `past`, a two-digit year is never in the future.
    """
    text = _plain(text)
    match, parts, _ = next(_matches(text), (None, {}, {}))
    if not match and (match := re.match(r"(?P<a>\d\d?) (?P<b>\d\d?) (?P<year>\d{4})\b", text)):
        parts = _parts(match)
    if match is None or "first" in parts:
        return None
    # The digit lets the T of an ISO time be seen for what it is.
    after = re.sub(r"^t(?=\d)", " 0t", text[match.end() :].removeprefix(":"))
    after = re.sub(r"^\+\d\d:\d\d$", "", after)  # XML gives a day its offset from UTC
    rest = f"{text[: match.start()]} {parts.get('clock', '')} {after}"
    clock = next(times_in(rest, stamp=True), None)
    if clock:
        rest = f"{rest[: clock[0]].removesuffix('0t')} {rest[clock[1] :]}"
    readings = _readings(parts, past) if only_padding(rest) else None
    return None if readings is None else (readings, clock and clock[2])


def read_month(text: str) -> date | None:
    """The first day of the month that a text names, if it names no day."""
    text = _plain(text)
    for start, end, month in months_in(text):
        if only_padding(f"{text[:start]} {text[end:]}"):
            return month
    return None


def only_padding(text: str) -> bool:
    """Whether the rest of a cell holds nothing but a weekday and words such as "on" and "at"."""
    return all(
        word in _FILLERS
        or is_weekday(word)
        or _WEEKDAY_IN_ASIA.fullmatch(word)
        or (len(word) == 1 and word.isalpha() and word < "\u3000")
        for word in re.findall(r"[^\s,.()|@«\"–—-]+", re.sub("['’ʼ]", "", unaccented(text)))
    )


def _plain(text: str) -> str:
    text = _ZONE_NAME.sub("", unaccented(" ".join(text.translate(INVISIBLE).split())))
    return _JAPANESE_YEAR.sub(_western_year, _EXIF.sub(r"\1-\2-", text))


def _western_year(match: re.Match[str]) -> str:
    return str(_YEAR_BEFORE_ERA[match[1]] + int(match[2].replace("元", "1")))


@lru_cache(maxsize=8)
def dates_in(text: str, past: bool = False) -> list[Found]:
    found = []
    for match, parts, usual in _matches(text):
        if readings := _readings(parts, past) if past else usual:
            found += _start_of_range(match, parts, readings)
            found.append((*match.span(), readings))
    return found


@lru_cache(maxsize=8)
def dates_by_day(text: str, past: bool) -> dict[date, list[Found]]:
    index: dict[date, list[Found]] = {}
    for found in dates_in(text, past):
        for day in set(found[2].values()):
            index.setdefault(day, []).append(found)
    return index


def months_in(text: str) -> Iterator[tuple[int, int, date]]:
    position = 0
    while match := _month_shapes().search(text, position):
        readings = _readings({**_parts(match), "day": "1"}, past=False)
        position = match.end() if readings else match.start() + 1
        if readings:
            yield (*match.span(), readings[""])


def _matches(text: str) -> Iterator[tuple[re.Match[str], dict[str, str], Readings]]:
    position = 0
    while match := _YEAR.search(text, position) and _shapes().search(text, position):
        parts = _parts(match)
        readings = _readings(parts, past=False)
        if readings and len(parts["year"]) == 2:
            # In "18 March - 20 April 2024", 20 is no year.
            later = _shapes().match(text, match.end() - 2)
            if later and len(_parts(later)["year"]) == 4 and _readings(_parts(later), past=False):
                readings = None
        position = match.end() if readings else match.start() + 1
        if readings is not None:
            yield match, parts, readings


def _start_of_range(match: re.Match[str], parts: dict[str, str], ends: Readings) -> list[Found]:
    """The first day of "18-20 March 2024", which takes its month or year from the last."""
    start, given = match.start(), {"day": parts.get("first", "")}
    if not given["day"]:
        joined = _RANGE_GOES_ON.search(match.string, max(0, start - 12), start)
        before = joined and _range_start().search(match.string, max(0, start - 40), start)
        if not before:
            return []
        start, given = before.start(), _parts(before)
    readings = {}
    for order, end in ends.items():
        written = given.get("month", str(end.month))
        month = int(written) if written.isdecimal() else month_number(written) or end.month
        with suppress(ValueError):
            first = date(end.year - (month > end.month), month, int(given["day"]))
            if first < end:
                readings[order] = first
    return [(start, match.end(), readings)]


def _parts(match: re.Match[str]) -> dict[str, str]:
    parts = {name.rstrip("_"): text for name, text in match.groupdict().items() if text}
    name = unaccented(parts.get("month", ""))
    if name in CROATIAN:
        # Croatian puts a point after both the day and the year, and Polish after neither.
        after = match.string[match.end() : match.end() + 2]
        dotted = "day" not in parts or f"{parts['day']}." in match[0]
        if dotted and after[:1] == ".":
            parts["month"] = str(CROATIAN[name])
        elif dotted and "day" in parts and after != " r":
            parts["month"] = "?"
    return parts


def _readings(parts: dict[str, str], past: bool) -> Readings | None:
    year, short = int(parts["year"]), len(parts["year"]) == 2
    if short:
        year += 2000 if past or year <= _LAST_OF_THIS_CENTURY else 1900
    if "a" in parts:
        a, b = int(parts["a"]), int(parts["b"])
        candidates = {"dmy": (b, a), "mdy": (a, b)} if a != b else {"": (a, b)}
    else:
        month, day = parts["month"], parts["day"]
        number = int(month) if month.isdecimal() else month_number(month)
        if number is None:
            return None
        candidates = {"": (number, int(day) if day.isdecimal() else words_value(day))}
    readings = {}
    for order, month_and_day in candidates.items():
        too_late = short and past and (year, *month_and_day) > date.today().timetuple()[:3]
        with suppress(ValueError):
            readings[order] = date(year - 100 * too_late, *month_and_day)
    return readings


def _any_shape(*shapes: str) -> str:
    """A name may stand only once in a pattern, so each shape's group names get a suffix."""
    named = [
        re.sub(r"(\(\?P[<=][a-z]+)", r"\1" + "_" * index, shape)
        for index, shape in enumerate(shapes)
    ]
    starts = r"(?:(?=\d)(?<!\d)(?<!\d[/.])|(?<![^\W\d_])(?=[^\W\d_]))"
    return rf"{starts}(?:{'|'.join(named)})"


@once
def _range_start() -> re.Pattern[str]:
    day = rf"(?P<day>\d\d?){_SUFFIX}"
    shapes = _any_shape(
        rf"(?P<month>{_WORD})\.?\s{day}",
        rf"(?<!\d[-:]){day}(?:(?:[./]|\.?\s(?:de\s|of\s)?)(?P<month>(?<!\s)\d\d?|{_WORD}))??",
    )
    return re.compile(rf"{shapes}\.?{_UNTIL}\s{{0,3}}\Z", re.IGNORECASE)


@once
def _month_shapes() -> re.Pattern[str]:
    year, month = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>\d\d?)"
    shapes = _any_shape(
        rf"{year}(?:[-/]|\. ?| ?[年년] ?|-?M){month}(?: ?[月월])?",
        rf"{year}(?P<month>\d\d)",
        rf"{year}(?:\.?\s(?:m\.\s|gada\.?\s)?|[-/])(?P<month>{_WORD})",
        rf"{month} ?[-/.] ?{year}",
        r"(?P<month>\d\d) ?/ ?(?P<year>\d\d)",
        rf"(?P<month>{_WORD})[-/.,\s]{{0,9}}(?:(?:of|del?)\s)?{year}",
        rf"(?P<month>{_WORD})\.?(?:[-/]|\s?['’])(?P<year>\d\d)",
    )
    return re.compile(rf"{shapes}(?!\d|[-/.]\d\d?[-/.]\d\d?(?![/\d])|[/.]\d)", re.IGNORECASE)


@once
def _shapes() -> re.Pattern[str]:
    day, suffix, word = rf"\d\d?|{ORDINAL}", _SUFFIX, _WORD
    year, century = r"\d{4}|\d\d(?!:\d)", r"(?:19|20)\d\d"
    gap, of = r"[-‐–/.,\s]", r"(?:(?:of|del?|ta['’])\s{1,40})?"
    shapes = _any_shape(
        r"(?P<year>\d{4})(?P<mark>[-‐–/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
        rf"(?P<year>\d{{4}})(?P<mark>[-/ ])(?P<month>{word})(?P=mark)(?P<day>\d\d?)(?!,? ?\d{{4}})",
        rf"(?P<year>\d{{4}})(?:\.|\sm\.)\s(?!gada)(?P<month>{word})"
        r"\.?\s(?P<day>\d\d?)(?!,? ?\d{4})",
        rf"(?P<year>\d{{4}})\.\s?(?:gada|g\.)\s(?P<day>\d\d?)\.\s?(?P<month>{word})",
        rf"(?P<day>\d\d?)(?P<mark>[-. ]) ?(?P<month>[ivx]{{1,2}})(?P=mark) ?(?P<year>{century})",
        rf"(?P<a>\d\d?) ?(?P<mark>[-‐–/.]) ?(?P<b>\d\d?) ?(?P=mark) ?(?P<year>{year})",
        rf"(?P<year>{century})(?P<month>[01]\d)(?<!19)(?P<day>\d\d)",
        rf"(?P<a>\d\d)(?P<b>\d\d)(?P<year>{century})",
        rf"(?P<day>{day}){suffix}{gap}{{0,40}}(?:day\s{{1,40}})?{of}(?P<month>{word})"
        rf"{gap}{{0,40}}{of}['’]?(?P<year>{year})(?!(?<!\d{{4}}),? \d{{4}})",
        rf"(?P<month>{word}){gap}{{0,40}}(?:the\s)?"
        rf"(?:(?P<first>\d\d?){suffix}{_UNTIL}\s?(?=\d\d?{suffix},?\s\d{{4}}))?(?P<day>{day}){suffix}"
        rf"{gap}{{1,40}}(?:(?P<clock>\d\d?:\d\d(?::\d\d)?(?: [-+\w]{{2,8}}){{0,2}}?) (?=\d{{4}}))?"
        rf"{of}['’]?(?P<year>{year})",
    )
    return re.compile(rf"{shapes}(?!\d|[/.]\d)", re.IGNORECASE)
