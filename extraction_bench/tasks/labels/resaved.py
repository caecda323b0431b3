"""What a spreadsheet makes of ids and values when it opens a CSV file and saves it again."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from extraction_bench.fields.field import Field, UnreadableError
from extraction_bench.tasks.folders import clean_id
from extraction_bench.tasks.labels.records import as_text

_DIGITS = re.compile(r"[0-9]+")
_LEADING_ZERO = re.compile(r"0[0-9]+\Z")
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?")
_CODE_WITH_E = re.compile(r"[0-9]+[Ee][0-9]{1,2}")  # such as 1003E3, which is taken for 1003000
_EXPONENT_FORM = re.compile(r"[0-9](?:[.,]([0-9]+))?E\+[0-9]{2,3}")
DAY_NUMBER = re.compile(r"[0-9]{5}")
_DAY_ZERO = date(1899, 12, 30)  # from which spreadsheets count days
_KEPT_DIGITS = 15  # Excel's precision: later digits become zeros
_LONG_NUMBER = re.compile(r"[0-9]{12,}")  # which Excel writes with an exponent
_DATE_LIKE = re.compile(r"[0-9]{1,4}([-/][0-9]{1,4}){1,2}")
_DIGIT = re.compile(r"[0-9]")
_NUMBER_OR_DATE = re.compile(r"([0-9]+|[^\W\d_]{3})([-/. ]+([0-9]+|[^\W\d_]{3})){1,2}|[0-9]+")


class IdReader:
    """Finds the documents that a sheet's id may stand for. After a # an id is taken as it is."""

    def __init__(self, known: Iterable[str], in_sheet: Sequence[str]) -> None:
        self._known = set(known)
        self._zeros_kept = any(map(_LEADING_ZERO.match, in_sheet))
        self._by_number: dict[str, list[str]] = {}
        for doc_id in sorted(filter(_DIGITS.fullmatch, self._known), key=len):
            self._by_number.setdefault(doc_id.lstrip("0") or "0", []).append(doc_id)

    def readings(self, given: str) -> Sequence[str]:
        given = clean_id(given)
        if given in self._known and (self._zeros_kept or given not in self._by_number):
            return [given]
        if given[:1] == "#" and given[1:] in self._known:
            return [given[1:]]
        return self._by_number.get(given, ())


def may_be_resaved(field: Field, written: str, cell: Any) -> bool:
    """Whether a cell may be what we wrote, as a spreadsheet in some locale spells it."""
    if reads_as(field, written, cell) or _same_number(written, as_text(cell)):
        return True
    if not field.is_date:
        return False
    if DAY_NUMBER.fullmatch(as_text(cell)):
        return written == str(_DAY_ZERO + timedelta(int(as_text(cell))))
    return any(reads_as(variant, written, cell) for variant in field.locale_variants())


def reads_as(field: Field, written: str, cell: Any) -> bool:
    """Whether a cell holds the value that we wrote, without any doubt."""
    if as_text(cell) == written:
        return True
    with contextlib.suppress(UnreadableError):
        ours, theirs = field.read(written), field.read(cell)
        same = all(pair.same for pair in field.pair(ours, theirs))
        return same and field.key(ours) == field.key(theirs)
    return False


def at_risk(field: Field, written: str) -> bool:
    """Whether a spreadsheet would take this text for a number or a date, and so respell it."""
    number = _LEADING_ZERO.match(written) or _LONG_NUMBER.fullmatch(written)
    number = number or _CODE_WITH_E.fullmatch(written)
    return field.free_text and bool(number or _DATE_LIKE.fullmatch(written))


def may_be_mangled(field: Field, written: str, cell: Any) -> bool:
    """Whether a spreadsheet may have changed what we wrote into this different value."""
    text = as_text(cell)
    reshaped = _DIGIT.sub("0", text) != _DIGIT.sub("0", written) and not _LEADING_ZERO.match(text)
    if reshaped and at_risk(field, written) and _NUMBER_OR_DATE.fullmatch(text):
        return True
    # No spreadsheet respells a date as another one in our own form.
    return (reshaped or not field.is_date) and may_be_resaved(field, written, cell)


def _same_number(written: str, text: str) -> bool:
    if not _NUMBER.fullmatch(written) and not _CODE_WITH_E.fullmatch(written):
        return False
    number = Decimal(written.replace(",", "."))
    if rounded := _EXPONENT_FORM.fullmatch(text):
        shown = Decimal(text.replace(",", "."))
        return (
            abs(number - shown) <= Decimal(1).scaleb(shown.adjusted() - len(rounded[1] or "")) / 2
        )
    # A spreadsheet drops leading zeros and never adds any, so those were typed.
    if not _NUMBER.fullmatch(text) or _LEADING_ZERO.match(text):
        return False
    digits = str(number)
    if _DIGITS.fullmatch(digits) and text == digits[:_KEPT_DIGITS].ljust(len(digits), "0"):
        return True
    return number == Decimal(text.replace(",", "."))
