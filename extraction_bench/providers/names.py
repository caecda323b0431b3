"""From the name that a user types to a provider, an address and an entry of the price list."""

from __future__ import annotations

from collections.abc import Mapping

from extraction_bench.errors import InputError, did_you_mean, option
from extraction_bench.providers.addresses import find_address
from extraction_bench.providers.price_checks import PRICE
from extraction_bench.providers.prices import PriceList, rates_from
from extraction_bench.providers.provider import ModelEntry, Target, maker_name
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.tariff import Tariff
from extraction_bench.providers.vendors import ANY_SERVER, PROVIDERS

SIMULATED_PREFIX = "simulated-"

_FAMILIES = {provider.family: name for name, provider in PROVIDERS.items() if provider.family}


def find_target(
    name: str, settings: Settings, prices: PriceList, environ: Mapping[str, str]
) -> Target:
    if not name.strip() or not name.isprintable():
        raise InputError(
            f"{option('model')}: {name!r} is not a model's name. `models` lists the known ones."
        )
    entry = _listed(name, prices)
    provider = PROVIDERS[entry.provider if entry else _provider_of_unlisted(name, settings, prices)]
    if settings.as_first_release and not provider.in_first_release:
        entry, provider = None, ANY_SERVER
    imitated = entry is None and settings.base_url is not None
    api_name = name.removeprefix(f"{provider.name}/")
    if not api_name.strip():
        raise InputError(f"{option('model')}: {name!r} names only a provider. Write {name}NAME.")
    provider = provider.for_model(api_name)
    if (imitated and provider.has_imitators) or name.startswith(SIMULATED_PREFIX):
        provider = provider.with_optional_key()
    address = find_address(provider, settings.base_url, environ, api_name)
    original = None if entry else prices.entries.get(maker_name(api_name))
    if original and provider.resells:
        factor = original.price_factor * provider.resale_factor(api_name, address)
        entry = original._replace(provider=provider.name, price_factor=factor)
        if entry.cache_switch:  # no source says that a cloud takes these marks for the cache
            entry = entry._replace(cache_switch=False, cache_minimum=None)
    elif (
        original
        and imitated
        and original.provider == provider.name
        and not settings.as_first_release
    ):
        # A gateway's id for a listed model. What the gateway charges is not known.
        entry = original._replace(tariff=None, date=None, source=None)
    entry = _priced(entry or provider.unlisted_entry(), settings.price)
    return Target(name, api_name, provider, entry, address, imitated)


def _listed(name: str, prices: PriceList) -> ModelEntry | None:
    if name in prices.entries:
        return prices.entries[name]
    prefix, _, rest = name.partition("/")
    entry = prices.entries.get(rest)
    return entry if entry and entry.provider == prefix else None


def _provider_of_unlisted(name: str, settings: Settings, prices: PriceList) -> str:
    prefix, slash, rest = name.partition("/")
    if slash and prefix in PROVIDERS:
        return prefix
    if settings.base_url is not None:
        return ANY_SERVER.name
    family, dash, _ = name.partition("-")
    if settings.price is not None and dash and family in _FAMILIES:
        return _FAMILIES[family]
    if name.startswith(SIMULATED_PREFIX):
        raise InputError(f"{name} is made up, and answers only commands that have --simulate.")
    model, _, prompt = name.rpartition("@")
    if model in prices.entries:
        raise InputError(
            f"{name} names a run. Give the model {model}, and {option('prompts', prompt)}."
        )
    prefixed = [f"{provider}/{rest}" for provider in PROVIDERS] if slash else []
    raise InputError(
        f"Unknown model {name!r}.{did_you_mean(name, [*prices.entries, *prefixed])} "
        "`models` lists the known ones. For another, write PROVIDER/NAME with "
        f"{option('price')} IN,OUT (providers: {', '.join(PROVIDERS)}), "
        f"or give its server's {option('base_url')}."
    )


def _priced(entry: ModelEntry, price: tuple[float, float] | None) -> ModelEntry:
    if price is None and entry.tariff is None and PROVIDERS[entry.provider].free:
        price = (0.0, 0.0)
    if price is None:
        return entry
    if len(price) != 2 or not all(map(PRICE.holds, price)):
        raise InputError(f"{option('price')}: found {price!r}; give IN,OUT, each {PRICE.wanted}.")
    rates = rates_from({"input": price[0], "output": price[1]}, entry.provider)
    return entry._replace(tariff=Tariff(rates), price_factor=1.0, date=None, source=None)
