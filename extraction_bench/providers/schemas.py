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
PLAIN_FORMATS = frozenset({"email", "hostname", "ipv4", "ipv6", "uuid"})
BOUNDS = frozenset({"minimum", "maximum"})
SIZES = frozenset({"minItems", "maxItems"})

# What a provider may limit, in the words of the error message.
UNIONS = "values that may be null"
PROPERTIES = "properties"
LEVELS = "levels of nesting"
ENUM_VALUES = "enum values"
CHARACTERS = "characters of names and enum values"
LONG_ENUM = "characters in an enum of over 250 values"


class StrictSubset(NamedTuple):
    """The part of JSON Schema that a provider's strict mode takes, besides the structure."""

    constraints: frozenset[str] = frozenset()
    formats: frozenset[str] = PLAIN_FORMATS | {"date", "time", "date-time", "duration"}
    limits: Mapping[str, int] = {}


def fit(schema: Schema, subset: StrictSubset) -> dict[str, Any]:
    fitted: dict[str, Any] = {}
    notes = []
    for keyword, value in schema.items():
        if keyword == "properties":
            fitted[keyword] = {name: fit(member, subset) for name, member in value.items()}
        elif keyword == "items":
            fitted[keyword] = fit(value, subset)
        elif keyword == "anyOf":
            fitted[keyword] = [fit(branch, subset) for branch in value]
        elif _is_accepted(keyword, value, subset):
            fitted[keyword] = value
        else:
            notes.append(f"{keyword}: {exact_json.dumps(value)}")
    if notes:
        fitted["description"] = f"{schema.get('description', '')} ({', '.join(notes)})".lstrip()
    return fitted


def _is_accepted(keyword: str, value: Any, subset: StrictSubset) -> bool:
    if keyword == "format":
        return value in subset.formats
    return keyword in _STRUCTURE or keyword in subset.constraints


def size_problem(schema: Schema, subset: StrictSubset) -> str | None:
    """Why the schema is too large for the provider's strict mode, if it is."""
    nodes = list(_walk(schema, 0))
    names = [name for node, _ in nodes for name in node.get("properties", ())]
    enums = [[str(value) for value in node["enum"]] for node, _ in nodes if "enum" in node]
    sizes = {
        UNIONS: sum("anyOf" in node or isinstance(node.get("type"), list) for node, _ in nodes),
        PROPERTIES: len(names),
        LEVELS: max(level for _, level in nodes),
        ENUM_VALUES: sum(map(len, enums)),
        CHARACTERS: sum(len("".join(words)) for words in (names, *enums)),
        LONG_ENUM: max((len("".join(words)) for words in enums if len(words) > 250), default=0),
    }
    for what, most in subset.limits.items():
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
