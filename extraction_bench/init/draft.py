"""Drafts a task.json from a folder of documents and labels."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.files import FORMAT, write_file
from extraction_bench.formats.tables import folded
from extraction_bench.init.discovery import FolderContents, discover
from extraction_bench.init.inference import Inference, field_name
from extraction_bench.init.json_schema import ImportedSchema, import_schema
from extraction_bench.init.spelling import Sample
from extraction_bench.tasks.folders import TASK_FILE, DocumentIndex, list_documents, list_files
from extraction_bench.tasks.labels.reading import SKIP_OPTION
from extraction_bench.tasks.labels.records import (
    DocumentRow,
    Layout,
    RecordReader,
    as_text,
    assign_roles,
    is_totals_row,
    unwrapped,
)
from extraction_bench.tasks.labels.rows import TEXT_COLUMN, SourceRow, read_rows
from extraction_bench.tasks.options import ENCODING
from extraction_bench.tasks.task import Task
from extraction_bench.tasks.taskfile import task_from_spec

_DOTTED = re.compile(r"\w+(\.\w+)+")


class Draft(NamedTuple):
    path: Path  # of the task file that was written
    spec: Mapping[str, Any]  # what it holds
    unsure: Sequence[str]  # what to check, and how to change it
    task: Task | None  # None if it does not load
    problems: str  # why it does not

    def next_command(self, program: str) -> str:
        return f"{program} estimate --task {shlex.quote(str(self.path.parent))}"

    def to_text(self, program: str) -> str:
        parts = ["\n  ".join([f"Wrote {self.path}:", *_summary(self.spec, self.task)])]
        if self.unsure:
            parts.append("\n  - ".join(["To check:", *self.unsure]))
        if self.problems:
            parts.append(f"To fix before it can run:\n{self.problems}")
        parts.append(
            'Give each field a "description" if its name is not enough. Next:\n'
            f"  {self.next_command(program)}"
        )
        return "\n\n".join(parts)

    def to_json(self, program: str) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "task": self.spec,
            "unsure": self.unsure,
            "problems": self.problems or None,
            "next": self.next_command(program),
        }


class _Labels(NamedTuple):
    samples: Mapping[str, Sequence[Sample]]  # by field name, in column order
    id_column: str | None
    in_table: bool


def draft_task(folder: Path, schema: Path | None = None, encoding: str | None = None) -> Draft:
    """Write the folder's task.json. With no way to tell the fields, raise and write nothing."""
    path = folder / TASK_FILE
    if not os.path.isdir(folder):
        raise InputError(f"{folder}: is not a folder. Name the one with your documents and labels.")
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists, and is never overwritten. Edit or delete it.")
    if encoding is not None and not ENCODING.holds(encoding):
        raise InputError(f"The encoding is {encoding!r}; it must be {ENCODING.wanted}.")
    found = discover(folder, schema)
    unsure = list(found.unsure)
    if not found.labels and not found.documents:
        raise InputError(
            f"{folder}: holds no documents and no labels. Put the documents in "
            f"{folder / 'documents'}, and beside it a labels.csv with a column `id` and a column "
            "per field."
        )
    if not schema and len(found.schemas) == 1 and not found.labels:
        schema = folder / found.schemas[0]
    elif not schema and found.schemas:
        unsure.append(
            f"The fields are inferred from the labels. To take them from {found.schemas[0]}, "
            "delete task.json and run init again with --schema."
        )
    imported = import_schema(schema) if schema else None
    spec = _spec(folder, found, imported, encoding, unsure)
    task, problems = _loaded(spec, path)
    if SKIP_OPTION in problems:
        spec[SKIP_OPTION] = True
        task, problems = _loaded(spec, path)
        unsure.append(
            f'Some labels have no document, so "{SKIP_OPTION}" is set. Delete it once the '
            "documents are there."
        )
    spec["fields"] = spec.pop("fields")  # the longest part goes last
    write_file(path, _readable(spec) + "\n")
    return Draft(path, spec, [*unsure, *(task.notices if task else ())], task, problems)


def _spec(
    folder: Path,
    found: FolderContents,
    schema: ImportedSchema | None,
    encoding: str | None,
    unsure: list[str],
) -> dict[str, Any]:
    labels = _read_labels(folder, found, list(schema.fields) if schema else [], encoding)
    inference = Inference(schema.decimals if schema else ())
    if schema:
        fields = schema.fields
        for name, field in fields.items():
            inference.refine(name, field, labels.samples.get(name, ()))
    else:
        fields = {
            name: inference.field(name, column, labels.in_table)
            for name, column in labels.samples.items()
        }
    inference.spelling.settle()
    if not fields:
        raise InputError(
            f"{folder}: has documents, but nothing says which fields to extract. Give a JSON "
            "Schema with --schema FILE, or add a labels.csv that has only a header, such as "
            "`id,vendor,date,total`."
        )
    unsure += [*(schema.notes if schema else ()), *inference.unsure]
    unsure += [
        f'{word!r} (in {where}) is taken to mean "no value". If it is one, delete it from "absent".'
        for word, where in inference.absent.items()
    ]
    if labels.id_column and labels.id_column not in fields:
        unsure.append(
            f"The column {labels.id_column!r} is taken to say which document a row is about. To "
            'have it extracted too, add it to "fields".'
        )
    if found.labels.get("") and not found.documents and not any(labels.samples.values()):
        found = found._replace(documents=found.labels[""], labels={})  # rows of text alone
    options = {
        "documents": found.documents,
        "labels": found.labels.get("") or found.labels,
        "encoding": encoding,
        "id_column": labels.id_column,
        "ignore": list(schema.dropped) if schema and found.labels else None,
        "absent": list(inference.absent),
    }
    return {
        "format": FORMAT,
        "name": "".join(filter(str.isprintable, folder.resolve().name)).strip() or "task",
        "prompt": Task.prompt,
        "instructions": schema.description if schema else "",
        **{name: value for name, value in options.items() if value},
        "fields": fields,
    }


