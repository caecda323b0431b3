"""What the converter suites share: pinned documents, references, saved outputs and word overlap.

A task is built from its pins alone. Files are read when asked for, so an audit can work with most
of them absent; reading one that is absent from an offline store is a SetupError.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from extraction_bench.errors import InputError
from extraction_bench.fields.field import Claim
from extraction_bench.fields.types import field_from_spec
from extraction_bench.files import bundled
from extraction_bench.formats.decoding import cannot_read, open_text
from extraction_bench.formats.documents import MEDIA_TYPES, file_text
from extraction_bench.formats.json_files import json_values
from extraction_bench.net.downloads import DataStore, Pin
from extraction_bench.suites.outputs import SavedOutput, gather
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Content
from extraction_bench.tasks.task import Cells, Predictions, Task

FIELD = "text"
ALLOWED_DROP = 0.005
_OUTPUT_SUFFIXES = (".md", ".txt")

_Value = TypeVar("_Value")


def pinned_rows(package: str) -> list[list[str]]:
    """The rows of a suite's pins.tsv, without its header."""
    return [line.split("\t") for line in bundled(package, "pins.tsv").decode().splitlines()[1:]]


def pinned_bytes(store: DataStore, pin: Pin) -> bytes:
    (path,) = store.ensure([pin])
    try:
        return path.read_bytes()
    except OSError as error:
        raise cannot_read(path, error) from error


class ReadOnDemand(Mapping[str, _Value]):
    """Values by document id that are read each time and not kept, so memory stays flat."""

    def __init__(self, ids: Collection[str], read: Callable[[str], _Value]) -> None:
        self._ids = ids
        self._read = read

    def __getitem__(self, id: str) -> _Value:
        if id not in self._ids:
            raise KeyError(id)
        return self._read(id)

    def __contains__(self, id: object) -> bool:
        return id in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


def text_task(references: Mapping[str, Any], key: str, **rest: Any) -> Task:
    """A task whose one field a converter fills. Its labels are the references' text under `key`."""

    def read(id: str) -> Cells:
        text = references[id][key]
        return {FIELD: (Claim(text),) if text.strip() else ()}

    fields = {FIELD: field_from_spec(FIELD, {"type": "text"})}
    labels = ReadOnDemand(references, read)
    return Task(fields=fields, labels=labels, text_field=FIELD, references=references, **rest)


@dataclass
class PinnedFile:
    """A document's content that is a pinned file as it stands."""

    store: DataStore
    pin: Pin

    @property
    def digest(self) -> str:
        return str(self.pin.sha256)

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES.get(Path(self.pin.path).suffix, "application/octet-stream")

    @cached_property
    def _file(self) -> Content:
        return file_document(self.pin.path, self.store.ensure([self.pin])[0]).content

    @property
    def path(self) -> Path | None:
        return self._file.path

    def text(self) -> str:
        # A suite's text is fixed, like its pins, so that its runs stay comparable.
        return file_text(self.data(), Path(self.pin.path).suffix, None, [], raw=True)

    def characters(self) -> int:
        return len(self.text())

    def data(self) -> bytes:
        return self._file.data()


def read_outputs(path: Path, task: Task, known: Collection[str]) -> Predictions:
    """Read a folder of <id>.md or <id>.txt files, a JSON object from id to text, or JSON rows.

    `known` holds the ids of every split, so one set of outputs can be scored on a part of it.
    """
    outputs = _in_folder(path, known) if path.is_dir() else _in_json(path)
    return gather(path, outputs, task, known.__contains__)


def _in_folder(folder: Path, known: Collection[str]) -> Iterator[SavedOutput]:
    for id in sorted(known):
        for path in (folder / (id + suffix) for suffix in _OUTPUT_SUFFIXES):
            if path.is_file():
                with open_text(path) as file:
                    yield SavedOutput(str(path), id, file.read())


def _in_json(path: Path) -> Iterator[SavedOutput]:
    for line, value in json_values(path):
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            where = f"{path}, item {number}" if row is not value else f"{path}:{line}"
            if not isinstance(row, dict) or ("id" in row and FIELD not in row):
                raise InputError(
                    f"{where}: expected one object from id to text, or rows such as "
                    f'{{"id": "...", "{FIELD}": "..."}}.'
                )
            if "id" in row:
                yield SavedOutput(where, row["id"], row[FIELD])
            else:
                yield from (SavedOutput(where, id, text) for id, text in row.items())


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def overlap(output: Sequence[str], reference: Sequence[str]) -> tuple[float, float, float]:
    """Precision, recall and F1 of two multisets of words. With none in common, all are 0."""
    common = sum((Counter(output) & Counter(reference)).values())
    if not common:
        return 0.0, 0.0, 0.0
    precision, recall = common / len(output), common / len(reference)
    return precision, recall, f1(precision, recall)
