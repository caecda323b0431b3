"""The `date_order` and `decimal` options of a draft, from how its labels are spelt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench.errors import some_of
from extraction_bench.tasks.labels.columns import decimal_comma, proof_of

_TWO_READINGS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_NUMERIC_DATE = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d\d|\d{4})(?!\d)")
_BELOW_A_CENT = re.compile(r"-?\d+\.\d\d0*[1-9]\d*")
_ORDERS = {"dmy": "day-first", "mdy": "month-first"}


class Sample(NamedTuple):
    id: str
    value: Any

    @property
    def text(self) -> str:
        return "" if isinstance(self.value, (dict, list)) else str(self.value)


def some_samples(items: Sequence[Sample]) -> str:
    return some_of([*dict.fromkeys(f"{item.text[:40]!r} (id {item.id})" for item in items)], 3)


class _Leaf(NamedTuple):
    path: str
    spec: dict[str, Any]
    items: Sequence[Sample]


class Spelling:
    """Collects every field first: one whose labels are ambiguous takes the format of the others."""

    def __init__(self, unsure: list[str]) -> None:
        self._unsure = unsure
        self._dates: list[_Leaf] = []
        self._numbers: list[_Leaf] = []

    def add(self, path: str, spec: dict[str, Any], items: Sequence[Sample]) -> None:
        if spec["type"] in ("date", "datetime"):
            self._dates.append(_Leaf(path, spec, items))
        elif spec["type"] in ("number", "money", "percent"):
            self._numbers.append(_Leaf(path, spec, items))

    def settle(self) -> None:
        """Write the options into the fields that were added."""
        dates = [(leaf, _by_order(leaf.items)) for leaf in self._dates]
        shown = {order: leaf.path for leaf, found in dates for order in _ORDERS if found[order]}
        for leaf, found in dates:
            self._date_order(leaf, found, shown)
        texts = [i.value for leaf in self._numbers for i in leaf.items if isinstance(i.value, str)]
        comma = decimal_comma(texts)
        has_points = bool(proof_of(".", texts)) and not proof_of(",", texts)
        for leaf in self._numbers:
            self._decimal(leaf, comma, has_points)
            self._check_rounding(leaf)

    def _date_order(
        self, leaf: _Leaf, found: dict[str, list[Sample]], shown: dict[str, str]
    ) -> None:
        rare, usual = sorted(_ORDERS, key=lambda order: len(found[order]))
        if len(found[usual]) > 3 * len(found[rare]):
            leaf.spec["date_order"] = usual
            if found[rare]:
                self._unsure.append(
                    f"{leaf.path}: {len(found[usual]):,} dates can only be {_ORDERS[usual]}, so "
                    f'"date_order" is "{usual}". Check that none is {_ORDERS[rare]} but '
                    f"{some_samples(found[rare])}."
                )
        elif found[""] and len(shown) == 1:
            [(order, other)] = shown.items()
            leaf.spec["date_order"] = order
            self._unsure.append(
                f"{leaf.path}: {some_samples(found[''])} taken to be {_ORDERS[order]}, as the "
                f'dates of {other} are. If not, change "date_order".'
            )
        elif found[""]:
            self._unsure.append(
                f"{leaf.path}: {some_samples(found[''])} could be day-first or month-first. Set "
                '"date_order" to "dmy" or "mdy".'
            )

    def _decimal(self, leaf: _Leaf, comma: str | None, has_points: bool) -> None:
        written = [item for item in leaf.items if isinstance(item.value, str)]
        texts = [item.value for item in written]
        unclear = [item for item in written if _TWO_READINGS.fullmatch(item.value)]
        if decimal_comma(texts) or (unclear and comma):
            leaf.spec["decimal"] = ","
        elif unclear and not has_points and not proof_of(".", texts):
            self._unsure.append(
                f"{leaf.path}: nothing in the column shows the decimal mark of "
                f'{some_samples(unclear)}. Set "decimal" to "." or ",".'
            )

    def _check_rounding(self, leaf: _Leaf) -> None:
        """A spreadsheet's formula keeps digits that neither its cell nor the document shows."""
        numbers = (item for item in leaf.items if isinstance(item.value, Decimal))
        unrounded = [item for item in numbers if _BELOW_A_CENT.fullmatch(item.text)]
        if unrounded and leaf.spec["type"] == "money":
            self._unsure.append(
                f"{leaf.path}: {some_samples(unrounded)} not rounded to two places. If the "
                'documents round them, set "tolerance": "0.005".'
            )


def _by_order(items: Sequence[Sample]) -> dict[str, list[Sample]]:
    """Numeric dates by the order that each proves, and under "" those that have two readings."""
    found: dict[str, list[Sample]] = {"dmy": [], "mdy": [], "": []}
    for item in items:
        if (match := _NUMERIC_DATE.match(item.text)) and int(match[1]) != int(match[2]):
            first, second = int(match[1]), int(match[2])
            found["dmy" if first > 12 else "mdy" if second > 12 else ""].append(item)
    return found
