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
    # It cuts a prompt to the size of its window, so the count shows even a small loss.
    truncated_counts = (2048, 4096, 8192, 16384, 32768)
