"""The field types by name, and the options that a task file may give each."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from extraction_bench.errors import did_you_mean, raise_problems
from extraction_bench.fields.choices import BooleanField, EnumField
from extraction_bench.fields.dates import ORDERS, DateField
from extraction_bench.fields.durations import DurationField
from extraction_bench.fields.exact import read_tolerance
from extraction_bench.fields.field import Field, object_schema
from extraction_bench.fields.numeric import MoneyField, NumberField, PercentField
from extraction_bench.fields.objects import ObjectField
from extraction_bench.fields.raw import quoted
from extraction_bench.fields.text import IdentifierField, NameField, TextField

TYPES: Mapping[str, type[Field]] = {
    kind.type: kind
    for kind in (
        TextField,
        NameField,
        IdentifierField,
        EnumField,
        BooleanField,
        NumberField,
        MoneyField,
        PercentField,
        DateField,
        DurationField,
        ObjectField,
    )
}
MOST_LEVELS = 16


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _words(value: Any) -> tuple[str, ...] | None:
    is_list = isinstance(value, (list, tuple)) and all(isinstance(word, str) for word in value)
    return tuple(value) if is_list else None


def _choices(value: Any) -> tuple[str, ...] | None:
    if isinstance(value, (list, tuple)):
        value = [str(word) if type(word) in (int, Decimal) else word for word in value]
    words = _words(value)
    return tuple(dict.fromkeys(words)) if words and all(map(str.strip, words)) else None


def _replacements(value: Any) -> tuple[tuple[str, str], ...] | None:
    valid = (
        isinstance(value, Mapping) and all(value) and _words([*value, *value.values()]) is not None
    )
    return tuple(value.items()) if valid else None


def _one_of(*allowed: str) -> Callable[[Any], str | None]:
    return lambda value: value if value in allowed else None


# Each option's reader, which gives None for a bad value, and what it wants.
_OPTIONS: Mapping[str, tuple[Callable[[Any], Any], str]] = {
    "description": (_text, "text"),
    "many": (_flag, "true or false"),
    "critical": (_flag, "true or false"),
    "strict": (_flag, "true or false"),
    "absent": (_words, 'a list of words, such as ["NOT_FOUND"]'),
    "separator": (lambda value: _text(value) or None, 'the text between items, such as ","'),
    "replace": (_replacements, 'an object of text to text, such as {"&": " and "}'),
    "ignore_prefixes": (_words, 'a list of words, such as ["State of"]'),
    "values": (_choices, 'a list of the allowed values, such as ["USD", "EUR"]'),
    "units": (_choices, 'a list of units, such as ["hours", "days"]'),
    "decimal": (_one_of(".", ","), '"." or ","'),
    "date_order": (_one_of(*ORDERS), '"dmy" or "mdy"'),
    "tolerance": (read_tolerance, 'a number of at least 0, such as "0.01"'),
}


def field_from_spec(name: str, spec: Mapping[str, Any], absent: Iterable[str] = ()) -> Field:
    """The field that a task file's entry declares. `absent` holds the task's own absence words."""
    problems: list[str] = []
    field = _build([name], spec, tuple(absent), problems)
    raise_problems(problems)
    assert field is not None
    return field


def answer_schema(fields: Mapping[str, Field], evidence: bool) -> dict[str, Any]:
    """The JSON Schema of a whole answer."""
    return object_schema({name: field.schema(evidence) for name, field in fields.items()})


def _build(
    path: list[str], spec: Any, absent: tuple[str, ...], problems: list[str]
) -> Field | None:
    where = f"field {'.'.join(path)!r}"
    if not isinstance(spec, Mapping):
        problems.append(f'{where} is {quoted(spec)}. Write an object, such as {{"type": "text"}}.')
        return None
    declared = spec.get("type")
    kind = TYPES.get(declared) if isinstance(declared, str) else None
    if kind is None:
        found = 'no "type"' if declared is None else f"the unknown type {quoted(declared)}"
        hint = did_you_mean(str(declared), TYPES) if declared else ""
        problems.append(f"{where} has {found}.{hint} The types are {', '.join(TYPES)}.")
        return None
    options = _read_options(where, kind, spec, problems)
    options["absent"] = tuple(dict.fromkeys((*absent, *options.get("absent", ()))))
    if kind is EnumField and spec.get("values") is None:
        problems.append(f'{where} needs "values": {_OPTIONS["values"][1]}.')
    if kind is ObjectField:
        inner = spec.get("fields")
        if not isinstance(inner, Mapping) or not inner:
            problems.append(f'{where} needs "fields", such as {{"amount": {{"type": "money"}}}}.')
        elif len(path) >= MOST_LEVELS:
            problems.append(f"{where} is nested more than {MOST_LEVELS} levels deep. Flatten it.")
        else:
            options["fields"] = {
                name: _build([*path, name], entry, options["absent"], problems)
                for name, entry in inner.items()
            }
    return kind(path[-1], **options)


def _read_options(
    where: str, kind: type[Field], spec: Mapping[str, Any], problems: list[str]
) -> dict[str, Any]:
    known = [option.name for option in dataclasses.fields(kind) if option.name != "name"]
    options = {}
    for key, value in spec.items():
        if key not in known and key != "type":
            hint = did_you_mean(key, known) or f" Its options are {', '.join(known)}."
            problems.append(f"{where}: the type {kind.type} has no option {key!r}.{hint}")
        elif key in _OPTIONS and value is not None:
            read, wanted = _OPTIONS[key]
            if (option := read(value)) is None:
                problems.append(f'{where}: "{key}" is {quoted(value)}, but must be {wanted}.')
            else:
                options[key] = option
    return options
