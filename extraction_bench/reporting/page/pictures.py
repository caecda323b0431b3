"""A document as it looks: its images and PDF pages, and those that fit into a single file."""

from __future__ import annotations

import base64
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import BenchError
from extraction_bench.formats.documents import PDF
from extraction_bench.formats.pdf import cached, page_count
from extraction_bench.review.mismatches import text_of
from extraction_bench.tasks.document import Content, Document

MOST_BYTES = 20_000_000
MOST_PDF_PAGES = 100  # each takes about a tenth of a second to draw, the first time
_CACHE = "pdf-pages-1"  # a change to the drawing takes the next number
_TRIES = 10  # so that one huge image does not keep out the small ones after it
_OPENING_PAGES = 3  # of a document in which nothing was found, such as a scan
_NOT_IN_BROWSERS = ("image/tiff", "image/heic")


class ShownPage(NamedTuple):
    title: str
    start: int | None  # of its text in the document's, if it has any
    text: str
    file: Content
    number: int  # in its file, from 0

    def picture(self) -> dict[str, Any]:
        """The `image` and the boxes of its `words`, or the `problem` with it."""
        kind = self.file.media_type
        if kind in _NOT_IN_BROWSERS:
            return {"problem": f"Browsers cannot show {kind}. Convert it to PNG, JPEG or PDF."}
        try:
            if kind != PDF:
                return {"image": _address(kind, self.file.data()), "words": []}
            key = exact_json.digest([self.file.digest, self.number, self.text])
            return dict(json.loads(cached(f"{_CACHE}/{key}.json", self._drawn)))
        except BenchError as error:
            return {"problem": f"It cannot be shown: {error}"}

    def _drawn(self) -> str:
        page_count(data := self.file.data())  # says so if the [pdf] extra is missing
        from extraction_bench.formats.pdf_picture import page_picture

        png, words = page_picture(data, self.number, self.text)
        return json.dumps({"image": _address("image/png", png), "words": words})


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def pages_of(document: Document) -> list[ShownPage]:
    """Empty unless it is an image or a PDF, or a case that holds some."""
    return list(_pages(document))


def _pages(document: Document) -> Iterator[ShownPage]:
    files: Sequence[Document] = getattr(document.content, "files", [document])
    if not any(file.content.media_type.startswith((PDF, "image/")) for file in files):
        return
    whole, end = text_of(document), 0
    for file in files:
        content, text = file.content, text_of(file)
        name = "" if file is document else file.id
        start = max(whole.find(text, end), end)
        end = start + len(text)
        if content.media_type.startswith("image/"):
            yield ShownPage(name or "Image", None, "", content, 0)
        elif content.media_type == PDF:
            texts = text.split("\f") if text else [""] * _scanned_pages(content)
            numbers = getattr(content, "numbers", range(1, len(texts) + 1))
            for at, (number, own) in enumerate(zip(numbers, texts)):
                title = f"{name}, page {number}" if name else f"Page {number}"
                yield ShownPage(title, start if own else None, own, content, at)
                start += len(own) + 1


def _scanned_pages(content: Content) -> int:
    try:
        return page_count(content.data())
    except BenchError:
        return 1  # whose picture gives the reason


def embedded(
    documents: Sequence[tuple[Sequence[ShownPage], Iterable[int]]],
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The numbers of a document and a page, and its picture, while there is room.

    Each document comes with offsets into its text. The pages that hold them have the first claim.
    """
    queue = []
    for number, (pages, offsets) in enumerate(documents):
        read = [(page.start, at) for at, page in enumerate(pages) if page.start is not None]
        found = (bisect_right(read, (offset, len(pages))) for offset in offsets)
        wanted = {read[after - 1][1] for after in found if after} or range(_OPENING_PAGES)
        queue += [(at not in wanted, number, at) for at in range(len(pages))]
    left, drawn, too_large = MOST_BYTES, 0, 0
    for _, number, at in sorted(queue):
        page = documents[number][0][at]
        drawn += page.file.media_type == PDF
        if drawn > MOST_PDF_PAGES or too_large == _TRIES:
            return
        picture = page.picture()
        if (size := len(str(picture))) > left:
            too_large += 1
        else:
            left -= size
            yield number, at, picture
