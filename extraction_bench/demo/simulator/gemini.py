"""Gemini's generateContent."""

from __future__ import annotations

import re
from typing import Any

from extraction_bench.demo.simulator import rules
from extraction_bench.demo.simulator.call import Asked, Call, Completion, Envelope, Json, Tool, Turn
from extraction_bench.demo.simulator.rules import SIGNATURE, require, require_known

_PARAMETERS = "contents systemInstruction generationConfig tools toolConfig safetySettings"
_CONFIG = (
    "maxOutputTokens responseMimeType responseJsonSchema responseSchema thinkingConfig "
    "temperature topP topK seed stopSequences candidateCount"
)
_LEVELS = ("", "minimal", "low", "medium", "high", "xhigh")
_FINISH_REASONS = {
    "finished": "STOP",
    "cut_off": "MAX_TOKENS",
    "refusal": "SAFETY",
    "bad_structure": "MALFORMED_FUNCTION_CALL",
    "gave_up": "OTHER",
}


def read(envelope: Envelope, model: str, body: Json) -> Asked:
    require_known(body, _PARAMETERS)
    config = body.get("generationConfig", {})
    require_known(config, _CONFIG)
    thinking = _camel(config.get("thinkingConfig", {}))
    level, budgeted = thinking.get("thinkingLevel", "").lower(), "thinkingBudget" in thinking
    require(level in _LEVELS, f"Invalid thinking level '{level}'.")
    require(not (level and budgeted), "Set a thinking level or a thinking budget, not both.")
    rules.require_accepted(model, level, "thinkingBudget" * budgeted)
    thinks = rules.traits(model).thinks
    schema = config.get("responseJsonSchema", config.get("responseSchema"))
    json_mode = config.get("responseMimeType") == "application/json"
    require(json_mode or schema is None, "A response schema needs the JSON MIME type.")
    system = _turn(body["systemInstruction"], False).text if "systemInstruction" in body else ""
    current = body["contents"][-2:]  # calls of earlier turns need no signature
    turns = [_turn(content, thinks and content in current) for content in body["contents"]]
    limit = config.get("maxOutputTokens")
    return Asked(system, turns, limit, thinks, _tool(body), json_mode, schema)


def _camel(members: Json) -> Json:
    """Google's JSON takes both spellings of a name, and its own client mixes them."""
    return {re.sub(r"_(.)", lambda m: m[1].upper(), key): value for key, value in members.items()}


def _turn(content: Json, thinks: bool) -> Turn:
    role, parts = content.get("role", "user"), content["parts"]
    require(role in ("user", "model"), "Please use a valid role: user, model.")
    require(parts, "contents.parts must not be empty.")
    calling = [part for part in parts if "functionCall" in part]
    signed = all(part.get("thoughtSignature") == SIGNATURE for part in calling[:1])
    require(signed or not thinks, "A function call is missing its thought signature.")
    results = [part["functionResponse"] for part in parts if "functionResponse" in part]
    texts = [part["text"] for part in parts if "text" in part]
    texts += [str(value) for result in results for value in result["response"].values()]
    blobs = [_camel(part["inlineData"]) for part in parts if "inlineData" in part]
    url_safe = str.maketrans("-_", "+/")
    return Turn(
        role == "user",
        "\n".join(texts),
        tuple(rules.attachment(b["mimeType"], b["data"].translate(url_safe)) for b in blobs),
        tuple(part["functionCall"]["name"] for part in calling),
        tuple(result["name"] for result in results),
    )


def _tool(body: Json) -> Tool | None:
    calling = body.get("toolConfig", {}).get("functionCallingConfig", {})
    mode = calling.get("mode", "AUTO")
    require(mode in ("AUTO", "ANY", "VALIDATED", "NONE"), f"Invalid calling mode '{mode}'.")
    if not body.get("tools") or mode == "NONE":
        return None
    tool = _camel(body["tools"][0]["functionDeclarations"][0])
    chosen = calling.get("allowedFunctionNames", [None])[0] if mode == "ANY" else None
    schema = tool["parametersJsonSchema"]
    return rules.offered_tool(tool["name"], schema, False, mode == "ANY", chosen)


def reply(call: Call, outcome: Completion) -> Json:
    tokens, arguments = outcome.tokens, outcome.arguments()
    counts = {
        "promptTokenCount": tokens.input,
        "cachedContentTokenCount": tokens.cached,
        "candidatesTokenCount": tokens.output - tokens.reasoning,
        "thoughtsTokenCount": tokens.reasoning,
        "totalTokenCount": tokens.input + tokens.output,
    }
    body: dict[str, Any] = {
        "responseId": f"gemini-{outcome.serial}",
        "modelVersion": call.model,
        # Google's JSON leaves out whatever is zero or empty.
        "usageMetadata": {name: count for name, count in counts.items() if count},
    }
    if outcome.finish == "filtered":
        return {**body, "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    part: Json = {"text": outcome.text}
    if arguments is not None:
        part = {"functionCall": {"name": outcome.tool, "args": arguments}}
    if call.thinks:
        part["thoughtSignature"] = SIGNATURE
    content = {"role": "model", "parts": [part]} if outcome.text else {"role": "model"}
    candidate = {"index": 0, "content": content, "finishReason": _FINISH_REASONS[outcome.finish]}
    return {**body, "candidates": [candidate]}
