"""Asking a provider which models a key can use."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from extraction_bench.providers.addresses import Address
from extraction_bench.providers.catalog import Provider
from extraction_bench.providers.exchange import ApiCall, Fault
from extraction_bench.providers.faults import http_fault, unreadable
from extraction_bench.providers.reading import at, objects_at, parse_object, text_at

# The first page's path, and the parameter that asks for a later page.
_PATHS = {
    "chat": ("/models", ""),
    "messages": ("/v1/models?limit=1000", "after_id"),
    "gemini": ("/v1beta/models?pageSize=1000", "pageToken"),
}


class ModelPage(NamedTuple):
    names: list[str]
    after: str | None  # asks for the next page; None on the last


def list_request(provider: Provider, address: Address, after: str | None = None) -> ApiCall:
    path, cursor = _PATHS[provider.protocol]
    if address.api_version:
        path += f"?api-version={quote(address.api_version)}"
    if after:
        path += f"&{cursor}={quote(after, safe='')}"
    return ApiCall("GET", address.base_url + path)


def read_page(provider: Provider, status: int, body: str) -> ModelPage | Fault:
    if status != 200:
        return http_fault(status, {}, body)
    document = parse_object(body)
    if document is None:
        return unreadable(body)
    if provider.protocol == "gemini":
        names = [text_at(m, "name").removeprefix("models/") for m in objects_at(document, "models")]
        after = text_at(document, "nextPageToken")
    else:
        names = [text_at(model, "id") for model in objects_at(document, "data")]
        more = provider.protocol == "messages" and at(document, "has_more")
        after = text_at(document, "last_id") if more else ""
    return ModelPage(list(filter(None, names)), after or None)


def is_offered(api_name: str, listed: Iterable[str]) -> bool:
    """Whether a list has the model. An alias may be listed only under its dated name."""
    spelling = re.compile(re.escape(api_name) + r"(-\d{8}|-\d{4}-\d\d-\d\d|:latest)?")
    return any(map(spelling.fullmatch, listed))
