"""Raw values, before any field type reads them: JSON inside text, and evidence wrappers."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import quoted, some_of
from extraction_bench.fields.keys import match_keys

WRAPPER_KEYS = frozenset({"value", "quote", "line", "scale", "confidence"})
# The only key of an object that stands in for a garbled part of a reply. Its value says why.
GARBLED_KEY = "$unreadable"
# Zero-width and direction marks, which come along when a number or a date is copied.
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff\u061c"))

_OPENS_AS_JSON = re.compile(r"""\s*(?:\[\s*)*[\[{]\s*["'{]""")
_LONGEST_PYTHON_LITERAL = 100_000


class UnreadableError(ValueError):
    """A value has no reading. The message is a plain clause, fit for a user or a model."""


class AmbiguousError(UnreadableError):
    """A value has two readings. `option` names the field option that would settle it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def some(texts: list[str]) -> str:
    """The first few distinct values of a list, for a notice."""
    return some_of([quoted(text) for text in dict.fromkeys(texts)], 3)


def embedded(text: str) -> Any:
    """The list or object that a text spells out, as JSON or as Python prints it, or None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        return exact_json.loads(text)
    except ValueError:
        if len(text) > _LONGEST_PYTHON_LITERAL or "\\" in text or not looks_embedded(text):
            return None
    try:
        literal = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return literal if isinstance(literal, (list, dict)) else None


def looks_embedded(text: str) -> bool:
    """Whether a text starts like a JSON list or object. "[draft] memo" does not."""
    return _OPENS_AS_JSON.match(text) is not None


def members(raw: Mapping[str, Any], names: frozenset[str]) -> Mapping[str, Any]:
    """The members of a small fixed object under their right names, without any others."""
    if raw.keys() <= names:
        return raw
    return {name: raw[key] for key, name in match_keys(raw, names, typos=True).items()}


def inner_citation(outer: Mapping[str, Any] | None, parts: Mapping[str, Any]) -> dict[str, Any]:
    """A wrapper's quote, line and scale, completed by those of the wrappers around it."""
    own = {key: part for key, part in parts.items() if key != "value" and part not in (None, "")}
    replaced = ("quote", "line") if "quote" in own or "line" in own else ()
    return {**{key: part for key, part in (outer or {}).items() if key not in replaced}, **own}
