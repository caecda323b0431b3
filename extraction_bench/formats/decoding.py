"""Users' text files, in the encodings that editors and spreadsheets save."""

from __future__ import annotations

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from extraction_bench.errors import InputError
from extraction_bench.formats import limits

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"PAR1")
_HEAD = 4096
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")
_WESTERN_PUNCTUATION = frozenset(b"\x80\x85\x91\x92\x93\x94\x95\x96\x97\xa0\xab\xbb")
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


class EncodingError(ValueError):
    """Bytes that are no text, or text that we could only misread. The message is a predicate."""


def encoding_of(file: BinaryIO) -> str:
    """The encoding of a whole file, which is read in pieces."""
    head = file.read(_HEAD)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.startswith(_BINARY_STARTS):
        raise EncodingError("is a binary file, not text")
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 8 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if even + odd > max(len(head) / 10, 4):
        raise EncodingError("is a binary file, not text")
    if _is_utf8(file):
        return "utf-8"
    if any(map(_is_not_western, _pieces(file))):
        raise EncodingError("is neither UTF-8, UTF-16 nor Windows-1252 throughout")
    return "cp1252"


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(limits.MEGABYTE // 4), b"")


def _is_utf8(file: BinaryIO) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for piece in _pieces(file):
            decoder.decode(piece)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _is_not_western(piece: bytes) -> bool:
    """Western words have few accents in a row, whereas other scripts have nothing else."""
    runs = _HIGH_RUN.finditer(piece)
    return bool(_UTF8_LETTER.search(piece)) or any(
        len(set(run[0]) - _WESTERN_PUNCTUATION) > 3 for run in runs
    )


def decode(data: bytes) -> str:
    """The text of a file's bytes, or EncodingError."""
    try:
        return data.decode(encoding_of(io.BytesIO(data)))
    except UnicodeError as error:
        raise EncodingError("has bytes that its encoding does not allow") from error


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A user's file as text with its own line ends. Any failure to read it is an InputError."""
    try:
        with open(path, "rb", buffering=limits.MEGABYTE // 4) as file:
            # A pipe can be read only once.
            source = file if file.seekable() else io.BytesIO(file.read(limits.JSON_BYTES))
            encoding = encoding_of(source)
            source.seek(0)
            with io.TextIOWrapper(source, encoding, newline="") as text:
                yield text
    except OSError as error:
        raise cannot_read(path, error) from error
    except EncodingError as error:
        raise InputError(f"{path}: {error}. Save it as UTF-8 text.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path}: has bytes that its encoding does not allow. Save it as UTF-8 text."
        ) from error


def lines_of(file: TextIO, path: Path, longest: int = limits.ROW_CHARACTERS) -> Iterator[str]:
    """Each line with its end, refusing one that would fill the memory."""
    while line := file.readline(longest + 1):
        if len(line) > longest:
            raise InputError(
                f"{path}: a line is over the limit of {limits.megabytes(longest)}. "
                "Give each row a line of its own, and keep long documents in files."
            )
        yield line


def cannot_read(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot read it ({error.strerror or error}). Check the path.")
