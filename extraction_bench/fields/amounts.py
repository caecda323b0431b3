"""The numbers that a check's dotted path, such as `lines.amount`, stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal

from extraction_bench.errors import did_you_mean
from extraction_bench.fields.field import Claims, Field
from extraction_bench.fields.numeric import NumberField


def amounts(
    fields: Mapping[str, Field], cells: Mapping[str, Claims], path: str
) -> Sequence[Decimal]:
    """Every number at a path that `path_problem` accepts. Items that lack it add nothing."""
    name, rest = _first_step(fields, path)
    field, claims = fields[name], cells.get(name, ())
    if field.fields:
        return [number for claim in claims for number in amounts(field.fields, claim.value, rest)]
    assert isinstance(field, NumberField)
    return [field.amount(claim.value) for claim in claims]


def path_problem(fields: Mapping[str, Field], path: str) -> str | None:
    """Why a check cannot use this path, as sentences, or None if it can."""
    name, rest = _first_step(fields, path)
    field = fields.get(name)
    if field is None:
        return f"there is no field {name!r}.{did_you_mean(name, fields)}"
    if field.fields:
        if rest:
            return path_problem(field.fields, rest)
        return f"{name!r} is an object. Name one of its fields: {', '.join(field.fields)}."
    if rest:
        return f"{name!r} has no fields of its own, so there is no {rest!r} in it."
    if not isinstance(field, NumberField):
        return f"{name!r} has the type {field.type}. Checks take number, money and percent fields."
    return None


def _first_step(fields: Mapping[str, Field], path: str) -> tuple[str, str]:
    # A field's own name may hold a dot.
    names = [name for name in fields if f"{path}.".startswith(f"{name}.")]
    name = max(names, key=len, default=path.partition(".")[0])
    return name, path[len(name) + 1 :]
