"""Where a provider's requests go. A URL is never shown in an error: it may hold a secret."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from extraction_bench.errors import InputError, option
from extraction_bench.providers.provider import Address, Provider
from extraction_bench.providers.vendors import PROVIDERS


def find_address(
    provider: Provider, base_url: str | None, environ: Mapping[str, str], api_name: str = ""
) -> Address:
    """The address from --base-url, else from the provider's variable, else its usual one."""
    variable = provider.base_variable
    if base_url is not None:
        url = _checked(provider, base_url, option("base_url"))
    elif variable and environ.get(variable, "").strip():
        url = _checked(provider, environ[variable], variable)
    elif usual := provider.default_url(api_name, environ):
        url = usual
    else:
        alternative = f" or set {variable}" if variable else ""
        raise InputError(
            f"The address of {provider.title} is needed: give {option('base_url')}{alternative}."
        )
    url = re.sub(provider.wire.own_path, "", url)
    host = urlsplit(url).hostname or ""
    for each in PROVIDERS.values():
        url = each.canonical_url(url, host)
    return provider.address(url, host, environ)


def _checked(provider: Provider, url: str, where: str) -> str:
    url = re.sub(provider.pasted_query, "", url.strip()).rstrip("/")
    problem = _problem(url)
    if problem:
        raise InputError(f"{where}: {problem}. An address looks like http://localhost:8000/v1.")
    return url


def _problem(url: str) -> str | None:
    if not re.fullmatch(r"[!-~]*", url):
        return "the address has a space or a character outside ASCII"
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            return "the address holds a user name or password; put the key in its variable instead"
        if parts.scheme not in ("http", "https"):
            return "the address must start with http:// or https://"
        if not parts.hostname or parts.port == 0:
            return "the address has no host or no usable port"
        parts.hostname.encode("idna")
    except ValueError:
        return "the address has a malformed host or port"
    if "?" in url or "#" in url:
        return "the address must end before any ? or #"
    return None
