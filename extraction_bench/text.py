"""Plain text for a terminal: figures, aligned tables, and other people's text made harmless."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Control characters could move the cursor or retitle the window; the rest reorder what is shown.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@lru_cache(maxsize=4096)
def bare_name(name: str) -> str:
    """A key or heading without what people vary: case, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LNM")


def usd(amount: float | None) -> str:
    """Cents for ordinary sums, and two significant digits for smaller ones."""
    if amount is None:
        return "unknown"
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    places = next((n for n in range(3, 7) if amount >= 10 ** (1 - n)), 7)
    return f"${amount:.{places}f}"


def percent(share: float | None, places: int = 1) -> str:
    """Never 0% or 100% unless the share is exactly that."""
    if share is None:
        return "-"
    if share in (0, 1):
        return f"{share:.0%}"
    step = 10 ** -(places + 2)
    return f"{min(max(share, step), 1 - step):.{places}%}"


def plural(number: int, noun: str) -> str:
    """Such as "1 document" or "1,200 documents"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def count(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def seconds(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.1f} s" if value >= 1 else f"{value:.2f} s"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Columns are aligned to the right, but for those in `left`."""
    lines = [[" ".join(printable(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*lines)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - width(cell))
        return cell + gap if column in left else gap + cell

    return "\n".join(
        "  ".join(padded(column, cell) for column, cell in enumerate(line)).rstrip()
        for line in lines
    )


def width(text: str) -> int:
    """The columns that the text takes in a terminal."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)
