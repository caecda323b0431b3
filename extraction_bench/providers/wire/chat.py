"""The Chat Completions format, which most providers and local servers speak."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench import exact_json
from extraction_bench.providers import faults
from extraction_bench.providers.exchange import Attachment, Fault, Finish, Reply, Usage
from extraction_bench.providers.reading import (
    arguments_text,
    at,
    nested_usage,
    objects_at,
    parse_object,
    text_at,
)
from extraction_bench.providers.wire.base import (
    EXAMPLE_RESULT,
    TOOL,
    TOOL_DESCRIPTION,
    Json,
    Wire,
    data_uri,
    is_image,
)

_FINISHES = {
    "stop": Finish.FINISHED,
    "tool_calls": Finish.FINISHED,
    "function_call": Finish.FINISHED,
    "length": Finish.CUT_OFF,
    "model_length": Finish.CUT_OFF,
    "content_filter": Finish.REFUSED,
}
_GAVE_UP = ("insufficient_system_resource", "aborted", "abort", "error")


def effort(reasoning: str) -> str:
    return "none" if reasoning == "off" else reasoning


class Chat(Wire):
    limit_parameter = "max_tokens"
    cache_mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}

    def path(self) -> str:
        return "/chat/completions"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        return {
            "model": self.api_name,
            **self.billing_options(),
            self.limit_parameter: limit,
            **(self.reasoning_switch(self.reasoning) if self.reasoning else {}),
            **self._output_format(schema),
            "messages": [{"role": "system", "content": system}] if system else [],
        }

    def billing_options(self) -> Json:
        return {}

    def reasoning_switch(self, level: str) -> Json:
        return {"reasoning_effort": effort(level)}

    def json_format(self) -> Json:
        return {"type": "json_object"}

    def tool_choice(self) -> Json:
        return self.forced_tool() if self.can_force_tool else {"tool_choice": "auto"}

    def forced_tool(self) -> Json:
        return {"tool_choice": {"type": "function", "function": {"name": TOOL}}}

    def pdf_part(self, name: str, uri: str) -> Json:
        return {"type": "file", "file": {"filename": name, "file_data": uri}}

    def stated_cost(self, document: Json) -> float | None:
        """In dollars, where a reply says what it cost."""
        return None

    def _output_format(self, schema: Mapping[str, Any]) -> Json:
        if self.uses_tool:
            function: Json = {"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": schema}
            if self.mechanism == "strict":
                function["strict"] = True
            return {"tools": [{"type": "function", "function": function}], **self.tool_choice()}
        if self.mechanism == "strict":
            named = {"name": TOOL, "strict": True, "schema": schema}
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        return {"response_format": self.json_format()} if self.mechanism == "json" else {}

    def file_part(self, file: Attachment) -> Json:
        if is_image(file):
            return {"type": "image_url", "image_url": {"url": data_uri(file)}}
        return self.pdf_part(file.name, data_uri(file))

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        function = {"name": TOOL, "arguments": exact_json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        return [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": EXAMPLE_RESULT},
        ]

    def feedback_turns(self, earlier: Json, feedback: str) -> list[Json]:
        message = objects_at(earlier, "choices")[0]["message"]
        calls = objects_at(message, "tool_calls")
        if calls and all(map(self._can_return, calls)):
            results = [
                {"role": "tool", "tool_call_id": c["id"], "content": feedback} for c in calls
            ]
            return [{**message, "role": "assistant"}, *results]
        kept = {k: v for k, v in message.items() if k != "tool_calls" and v is not None}
        said = {**kept, "role": "assistant", "content": _answer(message)}
        return [said, self.user_turn(feedback)]

    def _can_return(self, call: Json) -> bool:
        """Self-hosted servers parse earlier calls for their chat template, and fail on bad JSON."""
        if not text_at(call, "id"):
            return False
        arguments = arguments_text(at(call, "function", "arguments"))
        return not self.provider.self_hosted or parse_object(arguments) is not None

    def usage(self, document: Json) -> Usage | None:
        usage = document.get("usage")
        return nested_usage(
            at(usage, "prompt_tokens"),
            at(usage, "completion_tokens"),
            read=at(usage, "prompt_cache_hit_tokens")
            or at(usage, "prompt_tokens_details", "cached_tokens"),
            written=at(usage, "prompt_tokens_details", "cache_write_tokens"),
            reasoning=at(usage, "completion_tokens_details", "reasoning_tokens"),
            total=at(usage, "total_tokens"),
        )

    def reply(self, document: Json, usage: Usage | None) -> Reply | Fault | None:
        choice = next(iter(objects_at(document, "choices")), {})
        reason = text_at(choice, "finish_reason")
        if choice.get("error"):
            return faults.fault_inside(choice, usage)
        if reason in _GAVE_UP:
            return faults.gave_up(reason, usage)
        finish = _FINISHES.get(reason, Finish.STOPPED)
        message = choice.get("message")
        if not isinstance(message, dict):
            return None
        return Reply(
            _answer(message),
            Finish.REFUSED if text_at(message, "refusal") else finish,
            reason,
            bool(objects_at(message, "tool_calls")),
            usage,
            text_at(document, "model") or None,
            text_at(document, "service_tier") or None,
            self.stated_cost(document),
        )


def _answer(message: Json) -> str:
    calls = objects_at(message, "tool_calls")
    if calls:
        return arguments_text(at(calls[0], "function", "arguments"))
    parts = (text_at(p, "text") for p in objects_at(message, "content") if p.get("type") == "text")
    return text_at(message, "content") or "".join(parts) or text_at(message, "refusal")
