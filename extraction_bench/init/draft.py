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
from extraction_bench.fields.types import TYPES
from extraction_bench.files import FORMAT, write_file
from extraction_bench.init.columns import read_labels
from extraction_bench.init.discovery import FolderContents, discover
from extraction_bench.init.inference import Inference
from extraction_bench.init.json_schema import ImportedSchema, import_schema
from extraction_bench.init.pydantic_classes import split_class
from extraction_bench.tasks.labels.reading import SKIP_OPTION
from extraction_bench.tasks.labels.records import Layout
from extraction_bench.tasks.options import ENCODING
from extraction_bench.tasks.task import TASK_FILE, Task
from extraction_bench.tasks.taskfile import task_from_spec

_OPTIONS_SHOWN = ("date_order", "decimal", "values", "ordered", "scored")
# A schema's fields in which a model shows its working.
_WORKINGS = re.compile(
    r"(.*_)?(reasoning|rationale|explanation|thoughts?|thinking|confidence)", re.I
)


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


def draft_task(folder: Path, schema: Path | None = None, encoding: str | None = None) -> Draft:
    """Write the folder's task.json. With no way to tell the fields, raise and write nothing."""
    path = folder / TASK_FILE
    if not os.path.isdir(folder):
        raise InputError(f"{folder}: is not a folder. Name the one with your documents and labels.")
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists, and is never overwritten. Edit or delete it.")
    if encoding is not None and not ENCODING.holds(encoding):
        raise InputError(f"The encoding is {encoding!r}; it must be {ENCODING.wanted}.")
    found = discover(folder, schema and split_class(schema)[0])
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
    given = schema.fields if schema else {}
    lists = [name for name, field in given.items() if field.get("many") and "fields" in field]
    layout = Layout(list(given), itemised=lists, encoding=ENCODING.read(encoding))
    labels = read_labels(folder, found, layout)
    inference = Inference(schema.decimals, schema.untyped) if schema else Inference()
    if schema:
        fields = {
            name: inference.refine(name, field, labels.samples.get(name, ()))
            for name, field in schema.fields.items()
        }
        for name in filter(_WORKINGS.fullmatch, fields):
            if not labels.samples.get(name):
                fields[name]["scored"] = False
                unsure.append(f"{name}: has no labels, so it is asked for but not scored.")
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
    if worded := [field for _, field in _walk(fields) if field["type"] in ("text", "name")]:
        for field in worded:
            field["match"] = "loose"
        unsure.append(
            'Text and names have "match": "loose", which ignores case, spacing, punctuation, '
            'accents and a leading article. Set "exact" where those matter.'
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
    unsure += [
        f'{heading!r} is left out, being {reason}. If it is a field, move it out of "ignore".'
        for heading, reason in labels.ignored.items()
    ]
    if labels.text_is_label:
        unsure.append(
            "The column 'text' is taken for a label, being short and unlike the files. If it is "
            'the document, delete it from "fields".'
        )
    if found.labels.get("") and not found.documents and not any(labels.samples.values()):
        found = found._replace(documents=found.labels[""], labels={})  # rows of text alone
    options = {
        "documents": found.documents,
        "labels": found.labels.get("") or found.labels,
        "encoding": encoding,
        "id_column": labels.id_column,
        "ignore": [*labels.ignored, *(schema.dropped if schema and found.labels else ())],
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
    for path, field in _walk(spec["fields"]):
        options = [f", {key} {_readable(field[key])}" for key in _OPTIONS_SHOWN if key in field]
        yield f"{path}: {'list of ' * ('many' in field)}{field['type']}{''.join(options)}"


def _walk(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each field's entry by its path."""
    for name, field in fields.items():
        yield prefix + name, field
        yield from _walk(field.get("fields", {}), f"{prefix}{name}.")
        if "of" in field:
            yield from _walk({TYPES[field["type"]].member: field["of"]}, f"{prefix}{name}.")
