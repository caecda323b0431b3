"""The Messages format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench.providers.exchange import Attachment, Finish, Reply, Usage
from extraction_bench.providers.reading import arguments_text, at, objects_at, text_at, token_counts
from extraction_bench.providers.settings import LEAST_THINKING_BUDGET
from extraction_bench.providers.wire.base import (
    EXAMPLE_RESULT,
    TOOL,
    TOOL_DESCRIPTION,
    Json,
    Wire,
    base64_text,
    is_image,
)

_FINISHES = {
    "end_turn": Finish.FINISHED,
    "tool_use": Finish.FINISHED,
    "stop_sequence": Finish.FINISHED,
    "max_tokens": Finish.CUT_OFF,
    "model_context_window_exceeded": Finish.CUT_OFF,
    "pause_turn": Finish.CUT_OFF,
    "refusal": Finish.REFUSED,
    "schema_enforcement_failed": Finish.BAD_STRUCTURE,
}
# For models that take a budget and no effort: the part of the output limit given to thinking.
_BUDGET_SHARES = {"minimal": 0.0, "low": 0.25, "medium": 0.5}
_LARGEST_SHARE = 0.75
_THINKING_OFF = {"adaptive": "disabled", "between_tools": "between_tools"}


class Messages(Wire):
    own_path = r"/v1(/messages)?$"
    models_path = "/v1/models?limit=1000"
    models_cursor = "after_id"
    takes_seed = takes_top_p_with_temperature = False
    highest_temperature = 1
    cache_mark = {"cache_control": {"type": "ephemeral"}}

    @staticmethod
    def listed_models(document: Json) -> tuple[list[str], str]:
        names, _ = Wire.listed_models(document)
        return names, text_at(document, "last_id") if document.get("has_more") else ""

    def path(self) -> str:
        return "/v1/messages"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        parameters = {"model": self.api_name, "max_tokens": limit, **self._thinking(limit)}
        if system:
            parameters["system"] = system
        if self.mechanism == "strict":
            output_format = {"type": "json_schema", "schema": schema}
            parameters.setdefault("output_config", {})["format"] = output_format
        elif self.uses_tool:
            tool = {"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": schema}
            choice = {"type": "tool", "name": TOOL} if self.can_force_tool else {"type": "auto"}
            parameters.update(tools=[tool], tool_choice=choice)
        return parameters

    def _thinking(self, limit: int) -> Json:
        level, style = self.reasoning, self.entry.thinking
        if level is None:
            return {}
        if level == "off":
            return {"thinking": {"type": _THINKING_OFF[style]}} if style in _THINKING_OFF else {}
        if style == "budget":
            share = _BUDGET_SHARES.get(level, _LARGEST_SHARE)
            budget = max(LEAST_THINKING_BUDGET, int(limit * share))
            return {"thinking": {"type": "enabled", "budget_tokens": budget}}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}}

    def file_part(self, file: Attachment) -> Json:
        source = {"type": "base64", "media_type": file.media_type, "data": base64_text(file)}
        return {"type": "image" if is_image(file) else "document", "source": source}

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        call = {"type": "tool_use", "id": call_id, "name": TOOL, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": EXAMPLE_RESULT}
        turns = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
        # A model that thinks must show its thinking for a call, unless that turn has ended.
        return turns if self.reasoning == "off" else [*turns, self.model_turn("Done.")]

    def mark_for_caching(self, parameters: Json) -> None:
        if parameters["messages"]:
            super().mark_for_caching(parameters)
        else:
            parameters["system"] = self.marked(parameters["system"])

    def feedback_turns(self, earlier: Json, feedback: str) -> list[Json]:
        # A blank text block is refused as input, and so is a turn with no blocks.
        blocks = [
            block
            for block in objects_at(earlier, "content")
            if block.get("type") != "text" or text_at(block, "text").strip()
        ]
        said = [{"role": "assistant", "content": blocks}] if blocks else []
        results = [
            {
                "type": "tool_result",
                "tool_use_id": b.get("id"),
                "is_error": True,
                "content": feedback,
            }
            for b in _blocks(earlier, "tool_use")
        ]
        return [*said, {"role": "user", "content": results or feedback}]

    def usage(self, document: Json) -> Usage | None:
        usage = document.get("usage")
        counts = token_counts(
            (at(usage, "input_tokens"), at(usage, "output_tokens")),
            (
                at(usage, "cache_read_input_tokens"),
                at(usage, "cache_creation_input_tokens"),
                at(usage, "cache_creation", "ephemeral_5m_input_tokens"),
                at(usage, "cache_creation", "ephemeral_1h_input_tokens"),
                at(usage, "output_tokens_details", "thinking_tokens"),
            ),
        )
        if counts is None:
            return None
        sent, produced, read, written, brief, hour, thinking = counts
        thinking = min(thinking, produced)
        found = Usage(sent, read, max(brief, written - hour), hour, produced - thinking, thinking)
        return found if found.total_input else None

    def reply(self, document: Json, usage: Usage | None) -> Reply | None:
        reason = text_at(document, "stop_reason")
        if not reason and not isinstance(document.get("content"), list):
            return None
        calls = _blocks(document, "tool_use")
        said = "".join(text_at(block, "text") for block in _blocks(document, "text"))
        return Reply(
            arguments_text(calls[0].get("input")) if calls else said,
            _FINISHES.get(reason, Finish.STOPPED),
            reason,
            bool(calls),
            usage,
            text_at(document, "model") or None,
            text_at(document, "usage", "service_tier") or None,
        )


def _blocks(document: Json, kind: str) -> list[Json]:
    return [block for block in objects_at(document, "content") if block.get("type") == kind]
