"""Any other server that speaks Chat Completions, given by --base-url."""

from __future__ import annotations

from extraction_bench.providers.provider import Provider
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat


class CompatibleChat(Chat):
    def forced_tool(self) -> Json:
        return {"tool_choice": "required"}  # the one form that every server with forcing takes


class Compatible(Provider):
    name = "compatible"
    title = "an OpenAI-compatible server"
    key_variables = ("OPENAI_API_KEY",)
    needs_key = False
    wire = CompatibleChat
    hidden_tokens = 800
    self_hosted = True
