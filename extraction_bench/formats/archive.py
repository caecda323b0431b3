"""Office files, which are zipped XML, opened only if they unpack to a safe size."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Sequence
from typing import IO
from xml.parsers import expat

from extraction_bench.formats import limits

# What zipfile and expat raise on damaged, encrypted or oddly packed files.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)


class UnsafeArchiveError(Exception):
    """The message completes "the file ...", as in "unpacks to 900 MB"."""


def check_parts(archive: zipfile.ZipFile, parts: Sequence[zipfile.ZipInfo]) -> None:
    """Refuse parts that are too big or declare entities. zipfile holds each to its stated size."""
    if len(archive.infolist()) > limits.ARCHIVE_PARTS:
        raise UnsafeArchiveError(f"has more than the limit of {limits.ARCHIVE_PARTS:,} parts")
    size = sum(part.file_size for part in parts)
    if size > limits.UNPACKED_BYTES:
        raise UnsafeArchiveError(
            f"unpacks to {limits.megabytes(size)}, over the limit of "
            f"{limits.megabytes(limits.UNPACKED_BYTES)}"
        )
    for part in parts:
        # Other methods unpack without a bound on each read, and Office never uses them.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsafeArchiveError("is packed in a way that Office does not use")
        with archive.open(part) as file:
            _refuse_doctype(file)


def _refuse_doctype(file: IO[bytes]) -> None:
    """Entities can be declared only before the first element, so reading stops there."""

    def refuse(*_: object) -> None:
        raise UnsafeArchiveError("declares an XML document type, which Office files never do")

    elements: list[str] = []
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: elements.append(name)
    try:
        while not elements and (piece := file.read(2**16)):
            parser.Parse(piece)
    except expat.ExpatError:
        return  # a picture, or damage that the part's reader will report
