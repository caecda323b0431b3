"""Reads values a column at a time, since one can show the date order or decimal mark of all."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claims, Field, UnreadableError
from extraction_bench.fields.keys import match_keys
from extraction_bench.fields.raw import embedded, some
from extraction_bench.fields.spellings.numerals import read_written
from extraction_bench.formats.spreadsheet import PercentCell

_SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#ERROR!"}
)
_ROUNDED = re.compile(r"[1-9][.,][0-9]+E\+[0-9]{2}")


class Column(NamedTuple):
    field: Field  # with the options that the values prove
    readings: Sequence[Claims | UnreadableError]
    notices: Sequence[str]
    unknown_keys: Mapping[str, int]  # paths inside objects that are no field, by first position


def read_columns(
    fields: Mapping[str, Field], raws: Mapping[str, Sequence[Any]]
) -> Iterator[tuple[str, Column]]:
    # A decimal comma in one column settles 1.250 in the others.
    comma = decimal_comma([raw for name, f in fields.items() for raw in f.raw_numbers(raws[name])])
    for name, field in fields.items():
        values, unknown = _prepared_column(field, raws[name], name)
        settled, notices = field.infer_options(values, comma)
        if field.verbatim:
            notices += _rounding_notices(name, values)
        yield name, Column(settled, list(_readings(settled, values)), notices, unknown)


def _prepared_column(
    field: Field, raws: Sequence[Any], name: str
) -> tuple[Sequence[Any], dict[str, int]]:
    unknown: dict[str, int] = {}
    if not (field.fields or field.prose):
        return raws, unknown
    values = []
    for position, raw in enumerate(raws):
        strays: list[str] = []
        values.append(_prepared(field, raw, name, strays))
        for path in strays:
            unknown.setdefault(path, position)
    return values, unknown


def _rounding_notices(name: str, values: Sequence[Any]) -> list[str]:
    rounded = [value for value in values if isinstance(value, str) and _ROUNDED.fullmatch(value)]
    notice = (
        f"{name}: a spreadsheet seems to have rounded {some(rounded)}. Format the column as text "
        "and restore the digits."
    )
    return [notice] if rounded else []


def is_nan(value: Any) -> bool:
    """Python writes NaN into JSON for a table's empty cell."""
    return isinstance(value, Decimal) and value.is_nan()


def decimal_comma(numbers: Sequence[Any]) -> str | None:
    """A number that can only have a decimal comma, unless another can only have a point."""
    witness = proof_of(",", numbers)
    return witness if witness and not proof_of(".", numbers) else None


def proof_of(mark: str, numbers: Iterable[Any]) -> str | None:
    """The first number that can only have this decimal mark."""
    for text in numbers:
        if isinstance(text, str) and (mark in text or text.count(".") > 1):
            with contextlib.suppress(UnreadableError):
                if read_written(text).digits.proves == mark:
                    return text
    return None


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
    if isinstance(value, str) and value in _SPREADSHEET_ERRORS and not field.is_absent(value):
        return UnreadableError(f"{value!r} is a spreadsheet's error")
    if value == {} or (is_nan(value) and field.is_absent("NaN")):
        return ()
    try:
        return field.read(value)
    except UnreadableError as error:
        return error.with_traceback(None)


def _prepared(field: Field, raw: Any, path: str, strays: list[str]) -> Any:
    """A value without keys that are no field, and with a spreadsheet's typed cells as text."""
    if isinstance(raw, str):
        inner = embedded(raw) if field.fields else None
        if inner is not None:
            raw = inner
        elif not field.of:
            nested_list = field.many and not field.fields and path != field.name
            return field.from_cell(raw) if nested_list else raw
    if raw == {}:
        return None
    if field.of:
        inside = f"{path}.{field.of.name}"
        return field.change_raw(raw, lambda of, part: _prepared(of, part, inside, strays))
    if isinstance(raw, list) and field.json_array and not field.many:
        return raw
    if isinstance(raw, list):
        return [
            item if isinstance(item, list) else _prepared(field, item, path, strays) for item in raw
        ]
    if isinstance(raw, dict) and field.fields and not field.wrapper(raw):
        names = match_keys(raw, field.fields, typos=False)
        strays += [f"{path}.{key}" for key in raw if key not in names]
        known = {
            name: _prepared(field.fields[name], raw[key], f"{path}.{name}", strays)
            for key, name in names.items()
        }
        return known or raw
    if isinstance(raw, (bool, PercentCell)) and field.prose:
        return f"{raw}%" if isinstance(raw, PercentCell) else str(raw).lower()
    return raw
