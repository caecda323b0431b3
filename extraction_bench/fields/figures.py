"""Finds the numbers in a document, with their signs, units and scales."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from extraction_bench.fields import currencies
from extraction_bench.fields.number_words import CARDINAL, words_value
from extraction_bench.fields.numerals import PERCENT, Digits, read_digits

# Dates and times come first, so that their parts are not taken for numbers.
_RUN = re.compile(
    r"\d{1,4}([-/])\d\d?\1\d{1,4}(?!\d)|\d\d?(?::\d\d){1,2}(?!\d)|(?P<run>"
    r"(?:\d{1,3}(?: \d{3}(?!\d)){1,30}|(?<![\w.)])\.\d+|\d+)"
    r"(?:(?:[.,'’\u00a0\u202f\u2009]|(?<=[０-９])[．，])\d+)*"
    r")(?P<exponent>[eE][-+]\d{1,2}(?!\d))?(?=(?:(?P<dashed>[.,])[-–](?!\d))?)"
)
_PLAIN_MARKS = str.maketrans("’\u00a0\u202f\u2009．，", "'   .,")
# After a figure: the rest of a code such as "12AB7", or of a number such as "1½".
_GOES_ON = re.compile(r"(?!X)[A-Z]{1,4}\d|[¼-¾⅐-⅞]")
_ZERO = re.compile(r"(?<![^\s|$€£])[-–—](?=  | ?(?:[\t|\r\n]|\Z))|\b(?i:nil)\b")
_REACH = 60
_POWERS = {"thousand": 3, "k": 3, "million": 6, "m": 6, "mn": 6, "billion": 9, "bn": 9}


class PrintedNumber(NamedTuple):
    start: int
    end: int
    digits: Digits


class Surroundings(NamedTuple):
    """What the characters around a figure say about it."""

    signs: tuple[int, ...]  # the signs that it can have; none if it is part of a code
    unit: str | None  # "%", or a currency
    power: int  # of ten, from a word such as "million"


@lru_cache(maxsize=8)
def figures(text: str) -> list[PrintedNumber]:
    return [figure for run in _RUN.finditer(text) if run["run"] for figure in _figures_in(run)]


def _figures_in(run: re.Match[str]) -> Iterator[PrintedNumber]:
    printed = run["run"].translate(_PLAIN_MARKS)
    whole = read_digits(printed, run["dashed"])
    if whole and run["exponent"]:
        power = int(run["exponent"][1:])
        point, comma = (Decimal(f"{n:f}e{power}") for n in whole[:2])
        whole = Digits(point, comma, whole.proves)
    if whole:
        yield PrintedNumber(*run.span(), whole)
    if whole is None or _may_be_columns(run["run"], whole):
        # Neighbours in a table, or in a line of CSV.
        for piece in re.finditer(r"[^ ]+" if " " in printed else r"[^,]+", printed):
            if digits := read_digits(piece[0]):
                yield PrintedNumber(run.start() + piece.start(), run.start() + piece.end(), digits)


def _may_be_columns(printed: str, whole: Digits) -> bool:
    """Whether spaces may separate numbers: in "950 875", not in "1 234 567" or "13 504,50"."""
    groups = printed.split(" ")
    return whole.proves != "," and (len(groups) == 2 or (len(groups) > 2 and len(groups[0]) == 3))


@lru_cache(maxsize=8)
def decimal_mark(text: str) -> str:
    """The decimal mark that most of a text's figures show."""
    shown = Counter(figure.digits.proves for figure in figures(text))
    return "," if shown[","] > shown["."] else "."


def without_digits(amount: Decimal, text: str) -> Iterator[tuple[int, int]]:
    """Where a text gives an amount in words, or a zero as accountants do: "nil", or a dash."""
    if not amount:
        yield from (mark.span() for mark in _ZERO.finditer(text))
    if 0 <= amount < 1000 and amount == int(amount):
        for words in _in_words().finditer(text):
            if re.fullmatch(CARDINAL, words[0], re.IGNORECASE) and words_value(words[0]) == amount:
                yield words.span()


@cache
def _in_words() -> re.Pattern[str]:
    """The whole of a number in words, so that no part of a longer one is read alone."""
    more = rf"{CARDINAL}|hundred|thousand|million|billion|point|(?:a )?half|thirds?|quarters?"
    return re.compile(rf"\b{CARDINAL}(?:[-‐‑\s]{{1,40}}(?:and\s)?(?:{more})\b)*\b", re.IGNORECASE)


def surroundings(text: str, figure: PrintedNumber) -> Surroundings:
    lead, trail, spelt_out = _patterns()
    before = text[max(0, figure.start - _REACH) : figure.start]
    left, right = lead.search(before), trail.match(text, figure.end, figure.end + _REACH)
    assert left
    assert right  # every part of both patterns is optional
    leading = currencies.printed_currency(left["mark"] or "")
    trailing = currencies.printed_currency(right["mark"] or "")
    power = _POWERS.get((right["power"] or "").lower(), 0)
    if not leading and re.search(r"[A-Za-z]{2}\Z|[A-WYZ]\Z|[A-Z]-\Z", before):
        return Surroundings((), None, 0)
    if not trailing and _GOES_ON.match(text, figure.end):
        return Surroundings((), None, 0)

    opening = (left["inner"] or "") + (left["outer"] or "" if leading or not left["mark"] else "")
    closed = right["inner"] or (right["outer"] and (trailing or not right["mark"]))
    signs: tuple[int, ...] = (1,)
    if opening.strip("( ") or right["minus"]:
        signs = (-1,)
    elif opening and closed and not spelt_out.search(before):
        # "VAT (20%)" is positive, but "Growth (20%)" may be negative.
        signs = (1, -1) if right["percent"] and not right["inner"] else (-1,)
    return Surroundings(signs, "%" if right["percent"] else leading or trailing, power)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    gap = r"[ \t\u00a0\u202f]{0,12}"
    # A hyphen is a minus only if it touches what follows and not what precedes.
    dash = r"(?<![-\d%)–])[-–‑](?!\s)"
    return (
        re.compile(
            rf"(?P<outer>\({gap}|−{gap}|(?<!\w){dash})?"
            rf"(?:(?:(?<![^\W\d_])|(?=\W))(?P<mark>{currencies.MARK}){gap})?"
            rf"(?P<inner>\({gap}|−{gap}|(?:(?<!\w)|(?<=[A-Z]{{2}})){dash})?\Z"
        ),
        re.compile(
            rf"(?P<minus>[-−](?![-\w$€£]|\s?\d))?(?:{gap}(?P<power>(?i:{'|'.join(_POWERS)}))\b)?"
            rf"(?:{gap}(?P<inner>\)))?"
            rf"(?:{gap}(?:(?P<percent>{PERCENT})|(?P<mark>{currencies.MARK})(?![^\W\d_]| ?\d)))?"
            rf"(?:{gap}(?P<outer>\)))?"
        ),
        # Contracts repeat a number in brackets: "five hundred dollars ($500)".
        re.compile(
            rf"\b(?:(?:{CARDINAL}|hundred|thousand|million)(?:\s+per\s?cent)?|dollars|euros|pounds)"
            r"\s*\([^()]*\Z",
            re.IGNORECASE,
        ),
    )
