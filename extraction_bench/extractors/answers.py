"""What every extractor gives, and how its raw values become typed cells."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from extraction_bench.calls.attempt import Attempt
from extraction_bench.errors import NoTextError
from extraction_bench.fields.evidence import Citation, Source, cite
from extraction_bench.fields.field import Claims, Field, UnreadableError
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells

LOST_CHUNK = "[chunk]"  # ends the key in `dropped` of a list that lacks the items of a chunk


class Reading(NamedTuple):
    """An answer, field by field. Each field is in exactly one of `cells` and `dropped`.

    `dropped` also holds the unreadable parts of the fields in `cells`, by paths such as
    "lines[2].amount", where 2 counts the items as they were given.
    """

    given: Mapping[str, Any]  # raw values, unreadable ones too: other options may read them
    cells: Cells
    dropped: Mapping[str, str]

    @property
    def status(self) -> str:
        if not self.dropped:
            return "ok"
        return "partial" if self.cells else "unusable"

    def unread(self, field: Field) -> dict[str, Any]:
        """By path, what was given in a field but could not be read."""
        name = field.name
        if not self.dropped or name not in self.given:
            return {}
        if name in self.dropped:
            return {name: self.given[name]}
        return {at: raw for at, (raw, _) in _readable_part(field, self.given[name])[1].items()}

    def completed_by(self, later: Reading, fields: Mapping[str, Field]) -> Reading:
        """This reading with its gaps filled from a later one. What was good stays as it was."""
        given = dict(self.given)
        for name, claims in later.cells.items():
            before, after = (dropped_inside(name, one.dropped, fields) for one in (self, later))
            if name in self.dropped or (
                len(after) < len(before)
                and all(p.same for p in fields[name].pair(self.cells[name], claims) if p.expected)
            ):
                given[name] = later.given[name]
        return read_given(fields, given, self.dropped)


class Extraction(NamedTuple):
    reading: Reading
    attempts: Sequence[Attempt] = ()
    finished: bool = True  # False if asking again may help
    error: str | None = None
    first: str | None = None  # the first answer's class, one of replies.CLASSES
    first_status: str | None = None  # its status after local repair, before asking again
    in_batch: bool = False  # unfinished only because its request waits in a batch
    # By path, the values that a document's chunks gave for a single value, the winner first.
    disagreements: Mapping[str, Sequence[Mapping[str, Any]]] | None = None


# None means that the document was not asked at all, and so gets no record.
Extractor = Callable[[Document], "Extraction | None"]


def read_given(
    fields: Mapping[str, Field],
    given: Mapping[str, Any],
    why_absent: Mapping[str, str] = MappingProxyType({}),
) -> Reading:
    cells, dropped = {}, {}
    for name, field in fields.items():
        if name not in given:
            dropped[name] = why_absent.get(name, "the answer does not have this key")
            continue
        try:
            cells[name] = field.read_answer(given[name])
        except UnreadableError as error:
            claims, lost = _readable_part(field, given[name])
            if claims:
                cells[name] = claims
                dropped.update((path, why) for path, (_, why) in lost.items())
            else:
                dropped[name] = str(error)
    return Reading({name: given[name] for name in fields if name in given}, cells, dropped)


def _readable_part(field: Field, raw: Any) -> tuple[Claims, dict[str, tuple[Any, str]]]:
    """What can be read of a value, and by path each other part with the reason."""
    lost = {}

    def note(path: str, part: Any, error: UnreadableError) -> Claims:
        lost[path] = part, str(error).removeprefix(f"{path}: ")
        return ()

    try:
        return field.read_answer(raw, None, note), lost
    except UnreadableError:
        return (), {}


def dropped_inside(name: str, dropped: Mapping[str, str], fields: Container[str]) -> dict[str, str]:
    """Why each part of one field was dropped, by path."""
    starts = (f"{name}[", f"{name}.")
    return {at: why for at, why in dropped.items() if at.startswith(starts) and at not in fields}


def nothing_read(fields: Mapping[str, Field], reason: str) -> Reading:
    return Reading({}, {}, dict.fromkeys(fields, reason))


class CitedCells(dict[str, Claims]):
    """Cells whose quotes have been found already."""

    citations: dict[str, list[Citation]]


def cite_cells(
    fields: Mapping[str, Field], cells: Cells, document: Document
) -> dict[str, list[Citation]]:
    """Where each value's quote stands in the document, by field."""
    if isinstance(cells, CitedCells):
        return cells.citations
    try:
        source = Source(document.text)
    except NoTextError:
        source = Source("")
    return {name: cite(fields[name], claims, source) for name, claims in cells.items() if claims}
