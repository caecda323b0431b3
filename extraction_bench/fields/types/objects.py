"""Fields made of fields, such as an invoice's line items."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import quoted
from extraction_bench.fields.field import (
    Cited,
    Claim,
    Claims,
    Field,
    Lost,
    Pair,
    Span,
    Write,
    object_schema,
)
from extraction_bench.fields.keys import match_keys
from extraction_bench.fields.raw import WRAPPER_KEYS, UnreadableError, embedded


@dataclass(frozen=True)
class ObjectField(Field):
    type = "object"
    json_object = True

    fields: Mapping[str, Field] = dataclasses.field(default_factory=dict, hash=False)

    def read_answer(self, raw: Any, cited: Cited | None = None, lost: Lost | None = None) -> Claims:
        if isinstance(raw, str):
            inner = embedded(raw)
            raw = raw if inner is None else inner
        return () if raw is None else self._read_items(raw, cited, lost)

    def read(self, raw: Any, lost: Lost | None = None) -> Claims:
        return self.read_answer(raw, None, lost)

    def _items(self, raw: Any, cited: Cited | None, many: bool) -> list[tuple[Any, Cited | None]]:
        """Also from {"items": [...]}, {"line": {...}} and {"0": {...}, "1": {...}}."""
        if isinstance(raw, dict) and raw and not (self._members(raw) or self.wrapper(raw)):
            inside = list(raw.values())
            is_envelope = len(raw) == 1 or (many and all(str(key).isdecimal() for key in raw))
            if is_envelope and self._are_items(inside[0] if len(raw) == 1 else inside):
                raw = inside[0] if len(raw) == 1 else inside
        return super()._items(raw, cited, many)

    def _are_items(self, raw: Any) -> bool:
        items = raw if isinstance(raw, list) else [raw]
        return all(isinstance(item, dict) and self._members(item) for item in items)

    def _read_item(self, raw: Any, cited: Cited | None, path: str, lost: Lost | None) -> Claims:
        given = self._members(raw)
        if given is None:
            found = "none of its keys is known" if isinstance(raw, dict) else f"found {quoted(raw)}"
            raise UnreadableError(f"{path}: expected {self._expected()}, but {found}")
        cells, inside = {}, partial(_lost_inside, lost, path) if lost else None
        for name, field in self.fields.items():
            try:
                cells[name] = field.read_answer(given.get(name), cited, inside)
            except UnreadableError as error:
                if inside:
                    cells[name] = inside(name, given.get(name), error)
                    continue
                # An object's own message already starts with its name.
                named = field.fields and str(error).startswith(name)
                error.args = (f"{path}.{error}" if named else f"{path}.{name}: {error}",)
                raise
        return (Claim(cells),) if any(cells.values()) else ()

    def _expected(self) -> str:
        return f"an object with {', '.join(self.fields)}"

    def _members(self, raw: Any) -> Mapping[str, Any] | None:
        raw = embedded(raw) if isinstance(raw, str) else raw
        if not isinstance(raw, dict):
            return None
        if raw.keys() <= self.fields.keys():
            return raw
        return {name: raw[key] for key, name in match_keys(raw, self.fields, True).items()} or None

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        if "value" not in raw or not raw.keys() <= WRAPPER_KEYS:
            return None
        if not match_keys(["value"], self.fields, typos=False):
            return raw
        # The object has a field called "value" itself.
        foreign = len(match_keys(raw, self.fields, typos=False)) < len(raw)
        return raw if foreign and isinstance(raw["value"], (dict, list)) else None

    def raw_numbers(self, column: Sequence[Any]) -> Iterator[Any]:
        rows = self._rows(column)
        for name, field in self.fields.items():
            yield from field.raw_numbers([row.get(name) for row in rows])

    def _rows(self, column: Sequence[Any]) -> list[Mapping[str, Any]]:
        cells = [embedded(raw) if isinstance(raw, str) else raw for raw in column]
        return [row for row in map(self._members, self.raw_values(cells)) if row]

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        rows = self._rows(column)
        fields, notices = {}, []
        for name, field in self.fields.items():
            fields[name], found = field.infer_options([row.get(name) for row in rows], comma)
            notices += [type(notice)(f"{self.name}.{notice}") for notice in found]  # keeps Settled
        return replace(self, fields=fields), notices

    def _shaped_item(self, claim: Claim, write: Write, asked: bool) -> Any:
        return {name: f.shaped(claim.value[name], write, asked) for name, f in self.fields.items()}

    def show(self, claims: Claims) -> str:
        shown = self.shaped(claims, lambda leaf, claim: leaf.show_value(claim.value))
        return exact_json.dumps(shown) if claims else ""

    def value_key(self, value: Any) -> str:
        return repr([field.key(value[name]) for name, field in self.fields.items()])

    def sort_key(self, claim: Claim) -> str:
        cells = claim.value
        return repr([sorted(map(f.sort_key, cells[name])) for name, f in self.fields.items()])

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        return all(
            field.keys_decide([inner for claim in claims for inner in claim.value[name]])
            for name, field in self.fields.items()
        )

    def pair(self, expected: Claims, answered: Claims) -> list[Pair]:
        pairs = []
        for prefix, one, other in self._paired_items(expected, answered) if self.scored else ():
            left, right = one.value if one else {}, other.value if other else {}
            for name, field in self.fields.items():
                for path, leaf, a, b, same in field.pair(left.get(name, ()), right.get(name, ())):
                    pairs.append(Pair(f"{prefix}.{path}", leaf, a, b, same))
        return pairs

    def leaves(self, claims: Claims) -> Iterator[tuple[str, Field, Claim]]:
        for place, claim in zip(self.places(claims), claims):
            prefix = self.item_path(place)
            for name, field in self.fields.items():
                for path, leaf, inner in field.leaves(claim.value[name]):
                    yield f"{prefix}.{path}", leaf, inner

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        for _, leaf, claim in self.leaves((Claim(value),)):
            yield from leaf.find(claim.value, text)

    def value_schema(self) -> dict[str, Any]:
        return object_schema({name: field.schema() for name, field in self.fields.items()})

    def cited_schema(self) -> dict[str, Any]:
        return object_schema({name: field.schema(True) for name, field in self.fields.items()})

    def spec(self) -> dict[str, Any]:
        return {**super().spec(), "fields": {name: f.spec() for name, f in self.fields.items()}}


def _lost_inside(lost: Lost, outer: str, path: str, raw: Any, error: UnreadableError) -> Claims:
    error.args = (str(error).removeprefix(f"{path}: "),)
    return lost(f"{outer}.{path}", raw, error)
