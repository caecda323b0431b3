"""Local repair: from a model's text to the raw value of each field, without guessing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from extraction_bench.extractors.model.json_tokens import CUT, KEY, LEFT_OUT, THINK_END, Broken
from extraction_bench.extractors.model.tolerant_json import (
    MAX_DEPTH,
    TOO_DEEP,
    ReplyTooLargeError,
    Unfinished,
    find_objects,
    flaw,
    merged,
    same,
    strict,
)
from extraction_bench.fields.field import Field
from extraction_bench.fields.keys import match_keys
from extraction_bench.fields.raw import GARBLED_KEY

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
_ILLUSTRATION = re.compile(r"\b(?:an example|a template|would look)\b", re.IGNORECASE)
# Not <UNKNOWN>, which models write for a value that a real answer lacks.
_PLACEHOLDER = re.compile(r"string|number|integer|boolean|date|YYYY-MM-DD|<(?!(?i:unk))[^<>]+>")
_WITHOUT_BRACE = re.compile(rf'\s*(?="){KEY}')
_WRAPPER_KEYS = {
    *("answer", "data", "fields", "output", "response", "result", "results"),
    *("arguments", "function", "input", "parameters", "properties"),
}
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
    try:
        values, form = _parse(text)
        answers = [answer for value in values for answer in _answers(value, fields, _MAX_WRAPPERS)]
    except ReplyTooLargeError as error:
        return Repaired({}, dict.fromkeys(fields, str(error)), "invalid_json")
    if not answers:
        reason = _NOT_REACHED if cut_off else _NO_ANSWER.get(form, _NO_ANSWER["invalid_json"])
        if any(_is_echo(value) for value in values):
            reason = _ECHO.reason
        return Repaired({}, dict.fromkeys(fields, reason), form)
    return Repaired(*_agreed(answers, fields), form)


def _parse(text: str) -> tuple[list[Any], Form]:
    if len(text) > MAX_CHARACTERS:
        raise ReplyTooLargeError(f"the answer is longer than {MAX_CHARACTERS:,} characters")
    if whole := strict(text):
        if isinstance(whole.value, dict):
            return [whole.value], "json"
        values = whole.value if isinstance(whole.value, list) else [whole.value]
        return values, "wrapped" if any(map(_as_object, values)) else "invalid_json"
    if _WITHOUT_BRACE.match(text) and not re.search(THINK_END, text):
        return [item.value for item in find_objects("{" + text)[0]], "invalid_json"
    found, prose = find_objects(text)
    declines = _REFUSAL.search(prose)
    if declines and (not found or _ILLUSTRATION.search(prose)):
        return [], "refusal"
    if found:
        valid = all(item.valid for item in found)
        return [item.value for item in found], "wrapped" if valid else "invalid_json"
    bare = prose.strip().strip("`").removeprefix("json").strip()
    if (fenced := strict(bare)) and _as_object(fenced.value):
        return [fenced.value], "wrapped"
    # An object may be escaped as a string would be, without the quotes around it.
    escaped = strict(f'"{bare}"') if bare.startswith("{") else None
    return [escaped.value] if escaped else [], "invalid_json" if prose.strip() else "empty"


def _as_object(value: Any) -> dict[str, Any] | None:
    """The object that a value is, is a list of one of, or encodes as a string."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    while isinstance(value, str) and value.startswith('"') and (inner := strict(value)):
        value = inner.value
    if isinstance(value, str) and value.lstrip().startswith(("{", "```")):
        found, _ = find_objects(value)
        value = found[0].value if len(found) == 1 else None
    return value if isinstance(value, dict) else None


def _answers(value: Any, fields: Mapping[str, Field], wrappers: int) -> list[dict[str, Any]]:
    """What a value says under the fields' own names, itself or through a wrapper."""
    members = _as_object(value)
    if not members or _is_echo(members):
        return []
    names = {} if _is_envelope(members, fields) else match_keys(members, fields, typos=True)
    own = merged((name, members[key]) for key, name in names.items())
    if _is_template(own, fields):
        own = dict.fromkeys(own, _ECHO)
    answers = [Unfinished(own) if _is_cut(members) else own] if own else []
    if not wrappers or 2 * len(own) >= len(fields):
        return answers
    inside = {
        key: found
        for key, item in members.items()
        if key not in names and (found := _answers(item, fields, wrappers - 1))
    }
    # A wrapper's own key may be named like a field, as "total" is beside a list of results.
    whole = [found for found in inside.values() if len(found[-1]) == len(fields)]
    if len(whole) == 1:
        return answers + whole[0]
    if answers or len(inside) != 1:
        return answers
    [(key, found)] = inside.items()
    return found if _is_wrapper(members, key, len(found[-1]), len(fields)) else []


def _is_wrapper(members: dict[str, Any], key: str, named: int, fields: int) -> bool:
    """Whether the part under `key` is the answer, and no detail such as a line with its total."""
    if key.lower() in _WRAPPER_KEYS or 2 * named > fields:
        return True
    # In a cut reply, a small object may have come before the fields themselves.
    return len(members) == 1 and (named > 1 or not _is_cut(members))


def _is_template(answer: dict[str, Any], fields: Mapping[str, Field]) -> bool:
    """All its strings are placeholders, and one stands where no such text could be meant."""
    strings = {
        name: value
        for name, value in answer.items()
        if isinstance(value, str) and not fields[name].values
    }
    return (
        len(strings) > 1
        and all(map(_PLACEHOLDER.fullmatch, strings.values()))
        and not all(fields[name].free_text for name in strings)
    )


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
    own_keys = field.keyed and isinstance(value, dict) and not value.keys() & {"items", "anyOf"}
    if _is_schema(value) and not (own_keys or value.keys() <= field.fields.keys()):
        return _ECHO
    if isinstance(value, str) and (field.many or field.json_object):
        # Decoded here so that a key repeated inside the string is noticed too.
        encoded = strict(value) if value.lstrip().startswith(("[", "{")) else None
        value = encoded.value if encoded else value
    if flaw(value) and (field.many or field.fields):
        value = _marked(value, 0)
        if isinstance(value, dict) and GARBLED_KEY in value:
            return Broken(value[GARBLED_KEY])
    return flaw(value) or value


def _marked(value: Any, depth: int) -> Any:
    """A value with a mark for each garbled part. What shows that items are missing stays."""
    why = value.why if isinstance(value, Unfinished) else value
    if why is CUT or why is LEFT_OUT or why is TOO_DEEP or depth >= MAX_DEPTH:
        return value
    if isinstance(value, list):
        return [_marked(item, depth + 1) for item in value]
    # In an object, junk spoils the member before it. If there is none, it spoils the object.
    if isinstance(why, Broken) and (why is value or not flaw([*value.values()])):
        return {GARBLED_KEY: why.reason}
    if isinstance(value, dict):
        return {key: _marked(item, depth + 1) for key, item in value.items()}
    return value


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
