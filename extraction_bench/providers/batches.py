"""The batch APIs of OpenAI and Anthropic, as requests to send and parsers for their replies.

A batch goes: `line` for each request, `upload` (where there is one) and `file_id`, `create`,
`poll` until `ended`, then each of `results`, a line at a time through `result`.
A parser raises ValueError on what it cannot read: the outcome of that call is then unknown.
"""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote

from extraction_bench import exact_json
from extraction_bench.providers.exchange import ApiCall, Request
from extraction_bench.providers.faults import one_line
from extraction_bench.providers.reading import at, objects_at, parse_object, text_at

Json = dict[str, Any]

_TOKEN_KEY = "extraction_bench"
_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class Batch(NamedTuple):
    id: str
    status: str  # in the provider's words
    ended: bool
    created_at: float | None
    requests: int  # OpenAI says 0 until it has validated the file
    finished: int
    token: str | None = None  # ours, where the provider keeps one
    result_files: tuple[str, ...] = ()
    problem: str | None = None  # why the batch as a whole failed


class BatchPage(NamedTuple):
    batches: list[Batch]  # newest first
    after: str | None  # asks for the next page; None on the last


class BatchResult(NamedTuple):
    custom_id: str
    status: int | None  # with `body`, for Model.decode; None if it never ran, which is free
    body: str  # if it never ran, the provider's word for why


class BatchFormat(ABC):
    max_requests: int
    max_bytes: int  # for the sum of the lines' lengths; leaves room for what goes around them
    _cursor: str

    def __init__(self, url: str) -> None:
        self._url = url

    @abstractmethod
    def line(self, custom_id: str, request: Request) -> bytes:
        """One request. Its id is 1 to 64 letters, digits, `_` and `-`."""

    @abstractmethod
    def upload(self, lines: Sequence[bytes]) -> ApiCall | None:
        """The free call that comes before `create`, if there is one. It may be repeated."""

    @abstractmethod
    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> ApiCall:
        """The call that spends. If its reply is lost, look in `listing` before repeating it."""

    @abstractmethod
    def results(self, batch: Batch) -> list[ApiCall]:
        """Calls that each return JSON Lines. A request in none of them never ran."""

    @abstractmethod
    def result(self, line: str) -> BatchResult: ...

    @abstractmethod
    def _batch(self, document: Json) -> Batch: ...

    def poll(self, batch_id: str) -> ApiCall:
        return ApiCall("GET", f"{self._url}/{quote(batch_id, safe='')}")

    def cancel(self, batch_id: str) -> ApiCall:
        return ApiCall("POST", f"{self.poll(batch_id).url}/cancel", b"")

    def listing(self, after: str | None = None) -> ApiCall:
        cursor = f"&{self._cursor}={quote(after, safe='')}" if after else ""
        return ApiCall("GET", f"{self._url}?limit=100{cursor}")

    def file_id(self, body: str) -> str:
        return _required(parse_object(body), "id")

    def batch(self, body: str) -> Batch:
        """The reply to `create`, `poll` or `cancel`."""
        return self._batch(parse_object(body) or {})

    def page(self, body: str) -> BatchPage:
        document = parse_object(body)
        if not isinstance(at(document, "data"), list):
            raise ValueError("the reply is not a list of batches")
        batches = [self._batch(item) for item in objects_at(document, "data")]
        return BatchPage(batches, batches[-1].id if batches and at(document, "has_more") else None)


