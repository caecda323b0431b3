"""JSON whose fractions keep their digits: they are Decimal in memory, never float."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def loads(text: str) -> Any:
    """Parse strict JSON. Any failure, absurd nesting included, is a ValueError."""
    try:
        return _DECODER.decode(text)
    except (RecursionError, ArithmeticError) as error:
        raise ValueError("nested too deeply, or a number is out of range") from error


def dumps(value: Any) -> str:
    """One line of JSON in which a Decimal is a number with its own digits."""
    try:
        return _ENCODER.encode(value)
    except TypeError:
        if isinstance(value, Decimal):
            return str(value) if not value.is_nan() else "NaN"
        if isinstance(value, Mapping):
            members = (f"{dumps(str(key))}: {dumps(item)}" for key, item in value.items())
            return "{" + ", ".join(members) + "}"
        if isinstance(value, (list, tuple)):
            return "[" + ", ".join(map(dumps, value)) + "]"
        raise


def to_bytes(json_text: str) -> bytes:
    """UTF-8 for JSON text. A lone surrogate, which UTF-8 cannot hold, becomes its JSON escape."""
    return json_text.encode("utf-8", "backslashreplace")


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
