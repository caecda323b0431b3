"""Which values of a new document a person should check, and why."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from extraction_bench.errors import NoTextError, cut_list
from extraction_bench.review.items import in_words
from extraction_bench.review_plan.planning import ReviewPlan, share_text
from extraction_bench.review_plan.rules import accepts
from extraction_bench.review_plan.signs import RunAnswer, Signs, Value
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_LOW_CONFIDENCE = 0.5
_MOST_REASONS = 12


class Flag(NamedTuple):
    field: str
    path: str  # the field's name, or a leaf such as "lines[2].amount", with items counted from 0
    reason: str
    page: int | None = None
    name: str = ""  # of a described item's leaf: "item 3 (Bolts): amount"


class Flagger:
    """With a plan, it flags all that the plan does not accept. Without one, the plain signs."""

    def __init__(self, labelled: Task, plan: ReviewPlan | None = None) -> None:
        self._signs, self._plan = Signs(labelled), plan
        labels = labelled.labels.values()
        self._never_empty = {
            name
            for name, field in labelled.fields.items()
            if (all(label.get(name) for label in labels) if labels else field.critical)
        }

    def reasons(
        self, document: Document, first: RunAnswer, second: RunAnswer | None = None
    ) -> list[tuple[Value, str | None]]:
        """Every value, with the reason to check it if there is one."""
        values = self._signs.values(document, first, second)
        return [(value, value.sign or self._doubt(value)) for value in values]

    def _doubt(self, value: Value) -> str | None:
        plan, kind = self._plan, value.kind
        if plan is None:
            if kind.empty and value.field in self._never_empty:
                return "empty, though this field is expected in every document"
            low = 0 <= value.confidence < _LOW_CONFIDENCE
            return f"low confidence ({value.confidence:g})" if low else None
        if plan.rule is None:
            return f"no review plan holds at {share_text(plan.precision)}"
        if accepts(plan.rule, kind, value.confidence):
            return None
        if kind in plan.rule:
            return f"its confidence is under the {plan.rule[kind]:g} that the plan accepts"
        return (
            f"{'an empty value in ' * kind.empty}this field is not shown to be right often enough"
        )


def flags_of(document: Document, reasons: Iterable[tuple[Value, str | None]]) -> list[Flag]:
    """A value without a quote is given the page that it stands on, if it stands on only one."""
    flagged = [(value, reason) for value, reason in reasons if reason]
    try:
        text = document.text if any(value.claim for value, _ in flagged) else ""
    except NoTextError:
        text = ""
    paged = "\f" in text.rstrip()
    return [
        Flag(value.field, value.path, reason, _page(value, text) if paged else None, _name(value))
        for value, reason in flagged
    ]


def _name(value: Value) -> str:
    own = value.names.of(value.path, value.claim) if value.names else ""
    return own.removeprefix(value.field).lstrip(", ") if "[" in value.path and "(" in own else ""


def _page(value: Value, text: str) -> int | None:
    if value.page or value.leaf is None:
        return value.page
    # A wrong value often stands nowhere, and the other model's shows where to look.
    places = (list(value.leaf.find(it.value, text)) for it in (value.claim, value.other) if it)
    pages = {text.count("\f", 0, at) + 1 for at, _ in next(filter(None, places), ())}
    return pages.pop() if len(pages) == 1 else None


def review_of(flags: Iterable[Flag]) -> dict[str, str]:
    """By field, its reasons as one text. Items are counted from 1."""
    by_field: dict[str, list[Flag]] = {}
    for flag in flags:
        by_field.setdefault(flag.field, []).append(flag)
    return {name: _reasons_text(own) for name, own in by_field.items()}


def _reasons_text(flags: Sequence[Flag]) -> str:
    places: dict[str, dict[str, None]] = {}
    for field, path, reason, page, name in flags:
        place = (name or in_words(path.removeprefix(field))) + f" on page {page}" * bool(page)
        places.setdefault(reason, {})[place.strip()] = None
    texts = [
        f"{', '.join(cut_list(named, _MOST_REASONS))}: {text}"
        if (named := list(filter(None, own)))
        else text
        for text, own in places.items()
    ]
    return "; ".join(cut_list(texts, _MOST_REASONS))
