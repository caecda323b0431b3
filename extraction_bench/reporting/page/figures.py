"""An answer as a reviewer sees it: each figure with its outcome, and the reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from extraction_bench.fields.evidence import Citation, Grounding, map_leaves
from extraction_bench.fields.field import QUOTE_WIDTH, Claim, Claims, Field, Pair
from extraction_bench.review.items import LeafNames
from extraction_bench.review.mismatches import nearest_label
from extraction_bench.review.unread import with_unread
from extraction_bench.scoring.scoreboard import DocumentState, Unread
from extraction_bench.scoring.tally import Cell, Tally
from extraction_bench.tasks.task import Task


class TickMark(NamedTuple):
    tick: str
    words: str
    meaning: str


AGREED, UNSOURCED, EXCEPTION, UNREPORTED, BLANK = range(5)
OUTCOMES = (
    TickMark("✓", "Agreed to source", "The cited line states it, and nothing contradicts it."),
    TickMark("?", "No source given", "It may be right, but there is no line to check."),
    TickMark(
        "✗", "Exception", "The figure is wrong or unreadable, or its source does not support it."
    ),
    TickMark("–", "Not reported", "The preparer left it out."),
    TickMark("○", "Left blank", "The preparer found none, which may be right. It is not counted."),
)
_BAD_SOURCES = {
    Grounding.NOT_IN_DOCUMENT: "The quoted words are not in the document",
    Grounding.VALUE_NOT_IN_QUOTE: "The cited line does not state this figure.",
    Grounding.TOO_WIDE: "The cited passage is too long to pin the figure down.",
}


class ReviewedFigure(NamedTuple):
    pair: Pair
    outcome: int
    citation: Citation | None
    cited: Claim | None = None  # the answer, with the quote as the preparer gave it
    unread: Unread | None = None
    names: LeafNames | None = None

    @property
    def name(self) -> str:
        path, _, expected, answered, _ = self.pair
        return self.names.of(path, expected or answered) if self.names else path

    @property
    def amount(self) -> str:
        return self.unread.text if self.unread else written(self.pair.field, self.pair.answered)

    @property
    def remark(self) -> str:
        _, field, expected, answered, same = self.pair
        remarks = [self._about_unread() or self._about_source()]
        if expected and not same:
            remarks.append(f"The expected figure is {written(field, expected)}.")
        elif (answered or self.unread) and not same:
            remarks.append("No figure was expected here.")
        if self.citation and self.citation.occurrences > 1:
            remarks.append(f"The quoted words appear {self.citation.occurrences} times.")
        return " ".join(filter(None, remarks))

    def _about_unread(self) -> str:
        if self.unread is None:
            return ""
        quote = f" It quotes {_in_quotes(self.unread.quote)}." if self.unread.quote else ""
        return f"This is what was given, and it cannot be read.{quote}"

    def _about_source(self) -> str:
        if self.citation is None or self.cited is None:
            return ""
        if self.citation.status is not Grounding.NOT_IN_DOCUMENT:
            return _BAD_SOURCES.get(self.citation.status, "")
        if self.cited.quote is None:
            return f"It cites line {self.cited.line}, which is blank or not in the document."
        return f"{_BAD_SOURCES[self.citation.status]}: {_in_quotes(self.cited.quote)}."


def _in_quotes(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[:QUOTE_WIDTH]}{'…' * (len(text) > QUOTE_WIDTH)}”"


def figures(
    task: Task, document_id: str, tally: Tally, state: DocumentState
) -> Iterator[ReviewedFigure]:
    for name, field in task.fields.items():
        answer, citations = _as_scored(field, tally.cells[name])
        unread = state.unread_in(name)
        label = nearest_label(task, document_id, field, answer) if task.labels else None
        names = LeafNames(field, label, answer)
        for pair, given in _pairs(field, label, answer, unread):
            citation, cited = citations.get(id(pair.answered), (None, None))
            outcome = EXCEPTION if given else _outcome(pair, citation)
            yield ReviewedFigure(pair, outcome, citation, cited, given, names)
        if not (task.labels or answer or unread):
            said_none = state.finished and name not in state.dropped
            nothing = Pair(name, field, None, None, False)
            yield ReviewedFigure(nothing, BLANK if said_none else UNREPORTED, None)


def _as_scored(field: Field, cell: Cell) -> tuple[Claims, dict[int, tuple[Citation, Claim]]]:
    """The answer as `cited_pairs` matches it, and each leaf's citation by the leaf's identity.

    Equal leaves of two items cite different lines, so a leaf's content cannot be the key.
    """
    remaining, citations = iter(cell.citations), {}

    def mark(claim: Claim) -> Claim:
        citation = next(remaining)
        marked = Claim(claim.value, status=citation.status)
        citations[id(marked)] = citation, claim
        return marked

    return map_leaves(field, cell.answer, mark), citations


def _pairs(
    field: Field, label: Claims | None, answer: Claims, unread: Sequence[Unread]
) -> Iterator[tuple[Pair, Unread | None]]:
    if label is None:  # nothing can contradict a figure but its own source
        for path, leaf, claim in field.leaves(answer):
            yield Pair(path, leaf, None, claim, True), None
        yield from ((Pair(one.path, field, None, None, True), one) for one in unread)
        return
    yield from with_unread(field, label, answer, field.pair(label, answer), unread)


def _outcome(pair: Pair, citation: Citation | None) -> int:
    if pair.answered is None:
        return UNREPORTED
    status = citation.status if citation else Grounding.UNCITED
    if not pair.same or status in _BAD_SOURCES:
        return EXCEPTION
    return AGREED if status.passes else UNSOURCED


def written(field: Field, claim: Claim | None) -> str:
    if claim is None:
        return ""
    if field.is_money:
        return f"{claim.value.currency or ''} {accounting(claim.value.amount, 2)}".lstrip()
    return field.show_value(claim.value)


def accounting(amount: Decimal, places: int = 0) -> str:
    """Grouped in thousands, never rounded, and in brackets if negative."""
    whole, _, fraction = f"{amount.copy_abs():,f}".partition(".")
    fraction = fraction.rstrip("0").ljust(places, "0")
    text = f"{whole}.{fraction}" if fraction else whole
    return f"({text})" if amount < 0 else text
