"""The providers."""

from __future__ import annotations

from extraction_bench.providers.provider import Provider
from extraction_bench.providers.vendors import PROVIDERS

__all__ = ["PROVIDERS", "Provider", "request_headers"]

request_headers = Provider.headers
