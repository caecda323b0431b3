"""List the models with their prices and, where there is a key, whether it can use them.

Examples:
  bench.py models
  bench.py models --ask-keys
  bench.py models --provider ollama
  bench.py models --base-url http://localhost:8000/v1
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console
from extraction_bench.providers.prices import load_prices
from extraction_bench.providers.vendors import PROVIDERS
from extraction_bench.workspace.models import key_access, model_row, models_text


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--prices", type=flags.path, metavar="FILE", help="your prices, added to the bundled ones")
    add("--ask-keys", action="store_true", help="prompt for missing API keys")
    add("--provider", choices=list(PROVIDERS), metavar="NAME", help="ask only this provider")
    add("--base-url", metavar="URL", help="ask only the server at this address")


def execute(args: argparse.Namespace, console: Console) -> int:
    prices = load_prices(args.prices)
    access = key_access(flags.context(args, console), prices, args.provider, args.base_url)
    only = access if args.provider or args.base_url else PROVIDERS
    models = [model_row(n, prices, access) for n, e in prices.entries.items() if e.provider in only]
    providers = {name: {"models": a.names, "problem": a.problem} for name, a in access.items()}
    document = {"prices_date": prices.date, "models": models, "providers": providers}
    console.result(models_text(models, prices, access), document)
    problems = {name: one.problem for name, one in access.items() if one.problem}
    for name, problem in problems.items():
        console.notice(f"error: cannot list the models of {PROVIDERS[name].title}: {problem}")
    return status.BAD_INPUT if problems else status.DONE
