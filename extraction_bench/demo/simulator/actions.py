"""What a script can tell the simulator to do with a call."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Union

Finish = Literal["finished", "cut_off", "refusal", "filtered", "bad_structure", "gave_up"]
FailureKind = Literal[
    "rate_limit",
    "too_large_for_limit",
    "no_credit",
    "bad_key",
    "forbidden",
    "not_found",
    "bad_request",
    "too_long",
    "server_error",
    "overloaded",
]


@dataclass(frozen=True)
class Answer:
    """HTTP 200. A string is sent as it is, any other content as JSON.

    Token counts left at None follow from the sizes, and content that would then pass the request's
    output limit is cut there. Counts that are given are reported and billed as they are.
    """

    content: Any = ""
    delay_s: float = 0.0
    finish: Finish = "finished"
    call_tool: bool = True  # if the request offers one
    input_tokens: int | None = None  # cached and written tokens included
    output_tokens: int | None = None  # reasoning included
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int | None = None
    omit_usage: bool = False
    us_only: bool = False  # Anthropic's inference in the United States, which costs 10% more


@dataclass(frozen=True)
class Failure:
    """An error in the provider's own shape. It is not billed. `bad_key` echoes the key."""

    kind: FailureKind
    message: str = ""
    retry_after_s: float | None = None
    delay_s: float = 0.0


@dataclass(frozen=True)
class Raw:
    """Any HTTP reply. With `billed`, a gateway sends it after the model has answered."""

    status: int
    body: str | bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    billed: Answer | None = None


@dataclass(frozen=True)
class Drop:
    """Bill the answer, then close the connection: with nothing sent, or halfway through it."""

    answer: Answer = Answer()
    halfway: bool = False


@dataclass(frozen=True)
class Hang:
    """Bill the answer and send nothing until the client leaves."""

    answer: Answer = Answer()


@dataclass(frozen=True)
class Drip:
    """Bill the answer and send blank lines ahead of it, for ever unless `for_s` says otherwise."""

    answer: Answer = Answer()
    every_s: float = 0.05
    for_s: float = float("inf")


@dataclass(frozen=True)
class Expire:
    """In a batch, the request is never run. Drop, Hang and Drip mean the same there."""


Action = Union[Answer, Failure, Raw, Drop, Hang, Drip, Expire]

HTML_PAGE = Raw(502, "<html><h1>502 Bad Gateway</h1></html>", {"content-type": "text/html"})


def redirect(location: str) -> Raw:
    return Raw(307, headers={"location": location})
