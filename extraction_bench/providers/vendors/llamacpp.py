"""llama.cpp's server."""

from __future__ import annotations

from extraction_bench.providers.provider import LocalProvider
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat

# It lets a small model write prose until the limit, even when the tool is forced.
# Naming the tag works (17 of 18 replies); wordings that suit any chat template got 11 at best.
CALL_HINT = "Start your reply with <tool_call>"


class LlamaCppChat(Chat):
    def reasoning_switch(self, level: str) -> Json:
        # It ignores `reasoning_effort`. Each chat template reads one of these, or neither.
        thinks = level != "off"
        depth = {"reasoning_effort": level} if thinks else {}
        return {"chat_template_kwargs": {"enable_thinking": thinks, **depth}}

    def json_format(self) -> Json:
        # It enforces nothing unless it has a schema.
        return {**super().json_format(), "schema": {"type": "object"}}

    def forced_tool(self) -> Json:
        # With parallel calls the model may repeat its call until the limit.
        return {"tool_choice": "required", "parallel_tool_calls": False}

    def forced_call_hint(self) -> str:
        return CALL_HINT


class LlamaCpp(LocalProvider):
    name = "llamacpp"
    title = "llama.cpp"
    base_url = "http://127.0.0.1:8080/v1"
    base_variable = "LLAMACPP_BASE_URL"
    key_variables = ("LLAMACPP_API_KEY",)
    wire = LlamaCppChat
    refuses_long_input = True
