"""The price list: what each model costs and accepts, with a user's file laid over ours."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

import extraction_bench
from extraction_bench import exact_json
from extraction_bench.errors import InputError, did_you_mean, raise_problems
from extraction_bench.files import bundled, require_known_format
from extraction_bench.formats.json_files import read_json
from extraction_bench.providers.price_checks import (
    MODEL_LISTS,
    RATE_KEYS,
    entry_problems,
    file_problems,
)
from extraction_bench.providers.provider import ModelEntry, maker_name
from extraction_bench.providers.tariff import OffPeak, Rates, Tariff, Tier
from extraction_bench.providers.vendors import PROVIDERS

_MONEY_KEYS = {*RATE_KEYS, "tiers", "changes", "off_peak", "price_factor", "date", "source"}


class PriceList(NamedTuple):
    date: str
    entries: Mapping[str, ModelEntry]
    defaults: tuple[str, ...]
    study: tuple[str, ...]
    study_extended: tuple[str, ...]


def rates_from(given: Mapping[str, float], provider: str) -> Rates:
    """Rates from at least `input` and `output`. No discount is assumed that was not stated."""
    base = given["input"]
    write = given.get("cache_write", base * PROVIDERS[provider].cache_write_factor)
    write_1h = given.get("cache_write_1h", max(write, 2 * base))
    return Rates(base, given.get("cache_read", base), write, write_1h, given["output"])


def load_prices(path: Path | None = None) -> PriceList:
    document = _bundled_prices()
    where = str(path or "prices.json")
    if path is not None:
        own = _prices_file(path)
        models = dict(document["models"])
        for name, entry in own["models"].items():
            ours = models.get(name) or _original(name, entry, models, where)
            models[name] = _laid_over(ours, entry)
        document = {**document, **own, "models": models}
    models = document["models"]
    problems = [
        problem
        for name, entry in models.items()
        for problem in entry_problems(entry, f"{where}: model {name!r}")
    ]
    problems += [
        f"{where}: {key!r} names {name!r}, which is not in 'models'.{did_you_mean(name, models)}"
        for key in MODEL_LISTS
        for name in document.get(key, ())
        if name not in models
    ]
    raise_problems(problems)
    entries = {name: _entry(name, entry) for name, entry in models.items()}
    lists = (tuple(dict.fromkeys(document.get(key, ()))) for key in MODEL_LISTS)
    return PriceList(document.get("date", "undated"), entries, *lists)


def _bundled_prices() -> dict[str, Any]:
    try:
        data = bundled("extraction_bench.providers", "prices.json")
    except OSError:
        # A clone keeps the file at its root, where people look for it, and may edit it.
        return _prices_file(Path(extraction_bench.__path__[0]).parent / "prices.json")
    document: dict[str, Any] = json.loads(data)
    return document


def _prices_file(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(exact_json.dumps(read_json(path)), parse_float=_number)
    if isinstance(document, dict):
        require_known_format(document, path)
    raise_problems(file_problems(document, str(path)))
    return document


def _number(digits: str) -> float:
    """A float, like all our sums of money, except that 8000.0 can still be a count."""
    number = float(digits)
    return int(number) if number.is_integer() else number


def _original(name: str, entry: Any, models: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    """The listed model that a new entry is the same as, under the new entry's provider."""
    if not isinstance(entry, dict):
        return {}
    provider = PROVIDERS.get(str(entry.get("provider", name.partition("/")[0])))
    same_as = entry.get("same_as")
    if same_as is None and provider and provider.resells and "input" in entry:
        same_as = maker_name(name) if maker_name(name) in models else None
    if not isinstance(same_as, str):
        return {}
    if same_as not in models:
        raise InputError(
            f"{where}: model {name!r}: 'same_as' names {same_as!r}, which is not listed before it."
            f"{did_you_mean(same_as, models)}"
        )
    return {**models[same_as], **({"provider": provider.name} if provider else {})}


def _laid_over(ours: Mapping[str, Any], theirs: Any) -> Any:
    """New rates replace all that we knew about money, but not what the model accepts."""
    if not isinstance(theirs, dict) or theirs.get("provider") not in (None, ours.get("provider")):
        return theirs
    if "input" in theirs or "output" in theirs:
        ours = {key: value for key, value in ours.items() if key not in _MONEY_KEYS}
    return {**ours, **theirs}


def _entry(name: str, given: Mapping[str, Any]) -> ModelEntry:
    provider = given["provider"]
    changes = ((_midnight(c["from"]), rates_from(c, provider)) for c in given.get("changes", ()))
    tariff = Tariff(
        rates_from(given, provider),
        tuple(sorted(Tier(**tier) for tier in given.get("tiers", ()))),
        tuple(sorted(changes)),
        OffPeak(**_frozen(given["off_peak"])) if "off_peak" in given else None,
    )
    traits = {key: value for key, value in _frozen(given).items() if key in ModelEntry._fields}
    return (
        PROVIDERS[provider]
        .for_model(name.removeprefix(f"{provider}/"))
        .unlisted_entry()
        ._replace(tariff=tariff, **traits)
    )


def _frozen(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}


def _midnight(day: str) -> float:
    return datetime.fromisoformat(day).replace(tzinfo=timezone.utc).timestamp()
