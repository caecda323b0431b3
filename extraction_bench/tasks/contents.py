"""Documents that are files. Nothing is read until it is asked for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from extraction_bench.errors import NoTextError
from extraction_bench.files import file_hash
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import EncodingError, cannot_read, decode
from extraction_bench.tasks.document import Document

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


class _FileContent:
    __slots__ = ("_characters", "_digest", "_path", "media_type")

    def __init__(self, path: Path | str, suffix: str) -> None:
        self._path = path
        self._digest = ""
        self._characters = 0
        self.media_type = MEDIA_TYPES.get(suffix, "application/octet-stream")

    @property
    def path(self) -> Path:
        return Path(self._path)

    @property
    def digest(self) -> str:
        if not self._digest:
            try:
                self._digest = file_hash(self._path)
            except OSError as error:
                raise cannot_read(self.path, error) from error
        return self._digest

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
            text = _text_of(self.data(), self.media_type)
        except EncodingError as error:
            raise NoTextError(f"it {error}; save it as PDF, DOCX or UTF-8 text") from error
        if not text or text.isspace():
            raise NoTextError("its text is empty")
        self._characters = len(text)
        return text

    def characters(self) -> int:
        return self._characters or len(self.text())


def _text_of(data: bytes, media_type: str) -> str:
    if media_type == "application/pdf":
        from extraction_bench.formats.pdf import pdf_text

        return pdf_text(data)
    if media_type == _DOCX:
        from extraction_bench.formats.docx import docx_text

        return docx_text(data)
    if media_type == "text/html":
        from extraction_bench.formats.markup import html_text

        return html_text(data)
    return decode(data).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
