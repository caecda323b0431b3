"""Local repair: from a model's text to the raw value of each field, without guessing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from extraction_bench.extractors.json_tokens import CUT, Broken
from extraction_bench.extractors.tolerant_json import (
    TooDeepError,
    Unfinished,
    find_objects,
    flaw,
    merged,
    same,
    strict,
)
from extraction_bench.values.field import Field
from extraction_bench.values.keys import match_keys

Form = Literal["json", "wrapped", "invalid_json", "empty", "refusal"]

MAX_CHARACTERS = 4_000_000  # well above the longest output limit of any model
_MAX_WRAPPERS = 4

_MISSING = "the answer does not have this key"
_NOT_REACHED = "the answer was cut off before this field"
_DISAGREE = "the reply holds several answers, which differ on this field"
_ECHO = Broken("the answer repeats the schema instead of giving a value")
_NO_ANSWER: dict[Form, str] = {
    "empty": "the answer is empty",
    "refusal": "the model declined to answer",
    "invalid_json": "the answer holds no JSON object with the fields",
}
_REFUSAL = re.compile(
    r"\b(?:sorry|apologi[sz]e|can(?:not|['’]t)|won['’]t|unable|not able|decline)\b", re.IGNORECASE
)
_JSON_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_SCHEMA_WORDS = {
    *("$schema", "$defs", "$ref", "title", "description", "type", "anyOf", "enum", "format"),
    *("properties", "required", "additionalProperties", "items", "pattern", "minimum", "maximum"),
}
# A tool call or a schema written around the answer: its own keys may also be names of fields.
_ENVELOPES = {"arguments": {"name", "type"}, "parameters": {"name", "type"}, "input": {"name"}}


class Repaired(NamedTuple):
    """Every field is in exactly one of `given` (exact JSON, still to be read) and `dropped`."""

    given: dict[str, Any]
    dropped: dict[str, str]
    form: Form


def repair(text: str, fields: Mapping[str, Field], cut_off: bool) -> Repaired:
    """What a reply says about each field. `cut_off`: the provider stopped it at a limit."""
    if len(text) > MAX_CHARACTERS:
        reason = f"the answer is longer than {MAX_CHARACTERS:,} characters"
        return Repaired({}, dict.fromkeys(fields, reason), "invalid_json")
    try:
        values, form = _parse(text)
        answers = [answer for value in values for answer in _answers(value, fields, _MAX_WRAPPERS)]
    except TooDeepError as error:
        return Repaired({}, dict.fromkeys(fields, str(error)), "invalid_json")
    if not answers:
        reason = _NOT_REACHED if cut_off else _NO_ANSWER.get(form, _NO_ANSWER["invalid_json"])
        if any(_is_echo(value) for value in values):
            reason = _ECHO.reason
        return Repaired({}, dict.fromkeys(fields, reason), form)
    return Repaired(*_agreed(answers, fields), form)


def _parse(text: str) -> tuple[list[Any], Form]:
    if whole := strict(text):
        if isinstance(whole.value, dict):
            return [whole.value], "json"
        values = whole.value if isinstance(whole.value, list) else [whole.value]
        return values, "wrapped" if any(map(_as_object, values)) else "invalid_json"
    found, prose = find_objects(text)
    if found:
        valid = all(item.valid for item in found)
        return [item.value for item in found], "wrapped" if valid else "invalid_json"
    fenced = strict(prose.strip().strip("`").removeprefix("json"))
    if fenced and _as_object(fenced.value):
        return [fenced.value], "wrapped"
    if not prose.strip():
        return [], "empty"
    return [], "refusal" if _REFUSAL.search(prose) else "invalid_json"


def _as_object(value: Any) -> dict[str, Any] | None:
    """The object that a value is, is a list of one of, or encodes as a string."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str) and value.lstrip().startswith(("{", "```")):
        found, _ = find_objects(value)
        value = found[0].value if len(found) == 1 else None
    return value if isinstance(value, dict) else None


def _answers(value: Any, fields: Mapping[str, Field], wrappers: int) -> list[dict[str, Any]]:
    """The one object in a value that is keyed by the fields, with their own names, or nothing."""
    members = _as_object(value)
    if not members or _is_echo(members):
        return []
    names = {} if _is_envelope(members, fields) else match_keys(members, fields, slips=True)
    if names:
        answer = merged((name, members[key]) for key, name in names.items())
        return [Unfinished(answer) if _is_cut(members) else answer]
    if not wrappers:
        return []
    inside = [found for item in members.values() for found in _answers(item, fields, wrappers - 1)]
    if len(inside) != 1:
        return []
    # In a cut reply, a small object may be a detail that came before the fields themselves.
    return [] if _is_cut(members) and len(inside[0]) < min(2, len(fields)) else inside


def _is_cut(members: dict[str, Any]) -> bool:
    return isinstance(members, Unfinished) and members.why is CUT


def _is_envelope(members: dict[str, Any], fields: Mapping[str, Field]) -> bool:
    if members.get("type") == "object" and "properties" in members.keys() - fields.keys():
        return members.keys() <= _SCHEMA_WORDS
    return any(
        key in members and key not in fields and members.keys() - {key} <= others
        for key, others in _ENVELOPES.items()
    )


def _is_schema(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= _SCHEMA_WORDS:
        return False
    kind = value.get("type")
    kinds = kind if isinstance(kind, list) else [kind]
    return all(name in _JSON_TYPES for name in kinds) or bool(
        value.keys() & {"anyOf", "$ref", "enum"}
    )


def _is_echo(value: Any) -> bool:
    if not _is_schema(value) or value.get("type") != "object":
        return False
    properties = value.get("properties")
    if _is_cut(value):
        return True
    return isinstance(properties, dict) and any(map(_is_schema, properties.values()))


def _usable(value: Any, field: Field) -> Any:
    """A field's value, or the Broken that says why it has none."""
    if _is_schema(value) and not value.keys() <= getattr(field, "fields", {}).keys():
        return _ECHO
    if isinstance(value, str) and (field.many or field.type in ("object", "duration")):
        # Decoded here so that a key repeated inside the string is noticed too.
        encoded = strict(value) if value.lstrip().startswith(("[", "{")) else None
        value = encoded.value if encoded else value
    return flaw(value) or value


def _agreed(
    answers: list[dict[str, Any]], fields: Mapping[str, Field]
) -> tuple[dict[str, Any], dict[str, str]]:
    given: dict[str, Any] = {}
    dropped: dict[str, str] = {}
    last = answers[-1]
    for name, field in fields.items():
        stated = [_usable(answer[name], field) for answer in answers if name in answer]
        values = [value for value in stated if value is not CUT and value is not _ECHO] or stated
        if not values:
            dropped[name] = _NOT_REACHED if _is_cut(last) else _MISSING
        elif isinstance(values[0], Broken):
            dropped[name] = values[0].reason
        elif all(same(values[0], value) for value in values[1:]):
            given[name] = values[0]
        else:
            dropped[name] = _DISAGREE
    if _is_cut(last) and _DISAGREE in dropped.values():
        # A correction that was cut off might have changed the rest as well.
        for name in [name for name in given if flaw(last.get(name, CUT))]:
            del given[name]
            dropped[name] = _NOT_REACHED
    return given, dropped
