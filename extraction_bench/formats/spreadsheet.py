"""CSV that a spreadsheet opens without running any of it, and that `read_table` reads back."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

# Text that already looks escaped is escaped again, so that unescaping is exact.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]|'*[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_LITERAL = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from dropping zeros


class PercentCell(Decimal):
    """A cell formatted as a percentage: 12.5 where it shows 12.5%."""


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The text of a file, with the byte-order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escape_cell, columns))
    writer.writerows(map(escape_cell, row) for row in rows)
    return "\ufeff" + text.getvalue()


def escape_cell(value: object) -> str:
    """An apostrophe goes before whatever a spreadsheet would take for a formula."""
    text = "" if value is None else str(value).replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescape_cell(text: str) -> str:
    if text[:2] == '="' and (literal := _LITERAL.fullmatch(text)):
        return literal[1]
    return text[1:] if text[:1] == "'" and _FORMULA.match(text, 1) else text
