"""Loads a user's task.json with its documents and labels, or lists all that is wrong with them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, did_you_mean, gathering, raise_problems, some_of
from extraction_bench.fields.checks import Check, parse_check, path_problem
from extraction_bench.fields.field import Field
from extraction_bench.fields.types import field_from_spec
from extraction_bench.files import require_known_format
from extraction_bench.formats import limits
from extraction_bench.formats.json_files import read_json
from extraction_bench.formats.line_index import IndexedText
from extraction_bench.tasks.clusters import grouping_columns, take_clusters
from extraction_bench.tasks.contents import with_encoding
from extraction_bench.tasks.encodings import encoding_notices, guess_notices
from extraction_bench.tasks.folders import Listing, list_documents, list_files
from extraction_bench.tasks.labels.reading import SKIP_OPTION, LabelReader, Split
from extraction_bench.tasks.labels.records import (
    Layout,
    RecordReader,
    lists_of_objects,
    member_names,
)
from extraction_bench.tasks.labels.rows import ROW_SUFFIXES, json_file_id, read_rows
from extraction_bench.tasks.labels.sources import DocumentSources, MissingDocumentError
from extraction_bench.tasks.options import valid_options
from extraction_bench.tasks.prompt_file import input_problems, with_prompts
from extraction_bench.tasks.task import TASK_FILE, Task

_ONLY_SPLIT = "all"
_DEFAULT_DOCUMENTS = "documents"


def load_task_file(path: Path, split: str | None = None) -> Task:
    """Load a task file, or the task.json of a folder. Paths in it start from its own folder."""
    if os.path.isdir(path):
        path = path / TASK_FILE
    if not os.path.exists(path):
        raise InputError(
            f"{path}: there is no such task file. `bench.py init {path.parent}` drafts one."
        )
    spec = read_json(path, limits.TASK_BYTES)
    if not isinstance(spec, dict):
        raise InputError(f'{path}: must hold a JSON object: {{"fields": ..., "labels": ...}}.')
    return task_from_spec(spec, path, split)


def ids_in_other_splits(path: Path, task: Task) -> list[str]:
    """What is wrong with another split is reported when that split is used."""
    ids = []
    for split in task.splits:
        with gathering([]):
            if split != task.split:
                other = load_task_file(path, split)
                ids += [*other.left_out, *(document.id for document in other.documents)]
    return ids


def task_from_spec(spec: Mapping[str, Any], path: Path, split: str | None = None) -> Task:
    """The task that a file at `path` would be if it held `spec`."""
    require_known_format(spec, path)
    problems: list[str] = []
    options = valid_options(spec, str(path), problems)
    fields = _fields(options, path, problems)
    checks = _checks(options, fields, path, problems)
    raise_problems([f"{path}: {one}" for one in input_problems(options.get("inputs", ()), fields)])
    labels = options.get("labels")
    files = labels if isinstance(labels, dict) else {_ONLY_SPLIT: labels}
    split = next(iter(files)) if split is None else split
    loaded = Split(())
    if split not in files:
        problems.append(
            f"{path}: has no split {split!r}.{did_you_mean(split, files)} "
            f"Its splits: {some_of(files)}."
        )
    elif "fields" in options and ("labels" in options or "documents" in options):
        with gathering(problems):
            loaded = _load_split(options, fields, path, files, split, problems)
    raise_problems(problems)
    documents, clusters = take_clusters(loaded.documents, options)
    task = Task(
        name=options.get("name") or _default_name(path),
        named="name" in options,
        fields=fields,
        documents=documents,
        labels=loaded.labels,
        split=split,
        splits=tuple(files),
        prompt=options.get("prompt", Task.prompt),
        instructions=options.get("instructions", ""),
        evidence=options.get("evidence", False),
        judge=options.get("judge"),
        checks=checks,
        drafted_by=loaded.drafted_by,
        id_column=options.get("id_column"),
        left_out=loaded.left_out,
        every_document=take_clusters(loaded.with_unlabelled, options)[0],
        clusters=clusters,
        notices=(*guess_notices(path), *loaded.notices),
    )
    bare = {key: value for key, value in spec.items() if key != "prompts"}
    return with_prompts(
        task, options, path, partial(_located, path), partial(task_from_spec, bare, path)
    )


def _default_name(path: Path) -> str:
    return (path.resolve().parent.name if path.name == TASK_FILE else path.stem) or "task"


def _fields(options: Mapping[str, Any], path: Path, problems: list[str]) -> dict[str, Field]:
    fields = {}
    for name, spec in options.get("fields", {}).items():
        with gathering(problems, f"{path}: "):
            fields[name] = field_from_spec(name, spec, tuple(options.get("absent", ())))
    if options.get("labels") and not problems and not any(f.scored for f in fields.values()):
        problems.append(f'{path}: no field is "scored". Score one, or drop "labels".')
    return fields


def _checks(
    options: Mapping[str, Any], fields: Mapping[str, Field], path: Path, problems: list[str]
) -> list[Check]:
    broken = options.get("fields", {}).keys() - fields.keys()
    checks = []
    for spec in options.get("checks", ()):
        with gathering(problems, f"{path}: "):
            check = parse_check(spec)
            checks.append(check)
            problems += [
                f"{path}: check {check.text!r}: {problem}"
                for name in check.names
                if name.partition(".")[0] not in broken and (problem := path_problem(fields, name))
            ]
    return checks


def _load_split(
    options: Mapping[str, Any],
    fields: Mapping[str, Field],
    path: Path,
    files: Mapping[str, str | list[str] | None],
    split: str,
    problems: list[str],
) -> Split:
    layout = Layout(
        tuple(options["fields"]),
        options.get("id_column"),
        grouping_columns(options),
        options.get("ignore", ()),
        options.get("sheet"),
        lists_of_objects(fields),
        options.get("encoding"),
        member_names(fields),
    )
    label_paths, further = {}, {}
    for name, file in files.items():
        with gathering(problems):
            if file:
                listed = [file] if isinstance(file, str) else file
                label_paths[name], *further[name] = (_located(path, "labels", f) for f in listed)
    labels = label_paths.get(split)
    place = _documents_place(options, path, labels)
    listing = _listing(place, path, list(label_paths.values()), layout, problems)
    if labels:
        holders = [place, labels, path.parent, *further[split]]
        folders = [where if where.is_dir() else where.parent for where in holders if where]
        sources = DocumentSources(listing, place, folders)
        skip_missing = options.get(SKIP_OPTION, False)
        other_splits = [other for other in label_paths.values() if other != labels]
        loaded = LabelReader(fields, layout, sources, skip_missing, problems).read(
            labels, other_splits, further[split]
        )
    else:
        others = [document.id + document.suffix for document in listing.others]
        notices = [f"Files of other kinds are left out: {some_of(others)}."] if others else []
        loaded = Split(listing.documents, notices=notices)
    if not loaded.documents and not problems:
        raise InputError(
            f"{path}: the task has no documents{f' in {place}' if place else ''}. Put them in a "
            'folder named by "documents", or in a `text` column of the labels.'
        )
    row_files = [place] if place and place.suffix.lower() in ROW_SUFFIXES else []
    if labels and labels.is_dir():
        row_files += [labels / name for name in list_files(labels) if json_file_id(name)]
    elif labels:
        row_files.append(labels)
    row_files += further.get(split, ())
    if encoding := layout.encoding:
        # A label sheet is always read as UTF-8.
        row_files = [file for file in row_files if not (loaded.drafted_by and file == labels)]
        loaded = loaded._replace(
            documents=[with_encoding(one, encoding) for one in loaded.documents],
            with_unlabelled=[with_encoding(one, encoding) for one in loaded.with_unlabelled],
        )
    elif any(isinstance(document.content, IndexedText) for document in loaded.documents[:1]):
        del row_files[:1]  # it is large, and known to be UTF-8
    notices = encoding_notices(row_files, loaded.documents, encoding)
    return loaded._replace(notices=[*notices, *loaded.notices])


def _located(task_path: Path, option: str, name: str) -> Path:
    path = task_path.parent / os.path.expanduser(name.strip().replace("\\", "/"))
    if not os.path.exists(path):
        try:
            nearest = did_you_mean(path.name, os.listdir(path.parent)[:1000])
        except OSError:
            nearest = ""
        raise InputError(
            f'{task_path}: "{option}" names {name!r}, but {path} does not exist.{nearest} '
            "Paths start from the task file's folder."
        )
    return path


def _documents_place(options: Mapping[str, Any], path: Path, labels: Path | None) -> Path | None:
    if "documents" in options:
        return _located(path, "documents", options["documents"])
    usual = path.parent / _DEFAULT_DOCUMENTS
    return next((where for where in (usual, labels) if where and where.is_dir()), None)


def _listing(
    place: Path | None, path: Path, labels: Sequence[Path], layout: Layout, problems: list[str]
) -> Listing:
    if place is None:
        return Listing(())
    if not place.is_dir():
        return _listed_in_file(place, layout, problems)
    names = list_files(place, is_workspace=place.samefile(path.parent))
    for own in (path, *labels):
        if own.resolve().is_relative_to(place.resolve()):
            inner = own.resolve().relative_to(place.resolve()).as_posix()
            prefix = "" if inner == "." else f"{inner}/"
            names = [
                name
                for name in names
                if name != inner and not (name.startswith(prefix) and json_file_id(name))
            ]
    return list_documents(place, names)


def _listed_in_file(path: Path, layout: Layout, problems: list[str]) -> Listing:
    """The documents of a file whose rows have `id`, and `text` or `file`."""
    if path.suffix.lower() not in ROW_SUFFIXES:
        return list_documents(path.parent, [path.name])
    reader = RecordReader(Layout(id_column=layout.id_column, groups=layout.groups), problems)
    rows = read_rows(path, layout.headings, encoding=layout.encoding)
    if rows.columns:
        reader.check_header(rows.columns, str(path))
    sources = DocumentSources(Listing(()), None, [path.parent])
    documents = {}
    for record in reader.records(rows.columns, rows.rows):
        try:
            document = sources.document(record)._replace(groups=record.groups)
        except MissingDocumentError:
            problems.append(f"{record.where}: needs a `text`, or a `file` that exists.")
            continue
        if document.id in documents:
            problems.append(f"{record.where}: duplicate id {document.id!r}. Keep one row.")
        documents[document.id] = document
    return Listing(list(documents.values()))
