"""Mistral: Chat Completions, with a part of its own for PDFs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench.providers.provider import Provider
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat


class MistralChat(Chat):
    def billing_options(self) -> Json:
        return {"service_tier": "standard_only"}  # an account's own default may be the dearer tier

    def sampling_parameters(self, sampling: Mapping[str, float]) -> Json:
        return {name.replace("seed", "random_seed"): value for name, value in sampling.items()}

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        # It refuses a user's turn straight after a tool's result.
        return [*super().call_turns(call_id, arguments), self.model_turn("Done.")]

    def pdf_part(self, name: str, uri: str) -> Json:
        return {"type": "document_url", "document_url": uri}


class Mistral(Provider):
    name = "mistral"
    title = "Mistral"
    family = "mistral"
    base_url = "https://api.mistral.ai/v1"
    base_variable = "MISTRAL_BASE_URL"
    key_variables = ("MISTRAL_API_KEY",)
    has_imitators = in_first_release = False
    wire = MistralChat

    def canonical_url(self, url: str, host: str) -> str:
        return f"{url}/v1" if host.endswith(".mistral.ai") and url.endswith(host) else url

    def host_price_factor(self, host: str) -> float:
        return 1.1 if host in ("api.eu.mistral.ai", "api.us.mistral.ai") else 1.0
