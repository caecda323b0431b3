"""The field types by name, and the options that a task file may give each."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from extraction_bench.errors import did_you_mean, quoted, raise_problems
from extraction_bench.fields.field import Field, object_schema
from extraction_bench.fields.spellings.numerals import read_tolerance
from extraction_bench.fields.types.choices import BooleanField, EnumField
from extraction_bench.fields.types.containers import Container, ListField, MapField, TupleField
from extraction_bench.fields.types.dates import ORDERS, DateField, MonthField
from extraction_bench.fields.types.durations import DurationField
from extraction_bench.fields.types.numeric import MoneyField, NumberField, PercentField
from extraction_bench.fields.types.objects import ObjectField
from extraction_bench.fields.types.text import MATCHES, IdentifierField, NameField, TextField
from extraction_bench.fields.types.times import DateTimeField, TimeField
from extraction_bench.validation import (
    FLAG,
    TEXT,
    Rule,
    list_of,
    one_of,
    read_options,
    rule,
    whole,
)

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
        DateTimeField,
        TimeField,
        MonthField,
        DurationField,
        ObjectField,
        TupleField,
        MapField,
        ListField,
    )
}
MOST_LEVELS = 16


_WORDS = list_of(TEXT)


def _choices(value: Any) -> tuple[str, ...] | None:
    if isinstance(value, (list, tuple)):
        value = [str(word) if type(word) in (int, Decimal) else word for word in value]
    words = _WORDS.read(value)
    return tuple(dict.fromkeys(words)) if words and all(map(str.strip, words)) else None


def _replacements(value: Any) -> tuple[tuple[str, str], ...] | None:
    valid = isinstance(value, Mapping) and all(value) and _WORDS.holds([*value, *value.values()])
    return tuple(value.items()) if valid else None


def _similarity(value: Any) -> Decimal | None:
    share = read_tolerance(value)
    return share if share and share <= 1 else None


_OPTIONS = {
    "description": TEXT,
    "many": FLAG,
    "ordered": FLAG,
    "scored": FLAG,
    "critical": FLAG,
    "strict": FLAG,
    "match": one_of(*MATCHES),
    "similarity": Rule("a number above 0 and up to 1, such as 0.9", _similarity),
    "absent": list_of(TEXT, 'a list of words, such as ["NOT_FOUND"]'),
    "separator": Rule('the text between items, such as ","', lambda text: TEXT.read(text) or None),
    "replace": Rule('an object of text to text, such as {"&": " and "}', _replacements),
    "ignore_prefixes": list_of(TEXT, 'a list of words, such as ["State of"]'),
    "values": Rule('a list of the allowed values, such as ["USD", "EUR"]', _choices),
    "units": Rule('a list of units, such as ["hours", "days"]', _choices),
    "decimal": one_of(".", ",", wanted='"." or ","'),
    "date_order": one_of(*ORDERS, wanted='"dmy" or "mdy"'),
    "past": FLAG,
    "cross": FLAG,
    "evidence": FLAG,
    "quote_width": whole(1, 100_000),
    "tolerance": Rule('a number of at least 0, such as "0.01"', read_tolerance),
    "fields": rule(
        'an object with an entry per field: {"amount": {"type": "money"}}',
        lambda value: isinstance(value, Mapping) and value,
    ),
    "of": rule('what it holds, such as {"type": "money"}', lambda of: isinstance(of, Mapping)),
}
_REQUIRED = ("values", "fields", "of")  # of the types that have them
_PASSED_DOWN = ("evidence", "quote_width", "scored")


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
    known = [option.name for option in dataclasses.fields(kind) if option.init]
    known = ["of" if key == "fields" and issubclass(kind, Container) else key for key in known]
    known = [key for key in known if key in _OPTIONS]
    options = read_options(
        {key: value for key, value in spec.items() if key != "type"},
        {key: _OPTIONS[key] for key in known},
        f"{where} of type {kind.type}",
        problems,
        required=[key for key in _REQUIRED if key in known],
        skip_null=True,
    )
    if "similarity" in options and options.get("match") != "similar":
        problems.append(f'{where} has a "similarity", which needs "match": "similar".')
    if options.get("ordered") and not (options.get("many") or kind.json_array):
        problems.append(f'{where} is "ordered", which needs "many": true.')
    if options.get("critical") and options.get("scored") is False:
        problems.append(f'{where} is "critical" but not "scored". Take one of the two out.')
    absent = options["absent"] = tuple(dict.fromkeys((*absent, *options.get("absent", ()))))
    passed = {key: options[key] for key in _PASSED_DOWN if key in options}
    if options.keys() & {"fields", "of"} and len(path) >= MOST_LEVELS:
        problems.append(f"{where} is nested more than {MOST_LEVELS} levels deep. Flatten it.")
    elif "fields" in options:
        options["fields"] = {
            name: _build([*path, name], _with(passed, entry), absent, problems)
            for name, entry in options["fields"].items()
        }
    elif "of" in options and issubclass(kind, Container):
        of = _build([*path, kind.member], _with(passed, options.pop("of")), absent, problems)
        if of and kind is ListField and not of.many:
            own = {**options, "absent": of.absent, "name": path[-1], "many": True}
            return dataclasses.replace(of, **own)
        options["fields"] = of and kind.holding(of)
    return None if problems else kind(path[-1], **options)


def _with(inherited: Mapping[Any, Any], spec: Any) -> Any:
    """Nothing inside a field that is not scored can be."""
    unscored = {"scored": False} if inherited.get("scored") is False else {}
    return {**inherited, **spec, **unscored} if isinstance(spec, Mapping) else spec
