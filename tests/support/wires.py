"""Models, prompts and sample replies for the tests of the providers."""

import json

from extraction_bench.providers.exchange import Prompt
from extraction_bench.providers.model import resolve_model
from extraction_bench.providers.prices import load_prices
from extraction_bench.providers.settings import Settings

PRICES = load_prices(None)
NOW = 1798200000  # Friday 2026-12-25, 12:00 UTC
SCHEMA = {
    "type": "object",
    "properties": {"total": {"anyOf": [{"type": "number"}, {"type": "null"}]}},
    "required": ["total"],
    "additionalProperties": False,
}
PROMPT = Prompt("Read it.", 'Total "12.50" €', SCHEMA, 4000)
ANSWER = '{"total": 12.5}'


def model(name, environ=None, prices=PRICES, now=NOW, **settings):
    return resolve_model(name, Settings(**settings), prices, environ or {}, lambda: now)


def sent(model, **changes):
    return json.loads(model.encode(PROMPT._replace(**changes)).body)


def decoded(model, document, status=200, headers=None):
    body = document if isinstance(document, str) else json.dumps(document)
    return model.decode(status, headers or {}, body)


def chat_reply(reason="stop", **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": NOW,
        "model": "built-1",
        "service_tier": "default",
        "choices": [
            {
                "index": 0,
                "finish_reason": reason,
                "message": {"role": "assistant", "content": ANSWER, **message},
            }
        ],
        "usage": {
            "prompt_tokens": 5000,
            "completion_tokens": 400,
            "total_tokens": 5400,
            "prompt_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 3000},
            "completion_tokens_details": {"reasoning_tokens": 300},
        },
    }


def chat_call(call_id="call_1", arguments=ANSWER):
    function = {"name": "extract", "arguments": arguments}
    return {"id": call_id, "type": "function", "function": function}


def responses_reply(**changes):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": NOW,
        "model": "built-1",
        "status": "completed",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
            {"type": "function_call", "call_id": "call_1", "name": "extract", "arguments": ANSWER},
        ],
        "usage": {
            "input_tokens": 5000,
            "output_tokens": 400,
            "total_tokens": 5400,
            "input_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 3000},
            "output_tokens_details": {"reasoning_tokens": 300},
        },
        **changes,
    }


def messages_reply(**changes):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "built-1",
        "stop_reason": "tool_use",
        "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": "sealed"},
            {"type": "tool_use", "id": "toolu_1", "name": "extract", "input": {"total": 12.5}},
        ],
        "usage": {
            "input_tokens": 1000,
            "cache_read_input_tokens": 1000,
            "cache_creation_input_tokens": 3000,
            "output_tokens": 400,
            "output_tokens_details": {"thinking_tokens": 300},
        },
        **changes,
    }


def gemini_reply(reason="STOP", parts=None):
    call = {"name": "extract", "id": "call_1", "args": {"total": 12.5}}
    if parts is None:
        parts = [{"functionCall": call, "thoughtSignature": "c2VhbGVk"}]
    return {
        "modelVersion": "built-1",
        "candidates": [{"finishReason": reason, "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {
            "promptTokenCount": 6000,
            "cachedContentTokenCount": 5000,
            "candidatesTokenCount": 100,
            "thoughtsTokenCount": 300,
            "totalTokenCount": 6400,
        },
    }
