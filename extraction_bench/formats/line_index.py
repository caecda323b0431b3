"""A large JSON Lines file of documents is parsed once, and after that opened through an index.

The index, in the user's cache, holds each row without its text, and where the row's line stands.
It is used only while the file's size, times and inode are unchanged. A text is read from the file
when it is wanted, and its line must still have the checksum that the index gives.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import time
import weakref
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, SetupError
from extraction_bench.files import FORMAT, cache_folder, write_file
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import cannot_read
from extraction_bench.formats.json_files import values_in

_CACHE = "line-index"
_ENCODING = "utf-8-sig"  # a file in any other goes to the ordinary reader
_SMALLEST = 8 * limits.MEGABYTE  # a smaller file is parsed in no time
_LONGEST_ENTRY = 2**16  # more than this beside a text, and the index would be another large file
_SECOND_NS = 10**9


class _OpenFile:
    """One system call for a read, since each call releases the GIL to another worker."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._descriptor: int | None = None
        if sys.platform != "win32":  # where a file that is held open cannot be saved over
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)

    def read(self, start: int, size: int) -> bytes:
        try:
            if self._descriptor is not None:
                return os.pread(self._descriptor, size, start)
            with open(self.path, "rb") as file:
                file.seek(start)
                return file.read(size)
        except OSError as error:
            raise cannot_read(Path(self.path), error) from error


class IndexedText(NamedTuple):
    file: _OpenFile
    key: str
    line_start: int
    line_bytes: int
    line_checksum: int
    length: int
    digest: str

    @property
    def media_type(self) -> str:
        return "text/plain"

    @property
    def path(self) -> None:
        """The file holds other rows too."""

    def data(self) -> bytes:
        return self.text().encode("utf-8")

    def characters(self) -> int:
        return self.length

    def text(self) -> str:
        line = self.file.read(self.line_start, self.line_bytes)
        if len(line) != self.line_bytes or zlib.crc32(line) != self.line_checksum:
            raise InputError(
                f"{self.file.path}: changed while it was in use. Run the command again."
            )
        text: str = exact_json.loads(line.decode(_ENCODING))[self.key]
        # Only an escape can give half of a surrogate pair, which UTF-8 cannot hold.
        return text.encode("utf-8", "replace").decode() if b"\\u" in line else text


def indexed_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, Any]]] | None:
    """Each line's number and object, with an IndexedText under `key` unless that text is blank.

    None unless the file is large, UTF-8, and has on each line one valid object with such a text.
    """
    file = os.path.abspath(path)
    try:
        began, status = time.time_ns(), os.stat(file)
        if status.st_size < _SMALLEST:
            return None
        stamp = [FORMAT, key, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        cached = cache_folder() / _CACHE / f"{hashlib.sha256(os.fsencode(file)).hexdigest()}.json"
        entries = _stored(cached, stamp)
        if entries is None:
            entries = list(_entries(path, key))
            if _is_old_enough_to_index(status, began):
                with contextlib.suppress(SetupError):
                    index = {"format": FORMAT, "stamp": stamp, "rows": entries}
                    write_file(cached, exact_json.dumps(index))
        return _rows(_OpenFile(file), key, entries)
    except (OSError, ValueError, InputError, RuntimeError):
        return None  # the ordinary reader takes the file, or says what is wrong with it


def _stored(cached: Path, stamp: Sequence[Any]) -> list[Any] | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        index = exact_json.loads(cached.read_bytes().decode("utf-8"))
        if index["stamp"] == stamp:
            return list(index["rows"])
    return None


def _is_old_enough_to_index(status: os.stat_result, now_ns: int) -> bool:
    """A second write within one tick of the file system's clock would leave the times alike."""
    tick = _SECOND_NS // 50 if status.st_mtime_ns % _SECOND_NS else 2 * _SECOND_NS
    return now_ns - status.st_mtime_ns > tick


def _entries(path: Path, key: str) -> Iterator[list[Any]]:
    with open(path, "rb", buffering=limits.MEGABYTE) as file:
        start = 0
        lines = iter(lambda: file.readline(limits.ROW_CHARACTERS), b"")
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                source = line.decode(_ENCODING)
                [(_, row)] = values_in(source, path, number)
                text = row.get(key) if isinstance(row, dict) else None
                if not isinstance(text, str) or b"\r" in line[:-2] or source[:1] != "{":
                    raise ValueError("not a plain line")
                length = 0 if text.isspace() else len(text)
                row[key] = "" if length else text
                if number > limits.ROWS or len(exact_json.dumps(row)) > _LONGEST_ENTRY:
                    raise ValueError("too much to index")
                digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
                yield [number, row, start, len(line), zlib.crc32(line), length, digest]
            start += len(line)


def _rows(file: _OpenFile, key: str, entries: list[Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    entries.reverse()  # so that each is freed once it has been read
    while entries:
        number, row, start, size, checksum, length, digest = entries.pop()
        if length:
            row[key] = IndexedText(file, key, start, size, checksum, length, digest)
        yield number, row
