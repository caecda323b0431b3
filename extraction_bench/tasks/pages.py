"""Some of a PDF's pages, as text or as a PDF of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError
from extraction_bench.formats.documents import PDF, blank_pages
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.document import Content, Document

_RANGE = re.compile(r"([1-9]\d{0,5})(?:([-–])([1-9]\d{0,5})?)?")


def page_ranges(given: object) -> str | None:
    """`1-3,7,10-` in one spelling, or None if it is no list of pages."""
    parts = [_RANGE.fullmatch(part) for part in "".join(str(given).split()).split(",")]
    if all(part and int(part[1]) <= int(part[3] or part[1]) for part in parts):
        return ",".join(part[0] for part in parts if part).replace("–", "-")
    return None


def with_pages(document: Document, ranges: str) -> Document:
    """A document that is no PDF stays whole. Raises NoTextError if no page is left."""
    content = document.content
    if isinstance(content, Case):
        return document._replace(content=content.changed(lambda file: with_pages(file, ranges)))
    if content.media_type != PDF:
        return document
    return document._replace(content=Pages.of(content, ranges))


class Pages(NamedTuple):
    whole: Content
    numbers: Sequence[int]  # from 1
    media_type: str = PDF
    path: Path | None = None

    @classmethod
    def of(cls, whole: Content, ranges: str) -> Pages:
        from extraction_bench.formats.pdf import page_count

        count = page_count(whole.data())
        numbers = {
            number
            for first, dash, last in _RANGE.findall(ranges)
            for number in range(int(first), min(int(last or (count if dash else first)), count) + 1)
        }
        if not numbers:
            raise NoTextError(f'it ends at page {count}, and "pages" is {ranges}')
        return cls(whole, sorted(numbers))

    @property
    def digest(self) -> str:
        return exact_json.digest([self.whole.digest, list(self.numbers)])

    def _texts(self) -> dict[int, str]:
        pages = self.whole.text().split("\f")
        return {number: pages[number - 1] for number in self.numbers}

    def text(self) -> str:
        text = "\f".join(self._texts().values())
        if not text.strip():
            raise NoTextError("its chosen pages have no text; send them with --input native")
        return text

    def characters(self) -> int:
        return len(self.text())

    def gaps(self) -> Sequence[str]:
        return blank_pages(self._texts())

    def data(self) -> bytes:
        from extraction_bench.formats.pdf import only_pages

        return only_pages(self.whole.data(), self.numbers)
