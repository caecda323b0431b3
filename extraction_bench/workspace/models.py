"""The price list, and which of its models each key can use."""

from __future__ import annotations

import contextlib
import textwrap
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from extraction_bench.errors import BenchError
from extraction_bench.net.http import Client
from extraction_bench.providers.addresses import find_address
from extraction_bench.providers.exchange import Fault
from extraction_bench.providers.listing import is_offered, list_request, read_page
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.vendors import ANY_SERVER, PROVIDERS
from extraction_bench.runs.context import Context
from extraction_bench.text import table

_USABLE = {True: "yes", False: "no", None: "-"}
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
            if provider.needs_key
            and provider.lists_models
            and (context if provider.name in priced else quiet).key(provider)
        ]
    with contextlib.closing(Client(context.environ)) as client:
        return {p.name: _access(client, context, p, base_url) for p in providers}


def _access(
    client: Client, context: Context, provider: Provider, base_url: str | None
) -> ModelAccess:
    if not provider.lists_models:
        return ModelAccess([], f"it has no list here. Write {provider.name}/ID with a model's id")
    key = context.key(provider)
    if provider.needs_key and not key:
        return ModelAccess([], f"no key: set {provider.key_variables[0]}")
    names: list[str] = []
    after = None
    try:
        address = find_address(provider, base_url, context.environ)
        for _ in range(_MOST_PAGES):
            reply = key.request(client, list_request(provider, address, after), _TIMEOUT_S)
            page = read_page(provider, reply.status, key.hide(reply.text))
            if isinstance(page, Fault):
                return ModelAccess([], page.message)
            names += page.names
            if (after := page.after) is None:
                break
    except BenchError as error:
        return ModelAccess([], key.hide(str(error)))
    return ModelAccess(sorted(set(names)))


def model_row(name: str, prices: PriceList, access: Mapping[str, ModelAccess]) -> dict[str, Any]:
    entry = prices.entries[name]
    rates = entry.tariff.rates_at(time.time()) if entry.tariff else None
    listed = access.get(entry.provider)
    api_name = name.removeprefix(f"{entry.provider}/")
    return {
        "model": name,
        "provider": entry.provider,
        "default": name in prices.defaults,
        "input": rates and rates.input,
        "cache_read": rates and rates.cache_read,
        "output": rates and rates.output,
        "context": entry.context,
        "date": entry.date,
        "source": entry.source,
        "usable": is_offered(api_name, listed.names) if listed and not listed.problem else None,
    }


def models_text(
    models: list[dict[str, Any]], prices: PriceList, access: Mapping[str, ModelAccess]
) -> str:
    rows = [
        [
            model["model"] + " *" * model["default"],
            model["provider"],
            *(_rate(model[kind]) for kind in ("input", "cache_read", "output")),
            f"{model['context']:,}" if model["context"] else "-",
            _USABLE[model["usable"]],
        ]
        for model in models
    ]
    header = ["model", "provider", "input", "cached", "output", "context", "key can use"]
    parts = [
        table(header, rows, left=(0, 1, 6)),
        f"Dollars per million tokens as of {prices.date}, at peak and below any long-context "
        "tier.\n* is in the default set of `all`.",
    ]
    if not rows:
        parts = []
    for provider, listed in access.items():
        if others := [name for name in listed.names if name not in prices.entries]:
            heading = f"On {PROVIDERS[provider].title}, without a listed price: "
            parts.append(textwrap.fill(heading + ", ".join(others), 100, break_on_hyphens=False))
        elif not listed.names and not listed.problem:
            parts.append(f"{PROVIDERS[provider].title} lists no models.")
    return "\n\n".join(parts)


def _rate(dollars: float | None) -> str:
    if dollars is None:
        return "-"
    return f"{dollars:.2f}" if round(dollars, 2) == dollars else f"{dollars:g}"
