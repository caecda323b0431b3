"""The proxy from HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, else the system's settings."""

from __future__ import annotations

import base64
import ipaddress
import sys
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
    if any(_covers(entry, host, port) for entry in exempt.replace(",", " ").split()):
        return None
    url = environ[name] if name else _system_proxy(scheme, host)
    if not url:
        return None
    name = name or "The system's proxy setting"
    # The message leaves the address out, since it may hold a password.
    unusable = RouteError(f"{name} is not an http://HOST:PORT proxy, the one kind supported.")
    try:
        address = urlsplit(url if "://" in url else f"http://{url}")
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


def _system_proxy(scheme: str, host: str) -> str | None:
    local = host == "localhost" or _covers("127.0.0.0/8", host, 0) or host == "::1"
    if local or sys.platform not in ("win32", "darwin"):
        return None
    from urllib import request  # slow to import

    url = request.getproxies().get(scheme)
    # Older Pythons write https:// before the address of Windows's plain proxy.
    return url.removeprefix("https://") if url and not request.proxy_bypass(host) else None


def _covers(entry: str, host: str, port: int) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.lower().removesuffix(f":{port}").lstrip("*.")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
