"""The document text that the page carries, within a budget.

Documents are whole while the first budget lasts, excerpts while the second does, and then absent.
Offsets count code points, as everywhere in Python; the script converts them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from extraction_bench.fields.evidence import Source
from extraction_bench.fields.field import Span
from extraction_bench.reporting.page.pictures import embedded, pages_of
from extraction_bench.reporting.page.search import Search
from extraction_bench.review.mismatches import text_of
from extraction_bench.tasks.document import Document

WHOLE_CHARACTERS = 4_000_000
EXCERPT_CHARACTERS = 8_000_000
_CONTEXT = 160
_OPENING = (0, 240)  # so that an excerpt says which document it is from


class Piece(NamedTuple):
    start: int
    line: int
    text: str


class Texts:
    """Documents in the order they were first added, which is the order of their claim to room."""

    def __init__(self) -> None:
        self.search = Search()  # one for all sections, so that they share its budget
        self._documents: dict[str, tuple[int, Document, set[Span]]] = {}

    def add(self, document: Document, spans: Iterable[Span] = ()) -> int:
        """The document's number in the page. An excerpt of it will hold the spans."""
        entry = (len(self._documents), document, set[Span]())
        number, _, wanted = self._documents.setdefault(document.id, entry)
        wanted.update(spans)
        return number

    def data(self, served: bool = False) -> list[dict[str, Any]]:
        """A served page asks for each picture when it shows it, so it carries none."""
        whole_left, excerpts_left = WHOLE_CHARACTERS, EXCERPT_CHARACTERS
        entries: list[dict[str, Any]] = []
        pictured = []
        for _, document, spans in self._documents.values():
            extent, pieces = "omitted", []
            text = text_of(document) if excerpts_left > 0 else None
            if text == "":
                extent = "no-text"
            elif text and len(text) <= whole_left:
                extent, pieces = "whole", [Piece(0, 1, text)]
                whole_left -= len(text)
            elif text:
                extent, pieces = "excerpts", list(_excerpts(text, spans))
                excerpts_left -= sum(len(piece.text) for piece in pieces)
            entries.append({"id": document.id, "extent": extent, "pieces": pieces})
            if pages := pages_of(document):
                entries[-1]["pages"] = [{"title": it.title, "start": it.start} for it in pages]
            if not served:
                pictured.append((pages, [at for at, _ in spans]))
        for number, at, picture in embedded(pictured):
            entries[number]["pages"][at].update(picture)
        return entries


def _excerpts(text: str, spans: Iterable[Span]) -> Iterator[Piece]:
    windows = [list(_OPENING)]
    for start, end in sorted(spans):
        if start - _CONTEXT <= windows[-1][1]:
            windows[-1][1] = max(windows[-1][1], end + _CONTEXT)
        else:
            windows.append([start - _CONTEXT, end + _CONTEXT])
    source = Source(text)
    for start, end in windows:
        yield Piece(start, source.line_at(start), text[start:end])
