"""A part of a cell by its path, such as `terms.law`, `lines[2].amount` or `taxes["city"].value`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from extraction_bench.fields.field import Claim, Claims, Field
from extraction_bench.formats.tables import folded

_STEP = re.compile(r'(?:\[(\d{1,9}|"[^"]*(?:\\"[^"]*)*")\])?\.')
_LAST_ITEM = re.compile(r"(.+)\[(\d{1,4})\]")


class FieldPart(NamedTuple):
    """A field, or a field inside it. Items are counted from 0, in the label's order."""

    path: str
    fields: Sequence[Field]  # from the task's own field down
    items: Sequence[int | str] = ()  # which item of each but the last: its index, or its key

    @property
    def cell(self) -> Field:
        return self.fields[0]

    @property
    def field(self) -> Field:
        return self.fields[-1]

    def holds(self, other: FieldPart) -> bool:
        """Whether the other lies inside this one."""
        return other.path.startswith((f"{self.path}.", f"{self.path}["))

    def within(self, claims: Claims) -> Claims | None:
        """Its value in a cell. None if a list of objects has no such item."""
        for outer, item, inner in zip(self.fields, self.items, self.fields[1:]):
            at = _index(outer, claims, item)
            if at is None and outer.many and outer.fields and not outer.keyed:
                return None
            if at is None:
                claims = ()
            else:
                claims = (
                    claims[at].value[inner.name] if outer.fields else (Claim(claims[at].value),)
                )
        return claims

    def put(self, claims: Claims, value: Claims) -> Claims:
        """The cell with this value. An emptied item stays, so that other paths still hold."""
        if not self.items:
            return value
        field, item = self.cell, self.items[0]
        if not field.fields:
            row = field.restate(claims)
            row += [None] * (int(item) + 1 - len(row))
            row[item] = self.field.restate(value)
            return field.read_answer(row)
        at, rest = (
            _index(field, claims, item),
            FieldPart(self.path, self.fields[1:], self.items[1:]),
        )
        if at is None:
            key = {"key": field.fields["key"].read(item)} if field.keyed else {}
            at, claims = len(claims), (*claims, Claim({**dict.fromkeys(field.fields, ()), **key}))
        cells, name = claims[at].value, rest.cell.name
        changed = claims[at]._replace(value={**cells, name: rest.put(cells[name], value)})
        return (*claims[:at], changed, *claims[at + 1 :])


def _index(field: Field, claims: Claims, item: int | str) -> int | None:
    places = [field.place_key(place) for place in field.places(claims)]
    return places.index(wanted) if (wanted := field.place_key(item)) in places else None


def find_part(fields: Mapping[str, Field], path: str) -> FieldPart | None:
    """Names may differ in case and punctuation, as headings do."""
    if path in fields:
        return FieldPart(path, [fields[path]])
    for step in _STEP.finditer(path):
        outer = _named(fields, path[: step.start()])
        if outer and outer.many == bool(step[1]):
            item = _place(step[1] or "0")
            inner = find_part(outer.fields, path[step.end() :])
            if inner and outer.keyed == isinstance(item, str):
                whole = f"{outer.item_path(item)}.{inner.path}"
                return FieldPart(whole, [outer, *inner.fields], [item, *inner.items])
    last = _LAST_ITEM.fullmatch(path)
    if last and (outer := _named(fields, last[1])) and outer.ordered and not outer.fields:
        one = replace(outer, many=False, ordered=False)
        return FieldPart(outer.item_path(int(last[2])), [outer, one], [int(last[2])])
    field = _named(fields, path)
    return FieldPart(field.name, [field]) if field else None


def _place(written: str) -> int | str:
    try:
        return int(written) if written.isdigit() else str(json.loads(written))
    except ValueError:
        return written[1:-1]


def _named(fields: Mapping[str, Field], given: str) -> Field | None:
    alike = (field for name, field in fields.items() if folded(name) == folded(given))
    return fields.get(given) or next(alike, None)


def without_empty_items(field: Field, claims: Claims) -> Claims:
    return field.read_answer(field.restate(claims)) if field.fields else claims
