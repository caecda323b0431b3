"""A file's bytes to its text, whatever its kind."""

from __future__ import annotations

import os
from collections.abc import Mapping

from extraction_bench.errors import NoTextError, some_of
from extraction_bench.formats.decoding import EncodingError, declared_encoding, decode

UNKNOWN = "application/octet-stream"
PDF = "application/pdf"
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
    ".pdf": PDF,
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
_SUFFIXES = {kind: suffix for suffix, kind in reversed(MEDIA_TYPES.items())}


def reads_as_shown(suffix: str) -> bool:
    """Whether `raw` can make a difference to this kind of file."""
    return suffix == ".eml" or MEDIA_TYPES.get(suffix) in (PDF, _DOCX, "text/html")


def file_text(
    data: bytes, suffix: str, encoding: str | None, gaps: list[str], raw: bool = False
) -> str:
    """The text that a reader sees, or NoTextError. What has no text is added to `gaps`.

    `raw` gives the text that release 0.1.0 sent: no form entries, hidden text kept, and mail
    undecoded. An answer of that release holds only where the two are the same.
    """
    try:
        text = _converted(data, suffix, encoding, gaps, raw)
    except EncodingError as error:
        raise NoTextError(
            f'it {error}; save it as PDF, DOCX or UTF-8 text, or set "encoding" in task.json'
        ) from error
    if not text or text.isspace():
        raise NoTextError("its text is empty")
    return text


def blank_pages(pages: Mapping[int, str]) -> list[str]:
    blank = [str(number) for number, text in pages.items() if not text.strip()]
    return [f"no text on page{'s' * (len(blank) > 1)} {some_of(blank)}"] if blank else []


def titled(name: str, text: str) -> str:
    """One file among several."""
    return f"=== {name} ===\n{text}"


def _converted(data: bytes, suffix: str, encoding: str | None, gaps: list[str], raw: bool) -> str:
    media_type = MEDIA_TYPES.get(suffix, UNKNOWN)
    if media_type.startswith("image/"):
        raise NoTextError("it is an image; run OCR on it, or send it with --input native")
    if media_type == PDF:
        from extraction_bench.formats.pdf import pdf_text

        layer = pdf_text(data, raw)
        gaps += blank_pages(dict(enumerate(layer.split("\f"), 1)))
        return layer
    if media_type == _DOCX:
        from extraction_bench.formats.docx import docx_text

        return docx_text(data, raw)
    if media_type == "text/html":
        from extraction_bench.formats.markup import html_text

        return html_text(data, encoding, raw)
    text = _mail(data, encoding, gaps) if suffix == ".eml" and not raw else None
    if text is None:
        declared = declared_encoding(data, is_mail=True) if suffix == ".eml" else None
        text = decode(data, encoding, declared)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _mail(data: bytes, encoding: str | None, gaps: list[str]) -> str | None:
    from extraction_bench.formats.mail import mail_text

    def attached(name: str, media_type: str, data: bytes, encoding: str | None) -> str:
        suffix = os.path.splitext(name)[1].lower()
        suffix = suffix if suffix in MEDIA_TYPES else _SUFFIXES.get(media_type, suffix)
        inner: list[str] = []
        try:
            text = file_text(data, suffix, encoding, inner)
        except NoTextError as error:
            text, inner = "(not read)", [str(error).partition(";")[0]]
        gaps.extend(f"attachment {name}: {gap}" for gap in inner)
        return titled(f"Attachment: {name}", text)

    return mail_text(data, encoding, attached)
