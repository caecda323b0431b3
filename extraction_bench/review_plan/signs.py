"""The values of an answer, each with the warning sign that it shows. No label is needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from extraction_bench.errors import cut_list
from extraction_bench.extractors.answers import LOST_CHUNK, dropped_inside
from extraction_bench.fields.evidence import Grounding, map_leaves
from extraction_bench.fields.field import Claim, Claims, Field, field_paths, without_indexes
from extraction_bench.review.items import LeafNames
from extraction_bench.review_plan.rules import NO_CONFIDENCE, Judged, Kind
from extraction_bench.scoring.scoreboard import DocumentState
from extraction_bench.scoring.tally import Cell, Tally
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_UNGROUNDED = {
    Grounding.NOT_IN_DOCUMENT: "its quote is not in the document",
    Grounding.VALUE_NOT_IN_QUOTE: "its quote does not state it",
    Grounding.TOO_WIDE: "its quote is too long to show where it stands",
    Grounding.UNCITED: "it has no quote",
}


class RunAnswer(NamedTuple):
    """One run on one document."""

    model: str
    tally: Tally
    state: DocumentState

    def problem(self, name: str) -> str | None:
        """Why a field has no usable value."""
        if not self.state.finished:
            return self.state.error or "not answered"
        return self.state.dropped.get(name)


class Value(NamedTuple):
    """A leaf of the first run, an empty field, or a leaf that only the second run found."""

    field: str
    path: str  # such as "total" or "lines[2].amount", where 2 counts the first run's items from 0
    kind: Kind
    sign: str | None  # a reason to check it, whatever the plan
    leaf: Field | None = None
    claim: Claim | None = None
    page: int | None = None
    other: Claim | None = None  # what the second run gives in its place
    names: LeafNames | None = None

    @property
    def confidence(self) -> float:
        given = self.claim and self.claim.confidence
        return NO_CONFIDENCE if given is None else float(given)


class Signs:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._critical = [path for path, field in field_paths(task.fields) if field.critical]
        self._kinds: dict[tuple[str, bool], Kind] = {}

    def values(self, document: Document, first: RunAnswer, second: RunAnswer | None) -> list[Value]:
        failed = {
            path: f"fails the check {check.text}"
            for check, result in zip(self._task.checks, first.tally.checks)
            if result.holds is False
            for path in check.names
        }
        return [
            value
            for name, field in self._task.fields.items()
            if field.scored and (document.requested is None or name in document.requested)
            for value in self._of_field(field, first, second, failed)
        ]

    def judged(
        self, document: Document, first: RunAnswer, second: RunAnswer | None
    ) -> list[Judged]:
        """The values against their labels.

        A leaf that no run found is an error that nothing flags, so it counts as a wrong value too.
        """
        by_field: dict[str, list[Value]] = {}
        for value in self.values(document, first, second):
            by_field.setdefault(value.field, []).append(value)
        found = []
        for name, values in by_field.items():
            cell = first.tally.cells[name]
            missed: list[str] = []
            if cell.counts.exact or not cell.answer or len(values) == 1 >= cell.counts.expected:
                right = cell.counts.exact and not first.problem(name)
                rights = [
                    right and (value.claim is not None or not cell.answer) for value in values
                ]
            else:
                places, missed = self._against_label(name, document, cell, second)
                rights = [number in places for number in range(len(values))]
            for value, right in zip(values, rights):
                found.append(Judged(None if value.sign else value.kind, value.confidence, right))
            surest = max(value.confidence for value in values)
            found += [Judged(self._kind(path, False), surest, False) for path in missed]
        return found

    def _against_label(
        self, name: str, document: Document, cell: Cell, second: RunAnswer | None
    ) -> tuple[set[int | None], list[str]]:
        """The places of a cell's right leaves, and the paths of those that neither run has."""
        field = self._task.fields[name]
        label = _numbered(field, self._task.labels[document.id].get(name, ()))
        pairs = field.pair(label, _numbered(field, cell.answer))
        missed = {p.expected.line: p.path for p in pairs if p.expected and p.answered is None}
        for pair in field.pair(label, second.tally.cells[name].answer) if missed and second else ():
            if pair.expected and pair.same:
                missed.pop(pair.expected.line, None)
        return {p.answered.line for p in pairs if p.answered and p.same}, list(missed.values())

    def _of_field(
        self, field: Field, first: RunAnswer, second: RunAnswer | None, failed: Mapping[str, str]
    ) -> Iterator[Value]:
        name = field.name
        cell = first.tally.cells[name]
        differing, extra = _differences(field, cell.answer, second)
        unchecked = None
        if second and second.problem(name):
            unchecked = f"{second.model} gave no usable value to check it by"
        # A part that was dropped from the answer is not among its leaves.
        lost = dropped_inside(name, first.state.dropped, self._task.fields)
        problem = first.problem(name) or (None if cell.answer else next(iter(lost.values()), None))
        if problem or not cell.answer:
            signs = [f"no usable value: {problem}" if problem else unchecked, *cut_list(extra, 10)]
            yield Value(name, name, self._kind(name, True), "; ".join(filter(None, signs)) or None)
            return
        names = LeafNames(field, None, cell.answer)
        for number, (path, leaf, claim) in enumerate(field.leaves(cell.answer)):
            kind = self._kind(path, False)
            citation = cell.citations[number] if cell.citations else None
            differs, other = differing.get(number, (None, None))
            signs = [
                unchecked or differs,
                failed.get(kind.path),
                _chunks_sign(first.state.disagreements, path),
                citation and _UNGROUNDED.get(citation.status),
            ]
            sign = "; ".join(filter(None, signs)) or None
            page = citation.page if citation else None
            yield Value(name, path, kind, sign, leaf, claim, page, other, names)
        for path, why in lost.items():
            place = name if path.endswith(LOST_CHUNK) else path
            yield Value(name, place, self._kind(name, True), f"no usable value: {why}")
        for sign in extra:
            yield Value(name, name, self._kind(name, True), sign)

    def _kind(self, path: str, empty: bool) -> Kind:
        if (path, empty) not in self._kinds:
            plain = path if path in self._task.fields else without_indexes(path)
            inside = (name for name in self._critical if f"{plain}.".startswith(f"{name}."))
            self._kinds[path, empty] = Kind(plain, empty, next(inside, None))
        return self._kinds[path, empty]


