"""Fit a JSON Schema to a provider's strict subset.

Fitting only ever loosens a schema, and what it takes out is told to the model in words.
Answers are checked against the whole schema on our side.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from extraction_bench import exact_json

Schema = Mapping[str, Any]

_STRUCTURE = frozenset(
    {"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum"}
    | {"description", "title"}
)
_FORMATS = frozenset({"email", "hostname", "ipv4", "ipv6", "uuid"})
_WITH_DATES = _FORMATS | {"date", "time", "date-time", "duration"}
_BOUNDS = frozenset({"minimum", "maximum"})
_SIZES = frozenset({"minItems", "maxItems"})


class _Subset(NamedTuple):
    constraints: frozenset[str]
    formats: frozenset[str]
    limits: Mapping[str, int] = {}


_UNIONS = "values that may be null"
_PROPERTIES = "properties"
_LEVELS = "levels of nesting"
_ENUM_VALUES = "enum values"
_CHARACTERS = "characters of names and enum values"
_LONG_ENUM = "characters in an enum of over 250 values"

_OPENAI = _Subset(
    _BOUNDS | _SIZES | {"pattern"},
    _WITH_DATES,
    {_PROPERTIES: 5000, _LEVELS: 10, _ENUM_VALUES: 1000, _CHARACTERS: 120_000, _LONG_ENUM: 15_000},
)
_SUBSETS = {
    "openai": _OPENAI,
    "azure": _OPENAI._replace(constraints=frozenset(), formats=frozenset()),
    "anthropic": _Subset(frozenset(), _WITH_DATES, {_UNIONS: 16}),
    "deepseek": _Subset(_BOUNDS | {"pattern"}, _FORMATS),
    "gemini": _Subset(_BOUNDS | _SIZES, _WITH_DATES),
}
_ANY_OTHER = _Subset(frozenset(), _WITH_DATES)


def fit(schema: Schema, provider: str) -> dict[str, Any]:
    subset = _SUBSETS.get(provider, _ANY_OTHER)
    fitted: dict[str, Any] = {}
    notes = []
    for keyword, value in schema.items():
        if keyword == "properties":
            fitted[keyword] = {name: fit(member, provider) for name, member in value.items()}
        elif keyword == "items":
            fitted[keyword] = fit(value, provider)
        elif keyword == "anyOf":
            fitted[keyword] = [fit(branch, provider) for branch in value]
        elif _is_accepted(keyword, value, subset):
            fitted[keyword] = value
        else:
            notes.append(f"{keyword}: {exact_json.dumps(value)}")
    if notes:
        fitted["description"] = f"{schema.get('description', '')} ({', '.join(notes)})".lstrip()
    return fitted


def _is_accepted(keyword: str, value: Any, subset: _Subset) -> bool:
    if keyword == "format":
        return value in subset.formats
    return keyword in _STRUCTURE or keyword in subset.constraints


def size_problem(schema: Schema, provider: str) -> str | None:
    """Why the schema is too large for the provider's strict mode, if it is."""
    nodes = list(_walk(schema, 0))
    names = [name for node, _ in nodes for name in node.get("properties", ())]
    enums = [[str(value) for value in node["enum"]] for node, _ in nodes if "enum" in node]
    sizes = {
        _UNIONS: sum("anyOf" in node or isinstance(node.get("type"), list) for node, _ in nodes),
        _PROPERTIES: len(names),
        _LEVELS: max(level for _, level in nodes),
        _ENUM_VALUES: sum(map(len, enums)),
        _CHARACTERS: sum(len("".join(words)) for words in (names, *enums)),
        _LONG_ENUM: max((len("".join(words)) for words in enums if len(words) > 250), default=0),
    }
    for what, most in _SUBSETS.get(provider, _ANY_OTHER).limits.items():
        if sizes[what] > most:
            return f"takes at most {most:,} {what}, and this task has {sizes[what]:,}"
    return None


def _walk(schema: Schema, level: int) -> Iterator[tuple[Schema, int]]:
    yield schema, level
    for member in schema.get("properties", {}).values():
        yield from _walk(member, level + 1)
    for branch in schema.get("anyOf", ()):
        yield from _walk(branch, level)
    if "items" in schema:
        yield from _walk(schema["items"], level)
