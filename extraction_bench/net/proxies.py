"""The usual proxy variables: HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, in either case."""

from __future__ import annotations

import base64
import ipaddress
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from extraction_bench.errors import SetupError


class RouteError(SetupError):
    """A proxy or certificate setting keeps requests from being sent at all."""


class Proxy(NamedTuple):
    host: str
    port: int
    headers: Mapping[str, str]


def proxy_for(scheme: str, host: str, port: int, environ: Mapping[str, str]) -> Proxy | None:
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    name = next((name for name in names if environ.get(name)), None)
    exempt = environ.get("no_proxy") or environ.get("NO_PROXY") or ""
    if name is None or any(_covers(e, host, port) for e in exempt.replace(",", " ").split()):
        return None
    # The message leaves the address out, since it may hold a password.
    unusable = RouteError(f"{name} is not an http://HOST:PORT proxy, the one kind supported.")
    try:
        address = urlsplit(environ[name] if "://" in environ[name] else f"http://{environ[name]}")
        proxy_port = address.port or 80
    except ValueError:
        raise unusable from None
    if address.scheme != "http" or not address.hostname:
        raise unusable
    headers = {}
    if address.username:
        login = f"{unquote(address.username)}:{unquote(address.password or '')}"
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    return Proxy(address.hostname, proxy_port, headers)


def _covers(entry: str, host: str, port: int) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.lower().removesuffix(f":{port}").lstrip("*.")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
