"""Checks a request's token, Host and Origin, so that no web page can use a visitor's browser."""

from __future__ import annotations

import base64
import hashlib
import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from extraction_bench.errors import InputError
from extraction_bench.net.server import HttpError, ServerRequest

TOKEN_VARIABLE = "EXTRACTION_BENCH_TOKEN"

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
# Basic makes a browser ask for the token, as the password. Chromium reads one scheme to a header.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="extraction-bench"'}


@dataclass(frozen=True)
class AccessRules:
    bind: str
    token: str | None = field(default=None, repr=False)
    host_names: Sequence[str] = ()  # further names that clients know the server by

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("The token must be ASCII without spaces, and not empty.")
        if self.token is None and (self.host_names or not _is_loopback(self.bind)):
            flag = "--allow-host" if self.host_names else f"--host {self.bind}"
            raise InputError(
                f"{flag} lets other machines in, so it needs a token. Set {TOKEN_VARIABLE} to a "
                "long random text, or give --token."
            )

    def admit(self, request: ServerRequest) -> None:
        host = request.headers.get("host", "").lower()
        match = _HOST.fullmatch(host)
        if not match:
            raise HttpError(400, "Send one Host header that names this server.")
        if not self._is_ours(match[1] or match[2]):
            raise HttpError(403, "The Host header names another server. See --allow-host.")
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HttpError(403, "Requests from another Origin are refused.")
        if self.token is not None and not _same(_presented(request), self.token.encode()):
            raise HttpError(401, "Send the token as 'Authorization: Bearer TOKEN'.", _CHALLENGE)

    def _is_ours(self, name: str) -> bool:
        if _is_loopback(name) or name in map(str.lower, (self.bind, *self.host_names)):
            return True
        # DNS rebinding needs a host name, so a bare IP address is safe.
        return not _is_loopback(self.bind) and _address(name) is not None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


def _presented(request: ServerRequest) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return b""
    return credentials.strip().encode() if scheme.lower() == "bearer" else b""


def _same(given: bytes, token: bytes) -> bool:
    """In constant time. Hashing first hides the token's length too."""
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(token).digest())
