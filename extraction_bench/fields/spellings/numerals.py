"""Reads one number as people write it, and calculates without rounding."""

from __future__ import annotations

import re
import struct
import unicodedata
from decimal import Context, Decimal, InvalidOperation
from functools import cache, lru_cache
from typing import Any, NamedTuple

from extraction_bench.errors import quoted
from extraction_bench.fields.raw import INVISIBLE, UnreadableError
from extraction_bench.fields.spellings import currencies

MOST_DIGITS = 100
# Values have at most about 200 digits, so their sums and products fit with room to spare.
EXACT = Context(prec=1000)
SCALES = {"units": 1, "thousands": 10**3, "millions": 10**6, "billions": 10**9}
PERCENT = r"(?i:%|per ?cent\b\.?|pct\b\.?|pro[zc]ent\b|pour ?cent\b|por ciento\b)"
# Powers of ten. "mil" is left out: it is a thousand in Spanish and a million in English.
_SCALE_WORDS = {
    3: "k t thousand thousands tsd tausend mille tys tis тыс тис 千 천 ribu",
    4: "万 萬 만",
    5: "lakh lakhs lac lacs",
    6: "m mm mn mio mln million millions millionen millón millones milione milioni milhão milhões"
    " miljoen miljon miljoner millioner milyon млн juta triệu 百万",
    7: "crore crores",
    8: "億 亿 억",
    9: "b bn billion billions mrd md mds mld milliard milliards milliarde milliarden miliardi"
    " miljard miljarder milyar млрд tỷ",
    12: "tn trillion",
}
POWERS = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
SCALE_WORD = f"(?i:{'|'.join(sorted(POWERS, key=len, reverse=True))})"

