"""Whether to have the provider cache what all of a run's requests begin with, and what it saves."""

from __future__ import annotations

from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.providers.exchange import Usage
from extraction_bench.providers.model import Model
from extraction_bench.providers.wire.base import schema_text

# Our counts are estimates, and a mark on a prefix that proves too short costs nothing.
_COUNT_ERROR = 1.3


def prefix_tokens(model: Model, prompter: Prompter) -> int:
    """Of the schema, the system prompt and the examples. 0 if the system prompt varies."""
    if not prompter.prefix_characters:
        return 0
    schema = "" if prompter.template.shows_schema else schema_text(prompter.template.schema)
    return model.expected_usage(prompter.prefix_characters + len(schema), 0).total_input


def saving_usd(model: Model, tokens: int, requests: int) -> float:
    """The first request writes the prefix and the others read it. Negative if that costs more."""
    cached = (Usage(cache_write=tokens), Usage(cache_read=tokens))
    plain, write, read = (model.list_usd(usage) or 0.0 for usage in (Usage(tokens), *cached))
    return plain - write + (plain - read) * (requests - 1) if requests else 0.0


def pays_to_cache(model: Model, prompter: Prompter, requests: int) -> bool:
    minimum = model.entry.cache_minimum
    if minimum is None:
        return False
    tokens = prefix_tokens(model, prompter)
    return tokens * _COUNT_ERROR >= minimum and saving_usd(model, tokens, requests) > 0
