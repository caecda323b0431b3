"""What a reply says about pace: how long to wait, and the account's per-minute allowances."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from typing import Any

from extraction_bench.providers.exchange import RateLimit
from extraction_bench.providers.reading import objects_at, text_at

_LIMIT_HEADERS = [
    (kind, pattern.format(kind=kind, what="limit"), pattern.format(kind=kind, what="remaining"))
    for pattern, kinds in {
        "x-ratelimit-{what}-{kind}": ("requests", "tokens", "project-tokens"),
        "anthropic-ratelimit-{kind}-{what}": (
            "requests",
            "tokens",
            "input-tokens",
            "output-tokens",
        ),
    }.items()
    for kind in kinds
]


def rate_limits(headers: Mapping[str, str]) -> list[RateLimit]:
    return [
        RateLimit(kind, limit, _amount(headers.get(remaining_header)))
        for kind, limit_header, remaining_header in _LIMIT_HEADERS
        if (limit := _amount(headers.get(limit_header)))
    ]


def wait_hint(headers: Mapping[str, str], error: Mapping[str, Any]) -> float | None:
    """Seconds to wait, from the first source that gives a usable figure."""
    milliseconds = _amount(headers.get("retry-after-ms"))
    retry_after = headers.get("retry-after")
    hints = (
        None if milliseconds is None else milliseconds / 1000,
        _amount(retry_after),
        _seconds_until(retry_after, headers.get("date")) if retry_after else None,
        *(
            _amount(text_at(detail, "retryDelay").removesuffix("s"))
            for detail in objects_at(error, "details")
        ),
    )
    return next((hint for hint in hints if hint is not None), None)


def _amount(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


def _seconds_until(http_date: str, server_date: str | None) -> float | None:
    """Measured on the server's clock where it shows one, since ours may be off."""
    then = _timestamp(http_date)
    if then is None:
        return None
    seconds = then - (_timestamp(server_date or "") or time.time())
    return seconds if seconds >= 0 else None


def _timestamp(http_date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parts = parsedate_tz(http_date)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
