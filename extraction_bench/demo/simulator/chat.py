"""Chat Completions, as OpenAI, the clouds, DeepSeek, Mistral and local servers speak it."""

from __future__ import annotations

import time
from typing import Any

from extraction_bench.demo.simulator import rules
from extraction_bench.demo.simulator.call import Asked, Call, Completion, Envelope, Json, Tool, Turn
from extraction_bench.demo.simulator.rules import REFUSAL_TEXT, require, require_known

EFFORTS = (None, "none", "minimal", "low", "medium", "high", "xhigh", "max")
_OPENAI_PARAMETERS = (
    "model messages max_completion_tokens max_tokens response_format tools tool_choice "
    "parallel_tool_calls reasoning_effort prompt_cache_options prompt_cache_key service_tier "
    "temperature top_p seed store stream metadata user verbosity"
)
_MISTRAL_PARAMETERS = (
    "model messages max_tokens response_format tools tool_choice parallel_tool_calls "
    "reasoning_effort prompt_cache_key service_tier temperature top_p random_seed stream"
)
_FINISH = {"cut_off": "length", "filtered": "content_filter"}
_GAVE_UP = {"deepseek": "insufficient_system_resource", "compatible": "error"}


def read(envelope: Envelope, model: str, body: Json) -> Asked:
    roles = ("system", "developer")
    system = [_turn(message).text for message in body["messages"] if message["role"] in roles]
    turns = [_turn(message) for message in body["messages"] if message["role"] not in roles]
    form = body.get("response_format") or {"type": "text"}
    require(form["type"] in ("text", "json_object", "json_schema"), "Invalid 'response_format'.")
    schema = None
    if form["type"] == "json_schema":
        rules.require_name(form["json_schema"]["name"])
        schema = form["json_schema"]["schema"]
        if form["json_schema"].get("strict"):
            rules.require_strict(envelope.provider, schema)
    effort = body.get("reasoning_effort")
    thinks = effort != "none" if effort else rules.traits(model).thinks
    limit = body.get("max_completion_tokens", body.get("max_tokens"))
    if envelope.provider == "deepseek":
        thinks = body["thinking"]["type"] == "enabled" if "thinking" in body else thinks
        limit = body.get("max_tokens")
    json_mode = form["type"] == "json_object"
    asked = Asked("\n".join(system), turns, limit, thinks, _tool(body), json_mode, schema)
    if envelope.provider == "deepseek":
        _check_deepseek(envelope, model, body, asked)
    elif envelope.provider == "mistral":
        _check_mistral(model, body)
    elif envelope.provider not in ("compatible", "ollama"):
        _check_openai(model, body, asked)
    for kind in {part["type"] for message in body["messages"] for part in _parts(message)}:
        refused = kind == "file" and envelope.provider in ("azure", "mistral")
        refused = refused or (kind == "document_url" and envelope.provider != "mistral")
        require(not refused, f"Invalid content type '{kind}'.")
    return asked


def _turn(message: Json) -> Turn:
    role, content = message["role"], message.get("content")
    require(role in ("system", "developer", "user", "assistant", "tool"), f"Invalid role '{role}'.")
    calls = tuple(call["id"] for call in message.get("tool_calls") or ())
    require(content is not None or calls or message.get("refusal"), "'content' must not be null.")
    parts = _parts(message)
    uris = [_uri(part) for part in parts if part["type"] != "text"]
    return Turn(
        role != "assistant",
        "\n".join(part["text"] for part in parts if part["type"] == "text"),
        tuple(map(rules.attachment_from_uri, uris)),
        calls,
        (message["tool_call_id"],) if role == "tool" else (),
    )


def _parts(message: Json) -> list[Json]:
    content = message.get("content")
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def _uri(part: Json) -> str:
    found = part[part["type"]]
    return str(found if isinstance(found, str) else found.get("url") or found["file_data"])


