"""Prompt caching where a request asks for it: a marked prefix is written once, then read."""

from __future__ import annotations

import re

from extraction_bench import exact_json
from extraction_bench.demo.simulator.call import Call

_MARKS = ('"cache_control": {', '"prompt_cache_breakpoint": {')
_PREFIX_KEYS = ("tools", "response_format", "text", "output_config", "system", "instructions")
# The first pattern that matches the start of a name gives the fewest tokens that are cached.
_MINIMUMS = {r"claude-haiku-4-5": 4096, r"claude-\w+-5-[56]": 512, r"": 1024}


def marked_prefix(call: Call) -> str:
    """The request up to its last mark, in the order in which a model reads it."""
    keys = (*_PREFIX_KEYS, "messages", "input")
    text = exact_json.dumps([call.body.get(key) for key in keys])
    return text[: max(0, *map(text.rfind, _MARKS))]


def minimum_tokens(model: str) -> int:
    return next(tokens for name, tokens in _MINIMUMS.items() if re.match(name, model))
