"""The Responses format, used for what Chat refuses, such as a tool together with reasoning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import option
from extraction_bench.providers import faults
from extraction_bench.providers.exchange import (
    Attachment,
    Fault,
    Finish,
    RefusedCombinationError,
    Reply,
    Usage,
)
from extraction_bench.providers.provider import Target
from extraction_bench.providers.reading import arguments_text, at, nested_usage, objects_at, text_at
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.wire.base import (
    EXAMPLE_RESULT,
    TOOL,
    TOOL_DESCRIPTION,
    Json,
    Wire,
    data_uri,
    is_image,
)
from extraction_bench.providers.wire.chat import Chat, effort

_FINISHES = {
    "completed": Finish.FINISHED,
    "max_output_tokens": Finish.CUT_OFF,
    "reasoning_deadline_exceeded": Finish.CUT_OFF,
    "max_messages": Finish.CUT_OFF,
    "steered": Finish.CUT_OFF,
    "content_filter": Finish.REFUSED,
}
_LEAST_OUTPUT = 16


class Responses(Wire):
    turns_key = "input"
    text_type = "input_text"
    takes_seed = False
    cache_mark = Chat.cache_mark

    def __init__(self, target: Target, settings: Settings) -> None:
        if settings.max_output_tokens < _LEAST_OUTPUT:
            raise RefusedCombinationError(
                f"{target.name}: these settings need {option('max_output_tokens')} of "
                f"{_LEAST_OUTPUT} or more."
            )
        super().__init__(target, settings)

    def billing_options(self) -> Json:
        return {}

    def path(self) -> str:
        return "/responses"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        return {
            "model": self.api_name,
            **self.billing_options(),
            "instructions": system,
            "max_output_tokens": limit,
            "store": False,
            **({"reasoning": {"effort": effort(self.reasoning)}} if self.reasoning else {}),
            **self._output_format(schema),
        }

    def _output_format(self, schema: Mapping[str, Any]) -> Json:
        if self.mechanism == "strict":
            named = {"name": TOOL, "strict": True, "schema": schema}
            return {"text": {"format": {"type": "json_schema", **named}}}
        if not self.uses_tool:
            return {"text": {"format": {"type": "json_object"}}} if self.mechanism == "json" else {}
        tool = {"type": "function", "name": TOOL}
        return {
            # `strict` is on by default.
            "tools": [
                {**tool, "description": TOOL_DESCRIPTION, "parameters": schema, "strict": False}
            ],
            "tool_choice": tool if self.can_force_tool else "auto",
        }

    def user_turn(self, text: str, files: Sequence[Attachment] = ()) -> Json:
        if self.mechanism == "json":  # JSON mode needs the word in a turn, not in `instructions`
            text += "\n\nReply in JSON."
        return super().user_turn(text, files)

    def file_part(self, file: Attachment) -> Json:
        if is_image(file):
            return {"type": "input_image", "image_url": data_uri(file), "detail": "auto"}
        return {"type": "input_file", "filename": file.name, "file_data": data_uri(file)}

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        call = {"call_id": call_id, "name": TOOL, "arguments": exact_json.dumps(arguments)}
        result = {"call_id": call_id, "output": EXAMPLE_RESULT}
        return [{"type": "function_call", **call}, {"type": "function_call_output", **result}]

    def mark_for_caching(self, parameters: Json) -> None:
        turns = parameters["input"]
        if turns:
            # Only input takes a mark: a call's result, or else the last example's document.
            last, key = (turns[-1], "output") if self.uses_tool else (turns[-2], "content")
            last[key] = self.marked(last[key])
        else:  # `instructions` is plain text, which takes no mark
            content = self.marked(parameters.pop("instructions"))
            turns.append({"role": "developer", "content": content})

    def feedback_turns(self, earlier: Json, feedback: str) -> list[Json]:
        items = objects_at(earlier, "output")
        while items and items[-1].get("type") == "reasoning":
            items.pop()  # reasoning that led to nothing is refused as input
        results = [
            {"type": "function_call_output", "call_id": call.get("call_id"), "output": feedback}
            for call in _calls(earlier)
        ]
        return [*items, *(results or [self.user_turn(feedback)])]

    def usage(self, document: Json) -> Usage | None:
        usage = document.get("usage")
        return nested_usage(
            at(usage, "input_tokens"),
            at(usage, "output_tokens"),
            read=at(usage, "input_tokens_details", "cached_tokens"),
            written=at(usage, "input_tokens_details", "cache_write_tokens"),
            reasoning=at(usage, "output_tokens_details", "reasoning_tokens"),
            total=at(usage, "total_tokens"),
        )

    def reply(self, document: Json, usage: Usage | None) -> Reply | Fault | None:
        reason = text_at(document, "incomplete_details", "reason") or text_at(document, "status")
        if reason in ("failed", "cancelled"):
            return faults.gave_up(reason, usage)
        if not isinstance(document.get("output"), list) or reason in ("queued", "in_progress"):
            return None
        parts = [
            part
            for item in objects_at(document, "output")
            if item.get("type") == "message" and item.get("phase") != "commentary"
            for part in objects_at(item, "content")
        ]
        refusal = "".join(text_at(part, "refusal") for part in parts)
        said = "".join(text_at(part, "text") for part in parts) or refusal
        calls = _calls(document)
        return Reply(
            arguments_text(calls[0].get("arguments")) if calls else said,
            Finish.REFUSED if refusal else _FINISHES.get(reason, Finish.STOPPED),
            reason,
            bool(calls),
            usage,
            text_at(document, "model") or None,
            text_at(document, "service_tier") or None,
        )


def _calls(document: Json) -> list[Json]:
    return [item for item in objects_at(document, "output") if item.get("type") == "function_call"]
