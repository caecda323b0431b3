"""A PDF page as a PNG, and where the words of its text stand on it."""

from __future__ import annotations

import contextlib
import ctypes
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from pypdfium2 import raw as pdfium

from extraction_bench.formats.pdf import opened

_PIXELS = 1_700_000  # about 1,100 across an A4 page
_GRID = 1000  # boxes are in thousandths of the page's width and height
_WORD = re.compile(r"\d+|[^\W\d\u2e80-\ud7ff]+|[^\s\ufffe\x02]")  # in CJK, each character
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_MOST_WORDS = 5000  # that are aligned one by one, which can take quadratic time
# Eight shades and clean white: a scan's noise would make its PNG several times as large.
_SHADES = bytes(round(shade / 255 * 7) * 255 // 7 for shade in range(256))

WordBox = tuple[int, ...]  # start and end in the text, then left, top, right and bottom


def page_picture(data: bytes, number: int, text: str) -> tuple[bytes, list[WordBox]]:
    """`number` counts from 0, and `text` is that page's part of `pdf_text`."""
    with opened(data) as document:
        document.init_forms()
        with contextlib.closing(document[number]) as page:
            # So that a form's entries are in the text layer.
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
        with contextlib.closing(document[number]) as page:
            width, height = page.get_size()
            scale = min((_PIXELS / (width * height)) ** 0.5, 8000 / max(width, height))
            with contextlib.closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return _png(bitmap), list(_boxes(page, text))


def _png(bitmap: Any) -> bytes:
    """pypdfium2 saves pictures only through Pillow, which the [pdf] extra does not need."""
    pixels, stride = bytes(bitmap.buffer).translate(_SHADES), bitmap.stride
    rows = [pixels[at : at + 3 * bitmap.width] for at in range(0, len(pixels), stride)]
    grey = all(row[::3] == row[1::3] == row[2::3] for row in rows)
    chunks = (
        b"IHDR" + struct.pack(">IIBBxxx", bitmap.width, bitmap.height, 8, 0 if grey else 2),
        b"IDAT" + zlib.compress(b"".join(b"\0" + (row[::3] if grey else row) for row in rows), 4),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _boxes(page: Any, text: str) -> Iterator[WordBox]:
    with contextlib.closing(page.get_textpage()) as layer:
        # pdfium counts in UTF-16, so a character of two units is padded to keep places aligned.
        drawn = list(_WORD.finditer(_ASTRAL.sub(r"\g<0> ", layer.get_text_range())))
        read = list(_WORD.finditer(text))
        for at, to in _aligned([word[0] for word in read], [word[0] for word in drawn]):
            ends = (drawn[to].start(), drawn[to].end() - 1)
            xs, ys = zip(*(corner for end in ends for corner in _corners(page, layer, end)))
            yield (*read[at].span(), min(xs), min(ys), max(xs), max(ys))


def _aligned(read: list[str], drawn: list[str]) -> list[tuple[int, int]]:
    """Positions of the same word. The text differs from the layer where entries were moved."""
    pairs: dict[int, int] = {}
    if read != drawn and len(drawn) <= _MOST_WORDS:
        for at, to, size in SequenceMatcher(None, read, drawn, False).get_matching_blocks():
            pairs.update(zip(range(at, at + size), range(to, to + size)))
    left = defaultdict(list)
    for to in sorted({*range(len(drawn))} - {*pairs.values()}, reverse=True):
        left[drawn[to]].append(to)
    for at, word in enumerate(read):
        if at not in pairs and left[word]:
            pairs[at] = left[word].pop()
    return sorted(pairs.items())


def _corners(page: Any, layer: Any, place: int) -> Iterator[tuple[int, int]]:
    """Two opposite corners of a character, on the page as it is turned and cropped."""
    area, x, y = pdfium.FS_RECTF(), ctypes.c_int(), ctypes.c_int()
    index = pdfium.FPDFText_GetCharIndexFromTextIndex(layer, place)
    pdfium.FPDFText_GetLooseCharBox(layer, index, area)
    for corner in ((area.left, area.top), (area.right, area.bottom)):
        pdfium.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, *corner, x, y)
        yield x.value, y.value
