"""An example's label, written as the answer that the schema asks of a model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from extraction_bench.fields.field import Claim, Claims, Field
from extraction_bench.fields.spellings.numerals import EXACT, SCALES

_QUOTE_REACH = 100  # characters on either side of a value


def example_answer(
    fields: Mapping[str, Field], label: Mapping[str, Claims], text: str | None
) -> dict[str, Any]:
    """With the document's `text`, each value has the line that states it as its quote."""
    write = partial(_leaf, text)
    return {name: f.shaped(label.get(name, ()), write, asked=True) for name, f in fields.items()}


def _leaf(text: str | None, field: Field, claim: Claim) -> Any:
    value = field.restate_value(claim.value)
    if isinstance(value, dict) and not field.json_object:
        value = value["amount"]  # the schema asks for no currency
    if text is None:
        return value
    for word, scale in SCALES.items():
        find = field.find_scaled(claim.value, text, scale)
        span = next(field.find(claim.value, text) if scale == 1 else find, None)
        if span:
            before, after = text[: span[0]][-_QUOTE_REACH:], text[span[1] :][:_QUOTE_REACH]
            line = before.rpartition("\n")[2] + text[slice(*span)] + after.partition("\n")[0]
            printed = value if scale == 1 else EXACT.divide(value, scale)
            return _cited(field, printed, line.strip(), word)
    return _cited(field, value, "", "units")


def _cited(field: Field, value: Any, quote: str, scale: str) -> dict[str, Any]:
    return {"value": value, "quote": quote, **({"scale": scale} if field.takes_scale else {})}
