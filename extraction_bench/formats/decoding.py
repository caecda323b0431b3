"""Bytes to text, in the encoding that the user names or else the one that `encoding_of` gives."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from extraction_bench.errors import InputError
from extraction_bench.formats import limits

FALLBACK = "windows-1252"
_HEAD = 4096
_BINARY_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"PAR1")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_CHARSET = rb"charset\s*=\s*[\"']?([\w-]{1,30})"
_PAGE_CHARSET = re.compile(rb"<meta[^>]{0,200}" + _CHARSET, re.IGNORECASE)
_MAIL_CHARSET = re.compile(rb"(?im)^(?:content-type:.{0,200}|[ \t]+)" + _CHARSET)
_BAD_BYTES = "has bytes that its encoding does not allow"
ENCODING_ADVICE = 'For a task\'s documents and labels, you can instead set "encoding" in task.json'


class EncodingError(ValueError):
    """Bytes that cannot be read as text. The message completes "the file ..."."""


def encoding_of(file: BinaryIO, declared: str | None = None) -> str:
    """The file's Unicode form, or else the encoding that it declares, or else Windows-1252."""
    head = file.read(_HEAD)
    form = json.detect_encoding(head)
    if form in ("utf-8-sig", "utf-16", "utf-32"):  # it has a byte-order mark
        return form
    if 0 in head and _is_binary(head.decode("latin-1")):
        # `detect_encoding` looks at one character only, which must be a Latin one.
        return json.detect_encoding(head[head.index(0) // 2 * 2 :])
    for name in filter(None, ("utf-8", declared)):
        file.seek(0)
        with contextlib.suppress(UnicodeError):
            for _ in codecs.iterdecode(iter(lambda: file.read(2**18), b""), name):
                pass
            return name
    return FALLBACK


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text)) > max(len(text) / 10, 4)


def _as_text(
    file: BinaryIO, encoding: str | None, declared: str | None = None, errors: str = "strict"
) -> TextIO:
    encoding = encoding or encoding_of(file, declared)
    file.seek(0)
    head = file.read(_HEAD)
    start = codecs.getincrementaldecoder(encoding)("ignore").decode(head)
    if head.startswith(_BINARY_STARTS) or _is_binary(start):
        raise EncodingError("is a binary file, not text")
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors, newline="")


def decode(
    data: bytes, encoding: str | None = None, declared: str | None = None, errors: str = "strict"
) -> str:
    """The text of a file's bytes, or EncodingError."""
    try:
        return _as_text(io.BytesIO(data), encoding, declared, errors).read()
    except UnicodeError as error:
        raise EncodingError(_BAD_BYTES) from error


@contextlib.contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """A user's file as text with its own line ends. Any failure to read it is an InputError."""
    try:
        with open(path, "rb", buffering=limits.MEGABYTE // 4) as file:
            # A pipe can be read only once.
            source = file if file.seekable() else io.BytesIO(file.read(limits.JSON_BYTES))
            with _as_text(source, encoding) as text:
                yield text
    except OSError as error:
        raise cannot_read(path, error) from error
    except EncodingError as error:
        raise InputError(f"{path}: {error}. Save it as UTF-8 text.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path}: {_BAD_BYTES}. Save it as UTF-8 text. {ENCODING_ADVICE}."
        ) from error


def text_codec(name: object) -> str | None:
    """Python's name for a text encoding, or None. UTF-8 may start with a byte-order mark."""
    with contextlib.suppress(LookupError, ValueError):
        if isinstance(name, str) and "a".encode(name):
            codec = codecs.lookup(name).name
            return "utf-8-sig" if codec == "utf-8" else codec
    return None


def declared_encoding(data: bytes, is_mail: bool = False) -> str | None:
    """The encoding that an HTML page or a mail names."""
    found = _MAIL_CHARSET.search(data) if is_mail else _PAGE_CHARSET.search(data[:_HEAD])
    codec = text_codec(found[1].decode()) if found else None
    if codec and codec.startswith("utf"):
        return codec if codec == "utf-8-sig" else None  # it was just read as ASCII
    return "cp1252" if codec in ("ascii", "iso8859-1") else codec  # as browsers do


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
