"""What each `extract` wrote, kept in `runs/extractions/`.

NAME.json describes an output file, and NAME.jsonl has a line for each document: the model's answer
and its flags. Output files are made from these, with the decisions in decisions.json applied.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, NoTextError
from extraction_bench.extractors.answers import read_given
from extraction_bench.fields.field import Field
from extraction_bench.files import cannot_write, require_known_format, safe_name, write_json
from extraction_bench.review_plan.flags import Flag
from extraction_bench.runs.store import Workspace
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Cells, Task


class Row(NamedTuple):
    id: str
    digest: str
    file: str | None  # None if the text came inside another file
    cells: Cells
    flags: Sequence[Flag]
    text: str | None = None  # where there is no file
    inputs: Mapping[str, str] | None = None  # the cells that a prompt may show

    @classmethod
    def of(cls, document: Document, cells: Cells, flags: Sequence[Flag]) -> Row:
        path, digest = document.content.path, document.content.digest
        row = cls(document.id, digest, None, cells, flags, "", dict(document.inputs) or None)
        if path is not None:
            return row._replace(file=os.path.abspath(path), text=None)
        with contextlib.suppress(NoTextError):
            return row._replace(text=document.text)
        return row

    @property
    def document(self) -> Document:
        if self.file is None:
            return Document(self.id, TextSpool().add(self.text or ""))
        return file_document(self.id, self.file)


@dataclass
class StoredExtraction:
    """One output file."""

    path: Path = field(repr=False)  # of its own NAME.json
    task: str
    to: str
    written: str = ""
    runs: Sequence[str] = ()
    precision: float | None = None  # that was promised
    spot_checks: Sequence[str] = ()
    hashes: Sequence[str] = ()  # of the files as we wrote them
    label_hashes: Sequence[str] = ()  # likewise, of the labels made from checked rows

    @property
    def name(self) -> str:
        return self.path.stem

    def save(self) -> None:
        write_json(self.path, {key: v for key, v in asdict(self).items() if key != "path"})

    def write_rows(self, fields: Mapping[str, Field], rows: Iterable[Row]) -> None:
        with replacing(self.path.with_suffix(".jsonl")) as partial, partial.open("wb") as file:
            for row in rows:
                answer = {name: fields[name].restate(claims) for name, claims in row.cells.items()}
                line = {**row._asdict(), "cells": answer, "flags": [list(f) for f in row.flags]}
                file.write(exact_json.to_bytes(exact_json.dumps(line)) + b"\n")

    def rows(self, fields: Mapping[str, Field]) -> Iterator[Row]:
        """As the model gave them, before any decision."""
        with self.path.with_suffix(".jsonl").open(encoding="utf-8", newline="\n") as file:
            for line in map(exact_json.loads, file):
                cells = read_given(fields, line["cells"]).cells
                flags = [Flag(*flag) for flag in line["flags"] if flag[0] in fields]
                yield Row(
                    **{**line, "cells": {n: cells.get(n, ()) for n in fields}, "flags": flags}
                )


def folder_of(workspace: Workspace) -> Path:
    return workspace.folder / "runs" / "extractions"


def extraction_for(workspace: Workspace, task: Task, to: Path) -> StoredExtraction:
    """The record of an output file: the stored one, or a new one."""
    place = os.path.abspath(to)
    name = f"{safe_name(to.name)[:40]}-{exact_json.digest([task.name, place])[:8]}.json"
    path = folder_of(workspace) / name
    return _load(path) if path.exists() else StoredExtraction(path, task.name, place)


def extractions(workspace: Workspace, task: Task) -> list[StoredExtraction]:
    """The task's output files, the latest first."""
    paths = folder_of(workspace).glob("*-*.json")
    found = [_load(path) for path in paths if path.with_suffix(".jsonl").exists()]
    own = [one for one in found if one.task == task.name]
    return sorted(own, key=lambda one: one.written, reverse=True)


def _load(path: Path) -> StoredExtraction:
    try:
        return StoredExtraction(path, **read_stored(path))
    except TypeError as error:
        raise _damaged(path) from error


def read_stored(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        require_known_format(stored, path)
        return {key: value for key, value in stored.items() if key != "format"}
    except (ValueError, AttributeError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Restore it or move it away; paid answers are elsewhere.")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to fill bit by bit, which then takes the place of `path` in one step."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        os.replace(partial, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
