"""Documents that are files. Nothing is read until it is asked for."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError, SetupError
from extraction_bench.files import file_hash
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import EncodingError, cannot_read, decode
from extraction_bench.formats.documents import MEDIA_TYPES, UNKNOWN, file_text, reads_as_shown
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.document import Content, Document, SpooledText, TextSpool

REREAD = "-shown"


def file_document(id: str, path: Path | str) -> Document:
    suffix = os.path.splitext(path)[1].lower()
    return Document(id, _FileContent(path, suffix), suffix)


def is_text(content: Content) -> bool:
    return content.media_type.startswith(("text/", UNKNOWN))


def with_encoding(document: Document, encoding: str) -> Document:
    if isinstance(document.content, Case):
        files = document.content.changed(lambda file: with_encoding(file, encoding))
        return document._replace(content=files)
    path = document.content.path
    if path is None:
        return document
    return document._replace(content=_FileContent(path, document.suffix, encoding))


def text_version(document: Document) -> str:
    """A suffix for its digest if its text differs from what release 0.1.0 sent, else ""."""
    content = document.content
    return REREAD if isinstance(content, _FileContent) and content.differs_from_raw() else ""


def with_other_line_ends(document: Document) -> Iterator[Document]:
    """The document with the digests that it had before git or an editor changed its line ends."""
    content = document.content
    if not is_text(content):
        return
    with contextlib.suppress(NoTextError):
        unix = content.data().replace(b"\r\n", b"\n")
        for data in (unix, unix.replace(b"\n", b"\r\n")):
            digest = hashlib.sha256(data).hexdigest()
            if isinstance(content, _FileContent):
                yield document._replace(content=content.with_file_hash(digest))
            elif isinstance(content, SpooledText):
                yield document._replace(content=content._replace(digest=digest))


def with_own_line_ends(document: Document) -> Document:
    """A text file with its carriage returns, so that a span counts the file's own characters."""
    content = document.content
    if isinstance(content, _FileContent) and is_text(content):
        with contextlib.suppress(NoTextError, EncodingError):
            own = decode(content.data(), content._encoding)
            if "\r" in own and own.replace("\r\n", "\n").replace("\r", "\n") == content.text():
                return document._replace(content=TextSpool().add(own))
    return document


class _FileContent:
    __slots__ = ("_characters", "_differs", "_digest", "_encoding", "_gaps", "_path", "_suffix")

    def __init__(self, path: Path | str, suffix: str, encoding: str | None = None) -> None:
        self._path = path
        self._encoding = encoding
        self._suffix = suffix
        self._digest = ""
        self._characters = 0
        self._gaps: Sequence[str] = ()
        self._differs: bool | None = None

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES.get(self._suffix, UNKNOWN)

    @property
    def path(self) -> Path:
        return Path(self._path)

    @property
    def digest(self) -> str:
        if not self._digest:
            try:
                self._digest = self._digest_of(file_hash(self._path))
            except OSError as error:
                raise cannot_read(self.path, error) from error
        return self._digest

    def with_file_hash(self, file_digest: str) -> _FileContent:
        twin = copy.copy(self)
        twin._digest = self._digest_of(file_digest)
        return twin

    def _digest_of(self, digest: str) -> str:
        if is_text(self) and (self._encoding or self._suffix == ".eml"):
            # Answers are stale if a named encoding changes the text, and only then.
            plain = _FileContent(self._path, ".html" if self.media_type == "text/html" else "")
            if (text := self._text_or_none()) != plain._text_or_none():
                digest = exact_json.digest([digest, text])
        return digest

    def _text_or_none(self, raw: bool = True) -> str | None:
        with contextlib.suppress(NoTextError):
            return file_text(self.data(), self._suffix, self._encoding, [], raw)
        return None

    def data(self) -> bytes:
        try:
            with open(self._path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                if size > limits.DOCUMENT_BYTES:
                    raise NoTextError(
                        f"it is {limits.megabytes(size)}, over the limit of "
                        f"{limits.megabytes(limits.DOCUMENT_BYTES)} for a document; split it"
                    )
                return file.read()
        except OSError as error:
            raise cannot_read(self.path, error) from error

    def text(self) -> str:
        gaps: list[str] = []
        text = file_text(self.data(), self._suffix, self._encoding, gaps)
        self._characters, self._gaps = len(text), gaps
        return text

    def characters(self) -> int:
        return self._characters or len(self.text())

    def gaps(self) -> Sequence[str]:
        self.characters()
        return self._gaps

    def differs_from_raw(self) -> bool:
        if self._differs is None:
            try:
                self._differs = reads_as_shown(self._suffix) and (
                    self._text_or_none(raw=True) != self._text_or_none(raw=False)
                )
            except SetupError:  # without the PDF reader nothing can be asked again
                self._differs = False
        return self._differs
