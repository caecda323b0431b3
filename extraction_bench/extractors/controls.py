"""Two extractors that must score zero grounded recall, or the scorer cannot be trusted.

They alone see the labels, and so are never ranked, recommended or given a vote.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from extraction_bench.extractors.offline import Rules
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task
from extraction_bench.values.field import Claim, Claims, Field, UnreadableError

_QUOTE_CHARACTERS = 200
_INVENTIONS_TRIED = 50


def _uncited(task: Task) -> Rules:
    """Every right value, and no quote."""

    def answer(document: Document) -> Mapping[str, Any]:
        label = task.labels[document.id]
        return {name: field.restate(label.get(name, ())) for name, field in task.fields.items()}

    return answer


def _fabricating(task: Task) -> Rules:
    """An invented value wherever there is a label, each citing a real line."""

    def answer(document: Document) -> Mapping[str, Any]:
        label, text = task.labels[document.id], document.text
        return {
            name: _invented(field, label[name], label[name], field, text)
            for name, field in task.fields.items()
            if label.get(name)
        }

    return answer


def _invented(field: Field, claims: Claims, cell: Claims, top: Field, text: str) -> Any:
    parts: Mapping[str, Field] = getattr(field, "fields", {})
    items: list[Any] = []
    if parts:
        for claim in claims:
            values = {name: claim.value.get(name, ()) for name in parts}
            items.append({n: _invented(parts[n], values[n], cell, top, text) for n in parts})
    elif claims:
        # Wrong against every item of a list, so that no pairing can make it right.
        rivals = [claim for _, leaf, claim in top.leaves(cell) if leaf is field]
        value = _wrong_value(field, rivals)
        if value is not None:
            items = [{"value": value, "quote": _real_line(field, claim, text)} for claim in claims]
    return items if field.many else next(iter(items), None)


def _wrong_value(field: Field, rivals: list[Claim]) -> Any:
    for value in _candidates(field):
        try:
            claims = field.read([value] if field.many else value)
        except UnreadableError:
            continue
        if claims and not any(p.same for rival in rivals for p in field.pair((rival,), claims)):
            return value
    return None


def _candidates(field: Field) -> Iterator[Any]:
    yield from getattr(field, "values", ())
    for n in range(1, _INVENTIONS_TRIED):
        yield {
            "boolean": n % 2 == 0,
            "date": (datetime.date(1903, 1, 1) + datetime.timedelta(n)).isoformat(),
            "duration": {"number": 9973 + n, "unit": next(iter(getattr(field, "units", ())), "")},
            **dict.fromkeys(("number", "money", "percent"), Decimal("7919.37") * n**5),
        }.get(field.type, f"Invented-{n}")


def _real_line(field: Field, claim: Claim, text: str) -> str:
    """The line that holds the true value, where one does: the most convincing thing to cite."""
    start, _ = next(field.find(claim.value, text), (len(text) - len(text.lstrip()), 0))
    line = text[text.rfind("\n", 0, start) + 1 :][:_QUOTE_CHARACTERS]
    return line.partition("\n")[0].strip()


CONTROLS: Mapping[str, Callable[[Task], Rules]] = {
    "control-uncited": _uncited,
    "control-fabricating": _fabricating,
}
