"""OpenAI's Responses API."""

from __future__ import annotations

import time

from extraction_bench.demo.simulator import rules
from extraction_bench.demo.simulator.call import Asked, Call, Completion, Envelope, Json, Tool, Turn
from extraction_bench.demo.simulator.chat import require_reasoning_fits
from extraction_bench.demo.simulator.rules import REFUSAL_TEXT, SIGNATURE, require, require_known

_PARAMETERS = (
    "model instructions input max_output_tokens text tools tool_choice parallel_tool_calls "
    "reasoning include prompt_cache_options prompt_cache_key service_tier temperature top_p "
    "store stream metadata user truncation"
)
_MIN_OUTPUT_TOKENS = 16
_TEXT_PARTS = {"input_text": "text", "output_text": "text", "refusal": "refusal"}
_FILE_PARTS = {"input_file": "file_data", "input_image": "image_url"}
_INCOMPLETE = {"cut_off": "max_output_tokens", "filtered": "content_filter"}


def read(envelope: Envelope, model: str, body: Json) -> Asked:
    require_known(body, _PARAMETERS)
    items = body["input"]
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    system = [body["instructions"]] if body.get("instructions") else []
    turns = []
    for item in items:
        if item.get("role") in ("system", "developer"):
            system.append(_turn(item).text)
        elif item.get("type") != "reasoning":
            turns.append(_turn(item))
    effort = body.get("reasoning", {}).get("effort")
    thinks = effort != "none" if effort else rules.traits(model).thinks
    require_reasoning_fits(model, effort, body, thinks)
    if thinks and turns[-1].results:  # calls of earlier turns need no reasoning item
        kept = any(item.get("encrypted_content") == SIGNATURE for item in items)
        require(kept, "A function call was provided without its reasoning item.")
    limit = body.get("max_output_tokens")
    require(limit is None or limit >= _MIN_OUTPUT_TOKENS, "'max_output_tokens' is below 16.")
    form = body.get("text", {}).get("format", {"type": "text"})
    schema = None
    if form["type"] == "json_schema":
        rules.require_name(form["name"])
        schema = form["schema"]
        if form.get("strict"):
            rules.require_strict(envelope.provider, schema)
    json_mode = form["type"] == "json_object"
    return Asked("\n".join(system), turns, limit, thinks, _tool(body), json_mode, schema)


def _turn(item: Json) -> Turn:
    if item.get("type") == "function_call":
        return Turn(False, item["arguments"], calls=(item["call_id"],))
    if item.get("type") == "function_call_output":
        output = _turn({"role": "user", "content": item["output"]})
        return output._replace(results=(item["call_id"],))
    from_user, content = item["role"] != "assistant", item["content"]
    if isinstance(content, str):
        return Turn(from_user, content)
    texts = [part[_TEXT_PARTS[part["type"]]] for part in content if part["type"] in _TEXT_PARTS]
    uris = [part[_FILE_PARTS[part["type"]]] for part in content if part["type"] not in _TEXT_PARTS]
    return Turn(from_user, "\n".join(texts), tuple(map(rules.attachment_from_uri, uris)))


def _tool(body: Json) -> Tool | None:
    choice = body.get("tool_choice", "auto")
    if not body.get("tools") or choice == "none":
        return None
    tool = body["tools"][0]
    chosen = None if choice in ("auto", "required") else choice["name"]
    # A tool that does not say is made strict.
    strict, forced = tool.get("strict", True), choice == "required"
    return rules.offered_tool(tool["name"], tool["parameters"], strict, forced, chosen)


def reply(call: Call, outcome: Completion) -> Json:
    reason, tokens = _INCOMPLETE.get(outcome.finish), outcome.tokens
    status = "incomplete" if reason else "completed"
    output: list[Json] = []
    if call.thinks:
        thought = {"type": "reasoning", "summary": [], "encrypted_content": SIGNATURE}
        output.append({"id": f"rs_{outcome.serial}", **thought})
    if outcome.text or outcome.finish == "refusal":
        output.append({**_item(outcome), "status": status})
    failed = outcome.finish == "gave_up"
    return {
        "id": f"resp_{outcome.serial}",
        "object": "response",
        "created_at": int(time.time()),
        "model": call.model,
        "status": "failed" if failed else status,
        "error": {"code": "server_error", "message": "The model failed."} if failed else None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": call.body.get("tool_choice", "auto"),
        "tools": call.body.get("tools", []),
        "usage": {
            "input_tokens": tokens.input,
            "input_tokens_details": {
                "cached_tokens": tokens.cached,
                "cache_write_tokens": tokens.cache_write,
            },
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
            "total_tokens": tokens.input + tokens.output,
        },
    }


def _item(outcome: Completion) -> Json:
    if outcome.tool:
        ids = {"id": f"fc_{outcome.serial}", "call_id": f"call_{outcome.serial}"}
        return {**ids, "type": "function_call", "name": outcome.tool, "arguments": outcome.text}
    part: Json = {"type": "output_text", "text": outcome.text, "annotations": []}
    if outcome.finish == "refusal":
        part = {"type": "refusal", "refusal": outcome.text or REFUSAL_TEXT}
    return {
        "id": f"msg_{outcome.serial}",
        "type": "message",
        "role": "assistant",
        "content": [part],
    }
