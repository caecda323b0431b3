"""Finds the document that a row is about: in the row itself, in a file it names, or by its id."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from extraction_bench.errors import InputError, some_of
from extraction_bench.formats.line_index import IndexedText
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.folders import DocumentIndex, Listing, clean_id, is_private
from extraction_bench.tasks.labels.records import DocumentRow

SHORT_TEXT = 500  # characters; beside a file, such a `text` may be a label and not the document


class MissingDocumentError(InputError):
    """A row is about a document that is not there."""


class DocumentSources:
    def __init__(self, listing: Listing, place: Path | None, folders: Sequence[Path]) -> None:
        """`place` is where the listing was made. A row's `file` is sought in the folders."""
        self.listing = listing
        self.blank: list[str] = []  # ids of rows whose own text is empty
        self.shadowed: list[str] = []  # ids of rows whose short text stands in for a file
        self._place = place
        self._index = DocumentIndex([*listing.others, *listing.documents])
        self._roots = list(dict.fromkeys(os.path.join(os.path.abspath(f), "") for f in folders))
        self._spool = TextSpool()
        self._used_ids: set[str] = set()
        self._used_files: set[str] = set()

    def document(self, record: DocumentRow) -> Document:
        if record.text not in (None, ""):
            if not isinstance(record.text, (str, IndexedText)):
                raise InputError(f"{record.where}: `text` must be the document's text.")
            for found in self._index.find(record.id):
                self._used_ids.add(found.id)
            is_short = isinstance(record.text, str) and len(record.text) <= SHORT_TEXT
            if is_short and self._index.find(record.file or record.id):
                self.shadowed.append(record.id)
            return self._inline(record.id, record.text)
        if record.file:
            document = self._named_file(record)
            name = document.id if record.id == clean_id(record.file) else record.id
            bare = name[: -len(document.suffix)] if name.lower().endswith(document.suffix) else ""
            return document._replace(id=bare or name)
        if self._place is None and record.text == "":
            return self._inline(record.id, "")
        document = self._listed(record, record.id)
        # A label that leaves out the subfolder keeps its shorter id.
        if "/" in document.id and "/" not in record.id.replace("\\", "/"):
            return document._replace(id=document.id.rpartition("/")[2])
        return document

    def is_listed(self, id: str) -> bool:
        return bool(self._index.find(clean_id(id)))

    def listed_ids(self, record: DocumentRow) -> list[str]:
        """The listed documents that a row may be about, without taking them for used."""
        return [found.id for found in self._index.find(record.file or record.id)]

    def unused(self) -> list[Document]:
        """The listed documents that no row was about."""
        return [
            document
            for document in self.listing.documents
            if document.id not in self._used_ids
            and not (self._used_files and _file_of(document) in self._used_files)
        ]

    def _inline(self, id: str, text: str | IndexedText) -> Document:
        if not isinstance(text, str):
            return Document(id, text)
        if not text or text.isspace():
            self.blank.append(id)
        return Document(id, self._spool.add(text))

    def _named_file(self, record: DocumentRow) -> Document:
        name = record.file.replace("\\", "/")
        for root in self._roots:
            path = os.path.normpath(os.path.join(root, name))
            if os.path.isfile(path):
                # Labels may come from anyone, and a document is sent to a provider.
                inside = [path[len(other) :] for other in self._roots if path.startswith(other)]
                if all(any(map(is_private, rest.split(os.sep))) for rest in inside):
                    raise InputError(
                        f"{record.where}: the file {record.file!r} is hidden, private or outside "
                        'the task\'s folders. Move it, or set "documents" to its folder.'
                    )
                self._used_files.add(path)
                return file_document(clean_id(inside[0].replace(os.sep, "/")), path)
        return self._listed(record, name)

    def _listed(self, record: DocumentRow, name: str) -> Document:
        found = self._index.find(name)
        if len(found) > 1:
            raise InputError(
                f"{record.where}: {name!r} could be {some_of([d.id for d in found])}. Write one "
                'of those, or set "documents" to a folder that holds only one of them.'
            )
        if not found:
            raise MissingDocumentError(record.where, name)
        self._used_ids.add(found[0].id)
        if isinstance(case := found[0].content, Case):
            self._used_files.update(filter(None, map(_file_of, case.files)))
        return found[0]

    def explain(self, error: MissingDocumentError, with_hint: bool) -> str:
        where, name = error.args
        place = f" in {self._place}" if self._place else ""
        hint = self._index.hint(name) if with_hint else ""
        return f"{where}: there is no document {name!r}{place}.{hint}"


def _file_of(document: Document) -> str | None:
    path = document.content.path
    return os.path.abspath(path) if path else None
