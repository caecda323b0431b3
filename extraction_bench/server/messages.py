"""Requests and replies, apart from the sockets that carry them."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from extraction_bench.files import FORMAT

JSON = "application/json"
_NO_HEADERS: Mapping[str, str] = MappingProxyType({})


class Request(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str]  # names in lower case; the values of a repeated one are joined
    # Nothing of the body is read until this is called, so a refused request costs only its head.
    read_body: Callable[[], bytes]


class Reply(NamedTuple):
    status: int
    body: bytes
    content_type: str = JSON
    headers: Mapping[str, str] = _NO_HEADERS


def json_reply(status: int, document: Mapping[str, Any]) -> Reply:
    text = json.dumps({"format": FORMAT, **document}, indent=2, default=str)
    return Reply(status, f"{text}\n".encode("ascii"))


class HttpError(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] = _NO_HEADERS) -> None:
        super().__init__(message)
        self.reply = json_reply(status, {"error": message})._replace(headers=headers)
