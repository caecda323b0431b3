"""Where one run differs from the labels, and where a document states the disputed values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from extraction_bench.errors import BenchError
from extraction_bench.fields.field import Claim, Claims, Field, Pair, Span
from extraction_bench.fields.spellings.numerals import SCALES
from extraction_bench.review.items import LeafNames
from extraction_bench.review.likeliest import likeliest_first
from extraction_bench.review.unread import with_unread
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

WRONG, MISSED, INVENTED, DROPPED = KINDS = ("wrong", "missed", "invented", "dropped")
LABEL, ANSWER = "label", "answer"

VALUES_SOUGHT = 6  # on each side of a cell
PASSAGES_PER_VALUE = 2
_MOST_PLACES = 2000  # of one value
_MOST_BESIDE = 6
_CONTEXT = 100  # characters on each side of a value
_LONGEST_MATCH = 300
_SCALE_WORD = re.compile(r"thousand|million|billion|['’$€£]000", re.IGNORECASE)
_PART_WORD_FIRST, _PART_WORD_LAST = re.compile(r"\A\S{0,20}\s"), re.compile(r"\s\S{0,20}\Z")

_Leaves = Sequence[tuple[Field, Claim]]


class Mismatch(NamedTuple):
    position: int  # of the document in the task
    doc_id: str
    field: str
    leaf: str  # its path or, where `named`, a name such as "lines, item 3 (Bolts): amount"
    kind: str
    label: str  # as Field.show writes it; "" is no value
    answer: str
    reason: str = ""  # why it was dropped


class Passage(NamedTuple):
    """A place that states a value. `before + text + after` is a stretch of the document."""

    side: str  # LABEL or ANSWER
    value: str
    start: int  # of `text`, in the document's characters
    end: int
    before: str
    text: str
    after: str

    @property
    def excerpt(self) -> str:
        return " ".join(f"{self.before}{self.text}{self.after}".split())


def sources(leaf: Field, value: Any, text: str) -> list[Span]:
    """A number that no place states may be a misreading: of "14%", "(14)" or "€14", say."""
    stated = list(islice(places(leaf, value, text), _MOST_PLACES))
    return sorted(set(stated or islice(leaf.find_digits(value, text), _MOST_PLACES)))


class Disputed(NamedTuple):
    """A leaf that only the label has, or only the answer."""

    side: str
    leaf: Field
    claim: Claim
    beside: _Leaves  # the other values of its item

    def places(
        self, text: str, find: Callable[[Field, Any, str], list[Span]] = sources
    ) -> list[Span]:
        """Every place that states it, the likeliest first."""
        spans = find(self.leaf, self.claim.value, text)
        if len(spans) < 2:
            return spans
        beside = [find(leaf, claim.value, text) for leaf, claim in self.beside]
        return likeliest_first(self.leaf, self.claim, spans, text, beside)


def mismatches(board: Scoreboard, run: ScoredRun, named: bool = False) -> Iterator[Mismatch]:
    """Each wrong leaf of the finished documents. A dropped field is one mismatch, if labelled."""
    task = board.task
    if not task.labels:
        return
    for position, (document, tally) in enumerate(zip(task.documents, run.tallies)):
        state = run.states[position]
        for name, cell in tally.cells.items() if state.finished else ():
            if cell.counts.exact:
                continue
            field, where = task.fields[name], (position, document.id, name)
            label = nearest_label(task, document.id, field, cell.answer)
            if name in state.dropped:
                yield Mismatch(*where, name, DROPPED, field.show(label), "", state.dropped[name])
                continue
            pairs, unread = differences(field, label, cell.answer), state.unread_in(name)
            names = LeafNames(field, label, cell.answer)
            for pair, given in with_unread(field, label, cell.answer, pairs, unread):
                path, leaf, expected, answered, _ = pair
                if expected or answered:
                    kind = INVENTED if expected is None else MISSED if answered is None else WRONG
                    own = names.of(path, expected or answered) if named else path
                    values = _show(leaf, expected), _show(leaf, answered)
                    why = state.dropped.get(given.path, "") if given else ""
                    yield Mismatch(*where, own, DROPPED if why else kind, *values, why)


def differences(field: Field, label: Claims, answer: Claims) -> list[Pair]:
    return [pair for pair in field.pair(label, answer) if not pair.same]


def named_differences(field: Field, label: Claims, answer: Claims) -> list[tuple[str, str, str]]:
    """Each leaf that differs: its name, its label and its answer."""
    names = LeafNames(field, label, answer)
    return [
        (names.of(path, expected or answered), _show(leaf, expected), _show(leaf, answered))
        for path, leaf, expected, answered, _ in differences(field, label, answer)
    ]


def nearest_label(task: Task, doc_id: str, field: Field, answer: Claims) -> Claims:
    """The label, or the alternative that a correction allows if the answer is nearer to that."""
    label = task.labels[doc_id].get(field.name, ())
    other = task.alternatives.get(doc_id, {}).get(field.name)
    if other is None:
        return label

    def errors(claims: Claims) -> int:
        wrong = differences(field, claims, answer)
        return sum((pair.expected is not None) + (pair.answered is not None) for pair in wrong)

    return min(label, other, key=errors)


def text_of(document: Document) -> str:
    """The document's text, or "" if it has none or can no longer be read."""
    try:
        return document.text
    except BenchError:
        return ""


