"""Azure OpenAI: the v1 API, or the dated one if OPENAI_API_VERSION names it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote

from extraction_bench.providers import schemas
from extraction_bench.providers.provider import Address, Provider, Target
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.vendors.openai import (
    OpenAI,
    OpenAIResponses,
    cache_switch,
    needs_responses,
)
from extraction_bench.providers.wire.base import Json, Wire
from extraction_bench.providers.wire.chat import Chat


class AzureChat(Chat):
    limit_parameter = "max_completion_tokens"

    def handling_options(self) -> Json:
        return cache_switch(self)

    def path(self) -> str:
        if self.address.query:  # the dated API
            return f"/deployments/{quote(self.api_name, safe='')}{super().path()}"
        return super().path()


class Azure(Provider):
    name = "azure"
    title = "Azure OpenAI"
    base_variable = "AZURE_OPENAI_ENDPOINT"
    key_variables = ("AZURE_OPENAI_API_KEY",)
    key_header = "api-key"
    token_variables = ("AZURE_OPENAI_AD_TOKEN",)
    other_sign_in = "AZURE_TOKEN_COMMAND to a command that prints an Entra token"
    has_imitators = False  # every deployment has a name and an address of its own
    pasted_query = r"\?api-version=[\w-]+$"
    wire = AzureChat
    strict_subset = schemas.StrictSubset(formats=frozenset(), limits=OpenAI.strict_subset.limits)
    cache_write_factor = OpenAI.cache_write_factor
    tier_factors = OpenAI.tier_factors

    def address(self, url: str, host: str, environ: Mapping[str, str]) -> Address:
        resource = re.sub(r"/openai(/v1|/deployments/[^/]+)?$", "", url)
        version = environ.get("OPENAI_API_VERSION", "").strip()
        if version in ("", "v1") or url.endswith("/openai/v1"):
            return Address(f"{resource}/openai/v1", host)
        return Address(f"{resource}/openai", host, f"?api-version={quote(version)}")

    def wire_for(self, target: Target, settings: Settings) -> Wire:
        # A deployment's name does not show whether its model reasons by default, so assume it.
        needed = needs_responses(settings, reasons_unasked=not settings.as_first_release)
        # Its Chat takes no PDF. The same resource has the v1 API, whatever version is named.
        if settings.sends_pdf or (
            needed and not (target.address.query and settings.as_first_release)
        ):
            base_url = target.address.base_url.removesuffix("/v1") + "/v1"
            address = Address(base_url, target.address.host)
            return OpenAIResponses(target._replace(address=address), settings)
        return super().wire_for(target, settings)

    def limit_tokens(self, kind: str, sent: float, output_limit: int, usual_output: int) -> float:
        return sent + output_limit
