"""What every field type offers.

A cell is a tuple of claims whatever its field: empty when there is no value, and longer than one
only in a `many` field. Labels are cells too, with no quotes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple


class UnreadableError(ValueError):
    """A value has no reading. The message is a plain clause, fit for a user or a model."""


class AmbiguousError(UnreadableError):
    """A value has two readings. `option` names the field option that would settle it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


class Claim(NamedTuple):
    """One value, and where its giver says it stands."""

    value: Any  # hashable and already scaled; in an object field, a dict of name to Claims
    quote: str | None = None
    line: int | None = None
    scale: Decimal | None = None


Claims = tuple[Claim, ...]


class Pair(NamedTuple):
    """A leaf of a label beside the leaf of an answer that it was matched with."""

    path: str  # "total", "tags" or "lines[2].amount"
    field: Field
    expected: Claim | None
    answered: Claim | None
    same: bool


@dataclass(frozen=True)
class Field:
    type: ClassVar[str]

    name: str
    description: str = ""
    many: bool = False
    critical: bool = False
    absent: tuple[str, ...] = ()  # further words that mean "no value"

    def read(self, raw: Any) -> Claims:
        """Read JSON or cell text, with or without evidence wrappers, or raise UnreadableError."""
        raise NotImplementedError

    def settled_by(self, column: Sequence[Any]) -> tuple[Field, list[str]]:
        """This field with the options that a file's own values prove, and notices about it."""
        raise NotImplementedError

    def canonical(self, claims: Claims) -> Any:
        """The plain JSON form that records and reports hold. No value is None, or [] if `many`."""
        raise NotImplementedError

    def restate(self, claims: Claims) -> Any:
        """Exact JSON that `read` turns back into these claims under any options."""
        raise NotImplementedError

    def show(self, claims: Claims) -> str:
        """Text for a person or a spreadsheet cell, which `read` accepts. No value is ""."""
        raise NotImplementedError

    def key(self, claims: Claims) -> Any:
        """A hashable form in which cells that agree are equal, whatever their order."""
        raise NotImplementedError

    def pair(self, expected: Claims, answered: Claims) -> list[Pair]:
        """Every leaf of both sides, matched so that as many as possible are the same."""
        raise NotImplementedError

    def leaves(self, claims: Claims) -> Iterator[tuple[str, Field, Claim]]:
        """Each leaf with its path and its own field."""
        raise NotImplementedError

    def find(self, value: Any, text: str) -> Iterator[tuple[int, int]]:
        """The spans of the text that state one leaf value, in any spelling."""
        raise NotImplementedError

    def schema(self, evidence: bool = False) -> Mapping[str, Any]:
        """The JSON Schema of an answer. Matching rules never show in it."""
        raise NotImplementedError

    def spec(self) -> dict[str, Any]:
        """This field's entry in a task file, without options left at their defaults."""
        raise NotImplementedError
