"""What every field type offers.

A cell is a tuple of claims whatever its field: empty when there is no value, and longer than one
only in a `many` field. Labels are cells too, with no quotes.

`Field` reads, writes, compares and finds whole cells. A type overrides the methods for one value:
always `read_value` and `scan`, and others where the defaults for a string do not fit.
"""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import quoted
from extraction_bench.fields.confidence import read_confidence
from extraction_bench.fields.matching import Match, match_in_order, match_items
from extraction_bench.fields.raw import (
    GARBLED_KEY,
    WRAPPER_KEYS,
    AmbiguousError,
    UnreadableError,
    embedded,
    inner_citation,
    looks_embedded,
    members,
)

__all__ = ["AmbiguousError", "Claim", "Claims", "Field", "Pair", "UnreadableError"]

if TYPE_CHECKING:
    from extraction_bench.fields.evidence import Grounding

ABSENT_WORDS = ("", "null", "none", "n/a")
ROW = "row"  # what paths call the items of a list of lists
QUOTE_WIDTH = 280  # characters
_LINE = re.compile(r"(-?\d{1,9})(?:\.0+)?")  # a data frame writes 2 as 2.0
_ITEM = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\](?=\.|$)')
_SEPARATORS = re.compile(r"[;|\r\n]")
# Enough of the document on either side of a quote to see what the quote cuts through.
_CONTEXT = 120
_NO_FIELDS: Mapping[str, Field] = MappingProxyType({})
_NO_VALUES: tuple[str, ...] = ()


class Claim(NamedTuple):
    """One value, with the quote, line and scale that the answer cites for it."""

    value: Any  # hashable and already scaled; in an object field, a dict of name to Claims
    quote: str | None = None
    line: int | None = None
    scale: Decimal | None = None
    status: Grounding | None = None  # set by `cited_pairs` for matching, and never stored
    confidence: Decimal | None = None  # the extractor's own, on any scale
    gap: int = 0  # in an ordered list, the empty places just before it


Claims = tuple[Claim, ...]
Cited = Mapping[str, Any]  # the raw quote, line and scale that wrappers have given so far
Span = tuple[int, int]
Write = Callable[["Field", Claim], Any]  # gives a leaf as JSON
# Called with the path, raw value and error of each unreadable part. Returns claims in its place.
Lost = Callable[[str, Any, UnreadableError], Claims]


class Verbatim(NamedTuple):
    """A claim's value that `restate` writes back as it was given."""

    raw: Any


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


def item_step(place: int | str) -> str:
    """An item in a path: [2] in a list, or ["state"] in a map."""
    return f"[{place}]" if isinstance(place, int) else f"[{json.dumps(place, ensure_ascii=False)}]"


def without_indexes(path: str) -> str:
    """`lines[2].amount` becomes `lines.amount`, as `field_paths` has it."""
    return _ITEM.sub("", path)


