"""Rule extractors for the invoices: a general one, and the three steps of `demo gate`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from extraction_bench.suites.invoices.layouts import MONTHS
from extraction_bench.suites.suite import Rules
from extraction_bench.tasks.document import Document

_CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "CHF": "CHF"}
_SIGN = r"[$£€]|CHF"
_MONEY = rf"((?:(?:{_SIGN}) ?)?\d[\d,.']*\d(?: €)?)"
_DATE = r"(\w+ \d+, \d{4}|\d+ \w+ \d{4}|\d\d\.\d\d\.\d{4}|\d{4}-\d\d-\d\d)"

# General rules: a value follows its label, and the first match wins.
GENERAL = {
    "invoice_id": r"invoice (?:no: |number: )?([a-z-]*\d[\w/-]*)",
    "supplier": r"^(.+ (?:Inc\.|Ltd|GmbH|AG))$",
    "issued": rf"(?:invoice date:|issued on) {_DATE}",
    "due_date": rf"due date: {_DATE}",
    "currency": rf"({_SIGN})",
    "total": rf"\btotal(?: due| to pay)?:? +{_MONEY}",
}
# Rules fitted to these suppliers' layouts.
_TOTAL_LINE = r"^(?:total due:|total to pay|gesamtbetrag / total:|kindly transfer) +"
_FITTED = {
    **GENERAL,
    "invoice_id": r"(?:invoice no:|invoice number:|our invoice) ([\w/-]+)",
    "issued": rf"(?:invoice date:|tax point:|issued on) {_DATE}",
    "due_date": rf"(?:due date:|pay by:|transfer .* by) {_DATE}",
    "currency": rf"{_TOTAL_LINE}.*?({_SIGN})",
    "total": _TOTAL_LINE + _MONEY,
}
_BY_PAYEE = {**_FITTED, "supplier": r"(?:payable to|account name:) (.+)$"}


def read(text: str, patterns: Mapping[str, str]) -> dict[str, str | None]:
    """Each pattern's first match, in the form that a model would answer with."""
    answer: dict[str, str | None] = {}
    for name, pattern in patterns.items():
        match = re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
        answer[name] = _TIDY.get(name, str)(match[1]) if match else None
    return answer


def read_closely(text: str) -> dict[str, str | None]:
    """The values that these rules find."""
    return read(_unstack(text), _BY_PAYEE)


def _unstack(text: str) -> str:
    """Rewrite a row of headings over a row of values as `heading: value` lines."""

    def labelled(rows: re.Match[str]) -> str:
        headings, values = (re.split(r" {2,}", row) for row in rows.groups())
        return "\n".join(map(": ".join, zip(headings, values)))

    return re.sub(r"^(.* {2}Terms)\n(.*)$", labelled, text, flags=re.MULTILINE)


def _iso_date(printed: str) -> str:
    numbers = re.findall(r"\d+", printed)
    for number, name in enumerate(MONTHS, 1):
        if name[:3] in printed:
            numbers.insert(1, str(number))
    parts = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return "-".join(part.zfill(2) for part in parts)


def _plain_amount(printed: str) -> str:
    """Every layout prints two decimals, so the separators can be ignored."""
    digits = re.sub(r"\D", "", printed)
    return f"{digits[:-2] or 0}.{digits[-2:]}"


def _currency_code(sign: str) -> str:
    return _CURRENCIES[sign.upper()]


_TIDY = {
    "issued": _iso_date,
    "due_date": _iso_date,
    "currency": _currency_code,
    "total": _plain_amount,
}


def extract(document: Document) -> Mapping[str, Any]:
    return read(document.text, GENERAL)


def _baseline(document: Document) -> Mapping[str, Any]:
    """Takes the supplier from the letterhead, even where the scan has misspelt it."""
    return read(_unstack(document.text), _FITTED)


def _with_tidy_ids(document: Document) -> Mapping[str, Any]:
    """A harmful step that no schema notices: 000482 becomes 482."""
    answer = _baseline(document)
    return {**answer, "invoice_id": answer["invoice_id"] and answer["invoice_id"].lstrip("0")}


def _repaired(document: Document) -> Mapping[str, Any]:
    """Leaves ids as printed, and takes the supplier from the payment details."""
    return read_closely(document.text)


GATE_STORY: Mapping[str, Rules] = {
    "baseline": _baseline,
    "strip-zeros": _with_tidy_ids,
    "repaired": _repaired,
}
