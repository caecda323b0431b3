"""Read parts of a provider's JSON, whatever shape it turns out to have."""

from __future__ import annotations

from typing import Any

from extraction_bench import exact_json
from extraction_bench.providers.exchange import Usage

# Far beyond any context window: a larger count is a fault in the server, not a bill.
_MOST_TOKENS = 100_000_000


def parse_object(body: str) -> dict[str, Any] | None:
    try:
        document = exact_json.loads(body.lstrip("\ufeff"))
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def at(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: Any, *path: str) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def objects_at(value: Any, *path: str) -> list[dict[str, Any]]:
    found = at(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def arguments_text(arguments: Any) -> str:
    """A tool call's arguments as JSON text, with each number's own digits."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else exact_json.dumps(arguments)


def token_counts(required: tuple[Any, ...], details: tuple[Any, ...]) -> list[int] | None:
    """All the counts in order, an absent detail as zero; None if any cannot be believed."""
    counts = [*required, *(0 if detail is None else detail for detail in details)]
    for count in counts:
        if type(count) is not int or not 0 <= count <= _MOST_TOKENS:
            return None
    return counts


def nested_usage(
    sent: Any, produced: Any, *, read: Any, written: Any, reasoning: Any, total: Any
) -> Usage | None:
    """Usage from nested counts: the cache is inside input, and reasoning is inside output."""
    counts = token_counts((sent, produced), (read, written, reasoning, total))
    if counts is None:
        return None
    sent, produced, read, written, reasoning, total = counts
    if sent == 0 or read + written > sent:  # some gateways fill in zeros
        return None
    # Some compatible servers count reasoning beside the output, and show it only in the total.
    produced = max(produced, total - sent)
    answer = produced - reasoning if reasoning <= produced else produced
    return Usage(sent - read - written, read, written, 0, answer, reasoning)
