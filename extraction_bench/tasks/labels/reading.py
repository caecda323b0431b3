"""A split's labels and the documents that they are about, with every problem found at once."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench.errors import (
    BenchError,
    InputError,
    Settled,
    did_you_mean,
    gathering,
    some_of,
)
from extraction_bench.fields.field import (
    AmbiguousError,
    Claims,
    Field,
    UnreadableError,
    field_paths,
)
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.folders import MOST_HINTS
from extraction_bench.tasks.labels.columns import read_columns
from extraction_bench.tasks.labels.label_sheet import (
    checked_cells,
    is_label_sheet,
    require_sheet_columns,
    respelt_answer,
)
from extraction_bench.tasks.labels.records import (
    DocumentRow,
    Layout,
    RecordReader,
    as_text,
    is_totals_row,
)
from extraction_bench.tasks.labels.resaved import DAY_NUMBER, IdReader
from extraction_bench.tasks.labels.rows import Rows, read_rows
from extraction_bench.tasks.labels.sources import DocumentSources, MissingDocumentError
from extraction_bench.tasks.task import Cells

SKIP_OPTION = "skip_labels_without_documents"

_SETTINGS = {"date_order": '"dmy" or "mdy"', "decimal": '"." or ","'}


class Split(NamedTuple):
    documents: Sequence[Document]
    labels: Mapping[str, Cells] = {}
    notices: Sequence[str] = ()
    left_out: Sequence[str] = ()
    drafted_by: tuple[str, ...] = ()
    with_unlabelled: Sequence[Document] = ()  # empty if every document has a label in some split


class LabelReader:
    """Reads one labels file. What is wrong is added to `problems`, and reading goes on."""

    def __init__(
        self,
        fields: Mapping[str, Field],
        layout: Layout,
        sources: DocumentSources,
        skip_missing: bool,
        problems: list[str],
    ) -> None:
        self._fields = fields
        self._layout = layout
        self._sources = sources
        self._skip_missing = skip_missing
        self._problems = problems
        self._notices: list[str] = []
        self._documents: dict[str, Document] = {}
        self._records: list[DocumentRow] = []  # with their documents' ids, and without their text
        self._missing: dict[str, MissingDocumentError] = {}
        self._offered: Mapping[str, Sequence[str]] = {}
        self._other_splits: Sequence[Path] = ()

    def read(
        self, path: Path, other_splits: Sequence[Path] = (), further: Sequence[Path] = ()
    ) -> Split:
        """`further` files add documents to the split, a row each."""
        self._other_splits = other_splits
        rows = self._rows(path)
        if is_label_sheet(rows.columns, self._layout.fields):
            return self._read_sheet(path, rows, further)
        reader = RecordReader(self._layout, self._problems)
        if rows.columns:
            reader.check_header(rows.columns, str(path))
        with gathering(self._problems):
            self._attach(reader.records(rows.columns, rows.rows), whole_rows=True)
        if self._records or self._missing:
            self._check_columns(path, reader, is_table=bool(rows.columns))
        self._attach_further(further)
        split = self._split(path)
        if self._records and not reader.given:
            notice = f"{path} has no column for any field, so the task has no labels."
            return split._replace(labels={}, notices=[notice])
        return split

    def _rows(self, path: Path) -> Rows:
        layout = self._layout
        if layout.encoding:  # it does not apply to a label sheet, which we write as UTF-8
            with contextlib.suppress(InputError):
                rows = read_rows(path, layout.headings, layout.sheet)
                if is_label_sheet(rows.columns, layout.fields):
                    return rows
        is_document = self._sources.is_listed
        return read_rows(path, layout.headings, layout.sheet, layout.encoding, is_document)

    def _attach_further(self, paths: Sequence[Path]) -> None:
        for path in paths:
            rows, reader = self._rows(path), RecordReader(self._layout, self._problems)
            known = set(self._documents)
            records = list(reader.records(rows.columns, rows.rows))
            self._problems += [
                f"{record.where}: duplicate id: an earlier labels file has {record.id!r} too. Keep "
                "one row, or give this one another id."
                for record in records
                if record.id in known
            ]
            self._attach(records, whole_rows=True)
            reader.grouped.update(self._layout.groups)  # which such a file may lack
            self._check_columns(path, reader, is_table=bool(rows.columns))

    def _read_sheet(self, path: Path, rows: Rows, further: Sequence[Path]) -> Split:
        require_sheet_columns(rows.columns, path)
        checked = checked_cells(rows.rows, self._layout.fields, self._problems)
        self._offered = checked.offered
        self._notices += checked.notices
        self._attach(self._with_zeros_restored(checked.records), whole_rows=False)
        self._attach_further(further)
        split = self._split(path)
        if not split.labels:
            return split
        asked: dict[str, set[str]] = {id: set() for id in self._documents}
        for record in self._records:
            asked[record.id].update(record.values)
        scored = {name for name, field in self._fields.items() if field.scored}
        # The sheet lists disputed cells first, so restore the order of the documents.
        documents = [
            document
            if scored <= asked[document.id]
            else document._replace(requested=frozenset(asked[document.id]))
            for document in self._in_listed_order(split.documents)
        ]
        return split._replace(documents=documents, drafted_by=checked.drafted_by)

    def _with_zeros_restored(self, records: Sequence[DocumentRow]) -> Iterator[DocumentRow]:
        """We wrote the sheet's ids, so a 7 in it can only have been the 007 among the documents."""
        known = [document.id for document in self._sources.listing.documents]
        ids = IdReader(known, [record.id for record in records])
        for record in records:
            found = ids.readings(record.id)
            if len(found) > 1:
                self._problems.append(
                    f"{record.where}: {record.id!r} could be {some_of(found)}, as a spreadsheet "
                    "drops zeros. Write # before the right one."
                )
            else:
                yield record._replace(id=found[0]) if found else record

    def _attach(self, records: Iterable[DocumentRow], whole_rows: bool) -> None:
        first_places: dict[tuple[str, ...], str] = {}
        for record in records:
            try:
                document = self._sources.document(record)
            except MissingDocumentError as error:
                if is_totals_row(record.id):
                    self._notices.append(Settled(f"{record.where}: is left out as a totals row."))
                    continue
                self._missing.setdefault(record.id, error.with_traceback(None))
                if not self._skip_missing:
                    self._records.append(record)
                continue
            except InputError as error:
                self._problems.append(str(error))
                continue
            key = (document.id,) if whole_rows else (document.id, *record.values)
            if key in first_places:
                self._problems.append(
                    f"{record.where}: duplicate id: {document.id!r} already has a label "
                    f"at {first_places[key]}. Keep one row. A list goes in one cell of a `many` "
                    "field; line items may have adjacent rows, in columns named like lines.amount."
                )
            first_places.setdefault(key, record.where)
            if record.groups:
                document = document._replace(groups=record.groups)
            self._documents.setdefault(document.id, document)
            self._records.append(DocumentRow(record.where, document.id, record.values))

    def _check_columns(self, path: Path, reader: RecordReader, is_table: bool) -> None:
        absent = [name for name in self._layout.fields if name not in reader.given]
        for heading, where in reader.unknown.items():
            if heading in reader.around_fields:
                self._problems.append(
                    f"{where}: {heading!r} is no field of the task, but has some inside it. If a "
                    "document has one value of each, move them to the top level in each such file "
                    f"or row. If not, move them under a field {heading!r} in task.json, with "
                    '"type": "object" and "many": true.'
                )
                continue
            self._problems.append(
                f"{where}: {heading!r} is no field of the task."
                f"{did_you_mean(heading, absent or self._layout.fields)} Rename it, add it to "
                '"fields", or list it under "ignore" in task.json.'
            )
        if not reader.given:
            return
        self._problems += [
            f'{path}: has no column {name!r}, which "groups", "cluster" or "inputs" names.'
            for name in self._layout.groups
            if name not in reader.grouped
        ]
        absent = [name for name in absent if name not in self._fields or self._fields[name].scored]
        if is_table:
            self._problems += [
                f"{path}: has no column for the field {name!r}. Add one (an empty cell means "
                "that the document has no value), or delete the field from task.json."
                for name in absent
            ]
        elif absent:
            self._notices.append(
                f"No label in {path} has {some_of(absent)}, so any answer there counts as invented."
            )

    def _split(self, path: Path) -> Split:
        labels = self._labels(path)
        self._report_missing()
        if not self._documents:
            if not self._missing:
                self._notices.append(f"{path} holds no labels yet, so accuracy is not measured.")
            documents = () if self._missing else self._sources.listing.documents
            return Split(documents, notices=self._notices)
        unused = self._sources.unused()
        unlabelled = [document.id for document in unused]
        elsewhere = self._in_other_splits() if unlabelled else ()
        if nowhere := [id for id in unlabelled if id not in elsewhere]:
            self._notices.append(
                Settled(
                    f"Documents without labels are left out ({len(nowhere):,}): {some_of(nowhere)}."
                )
            )
        if blank := self._sources.blank:
            self._notices.append(f"Rows with no text are scored as unanswered: {some_of(blank)}.")
        if shadowed := self._sources.shadowed:
            self._notices.append(
                f"The `text` of {some_of(shadowed, 3)} is sent in place of the file of that name. "
                'If it is a label, add it to "fields" or "ignore" in task.json.'
            )
        left_out = [*unlabelled, *self._missing]
        split = Split(list(self._documents.values()), labels, self._notices, left_out)
        if not nowhere:
            return split
        new = [document for document in unused if document.id not in elsewhere]
        return split._replace(with_unlabelled=self._in_listed_order([*split.documents, *new]))

    def _in_listed_order(self, documents: Iterable[Document]) -> list[Document]:
        order = {id(d.content): n for n, d in enumerate(self._sources.listing.documents)}
        return sorted(documents, key=lambda document: order.get(id(document.content), 0))

    def _in_other_splits(self) -> set[str]:
        """What is wrong with another split's labels is reported when that split is loaded."""
        ids: set[str] = set()
        for path in self._other_splits:
            with contextlib.suppress(BenchError):
                rows = self._rows(path)
                for record in RecordReader(self._layout, []).records(*rows):
                    ids.update(self._sources.listed_ids(record))
        return ids

    def _labels(self, path: Path) -> dict[str, dict[str, Claims]]:
        blank: dict[str, Claims] = dict.fromkeys(self._fields, ())
        labels = {record.id: blank.copy() for record in self._records}
        records = self._records
        raws = {name: [record.values.get(name) for record in records] for name in self._fields}
        for name, column in read_columns(self._fields, raws):
            proven = column.field != self._fields[name]  # the column has set an option
            self._notices += [
                (Settled if proven else type(notice))(f"{path}: {notice}")
                for notice in column.notices
            ]
            for key, position in column.unknown_keys.items():
                if key in self._layout.ignore:
                    continue
                nearest = did_you_mean(key, dict(field_paths(column.field.fields, f"{name}.")))
                self._problems.append(
                    f"{records[position].where}: {key!r} is no field of the task.{nearest} "
                    'Rename it, add it to "fields", or list it under "ignore" in task.json.'
                )
            for record, reading in zip(records, column.readings):
                if isinstance(reading, UnreadableError):
                    self._problems.append(_unreadable(record, name, reading, column.field.is_date))
                elif reading:
                    labels[record.id][name] = reading
                    if record.where in self._offered:
                        self._check_spelling(record, name, reading)
        return labels

    def _check_spelling(self, record: DocumentRow, name: str, label: Claims) -> None:
        cell = record.values[name]
        if answer := respelt_answer(self._fields[name], self._offered[record.where], cell, label):
            self._problems.append(
                f"{record.where}: {name!r} of {record.id!r} is {str(cell)!r}, which a spreadsheet "
                f"may have made of the answer {answer!r}. Format the column as text and write the "
                "value again or, if it is right as it stands, clear the row's `answers`."
            )

    def _report_missing(self) -> None:
        if not self._missing:
            return
        if self._skip_missing and self._documents:
            self._notices.append(
                Settled(
                    f"Labels without documents are skipped ({len(self._missing):,}): "
                    f"{some_of(self._missing)}."
                )
            )
            return
        fix = (
            f'Add the document, delete the label, or set "{SKIP_OPTION}": true in task.json.'
            if self._documents
            else 'Set "documents" in task.json to their folder, or add a `file` or `text` column.'
        )
        self._problems += [
            f"{self._sources.explain(error, with_hint=count < MOST_HINTS)} {fix}"
            for count, error in enumerate(self._missing.values())
        ]


def _unreadable(record: DocumentRow, name: str, error: UnreadableError, is_date: bool) -> str:
    fix = 'Correct it, change the field\'s type, or list the word under "absent" in task.json.'
    if is_date and DAY_NUMBER.fullmatch(as_text(record.values[name])):
        fix = "If it is a spreadsheet's day number, format the column as dates and save it again."
    elif isinstance(error, AmbiguousError):
        choices = _SETTINGS.get(error.option)
        fix = (
            f'Set "{error.option}"{f" to {choices}" if choices else ""} on the field in task.json.'
        )
    return f"{record.where}: column {name!r} of {record.id!r}: {error}. {fix}"
