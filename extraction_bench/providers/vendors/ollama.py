"""Ollama, through its Chat Completions endpoint."""

from __future__ import annotations

from extraction_bench.providers.provider import LocalProvider
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat


class OllamaChat(Chat):
    def tool_choice(self) -> Json:
        return {}  # not supported


class Ollama(LocalProvider):
    name = "ollama"
    title = "Ollama"
    base_url = "http://localhost:11434/v1"
    base_variable = "OLLAMA_BASE_URL"
    key_variables = ("OLLAMA_API_KEY",)
    wire = OllamaChat
    entry_defaults = {**LocalProvider.entry_defaults, "forced_tool": "never"}
    # It cuts a long prompt to half its window and half the 4 or 5 tokens that it keeps from the
    # start. Older versions cut it to the window.
    truncated_counts = tuple(2**power + kept for power in range(10, 18) for kept in (0, 2, 3))
    imposed_temperature = 1.0
