"""Reads a folder's labels for a draft: which columns are fields, and what the others are for."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from extraction_bench.errors import BenchError, InputError
from extraction_bench.formats.documents import MEDIA_TYPES
from extraction_bench.formats.tables import folded
from extraction_bench.init.discovery import SPLITS, FolderContents
from extraction_bench.init.inference import field_name
from extraction_bench.init.spelling import Sample
from extraction_bench.tasks.folders import DocumentIndex, clean_id, list_documents, list_files
from extraction_bench.tasks.labels.envelopes import BARE_LIST, BESIDE, LIST_FIELD
from extraction_bench.tasks.labels.parts import split_heading
from extraction_bench.tasks.labels.records import (
    DocumentRow,
    Layout,
    RecordReader,
    Roles,
    as_text,
    assign_roles,
    envelopes_of,
    is_totals_row,
)
from extraction_bench.tasks.labels.rows import TEXT_COLUMN, SourceRow, read_rows
from extraction_bench.tasks.labels.sources import SHORT_TEXT

_PROBED = 200  # rows
_LONG_TEXT = "." * (SHORT_TEXT + 1)  # stands in for a document, since all may not fit in memory
_DOTTED = re.compile(r"\w+(\.\w+)+|.*(\.\d+\.|\[\d+\]).*|[^\W\d]{4,}\.\w.*")
# Folded headings.
_UNNAMED = re.compile(r"unnamed\d+|indexlevel\d|level0")
_ROW_NUMBER = re.compile(
    r"index|idx|(row|s|sr|sl|serial|lfd)?(no|nr|num|number)|row(id)?|seq|sn|[nx1]|column1"
)
_ABOUT_LABELS = re.compile(r"annotator(id)?|annotationid|labell?er|(labell?ed|annotated)(by|at|on)")
_FILE_WORD = re.compile(r"file|fname|image|img|pdf|scan|source|path|stem")


class Labels(NamedTuple):
    samples: Mapping[str, Sequence[Sample]]  # by field name, in column order
    id_column: str | None
    in_table: bool
    ignored: Mapping[str, str]  # headings that are bookkeeping, with the reason
    text_is_label: bool


def read_labels(folder: Path, found: FolderContents, layout: Layout) -> Labels:
    """The layout has a schema's fields, if there is one."""
    place = folder / (found.documents or "")
    listing = list_documents(place, list_files(place) if found.documents and place.is_dir() else ())
    index = DocumentIndex([*listing.others, *listing.documents])
    headings, rows, in_table, enveloped = _read(folder, found, layout, index)
    roles = assign_roles(headings, layout)
    id_column = None
    if rows and rows[0].id:
        standard = {key for key in (roles.id, roles.file, roles.text) if key}
        if found.documents:
            # Where a file's name gives the document, a key such as `id` may well be a label.
            standard = {key for key in standard if all(_names_itself(r, key) for r in rows)}
    elif listing.documents:
        id_column, standard = _document_columns(headings, rows[:_PROBED], roles, index)
        naming = [id_column] if id_column else list(standard)
        if roles.text and not _are_labels(rows, roles.text, naming, index):
            standard.add(roles.text)
    else:
        standard = {key for key in (roles.id, roles.file, roles.text) if key}
        if not roles.id and not roles.file:
            id_column = next((key for key in headings if key not in standard), None)
    rest = [h for h in headings if h not in (*standard, id_column, *roles.fields.values())]
    naming = [id_column] if id_column else [key for key in standard if key != roles.text]
    ids = [_names_of(row, naming) for row in rows[:_PROBED]]
    ignored = {heading: why for heading in rest if (why := _bookkeeping(heading, rows, ids, index))}
    beside = [h for h in rest if h in enveloped and BESIDE.fullmatch(folded(h))]
    ignored.update(dict.fromkeys(beside, "outside the labels' envelope"))
    if id_column and roles.id in rest and folded(roles.id) == "id":
        ignored[roles.id] = "the row's own key"
    fields = layout.fields or _field_names([heading for heading in rest if heading not in ignored])
    layout = replace(layout, fields=fields, id_column=id_column, ignore=list(ignored))
    # What is wrong with the rows is reported when the draft is loaded.
    records = RecordReader(layout, []).records(headings if in_table else None, rows)
    samples = _samples([r for r in records if not is_totals_row(r.id)], fields, in_table)
    text_is_label = bool(rows and not rows[0].id and roles.text in rest and TEXT_COLUMN in fields)
    return Labels(samples, id_column, in_table, ignored, text_is_label)


