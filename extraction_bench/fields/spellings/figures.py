"""Finds the numbers in a document, with their signs, units and scales."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from extraction_bench.fields.spellings import currencies
from extraction_bench.fields.spellings.number_words import CARDINAL, words_value
from extraction_bench.fields.spellings.numerals import (
    PERCENT,
    POWERS,
    SCALE_WORD,
    Digits,
    read_digits,
)
from extraction_bench.fields.spellings.once import once

# Dates and times come first, so that their parts are not taken for numbers.
_RUN = re.compile(
    r"\d{1,4}([-/])\d\d?\1\d{1,4}(?!\d)|\d\d?(?::\d\d){1,2}(?!\d)|(?P<run>"
    r"(?:\d{1,3}(?: \d{3}(?!\d)){1,30}|(?<![\w.)])\.\d+|\d+)"
    r"(?:(?:[.,'’\u00a0\u202f\u2009]|(?<=[０-９])[．，])\d+)*"
    r")(?P<exponent>[eE][-+]\d{1,2}(?!\d))?(?=(?:(?P<dashed>[.,])[-–](?!\d))?)"
)
_PLAIN_MARKS = str.maketrans("’\u00a0\u202f\u2009．，", "'   .,")
_CODE_BEGAN = re.compile(r"[A-Za-z]{2}\Z|[A-WYZ]\Z|[A-Z]-\Z")
# After a figure: the rest of a code such as "12AB7", or of a number such as "1½".
_GOES_ON = re.compile(r"(?!X)[A-Z]{1,4}\d|[¼-¾⅐-⅞]")
_ZERO = re.compile(r"(?<![^\s|$€£])[-–—](?=  | ?(?:[\t|\r\n]|\Z))|\b(?i:nil)\b")
_REACH = 60
# A sentence goes on after an aside, as in "the deposit ($500) is held". "A loss of (500)" is none.
_SENTENCE_GOES_ON = re.compile(r"[.,;:](?![.\d])|\s{1,3}[^\W\d_A-Z]")
_BEFORE_ASIDE = re.compile(
    r"(?i)[^\W\d_](?<!\bof)(?<!\bto)(?<!\bwas)(?<!\bis)(?<!loss)\s\([^()]*\Z"
)
# What shows a decimal mark: one or two decimals, outside a date, or two groups of thousands.
_SHOWS = {
    mark: (
        re.compile(rf"{m}(?<=\d{m})(?<!{m}\d{m})(?<!{m}\d\d{m})(?:\d\d?|\d{{4,}}|-)(?![.,]?\d)"),
        re.compile(rf"{other}(?<=\d{other})\d{{3}}{other}\d{{3}}(?!\d)"),
    )
    for mark, m, other in ((".", r"\.", ","), (",", ",", r"\."))
}


class PrintedNumber(NamedTuple):
    start: int
    end: int
    digits: Digits


class Surroundings(NamedTuple):
    """What the characters around a figure say about it."""

    signs: tuple[int, ...]  # the signs that it can have; none if it is part of a code
    unit: str | None  # "%", or a currency
    power: int  # of ten, from a word such as "million"
    leads: bool = False  # the unit stands before it


def figures(text: str) -> list[PrintedNumber]:
    return [figure for run in _RUN.finditer(text) if run["run"] for figure in _figures_in(run)]


def figures_like(number: Decimal, text: str) -> Sequence[PrintedNumber]:
    """The figures that have a number's digits, wherever their decimal mark is."""
    return _by_digits(text).get(_significant(number), ())


@lru_cache(maxsize=8)
def _by_digits(text: str) -> dict[str, list[PrintedNumber]]:
    index: dict[str, list[PrintedNumber]] = {}
    for figure in figures(text):
        index.setdefault(_significant(figure.digits.with_point), []).append(figure)
    return index


def _significant(number: Decimal) -> str:
    return f"{number:f}".replace(".", "").strip("0")


def _figures_in(run: re.Match[str]) -> Iterator[PrintedNumber]:
    printed = run["run"] if run["run"].isascii() else run["run"].translate(_PLAIN_MARKS)
    whole = read_digits(printed, run["dashed"])
    if whole and run["exponent"]:
        whole = whole.times(Decimal(f"1{run['exponent']}"))
    if whole:
        yield PrintedNumber(*run.span(), whole)
    if whole is None or (" " in printed and _may_be_columns(run["run"], whole)):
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
    commas = sum(len(shape.findall(text)) for shape in _SHOWS[","])
    points = commas and sum(len(shape.findall(text)) for shape in _SHOWS["."])
    return "," if commas > points else "."


