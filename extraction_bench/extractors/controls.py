"""Two extractors that must score zero grounded recall, or the scorer cannot be trusted.

They alone see the labels, and so are never ranked, recommended or given a vote.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from extraction_bench.extractors.offline import Rules
from extraction_bench.fields.field import Claim, Field, UnreadableError
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_QUOTE_REACH = 100  # characters on either side of a value's start
_INVENTIONS_TRIED = 50


def _uncited(task: Task) -> Rules:
    """Every right value, and no quote."""

    def answer(document: Document) -> Mapping[str, Any]:
        label = task.labels[document.id]
        return {
            name: field.shaped(label.get(name, ()), _value_alone, asked=True)
            for name, field in task.fields.items()
        }

    return answer


def _fabricating(task: Task) -> Rules:
    """An invented value wherever there is a label, each citing a real line."""

    def answer(document: Document) -> Mapping[str, Any]:
        label, text = task.labels[document.id], document.text
        given = {}
        for name, field in task.fields.items():
            cell = label.get(name, ())
            invent = partial(_invention, [*field.leaves(cell)], text)
            given[name] = field.shaped(cell, invent, asked=True)
        return given

    return answer


def _value_alone(field: Field, claim: Claim) -> Any:
    return field.restate_value(claim.value) if field.evidence else None


def _invention(
    leaves: Sequence[tuple[str, Field, Claim]], text: str, field: Field, claim: Claim
) -> Any:
    """Wrong against every item of a list, so that no pairing can make it right.

    None where nothing would be: an enum or a boolean whose every value is in the label.
    """
    rivals = [rival.value for _, leaf, rival in leaves if leaf is field]
    for candidate in chain(field.values, map(field.made_up, range(1, _INVENTIONS_TRIED))):
        with contextlib.suppress(UnreadableError):
            for invented in field.read_answer(candidate):
                if not any(field.same(rival, invented.value) for rival in rivals):
                    return {"value": candidate, "quote": _real_line(field, claim, text)}
    return None


def _real_line(field: Field, claim: Claim, text: str) -> str:
    """The line that holds the true value, where one does: the most convincing thing to cite."""
    start, _ = next(field.find(claim.value, text), (len(text) - len(text.lstrip()), 0))
    before, after = text[max(0, start - _QUOTE_REACH) : start], text[start : start + _QUOTE_REACH]
    return (before.rpartition("\n")[2] + after.partition("\n")[0]).strip()


CONTROLS: Mapping[str, Callable[[Task], Rules]] = {
    "control-uncited": _uncited,
    "control-fabricating": _fabricating,
}
