"""Find the JSON objects in a model's reply, mending only syntax that has one reading.

Invariants: valid JSON reads as it does anywhere else; what has no reading, or two, becomes a
`Broken` in its place; and the parser moves forward, so its time is linear in the reply.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench.extractors.model.json_tokens import (
    CUT,
    GARBLED,
    KEY,
    LEFT_OUT,
    QUOTES,
    THINK_END,
    THINK_START,
    Broken,
    number,
    read_bare,
    read_key,
    read_string,
)

MAX_DEPTH = 64
TOO_DEEP = Broken(f"the JSON is nested more than {MAX_DEPTH} levels deep")
_MAX_OBJECTS = 5000  # side by side in one reply
REPEATED = Broken("it was given more than once, with different values")

_BLANK = re.compile(r"(?:[\s\u200b\ufeff]+|//[^\n]*|/\*.*?(?:\*/|\Z)|#\s[^\n]*|/\Z)*", re.DOTALL)
_ELLIPSIS = re.compile(r"\.\.\.+|…")
_CUT_KEY = re.compile(r"""(?:"(?:[^"\\]|\\.)*["\\]?|'[^']*'?|“[^“”]*”?|[^\W\d][\w-]*)\s*\Z""")
_STOP = re.compile(rf"\Z|```|{THINK_START}|{THINK_END}")
_IN_JUNK = re.compile(rf"{_STOP.pattern}|[\[\]{{}}]|,(?=\s*{KEY})")
# A member outside any object is matched only so that objects inside it are not taken as answers.
_IN_PROSE = re.compile(
    rf"(?P<think>{THINK_START})|(?P<thought>{THINK_END})"
    rf"|(?P<object>(?=\{{[\s\u200b\ufeff]*(?:[{QUOTES}}}]|/[/*]|#\s|{KEY})))"
    rf"|(?P<stray>(?:^|,)[ \t]*(?=[{QUOTES}]){KEY}\s*(?=[\[{{]))",
    re.MULTILINE,
)
_MORE_MEMBERS = re.compile(rf"\s*,\s*(?=[{QUOTES}]){KEY}")
_THINK_END = re.compile(THINK_END)


class ReplyTooLargeError(ValueError):
    """The reply is deeper or larger than any answer is."""


class Unfinished(dict[str, Any]):
    """An object that may have had more members. `why` says what became of them."""

    why = CUT


class FoundObject(NamedTuple):
    value: Any
    valid: bool  # its own text is strict JSON


def same(left: Any, right: Any) -> bool:
    """Equality of JSON values, in which true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def merged(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An object in which a key that is repeated with another value has no reading."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = value if key not in members or same(members[key], value) else REPEATED
    return members


def flaw(value: Any, depth: int = 0) -> Broken | None:
    """The first thing inside a value that has no reading."""
    if isinstance(value, Broken):
        return value
    if isinstance(value, Unfinished):
        return value.why
    if not isinstance(value, (dict, list)):
        return None
    if depth >= MAX_DEPTH:
        return TOO_DEEP
    items = value.values() if isinstance(value, dict) else value
    return next(filter(None, (flaw(item, depth + 1) for item in items)), None)


_STRICT = json.JSONDecoder(
    object_pairs_hook=merged, parse_int=number, parse_float=number, parse_constant=Decimal
)


def strict(text: str) -> FoundObject | None:
    """The whole text as strict JSON, if it is."""
    try:
        return FoundObject(_STRICT.decode(text), valid=True)
    except (ValueError, RecursionError):
        return None


def find_objects(text: str) -> tuple[list[FoundObject], str]:
    """The outermost objects outside think blocks, and the prose around them."""
    parser = _TolerantParser(text)
    found: list[FoundObject] = []
    prose: list[str] = []
    while mark := _IN_PROSE.search(text, parser.at):
        if len(found) >= _MAX_OBJECTS:
            raise ReplyTooLargeError(f"the reply holds more than {_MAX_OBJECTS:,} JSON objects")
        prose.append(text[parser.at : mark.start()])
        parser.at = mark.end()
        if mark.lastgroup == "think":
            end = _THINK_END.search(text, parser.at)
            parser.at = end.end() if end else len(text)
        elif mark.lastgroup == "thought":
            # Some chat templates open the block in the prompt, so only its end is seen.
            found, prose = [], []
        else:
            value = parser.value(depth=0, in_list=False)
            if mark.lastgroup == "object":
                found.append(
                    strict(text[mark.start() : parser.at]) or FoundObject(value, valid=False)
                )
                # A brace too many closed the object early: what follows may contradict it.
                while _MORE_MEMBERS.match(text, parser.at):
                    found.append(FoundObject(parser.members(depth=1), valid=False))
    return found, "".join(prose) + text[parser.at :]


class _TolerantParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def value(self, depth: int, in_list: bool) -> Any:
        if depth > MAX_DEPTH:
            raise ReplyTooLargeError(TOO_DEEP.reason)
        first = self._peek()
        if not first:
            return CUT
        if first in "{[":
            self.at += 1
            return self.members(depth + 1) if first == "{" else self._list(depth + 1)
        read = read_string if first in QUOTES else read_bare
        value, self.at = read(self.text, self.at, in_list)
        return value

    def _peek(self) -> str:
        """The next character that is neither space nor comment; none where the JSON stops."""
        self._take(_BLANK)
        return "" if _STOP.match(self.text, self.at) else self.text[self.at]

    def _take(self, pattern: re.Pattern[str]) -> bool:
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match is not None

    def members(self, depth: int) -> dict[str, Any]:
        pairs: list[tuple[str, Any]] = []
        gap = None
        while (first := self._peek()) not in ("", "}"):
            if first == ",":
                self.at += 1
            elif key := read_key(self.text, self.at):
                name, self.at = key
                pairs.append((name, self.value(depth, in_list=False)))
            elif self._take(_ELLIPSIS):
                gap = LEFT_OUT
            elif not self._take(_CUT_KEY):
                # What is no member may be the rest of the value before it.
                if pairs and not isinstance(pairs[-1][1], Broken):
                    pairs[-1] = (pairs[-1][0], GARBLED)
                gap = GARBLED
                self._skip_junk("},")
        self.at += len(first)
        if first and gap is None:
            return merged(pairs)
        members = Unfinished(merged(pairs))
        members.why = gap if first and gap else CUT
        return members

    def _list(self, depth: int) -> list[Any] | Broken:
        items: list[Any] = []
        item_is_due = True
        while (first := self._peek()) not in ("", "]"):
            start = self.at
            if first == "," and not item_is_due:
                self.at += 1
                item_is_due = True
                continue
            if item_is_due or first in QUOTES + "{[":
                items.append(self.value(depth, in_list=True))
                item_is_due = False
            if self.at == start or (items and items[-1] is GARBLED):
                self._skip_junk("]")
                self.at += len(self._peek())
                return GARBLED
        self.at += len(first)
        return items if first else CUT

    def _skip_junk(self, until: str) -> None:
        """Move to one of these marks outside further brackets. Quotes cannot be trusted here."""
        depth = 0
        for mark in _IN_JUNK.finditer(self.text, self.at):
            self.at, sign = mark.start(), mark.group()
            if len(sign) != 1 or (depth == 0 and sign in until):
                return
            depth = max(0, depth + (sign in "{[") - (sign in "}]"))
