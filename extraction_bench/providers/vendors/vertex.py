"""Google's Vertex AI, which serves Gemini and Claude."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from extraction_bench.errors import InputError
from extraction_bench.net.proxies import RouteError
from extraction_bench.providers.exchange import ApiCall
from extraction_bench.providers.provider import Address, Provider
from extraction_bench.providers.vendors.anthropic import ClaudeMessages, CloudClaude
from extraction_bench.providers.vendors.gemini import Gemini
from extraction_bench.providers.wire.base import Json, Wire
from extraction_bench.providers.wire.generate_content import GenerateContent

_NO_PROJECT = (
    "Set GOOGLE_CLOUD_PROJECT to the id of your project. Without one, Vertex AI serves only "
    "Gemini, and only for VERTEX_API_KEY."
)


def _setting(environ: Mapping[str, str], *names: str) -> str:
    for name in names:
        if value := environ.get(name, "").strip():
            if not re.fullmatch(
                r"[a-z0-9][a-z0-9.:-]*" if "PROJECT" in name else r"[a-z0-9-]+", value
            ):
                raise InputError(f"{name}: give its id, in small letters, digits and hyphens.")
            return value
    return ""


def _location(environ: Mapping[str, str]) -> str:
    return _setting(environ, "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION") or "global"


class VertexGenerateContent(GenerateContent):
    def path(self) -> str:
        return f"/publishers/google/models/{quote(self.api_name, safe='@')}:generateContent"


class VertexMessages(ClaudeMessages):
    def path(self) -> str:
        if "/projects/" not in self.address.base_url:
            raise InputError(_NO_PROJECT)
        return f"/publishers/anthropic/models/{quote(self.api_name, safe='@')}:rawPredict"

    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        parameters = super().parameters(system, schema, limit)
        del parameters["model"]
        return {"anthropic_version": "vertex-2023-10-16", **parameters}


class Vertex(Provider):
    name = "vertex"
    title = "Vertex AI"
    base_variable = "GOOGLE_VERTEX_BASE_URL"
    key_variables = ("VERTEX_API_KEY",)
    key_header = Gemini.key_header
    token_variables = ("VERTEX_ACCESS_TOKEN",)
    other_sign_in = "VERTEX_TOKEN_COMMAND to `gcloud auth print-access-token`"
    header_variables = {"GOOGLE_CLOUD_QUOTA_PROJECT": "x-goog-user-project"}
    has_imitators = lists_models = in_first_release = False
    resells = True
    wire: type[Wire] = VertexGenerateContent
    strict_subset = Gemini.strict_subset
    entry_defaults: ClassVar[Mapping[str, Any]] = Gemini.entry_defaults
    page_tokens = Gemini.page_tokens

    def for_model(self, api_name: str) -> Provider:
        return VertexClaude() if api_name.startswith("claude") else self

    def default_url(self, api_name: str, environ: Mapping[str, str]) -> str:
        location = _location(environ)
        if location in ("us", "eu"):
            return f"https://aiplatform.{location}.rep.googleapis.com"
        return f"https://{'' if location == 'global' else f'{location}-'}aiplatform.googleapis.com"

    def address(self, url: str, host: str, environ: Mapping[str, str]) -> Address:
        if "/projects/" in url:
            return Address(url.partition("/publishers/")[0], host)
        project = _setting(environ, "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
        place = f"/projects/{project}/locations/{_location(environ)}" if project else ""
        return Address(f"{url}/v1{place}", host)

    def resale_factor(self, api_name: str, address: Address) -> float:
        return 1.1 if re.search(r"/locations/(?!global$)", address.base_url) else 1.0

    def sign(
        self, call: ApiCall, headers: dict[str, str], variables: Mapping[str, str]
    ) -> dict[str, str]:
        if "Authorization" in headers and "/projects/" not in call.url:
            raise RouteError(_NO_PROJECT)
        return headers


class VertexClaude(CloudClaude, Vertex):
    wire = VertexMessages
