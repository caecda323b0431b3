"""Amazon Bedrock: Claude in the Messages format, and other models in OpenAI's formats."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from extraction_bench.errors import InputError
from extraction_bench.net.proxies import RouteError
from extraction_bench.providers.aws_signature import AccessKey, signed
from extraction_bench.providers.exchange import ApiCall
from extraction_bench.providers.keys import checked_key
from extraction_bench.providers.provider import Address, Provider, Target
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.vendors.anthropic import Claude, CloudClaude
from extraction_bench.providers.vendors.openai import OpenAI, needs_responses
from extraction_bench.providers.wire.base import Wire
from extraction_bench.providers.wire.chat import Chat
from extraction_bench.providers.wire.responses import Responses

_REGION = r"[a-z]{2,4}(?:-[a-z]+)+-\d+"
_NO_REGION = "Set AWS_REGION to the region for Amazon Bedrock, such as us-east-1."


def _region(variables: Mapping[str, str]) -> str | None:
    region = (variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION") or "").strip()
    return region if re.fullmatch(_REGION, region) else None


class BedrockChat(Chat):
    limit_parameter = "max_completion_tokens"


class Bedrock(Provider):
    name = "bedrock"
    title = "Amazon Bedrock"
    base_variable = "AWS_BEDROCK_BASE_URL"
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)
    signing_variables = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    other_sign_in = "AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY"
    fixed_headers = Claude.fixed_headers
    has_imitators = lists_models = in_first_release = False
    resells = bare_errors = True
    wire: type[Wire] = BedrockChat
    strict_subset = OpenAI.strict_subset
    cache_write_factor = OpenAI.cache_write_factor
    route = "/openai/v1"

    def for_model(self, api_name: str) -> Provider:
        return BedrockClaude() if "anthropic." in api_name or "claude" in api_name else self

    def default_url(self, api_name: str, environ: Mapping[str, str]) -> str:
        if api_name.startswith("claude"):
            raise InputError(
                f"Give Bedrock's id for {api_name}, such as bedrock/global.anthropic.{api_name}."
            )
        region = _region(environ)
        if region is None:
            raise InputError(_NO_REGION)
        # These ids are the mantle endpoint's. The runtime's start with `global.` or an area.
        if re.fullmatch(r"(anthropic|openai)\.[^:]*", api_name):
            return f"https://bedrock-mantle.{region}.api.aws"
        return f"https://bedrock-runtime.{region}.amazonaws.com"

    def address(self, url: str, host: str, environ: Mapping[str, str]) -> Address:
        return Address(
            re.sub(r"/(anthropic|openai)(/v1)?(/messages)?$", "", url) + self.route, host
        )

    def wire_for(self, target: Target, settings: Settings) -> Wire:
        if "openai.gpt-" in target.api_name and needs_responses(settings, reasons_unasked=True):
            return Responses(target, settings)
        return super().wire_for(target, settings)

    def resale_factor(self, api_name: str, address: Address) -> float:
        if api_name.startswith("us-gov.") or ".us-gov-" in address.host:
            return 1.2
        return 1.0 if api_name.startswith("global.") else 1.1

    def can_sign(self, variables: Mapping[str, str]) -> bool:
        return all(map(variables.get, self.signing_variables[:2]))

    def sign(
        self, call: ApiCall, headers: dict[str, str], variables: Mapping[str, str]
    ) -> dict[str, str]:
        if "authorization" in map(str.lower, headers) or not self.can_sign(variables):
            return headers
        host = urlsplit(call.url).hostname or ""
        in_host = re.search(rf"\.({_REGION})\.", host)
        region = in_host[1] if in_host else _region(variables)
        if region is None:
            raise RouteError(_NO_REGION)
        parts = (checked_key(variables[n], n) for n in self.signing_variables if variables.get(n))
        service = "bedrock-mantle" if "bedrock-mantle." in host else "bedrock"
        return signed(call, headers, AccessKey(*parts), region, service, time.time())


class BedrockClaude(CloudClaude, Bedrock):
    route = "/anthropic"