def _read_labels(
    folder: Path, found: FolderContents, fields: Sequence[str], encoding: str | None
) -> _Labels:
    headings: dict[str, None] = {}
    rows = []
    in_table = False
    for name in found.labels.values():
        source = read_rows(folder / name, fields, encoding=ENCODING.read(encoding))
        headings.update(dict.fromkeys(source.columns or ()))
        in_table = bool(source.columns)
        for row in source.rows:
            cells = unwrapped(row.cells, fields)
            headings.update(dict.fromkeys(cells))
            rows.append(row._replace(cells=cells if row.id else _without_text(cells, fields)))
    roles = assign_roles(headings, Layout(fields))
    id_column = None
    if not roles.id and not roles.file and not any(row.id for row in rows):
        id_column = _id_column(folder, found, list(headings), rows)
    names: dict[str, str] = {}
    standard = {roles.id, roles.file, roles.text}
    if found.documents and rows and rows[0].id:
        # Where a file's name gives the document, a key such as `id` may well be a label.
        standard = {key for key in standard if key and all(_names_itself(r, key) for r in rows)}
    for heading in (heading for heading in headings if heading not in standard):
        name = field_name(heading.partition(".")[0] if _DOTTED.fullmatch(heading) else heading)
        if heading != id_column:
            names.setdefault(folded(name), name)
    layout = Layout(fields or list(names.values()), id_column)
    samples: dict[str, list[Sample]] = {name: [] for name in layout.fields}
    # What is wrong with the rows is reported when the draft is loaded.
    records = list(RecordReader(layout, []).records(list(headings), rows))
    records = [record for record in records if not is_totals_row(record.id)]
    itemised = _itemised(records) if in_table else ()
    for record in records:
        for name, value in record.values.items():
            samples[name].append(Sample(record.id, [value] if name in itemised else value))
    return _Labels(samples, id_column, in_table)


def _itemised(records: Sequence[DocumentRow]) -> set[str]:
    """The objects that differ between adjacent rows of one document, as line items do."""
    return {
        name
        for before, record in zip(records, records[1:])
        if before.id == record.id
        for name, value in record.values.items()
        if isinstance(value, dict) and value not in ({}, before.values.get(name))
    }


def _names_itself(row: SourceRow, key: str) -> bool:
    name = (row.id or "").rpartition("/")[2]
    return key not in row.cells or name in (text := as_text(row.cells[key]), Path(text).stem)


def _without_text(cells: Mapping[str, Any], fields: Sequence[str]) -> Mapping[str, Any]:
    """Documents inside the labels file are not needed here, and may not fit in memory."""
    return {
        heading: cell
        for heading, cell in cells.items()
        if heading.lower() != TEXT_COLUMN or TEXT_COLUMN in fields
    }


def _id_column(
    folder: Path, found: FolderContents, headings: Sequence[str], rows: Sequence[SourceRow]
) -> str | None:
    """The column that names the most documents or, where the rows hold them, the first one."""
    if not found.documents or not (folder / found.documents).is_dir():
        return next((heading for heading in headings if folded(heading) != TEXT_COLUMN), None)
    place = folder / found.documents
    index = DocumentIndex(list_documents(place, list_files(place)).documents)
    named = {
        heading: sum(bool(index.find(as_text(row.cells.get(heading)))) for row in rows[:200])
        for heading in headings
    }
    return max(named, key=named.__getitem__) if any(named.values()) else None


def _loaded(spec: Mapping[str, Any], path: Path) -> tuple[Task | None, str]:
    try:
        return task_from_spec(spec, path), ""
    except InputError as error:
        return None, str(error)


def _readable(value: Any, indent: str = "") -> str:
    """JSON with a line for each option and each plain field."""
    if not isinstance(value, dict) or not any(isinstance(item, dict) for item in value.values()):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    members = (f"{inner}{_readable(key)}: {_readable(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def _summary(spec: Mapping[str, Any], task: Task | None) -> Iterator[str]:
    count = f" ({len(task.documents):,})" if task else ""
    yield f"documents: {spec.get('documents', 'given by the labels')}{count}"
    labels = spec.get("labels", "none")
    yield f"labels: {', '.join(labels.values()) if isinstance(labels, dict) else labels}"
    yield from _field_lines(spec["fields"], "")


def _field_lines(fields: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name, field in fields.items():
        options = [
            f", {key} {_readable(field[key])}"
            for key in ("date_order", "decimal", "values")
            if key in field
        ]
        yield f"{prefix}{name}: {'list of ' * ('many' in field)}{field['type']}{''.join(options)}"
        yield from _field_lines(field.get("fields", {}), f"{prefix}{name}.")
