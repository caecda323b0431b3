"""Documents that are files. Nothing is read until it is asked for."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError
from extraction_bench.files import file_hash
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import (
    ENCODING_ADVICE,
    EncodingError,
    cannot_read,
    declared_encoding,
    decode,
    guess_notice,
    guessed_word,
)
from extraction_bench.tasks.document import Document
from extraction_bench.text import plural

_UNKNOWN = "application/octet-stream"
_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

# The kinds of file that are taken for documents. Any other is read as plain text, if it is text.
MEDIA_TYPES = {
    ".txt": "text/plain",
    ".text": "text/plain",
    ".eml": "text/plain",
    ".xml": "text/plain",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "text/html",
    ".docx": _DOCX,
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".heic": "image/heic",
}


def file_document(
    id: str, path: Path | str, groups: Mapping[str, str] = MappingProxyType({})
) -> Document:
    suffix = os.path.splitext(path)[1].lower()
    return Document(id, _FileContent(path, suffix), suffix, groups=groups)


def with_encoding(document: Document, encoding: str) -> Document:
    path = document.content.path
    if path is None:
        return document
    return document._replace(content=_FileContent(path, document.suffix, encoding))


def encoding_notices(row_files: Iterable[Path], documents: Iterable[Document]) -> list[str]:
    """One notice for all the files that are read as Windows-1252 for want of an encoding."""
    words = {path: guessed_word(path) for path in row_files}
    for content in (document.content for document in documents):
        if isinstance(content, _FileContent):
            words[content.path] = content.guessed_word()
    guessed = [(path, word) for path, word in words.items() if word]
    if not guessed:
        return []
    path, word = guessed[0]
    name = f"{path} (like {plural(len(guessed) - 1, 'other file')})" if guessed[1:] else path
    return [f'{guess_notice(name, word)} {ENCODING_ADVICE}, such as "cp1250", if all share it.']


class _FileContent:
    __slots__ = ("_characters", "_digest", "_encoding", "_is_mail", "_path", "media_type")

    def __init__(self, path: Path | str, suffix: str, encoding: str | None = None) -> None:
        self._path = path
        self._encoding = encoding
        self._is_mail = suffix == ".eml"
        self._digest = ""
        self._characters = 0
        self.media_type = MEDIA_TYPES.get(suffix, _UNKNOWN)

    @property
    def path(self) -> Path:
        return Path(self._path)

    @property
    def digest(self) -> str:
        if not self._digest:
            try:
                digest = file_hash(self._path)
            except OSError as error:
                raise cannot_read(self.path, error) from error
            if self._is_text and (self._encoding or self._is_mail):
                # Answers are stale if a named encoding changes the text, and only then.
                plain = _FileContent(self._path, ".html" if self.media_type == "text/html" else "")
                if (text := self._text_or_none()) != plain._text_or_none():
                    digest = exact_json.digest([digest, text])
            self._digest = digest
        return self._digest

    @property
    def _is_text(self) -> bool:
        return self.media_type.startswith(("text/", _UNKNOWN))

    def _text_or_none(self) -> str | None:
        with contextlib.suppress(NoTextError):
            return self.text()
        return None

    def guessed_word(self) -> str | None:
        word = guessed_word(self.path) if self._is_text else None
        if word and (self._is_mail or self.media_type == "text/html"):
            with contextlib.suppress(NoTextError):
                declared = declared_encoding(self.data(), self._is_mail)
                if declared == "utf-8-sig" and not self._is_mail:
                    return None
                return guessed_word(self.path, declared)
        return word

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
        if self.media_type.startswith("image/"):
            raise NoTextError("it is an image; run OCR on it, or send it with --input native")
        try:
            text = self._converted(self.data())
        except EncodingError as error:
            raise NoTextError(
                f'it {error}; save it as PDF, DOCX or UTF-8 text, or set "encoding" in task.json'
            ) from error
        if not text or text.isspace():
            raise NoTextError("its text is empty")
        self._characters = len(text)
        return text

    def characters(self) -> int:
        return self._characters or len(self.text())

    def _converted(self, data: bytes) -> str:
        if self.media_type == "application/pdf":
            from extraction_bench.formats.pdf import pdf_text

            return pdf_text(data)
        if self.media_type == _DOCX:
            from extraction_bench.formats.docx import docx_text

            return docx_text(data)
        if self.media_type == "text/html":
            from extraction_bench.formats.markup import html_text

            return html_text(data, self._encoding)
        declared = declared_encoding(data, is_mail=True) if self._is_mail else None
        text = decode(data, self._encoding, declared)
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