def _read(
    folder: Path, found: FolderContents, layout: Layout, index: DocumentIndex
) -> tuple[list[str], list[SourceRow], bool, set[str]]:
    """The headings, the rows, whether they are a table's, and the keys beside any envelope."""
    headings: dict[str, None] = {}
    rows: list[SourceRow] = []
    for name in found.labels.values():
        source = read_rows(
            folder / name, layout.fields, None, layout.encoding, lambda id: index.find(clean_id(id))
        )
        headings.update(dict.fromkeys(source.columns or ()))
        rows += (row if row.id else _without_long_text(row, layout.fields) for row in source.rows)
    in_table = bool(headings)
    envelopes = envelopes_of(layout)
    rows = rows if layout.fields else list(_without_bare_lists(rows))
    outer = {key for row in rows for key in row.cells}
    rows = [row._replace(cells=envelopes.unwrapped(row.cells)) for row in rows]
    inner = dict.fromkeys(heading for row in rows for heading in row.cells)
    # A row's envelope may be empty, and so not have been opened.
    filled = {key for row in rows for key in envelopes.opened if row.cells.get(key)}
    closed = {BARE_LIST, *envelopes.opened} - filled
    kept = [heading for heading in {**headings, **inner} if heading not in closed]
    return kept, rows, in_table, outer if envelopes.opened else set()


def _without_long_text(row: SourceRow, fields: Collection[str]) -> SourceRow:
    long = {
        heading: _LONG_TEXT
        for heading, cell in row.cells.items()
        if heading.lower() == TEXT_COLUMN and TEXT_COLUMN not in fields
        if isinstance(cell, tuple) or len(as_text(cell)) > SHORT_TEXT
    }
    return row._replace(cells={**row.cells, **long}) if long else row


def _without_bare_lists(rows: Sequence[SourceRow]) -> Iterator[SourceRow]:
    """Lists of one object are that object. If any has more, each is a document's line items."""
    lists = [row for row in rows if BARE_LIST in row.cells]
    several = [row for row in lists if [type(i) for i in row.cells[BARE_LIST]] not in ([], [dict])]
    for row in rows:
        if BARE_LIST in row.cells:
            items = row.cells[BARE_LIST]
            yield row._replace(cells={LIST_FIELD: items} if several else next(iter(items), {}))
        elif several and row.cells:
            raise InputError(
                f"{several[0].where}: is a list, but {row.where} is an object. Give all the labels "
                f'one shape, such as {{"{LIST_FIELD}": [...]}}.'
            )
        else:
            yield row


def _names_itself(row: SourceRow, key: str) -> bool:
    name = (row.id or "").rpartition("/")[2]
    return key not in row.cells or name in (text := as_text(row.cells[key]), Path(text).stem)


def _document_columns(
    headings: Sequence[str], rows: Sequence[SourceRow], roles: Roles, index: DocumentIndex
) -> tuple[str | None, set[str]]:
    """A column to name as "id_column", and the standard ones that do name the documents."""
    named = {
        heading: len(
            {id for row in rows if index.find(id := clean_id(as_text(row.cells.get(heading))))}
        )
        for heading in headings
    }
    standard = {heading for heading in (roles.id, roles.file) if heading}
    if any(named[heading] for heading in standard):
        # Beside `file`, an `id` is the user's own name for the document, but `Document` its kind.
        return None, {h for h in standard if named[h] or folded(h).endswith("id")}
    best = max(named, key=named.__getitem__, default="")
    if named.get(best, 0) > (len(rows) / 2 if standard else 0) and not (standard and roles.text):
        return best, set()
    return None, standard


def _names_of(row: SourceRow, naming: Sequence[str]) -> list[str]:
    """All that may name the row's document."""
    cells = (as_text(row.cells.get(key)) for key in naming)
    return [clean_id(name) for name in (row.id, *cells) if name]


