"""A part of a cell by its path, such as `terms.governing_law` or `lines[2].amount`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from extraction_bench.fields.field import Claim, Claims, Field
from extraction_bench.formats.tables import folded

_STEP = re.compile(r"(?:\[(\d{1,9})\])?\.")


class Part(NamedTuple):
    """A field, or a field inside it. Items are counted from 0, in the label's order."""

    path: str
    fields: Sequence[Field]  # from the task's own field down
    items: Sequence[int] = ()  # which item of each but the last

    @property
    def cell(self) -> Field:
        return self.fields[0]

    @property
    def field(self) -> Field:
        return self.fields[-1]

    def holds(self, other: Part) -> bool:
        """Whether the other lies inside this one."""
        return other.path.startswith((f"{self.path}.", f"{self.path}["))

    def within(self, claims: Claims) -> Claims | None:
        """Its value in a cell. None if the cell has no such item."""
        for outer, item, inner in zip(self.fields, self.items, self.fields[1:]):
            if item >= len(claims) and outer.many:
                return None
            claims = claims[item].value[inner.name] if claims else ()
        return claims

    def put(self, claims: Claims, value: Claims) -> Claims:
        """The cell with this value. An emptied item stays, so that other paths still hold."""
        if not self.items:
            return value
        at, rest = self.items[0], Part(self.path, self.fields[1:], self.items[1:])
        cells = dict(claims[at].value) if claims else dict.fromkeys(self.cell.fields, ())
        cells[rest.cell.name] = rest.put(cells[rest.cell.name], value)
        return (*claims[:at], Claim(cells), *claims[at + 1 :])


def find_part(fields: Mapping[str, Field], path: str) -> Part | None:
    """Names may differ in case and punctuation, as headings do."""
    if path in fields:
        return Part(path, [fields[path]])
    for step in _STEP.finditer(path):
        outer = _named(fields, path[: step.start()])
        if outer and outer.many == bool(step[1]):
            item = int(step[1] or 0)
            if inner := find_part(outer.fields, path[step.end() :]):
                prefix = f"{outer.name}[{item}]" if outer.many else outer.name
                return Part(f"{prefix}.{inner.path}", [outer, *inner.fields], [item, *inner.items])
    field = _named(fields, path)
    return Part(field.name, [field]) if field else None


def _named(fields: Mapping[str, Field], given: str) -> Field | None:
    alike = (field for name, field in fields.items() if folded(name) == folded(given))
    return fields.get(given) or next(alike, None)


def without_empty_items(field: Field, claims: Claims) -> Claims:
    if not field.fields:
        return claims
    items = (
        {
            name: without_empty_items(inner, claim.value[name])
            for name, inner in field.fields.items()
        }
        for claim in claims
    )
    return tuple(Claim(cells) for cells in items if any(cells.values()))
