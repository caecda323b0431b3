"""A document, whose content stays on disk until it is needed."""

from __future__ import annotations

import hashlib
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Protocol

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError
from extraction_bench.files import cannot_write

_SPOOL_IN_MEMORY = 8 * 2**20


class Content(Protocol):
    @property
    def digest(self) -> str:
        """SHA-256 of the content. A record made from other content is stale."""

    @property
    def media_type(self) -> str: ...

    @property
    def path(self) -> Path | None:
        """A file that holds exactly `data()`, if there is one."""

    def text(self) -> str:
        """The text, with a form feed between pages. Raises NoTextError, and is never blank."""

    def characters(self) -> int:
        """The length of `text()`."""

    def data(self) -> bytes:
        """The document as a file."""


class Document(NamedTuple):
    """All that an extractor sees. It holds no label."""

    id: str
    content: Content
    suffix: str = ".txt"  # of the file that a command is given
    requested: frozenset[str] | None = None  # the fields asked of it; None means all
    groups: Mapping[str, str] = MappingProxyType({})  # its slices, such as {"format": "pdf"}
    inputs: Mapping[str, str] = MappingProxyType({})  # its cells of the task's `inputs` columns

    def digest_with(self, inputs: Sequence[str]) -> str:
        """The digest of all that a model sees of it, if its prompt shows these columns."""
        if not inputs:
            return self.content.digest
        return exact_json.digest([self.content.digest, *map(self.inputs.get, inputs)])

    @property
    def text(self) -> str:
        return self.content.text()

    @property
    def data(self) -> bytes:
        """The document as a file."""
        return self.content.data()


def text_gaps(document: Document) -> Sequence[str]:
    """The pages, attachments and files that its text lacks. Plain text has none to lack."""
    gaps = getattr(document.content, "gaps", None)
    return gaps() if gaps else ()


class TextSpool:
    """Keeps texts that arrive inside another file, so that memory does not grow with them."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        self._size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, text: str) -> Content:
        data = text.encode("utf-8", "replace")
        with self._lock:
            start = self._size
            try:
                self._file.seek(start)
                self._file.write(data)
            except OSError as error:
                raise cannot_write(Path(tempfile.gettempdir()), error) from error
            self._size += len(data)
        length = 0 if text.isspace() else len(text)
        return SpooledText(self, start, len(data), length, hashlib.sha256(data).hexdigest())

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class SpooledText(NamedTuple):
    spool: TextSpool
    start: int
    size: int
    length: int
    digest: str
    media_type: str = "text/plain"
    path: Path | None = None

    def text(self) -> str:
        self.characters()
        return self.data().decode("utf-8")

    def characters(self) -> int:
        if not self.length:
            raise NoTextError("its text is empty")
        return self.length

    def data(self) -> bytes:
        return self.spool.read(self.start, self.size)
