"""Anthropic's Messages API."""

from __future__ import annotations

import re
from typing import Any

from extraction_bench.demo.simulator import rules
from extraction_bench.demo.simulator.call import Asked, Call, Completion, Envelope, Json, Tool, Turn
from extraction_bench.demo.simulator.rules import SIGNATURE, require, require_known

_PARAMETERS = (
    "model system messages max_tokens output_config thinking tools tool_choice cache_control "
    "service_tier stop_sequences stream metadata"
)
_SAMPLING_VERSION = "2023-06-01"
_MIN_THINKING_BUDGET = 1024
_EFFORTS = (None, "low", "medium", "high", "xhigh", "max")
_STOP_REASONS = {
    "cut_off": "max_tokens",
    "refusal": "refusal",
    "filtered": "refusal",
    "bad_structure": "schema_enforcement_failed",
    "gave_up": "pause_turn",
}


def read(envelope: Envelope, model: str, body: Json) -> Asked:
    if envelope.provider == "vertex":  # the model is in the path, and the version in the body
        require("model" not in body and "anthropic_version" in body, "Invalid rawPredict body.")
        body = {name: value for name, value in body.items() if name != "anthropic_version"}
    old_version = envelope.headers.get("anthropic-version", _SAMPLING_VERSION) == _SAMPLING_VERSION
    samples = old_version and not rules.traits(model).thinks
    require_known(body, _PARAMETERS + " temperature top_p top_k" * samples)
    config, tool = body.get("output_config", {}), _tool(body)
    require_known(config, "effort format")
    require(config.get("effort") in _EFFORTS, "output_config.effort: invalid value.")
    schema = None
    if "format" in config:
        require_known(config["format"], "type schema")
        require(config["format"]["type"] == "json_schema", "output_config.format: invalid type.")
        schema = config["format"]["schema"]
        lacks = envelope.provider == "bedrock" and "haiku-4-5" not in model
        require(not lacks, "output_config.format: Extra inputs are not permitted")
        rules.require_strict("anthropic", schema)
    forced = tool is not None and tool.forced
    rules.require_accepted(model, "tool_choice" * forced, "effort" * ("effort" in config))
    thinks = _thinks(model, body, forced)
    # Only a call that the last message answers needs its thinking.
    current = body["messages"][-2:]
    turns = [_turn(message, thinks and message in current) for message in body["messages"]]
    for file in (file for turn in turns for file in turn.attachments):
        most = 100 if "haiku-4-5" in model else 600
        require(file.pages <= most, f"A maximum of {most} PDF pages may be provided.")
        require(file.longest_side <= 8000, "The image dimensions exceed max allowed size.")
    require(turns[-1].from_user or not rules.traits(model).thinks, "Prefill is not supported.")
    system = _text(_blocks(body.get("system", "")))
    return Asked(system, turns, body["max_tokens"], thinks, tool, False, schema)


def _thinks(model: str, body: Json, forced: bool) -> bool:
    """Whether the reply opens with thinking. A forced tool call comes without any."""
    if "thinking" not in body:
        return rules.traits(model).thinks and not forced
    kind = body["thinking"]["type"]
    require(kind in ("enabled", "adaptive", "disabled", "between_tools"), "Invalid thinking type.")
    rules.require_accepted(model, kind)
    if kind == "enabled":
        fits = _MIN_THINKING_BUDGET <= body["thinking"]["budget_tokens"] < body["max_tokens"]
        require(fits, "thinking.budget_tokens must be at least 1024 and below max_tokens.")
        require(not forced, "Thinking may not be enabled when tool_choice forces tool use.")
    return kind in ("enabled", "adaptive") and not forced


def _blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _text(blocks: list[Json]) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else _text(_blocks(block["content"]))
        for block in blocks
        if block["type"] in ("text", "tool_result")
    )


def _turn(message: Json, thinks: bool) -> Turn:
    require(message["role"] in ("user", "assistant"), f"Unexpected role '{message['role']}'.")
    blocks = _blocks(message["content"])
    filled = all(block["text"].strip() for block in blocks if block["type"] == "text")
    require(blocks and filled, "Messages and text blocks must have non-empty content.")
    calls = tuple(block["id"] for block in blocks if block["type"] == "tool_use")
    results = tuple(block["tool_use_id"] for block in blocks if block["type"] == "tool_result")
    leading = all(block["type"] == "tool_result" for block in blocks[: len(results)])
    require(leading, "tool_result blocks must come first in their message.")
    signed = blocks[0].get("signature") == SIGNATURE
    require(signed or not (thinks and calls), "The thinking block must be passed back unchanged.")
    sources = [block["source"] for block in blocks if block["type"] in ("document", "image")]
    files = tuple(rules.attachment(source["media_type"], source["data"]) for source in sources)
    return Turn(message["role"] == "user", _text(blocks), files, calls, results)


def _tool(body: Json) -> Tool | None:
    choice = body.get("tool_choice", {"type": "auto"})
    if not body.get("tools") or choice["type"] == "none":
        return None
    tool = body["tools"][0]
    chosen = None if choice["type"] in ("auto", "any") else choice["name"]
    for name in tool["input_schema"].get("properties", ()):
        plain = re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)
        require(plain, "tools.0.custom.input_schema.properties: Property keys should match pattern")
    strict, forced = tool.get("strict"), choice["type"] == "any"
    return rules.offered_tool(tool["name"], tool["input_schema"], strict, forced, chosen)


def reply(call: Call, outcome: Completion) -> Json:
    content: list[Json] = []
    if call.thinks:
        content.append({"type": "thinking", "thinking": "", "signature": SIGNATURE})
    arguments, tokens = outcome.arguments(), outcome.tokens
    if arguments is not None:
        use = {"id": f"toolu_{outcome.serial}", "name": outcome.tool, "input": arguments}
        content.append({"type": "tool_use", **use})
    elif outcome.text:
        content.append({"type": "text", "text": outcome.text})
    stop = _STOP_REASONS.get(outcome.finish, "end_turn" if arguments is None else "tool_use")
    return {
        "id": f"msg_{outcome.serial}",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": stop,
        "stop_sequence": None,
        "stop_details": {"type": "refusal", "category": None} if stop == "refusal" else None,
        "usage": {
            "input_tokens": tokens.input - tokens.cached - tokens.cache_write,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
            "output_tokens_details": {"thinking_tokens": tokens.reasoning},
            "service_tier": "batch" if call.batch else "standard",
        },
    }
