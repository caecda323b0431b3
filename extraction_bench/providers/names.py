"""From the name that a user types to a provider, an address and an entry of the price list."""

from __future__ import annotations

from collections.abc import Mapping

from extraction_bench.errors import InputError, did_you_mean, option
from extraction_bench.providers.addresses import find_address
from extraction_bench.providers.price_checks import PRICE
from extraction_bench.providers.prices import PriceList, rates_from
from extraction_bench.providers.provider import ModelEntry, Target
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
    imitated = entry is None and settings.base_url is not None
    entry = entry or PROVIDERS[_provider_of_unlisted(name, settings, prices)].unlisted_entry()
    provider = PROVIDERS[entry.provider]
    api_name = name.removeprefix(f"{provider.name}/")
    if not api_name.strip():
        raise InputError(f"{option('model')}: {name!r} names only a provider. Write {name}NAME.")
    if (imitated and provider.has_imitators) or name.startswith(SIMULATED_PREFIX):
        provider = provider.with_optional_key()
    entry = _priced(entry, settings.price)
    address = find_address(provider, settings.base_url, environ)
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
    return entry._replace(tariff=Tariff(rates), date=None, source=None)