def _are_labels(
    rows: Sequence[SourceRow], heading: str, naming: Sequence[str], index: DocumentIndex
) -> bool:
    """Whether a `text` column is short, beside files that hold something else."""
    texts = [as_text(row.cells.get(heading)) for row in rows]
    if not any(texts) or _LONG_TEXT in texts:
        return False
    differ = []
    for row, text in zip(rows[:_PROBED], texts):
        found = [one for name in _names_of(row, naming) for one in index.find(name)]
        if text and found:
            own = ""
            with contextlib.suppress(BenchError):
                own = found[0].text
            differ.append(own.split() != text.split())
    return 2 * sum(differ) > sum(map(bool, texts[:_PROBED]))


def _bookkeeping(
    heading: str, rows: Sequence[SourceRow], ids: Sequence[Sequence[str]], index: DocumentIndex
) -> str | None:
    """Why a column is no field, such as "a row number", or None if it may be one."""
    name = folded(heading)
    if _ABOUT_LABELS.fullmatch(name) or heading in ("$schema", "_meta", "_metadata"):
        return "about the labels themselves"
    cells = [(as_text(row.cells.get(heading)), own) for row, own in zip(rows, ids)]
    cells = [(text, own) for text, own in cells if text]
    texts = [text for text, _ in cells]
    counts = len(texts) > 1 and any(
        texts == [str(n + first) for n in range(len(texts))] for first in (0, 1)
    )
    are_digits = all(map(str.isdigit, texts))
    # A data frame that was filtered or shuffled keeps its row numbers, out of order.
    is_index = name in ("index", "rownumber", "rowno", "rownum") and len({*texts}) == len(texts) > 1
    if (are_digits and (is_index or _UNNAMED.fullmatch(name))) or (
        counts and _ROW_NUMBER.fullmatch(name)
    ):
        return "a row number"
    if name == "split" and texts and all(text.lower() in SPLITS for text in texts):
        return "the name of a split"

    def is_own_file(text: str, own: Sequence[str]) -> bool:
        # Without its extension, the name may be an invoice's number that the file is named after.
        stem, suffix = posixpath.splitext(posixpath.basename(clean_id(text).replace("\\", "/")))
        names = {*own, *(found.id for id in own for found in index.find(id))}
        names = {posixpath.basename(one) for one in names}
        if suffix.lower() in MEDIA_TYPES:
            return not names.isdisjoint([stem, stem + suffix])
        return bool(_FILE_WORD.search(name)) and stem + suffix in names

    if cells and all(is_own_file(text, own) for text, own in cells):
        return "the document's own file name"
    return None


def _field_names(headings: Sequence[str]) -> list[str]:
    """`Lines.Unit Price` belongs to `lines`, while `Inv. No.` and `P.O. Box` are whole names."""
    heads = {heading: split_heading(heading)[0] for heading in headings}
    # party_1_name and party_2_name may differ in role. Only a program counts from 0.
    flattened = {
        head for heading, head in heads.items() if heading[len(head) :][:3] in ("_0_", "/0/")
    }
    heads = {h: head if {*h} & {*".[/"} or head in flattened else h for h, head in heads.items()}
    sharing = Counter(folded(head) for heading, head in heads.items() if head != heading)
    names: dict[str, str] = {}
    for heading, head in heads.items():
        is_shared = head in flattened or (sharing[folded(head)] > 1 and len(head) > 1)
        is_part = is_shared or _DOTTED.fullmatch(heading)
        # pandas renames a repeated heading to total.1.
        name = field_name(head if is_part and head not in heads else heading)
        names.setdefault(folded(name), name)
    return list(names.values())


def _samples(
    records: Sequence[DocumentRow], fields: Collection[str], in_table: bool
) -> dict[str, list[Sample]]:
    # The objects that differ between adjacent rows of one document are line items.
    repeated = [
        (name, value != before.values.get(name))
        for before, record in zip(records, records[1:])
        if in_table and before.id == record.id
        for name, value in record.values.items()
        if value and isinstance(value, dict)
    ]
    itemised = {name for name, differs in repeated if differs} or {name for name, _ in repeated}
    samples: dict[str, list[Sample]] = {name: [] for name in fields}
    for record in records:
        for name, value in record.values.items():
            samples[name].append(Sample(record.id, [value] if name in itemised else value))
    return samples
