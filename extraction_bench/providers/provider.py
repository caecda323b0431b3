"""What a provider is: the base class of the modules in `vendors/`, and the records it is given.

The defaults suit a hosted API that takes a bearer key. A vendor overrides only what differs.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from extraction_bench.providers.exchange import MECHANISMS, REASONING_LEVELS, ApiCall, Usage
from extraction_bench.providers.schemas import StrictSubset
from extraction_bench.providers.tariff import Tariff

if TYPE_CHECKING:
    from extraction_bench.providers.batches import BatchFormat
    from extraction_bench.providers.settings import Settings
    from extraction_bench.providers.wire.base import Wire


class ModelEntry(NamedTuple):
    """One model. The defaults describe a model that we know nothing about."""

    provider: str
    tariff: Tariff | None = None
    price_factor: float = 1.0  # a surcharge on every rate, as for a region
    batch_factor: float = 0.5
    context: int | None = None
    max_output: int | None = None
    attachments: tuple[str, ...] = ("pdf", "image")
    reasoning: tuple[str, ...] = REASONING_LEVELS
    default_reasoning: str | None = None  # None sends no switch
    thinking: str = "adaptive"
    forced_tool: str = "always"
    sampling: str = "always"  # when it takes temperature and top_p
    cache_switch: bool = False
    cache_minimum: int | None = None  # the fewest tokens that it caches
    characters_per_token: float = 4.0
    reasoning_tokens: int | None = None  # per answer, at the default reasoning
    date: str | None = None
    source: str | None = None

    def can_force_tool(self, reasoning: str | None) -> bool:
        if self.forced_tool == "without_reasoning":
            return reasoning == "off"
        return self.forced_tool == "always"


def maker_name(api_name: str) -> str:
    """The maker's name in a cloud's id, such as us.anthropic.claude-haiku-4-5-20251001-v1:0."""
    return re.sub(r"^(.*/)?([a-z-]+\.)*|(-\d{8})?(-v\d+(:\d+)?|@.*)?$", "", api_name)


class Address(NamedTuple):
    base_url: str
    host: str
    query: str = ""  # with its "?", for an API that wants one on every request


class Target(NamedTuple):
    """The model that a user's name stands for, and where it is served."""

    name: str  # as the user typed it
    api_name: str  # what the provider calls the model
    provider: Provider
    entry: ModelEntry
    address: Address
    # An unlisted model behind --base-url: the server may only imitate the provider.
    imitated: bool


class Provider:
    name: str  # as in PROVIDER/MODEL and in price files
    title: str
    family: str | None = None  # how its models' names start, such as "gpt"

    # Address and sign-in.
    base_url: str | None = None
    base_variable: str | None = None
    key_variables: tuple[str, ...]  # in order of preference
    token_variables: tuple[str, ...] = ()  # for a bearer token, where there is no key
    signing_variables: tuple[str, ...] = ()  # the secrets that `sign` uses
    header_variables: ClassVar[Mapping[str, str]] = {}  # the header that each variable fills
    other_sign_in: str | None = None  # what else the user may set, if most have no key
    needs_key = True
    key_header = "Authorization"
    fixed_headers: ClassVar[Mapping[str, str]] = {}
    has_imitators = True  # whether an unlisted model behind --base-url may go without a key
    lists_models = True
    in_first_release = True  # if not, its names then meant an OpenAI-compatible server

    # Requests.
    wire: type[Wire]  # a format of `wire/`, or a subclass with this provider's quirks
    batches: type[BatchFormat] | None = None
    mechanisms: tuple[str, ...] = MECHANISMS
    default_mechanism = "strict"
    unforced_mechanism = "strict"  # the default in place of a tool that cannot be forced
    pasted_query = ""  # a pattern for what its console adds to an address, which is left out
    bare_errors = False  # whether its errors may hold a message and nothing else
    strict_subset = StrictSubset()
    entry_defaults: ClassVar[Mapping[str, Any]] = {}  # for all its models, unless an entry differs

    # Money and rate limits.
    free = False
    resells = False  # other makers' models, which take the settings and prices listed for them
    page_tokens = 12_000  # the most for the picture of an A4 page: 32-pixel patches at 300 dpi
    image_bytes = files_bytes = 50 * 2**20  # the most for one image, and for a request's files
    dearest_factor = 1.0  # the largest surcharge that only the reply shows
    hidden_tokens = 400  # an upper bound on billed input tokens that are not in the request
    tool_tokens = Usage()  # what a tool usually adds to a call
    cache_write_factor = 1.0  # a cache write's price over input's, where an entry does not say
    tier_factors: ClassVar[Mapping[str, float]] = {}  # by the service tier that a reply names
    limits_count_real_tokens = False  # if not, rate limits count four bytes as a token

    # Servers that users run themselves.
    self_hosted = False
    refuses_long_input = False  # with an error, so a low token count never means lost text
    truncated_counts: tuple[int, ...] = ()  # input token counts that show a truncated prompt
    imposed_temperature: float | None = None  # where a request has none, over the model's own

    def headers(self, key: str | None) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        headers.update(self.fixed_headers)
        if key:
            bearer = self.key_header == "Authorization"
            headers[self.key_header] = f"Bearer {key}" if bearer else key
        return headers

    @property
    def command_variable(self) -> str:
        return f"{self.name.upper()}_TOKEN_COMMAND"

    @property
    def headers_variable(self) -> str:
        return f"{self.name.upper()}_CUSTOM_HEADERS"

    def can_sign(self, variables: Mapping[str, str]) -> bool:
        """Whether `sign` can stand in for a key."""
        return False

    def sign(
        self, call: ApiCall, headers: dict[str, str], variables: Mapping[str, str]
    ) -> dict[str, str]:
        """The headers as they are sent."""
        return headers

    def for_model(self, api_name: str) -> Provider:
        """A cloud serves each maker's models in that maker's format."""
        return self

    def default_url(self, api_name: str, environ: Mapping[str, str]) -> str | None:
        return self.base_url

    def resale_factor(self, api_name: str, address: Address) -> float:
        """A cloud's price for a model over its maker's."""
        return 1.0

    def address(self, url: str, host: str, environ: Mapping[str, str]) -> Address:
        """The address for a checked base URL."""
        return Address(url, host)

    def wire_for(self, target: Target, settings: Settings) -> Wire:
        return self.wire(target, settings)

    def limit_tokens(self, kind: str, sent: float, output_limit: int, usual_output: int) -> float:
        """What a request of `sent` tokens takes from the per-minute allowance of this kind."""
        return max(sent, output_limit)

    # Every provider is asked these two, since --base-url can send any model to its hosts.

    def canonical_url(self, url: str, host: str) -> str:
        return url

    def host_price_factor(self, host: str) -> float:
        return 1.0

    def unlisted_entry(self) -> ModelEntry:
        return ModelEntry(self.name, **self.entry_defaults)

    def with_optional_key(self) -> Provider:
        provider = copy.copy(self)
        provider.needs_key = False
        return provider


class LocalProvider(Provider):
    """A server on the user's own machine."""

    needs_key = False
    free = True
    self_hosted = True
    entry_defaults: ClassVar[Mapping[str, Any]] = {"attachments": ("image",)}

    def address(self, url: str, host: str, environ: Mapping[str, str]) -> Address:
        return Address(url if urlsplit(url).path else f"{url}/v1", host)
