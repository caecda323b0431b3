"""OpenRouter: Chat Completions, passed on to other hosts. Each reply states its cost."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from extraction_bench.providers.exchange import Fault, FaultKind, Reply
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.reading import at
from extraction_bench.providers.vendors.openai import cache_switch
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.chat import Chat, effort

_MOST_USD_PER_CALL = 10_000


class OpenRouterChat(Chat):
    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        # Otherwise the call may reach a host that ignores the schema.
        routing = {"provider": {"require_parameters": True}}
        return {**super().parameters(system, schema, limit), **routing}

    def handling_options(self) -> Json:
        return cache_switch(self)

    def reasoning_switch(self, level: str) -> Json:
        return {"reasoning": {"effort": effort(level)}}

    def decode(self, body: str) -> Reply | Fault:
        outcome = super().decode(body)
        if isinstance(outcome, Fault) and outcome.kind is not FaultKind.UNKNOWN_OUTCOME:
            return outcome._replace(maybe_billed=False)  # it charges only for usage that it states
        return outcome

    def stated_cost(self, document: Json) -> float | None:
        costs = [at(document, "usage", "cost")]
        if at(document, "usage", "is_byok") is True:  # the upstream provider bills the user too
            costs.append(at(document, "usage", "cost_details", "upstream_inference_cost"))
        amounts = [float(Decimal(cost)) for cost in costs if type(cost) in (int, Decimal)]
        believable = len(amounts) == len(costs) and all(
            0 <= a <= _MOST_USD_PER_CALL for a in amounts
        )
        return sum(amounts) if believable else None


class OpenRouter(Provider):
    name = "openrouter"
    title = "OpenRouter"
    base_url = "https://openrouter.ai/api/v1"
    base_variable = "OPENROUTER_BASE_URL"
    key_variables = ("OPENROUTER_API_KEY",)
    wire = OpenRouterChat
    hidden_tokens = 800  # it may pass the call to Anthropic
