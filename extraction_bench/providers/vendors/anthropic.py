"""Anthropic: the Messages format, and batches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

from extraction_bench.providers import schemas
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
from extraction_bench.providers.exchange import ApiCall, Request, Usage
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.reading import at, parse_object, text_at
from extraction_bench.providers.vendors.llamacpp import CALL_HINT
from extraction_bench.providers.wire.base import Json
from extraction_bench.providers.wire.messages import Messages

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


class AnthropicMessages(Messages):
    """A server that only imitates Anthropic is taken for llama.cpp."""

    def hides_strict_schema(self) -> bool:
        return self.imitated  # in this format llama.cpp ignores the schema altogether

    def forced_call_hint(self) -> str:
        return CALL_HINT if self.imitated else ""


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


class Anthropic(Provider):
    name = "anthropic"
    title = "Anthropic"
    family = "claude"
    base_url = "https://api.anthropic.com"
    base_variable = "ANTHROPIC_BASE_URL"
    key_variables = ("ANTHROPIC_API_KEY",)
    key_header = "x-api-key"
    fixed_headers = {"anthropic-version": "2023-06-01"}
    wire = AnthropicMessages
    batches = AnthropicBatches
    mechanisms = ("prompt", "tool", "strict")
    default_mechanism = "tool"
    strict_subset = schemas.StrictSubset(limits={schemas.UNIONS: 16})
    entry_defaults = {
        "reasoning": ("off", "low", "medium", "high", "xhigh", "max"),
        "characters_per_token": 3.0,
    }
    hidden_tokens = 800
    tool_tokens = Usage(input=500, output=34)
    cache_write_factor = 1.25
    limits_count_real_tokens = True

    def limit_tokens(self, kind: str, sent: float, output_limit: int, usual_output: int) -> float:
        return {"input-tokens": sent, "output-tokens": usual_output}.get(kind, sent + usual_output)