def _tool(body: Json) -> Tool | None:
    choice = body.get("tool_choice")
    require(body.get("tools") or not choice, "'tool_choice' is only allowed with 'tools'.")
    if not body.get("tools") or choice == "none":
        return None
    function = body["tools"][0]["function"]
    chosen = (
        None if choice in (None, "auto", "required") else body["tool_choice"]["function"]["name"]
    )
    strict, forced = function.get("strict"), choice == "required"
    return rules.offered_tool(function["name"], function["parameters"], strict, forced, chosen)


def require_reasoning_fits(model: str, effort: str | None, body: Json, thinks: bool) -> None:
    """OpenAI's rules for both of its protocols."""
    require(effort in EFFORTS, f"Invalid reasoning effort '{effort}'.")
    rules.require_accepted(model, effort)
    sampling = body.keys() & {"temperature", "top_p"}
    require(not (thinks and sampling), "Sampling parameters are not supported with reasoning.")


def _check_openai(model: str, body: Json, asked: Asked) -> None:
    require_known(body, _OPENAI_PARAMETERS)
    require(body.get("reasoning_effort") != "max", "'reasoning_effort' does not support 'max'.")
    require_reasoning_fits(model, body.get("reasoning_effort"), body, asked.thinks)
    if rules.traits(model).thinks:
        require("max_tokens" not in body, "Use 'max_completion_tokens' instead of 'max_tokens'.")
        require(
            not (asked.tool and asked.thinks),
            "Function tools with reasoning are not supported here. Use /v1/responses.",
        )


def _check_mistral(model: str, body: Json) -> None:
    require_known(body, _MISTRAL_PARAMETERS)
    require(body.get("service_tier") != "default", "Invalid 'service_tier'.")
    rules.require_accepted(model, body.get("reasoning_effort"))
    roles = " ".join(message["role"] for message in body["messages"])
    require("tool user" not in roles, "Unexpected role 'user' after role 'tool'.")


def _check_deepseek(envelope: Envelope, model: str, body: Json, asked: Asked) -> None:
    require(asked.schema is None, "This response_format type is unavailable.")
    kinds = [file.media_type for turn in asked.turns for file in turn.attachments]
    sees = "pro" not in model and all(kind.startswith("image/") for kind in kinds)
    require(sees or not kinds, "This model does not take that kind of content.")
    if asked.tool is None:
        return
    on_beta = envelope.path.startswith("/beta/")
    require(on_beta or not asked.tool.strict, "Strict tools need the beta path.")
    if asked.thinks:
        require(not asked.tool.forced, "Thinking mode does not support this tool_choice.")
        earlier = [message for message in body["messages"] if message["role"] == "assistant"]
        kept = all("reasoning_content" in message for message in earlier)
        require(kept, "In thinking mode 'reasoning_content' must be passed back.")


def reply(call: Call, outcome: Completion) -> Json:
    message: dict[str, Any] = {"role": "assistant", "content": outcome.text}
    finish = "stop"
    if outcome.finish == "refusal" and call.provider != "deepseek":
        message.update(content=None, refusal=outcome.text or REFUSAL_TEXT)
    elif outcome.finish == "refusal":
        finish = "content_filter"
    elif outcome.tool:
        function = {"name": outcome.tool, "arguments": outcome.text}
        tool_call = {"id": f"call_{outcome.serial}", "type": "function", "function": function}
        message.update(content=None, tool_calls=[tool_call])
        finish = "tool_calls"
    if call.provider == "deepseek" and call.thinks:
        message["reasoning_content"] = "Reading the document."
    if outcome.finish == "gave_up":
        finish = _GAVE_UP.get(call.provider, "error")
    finish = _FINISH.get(outcome.finish, finish)
    return {
        "id": f"chatcmpl-{outcome.serial}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": _usage(call, outcome),
    }


def _usage(call: Call, outcome: Completion) -> Json:
    tokens = outcome.tokens
    usage: Json = {
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        "prompt_tokens_details": {"cached_tokens": tokens.cached},
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
    }
    if call.provider == "deepseek":
        usage["prompt_cache_hit_tokens"] = tokens.cached
        usage["prompt_cache_miss_tokens"] = tokens.input - tokens.cached
    else:
        usage["prompt_tokens_details"]["cache_write_tokens"] = tokens.cache_write
    return usage
