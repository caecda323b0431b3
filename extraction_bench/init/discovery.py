"""Finds which files of a user's folder are the labels, and where the documents are."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench.errors import some_of
from extraction_bench.formats.documents import MEDIA_TYPES
from extraction_bench.tasks.folders import list_files
from extraction_bench.tasks.labels.rows import (
    LABEL_WORD,
    ROW_SUFFIXES,
    is_schema_file,
    json_file_id,
    json_file_ids,
)

_OUTPUT_WORD = re.compile(r"pred|output|result|snapshot|baseline", re.IGNORECASE)
SPLITS = ("dev", "val", "valid", "validation", "test", "train")
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?![a-z])", re.IGNORECASE)
_UNREADABLE_SHEETS = (".xls", ".ods", ".numbers")  # found so that the reader can say what to do
_DOCUMENT_NAMES = ("documents", "docs")


class FolderContents(NamedTuple):
    """Paths are relative to the folder."""

    labels: dict[str, str]  # by split; a lone file or folder is under ""
    documents: str | None
    schemas: Sequence[str]
    unsure: Sequence[str]


def discover(folder: Path, schema: Path | None) -> FolderContents:
    names = list_files(folder, is_workspace=True)
    if schema and schema.resolve().is_relative_to(folder.resolve()):
        own = schema.resolve().relative_to(folder.resolve()).as_posix()
        names = [name for name in names if name != own]
    schemas = [name for name in names if is_schema_file(name)]
    names = [name for name in names if not is_schema_file(name)]
    per_document = _per_document_labels(names)
    stems = {posixpath.basename(id).casefold() for id in per_document.values()}
    files = sorted(
        (
            name
            for name in names
            if _suffix(name) in (*ROW_SUFFIXES, *_UNREADABLE_SHEETS, ".tab")
            and name not in per_document
            and _stem(name) not in stems
        ),
        key=_rank,
    )
    texts = [name for name in files if _stem(name) in _DOCUMENT_NAMES and len(files) > 1]
    others = sorted(set(names).difference(per_document, files))
    documents = _documents_folder(others) or next(iter(texts), None)
    files = [name for name in files if name != documents]
    if per_document and not (files and LABEL_WORD.search(_stem(files[0]))):
        labels, rivals = {"": _label_folder(per_document)}, []
    else:
        labels = _splits(files) or ({"": files[0]} if files else {})
        rivals = [n for n in files if n not in labels.values() and not _OUTPUT_WORD.search(n)]
    unsure = []
    if rivals:
        unsure.append(
            f"The labels are taken from {some_of(labels.values())}, not from {some_of(rivals, 3)}. "
            'If that is wrong, change "labels" and "fields".'
        )
    return FolderContents(labels, documents, schemas, unsure)


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0].casefold()


def _rank(name: str) -> tuple[bool, bool, bool, int, str]:
    return (
        bool(_OUTPUT_WORD.search(name)),
        _stem(name) != "labels",
        not LABEL_WORD.search(name),
        name.count("/"),
        name,
    )


def _per_document_labels(names: Sequence[str]) -> dict[str, str]:
    """The JSON files, with their ids, of each folder where some are named after a document."""
    others = [name for name in names if not json_file_id(name) and _stem(name) != "labels"]
    known = _names_and_stems(others)
    # Beside invoices.csv, an invoices_config.json is not a label for it.
    no_tables = _names_and_stems([name for name in others if _suffix(name) not in ROW_SUFFIXES])
    by_folder: dict[str, list[str]] = {}
    for name in names:
        by_folder.setdefault(posixpath.dirname(name), []).append(name)
    labels = {}
    for files in by_folder.values():
        ids = json_file_ids(files, lambda id: posixpath.basename(id).casefold() in no_tables)
        if any(posixpath.basename(id).casefold() in known for id in ids.values()):
            labels.update(ids)
    return labels


def _names_and_stems(names: Sequence[str]) -> set[str]:
    return {*map(_stem, names), *(posixpath.basename(name).casefold() for name in names)}


def _label_folder(names: Collection[str]) -> str:
    """Where answers of several kinds lie side by side, the folder that is named like labels."""
    inputs = [name for name in names if not _OUTPUT_WORD.search(posixpath.dirname(name))] or names
    return _common_folder([n for n in inputs if LABEL_WORD.search(posixpath.dirname(n))] or inputs)


def _splits(files: Sequence[str]) -> dict[str, str]:
    splits: dict[str, str] = {}
    for name in files:
        if (match := _SPLIT_WORD.search(name)) and not _OUTPUT_WORD.search(name):
            splits.setdefault(match[1].lower(), name)
    return {split: splits[split] for split in SPLITS if split in splits and len(splits) > 1}


def _documents_folder(names: Sequence[str]) -> str | None:
    documents = [name for name in names if _suffix(name) in MEDIA_TYPES] or names
    for usual in _DOCUMENT_NAMES:
        if any(name.startswith(f"{usual}/") for name in documents):
            return usual
    # Where scans lie beside their OCR text, the text is what every model can be sent.
    images = {n for n in documents if MEDIA_TYPES.get(_suffix(n), "").startswith("image/")}
    texts = {_stem(name) for name in documents if name not in images}
    documents = [name for name in documents if name not in images or _stem(name) not in texts]
    return _common_folder(documents) if documents else None


def _common_folder(names: Collection[str]) -> str:
    return posixpath.commonpath([posixpath.dirname(name) for name in names]) or "."
