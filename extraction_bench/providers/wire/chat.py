"""The Chat Completions format: OpenAI, DeepSeek, Azure, OpenRouter and compatible servers."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from extraction_bench.providers import faults
from extraction_bench.providers.exchange import Attachment, Fault, Finish, Reply, Usage
from extraction_bench.providers.prices import Entry
from extraction_bench.providers.reading import (
    arguments_text,
    at,
    nested_usage,
    objects_at,
    parse_object,
    text_at,
)
from extraction_bench.providers.wire.base import (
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
    "content_filter": Finish.REFUSED,
}
_GAVE_UP = ("insufficient_system_resource", "aborted", "abort", "error")
_MOST_USD_PER_CALL = 10_000


def openai_billing(entry: Entry) -> Json:
    """Keep to list price: a project's own tier may cost double, and OpenAI caches unasked."""
    caching = {"prompt_cache_options": {"mode": "explicit"}} if entry.cache_switch else {}
    return {"service_tier": "default", **caching}


def effort(reasoning: str) -> str:
    return "none" if reasoning == "off" else reasoning


class Chat(Wire):
    @property
    def _is_strict_tool(self) -> bool:
        return self.provider.name == "deepseek" and self.mechanism == "strict"

    @property
    def uses_tool(self) -> bool:
        return self.mechanism == "tool" or self._is_strict_tool

    def path(self) -> str:
        if self.address.api_version:
            deployment, version = quote(self.api_name, safe=""), quote(self.address.api_version)
            return f"/deployments/{deployment}/chat/completions?api-version={version}"
        if self._is_strict_tool and not self.address.base_url.endswith("/beta"):
            return "/beta/chat/completions"
        return "/chat/completions"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        parameters = {
            "model": self.api_name,
            **(openai_billing(self.entry) if self.provider.name == "openai" else {}),
            self.provider.limit_parameter: limit,
            **self._reasoning_switch(),
            **self._output_format(schema),
            "messages": [{"role": "system", "content": system}] if system else [],
        }
        if self.provider.name == "openrouter":
            # Otherwise the call may reach a host that ignores the schema.
            parameters["provider"] = {"require_parameters": True}
        return parameters

    def _reasoning_switch(self) -> Json:
        level, provider = self.reasoning, self.provider.name
        if level is None:
            return {}
        if provider == "deepseek":
            if level == "off":
                return {"thinking": {"type": "disabled"}}
            return {"thinking": {"type": "enabled"}, "reasoning_effort": level}
        if provider == "openrouter":
            return {"reasoning": {"effort": effort(level)}}
        if provider == "llamacpp":
            # It ignores `reasoning_effort`. Each chat template reads one of these, or neither.
            thinks = level != "off"
            depth = {"reasoning_effort": level} if thinks else {}
            return {"chat_template_kwargs": {"enable_thinking": thinks, **depth}}
        return {"reasoning_effort": effort(level)}

    def _output_format(self, schema: Mapping[str, Any]) -> Json:
        if self.uses_tool:
            function: Json = {"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": schema}
            if self._is_strict_tool:
                function["strict"] = True
            return {"tools": [{"type": "function", "function": function}], **self._tool_choice()}
        if self.mechanism == "strict":
            named = {"name": TOOL, "strict": True, "schema": schema}
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        if self.mechanism != "json":
            return {}
        # llama.cpp enforces nothing unless it has a schema.
        any_object = {"schema": {"type": "object"}} if self.provider.name == "llamacpp" else {}
        return {"response_format": {"type": "json_object", **any_object}}

    def _tool_choice(self) -> Json:
        if self.provider.tool_choice is None:
            return {}
        if not self.can_force_tool:
            return {"tool_choice": "auto"}
        if self.provider.name == "llamacpp":  # or the model may repeat its call until the limit
            return {"tool_choice": "required", "parallel_tool_calls": False}
        if self.provider.tool_choice == "required":
            return {"tool_choice": "required"}
        return {"tool_choice": {"type": "function", "function": {"name": TOOL}}}

    def user_turn(self, text: str, attachment: Attachment | None = None) -> Json:
        if attachment is None:
            return {"role": "user", "content": text}
        uri = data_uri(attachment)
        part: Json = {"type": "file", "file": {"filename": attachment.name, "file_data": uri}}
        if is_image(attachment):
            part = {"type": "image_url", "image_url": {"url": uri}}
        words = [{"type": "text", "text": text}] if text.strip() else []
        return {"role": "user", "content": [part, *words]}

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
            _stated_cost(document) if self.provider.name == "openrouter" else None,
        )


def _answer(message: Json) -> str:
    calls = objects_at(message, "tool_calls")
    if calls:
        return arguments_text(at(calls[0], "function", "arguments"))
    parts = (text_at(p, "text") for p in objects_at(message, "content") if p.get("type") == "text")
    return text_at(message, "content") or "".join(parts) or text_at(message, "refusal")


def _stated_cost(document: Json) -> float | None:
    costs = [at(document, "usage", "cost")]
    if at(document, "usage", "is_byok") is True:  # the upstream provider bills the user directly
        costs.append(at(document, "usage", "cost_details", "upstream_inference_cost"))
    amounts = [float(Decimal(cost)) for cost in costs if type(cost) in (int, Decimal)]
    believable = len(amounts) == len(costs) and all(0 <= a <= _MOST_USD_PER_CALL for a in amounts)
    return sum(amounts) if believable else None
