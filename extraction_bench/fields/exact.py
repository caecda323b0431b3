"""Decimal arithmetic without the default context's rounding at 28 digits."""

from __future__ import annotations

from decimal import Context, Decimal, InvalidOperation
from typing import Any

# Values have at most about 200 digits, so their sums and products fit with room to spare.
EXACT = Context(prec=1000)


def read_tolerance(value: Any) -> Decimal | None:
    """A tolerance from a task file, as a number or as text. None if it is not one."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float, Decimal)):
        return None
    try:
        number = Decimal(str(value))
    except (InvalidOperation, ValueError):
        return None
    return number if number.is_finite() and number >= 0 and abs(number.adjusted()) < 100 else None