def field_paths(fields: Mapping[str, Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every field by its dotted path, each before those inside it."""
    for name, field in fields.items():
        yield prefix + name, field
        yield from field_paths(field.fields, f"{prefix}{name}.")


def map_fields(
    fields: Mapping[str, Field], change: Callable[[str, Field], Field], prefix: str = ""
) -> dict[str, Field]:
    """The fields with `change(path, field)` in place of each, at any depth."""
    changed = {}
    for name, field in fields.items():
        if field.fields:
            inner: Any = {"fields": map_fields(field.fields, change, f"{prefix}{name}.")}
            field = dataclasses.replace(field, **inner)
        changed[name] = change(prefix + name, field)
    return changed


@dataclass(frozen=True)
class Field:
    type: ClassVar[str]
    # Keys that mark a JSON object as a value of this type, and so not an evidence wrapper.
    value_keys: ClassVar[frozenset[str]] = frozenset()

    # What callers ask about a type, in place of testing its class or name.
    free_text: ClassVar[bool] = False  # any string is a value, so a comma does not prove a list
    prose: ClassVar[bool] = False  # any wording, which may include "true" or "12%"
    is_name: ClassVar[bool] = False  # of a person or a company, so it may be abbreviated
    is_date: ClassVar[bool] = False  # a spreadsheet may save it as a day number
    is_money: ClassVar[bool] = False  # shown with thousands separators and two decimals
    verbatim: ClassVar[bool] = False  # every character counts, so rounding destroys it
    takes_scale: ClassVar[bool] = False  # may be printed in thousands or millions
    json_object: ClassVar[bool] = False  # a model gives one value as a JSON object
    json_array: ClassVar[bool] = False  # one value may be a JSON array
    keyed: ClassVar[bool] = False  # its items are told apart by keys, as a map's are
    member: ClassVar[str] = ""  # the name in paths of the field under "of"
    shape: ClassVar[str] = ""  # what a prompt calls it, if not its type
    judgement: ClassVar[bool] = False  # may be right though the document never prints it
    categorical: ClassVar[bool] = False  # one of a few classes, so it gets a confusion table
    context_words: ClassVar[int] = 3  # on either side of a quote, that can change what it states
    searchable: ClassVar[bool] = True  # finding the value anywhere in a document supports it

    @property
    def of(self) -> Field | None:
        """The field of a map's values or of a table's rows."""
        return None

    # Not annotated, so they are dataclass fields (and options) only in types that redeclare them.
    fields = _NO_FIELDS  # the fields inside this one
    values = _NO_VALUES  # the allowed values, if the type lists them

    name: str
    description: str = ""
    many: bool = False
    critical: bool = False
    absent: tuple[str, ...] = ()  # further words that mean "no value"
    separator: str | None = None
    evidence: bool = True  # False if the value needs no quote, even in a task with evidence
    quote_width: int = QUOTE_WIDTH
    ordered: bool = False  # items are compared in their order
    scored: bool = True  # if not, it is asked for and kept, but has no leaves

    def read(self, raw: Any, lost: Lost | None = None) -> Claims:
        """Read JSON or cell text, with or without evidence wrappers, or raise UnreadableError.

        With `lost`, an unreadable item or member is passed to it, and the rest is read.
        """
        if isinstance(raw, str):
            if not self.many and raw[:1] != "{":
                return self._read_plain(raw)
            raw = self.from_cell(raw)
        return self.read_answer(raw, None, lost)

    def read_answer(self, raw: Any, cited: Cited | None = None, lost: Lost | None = None) -> Claims:
        """As `read`, for an extractor's JSON, where no convention splits a string into a list."""
        if raw is None:
            return ()
        if not (self.many or cited or isinstance(raw, (dict, list))):
            return self._read_plain(raw)
        plain = self.many and not (cited or lost or self.ordered)
        if plain and type(raw) is list and {*map(type, raw)} == {str}:
            return tuple([claim for item in raw for claim in self._read_plain(item)])
        return self._read_items(raw, cited, lost)

    def _read_items(self, raw: Any, cited: Cited | None, lost: Lost | None) -> Claims:
        claims: list[Claim] = []
        gap = 0
        for index, (item, its_cited) in enumerate(self._items(raw, cited, self.many)):
            path = self.item_path(index)
            try:
                if isinstance(item, dict) and GARBLED_KEY in item:
                    raise UnreadableError(str(item[GARBLED_KEY]))
                found = () if item is None else self._read_item(item, its_cited, path, lost)
            except UnreadableError as error:
                if not (lost and self.many):
                    raise
                found = lost(path, item, error)
            claims += [found[0]._replace(gap=gap)] if found and gap and self.ordered else found
            gap = 0 if found else gap + 1
        return tuple(claims)

    def _read_item(self, raw: Any, cited: Cited | None, path: str, lost: Lost | None) -> Claims:
        claim = self.read_claim(raw, cited)
        return () if claim is None else (claim,)

    def read_value(self, raw: Any) -> Any:
        """One value that is neither absent nor wrapped. None if it turns out to be empty."""
        raise NotImplementedError

    def read_claim(self, raw: Any, cited: Cited | None) -> Claim | None:
        value = self.read_value(raw)
        if value is None:
            return None
        if not cited:
            return Claim(value)
        # With a malformed citation the value is still read, but is not grounded.
        quote, line = cited.get("quote"), cited.get("line")
        quote = str(quote) if type(quote) in (str, int, Decimal) else ""
        number = (
            _LINE.fullmatch(str(line)) if isinstance(line, (str, int, float, Decimal)) else None
        )
        return Claim(
            value,
            quote if quote.strip() else None,
            int(number[1]) if number else None,
            confidence=read_confidence(cited.get("confidence")),
        )

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """The members of an evidence wrapper, or None if this object is not one."""
        if not self.value_keys.isdisjoint(raw):
            return None
        parts = members(raw, WRAPPER_KEYS)
        if "confidence" in parts and "value" not in parts:  # as OCR services write it
            key = next((key for key in ("text", "content") if key in raw), None)
            parts = {**parts, "value": raw[key]} if key else parts
        misspelt_key = len(parts) < len(raw) and members(raw, self.value_keys)
        return parts if "value" in parts and not misspelt_key else None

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
                cell = self.from_cell(raw) if isinstance(raw, str) else raw
                items = self._items(cell, None, self.many)
                yield from (item for item, _ in items if item is not None)
            except UnreadableError:
                continue  # `read` reports it

    def _read_plain(self, raw: Any) -> Claims:
        value = None if isinstance(raw, str) and self.is_absent(raw) else self.read_value(raw)
        return () if value is None else (Claim(value),)

    def from_cell(self, text: str) -> Any:
        """The raw value that a cell's text stands for: a wrapper, a list's items or the text."""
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
        """Each item with its citation. An absent one is None, so the others keep their places."""
        if many and isinstance(raw, str):
            raw = self._list_in(raw, bare=True)
        if isinstance(raw, dict) and (parts := self.wrapper(raw)):
            raw, cited = parts["value"], inner_citation(cited, parts)
            if many and isinstance(raw, str):
                raw = self._list_in(raw, bare=False)
        if isinstance(raw, (list, tuple)) and (many or (len(raw) == 1 and not self.json_array)):
            return [item for member in raw for item in self._items(member, cited, many=False)]
        return [(None if isinstance(raw, str) and self.is_absent(raw) else raw, cited)]

    def item_path(self, place: int | str) -> str:
        return self.name + item_step(place) if self.many else self.name

    def places(self, claims: Claims) -> Sequence[int | str]:
        """Each item's index, or its key in a map."""
        if not self.ordered:
            return range(len(claims))
        return [end - 1 for end in accumulate(claim.gap + 1 for claim in claims)]

    def place_key(self, place: int | str) -> int | str:
        """An index or a map key, normalised so that two spellings of it are equal."""
        return place

    def change_raw(self, raw: Any, change: Callable[[Field, Any], Any]) -> Any:
        """Apply `change` to each raw value of a map, or each raw row of a table."""
        return raw

    def _list_in(self, text: str, bare: bool) -> Any:
        """A string given in place of a list: the JSON in it, or else a single item."""
        inner = None if self.is_absent(text) else embedded(text)
        if inner is not None:
            return inner
        if looks_embedded(text):
            raise UnreadableError(f"{quoted(text)} starts like JSON but is not valid JSON")
        if bare and (_SEPARATORS.search(text.strip()) or (self.free_text and "," in text)):
            raise UnreadableError(f"{quoted(text)} may be one item or several: give a JSON list")
        return text

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        """This field with the options inferred from a file's column, and notices about them.

        `comma` is a number from any column that shows the file to have decimal commas.
        """
        return self, []

    def raw_numbers(self, column: Sequence[Any]) -> Iterable[Any]:
        """The unread values of a column that should be numbers, at any depth."""
        return ()

    def for_document(self, text: str) -> Field:
        """This field with the options inferred from a document, such as its decimal mark."""
        return self

    def canonical(self, claims: Claims) -> Any:
        """The plain JSON form that records and reports hold. No value is None, or [] if `many`."""
        return self.shaped(claims, _canonical)

    def restate(self, claims: Claims) -> Any:
        """Exact JSON that `read` turns back into these claims under any options."""
        return self.shaped(claims, _restated, asked=True)

    def shaped(self, claims: Claims, write: Write, asked: bool = False) -> Any:
        """A cell as JSON, as people write it or, if `asked`, in the shape of its schema."""
        items: list[Any] = []
        for claim in claims:
            items += [None] * claim.gap
            unread = isinstance(claim.value, Verbatim)
            items.append(claim.value.raw if unread else self._shaped_item(claim, write, asked))
        return items if self.many else items[0] if items else None

    def _shaped_item(self, claim: Claim, write: Write, asked: bool) -> Any:
        return write(self, claim)

    def show(self, claims: Claims) -> str:
        """Text for a person or a spreadsheet cell, which `read` accepts. No value is ""."""
        items = [self.show_value(claim.value) for claim in claims]
        text = (self.separator or "; ").join(items)
        if self.many and items:
            places = self.shaped(claims, lambda leaf, claim: leaf.show_value(claim.value))
            if text[:1] in "[{" or self._split(text) != places:
                return exact_json.dumps(places)
        return text

    def key(self, claims: Claims) -> Any:
        """A hashable form in which cells that agree are equal, in any order unless `ordered`.

        It leaves out tolerances and currencies, which only `pair` takes into account.
        """
        if not self.scored:
            return ()
        if self.ordered:
            return tuple([f"{claim.gap} {self.value_key(claim.value)}" for claim in claims])
        if len(claims) == 1:
            return (self.value_key(claims[0].value),)
        return tuple(sorted([self.value_key(claim.value) for claim in claims]))

    def pair(self, expected: Claims, answered: Claims) -> list[Pair]:
        """Every leaf of both sides, matched so that as many as possible are the same."""
        if not self.scored:
            return []
        if len(expected) == 1 == len(answered) and not self.ordered:
            a, b = expected[0], answered[0]
            return [Pair(self.name, self, a, b, self.same(a.value, b.value))]
        pairs = []
        for path, left, right in self._paired_items(expected, answered):
            same = left is not None and right is not None and self.same(left.value, right.value)
            pairs.append(Pair(path if self.ordered else self.name, self, left, right, same))
        return pairs

    def _paired_items(
        self, expected: Claims, answered: Claims
    ) -> Iterator[tuple[str, Claim | None, Claim | None]]:
        """An index in a path is the label's, or the answer's if the label has no such item."""
        ours, theirs = self.places(expected), self.places(answered)
        for i, j in self.matches(expected, answered):
            path = self.item_path(theirs[j or 0] if i is None else ours[i])
            yield path, None if i is None else expected[i], None if j is None else answered[j]

    def matches(self, expected: Claims, answered: Claims) -> list[Match]:
        if not self.ordered:
            return match_items(self, expected, answered)
        left, right = ({p: n for n, p in enumerate(self.places(c))} for c in (expected, answered))
        # A cell of a table is known by its column alone.
        if self.name != ROW and (self.fields or self.prose):
            shifted = match_in_order(self, expected, answered)
            if shifted is not None:
                return shifted
        return [(left.get(place), right.get(place)) for place in sorted({*left, *right})]

    def leaves(self, claims: Claims) -> Iterator[tuple[str, Field, Claim]]:
        """Each scored leaf with its path and its own field."""
        for place, claim in zip(self.places(claims), claims) if self.scored else ():
            yield self.item_path(place) if self.ordered else self.name, self, claim

    def find(self, value: Any, text: str) -> Iterator[Span]:
        """The spans of the text that state one leaf value, in any spelling."""
        return self.for_document(text).scan(value, text)

    def stated_within(self, claim: Claim, text: str, span: Span) -> Span | None:
        """Where a span of the text states a leaf's whole value, if it does."""
        start, end = span
        before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        words = self.context_words
        left, right = before.rsplit(None, words), after.split(None, words)
        offset = start - len(before) + (len(left[0]) if len(left) > words else 0)
        stop = end + len(after) - (len(right[-1]) if len(right) > words else 0)
        for first, last in self.scan(claim.value, text[offset:stop]):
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

    def likeness(self, a: Any, b: Any) -> float:
        """From 0 to 1, how likely a judge is to find two values the same."""
        return 0

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        """Whether `same` agrees with comparing `value_key`, for these claims."""
        return True

    def sort_key(self, claim: Claim) -> str:
        """A key that sorts claims by content, so that their position never breaks a tie."""
        return repr(claim)

    def index(self, values: Sequence[tuple[int, Any]]) -> Callable[[Any], Iterable[int]]:
        """A lookup from a value to the numbers of the equal ones among (number, value) pairs."""
        by_key: dict[str, list[int]] = {}
        for number, value in values:
            by_key.setdefault(self.value_key(value), []).append(number)
        return lambda value: by_key.get(self.value_key(value), ())

    def restate_claim(self, claim: Claim) -> Any:
        value = self.restate_value(claim.value)
        parts = {key: getattr(claim, key) for key in ("quote", "line", "scale", "confidence")}
        cited = {key: part for key, part in parts.items() if part is not None}
        return {"value": value, **cited} if cited else value

    def cited_schema(self) -> dict[str, Any]:
        quote = {"type": "string", "description": "A short verbatim passage that states the value."}
        if self.quote_width != QUOTE_WIDTH:
            quote["description"] += f" For this field the limit is {self.quote_width} characters."
        return object_schema({"value": self.value_schema(), "quote": quote})


def _canonical(leaf: Field, claim: Claim) -> Any:
    return leaf.canonical_value(claim.value)


def _restated(leaf: Field, claim: Claim) -> Any:
    return leaf.restate_claim(claim)