_TAX = r"(?:vat|gst|tax(?:es)?|mwst|ust|tva|iva|btw|moms|dph|alv|áfa|kdv|ндс|пдв)\.?"
_WITH = r"(?:(?:in|ex)[ck]?l?(?:uding)?\.?|zzgl\.?|plus|\+|con|sin|com|sem|bez|без|[sсzз])"
_PERIOD = r"(?:hour|hr|day|night|week|wk|month|mo|year|yr|annum|unit|monat|jahr|mois|an|mes)"
# What may follow an amount without changing it.
_REMARK = (
    rf"(?i)(?<![a-z])\(?(?:ttc|ht|htva|tvac|net|netto|gross|brutto?|only|each|p\.a\.?|税込み?|税抜き?"
    r"|pcs?\.?|pieces?|units?|items?|ea\.?|stk\.?|stück|m\.n\.|\*"
    rf"|含税|整|(?:/ ?|per |pro |par |a ){_PERIOD}|{_WITH} ?(?:\d\d? ?% )?{_TAX}"
    rf"|{_TAX} (?:in[ck]l\w*|ex[ck]l\w*|dahil|hariç)\.?)\)?$"
)
_SHAPE = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:(?<![^-+( $€£])[.,])?\d+(?:[.,' ]\d+)*)"
    r"(?P<exponent>[eE][-+]?\d{1,4})?(?:(?P<dashed>[.,])(?:--?|=)|[:/][-=]|\.$)?(?P<after>.*)"
)
_SIGN = re.compile(r"[+()]|-(?![^\W\d_])|(?<![^\W\d_])-")
_SIGN_FOR_COMMA = re.compile(r"(?<=\d) ?€ ?(\d\d)$")  # 12€50, in France
# Six zeros or nines, and then a few stray digits at the end of a float's precision.
_NOISE = re.compile(r"\.(\d*?)(?:0{6,}|9{6,})\d{1,5}$")
_TOO_LARGE = 10**MOST_DIGITS
_PLAIN = re.compile(r"-?[0-9]{1,40}(?:\.(?:[0-9]{1,2}|[0-9]{4,40}))?")
_UNGROUPED = re.compile(r"(\d*)(?:([.,])(\d+))?")
_GROUPED = re.compile(
    r"((?!0)\d{1,3}([.,' ])\d{3}(?:\2\d{3})*|(?!0)\d\d?(?:,\d\d)+,\d{3})(?:([.,])(\d+))?"
)
_MARKS = {**str.maketrans("−–—‒‐‑’‘ʼ٬٫", "------''''."), **INVISIBLE}


class Digits(NamedTuple):
    """A run of digits and marks, read under each decimal mark."""

    with_point: Decimal
    with_comma: Decimal
    proves: str | None  # its decimal mark, if the spelling allows only one

    def under(self, decimal: str | None) -> Decimal:
        return self.with_comma if (decimal or self.proves) == "," else self.with_point

    def times(self, factor: Decimal) -> Digits:
        point, comma = (EXACT.multiply(number, factor) for number in self[:2])
        return Digits(point, comma, self.proves)

    def in_currency(self, unit: str | None, leads: bool) -> Digits:
        """These digits beside a currency, which may show that their one mark groups thousands."""
        if self.with_point < self.with_comma and unit in currencies.WHOLE:
            return self._replace(proves=",")
        is_english = leads and unit in currencies.WITH_DECIMAL_POINT
        if self.with_point > self.with_comma and (is_english or unit in currencies.WHOLE):
            return self._replace(with_comma=self.with_point)
        return self


class NumberWithUnit(NamedTuple):
    digits: Digits
    unit: str | None  # "%", or a currency
    only_as_money: bool = False  # elsewhere "12 ft", "5m" and "R12" mean something else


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
    if text.isdecimal():
        return Digits(number := Decimal(text), number, None)
    readings = []
    if simple := _UNGROUPED.fullmatch(text):
        readings.append((Decimal(text.replace(",", ".")), simple[2]))
    if grouped := _GROUPED.fullmatch(text):
        whole, group_mark, mark, fraction = grouped.groups()
        if mark != (group_mark or ","):
            number = Decimal(f"{whole.replace(group_mark or ',', '')}.{fraction or ''}")
            readings.append((number, mark or {".": ",", ",": "."}.get(group_mark or ",")))
    if len(readings) == 2:
        by_mark = {mark: number for number, mark in readings}
        return Digits(by_mark["."], by_mark[","], None)
    return Digits(readings[0][0], *readings[0]) if readings else None


def without_noise(number: Decimal) -> Decimal:
    """The number that a binary float stood for: 0.3 for 0.30000000000000004."""
    if len(str(number)) < 16 or number == number.to_integral_value():
        return number
    digits = len(number.as_tuple().digits)
    if not 15 <= digits <= 17:
        return number
    if noise := _NOISE.search(f"{number:f}"):
        return EXACT.quantize(number, Decimal(1).scaleb(-len(noise[1]))) or number
    binary = float(number)
    short, single = f"{binary:.7g}", struct.Struct("f")
    if single.unpack(single.pack(float(short))) == (binary,):  # it was a 32-bit float
        return Decimal(short)
    shown = Decimal(f"{binary:.15g}")
    return shown if digits == 17 and shown.as_tuple().exponent in (-1, -2) else number


def read_number(text: str, decimal: str | None, money: bool = False) -> tuple[Decimal, str | None]:
    """A number with its sign, and the currency or "%" that stands beside it."""
    if _PLAIN.fullmatch(text):
        return Decimal(text), None
    written = read_written(text)
    if written.only_as_money and not money:
        raise UnreadableError(f"{quoted(text)} is not a number")
    return json_number(written.digits.under(decimal)), written.unit


def read_written(text: str) -> NumberWithUnit:
    written = _written(text.strip()) if len(text) <= 3 * MOST_DIGITS else None
    if written is None:
        raise UnreadableError(f"{quoted(text)} is not a number")
    return written


def stated_unit(text: str) -> str | None:
    """The "%" or currency beside a number, unless it may be a unit of measure or part of a code."""
    written = _written(text.strip()) if len(text) <= 3 * MOST_DIGITS else None
    return written.unit if written and not written.only_as_money else None


@lru_cache(maxsize=256)
def _written(text: str) -> NumberWithUnit | None:
    # NFKC would make the footnote in "12²" a digit.
    if not text.isascii() and any(unicodedata.category(c) == "No" for c in text):
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_MARKS).split())
    parts = _SHAPE.fullmatch(_SIGN_FOR_COMMA.sub(r",\1 €", text))
    digits = read_digits(parts["digits"], parts["dashed"]) if parts else None
    if parts is None or digits is None:
        return None
    after = parts["after"] and re.sub(_REMARK, "", parts["after"])
    (opening, before), (closing, after) = _signs_apart(parts["before"]), _signs_apart(after)
    scale = ""
    if after and not _units(after, leads=False) and (scaled := _scaled().fullmatch(after)):
        scale, after = scaled.groups()
    leading, trailing = _units(before, leads=True), _units(after, leads=False)
    unit = currencies.agreed([*leading, *trailing])
    if (before and not leading) or (after and not trailing) or ((before or after) and not unit):
        return None
    if (opening, closing) not in (("", ""), ("+", ""), ("-", ""), ("", "-"), ("(", ")")):
        return None
    if scale in ("t", "T") and not after:
        return None  # "TEUR" is thousands, but "$2T" is trillions
    if not scale:
        digits = digits.in_currency(unit, bool(before))
    negative = opening in ("-", "(") or closing == "-"
    if negative or scale or parts["exponent"]:
        power = int((parts["exponent"] or "e0")[1:]) + POWERS.get(scale.casefold(), 0)
        digits = digits.times(Decimal(f"{'-' * negative}1e{power}"))
    has_cents = bool(before) and parts["digits"][-3:-2] in (".", ",")
    unclear = not has_cents and any(map(_has_other_meaning, (before, after)))
    return NumberWithUnit(digits, unit, unclear or (not unit and 0 < len(scale) < 3))


def _signs_apart(text: str) -> tuple[str, str]:
    """The signs on one side of a number, and the rest. Brackets around a currency are no sign."""
    signs = "".join(_SIGN.findall(text))
    rest = _SIGN.sub("", text).strip() if signs else text.strip()
    return "" if signs == "()" and rest else signs, rest


def _units(text: str, leads: bool) -> list[str]:
    """What one side of a number states: "%", a currency, or a code with its sign ("CAD $")."""
    if not text or (not leads and text in ("K", "M")):  # "5K" is no amount of kyats
        return []
    if unit := "%" if re.fullmatch(PERCENT, text) else currencies.currency(text):
        return [unit]
    for code, sign in ((text[:3], text[3:]), (text[-3:], text[:-3])):
        if code in currencies.CODES and (unit := currencies.printed_currency(sign.strip())):
            return [code, unit]
    return []


def _has_other_meaning(mark: str) -> bool:
    if not currencies.currency(mark):
        return False
    return mark.lower() in ("r", "pound", "pounds") or not currencies.printed_currency(mark)


@cache
def _scaled() -> re.Pattern[str]:
    return re.compile(rf"({SCALE_WORD})\.? ?(?:of |de |di |d')?(.*)")
