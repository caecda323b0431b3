"""Notices about files that may be read in the wrong encoding. They never change what is read."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from extraction_bench.errors import InputError, NoTextError
from extraction_bench.formats.decoding import (
    ENCODING_ADVICE,
    FALLBACK,
    declared_encoding,
    encoding_of,
    open_text,
)
from extraction_bench.tasks.cases import files_of
from extraction_bench.tasks.contents import is_text
from extraction_bench.tasks.document import Document
from extraction_bench.text import plural

_UTF8 = ("utf-8", "utf-8-sig")
_NON_ASCII_WORD = re.compile(r"[a-zA-Z]{0,20}[^\x00-\x7f][^\x00-@]{0,20}")
_GUESSED = (
    "{}: is not Unicode, so it is read as Windows-1252, as in {!r}. If that looks wrong, save it "
    "as UTF-8."
)


def guess_notices(path: Path) -> list[str]:
    """For a file that the task's "encoding" does not apply to."""
    word = _accented_word(path, [FALLBACK])
    return [_GUESSED.format(path, word)] if word else []


def encoding_notices(
    row_files: Iterable[Path], documents: Iterable[Document], encoding: str | None
) -> list[str]:
    """One notice for all the files that are read as Windows-1252, or are UTF-8 but not read so."""
    if encoding in _UTF8:
        return []
    suspect = _UTF8 if encoding else [FALLBACK]
    words = {path: _accented_word(path, suspect) for path in row_files}
    for file in (file for document in documents for file in files_of(document)):
        if is_text(file.content) and (path := file.content.path):
            word = _accented_word(path, suspect)
            words[path] = word if encoding or not word else _unless_declared(file, path, word)
    found = [(path, word) for path, word in words.items() if word]
    if not found:
        return []
    (path, word), others = found[0], len(found) - 1
    name = f"{path} (like {plural(others, 'other file')})" if others else path
    if encoding:
        return [
            f"{name}: is UTF-8, but is read as {encoding}, which garbles {word!r}. Save all the "
            'files as UTF-8, and delete "encoding" from task.json.'
        ]
    return [f'{_GUESSED.format(name, word)} {ENCODING_ADVICE}, such as "cp1250", if all share it.']


def _unless_declared(file: Document, path: Path, word: str) -> str | None:
    """None if a page or a mail is read in the encoding that it names."""
    is_mail = file.suffix == ".eml"
    if is_mail or file.content.media_type == "text/html":
        with contextlib.suppress(NoTextError):
            declared = declared_encoding(file.data, is_mail)
            if declared == "utf-8-sig" and not is_mail:
                return None
            return _accented_word(path, [FALLBACK], declared)
    return word


def _accented_word(
    path: Path, encodings: Collection[str], declared: str | None = None
) -> str | None:
    """The first word outside ASCII, if the file is in one of these encodings."""
    with contextlib.suppress(OSError, ValueError, InputError):  # the file's reader reports these
        if path.is_file():
            with open(path, "rb") as file:
                encoding = encoding_of(file, declared)
            if encoding in encodings:
                with open_text(path, encoding) as text:
                    pieces = iter(lambda: text.readline(4096), "")
                    words = (_NON_ASCII_WORD.search(one) for one in pieces if not one.isascii())
                    return next((word[0] for word in words if word), None)
    return None
