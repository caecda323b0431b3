"""The price list, and which of its models each key can use."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import NamedTuple

from extraction_bench.errors import BenchError
from extraction_bench.net.http import Client
from extraction_bench.providers.addresses import find_address
from extraction_bench.providers.exchange import Fault
from extraction_bench.providers.keys import redact
from extraction_bench.providers.listing import list_request, read_page
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.vendors import ANY_SERVER, PROVIDERS
from extraction_bench.runs.context import Context

_TIMEOUT_S = 30.0
_MOST_PAGES = 50


class ModelAccess(NamedTuple):
    """What a provider lists for a key, or why it would not."""

    names: list[str]
    problem: str | None = None


def key_access(
    context: Context, prices: PriceList, only: str | None, base_url: str | None
) -> Mapping[str, ModelAccess]:
    """By provider. Without `only` or an address, those asked are the ones with a key."""
    if only or base_url:
        providers = [PROVIDERS[only] if only else ANY_SERVER]
    else:
        priced = {entry.provider for entry in prices.entries.values()}
        quiet = Context(context.monitor, context.environ)  # no prompt for the unpriced ones
        providers = [
            provider
            for provider in PROVIDERS.values()
            if provider.needs_key and (context if provider.name in priced else quiet).key(provider)
        ]
    with contextlib.closing(Client(context.environ)) as client:
        return {p.name: _access(client, context, p, base_url) for p in providers}


def _access(
    client: Client, context: Context, provider: Provider, base_url: str | None
) -> ModelAccess:
    key = context.key(provider)
    if provider.needs_key and not key:
        return ModelAccess([], f"no key: set {provider.key_variables[0]}")
    names: list[str] = []
    after = None
    try:
        address = find_address(provider, base_url, context.environ)
        for _ in range(_MOST_PAGES):
            url = list_request(provider, address, after).url
            reply = client.request("GET", url, provider.headers(key), None, _TIMEOUT_S)
            page = read_page(provider, reply.status, redact(reply.text, [key]))
            if isinstance(page, Fault):
                return ModelAccess([], page.message)
            names += page.names
            if (after := page.after) is None:
                break
    except BenchError as error:
        return ModelAccess([], redact(str(error), [key]))
    return ModelAccess(sorted(set(names)))
