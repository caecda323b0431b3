"""Asking a provider which models a key can use."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from extraction_bench.providers.exchange import ApiCall, Fault
from extraction_bench.providers.faults import http_fault, unreadable
from extraction_bench.providers.provider import Address, Provider
from extraction_bench.providers.reading import parse_object


class ModelPage(NamedTuple):
    names: list[str]
    after: str | None  # asks for the next page; None on the last


def list_request(provider: Provider, address: Address, after: str | None = None) -> ApiCall:
    path = provider.wire.models_path + address.query
    if after:
        path += f"&{provider.wire.models_cursor}={quote(after, safe='')}"
    return ApiCall("GET", address.base_url + path)


def read_page(provider: Provider, status: int, body: str) -> ModelPage | Fault:
    if status != 200:
        return http_fault(status, {}, body)
    document = parse_object(body)
    if document is None:
        return unreadable(body)
    names, after = provider.wire.listed_models(document)
    return ModelPage(list(filter(None, names)), after or None)


def is_offered(api_name: str, listed: Iterable[str]) -> bool:
    """Whether a list has the model. An alias may be listed only under its dated name."""
    spelling = re.compile(re.escape(api_name) + r"(-\d{8}|-\d{4}-\d\d-\d\d|:latest)?")
    return any(map(spelling.fullmatch, listed))
