"""The rows of a labels or predictions file, whatever its format."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, raise_problems
from extraction_bench.files import require_known_format
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import lines_of, open_text
from extraction_bench.formats.json_files import json_values, read_json
from extraction_bench.formats.line_index import indexed_rows
from extraction_bench.formats.tables import (
    WORKBOOK_SUFFIXES,
    folded,
    may_exceed_rows,
    read_table,
    too_many_rows,
)
from extraction_bench.tasks.folders import list_files
from extraction_bench.tasks.labels.envelopes import BARE_LIST

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
ROW_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)

# Headings that are no field, the likeliest first.
ID_COLUMNS = ("id", "doc_id", "document_id", "file_id", "document", "doc")
FILE_COLUMNS = ("file", "file_name", "file_path", "path")
TEXT_COLUMN = "text"

_JSON_NAME = re.compile(r"(.+?)([._](gold|labels?|expected|truth|pred|prediction))?\.json", re.I)
# A word that a file's name may add, at either end, to its document's: a_gt, gold-a.
_SUFFIX = re.compile(r"[-_. (]+[^\W\d_][^\W_]*\)?\Z")
_PREFIX = re.compile(r"(?<![^/])[^\W\d_]+[-_. ]+(?=[^/]*\Z)")
LABEL_WORD = re.compile(
    r"label|gold|truth|expected|annotation|(?<![a-z])(keys?|gt)(?![a-z])", re.IGNORECASE
)
_MOST_ADDED_WORDS = 3
_SCHEMA_NAME = re.compile(r"(.*[-_./])?schema\.json", re.IGNORECASE)
_WRAPPERS = ("labels", "predictions", "answers", "documents", "data", "rows", "results")


class SourceRow(NamedTuple):
    where: str  # "labels.csv:7"
    cells: Mapping[str, Any]
    id: str | None = None  # where the file's name or the row's key gives it


class Rows(NamedTuple):
    columns: Sequence[str] | None  # a table's header; JSON rows have keys of their own
    rows: Iterator[SourceRow]


def read_rows(
    path: Path,
    expected: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    is_document: Callable[[str], object] = lambda id: False,
) -> Rows:
    """Open a table, a JSON or JSON Lines file, or a folder with a JSON file per document."""
    headings = [*ID_COLUMNS, *FILE_COLUMNS, TEXT_COLUMN, *expected]
    name = str(path)
    if path.is_dir():
        return Rows(None, _folder_rows(path, encoding, is_document))
    if path.suffix.lower() in JSON_SUFFIXES:
        holds_documents = TEXT_COLUMN not in map(folded, expected)
        if (
            holds_documents
            and encoding in (None, "utf-8-sig")
            and (lines := indexed_rows(path, TEXT_COLUMN))
        ):
            return Rows(None, (SourceRow(f"{name}:{n}", cells) for n, cells in lines))
        return Rows(None, _json_rows(path, {folded(name) for name in headings}, encoding))
    table = read_table(path, headings, sheet, encoding)
    return Rows(table.columns, (SourceRow(f"{name}:{n}", cells) for n, cells in table.rows))


def json_file_id(name: str) -> str | None:
    """The id of the document that a file such as `a.gold.json` is about, if it is such a file."""
    match = _JSON_NAME.fullmatch(name)
    return match[1] if match and not is_schema_file(name) else None


def json_file_ids(names: Iterable[str], is_document: Callable[[str], object]) -> dict[str, str]:
    """The id for each JSON file. A name may add words to its document's, such as _gt.

    Any words will do that all the files add. Otherwise a_copy.json is not about a.txt.
    """
    ids = {name: id for name in names if (id := json_file_id(name))}
    unmatched = [name for name, id in ids.items() if not is_document(id)]
    readings = {name: _without_added_words(name[: -len(".json")]) for name in unmatched}
    added = Counter(words for found in readings.values() for words in found)
    for name, found in readings.items():
        for words, id in found.items():
            is_usual = not words or added[words] == len(ids) or LABEL_WORD.search(words)
            if is_usual and is_document(id):
                ids[name] = id
                break
    return ids


def _without_added_words(stem: str) -> dict[str, str]:
    """Each shorter name, by the words that were taken off."""
    shorter = {"": stem}
    for affix in (_SUFFIX, _PREFIX):
        name, words = stem, ""
        for _ in range(_MOST_ADDED_WORDS):
            if match := affix.search(name):
                name, words = name[: match.start()] + name[match.end() :], words + match[0].lower()
                shorter[words] = name
    return shorter


def is_schema_file(name: str) -> bool:
    return bool(_SCHEMA_NAME.fullmatch(name))


def _folder_rows(
    folder: Path, encoding: str | None, is_document: Callable[[str], object]
) -> Iterator[SourceRow]:
    ids = json_file_ids(list_files(folder), is_document)
    if not ids:
        raise InputError(f"{folder}: holds no <id>.json files. Name a file, or a folder of them.")
    problems = []
    for name, id in ids.items():
        path = folder / name
        try:
            yield _row(str(path), read_json(path, encoding=encoding), id)
        except InputError as error:
            problems.append(str(error))
    raise_problems(problems)


def _json_rows(path: Path, headings: Collection[str], encoding: str | None) -> Iterator[SourceRow]:
    values = json_values(path, encoding)
    first = list(itertools.islice(values, 2))
    if not first:
        raise InputError(f'{path}: is empty. It needs an object per document: {{"id": ...}}.')
    if may_exceed_rows(path):
        with open_text(path, encoding) as file:
            lines = lines_of(file, path, limits.JSON_BYTES)
            if sum(line[0] == "{" for line in lines) > limits.ROWS:
                raise too_many_rows(path)
    rows: Iterable[tuple[str, Any, str | None]]
    if len(first) == 1:
        rows = _members(path, *first[0], headings)
    else:
        name = str(path)
        rows = ((f"{name}:{line}", row, None) for line, row in itertools.chain(first, values))
    for count, row in enumerate(rows, 1):
        if count > limits.ROWS:
            raise too_many_rows(path)
        yield _row(*row)


def _members(
    path: Path, line: int, value: Any, headings: Collection[str]
) -> Iterable[tuple[str, Any, str | None]]:
    """The rows of a file's only value: a list, an object keyed by id, or one row."""
    if isinstance(value, dict) and not any(
        folded(key) in headings and not isinstance(item, (dict, list))
        for key, item in value.items()
    ):
        wrappers = [key for key in _WRAPPERS if isinstance(value.get(key), (dict, list))]
        if len(wrappers) == 1:
            require_known_format(value, path)
            value = value[wrappers[0]]
        if isinstance(value, dict) and all(
            isinstance(item, (dict, list)) for item in value.values()
        ):
            return ((f"{path}, under {key!r}", item, key) for key, item in value.items())
    if isinstance(value, list):
        return ((f"{path}, item {n}", item, None) for n, item in enumerate(value, 1))
    return [(f"{path}:{line}", value, None)]


def _row(where: str, value: Any, id: str | None) -> SourceRow:
    if isinstance(value, list) and id:
        value = {BARE_LIST: value}
    if not isinstance(value, dict):
        raise InputError(f'{where}: is not a JSON object. Write {{"<field>": <value>, ...}}.')
    return SourceRow(where, value, id)
