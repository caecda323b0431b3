"""A request as every protocol has it, and what the simulated model made of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.demo.simulator.actions import Finish

Json = dict[str, Any]


class AttachedFile(NamedTuple):
    media_type: str
    data: bytes

    @property
    def pages(self) -> int:
        return max(1, len(re.findall(rb"/Type ?/Page\b", self.data)))

    @property
    def longest_side(self) -> int:
        """In pixels. Only a PNG is measured."""
        sides = (self.data[16:20], self.data[20:24]) if self.data[12:16] == b"IHDR" else ()
        return max((int.from_bytes(side, "big") for side in sides), default=0)


class Turn(NamedTuple):
    """One message. Tool results count as the user's, whatever the protocol calls them."""

    from_user: bool
    text: str
    attachments: tuple[AttachedFile, ...] = ()
    calls: tuple[str, ...] = ()  # ids of the tool calls that it makes
    results: tuple[str, ...] = ()  # ids of the tool calls that it answers


class Tool(NamedTuple):
    name: str
    schema: Json
    strict: bool
    forced: bool


class Envelope(NamedTuple):
    """Where a request arrived. Header names are in lower case."""

    provider: str  # as in the server's routes
    protocol: str  # chat, responses, messages or gemini
    path: str
    headers: Mapping[str, str]
    model: str | None = None  # when the path names it
    batch: bool = False


class Asked(NamedTuple):
    """What a protocol reads from a body."""

    system: str
    turns: list[Turn]
    max_output_tokens: int | None
    thinks: bool
    tool: Tool | None
    json_mode: bool
    schema: Json | None  # of a strict reply


@dataclass(frozen=True)
class Call:
    provider: str
    protocol: str
    path: str
    headers: Mapping[str, str]
    body: Json
    batch: bool
    model: str
    system: str
    document: str  # the text of the user turn that follows the examples
    attachments: tuple[AttachedFile, ...]
    mechanism: str  # prompt, json, tool or strict
    tool: Tool | None
    schema: Json | None  # of the tool, or of a strict reply
    thinks: bool
    max_output_tokens: int | None
    feedback: str | None  # the last user turn, if one follows the document
    input_tokens: int
    attempt: int  # from 1: how often the script has seen this document for this model
    examples: tuple[Turn, ...] = ()  # the turns before the document

    @property
    def is_feedback(self) -> bool:
        return self.feedback is not None


class Tokens(NamedTuple):
    input: int = 0  # cached and written tokens included
    output: int = 0  # reasoning included
    reasoning: int = 0
    cached: int = 0
    cache_write: int = 0


class Completion(NamedTuple):
    serial: int
    text: str
    finish: Finish
    tool: str | None  # the name of the tool whose arguments the text is
    tokens: Tokens

    def arguments(self) -> Json | None:
        """The tool's arguments, in a protocol that can only carry an object."""
        if self.tool is None:
            return None
        try:
            value = exact_json.loads(self.text)
        except ValueError:
            return {} if self.finish == "cut_off" else None
        return value if isinstance(value, dict) else None
