"""DeepSeek: Chat Completions, where strict mode is a strict tool on the beta path."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench.providers import schemas
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat


class DeepSeekChat(Chat):
    @property
    def uses_tool(self) -> bool:
        return self.mechanism in ("tool", "strict")

    def path(self) -> str:
        if self.mechanism == "strict" and not self.address.base_url.endswith("/beta"):
            return f"/beta{super().path()}"
        return super().path()

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        call, result = super().call_turns(call_id, arguments)
        return [{**call, **self._no_reasoning()}, result]

    def model_turn(self, text: str) -> Json:
        return {**super().model_turn(text), **self._no_reasoning()}

    def _no_reasoning(self) -> Json:
        """With a tool and thinking, every earlier turn of the model must have this key."""
        return {"reasoning_content": ""} if self.uses_tool and self.reasoning != "off" else {}

    def reasoning_switch(self, level: str) -> Json:
        if level == "off":
            return {"thinking": {"type": "disabled"}}
        return {"thinking": {"type": "enabled"}, "reasoning_effort": level}


class DeepSeek(Provider):
    name = "deepseek"
    title = "DeepSeek"
    family = "deepseek"
    base_url = "https://api.deepseek.com"
    base_variable = "DEEPSEEK_BASE_URL"
    key_variables = ("DEEPSEEK_API_KEY",)
    wire = DeepSeekChat
    default_mechanism = "json"
    strict_subset = schemas.StrictSubset(schemas.BOUNDS | {"pattern"}, schemas.PLAIN_FORMATS)
    entry_defaults = {"forced_tool": "without_reasoning", "attachments": ("image",)}

    def canonical_url(self, url: str, host: str) -> str:
        # Its /v1 is only an alias, and the beta path is not under it.
        return url.removesuffix("/v1") if host == "api.deepseek.com" else url
