"""What goes to a model and what comes back, in no provider's own terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple

from extraction_bench.errors import InputError

MECHANISMS = ("prompt", "json", "tool", "strict")
REASONING_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")


class RefusedCombinationError(InputError):
    """The provider is known to refuse this model with these settings."""


class Attachment(NamedTuple):
    name: str
    media_type: str
    data: bytes


class Prompt(NamedTuple):
    system: str
    text: str
    schema: Mapping[str, Any]  # in full; the wire format fits it to the provider
    max_output_tokens: int
    attachments: tuple[Attachment, ...] = ()
    # For a feedback turn: the earlier reply's body as received, and what was wrong with it.
    earlier_reply: str | None = None
    feedback: str | None = None
    examples: tuple[tuple[Prompt, Mapping[str, Any]], ...] = ()  # earlier turns, with their answers
    sampling: Mapping[str, float] = MappingProxyType({})  # temperature, top_p and seed
    params: Mapping[str, Any] = MappingProxyType({})  # further members of the request's body
    shows_schema: bool = False  # its own words hold the schema, so it is not added
    cached: bool = False  # ask the provider to cache all that comes before `text`


class Request(NamedTuple):
    url: str
    body: bytes
    max_output_tokens: int
    has_attachment: bool = False
    file_allowance: int = 0  # its files' most tokens, less the bytes that they take in the body

    @property
    def most_input_tokens(self) -> int:
        """No token is shorter than a byte."""
        return len(self.body) + self.file_allowance


class ApiCall(NamedTuple):
    """One HTTP request to a provider, without its sign-in headers."""

    method: str
    url: str
    body: bytes | None = None
    content_type: str = "application/json"


class Usage(NamedTuple):
    """Tokens in classes that do not overlap, so that they add up to all that was billed."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0
    reasoning: int = 0

    @classmethod
    def total(cls, usages: Iterable[Usage]) -> Usage:
        return cls(*map(sum, zip(*usages)))

    @property
    def total_input(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.cache_write_1h

    @property
    def total_output(self) -> int:
        return self.output + self.reasoning


class Finish(Enum):
    FINISHED = "finished"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    BAD_STRUCTURE = "bad_structure"  # the provider disowns the reply; never send it back
    STOPPED = "stopped"  # any other reason, unknown ones included


class Reply(NamedTuple):
    text: str  # the tool call's arguments as JSON text if there was a call, else the message
    finish: Finish
    finish_reason: str  # in the provider's words
    tool_called: bool
    usage: Usage | None  # None means unknown, not zero
    model: str | None = None
    service_tier: str | None = None
    billed_usd: float | None = None  # where the provider states money
    price_factor: float = 1.0  # a surcharge that the reply states


class FaultKind(Enum):
    RATE_LIMIT = "rate_limit"  # wait; never an outage
    TRANSIENT = "transient"  # back off and try again
    UNKNOWN_OUTCOME = "unknown_outcome"  # may have been billed; one more try at most
    UNREACHABLE = "unreachable"  # nothing was sent
    BAD_REQUEST = "bad_request"  # this document fails; the run stops if all do
    GATEWAY = "gateway"  # refused by something in front of the provider; as BAD_REQUEST
    OVER_RATE_LIMIT = "over_rate_limit"  # larger than the account's per-minute limit
    TOO_LONG = "too_long"  # asking again cannot help
    BLOCKED = "blocked"  # asking again cannot help
    BAD_MODEL = "bad_model"  # stop this model: unknown, not allowed, or out of daily quota
    BAD_KEY = "bad_key"  # stop the provider
    NO_CREDIT = "no_credit"  # stop the provider


class Fault(NamedTuple):
    kind: FaultKind
    message: str  # one bounded line; it may still echo the key
    wait_s: float | None = None  # the provider's hint
    # A failure inside HTTP 200 may be billed: by `usage` if given, else for an unknown sum.
    maybe_billed: bool = False
    usage: Usage | None = None


class RateLimit(NamedTuple):
    """One per-minute allowance, as a reply's headers state it."""

    kind: str  # "requests", "tokens", "input-tokens", "output-tokens" or "project-tokens"
    limit: float
    remaining: float | None