class OpenAIBatches(BatchFormat):
    max_requests = 50_000
    max_bytes = 199_000_000
    _cursor = "after"

    def __init__(self, base_url: str, path: str) -> None:
        super().__init__(f"{base_url}/batches")
        self._files = f"{base_url}/files"
        self._endpoint = f"/v1{path}"

    def line(self, custom_id: str, request: Request) -> bytes:
        # A batch is a tier of its own. Inside a JSON string these quotes would be escaped.
        body = request.body.replace(b'"service_tier": "default", ', b"", 1)
        head = {"custom_id": _checked_id(custom_id), "method": "POST", "url": self._endpoint}
        return _with_member(head, "body", body)

    def upload(self, lines: Sequence[bytes]) -> ApiCall:
        content = b"\n".join([*lines, b""])
        boundary = hashlib.sha256(content).hexdigest()  # which the content cannot contain
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = (
            f'{part}"purpose"\r\n\r\nbatch\r\n'
            f'{part}"file"; filename="requests.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n'
        )
        body = b"".join((head.encode(), content, f"\r\n--{boundary}--\r\n".encode()))
        return ApiCall("POST", self._files, body, f"multipart/form-data; boundary={boundary}")

    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> ApiCall:
        order = {
            "input_file_id": file_id,
            "endpoint": self._endpoint,
            "completion_window": "24h",
            "metadata": {_TOKEN_KEY: token},
        }
        return ApiCall("POST", self._url, exact_json.to_bytes(exact_json.dumps(order)))

    def results(self, batch: Batch) -> list[ApiCall]:
        names = (quote(file, safe="") for file in batch.result_files)
        return [ApiCall("GET", f"{self._files}/{name}/content") for name in names]

    def result(self, line: str) -> BatchResult:
        document = parse_object(line)
        custom_id = _required(document, "custom_id")
        status = at(document, "response", "status_code")
        if type(status) is int:
            return BatchResult(custom_id, status, _as_text(at(document, "response", "body")))
        return BatchResult(custom_id, None, one_line(_required(at(document, "error"), "code")))

    def _batch(self, document: Json) -> Batch:
        status = _required(document, "status")
        counts = document.get("request_counts")
        files = (text_at(document, "output_file_id"), text_at(document, "error_file_id"))
        errors = (text_at(error, "message") for error in objects_at(document, "errors", "data"))
        return Batch(
            _required(document, "id"),
            status,
            status in ("completed", "failed", "expired", "cancelled"),
            _sum(document, "created_at") or None,
            _sum(counts, "total"),
            _sum(counts, "completed", "failed"),
            text_at(document, "metadata", _TOKEN_KEY) or None,
            tuple(filter(None, files)),
            one_line(" ".join(errors)) or None,
        )


class AnthropicBatches(BatchFormat):
    max_requests = 100_000
    max_bytes = 255_000_000
    _cursor = "after_id"

    def __init__(self, base_url: str, path: str) -> None:
        super().__init__(f"{base_url}{path}/batches")

    def line(self, custom_id: str, request: Request) -> bytes:
        return _with_member({"custom_id": _checked_id(custom_id)}, "params", request.body)

    def upload(self, lines: Sequence[bytes]) -> None:
        return None

    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> ApiCall:
        return ApiCall("POST", self._url, b'{"requests": [%b]}' % b",".join(lines))

    def results(self, batch: Batch) -> list[ApiCall]:
        # Not the reply's `results_url`: the key goes only to the address that the user chose.
        return [ApiCall("GET", f"{self.poll(batch.id).url}/results")]

    def result(self, line: str) -> BatchResult:
        document = parse_object(line)
        custom_id, result = _required(document, "custom_id"), at(document, "result")
        kind = _required(result, "type")
        if kind == "succeeded":
            return BatchResult(custom_id, 200, _as_text(result.get("message")))
        if kind == "errored":
            status = _ANTHROPIC_STATUSES.get(text_at(result, "error", "error", "type"), 500)
            return BatchResult(custom_id, status, _as_text(result.get("error")))
        if kind in ("canceled", "expired"):
            return BatchResult(custom_id, None, kind)
        return BatchResult(custom_id, 200, line)  # decoded as an unknown outcome, not a free one

    def _batch(self, document: Json) -> Batch:
        status = _required(document, "processing_status")
        counts = document.get("request_counts")
        finished = _sum(counts, "succeeded", "errored", "canceled", "expired")
        return Batch(
            _required(document, "id"),
            status,
            status == "ended",
            _timestamp(text_at(document, "created_at")),
            finished + _sum(counts, "processing"),
            finished,
        )


def _checked_id(custom_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", custom_id):
        raise ValueError(f"{custom_id!r} cannot be the id of a request in a batch")
    return custom_id


def _with_member(head: Json, key: str, encoded: bytes) -> bytes:
    return b'%b, "%b": %b}' % (exact_json.dumps(head)[:-1].encode(), key.encode(), encoded)


def _required(document: Any, key: str) -> str:
    found = text_at(document, key)
    if not found:
        raise ValueError(f"the reply has no {key}")
    return found


def _as_text(body: Any) -> str:
    try:
        return exact_json.dumps(body)
    except RecursionError:
        return "nested too deeply"


def _sum(counts: Any, *keys: str) -> int:
    return sum(count for key in keys if type(count := at(counts, key)) is int)


def _timestamp(rfc_3339: str) -> float | None:
    """To the second: before Python 3.11, fromisoformat takes neither Z nor every fraction."""
    try:
        plain = re.sub(r"\.\d+", "", rfc_3339).replace("Z", "+00:00")
        return datetime.fromisoformat(plain).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
