"""A case: the files of one subfolder, such as a claim form and its invoice, as one document."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError
from extraction_bench.formats.documents import titled
from extraction_bench.tasks.document import Document, text_gaps


@dataclass(frozen=True)
class Case:
    folder: Path
    files: Sequence[Document]  # in name order; an id is the file's path inside the folder
    left_out: Sequence[str] = ()  # the names of files of other kinds

    media_type = "multipart/mixed"
    path = None

    @cached_property
    def digest(self) -> str:
        return exact_json.digest([[file.id, file.content.digest] for file in self.files])

    def changed(self, change: Callable[[Document], Document]) -> Case:
        """With each file changed, and without those of which nothing is left."""
        files = []
        for file in self.files:
            with contextlib.suppress(NoTextError):
                files.append(change(file))
        return replace(self, files=files)

    def read(self) -> tuple[str, list[str]]:
        """Each file's text under its name and on a new page, and what has no text."""
        texts, gaps = [], []
        for file in self.files:
            try:
                texts.append(titled(file.id, file.text))
                gaps += [f"{file.id}: {gap}" for gap in text_gaps(file)]
            except NoTextError as error:
                gaps.append(f"{file.id}: {error}")
        gaps += [f"{name}: this kind of file is not sent" for name in self.left_out]
        return "\n\f".join(texts), gaps

    def text(self) -> str:
        text, gaps = self.read()
        if not text:
            raise NoTextError(": ".join(["none of its files has text", *gaps[:1]]))
        return text

    @cached_property
    def _characters(self) -> int:
        return len(self.text())

    def characters(self) -> int:
        return self._characters

    def gaps(self) -> Sequence[str]:
        return self.read()[1]

    def data(self) -> bytes:
        return self.text().encode("utf-8", "replace")


def files_of(document: Document) -> Sequence[Document]:
    """A case's files, or else the document itself."""
    return document.content.files if isinstance(document.content, Case) else [document]
