"""What every field type offers.

A cell is a tuple of claims whatever its field: empty when there is no value, and longer than one
only in a `many` field. Labels are cells too, with no quotes.

This class handles cells: lists, absence and evidence. A type supplies the methods for one value,
from `read_value` down.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from extraction_bench import exact_json
from extraction_bench.values.matching import match_items
from extraction_bench.values.raw import (
    WRAPPER_KEYS,
    AmbiguousError,
    UnreadableError,
    embedded,
    inner_citation,
    looks_embedded,
    members,
    quoted,
)

__all__ = ["AmbiguousError", "Claim", "Claims", "Field", "Pair", "UnreadableError"]

ABSENT_WORDS = ("", "null", "none", "n/a")
_SEPARATORS = re.compile(r"[;|\r\n]")
# Enough of the document on either side of a quote to see what the quote cuts through.
_CONTEXT = 120


class Claim(NamedTuple):
    """One value, and where its giver says it stands."""

    value: Any  # hashable and already scaled; in an object field, a dict of name to Claims
    quote: str | None = None
    line: int | None = None
    scale: Decimal | None = None


Claims = tuple[Claim, ...]
Cited = Mapping[str, Any]  # the raw quote, line and scale that wrappers have given so far
Span = tuple[int, int]


class Pair(NamedTuple):
    """A leaf of a label beside the leaf of an answer that it was matched with."""

    path: str  # "total", "tags" or "lines[2].amount"
    field: Field
    expected: Claim | None
    answered: Claim | None
    same: bool


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """A closed object with every member required, as strict decoding demands."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Field:
    type: ClassVar[str]
    # Members that make an object a value of this type, and so not an evidence wrapper.
    own_keys: ClassVar[frozenset[str]] = frozenset()
    # Whether any string reads as a value, so that nothing tells one item from a list of them.
    free_text: ClassVar[bool] = False

    name: str
    description: str = ""
    many: bool = False
    critical: bool = False
    absent: tuple[str, ...] = ()  # further words that mean "no value"
    separator: str | None = None

    def read(self, raw: Any) -> Claims:
        """Read JSON or cell text, with or without evidence wrappers, or raise UnreadableError."""
        if isinstance(raw, str):
            if not self.many and raw[:1] != "{":
                return self._read_plain(raw)
            raw = self._cell(raw)
        return self.read_answer(raw)

    def read_answer(self, raw: Any, cited: Cited | None = None) -> Claims:
        """As `read`, for an extractor's JSON, where no convention splits a string into a list."""
        if raw is None:
            return ()
        if not (self.many or cited or isinstance(raw, dict)):
            return self._read_plain(raw)
        if self.many and not cited and type(raw) is list and {*map(type, raw)} == {str}:
            return tuple([claim for item in raw for claim in self._read_plain(item)])
        items = self._items(raw, cited, self.many)
        claims = [self.read_claim(item, its_cited) for item, its_cited in items]
        return tuple([claim for claim in claims if claim is not None])

    def settled_by(self, column: Sequence[Any]) -> tuple[Field, list[str]]:
        """This field with the options that a file's own values prove, and notices about it."""
        return self, []

    def settled_by_document(self, text: str) -> Field:
        """This field with the options that a document's own spelling proves."""
        return self

    def canonical(self, claims: Claims) -> Any:
        """The plain JSON form that records and reports hold. No value is None, or [] if `many`."""
        if self.many:
            return [self.canonical_value(claim.value) for claim in claims]
        return self.canonical_value(claims[0].value) if claims else None

    def restate(self, claims: Claims) -> Any:
        """Exact JSON that `read` turns back into these claims under any options."""
        if self.many:
            return [self.restate_claim(claim) for claim in claims]
        return self.restate_claim(claims[0]) if claims else None

    def show(self, claims: Claims) -> str:
        """Text for a person or a spreadsheet cell, which `read` accepts. No value is ""."""
        items = [self.show_value(claim.value) for claim in claims]
        text = (self.separator or "; ").join(items)
        if self.many and items and (text[:1] in "[{" or self._split(text) != items):
            return exact_json.dumps(items)
        return text

    def key(self, claims: Claims) -> Any:
        """A hashable form in which cells that agree are equal, whatever their order.

        It leaves out tolerances and currencies, which only `pair` can weigh.
        """
        if len(claims) == 1:
            return (self.value_key(claims[0].value),)
        return tuple(sorted([self.value_key(claim.value) for claim in claims]))

    def pair(self, expected: Claims, answered: Claims) -> list[Pair]:
        """Every leaf of both sides, matched so that as many as possible are the same."""
        if len(expected) == 1 == len(answered):
            a, b = expected[0], answered[0]
            return [Pair(self.name, self, a, b, self.same(a.value, b.value))]
        pairs = []
        for i, j in match_items(self, expected, answered):
            left = None if i is None else expected[i]
            right = None if j is None else answered[j]
            same = left is not None and right is not None and self.same(left.value, right.value)
            pairs.append(Pair(self.name, self, left, right, same))
        return pairs

    def leaves(self, claims: Claims) -> Iterator[tuple[str, Field, Claim]]:
        """Each leaf with its path and its own field."""
        for claim in claims:
            yield self.name, self, claim

    def find(self, value: Any, text: str) -> Iterator[Span]:
        """The spans of the text that state one leaf value, in any spelling."""
        return self.settled_by_document(text).scan(value, text)

    def stated_within(self, claim: Claim, text: str, span: Span) -> Span | None:
        """Where a span of the text states a leaf's whole value, if it does."""
        start, end = span
        offset = max(0, start - _CONTEXT)
        for first, last in self.scan(claim.value, text[offset : end + _CONTEXT]):
            if start <= first + offset and last + offset <= end:
                return first + offset, last + offset
        return None

    def schema(self, evidence: bool = False) -> Mapping[str, Any]:
        """The JSON Schema of an answer. Matching rules never show in it."""
        item = self.cited_schema() if evidence else self.value_schema()
        shape = (
            {"type": "array", "items": item} if self.many else {"anyOf": [item, {"type": "null"}]}
        )
        return {**shape, "description": self.description} if self.description else shape

    def spec(self) -> dict[str, Any]:
        """This field's entry in a task file, without options left at their defaults."""
        spec: dict[str, Any] = {"type": self.type}
        for option in dataclasses.fields(self):
            value = getattr(self, option.name)
            if option.name != "name" and value != option.default:
                plain = str(value) if isinstance(value, Decimal) else value
                spec[option.name] = list(plain) if isinstance(plain, tuple) else plain
        return spec

    def read_value(self, raw: Any) -> Any:
        """One value that is neither absent nor wrapped. None if it turns out to be empty."""
        raise NotImplementedError

    def canonical_value(self, value: Any) -> Any:
        return value

    def restate_value(self, value: Any) -> Any:
        return self.canonical_value(value)

    def show_value(self, value: Any) -> str:
        return str(self.canonical_value(value))

    def value_key(self, value: Any) -> str:
        return str(value)

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string"}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        """As `find`, under this field's options alone."""
        raise NotImplementedError

    def same(self, a: Any, b: Any) -> bool:
        return bool(a == b) or self.value_key(a) == self.value_key(b)

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        """Whether, among these claims, being the same is just having equal keys."""
        return True

    def fingerprint(self, claim: Claim) -> str:
        """Orders claims by all that they say, so that ties never fall by position."""
        return repr(claim)

    def weigher(self, columns: Sequence[Claim]) -> Callable[[Claim], list[int]]:
        """A function from a claim to the number of leaves it shares with each of these."""
        agreeing = self.index(list(enumerate(claim.value for claim in columns)))

        def weigh(row: Claim) -> list[int]:
            found = set(agreeing(row.value))
            return [column in found for column in range(len(columns))]

        return weigh

    def index(self, values: Sequence[tuple[int, Any]]) -> Callable[[Any], Iterable[int]]:
        """A function from a value to the numbers of those among these that are the same as it."""
        by_key: dict[str, list[int]] = {}
        for number, value in values:
            by_key.setdefault(self.value_key(value), []).append(number)
        return lambda value: by_key.get(self.value_key(value), ())

    def read_claim(self, raw: Any, cited: Cited | None) -> Claim | None:
        value = self.read_value(raw)
        if value is None:
            return None
        if not cited:
            return Claim(value)
        # A malformed citation costs the value its grounding, not its reading.
        quote, line = cited.get("quote"), cited.get("line")
        quote = str(quote) if type(quote) in (str, int, Decimal) else ""
        is_line = type(line) is int or (
            isinstance(line, str) and line.isdecimal() and len(line) < 10
        )
        return Claim(value, quote if quote.strip() else None, int(line or 0) if is_line else None)

    def restate_claim(self, claim: Claim) -> Any:
        value = self.restate_value(claim.value)
        cited = {key: part for key, part in zip(Claim._fields[1:], claim[1:]) if part is not None}
        return {"value": value, **cited} if cited else value

    def cited_schema(self) -> dict[str, Any]:
        quote = {"type": "string", "description": "A short verbatim passage that states the value."}
        return object_schema({"value": self.value_schema(), "quote": quote})

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """The members of an evidence wrapper, or None if this object is not one."""
        if not self.own_keys.isdisjoint(raw):
            return None
        parts = members(raw, WRAPPER_KEYS)
        misspelt_own = len(parts) < len(raw) and members(raw, self.own_keys)
        return parts if "value" in parts and not misspelt_own else None

    def is_absent(self, text: str) -> bool:
        return text.strip().lower() in self.absent_words

    @cached_property
    def absent_words(self) -> frozenset[str]:
        return frozenset(word.strip().lower() for word in (*ABSENT_WORDS, *self.absent))

    def raw_values(self, column: Iterable[Any]) -> Iterator[Any]:
        """The unread values of a column, out of their lists and wrappers."""
        for raw in column:
            if not self.many and isinstance(raw, str) and "{" not in raw:
                if not self.is_absent(raw):
                    yield raw
                continue
            try:
                cell = self._cell(raw) if isinstance(raw, str) else raw
                yield from (item for item, _ in self._items(cell, None, self.many))
            except UnreadableError:
                continue  # `read` reports it

    def _read_plain(self, raw: Any) -> Claims:
        value = None if isinstance(raw, str) and self.is_absent(raw) else self.read_value(raw)
        return () if value is None else (Claim(value),)

    def _cell(self, text: str) -> Any:
        inner = embedded(text)
        if isinstance(inner, dict) and self.wrapper(inner) and len(inner) > 1:
            return inner
        if not self.many or looks_embedded(text) or self.is_absent(text):
            return text
        return self._split(text) if inner is None else inner

    def _split(self, text: str) -> list[str]:
        parts = text.split(self.separator) if self.separator else _SEPARATORS.split(text)
        return [part.strip() for part in parts]

    def _items(self, raw: Any, cited: Cited | None, many: bool) -> list[tuple[Any, Cited | None]]:
        if many and isinstance(raw, str):
            raw = self._list_in(raw, bare=True)
        if isinstance(raw, dict) and (parts := self.wrapper(raw)):
            raw, cited = parts["value"], inner_citation(cited, parts)
            if many and isinstance(raw, str):
                raw = self._list_in(raw, bare=False)
        if many and isinstance(raw, (list, tuple)):
            return [item for member in raw for item in self._items(member, cited, many=False)]
        if raw is None or (isinstance(raw, str) and self.is_absent(raw)):
            return []
        return [(raw, cited)]

    def _list_in(self, text: str, bare: bool) -> Any:
        """What a string means where a list is due: the JSON it spells, or else a single item."""
        inner = None if self.is_absent(text) else embedded(text)
        if inner is not None:
            return inner
        if looks_embedded(text):
            raise UnreadableError(f"{quoted(text)} starts like JSON but is not valid JSON")
        if bare and (_SEPARATORS.search(text.strip()) or (self.free_text and "," in text)):
            raise UnreadableError(f"{quoted(text)} may be one item or several: give a JSON list")
        return text
