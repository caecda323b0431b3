"""SQL functions for money. SQLite's own casts round to floats, and read '1,200' as 1."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Context, Decimal
from functools import lru_cache, reduce
from typing import Union

from extraction_bench.values.field import UnreadableError
from extraction_bench.values.types import field_from_spec

SqlValue = Union[str, bytes, int, float, None]

_MONEY = field_from_spec("amount", {"type": "money"})
_EXACT = Context(prec=1000)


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
    return None if amount is None else _digits(amount)


def _difference(*values: SqlValue) -> str | int | None:
    """The first amount less all the others: the number 0, else text. NULL if one is unreadable."""
    amounts = [amount for amount in map(_read, values) if amount is not None]
    if not values or len(amounts) < len(values):
        return None
    difference = reduce(_EXACT.subtract, amounts)
    return _digits(difference) if difference else 0


def _digits(amount: Decimal) -> str:
    """Plain digits, with two places or as many more as it has."""
    whole, _, fraction = f"{_EXACT.plus(amount):f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


# By name, how many arguments each takes (-1: any number).
FUNCTIONS: Mapping[str, tuple[int, Callable[..., SqlValue]]] = {
    "amount": (1, _amount),
    "amount_difference": (-1, _difference),
}
