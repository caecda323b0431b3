"""OpenAI: Chat Completions, Responses for a tool with reasoning, and batches."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import quote

from extraction_bench import exact_json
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
from extraction_bench.providers.exchange import ApiCall, Request
from extraction_bench.providers.faults import one_line
from extraction_bench.providers.provider import Provider, Target
from extraction_bench.providers.reading import at, objects_at, parse_object, text_at
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.wire.base import Json, Wire
from extraction_bench.providers.wire.chat import Chat
from extraction_bench.providers.wire.responses import Responses

_TOKEN_KEY = "extraction_bench"
_REGIONAL_FACTOR = 1.1
_NO_CACHING = {"prompt_cache_options": {"mode": "explicit"}}


def cache_switch(wire: Wire) -> Json:
    """From GPT-5.6 on, cache writes are made and billed unasked unless this is sent."""
    return _NO_CACHING if wire.entry.cache_switch else {}


def _list_price_options(wire: Wire) -> Json:
    """A project's own tier may cost double."""
    return {"service_tier": "default", **cache_switch(wire)}


def _unlisted_cache_switch(wire: Wire) -> Json:
    recent = re.match(r"gpt-(5\.[6-9]|[6-9])", wire.api_name)
    unlisted = wire.entry.context is None and not (wire.entry.cache_switch or wire.imitated)
    return _NO_CACHING if recent and unlisted else {}


def needs_responses(settings: Settings, reasons_unasked: bool) -> bool:
    """Chat refuses a tool with reasoning, and the effort `max`."""
    reasons = settings.reasoning != "off" if settings.reasoning else reasons_unasked
    highest = settings.reasoning == "max" and not settings.as_first_release
    return highest or (settings.mechanism == "tool" and reasons)


class OpenAIChat(Chat):
    limit_parameter = "max_completion_tokens"

    def billing_options(self) -> Json:
        return _list_price_options(self)

    def handling_options(self) -> Json:
        # Without `store`, a project that has logging on keeps the documents.
        return {} if self.imitated else {"store": False, **_unlisted_cache_switch(self)}


class OpenAIResponses(Responses):
    def billing_options(self) -> Json:
        return _list_price_options(self)

    def handling_options(self) -> Json:
        return _unlisted_cache_switch(self) if self.provider.name == OpenAI.name else {}


class OpenAIBatches(BatchFormat):
    max_requests = 50_000
    max_bytes = 199_000_000
    _cursor = "after"

    @property
    def _url(self) -> str:
        return f"{self._base_url}/batches"

    def line(self, custom_id: str, request: Request) -> bytes:
        # A batch is a tier of its own. Inside a JSON string these quotes would be escaped.
        body = request.body.replace(b'"service_tier": "default", ', b"", 1)
        head = {"custom_id": checked_id(custom_id), "method": "POST", "url": f"/v1{self._path}"}
        return with_member(head, "body", body)

    def upload(self, lines: Sequence[bytes]) -> ApiCall:
        content = b"\n".join([*lines, b""])
        boundary = hashlib.sha256(content).hexdigest()  # which the content cannot contain
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = (
            f'{part}"purpose"\r\n\r\nbatch\r\n'
            f'{part}"file"; filename="requests.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n'
        )
        body = b"".join((head.encode(), content, f"\r\n--{boundary}--\r\n".encode()))
        return ApiCall(
            "POST", f"{self._base_url}/files", body, f"multipart/form-data; boundary={boundary}"
        )

    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> ApiCall:
        order = {
            "input_file_id": file_id,
            "endpoint": f"/v1{self._path}",
            "completion_window": "24h",
            "metadata": {_TOKEN_KEY: token},
        }
        return ApiCall("POST", self._url, exact_json.to_bytes(exact_json.dumps(order)))

    def results(self, batch: Batch) -> list[ApiCall]:
        names = (quote(file, safe="") for file in batch.result_files)
        return [ApiCall("GET", f"{self._base_url}/files/{name}/content") for name in names]

    def result(self, line: str) -> BatchResult:
        document = parse_object(line)
        custom_id = required_text(document, "custom_id")
        status = at(document, "response", "status_code")
        if type(status) is int:
            return BatchResult(custom_id, status, as_text(at(document, "response", "body")))
        return BatchResult(custom_id, None, one_line(required_text(at(document, "error"), "code")))

    def _batch(self, document: Json) -> Batch:
        status = required_text(document, "status")
        counts = document.get("request_counts")
        files = (text_at(document, "output_file_id"), text_at(document, "error_file_id"))
        errors = (text_at(error, "message") for error in objects_at(document, "errors", "data"))
        return Batch(
            required_text(document, "id"),
            status,
            status in ("completed", "failed", "expired", "cancelled"),
            sum_counts(document, "created_at") or None,
            sum_counts(counts, "total"),
            sum_counts(counts, "completed", "failed"),
            text_at(document, "metadata", _TOKEN_KEY) or None,
            tuple(filter(None, files)),
            one_line(" ".join(errors)) or None,
        )


class OpenAI(Provider):
    name = "openai"
    title = "OpenAI"
    family = "gpt"
    base_url = "https://api.openai.com/v1"
    base_variable = "OPENAI_BASE_URL"
    key_variables = ("OPENAI_API_KEY",)
    header_variables = {
        "OPENAI_ORG_ID": "openai-organization",
        "OPENAI_PROJECT_ID": "openai-project",
    }
    wire = OpenAIChat
    batches = OpenAIBatches
    strict_subset = schemas.StrictSubset(
        schemas.BOUNDS | schemas.SIZES | {"pattern"},
        limits={
            schemas.PROPERTIES: 5000,
            schemas.LEVELS: 10,
            schemas.ENUM_VALUES: 1000,
            schemas.CHARACTERS: 120_000,
            schemas.LONG_ENUM: 15_000,
        },
    )
    cache_write_factor = 1.25
    tier_factors = {"flex": 0.5, "priority": 2.0, "fast": 2.0}

    def wire_for(self, target: Target, settings: Settings) -> Wire:
        if needs_responses(settings, reasons_unasked=not target.imitated):
            return OpenAIResponses(target, settings)
        return super().wire_for(target, settings)

    def host_price_factor(self, host: str) -> float:
        return _REGIONAL_FACTOR if host.endswith(".api.openai.com") else 1.0
