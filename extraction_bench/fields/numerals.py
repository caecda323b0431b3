"""Reads one number as people write it, and calculates without rounding."""

from __future__ import annotations

import re
import unicodedata
from decimal import Context, Decimal, InvalidOperation
from functools import cache
from typing import Any, NamedTuple

from extraction_bench.fields import currencies
from extraction_bench.fields.raw import INVISIBLE, UnreadableError, quoted

MOST_DIGITS = 100
# Values have at most about 200 digits, so their sums and products fit with room to spare.
EXACT = Context(prec=1000)
SCALES = {"units": 1, "thousands": 10**3, "millions": 10**6, "billions": 10**9}
PERCENT = r"(?i:%|per ?cent\b\.?|pct\b\.?)"

_TOO_LARGE = 10**MOST_DIGITS
_PLAIN = re.compile(r"-?[0-9]{1,40}(?:\.(?:[0-9]{1,2}|[0-9]{4,40}))?")
_UNGROUPED = re.compile(r"(\d*)(?:([.,])(\d+))?")
_GROUPED = re.compile(
    r"((?!0)\d{1,3}([.,' ])\d{3}(?:\2\d{3})*|(?!0)\d\d?(?:,\d\d)+,\d{3})(?:([.,])(\d+))?"
)
_MARKS = {**str.maketrans("−–—‒‐‑’‘ʼ٬٫", "------''''."), **INVISIBLE}
_NO_MARKS = str.maketrans("", "", ".,' ")


class Digits(NamedTuple):
    """A run of digits and marks, read under each decimal mark."""

    with_point: Decimal
    with_comma: Decimal
    proves: str | None  # its decimal mark, if the spelling allows only one

    def under(self, decimal: str | None) -> Decimal:
        return self.with_comma if decimal == "," else self.with_point


class NumberWithUnit(NamedTuple):
    digits: Digits
    unit: str | None  # "%", or a currency


def json_number(raw: Any) -> Decimal:
    """A JSON number as a Decimal."""
    if isinstance(raw, bool) or not isinstance(raw, (int, float, Decimal)):
        raise UnreadableError(f"expected a number, found {quoted(raw)}")
    if isinstance(raw, int):
        if abs(raw) < _TOO_LARGE:
            return Decimal(raw)
    else:
        number = Decimal(repr(raw).removesuffix(".0")) if isinstance(raw, float) else raw
        if not number.is_finite():
            raise UnreadableError(f"{number} is not a finite number")
        if abs(number.adjusted()) < MOST_DIGITS and len(str(number)) <= 2 * MOST_DIGITS:
            return number
    raise UnreadableError(f"{quoted(raw)} has more than {MOST_DIGITS} digits")


def read_tolerance(value: Any) -> Decimal | None:
    """A tolerance from a task file, as a number or as text. None if it is not one."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float, Decimal)):
        return None
    try:
        number = Decimal(str(value))
    except (InvalidOperation, ValueError):
        return None
    return number if number.is_finite() and number >= 0 and abs(number.adjusted()) < 100 else None


def plain(number: Decimal, places: int = 0) -> str:
    """Plain digits with no exponent, and no trailing zeros beyond `places`."""
    whole, _, fraction = format(number if number else Decimal(0), "f").partition(".")
    fraction = fraction.rstrip("0").ljust(places, "0")
    return f"{whole}.{fraction}" if fraction else whole


def read_digits(text: str, dashed: str | None = None) -> Digits | None:
    """Read unsigned digits with grouping and decimal marks. None if the grouping is wrong.

    `dashed` is the decimal mark of an amount whose fraction is a dash, as in "1.250,-".
    """
    if dashed and dashed not in text:
        text += dashed + "00"
    if not text or len(text) > 2 * MOST_DIGITS:
        return None
    readings = []
    if simple := _UNGROUPED.fullmatch(text):
        readings.append((Decimal(text.replace(",", ".")), simple[2]))
    if grouped := _GROUPED.fullmatch(text):
        whole, group_mark, mark, fraction = grouped.groups()
        if mark != (group_mark or ","):
            number = Decimal(f"{whole.translate(_NO_MARKS)}.{fraction or ''}")
            readings.append((number, mark or {".": ",", ",": "."}.get(group_mark or ",")))
    if len(readings) == 2:
        by_mark = {mark: number for number, mark in readings}
        return Digits(by_mark["."], by_mark[","], None)
    return Digits(readings[0][0], *readings[0]) if readings else None


def read_number(text: str, decimal: str | None) -> tuple[Decimal, str | None]:
    """A number with its sign, and the currency or "%" that stands beside it."""
    if _PLAIN.fullmatch(text):
        return Decimal(text), None
    digits, unit = read_written(text)
    return json_number(digits.under(decimal)), unit


def read_written(text: str) -> NumberWithUnit:
    written = _written(text.strip()) if len(text) <= 3 * MOST_DIGITS else None
    if written is None:
        raise UnreadableError(f"{quoted(text)} is not a number")
    return written


def _written(text: str) -> NumberWithUnit | None:
    # NFKC would make the footnote in "12²" a digit.
    if not text.isascii() and any(unicodedata.category(c) == "No" for c in text):
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_MARKS).split())
    parts = _shape().fullmatch(text)
    digits = read_digits(parts["digits"], parts["dashed"]) if parts else None
    if parts is None or digits is None:
        return None
    signs = "".join(parts[name] or "" for name in ("a", "b", "c", "d"))
    marks = [parts[name] for name in ("first", "before", "after", "last") if parts[name]]
    units = ["%" if re.fullmatch(PERCENT, mark) else currencies.currency(mark) for mark in marks]
    if signs not in ("", "+", "-", "()") or None in units:
        return None
    if not all(currencies.compatible(units[0], unit) for unit in units):
        return None
    if signs not in ("", "+") or parts["exponent"]:
        sign, exponent = "-" * (signs not in ("", "+")), parts["exponent"] or ""
        point, comma = (Decimal(f"{sign}{number:f}{exponent}") for number in digits[:2])
        digits = Digits(point, comma, digits.proves)
    return NumberWithUnit(
        digits, max(units, key=lambda unit: unit in currencies.CODES, default=None)
    )


@cache
def _shape() -> re.Pattern[str]:
    unit = rf"{PERCENT}|{currencies.MARK}"
    return re.compile(
        rf"(?P<a>[-+(])? ?(?:(?P<first>[A-Z]{{3}}) ?(?=[$€£¥₹]))?"
        rf"(?P<before>{unit})? ?(?P<b>[-+(])? ?"
        r"(?P<digits>[.,]?\d+(?:[.,' ]\d+)*)(?P<exponent>[eE][-+]?\d{1,4})?"
        r"(?:(?P<dashed>[.,])--?|/-|\.$)?"
        rf" ?(?P<c>[-)])? ?(?P<after>{unit})? ?(?P<d>[-)])?(?: (?P<last>[A-Z]{{3}}))?"
    )
