"""A model with its settings: all that the rest of the program needs to know about a provider."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

from extraction_bench.providers import faults, limits
from extraction_bench.providers.addresses import Address, find_address
from extraction_bench.providers.batches import AnthropicBatches, BatchFormat, OpenAIBatches
from extraction_bench.providers.catalog import request_headers
from extraction_bench.providers.choices import Choices, choose
from extraction_bench.providers.exchange import (
    Fault,
    Prompt,
    RateLimit,
    RefusedCombinationError,
    Reply,
    Request,
    Usage,
)
from extraction_bench.providers.names import SIMULATED_PREFIX, Identity, identify
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.wire.base import Wire
from extraction_bench.providers.wire.chat import Chat
from extraction_bench.providers.wire.generate_content import Gemini
from extraction_bench.providers.wire.messages import Messages
from extraction_bench.providers.wire.responses import Responses, check_output_limit

__all__ = ["Model", "RefusedCombinationError", "resolve_model"]

_WIRES: Mapping[str, type[Wire]] = {"chat": Chat, "messages": Messages, "gemini": Gemini}
_BATCHES: Mapping[str, Callable[[str, str], BatchFormat]] = {
    "openai": OpenAIBatches,
    "anthropic": AnthropicBatches,
}
_ATTACHMENT_KINDS = {
    "application/pdf": "pdf",
    **dict.fromkeys(("image/png", "image/jpeg", "image/webp", "image/gif"), "image"),
}

_OPENAI_TIER_FACTORS = {"flex": 0.5, "priority": 2.0, "fast": 2.0}
_OPENAI_REGIONAL_FACTOR = 1.1
_LARGEST_CONTEXT = 1_050_000  # stands in for an unknown window
_CALL_S = 3600
_BATCH_S = 25 * 3600

# Rough figures for estimates and pacing. The cap never rests on them.
_REASONING_TOKENS = {
    "minimal": 20,
    "low": 150,
    "medium": 500,
    "high": 1200,
    "xhigh": 2500,
    "max": 5000,
}
_USUAL_CHARACTERS_PER_TOKEN = 4.8
_USUAL_ANSWER_TOKENS = 100
_SCHEMA_TOKENS_PER_ANSWER_TOKEN = 2.5
_ANTHROPIC_TOOL_TOKENS = Usage(input=500, output=34)
_BYTES_PER_COUNTED_TOKEN = 4
_BYTES_PER_ATTACHMENT_TOKEN = 50
# Running text takes about half as many, so a count below this suggests that text was lost.
_MOST_CHARACTERS_PER_TOKEN = 8
_REFUSE_LONG_INPUT = ("llamacpp", "vllm")  # with an error, so a low count is only padding
_OLLAMA_WINDOWS = (2048, 4096, 8192, 16384, 32768)


def resolve_model(
    name: str,
    settings: Settings,
    prices: PriceList,
    environ: Mapping[str, str],
    clock: Callable[[], float] = time.time,
) -> Model:
    identity = identify(name, settings, prices)
    address = find_address(identity.provider, settings.base_url, environ)
    return Model(name, identity, address, settings, clock)


def _wire_format(identity: Identity, address: Address, choices: Choices) -> type[Wire]:
    name = identity.provider.name
    if name in ("openai", "azure") and not address.api_version and choices.mechanism == "tool":
        # OpenAI's own models reason unasked; a deployment's name says nothing about its model.
        unswitched = None if identity.imitated or name == "azure" else "off"
        if choices.reasoning not in ("off", unswitched):
            return Responses
    return _WIRES[identity.provider.protocol]


def _unpadded_characters(body: bytes) -> int:
    """A run of spaces or dashes, however long, may be one token."""
    return len(re.sub(r"(.)\1+", r"\1", body.decode("utf-8", "replace")))


class Model:
    """Translates and prices calls; it makes none. A price of None is unknown, never zero."""

    def __init__(
        self,
        name: str,
        identity: Identity,
        address: Address,
        settings: Settings,
        clock: Callable[[], float],
    ) -> None:
        choices = choose(name, identity, settings)
        self.name = name
        self.api_name, self.provider, self.entry, _ = identity
        self.base_url, self.host, _ = address
        self.simulated = name.startswith(SIMULATED_PREFIX)
        self.mechanism, self.reasoning, _ = choices
        self.reasoning_levels = self.entry.reasoning
        self.max_output_tokens = settings.max_output_tokens
        self.output_ceiling = self.entry.max_output
        self.context_tokens = self.entry.context
        self.priced = self.entry.tariff is not None
        self._identity, self._settings, self._clock = identity, settings, clock
        self._wire = _wire_format(identity, address, choices)(identity, address, choices)
        if isinstance(self._wire, Responses):
            check_output_limit(name, self.max_output_tokens)
        self.uses_tool = self._wire.uses_tool
        batches = _BATCHES.get(self.provider.name)
        self.batch = batches(self.base_url, self._wire.path()) if batches else None

    def for_schema(self, schema: Mapping[str, Any]) -> Model:
        """This model, ready for the schema. If that is too large for strict mode, a mechanism
        that the user chose is refused, and a default one gives way to the tool.
        """
        refusal = self._wire.schema_refusal(schema)
        if refusal is None:
            return self
        if self._settings.mechanism:
            raise refusal
        settings = self._settings._replace(mechanism="tool")
        return Model(self.name, self._identity, self._wire.address, settings, self._clock)

    def accepts(self, media_type: str) -> bool:
        return _ATTACHMENT_KINDS.get(media_type) in self.entry.attachments

    def encode(self, prompt: Prompt) -> Request:
        if prompt.attachment and not self.accepts(prompt.attachment.media_type):
            raise RefusedCombinationError(
                f"{self.name} does not take {prompt.attachment.media_type} files. "
                "Send the document's text, or choose another model."
            )
        return self._wire.encode(prompt)

    def headers(self, key: str | None) -> dict[str, str]:
        return request_headers(self.provider, key)

    def decode(self, status: int, headers: Mapping[str, str], body: str) -> Reply | Fault:
        if 200 <= status < 300:
            return self._wire.decode(body)
        return faults.http_fault(status, headers, body)

    def rate_limits(self, headers: Mapping[str, str]) -> list[RateLimit]:
        return limits.rate_limits(headers)

    def counted(self, request: Request, kind: str) -> float:
        """What the provider takes from the allowance of this kind for the request."""
        if kind == "requests":
            return 1.0
        anthropic = self.provider.protocol == "messages"
        density = self.entry.characters_per_token if anthropic else _BYTES_PER_COUNTED_TOKEN
        sent = len(request.body) / (
            _BYTES_PER_ATTACHMENT_TOKEN if request.has_attachment else density
        )
        if self.provider.name == "azure":
            return sent + request.max_output_tokens
        if not anthropic:
            return max(sent, request.max_output_tokens)
        sent += self._tool_tokens().input
        written = self.expected_usage(0, _USUAL_ANSWER_TOKENS).total_output
        return {"input-tokens": sent, "output-tokens": written}.get(kind, sent + written)

    def cut_input(self, body: bytes, usage: Usage | None) -> bool:
        """Whether a self-hosted server seems to have read only part of a request made of text."""
        unknown_server = self.provider.self_hosted or self._identity.imitated
        if usage is None or not unknown_server or self.provider.name in _REFUSE_LONG_INPUT:
            return False
        read = usage.total_input
        # Ollama cuts to the size of its window, so even a small loss leaves a tell-tale count.
        filled = self.provider.name == "ollama" and read in _OLLAMA_WINDOWS
        # A schema is in the request, but a server may turn it into a grammar and not into tokens.
        most = self._wire.unread_bytes + read * _MOST_CHARACTERS_PER_TOKEN
        return filled or (len(body) > most and _unpadded_characters(body) > most)

    def expected_usage(self, characters: int, answer_tokens: int) -> Usage:
        """For `characters` of system prompt and document. The schema grows with the answer."""
        density = self.entry.characters_per_token
        answer = answer_tokens * _USUAL_CHARACTERS_PER_TOKEN / density
        tool = self._tool_tokens()
        sent = characters / density + answer * _SCHEMA_TOKENS_PER_ANSWER_TOKEN + tool.input
        output = min(math.ceil(answer) + tool.output, self.max_output_tokens)
        reasoning = min(self._reasoning_tokens(), self.max_output_tokens - output)
        return Usage(input=math.ceil(sent), output=output, reasoning=reasoning)

    def _tool_tokens(self) -> Usage:
        adds_some = self.provider.protocol == "messages" and self.uses_tool
        return _ANTHROPIC_TOOL_TOKENS if adds_some else Usage()

    def _reasoning_tokens(self) -> int:
        if self.reasoning == "off":
            return 0
        stated = self.entry.reasoning_tokens
        if stated is not None and self.reasoning == self.entry.default_reasoning:
            return stated
        return _REASONING_TOKENS[self.reasoning] if self.reasoning else 0

    def worst_case_usd(
        self,
        request_bytes: int,
        max_output_tokens: int,
        has_attachment: bool = False,
        batch: bool = False,
    ) -> float | None:
        if self.entry.tariff is None:
            return None
        tokens = request_bytes + self.provider.hidden_tokens
        if has_attachment:  # a small file can unpack into any number of pages
            tokens = self.context_tokens or _LARGEST_CONTEXT
        elif self.context_tokens:  # more than fits is refused, and not billed
            tokens = min(tokens, self.context_tokens)
        now = self._clock()
        until = now + (_BATCH_S if batch else _CALL_S)
        return self.entry.tariff.most_usd(tokens, max_output_tokens, now, until) * self._factor(
            batch
        )

    def list_usd(self, usage: Usage, batch: bool = False) -> float | None:
        """At today's peak rates."""
        tariff = self.entry.tariff
        return tariff.peak_usd(usage, self._clock()) * self._factor(batch) if tariff else None

    def cost_usd(
        self, usage: Usage, when: float, service_tier: str | None = None, batch: bool = False
    ) -> float | None:
        tariff = self.entry.tariff
        if tariff is None:
            return None
        factor = self._factor(batch=False) * self.discount_factor(when, batch)
        if service_tier and not batch and self.provider.name in ("openai", "azure"):
            factor *= _OPENAI_TIER_FACTORS.get(service_tier, 1.0)
        return tariff.peak_usd(usage, when) * factor

    def discount_factor(self, when: float, batch: bool) -> float:
        """What a batch or an off-peak hour multiplies the price by."""
        off_peak = self.entry.tariff and self.entry.tariff.off_peak
        return self._batch_factor(batch) * (off_peak.factor_at(when) if off_peak else 1.0)

    def _batch_factor(self, batch: bool) -> float:
        return self.entry.batch_factor if batch and self.batch else 1.0

    def _factor(self, batch: bool) -> float:
        regional = _OPENAI_REGIONAL_FACTOR if self.host.endswith(".api.openai.com") else 1.0
        return regional * self._batch_factor(batch)