def _differences(
    field: Field, claims: Claims, second: RunAnswer | None
) -> tuple[dict[int, tuple[str, Claim | None]], list[str]]:
    """What the second run says instead, by the first's leaf, and the leaves that it alone has."""
    differing: dict[int, tuple[str, Claim | None]] = {}
    extra: list[str] = []
    if second is None or (theirs := second.tally.cells[field.name].answer) == claims:
        return differing, extra
    for path, leaf, ours, other, same in field.pair(_numbered(field, claims), theirs):
        shown = "nothing" if other is None else leaf.show_value(other.value)
        if ours is None:
            what = "" if path == field.name else f"{leaf.name} "
            extra.append(f"{second.model} {'also ' * bool(claims)}found {what}{shown}")
        elif not same:
            differing[ours.line or 0] = f"{second.model} found {shown}", other
    return differing, extra


def _chunks_sign(disagreements: Mapping[str, Any] | None, path: str) -> str | None:
    if not disagreements or path not in disagreements:
        return None
    others = (str(other["value"]) for other in disagreements[path][1:])
    return f"another part of the document gives {' or '.join(others)}"


def _numbered(field: Field, claims: Claims) -> Claims:
    """Each leaf with its place in `field.leaves` as its line, so that pairs can be traced to it."""
    numbers = count()
    return map_leaves(field, claims, lambda claim: Claim(claim.value, line=next(numbers)))
