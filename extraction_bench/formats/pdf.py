"""The text layer of a PDF, kept in the user's cache under the hash of the file."""

from __future__ import annotations

import contextlib
import hashlib
import io
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from extraction_bench.errors import NoTextError, SetupError
from extraction_bench.files import cache_folder, write_file
from extraction_bench.formats import limits

_CACHE, _RAW_CACHE = "pdf-text-2", "pdf-text-1"  # a change to the extraction takes the next number
_PDFIUM_LOCK = threading.Lock()  # pdfium is not thread-safe, even across documents
# pdfium writes U+FFFE or U+0002 for a hyphen and the line break after it.
_CLEANED = str.maketrans({"\ufffe": "-\n", "\x02": "-\n", "\f": "\n", "\0": None})


def pdf_text(data: bytes, raw: bool = False) -> str:
    """The text, with a form feed between pages. `raw` leaves out forms and annotations."""

    def extract() -> str:
        if not (text := _extract(data, raw)).strip():
            raise NoTextError(
                "it has no text layer, like a scan; run OCR on it, or send it with --input native"
            )
        return text

    digest = hashlib.sha256(data).hexdigest()
    return cached(f"{_RAW_CACHE if raw else _CACHE}/{digest}.txt", extract)


def cached(name: str, make: Callable[[], str]) -> str:
    """The text kept under this name in the user's cache, which is made if it is not there."""
    try:
        path = cache_folder() / name
    except RuntimeError:  # no home folder
        return make()
    with contextlib.suppress(OSError, UnicodeError):
        if text := path.read_bytes().decode("utf-8"):
            return text
    text = make()
    with contextlib.suppress(SetupError):
        write_file(path, text)
    return text


def page_count(data: bytes) -> int:
    with opened(data) as document:
        return len(document)


def only_pages(data: bytes, numbers: Sequence[int]) -> bytes:
    """A PDF of these pages, which count from 1."""
    with opened(data) as document, contextlib.closing(type(document).new()) as part:
        if document.get_formtype():  # a form's entries would not come along with its pages
            document.init_forms()
            for number in numbers:
                with contextlib.closing(document[number - 1]) as page:
                    page.flatten()
        part.import_pages(document, [number - 1 for number in numbers])
        part.save(saved := io.BytesIO())
        return saved.getvalue()


@contextlib.contextmanager
def opened(data: bytes) -> Iterator[Any]:
    try:
        import pypdfium2
    except ImportError as error:
        raise SetupError(
            'Reading PDF files needs the [pdf] extra. Run `pip install ".[pdf]"` in the '
            "extraction-bench folder, or `pip install pypdfium2`."
        ) from error
    try:
        with _PDFIUM_LOCK, contextlib.closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > limits.PDF_PAGES:
                raise NoTextError(f"it has more than the limit of {limits.PDF_PAGES:,} pages")
            yield document
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise NoTextError("it is encrypted; save a copy without the password") from error
        raise NoTextError("it is a broken PDF file") from error


def _extract(data: bytes, raw: bool) -> str:
    with opened(data) as document:
        from extraction_bench.formats.pdf_page import shown_text

        if not raw:
            document.init_forms()
        read = _text_layer if raw else shown_text
        pages = [read(document, number).translate(_CLEANED) for number in range(len(document))]
    return "\f".join(pages).replace("\r\n", "\n").replace("\r", "\n")


def _text_layer(document: Any, number: int) -> str:
    page = document[number]
    with contextlib.closing(page), contextlib.closing(page.get_textpage()) as layer:
        return str(layer.get_text_range())
