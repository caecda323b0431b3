"""The ways to write a time of day. One pattern serves both a cell and a running text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import time, timedelta, timezone

from extraction_bench.fields.spellings.once import once

# Hours from UTC. A name that several zones share, such as CST or IST, says nothing.
_ZONES = {
    **dict.fromkeys(("z", "utc", "gmt", "wet"), 0),
    "cet": 1,
    "mez": 1,
    "cest": 2,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "jst": 9,
    "kst": 9,
    "edt": -4,
    "est": -5,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
}
_NAMED = {"noon": time(12), "midday": time(12), "midnight": time(0)}
_AFTERNOON = ("p", "午後", "下午", "오후")


def times_in(text: str, stamp: bool = False) -> Iterator[tuple[int, int, time]]:
    """Each time of day, to the second, with its offset from UTC if it states one.

    A `stamp` is known to hold one time, so whatever follows it may be its zone.
    """
    for match in _shape(stamp).finditer(text):
        if (found := _time(match)) is not None:
            yield (*match.span(), found)


def _time(match: re.Match[str]) -> time | None:
    if match["named"]:
        return _NAMED.get(match["named"].lower())
    digits = re.findall(r"\d\d?", match["clock"] or match["hour"])
    hour, minute, second = [*map(int, digits), 0, 0][:3]
    if hour > 23 or minute > 59 or second > 60:
        return None
    if half := (match["half"] or match["half_first"] or "").lower():
        afternoon = half in _AFTERNOON
        if hour > 12 and not afternoon:
            return None
        hour = hour % 12 + 12 * afternoon
    return time(hour, minute, min(second, 59), tzinfo=_zone(match))


def _zone(match: re.Match[str]) -> timezone | None:
    if match["hours"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    hours = _ZONES.get((match["zone"] or "").lower())
    return None if hours is None else timezone(timedelta(hours=hours))


@once
def _shape(stamp: bool) -> re.Pattern[str]:
    end = r"(?![^\W\d_\u3000-\ud7ff])"
    half = r"\s?(?P<half>[ap])\.?\s?m\b\.?"
    unit = rf"\s?(?:(?:uhr|uur|hrs|hours|h|o['’]clock|ч){end}\.?|[時时点시])"
    clock = (
        r"\d\d?(?::\d\d(?::\d\d(?:[.,]\d{1,9})?)?|\.\d\d(?:\.\d\d(?:\.\d{6,9})?)?|\s?h\s?\d\d"
        r"|[時时点시]\s?\d\d?[分분](?:\s?\d\d?[秒초])?)|(?<=\dt)\d{4}(?:\d\d)?|\d{4}(?=\s?h(?:ou)?rs)"
    )
    # In "09:00-11:00" the second time is no offset: that needs seconds, a zone or ISO's T.
    after = r"(?<=:\d\d:\d\d)|(?<=\.\d{3})|(?<=\.\d{6})|(?<=t\d\d:\d\d)|(?<=gmt|utc)|\s(?=-\d{4})"
    before_sign = r"\s?" if stamp else rf"(?:\s?(?=\+)|{after})"
    offset = (
        rf"{before_sign}(?P<sign>[-+])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?(?![:\d])"
    )
    zone = "|".join([*_ZONES, "[a-z]{1,3}t" if stamp else "[a-z]{1,2}[sd]t|[ecmp]t"])
    return re.compile(
        r"\b(?:12\s)?(?P<named>noon|midday|midnight)\b|(?:(?P<half_first>午前|午後|上午|下午|오전|오후)\s?)?"
        rf"(?<!\d)(?<!\d[:.,])(?:(?P<clock>{clock})|(?P<hour>\d\d?)(?=\s?[ap]\.?\s?m\b|{unit}))"
        rf"(?!\d|[:.]\d)(?:{unit})?(?:{half})?"
        rf"(?:\s?(?P<zone>{zone}){end})?(?:{offset})?",
        re.IGNORECASE,
    )
