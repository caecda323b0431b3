"""Tuples, maps and lists of lists.

Each is read into the claims of an object, so whatever walks `fields` works on them: a map is a list
of objects with a key and a value, and a table is a list of objects with a row.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from extraction_bench.fields.field import ROW, Cited, Claim, Claims, Field, Lost, Write, item_step
from extraction_bench.fields.matching import Match, match_items
from extraction_bench.fields.raw import GARBLED_KEY, WRAPPER_KEYS, embedded
from extraction_bench.fields.types.objects import ObjectField
from extraction_bench.fields.types.text import TextField
from extraction_bench.fields.wording import loose_forms

_Items = list[tuple[Any, "Cited | None"]]


@dataclass(frozen=True)
class TupleField(ObjectField):
    """A model is asked for an object: strict decoding has no array with a type for each place."""

    type = "tuple"
    json_array = True

    def _items(self, raw: Any, cited: Cited | None, many: bool) -> _Items:
        if many and isinstance(raw, list) and self._is_flat(raw):
            raw = [raw]
        return super()._items(raw, cited, many)

    def _is_flat(self, raw: list[Any]) -> bool:
        nested = any(item is None or isinstance(item, (list, dict)) for item in raw)
        return len(raw) == len(self.fields) and not nested

    def _members(self, raw: Any) -> Mapping[str, Any] | None:
        if isinstance(raw, str):
            raw = embedded(raw) or self._split(raw)
        if not isinstance(raw, (list, tuple)):
            return super()._members(raw)
        if len(raw) == 1 < len(self.fields) and not isinstance(raw[0], str):
            return self._members(raw[0])
        return dict(zip(self.fields, raw)) if len(raw) in (0, len(self.fields)) else None

    def _expected(self) -> str:
        return f"a list of {len(self.fields)} values"

    def _shaped_item(self, claim: Claim, write: Write, asked: bool) -> Any:
        members = super()._shaped_item(claim, write, asked)
        return members if asked else list(members.values())


@dataclass(frozen=True)
class Container(ObjectField):
    """A type whose entry in a task file says under "of" what it holds."""

    many: bool = dataclasses.field(default=True, init=False)

    @classmethod
    def holding(cls, of: Field) -> dict[str, Field]:
        return {cls.member: of}

    @property
    def of(self) -> Field:
        return self.fields[self.member]

    def spec(self) -> dict[str, Any]:
        spec = {key: value for key, value in super().spec().items() if key != "fields"}
        return {**spec, "of": self.of.spec()}


@dataclass(frozen=True)
class ListField(Container):
    """A list of lists or of maps. A list of anything else is that field with `many`."""

    type = "list"
    member = ROW
    json_array = True
    shape = "list of rows"

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        return self.of.wrapper(raw)

    def _members(self, raw: Any) -> Mapping[str, Any] | None:
        return {self.member: raw}

    def change_raw(self, raw: Any, change: Callable[[Field, Any], Any]) -> Any:
        if isinstance(raw, dict) and self.wrapper(raw):
            return raw
        return [change(self.of, row) for row in (raw if isinstance(raw, list) else [raw])]

    def _shaped_item(self, claim: Claim, write: Write, asked: bool) -> Any:
        return self.of.shaped(claim.value[self.member], write, asked)

    def value_schema(self) -> dict[str, Any]:
        return self._row_schema(False)

    def cited_schema(self) -> dict[str, Any]:
        return self._row_schema(True)

    def _row_schema(self, evidence: bool) -> dict[str, Any]:
        row = dict(self.of.schema(evidence))
        if not self.of.fields:  # an empty cell keeps its place
            row["items"] = {"anyOf": [row["items"], {"type": "null"}]}
        return row


@dataclass(frozen=True)
class _Key(TextField):
    def is_absent(self, text: str) -> bool:
        return not text.strip()  # "None" is a key like any other

    def exact_key(self, value: str) -> str:
        """Compared loosely, since models respell keys (sales_tax), but "A-" differs from "A"."""
        words = super().exact_key(value)
        return loose_forms(words, articles=False)[0] + words[len(words.rstrip("-#*")) :]

    def read_claim(self, raw: Any, cited: Cited | None) -> Claim | None:
        return super().read_claim(raw, None)

    def schema(self, evidence: bool = False) -> Mapping[str, Any]:
        return self.value_schema()

    def _shaped_item(self, claim: Claim, write: Write, asked: bool) -> Any:
        return claim.value


@dataclass(frozen=True)
class MapField(Container):
    """Values under keys that the document chooses. A key is not counted; it pairs the values.

    A model is asked for a list of entries, since strict decoding has no open object. A value that
    comes with no keys is one entry under the empty key, so "a list or a map of lists" is a map.
    """

    type = "map"
    member = "value"
    keyed = True
    shape = "list of entries"

    ordered: bool = dataclasses.field(default=False, init=False)

    @classmethod
    def holding(cls, of: Field) -> dict[str, Field]:
        return {"key": _Key("key", scored=False), "value": of}

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        wraps = len(raw) > 1 and raw.keys() <= WRAPPER_KEYS
        return raw if wraps and isinstance(raw.get("value"), (dict, list)) else None

    def _items(self, raw: Any, cited: Cited | None, many: bool) -> _Items:
        if isinstance(raw, dict) and self.wrapper(raw):
            return super()._items({**raw, "value": self._entries(raw["value"])}, cited, True)
        return [(entry, cited) for entry in self._entries(raw)]

    def _entries(self, raw: Any) -> list[Any]:
        if raw is None or raw == [] or (isinstance(raw, str) and self.is_absent(raw)):
            return []
        parts = raw if isinstance(raw, list) else [raw]
        # Objects in a list are parts of the map, unless they can be the items of one value.
        items = isinstance(raw, list) and self.of.many and (self.of.fields or self._wraps(parts))
        if any(map(_is_entry, parts)) or (not items and all(isinstance(p, dict) for p in parts)):
            return [entry for part in parts for entry in _entries_of(part)]
        return [{"key": "", "value": raw}]

    def _wraps(self, parts: Sequence[Any]) -> bool:
        return any(isinstance(part, dict) and self.of.wrapper(part) for part in parts)

    def change_raw(self, raw: Any, change: Callable[[Field, Any], Any]) -> Any:
        if isinstance(raw, dict) and self.wrapper(raw):
            return raw
        return [
            {**entry, "value": change(self.of, entry["value"])} if _is_entry(entry) else entry
            for entry in self._entries(raw)
        ]

    def _read_item(self, raw: Any, cited: Cited | None, path: str, lost: Lost | None) -> Claims:
        if _is_entry(raw):
            path = self.name + item_step(str(raw["key"] or ""))
        return tuple(c for c in super()._read_item(raw, cited, path, lost) if c.value["value"])

    def places(self, claims: Claims) -> Sequence[int | str]:
        return [claim.value["key"][0].value if claim.value["key"] else "" for claim in claims]

    def place_key(self, place: int | str) -> int | str:
        return self.fields["key"].value_key(place)

    def matches(self, expected: Claims, answered: Claims) -> list[Match]:
        groups: dict[int | str, tuple[list[int], list[int]]] = {}
        for side, claims in enumerate((expected, answered)):
            for index, place in enumerate(self.places(claims)):
                groups.setdefault(self.place_key(place), ([], []))[side].append(index)
        return [
            (None if i is None else left[i], None if j is None else right[j])
            for left, right in groups.values()
            for i, j in match_items(self, [expected[n] for n in left], [answered[n] for n in right])
        ]

    def value_key(self, value: Any) -> str:
        key = [self.place_key(claim.value) for claim in value["key"]]
        return repr([key, self.of.key(value["value"])])

    def shaped(self, claims: Claims, write: Write, asked: bool = False) -> Any:
        entries = super().shaped(claims, write, asked)
        entries = [{**e, "key": e["key"] or ""} if _is_entry(e) else e for e in entries]
        plain = {} if asked else {entry["key"]: entry["value"] for entry in entries}
        # Entries also serve where a key is repeated, or the object would be read as something else.
        if asked or len(plain) < len(entries) or _is_entry(plain) or self.wrapper(plain):
            return entries
        return plain[""] if list(plain) == [""] and not self.of.fields else plain


def _is_entry(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.keys() == {"key", "value"}


def _entries_of(part: Any) -> list[Any]:
    if not isinstance(part, dict) or _is_entry(part) or GARBLED_KEY in part:
        return [part]
    return [{"key": key, "value": value} for key, value in part.items()]
