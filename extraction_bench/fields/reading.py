"""From raw JSON or a cell's text to claims: lists, absence and evidence, whatever the type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from extraction_bench.fields.raw import (
    WRAPPER_KEYS,
    UnreadableError,
    embedded,
    inner_citation,
    looks_embedded,
    members,
    quoted,
)

if TYPE_CHECKING:
    from extraction_bench.fields.evidence import Grounding

ABSENT_WORDS = ("", "null", "none", "n/a")
_LINE = re.compile(r"(-?\d{1,9})(?:\.0+)?")  # a data frame writes 2 as 2.0
_SEPARATORS = re.compile(r"[;|\r\n]")


class Claim(NamedTuple):
    """One value, with the quote, line and scale that the answer cites for it."""

    value: Any  # hashable and already scaled; in an object field, a dict of name to Claims
    quote: str | None = None
    line: int | None = None
    scale: Decimal | None = None
    status: Grounding | None = None  # set by `cited_pairs` for matching, and never stored


Claims = tuple[Claim, ...]
Cited = Mapping[str, Any]  # the raw quote, line and scale that wrappers have given so far


@dataclass(frozen=True)
class CellReader:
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

    def read_value(self, raw: Any) -> Any:
        """One value that is neither absent nor wrapped. None if it turns out to be empty."""
        raise NotImplementedError

    def read_claim(self, raw: Any, cited: Cited | None) -> Claim | None:
        value = self.read_value(raw)
        if value is None:
            return None
        if not cited:
            return Claim(value)
        # A malformed citation costs the value its grounding, not its reading.
        quote, line = cited.get("quote"), cited.get("line")
        quote = str(quote) if type(quote) in (str, int, Decimal) else ""
        number = (
            _LINE.fullmatch(str(line)) if isinstance(line, (str, int, float, Decimal)) else None
        )
        return Claim(value, quote if quote.strip() else None, int(number[1]) if number else None)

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
