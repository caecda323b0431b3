"""What batch APIs share: requests to send, and parsers for their replies.

A batch goes: `line` for each request, `upload` (where there is one) and `file_id`, `create`,
`poll` until `ended`, then each of `results`, a line at a time through `result`.
A parser raises ValueError on what it cannot read: the outcome of that call is then unknown.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from extraction_bench import exact_json
from extraction_bench.providers.exchange import ApiCall, Request
from extraction_bench.providers.reading import at, objects_at, parse_object, text_at

Json = dict[str, Any]


class Batch(NamedTuple):
    id: str
    status: str  # in the provider's words
    ended: bool
    created_at: float | None
    requests: int  # may be 0 until the provider has validated the file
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

    def __init__(self, base_url: str, path: str) -> None:
        """`path` is that of an ordinary request."""
        self._base_url, self._path = base_url, path

    @property
    @abstractmethod
    def _url(self) -> str:
        """The address of the list of batches."""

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
        return required_text(parse_object(body), "id")

    def batch(self, body: str) -> Batch:
        """The reply to `create`, `poll` or `cancel`."""
        return self._batch(parse_object(body) or {})

    def page(self, body: str) -> BatchPage:
        document = parse_object(body)
        if not isinstance(at(document, "data"), list):
            raise ValueError("the reply is not a list of batches")
        batches = [self._batch(item) for item in objects_at(document, "data")]
        return BatchPage(batches, batches[-1].id if batches and at(document, "has_more") else None)


def checked_id(custom_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", custom_id):
        raise ValueError(f"{custom_id!r} cannot be the id of a request in a batch")
    return custom_id


def with_member(head: Json, key: str, encoded: bytes) -> bytes:
    return b'%b, "%b": %b}' % (exact_json.dumps(head)[:-1].encode(), key.encode(), encoded)


def required_text(document: Any, key: str) -> str:
    found = text_at(document, key)
    if not found:
        raise ValueError(f"the reply has no {key}")
    return found


def as_text(body: Any) -> str:
    try:
        return exact_json.dumps(body)
    except RecursionError:
        return "nested too deeply"


def sum_counts(counts: Any, *keys: str) -> int:
    return sum(count for key in keys if type(count := at(counts, key)) is int)
