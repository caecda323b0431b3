"""Reads one field's values in a file together, since they settle each other's spelling."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.tasks.tables import folded
from extraction_bench.tasks.workbook import Points
from extraction_bench.values.field import Claims, Field, UnreadableError

_TEXT_TYPES = ("text", "name", "enum")
_EVIDENCE_KEYS = {"value", "quote", "scale", "line"}
SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#ERROR!"}
)


class Column(NamedTuple):
    field: Field  # with the options that the values prove
    readings: Sequence[Claims | UnreadableError]
    notices: Sequence[str]
    unknown_keys: Mapping[str, int]  # paths inside objects that are no field, by first position


def read_column(field: Field, raws: Sequence[Any]) -> Column:
    unknown: dict[str, int] = {}
    values = []
    for position, raw in enumerate(raws):
        strays: list[str] = []
        values.append(_prepared(field, raw, field.name, strays))
        for path in strays:
            unknown.setdefault(path, position)
    settled, notices = field.settled_by([value for value in values if value is not None])
    return Column(settled, list(_readings(settled, values)), notices, unknown)


def _readings(field: Field, values: Sequence[Any]) -> Iterator[Claims | UnreadableError]:
    known: dict[str, Claims | UnreadableError] = {}
    for value in values:
        if not isinstance(value, str):
            yield _reading(field, value)
            continue
        if value not in known:
            known[value] = _reading(field, value)
        yield known[value]


def _reading(field: Field, value: Any) -> Claims | UnreadableError:
    if isinstance(value, str) and value in SPREADSHEET_ERRORS and value not in field.absent:
        return UnreadableError(f"{value!r} is a spreadsheet's error")
    try:
        return field.read(value)
    except UnreadableError as error:
        return error.with_traceback(None)


def members_of(field: Field) -> Mapping[str, Field]:
    """The fields inside an object field; none for any other."""
    return getattr(field, "fields", {})


def _prepared(field: Field, raw: Any, path: str, strays: list[str]) -> Any:
    """A value without the marks of its file format, such as a number that stands for text."""
    members = members_of(field)
    if isinstance(raw, str):
        if not (members and raw[:1] in ("[", "{")):
            return raw or None
        with contextlib.suppress(ValueError):
            raw = exact_json.loads(raw)
    if isinstance(raw, list):
        return [
            item if isinstance(item, list) else _prepared(field, item, path, strays) for item in raw
        ]
    if isinstance(raw, dict):
        return _prepared_object(field, raw, path, strays) if members else raw
    if field.type in _TEXT_TYPES and isinstance(raw, (int, Decimal)):
        return _written(raw)
    return raw


def _prepared_object(field: Field, raw: dict[str, Any], path: str, strays: list[str]) -> Any:
    members = members_of(field)
    if "value" in raw and "value" not in members and raw.keys() <= _EVIDENCE_KEYS:
        return raw
    prepared = dict.fromkeys(members)
    for key, value in raw.items():
        name = (
            key if key in members else next((n for n in members if folded(n) == folded(key)), None)
        )
        if name is None or (name != key and name in raw):
            strays.append(f"{path}.{key}")
        else:
            prepared[name] = _prepared(members[name], value, f"{path}.{name}", strays)
    return prepared


def _written(value: int | Decimal) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal) and not value.is_finite():
        return value
    return f"{value}%" if isinstance(value, Points) else str(value)
