"""Made-up models for `demo`: each reads an invoice correctly, then makes its own mistakes.

Their scores and prices show how a report reads. They say nothing about any real model.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from extraction_bench.files import FORMAT
from extraction_bench.suites.invoices.rules import GENERAL, read, read_closely

_Answer = Mapping[str, Any]
# From the text and the right answer to the fields that change, if the invoice allows the mistake.
_Mistake = Callable[[str, _Answer], _Answer]


def _takes_first(name: str) -> _Mistake:
    """Takes the first value on the page that looks like this field."""

    def mistake(text: str, right: _Answer) -> _Answer:
        first = read(text, {name: GENERAL[name]})
        return first if first[name] else {}

    return mistake


def _works_out_due_date(text: str, right: _Answer) -> _Answer:
    terms = re.search(r"(\d+) days", text)
    if right["due_date"] or not right["issued"] or not terms:
        return {}
    return {"due_date": str(date.fromisoformat(right["issued"]) + timedelta(int(terms[1])))}


def _drops_zeros(text: str, right: _Answer) -> _Answer:
    return {"invoice_id": right["invoice_id"].lstrip("0")} if right["invoice_id"] else {}


def _forgets_tax(text: str, right: _Answer) -> _Answer:
    return read(text, {"total": r"^Subtotal +(\S+)"})


def _takes_zero_for_none(text: str, right: _Answer) -> _Answer:
    return {"total": None} if right["total"] == "0.00" else {}


def _names_the_customer(text: str, right: _Answer) -> _Answer:
    return read(text, {"supplier": r"(?:bill to:|invoice for|customer:|team of) (.+)$"})


class _Model(NamedTuple):
    provider: str
    input: float  # dollars per million tokens
    output: float
    mistakes: Mapping[_Mistake, int]  # how often each is made, in percent of its chances


_SHARED = {_takes_first("supplier"): 100, _works_out_due_date: 100}
_MODELS = {
    "simulated-large": _Model("anthropic", 3.0, 15.0, {**_SHARED, _takes_zero_for_none: 30}),
    "simulated-medium": _Model(
        "openai", 1.0, 5.0, {**_SHARED, _takes_first("currency"): 50, _drops_zeros: 15}
    ),
    "simulated-small": _Model("deepseek", 0.2, 0.8, {**_SHARED, _takes_first("total"): 30}),
    "simulated-tiny": _Model(
        "openai",
        0.05,
        0.3,
        {
            **_SHARED,
            _takes_first("currency"): 100,
            _takes_first("total"): 100,
            _drops_zeros: 80,
            _forgets_tax: 20,
            _names_the_customer: 20,
        },
    ),
}

SIMULATED_MODELS = tuple(_MODELS)
SIMULATED_PRICES = {
    "format": FORMAT,
    "models": {
        name: {"provider": model.provider, "input": model.input, "output": model.output}
        for name, model in _MODELS.items()
    },
}


def simulated_answer(model: str, text: str) -> Mapping[str, Any]:
    """The same invoice always gets the same answer from a model, whatever is wrapped around it."""
    right = read_closely(text)
    answer: dict[str, Any] = dict(right)
    for number, (mistake, percent) in enumerate(_MODELS[model].mistakes.items()):
        if zlib.crc32(f"{model} {number} {right}".encode()) % 100 < percent:
            answer.update(mistake(text, right))
    return {**answer, "total": answer["total"] and float(answer["total"])}  # as the schema asks