def passages(field: Field, label: Claims, answer: Claims, text: str) -> list[Passage]:
    """The likeliest few places that show the leaves on which a label and an answer differ."""
    found = [
        _passage(one.side, one.leaf.show_value(one.claim.value), span, text)
        for one in disputed(field, label, answer, differences(field, label, answer), VALUES_SOUGHT)
        for span in one.places(text)[:PASSAGES_PER_VALUE]
    ]
    return list(dict.fromkeys(found))


def disputed(
    field: Field, label: Claims, answer: Claims, pairs: Sequence[Pair], most: int
) -> Iterator[Disputed]:
    """Of the pairs that differ, the first `most` values of the label, then of the answer."""
    for side, claims, wrong in (
        (LABEL, label, [pair.expected for pair in pairs if pair.expected]),
        (ANSWER, answer, [pair.answered for pair in pairs if pair.answered]),
    ):
        # By identity, since equal values may stand in several items.
        leaves = {id(leaf[1]): leaf for leaf in _with_neighbours(field, claims, ())}
        for leaf, claim, near in (leaves[id(claim)] for claim in wrong[:most]):
            beside = {id(other[1]): other for other in near if other[1] is not claim}
            yield Disputed(side, leaf, claim, [*beside.values()][:_MOST_BESIDE])


def _with_neighbours(
    field: Field, claims: Claims, near: _Leaves
) -> Iterator[tuple[Field, Claim, _Leaves]]:
    """Each leaf, with the leaves of its item and then those of the items around that."""
    for claim in claims:
        if not field.fields:
            yield field, claim, near
            continue
        cells = [(inner, claim.value[name]) for name, inner in field.fields.items()]
        single = [(inner, cell) for inner, cell in cells if not (inner.fields and inner.many)]
        own = [
            (leaf, one)
            for inner, cell in single
            for leaf, one, _ in _with_neighbours(inner, cell, ())
        ]
        for inner, cell in cells:
            yield from _with_neighbours(inner, cell, [*own, *near])


def places(leaf: Field, value: Any, text: str) -> Iterator[Span]:
    """Where a text states a value. Failing that, where it prints the amount at some scale."""
    spans = leaf.find(value, text)
    if first := next(spans, None):
        yield from chain([first], spans)
    elif leaf.takes_scale and _SCALE_WORD.search(text):
        for scale in SCALES.values():
            if scale != 1:
                yield from leaf.find_scaled(value, text, scale)


def _passage(side: str, value: str, span: Span, text: str) -> Passage:
    start, end = span[0], min(span[1], span[0] + _LONGEST_MATCH)
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = _PART_WORD_FIRST.sub("", before)
    if end + _CONTEXT < len(text):
        after = _PART_WORD_LAST.sub("", after)
    return Passage(side, value, start, end, before, text[start:end], after)


def _show(leaf: Field, claim: Claim | None) -> str:
    return "" if claim is None else leaf.show_value(claim.value)
