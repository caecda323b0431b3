"""What every field type offers.

A cell is a tuple of claims whatever its field: empty when there is no value, and longer than one
only in a `many` field. Labels are cells too, with no quotes.

This class writes, compares and finds cells, and its base reads them. A type supplies the methods
for one value: `read_value`, and those from `canonical_value` down.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from extraction_bench import exact_json
from extraction_bench.fields.matching import match_items
from extraction_bench.fields.raw import AmbiguousError, UnreadableError
from extraction_bench.fields.reading import CellReader, Claim, Claims

__all__ = ["AmbiguousError", "Claim", "Claims", "Field", "Pair", "UnreadableError"]

# Enough of the document on either side of a quote to see what the quote cuts through.
_CONTEXT = 120
_NO_FIELDS: Mapping[str, Field] = MappingProxyType({})
_NO_VALUES: tuple[str, ...] = ()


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


def field_paths(fields: Mapping[str, Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every field by its dotted path, each before those inside it."""
    for name, field in fields.items():
        yield prefix + name, field
        yield from field_paths(field.fields, f"{prefix}{name}.")


@dataclass(frozen=True)
class Field(CellReader):
    # What callers ask about a type, in place of testing its class or name.
    prose: ClassVar[bool] = False  # any wording, which may include "true" or "12%"
    is_name: ClassVar[bool] = False  # of a person or a company, so it may be abbreviated
    is_date: ClassVar[bool] = False  # a spreadsheet may save it as a day number
    is_money: ClassVar[bool] = False  # shown with thousands separators and two decimals
    verbatim: ClassVar[bool] = False  # every character counts, so rounding destroys it
    takes_scale: ClassVar[bool] = False  # may be printed in thousands or millions
    json_object: ClassVar[bool] = False  # a model gives one value as a JSON object
    judgement: ClassVar[bool] = False  # may be right though the document never prints it
    searchable: ClassVar[bool] = True  # finding the value anywhere in a document supports it

    # Without annotations, these are options only in the types that declare them again.
    fields = _NO_FIELDS  # the fields inside this one
    values = _NO_VALUES  # the allowed values, if the type lists them

    def settled_by(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        """This field with the options that a file's own values prove, and notices about it.

        `comma` is a number from any column that shows the file to have decimal commas.
        """
        return self, []

    def raw_numbers(self, column: Sequence[Any]) -> Iterable[Any]:
        """The unread values of a column that are due to be numbers, at any depth."""
        return ()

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

    def could_state(self, claim: Claim, quote: str) -> bool:
        """Whether a quote may state a leaf's value, judged without the document around it."""
        return bool(self.stated_within(claim, quote, (0, len(quote))))

    def find_scaled(self, value: Any, text: str, scale: int) -> Iterator[Span]:
        """As `find`, for a number that is printed in units of `scale`, such as thousands."""
        return iter(())

    def find_digits(self, value: Any, text: str) -> Iterator[Span]:
        """The spans that print a number's digits, whatever their sign, unit or decimal mark."""
        return iter(())

    def locale_variants(self) -> list[Field]:
        """This field with each setting under which a spreadsheet may have saved its values."""
        return []

    def without_descriptions(self) -> Field:
        return dataclasses.replace(self, description="")

    def made_up(self, n: int) -> Any:
        """The nth of some raw values that no document is likely to hold, for the controls."""
        return f"Invented-{n}"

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

    def restate_claim(self, claim: Claim) -> Any:
        value = self.restate_value(claim.value)
        parts = {"quote": claim.quote, "line": claim.line, "scale": claim.scale}
        cited = {key: part for key, part in parts.items() if part is not None}
        return {"value": value, **cited} if cited else value

    def cited_schema(self) -> dict[str, Any]:
        quote = {"type": "string", "description": "A short verbatim passage that states the value."}
        return object_schema({"value": self.value_schema(), "quote": quote})
