"""List the models with their prices and, where there is a key, whether it can use them.

Examples:
  bench.py models
  bench.py models --ask-keys
  bench.py models --provider ollama
  bench.py models --base-url http://localhost:8000/v1
"""

from __future__ import annotations

import argparse
import textwrap
import time
from collections.abc import Mapping
from typing import Any

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.providers.listing import is_offered
from extraction_bench.providers.prices import PriceList, load_prices
from extraction_bench.providers.vendors import PROVIDERS
from extraction_bench.text import table
from extraction_bench.workspace.models import ModelAccess, key_access

_USABLE = {True: "yes", False: "no", None: "-"}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--prices", type=flags.path, metavar="FILE", help="a price file laid over the bundled one")
    add("--ask-keys", action="store_true", help="ask for missing keys, without echo")
    add("--provider", choices=list(PROVIDERS), metavar="NAME", help="ask only this provider")
    add("--base-url", metavar="URL", help="ask only the server at this address")


def execute(args: argparse.Namespace, console: Console) -> int:
    prices = load_prices(args.prices)
    access = key_access(flags.context(args, console), prices, args.provider, args.base_url)
    only = access if args.provider or args.base_url else PROVIDERS
    models = [_model(n, prices, access) for n, e in prices.entries.items() if e.provider in only]
    providers = {name: {"models": a.names, "problem": a.problem} for name, a in access.items()}
    document = {"prices_date": prices.date, "models": models, "providers": providers}
    console.result(_text(models, prices, access), document)
    problems = {name: one.problem for name, one in access.items() if one.problem}
    for name, problem in problems.items():
        console.notice(f"error: cannot list the models of {PROVIDERS[name].title}: {problem}")
    return status.BAD_INPUT if problems else status.DONE


def _model(name: str, prices: PriceList, access: Mapping[str, ModelAccess]) -> dict[str, Any]:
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


def _text(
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
