"""What each call is sent of a document: all of it, some of its pages, or a chunk."""

from __future__ import annotations

from typing import NamedTuple

from extraction_bench.errors import NoTextError
from extraction_bench.formats.documents import PDF
from extraction_bench.tasks.chunks import Chunk, split_text
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.pages import Pages, with_pages

_ATTACHED_PAGE_TOKENS = 2000


class Part(NamedTuple):
    document: Document  # under the whole document's id
    name: str = ""  # ends the names of its steps in the ledger; empty if it is the only part
    share: float = 1.0  # of the whole document
    lead: Chunk = Chunk("")  # its heading and overlap; its own text stays on disk

    def chunk(self) -> Chunk:
        try:
            return self.lead._replace(own=self.document.text[len(self.lead.text) :])
        except NoTextError:  # an attached scan
            return self.lead


class Splitter:
    def __init__(self, pages: str | None, chunk_tokens: int | None) -> None:
        self._pages, self._tokens = pages, chunk_tokens
        self._spool = TextSpool() if chunk_tokens else None
        self._parts: dict[tuple[str, str], list[Part]] = {}  # planning asks several times

    def selected(self, document: Document) -> Document:
        return with_pages(document, self._pages) if self._pages else document

    def parts(self, document: Document, attached: bool) -> list[Part]:
        """Raises NoTextError if there is nothing to send."""
        if not self._pages and not self._tokens:
            return [Part(document)]
        key = (document.id, document.content.digest)
        if key not in self._parts:
            selected = self.selected(document)
            parts = self._attached(selected) if attached else self._text(selected)
            # With its digest in its name, a reply can never be replayed for other text.
            named = [
                part._replace(name=f":{number}:{part.document.content.digest[:8]}")
                for number, part in enumerate(parts if len(parts) > 1 else (), 1)
            ]
            self._parts[key] = named or [Part(selected)]
        return self._parts[key]

    def _text(self, document: Document) -> list[Part]:
        if not self._tokens or not self._spool:
            return []
        text = document.text
        return [
            Part(
                document._replace(content=self._spool.add(chunk.text)),
                share=len(chunk.overlap + chunk.own) / len(text),
                lead=chunk._replace(own=""),
            )
            for chunk in split_text(text, self._tokens)
        ]

    def _attached(self, document: Document) -> list[Part]:
        if not self._tokens or document.content.media_type != PDF:
            return []
        content = document.content
        pages = content if isinstance(content, Pages) else Pages.of(content, "1-")
        size, count = max(1, self._tokens // _ATTACHED_PAGE_TOKENS), len(pages.numbers)
        groups = [
            pages._replace(numbers=pages.numbers[n : n + size]) for n in range(0, count, size)
        ]
        return [Part(document._replace(content=g), share=len(g.numbers) / count) for g in groups]
