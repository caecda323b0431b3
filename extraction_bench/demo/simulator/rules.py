"""What the providers refuse, whatever the protocol: by model, by schema and by conversation."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from extraction_bench.demo.simulator.actions import Failure, FailureKind
from extraction_bench.demo.simulator.call import AttachedFile, Json, Tool, Turn

REFUSAL_TEXT = "I can't help with that."
SIGNATURE = "c2ltdWxhdGVk"  # marks reasoning, which a feedback turn must bring back


class RejectedError(Exception):
    """The real provider would refuse this request."""

    def __init__(self, message: str, kind: FailureKind = "bad_request") -> None:
        super().__init__(message)
        self.failure = Failure(kind, message)


def require(condition: object, message: str) -> None:
    if not condition:
        raise RejectedError(message)


def require_known(members: Mapping[str, Any], known: str) -> None:
    unknown = members.keys() - known.split()
    require(not unknown, f"Unknown parameter: {', '.join(sorted(unknown))}.")


class Traits(NamedTuple):
    thinks: bool = False  # when the request does not say
    refuses: str = ""  # efforts, thinking types and levels, and "tool_choice" for a forced tool
    max_output_tokens: int | None = None


# The first pattern that a name holds applies. Other models accept everything.
_TRAITS = {
    r"gpt-6-(luna|sol)|gpt-6\.1-terra": Traits(True, "minimal", 128_000),
    r"gpt-6": Traits(True, "minimal none", 128_000),
    r"claude-haiku-4-5": Traits(False, "adaptive between_tools effort", 64_000),
    r"claude-sonnet-5-5": Traits(True, "enabled disabled tool_choice", 128_000),
    r"claude-(sonnet-5-6|opus-5|fable)": Traits(
        True, "enabled disabled between_tools tool_choice", 128_000
    ),
    r"claude-(sonnet-5|haiku-5)": Traits(True, "enabled between_tools", 128_000),
    r"deepseek-": Traits(True, "", 393_216),
    r"gemini-3\.(8-flash|1-pro)": Traits(True, "minimal", 65_536),
    r"gemini-3": Traits(True, "", 65_536),
    r"gemini-4-carbon": Traits(True, "minimal xhigh"),
    r"gemini-4-neon": Traits(True, "minimal thinkingBudget"),
    r"gemini-4": Traits(True, "minimal"),
    r"mistral-large-4": Traits(False, "none minimal xhigh max"),
    r"mistral-(medium|small)": Traits(False, "minimal low medium xhigh max"),
}


class Subset(NamedTuple):
    """The part of JSON Schema that a provider's strict mode takes."""

    all_required: bool
    refused_words: str
    formats: str


_FORMATS = "email hostname ipv4 ipv6 uuid"
_TIME_FORMATS = "date time date-time duration"
_OPENAI = Subset(True, "oneOf allOf not if", f"{_FORMATS} {_TIME_FORMATS}")
_SUBSETS = {
    "openai": _OPENAI,
    "azure": _OPENAI,
    "anthropic": Subset(
        False,
        "oneOf not nullable minimum maximum minLength maxLength maxItems",
        f"{_FORMATS} {_TIME_FORMATS} uri",
    ),
    "deepseek": Subset(True, "minLength maxLength minItems maxItems", _FORMATS),
}
_ANTHROPIC_MAX_UNIONS = 16
_ANTHROPIC_MAX_OPTIONAL = 24


def traits(model: str) -> Traits:
    return next((found for name, found in _TRAITS.items() if re.search(name, model)), Traits())


def require_accepted(model: str, *settings: str | None) -> None:
    for setting in set(settings).intersection(traits(model).refuses.split()):
        require(False, f"'{setting}' is not supported with the model {model}.")


def require_name(name: str) -> None:
    require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"Invalid name: '{name}'.")


def offered_tool(name: str, schema: Json, strict: Any, forced: bool, chosen: str | None) -> Tool:
    require_name(name)
    require(chosen in (None, name), f"The tool choice '{chosen}' is not among the tools.")
    require(schema.get("type") == "object", "A tool's schema must be of type 'object'.")
    return Tool(name, schema, bool(strict), forced or chosen is not None)


def attachment(media_type: str, encoded: str) -> AttachedFile:
    return AttachedFile(media_type, base64.b64decode(encoded, validate=True))


def attachment_from_uri(uri: str) -> AttachedFile:
    head, _, encoded = uri.partition(";base64,")
    require(head.startswith("data:") and encoded, "Expected a base64 data URL.")
    return attachment(head.removeprefix("data:"), encoded)


def require_calls_answered(turns: Sequence[Turn]) -> None:
    require(turns and turns[0].from_user, "The conversation must begin with a user message.")
    waiting: set[str] = set()
    for turn in turns:
        require(waiting.issuperset(turn.results), "A tool result answers no tool call.")
        goes_on = turn.results or turn.calls
        require(goes_on or not waiting, "A tool call must be followed by its result.")
        waiting = waiting.difference(turn.results).union(turn.calls)
    require(not waiting, "A tool call must be followed by its result.")


def require_strict(provider: str, schema: Json) -> None:
    subset = _SUBSETS.get(provider)
    if subset is None:
        return
    require(schema.get("type") == "object", "Invalid schema: the root must be an object.")
    nodes = list(_nodes(schema))
    refused, formats = set(subset.refused_words.split()), [None, *subset.formats.split()]
    for node in nodes:
        for word in refused.intersection(node):
            require(False, f"Invalid schema: '{word}' is not permitted.")
        require(node.get("format") in formats, "Invalid schema: unknown 'format'.")
        broken = subset is _OPENAI and any("\n" in str(value) for value in node.get("enum", ()))
        require(not broken, "Invalid schema: a line break is not allowed in an enum value.")
        if "properties" in node or node.get("type") == "object":
            closed = node.get("additionalProperties") is False
            require(closed, "Invalid schema: 'additionalProperties' must be false.")
            complete = not (subset.all_required and _optional(node))
            require(complete, "Invalid schema: 'required' must list every property.")
    if provider == "anthropic":
        _require_anthropic_grammar(nodes)


def _require_anthropic_grammar(nodes: list[Json]) -> None:
    for node in nodes:
        alone = "anyOf" not in node or not node.keys() & {"type", "properties"}
        require(alone, "Invalid schema: 'anyOf' cannot stand beside 'type' or 'properties'.")
        require(node.get("minItems", 0) <= 1, "Invalid schema: 'minItems' must be 0 or 1.")
        plain = not re.search(r"\(\?<?[=!]|\\[b1-9]", node.get("pattern", ""))
        require(plain, "Invalid schema: unsupported 'pattern'.")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    require(unions <= _ANTHROPIC_MAX_UNIONS, f"Too many parameters with union types ({unions}).")
    optional = sum(len(_optional(node)) for node in nodes)
    require(optional <= _ANTHROPIC_MAX_OPTIONAL, f"Too many optional parameters ({optional}).")


def _optional(node: Json) -> set[str]:
    return set(node.get("properties", ())).difference(node.get("required", ()))


def _nodes(schema: Json) -> Iterator[Json]:
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    children += [*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]
    for child in children:
        yield from _nodes(child)
