"""SQL functions for money. SQLite's own casts round to floats, and read '1,200' as 1."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Union

from extraction_bench.fields.exact import EXACT
from extraction_bench.fields.field import UnreadableError
from extraction_bench.fields.numerals import plain
from extraction_bench.fields.numeric import MoneyField

SqlValue = Union[str, bytes, int, float, None]

_MONEY = MoneyField("amount")


@lru_cache(maxsize=1024, typed=True)
def _read(value: SqlValue) -> Decimal | None:
    if isinstance(value, bytes):
        return None
    try:
        claims = _MONEY.read(value)
    except UnreadableError:
        return None
    return _MONEY.amount(claims[0].value) if claims else None


def _amount(value: SqlValue) -> str | None:
    """The amount as text that is the same however it was written, or NULL if there is none."""
    amount = _read(value)
    return None if amount is None else plain(amount, 2)


def _difference(*values: SqlValue) -> str | int | None:
    """The first amount less all the others: the number 0, else text. NULL if one is unreadable."""
    amounts = [amount for amount in map(_read, values) if amount is not None]
    if not values or len(amounts) < len(values):
        return None
    difference = reduce(EXACT.subtract, amounts)
    return plain(difference, 2) if difference else 0


# By name, how many arguments each takes (-1: any number).
FUNCTIONS: Mapping[str, tuple[int, Callable[..., SqlValue]]] = {
    "amount": (1, _amount),
    "amount_difference": (-1, _difference),
}
