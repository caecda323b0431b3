"""The most input tokens that an attached file can be billed as, from its pages and their size."""

from __future__ import annotations

import contextlib
import math
import re
import zlib

from extraction_bench.errors import NoTextError, SetupError
from extraction_bench.formats.pdf import pdf_text
from extraction_bench.providers.exchange import Attachment

UNBOUNDED = 10**9  # so the model's context window is reserved

# Providers scale a larger picture down or refuse it: OpenAI's limit of 30,000 patches comes to
# 36,000 tokens, and gpt-4o-mini's tiles to 48,169. A PDF gets this much to spare as well.
_PICTURE_TOKENS = 50_000
_A4_AREA = 596 * 842  # in points
_LARGEST_PAGE = 4  # times A4; beyond that the limit for one picture holds
_UNREAD_PAGE_BYTES = 10_000  # of text, where we cannot read it
_MOST_UNPACKED = 2**24
PDF_PAGE = re.compile(rb"/Type\s*/Page\b")
_BOX = re.compile(rb"/MediaBox\s*\[" + rb"\s*(-?\d{0,9}\.?\d{1,20})" * 4)
_OBJECT_STREAM = re.compile(rb"/ObjStm\b.{0,400}?stream\r?\n", re.DOTALL)


def most_tokens(file: Attachment, page_tokens: int) -> int:
    """A PDF is billed as its text, at most a token a byte, and a picture of each page."""
    if file.media_type != "application/pdf":
        return _PICTURE_TOKENS
    objects = _with_packed_objects(file.data)
    pages = len(PDF_PAGE.findall(objects))
    try:
        text = pdf_text(file.data)
        pages, text_bytes = max(pages, text.count("\f") + 1), len(text.encode("utf-8", "replace"))
    except (NoTextError, SetupError):  # a scan, or no PDF reader
        text_bytes = pages * _UNREAD_PAGE_BYTES
    if not pages:
        return UNBOUNDED
    boxes = (map(float, box) for box in set(_BOX.findall(objects)))
    areas = [abs((right - left) * (top - low)) / _A4_AREA for left, low, right, top in boxes]
    size = min(max(1, max(areas, default=_LARGEST_PAGE)), _LARGEST_PAGE)
    return _PICTURE_TOKENS + text_bytes + math.ceil(pages * size * page_tokens)


def _with_packed_objects(data: bytes) -> bytes:
    """Since PDF 1.5 the list of pages may be compressed. Empty if that cannot be undone."""
    parts, room = [data], _MOST_UNPACKED
    with contextlib.suppress(zlib.error):
        for found in _OBJECT_STREAM.finditer(data):
            packed = data[found.end() : data.find(b"endstream", found.end())]
            parts.append(zlib.decompressobj().decompress(packed, room))
            room -= len(parts[-1])
            if room <= 0:
                return b""
        return b"".join(parts)
    return b""