def without_digits(amount: Decimal, text: str) -> Iterator[tuple[int, int]]:
    """Where a text gives an amount in words, or a zero as accountants do: "nil", or a dash."""
    if not amount:
        yield from (mark.span() for mark in _ZERO.finditer(text))
    if 0 <= amount < 1000 and amount == int(amount):
        yield from _by_words(text).get(int(amount), ())


@lru_cache(maxsize=8)
def _by_words(text: str) -> dict[int, list[tuple[int, int]]]:
    index: dict[int, list[tuple[int, int]]] = {}
    for words in _in_words().finditer(text):
        if re.fullmatch(CARDINAL, words[0], re.IGNORECASE):
            index.setdefault(words_value(words[0]), []).append(words.span())
    return index


@once
def _in_words() -> re.Pattern[str]:
    """The whole of a number in words, so that no part of a longer one is read alone."""
    more = rf"{CARDINAL}|hundred|thousand|million|billion|point|(?:a )?half|thirds?|quarters?"
    return re.compile(rf"\b{CARDINAL}(?:[-‐‑\s]{{1,40}}(?:and\s)?(?:{more})\b)*\b", re.IGNORECASE)


def surroundings(text: str, figure: PrintedNumber) -> Surroundings:
    lead, trail, spelt_out = _patterns()
    before = text[max(0, figure.start - _REACH) : figure.start]
    left = lead.search(before, before.rfind("\n") + 1)
    right = trail.match(text, figure.end, figure.end + _REACH)
    assert left
    assert right  # every part of both patterns is optional
    leading = currencies.printed_currency(left["mark"] or "")
    trailing = currencies.printed_currency(right["mark"] or "")
    word = (right["power"] or "").casefold()
    power = POWERS.get(word, 0) if trailing or word != "t" else 0
    has_cents = text[figure.end - 3 : figure.end - 2] in (".", ",")
    is_price = leading or (has_cents and currencies.currency(left["mark"] or ""))  # "Q12.50"
    if not is_price and _CODE_BEGAN.search(before[-2:]):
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
        is_rate = right["percent"] and not right["inner"]
        end = right.end("inner" if right["inner"] else "outer")
        is_aside = _SENTENCE_GOES_ON.match(text, end) and _BEFORE_ASIDE.search(before)
        signs = (1, -1) if is_rate or is_aside else (-1,)
    unit = "%" if right["percent"] else leading or trailing
    return Surroundings(signs, unit, power, bool(leading))


@once
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    gap = r"[ \t\u00a0\u202f]{0,12}"
    cell = rf"{gap}(?:\|{gap})?"  # filings put a closing bracket in a cell of its own
    # A hyphen is a minus only if it touches what follows and not what precedes.
    dash = r"(?<![-\d%)–])[-–‑](?!\s)"
    return (
        re.compile(
            rf"(?P<outer>\({gap}|−{gap}|(?<!\w){dash})?"
            rf"(?:(?:(?<![^\W\d_])|(?=\W))(?P<mark>{currencies.MARK}){gap})?"
            rf"(?P<inner>\({gap}|−{gap}|(?:(?<!\w)|(?<=[A-Z]{{2}})){dash})?\Z"
        ),
        re.compile(
            rf"(?P<minus>[-−](?![-\w$€£]|\s?\d))?"
            rf"(?:{gap}(?P<power>{SCALE_WORD})(?:\b\.?|(?<=[\u3000-\ud7ff])))?"
            rf"(?:{cell}(?P<inner>\)))?"
            rf"(?:{gap}(?:(?P<percent>{PERCENT})|(?P<mark>{currencies.MARK})(?![^\W\d_]| ?\d)))?"
            rf"(?:{cell}(?P<outer>\)))?"
        ),
        # Contracts repeat a number in brackets: "five hundred dollars ($500)".
        re.compile(
            rf"\b(?:(?:{CARDINAL}|hundred|thousand|million)(?:\s+per\s?cent)?|dollars|euros|pounds)"
            r"\s*\([^()]*\Z",
            re.IGNORECASE,
        ),
    )
