"""Anthropic: the Messages format, and batches."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar

from extraction_bench.providers import schemas
from extraction_bench.providers.aliases import alias, with_aliases
from extraction_bench.providers.batches import (
    Batch,
    BatchFormat,
    BatchResult,
    as_text,
    checked_id,
    required_text,
    sum_counts,
    with_member,
)
from extraction_bench.providers.exchange import ApiCall, Reply, Request, Usage
from extraction_bench.providers.provider import Provider, Target
from extraction_bench.providers.reading import at, parse_object, text_at
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.vendors.llamacpp import CALL_HINT
from extraction_bench.providers.wire.base import Json, Wire
from extraction_bench.providers.wire.messages import Messages

_US_ONLY_FACTOR = 1.1
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class ClaudeMessages(Messages):
    """A tool's field names must be short and in ASCII."""

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        renamed = self.uses_tool and not self.as_first_release
        return super().parameters(system, with_aliases(schema) if renamed else schema, limit)

    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        return super().call_turns(call_id, {alias(name): v for name, v in arguments.items()})


class AnthropicMessages(ClaudeMessages):
    def reply(self, document: Json, usage: Usage | None) -> Reply | None:
        reply = super().reply(document, usage)
        if reply and text_at(document, "usage", "inference_geo") == "us":
            return reply._replace(price_factor=_US_ONLY_FACTOR)
        return reply


class LlamaCppMessages(Messages):
    def hides_strict_schema(self) -> bool:
        return True  # in this format it ignores the schema altogether

    def forced_call_hint(self) -> str:
        return CALL_HINT


class AnthropicBatches(BatchFormat):
    max_requests = 100_000
    max_bytes = 255_000_000
    _cursor = "after_id"

    @property
    def _url(self) -> str:
        return f"{self._base_url}{self._path}/batches"

    def line(self, custom_id: str, request: Request) -> bytes:
        return with_member({"custom_id": checked_id(custom_id)}, "params", request.body)

    def upload(self, lines: Sequence[bytes]) -> None:
        return None

    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> ApiCall:
        return ApiCall("POST", self._url, b'{"requests": [%b]}' % b",".join(lines))

    def results(self, batch: Batch) -> list[ApiCall]:
        # Not the reply's `results_url`: the key goes only to the address that the user chose.
        return [ApiCall("GET", f"{self.poll(batch.id).url}/results")]

    def result(self, line: str) -> BatchResult:
        document = parse_object(line)
        custom_id, result = required_text(document, "custom_id"), at(document, "result")
        kind = required_text(result, "type")
        if kind == "succeeded":
            return BatchResult(custom_id, 200, as_text(result.get("message")))
        if kind == "errored":
            status = _STATUSES.get(text_at(result, "error", "error", "type"), 500)
            return BatchResult(custom_id, status, as_text(result.get("error")))
        if kind in ("canceled", "expired"):
            return BatchResult(custom_id, None, kind)
        return BatchResult(custom_id, 200, line)  # decoded as an unknown outcome, not a free one

    def _batch(self, document: Json) -> Batch:
        status = required_text(document, "processing_status")
        counts = document.get("request_counts")
        finished = sum_counts(counts, "succeeded", "errored", "canceled", "expired")
        return Batch(
            required_text(document, "id"),
            status,
            status == "ended",
            _timestamp(text_at(document, "created_at")),
            finished + sum_counts(counts, "processing"),
            finished,
        )


def _timestamp(rfc_3339: str) -> float | None:
    """To the second: before Python 3.11, fromisoformat takes neither Z nor every fraction."""
    try:
        plain = re.sub(r"\.\d+", "", rfc_3339).replace("Z", "+00:00")
        return datetime.fromisoformat(plain).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


class Claude(Provider):
    """What holds for Claude wherever it is served."""

    fixed_headers: ClassVar[Mapping[str, str]] = {"anthropic-version": "2023-06-01"}
    wire: type[Wire] = ClaudeMessages
    mechanisms = ("prompt", "tool", "strict")
    default_mechanism = "tool"
    strict_subset = schemas.StrictSubset(limits={schemas.UNIONS: 16})
    entry_defaults: ClassVar[Mapping[str, Any]] = {
        "reasoning": ("off", "low", "medium", "high", "xhigh", "max"),
        "characters_per_token": 3.0,
    }
    hidden_tokens = 800
    page_tokens = 5000  # it scales a picture down to 4,784
    image_bytes = 10 * 2**20
    files_bytes = 24 * 2**20  # a request takes 32 MB, and base64 adds a third
    tool_tokens = Usage(input=500, output=34)
    cache_write_factor = 1.25
    limits_count_real_tokens = True

    def limit_tokens(self, kind: str, sent: float, output_limit: int, usual_output: int) -> float:
        return {"input-tokens": sent, "output-tokens": usual_output}.get(kind, sent + usual_output)


class CloudClaude(Claude):
    unforced_mechanism = "tool"  # the clouds lack strict output for some models


class Anthropic(Claude):
    name = "anthropic"
    title = "Anthropic"
    family = "claude"
    base_url = "https://api.anthropic.com"
    base_variable = "ANTHROPIC_BASE_URL"
    key_variables = ("ANTHROPIC_API_KEY",)
    key_header = "x-api-key"
    token_variables = ("ANTHROPIC_AUTH_TOKEN",)
    header_variables = {"ANTHROPIC_WORKSPACE_ID": "anthropic-workspace-id"}
    wire = AnthropicMessages
    batches = AnthropicBatches
    dearest_factor = _US_ONLY_FACTOR

    def wire_for(self, target: Target, settings: Settings) -> Wire:
        # Gateways and clouds use TLS or Claude's name. Any other server is taken for llama.cpp.
        local = target.address.base_url.startswith("http:") and "claude" not in target.api_name
        if target.imitated and (local or settings.as_first_release):
            return LlamaCppMessages(target, settings)
        return super().wire_for(target, settings)
