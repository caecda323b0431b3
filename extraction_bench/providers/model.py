"""A model with its settings: all that the rest of the program needs to know about a provider."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

from extraction_bench.providers import faults
from extraction_bench.providers.attachments import UNBOUNDED
from extraction_bench.providers.exchange import (
    Fault,
    Prompt,
    RefusedCombinationError,
    Reply,
    Request,
    Usage,
)
from extraction_bench.providers.names import SIMULATED_PREFIX, find_target
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.provider import Target
from extraction_bench.providers.settings import Settings, with_defaults
from extraction_bench.providers.vendors import PROVIDERS

__all__ = ["Model", "RefusedCombinationError", "resolve_model"]

_ATTACHMENT_KINDS = {
    "application/pdf": "pdf",
    **dict.fromkeys(("image/png", "image/jpeg", "image/webp", "image/gif"), "image"),
}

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
_BYTES_PER_COUNTED_TOKEN = 4
_BYTES_PER_ATTACHMENT_TOKEN = 50
# Running text takes about half as many, so a count below this suggests that text was lost.
_MOST_CHARACTERS_PER_TOKEN = 8
_CUT_CHARACTERS_PER_TOKEN = 5  # enough where the count is also one that cutting leaves


def resolve_model(
    name: str,
    settings: Settings,
    prices: PriceList,
    environ: Mapping[str, str],
    clock: Callable[[], float] = time.time,
) -> Model:
    return Model(find_target(name, settings, prices, environ), settings, clock)


def _unpadded_characters(body: bytes) -> int:
    """A run of spaces or dashes, however long, may be one token."""
    return len(re.sub(r"(.)\1+", r"\1", body.decode("utf-8", "replace")))


class Model:
    """Translates and prices calls; it makes none. A price of None is unknown, never zero."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        clock: Callable[[], float],
        mechanism: str | None = None,
    ) -> None:
        """`mechanism` is used if the settings name none."""
        self._target, self._settings, self._clock = target, settings, clock
        settings = settings._replace(mechanism=settings.mechanism or mechanism)
        self._wire = target.provider.wire_for(target, with_defaults(target, settings))
        self.name, self.api_name = target.name, target.api_name
        self.provider, self.entry = target.provider, target.entry
        self.base_url, self.host = target.address.base_url, target.address.host
        self.simulated = self.name.startswith(SIMULATED_PREFIX)
        self.mechanism, self.reasoning = self._wire.mechanism, self._wire.reasoning
        self.reasoning_levels = self.entry.reasoning
        self.max_output_tokens = settings.max_output_tokens
        self.output_ceiling = self.entry.max_output
        self.context_tokens = self.entry.context
        self.priced = self.entry.tariff is not None
        self.uses_tool = self._wire.uses_tool
        batches = self.provider.batches
        self.batch = batches(self.base_url, self._wire.path()) if batches else None
        self._tool_tokens = self.provider.tool_tokens if self.uses_tool else Usage()
        self._usual_output = self.expected_usage(0, _USUAL_ANSWER_TOKENS).total_output
        by_host = math.prod(p.host_price_factor(self.host) for p in PROVIDERS.values())
        self._host_factor = by_host * self.entry.price_factor

    def for_schema(self, schema: Mapping[str, Any]) -> Model:
        """This model, ready for the schema. If that is too large for strict mode, a mechanism
        that the user chose is refused, and a default one gives way to the tool.
        """
        refusal = self._wire.schema_refusal(schema)
        if refusal is None:
            return self
        if self._settings.mechanism:
            raise refusal
        return Model(self._target, self._settings, self._clock, "tool")

    def fallbacks(self, schema: Mapping[str, Any]) -> list[Model]:
        """This model under the other mechanisms to try, unless the user chose one."""
        models = (
            Model(self._target, self._settings, self._clock, mechanism)
            for mechanism in ("strict", "tool", "prompt")
            if mechanism != self.mechanism and not self._settings.mechanism
        )
        return [model for model in models if not model._wire.schema_refusal(schema)]

    def accepts(self, media_type: str) -> bool:
        return _ATTACHMENT_KINDS.get(media_type) in self.entry.attachments

    def encode(self, prompt: Prompt, for_identity: bool = False) -> Request:
        for file in prompt.attachments:
            if not self.accepts(file.media_type):
                raise RefusedCombinationError(
                    f"{self.name} does not take {file.media_type} files. "
                    "Send the document's text, or choose another model."
                )
        return self._wire.encode(prompt, for_identity)

    def decode(self, status: int, headers: Mapping[str, str], body: str) -> Reply | Fault:
        if 200 <= status < 300:
            return self._wire.decode(body)
        return faults.http_fault(status, headers, body, self.provider.bare_errors)

    def counted(self, request: Request, kind: str) -> float:
        """What the provider takes from the allowance of this kind for the request."""
        if kind == "requests":
            return 1.0
        density: float = _BYTES_PER_COUNTED_TOKEN
        if request.has_attachment:
            density = _BYTES_PER_ATTACHMENT_TOKEN
        elif self.provider.limits_count_real_tokens:
            density = self.entry.characters_per_token
        sent = len(request.body) / density + self._tool_tokens.input
        return self.provider.limit_tokens(kind, sent, request.max_output_tokens, self._usual_output)

    def cut_input(self, body: bytes, usage: Usage | None) -> bool:
        """Whether a self-hosted server seems to have read only part of a request made of text."""
        unknown_server = self.provider.self_hosted or self._target.imitated
        if usage is None or not unknown_server or self.provider.refuses_long_input:
            return False
        read = usage.total_input
        if read in self.provider.truncated_counts:
            return True
        # A schema is in the request, but a server may turn it into a grammar and not into tokens.
        most = self._wire.unread_bytes + read * _MOST_CHARACTERS_PER_TOKEN
        return len(body) > most and _unpadded_characters(body) > most

    def lost_input(self, prompt: Prompt, usage: Usage | None) -> bool:
        """Whether a server that is known to cut prompts has certainly cut this one."""
        if usage is None or not self.provider.truncated_counts:
            return False
        read = usage.total_input
        if prompt.feedback is not None:  # it drops the oldest turns, and so the document
            earlier = self.decode(200, {}, prompt.earlier_reply or "").usage
            if earlier and read < earlier.total_input:
                return True
        characters = len(prompt.system) + len(prompt.text)
        return (
            read in self.provider.truncated_counts and characters > read * _CUT_CHARACTERS_PER_TOKEN
        )

    def expected_usage(self, characters: int, answer_tokens: int) -> Usage:
        """For `characters` of system prompt and document. The schema grows with the answer."""
        density = self.entry.characters_per_token
        answer = answer_tokens * _USUAL_CHARACTERS_PER_TOKEN / density
        tool = self._tool_tokens
        sent = characters / density + answer * _SCHEMA_TOKENS_PER_ANSWER_TOKEN + tool.input
        output = min(math.ceil(answer) + tool.output, self.max_output_tokens)
        reasoning = min(self._reasoning_tokens(), self.max_output_tokens - output)
        return Usage(input=math.ceil(sent), output=output, reasoning=reasoning)

    def _reasoning_tokens(self) -> int:
        if self.reasoning == "off":
            return 0
        stated = self.entry.reasoning_tokens
        if stated is not None and self.reasoning == self.entry.default_reasoning:
            return stated
        return _REASONING_TOKENS[self.reasoning] if self.reasoning else 0

    def worst_case_usd(
        self, input_tokens: int, max_output_tokens: int, batch: bool = False
    ) -> float | None:
        if self.entry.tariff is None:
            return None
        tokens = input_tokens + self.provider.hidden_tokens
        if self.context_tokens:  # more than fits is refused, and not billed
            tokens = min(tokens, self.context_tokens)
        elif tokens >= UNBOUNDED // 2:
            tokens = _LARGEST_CONTEXT
        now = self._clock()
        until = now + (_BATCH_S if batch else _CALL_S)
        most = self.entry.tariff.most_usd(tokens, max_output_tokens, now, until)
        return most * self._factor(batch) * self.provider.dearest_factor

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
        factor = self._host_factor * self.discount_factor(when, batch)
        if service_tier and not batch:
            factor *= self.provider.tier_factors.get(service_tier, 1.0)
        return tariff.peak_usd(usage, when) * factor

    def discount_factor(self, when: float, batch: bool) -> float:
        """What a batch or an off-peak hour multiplies the price by."""
        off_peak = self.entry.tariff and self.entry.tariff.off_peak
        return self._batch_factor(batch) * (off_peak.factor_at(when) if off_peak else 1.0)

    def _batch_factor(self, batch: bool) -> float:
        return self.entry.batch_factor if batch and self.batch else 1.0

    def _factor(self, batch: bool) -> float:
        return self._host_factor * self._batch_factor(batch)
