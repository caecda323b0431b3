"""The confidence that another tool gives with its values. Any scale will do: higher is surer."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from extraction_bench.text import bare_name

if TYPE_CHECKING:
    from extraction_bench.fields.field import Field

_NUMBER = re.compile(r"(-?(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e-?\d{1,2})?) ?(%?)", re.IGNORECASE)
_HEADING = re.compile(r"confidences?(?:[ ._-]?scores?|[ ._-]+(.+))?|(.*[^ ._-])[ ._-]*confidence")


def read_confidence(raw: Any) -> Decimal | None:
    """None unless it is a number. The value is then read without a confidence."""
    found = isinstance(raw, (str, int, float, Decimal)) and _NUMBER.fullmatch(str(raw).strip())
    if not found:
        return None
    return Decimal(found[1].replace(",", ".")).scaleb(-2 if found[2] else 0)


def confidences(members: Mapping[str, Any], fields: Mapping[str, Field]) -> dict[str, Decimal]:
    """By field, from `confidence` (one for all, or an object by field) and `FIELD_confidence`."""
    given: dict[str, Any] = {}
    for key, raw in members.items():
        if "confidence" in key.lower() and (name := confidence_of(key, fields)) is not None:
            given.update(raw if isinstance(raw, dict) and not name else {name: raw})
    own = {name: read_confidence(given.get(name, given.get(""))) for name in fields}
    return {name: number for name, number in own.items() if number is not None}


def confidence_of(heading: str, fields: Mapping[str, Field]) -> str | None:
    """The field whose confidence a column holds, "" for all fields, or None for other columns."""
    names = {bare_name(name): name for name in fields}
    found = _HEADING.fullmatch(heading.strip().lower())
    if found is None or bare_name(heading) in names:
        return None
    part = found[1] or found[2]
    return names.get(bare_name(part)) if part else ""


def with_confidences(
    given: Mapping[str, Any], numbers: Mapping[str, Decimal], fields: Mapping[str, Field]
) -> dict[str, Any]:
    """Raw values in wrappers that hold their confidence. One that a value has already is kept."""
    wrapped = dict(given)
    for name, number in numbers.items():
        if (raw := given.get(name)) is not None:
            own = isinstance(raw, dict) and fields[name].wrapper(raw)
            wrapped[name] = {"confidence": number, **(own or {"value": raw})}
    return wrapped
