"""Answers that were made elsewhere, in any of the formats that labels come in."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from extraction_bench.errors import did_you_mean, gathering, option, raise_problems, some_of
from extraction_bench.fields.confidence import confidence_of, confidences, with_confidences
from extraction_bench.fields.field import AmbiguousError, Claim, Field, UnreadableError, Verbatim
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.encodings import guess_notices
from extraction_bench.tasks.folders import MOST_HINTS, DocumentIndex, clean_id
from extraction_bench.tasks.labels.columns import read_columns
from extraction_bench.tasks.labels.records import (
    DocumentRow,
    Layout,
    RecordReader,
    is_totals_row,
    lists_of_objects,
    member_names,
)
from extraction_bench.tasks.labels.rows import SourceRow, read_rows
from extraction_bench.tasks.task import Predictions, Task


def read_predictions(
    path: Path, task: Task, other_splits: Callable[[], Collection[str]] = tuple
) -> Predictions:
    """Every field of each document that has a row. Unreadable values are passed on as given.

    `other_splits` gives their ids, and is called only if a row's id is unknown.
    """
    problems: list[str] = []
    notices: list[str] = []
    layout = Layout(
        task.fields,
        task.id_column,
        itemised=lists_of_objects(task.fields),
        members=member_names(task.fields),
        predictions=True,
    )
    index = DocumentIndex([*_known_by_id(task.left_out), *task.documents])
    elsewhere = functools.cache(lambda: DocumentIndex(_known_by_id(other_splits())))
    rows = read_rows(
        path,
        layout.headings,
        is_document=lambda id: index.find(clean_id(id)) or elsewhere().find(clean_id(id)),
    )
    reader = RecordReader(layout, problems)
    if rows.columns:
        reader.check_header(rows.columns, str(path))
    records: dict[str, DocumentRow] = {}
    sure: dict[str, dict[str, Decimal]] = {}
    with gathering(problems):
        given = reader.records(rows.columns, _noting_confidences(rows.rows, task, sure))
        records = _by_document(given, task, index, elsewhere, problems, notices)
    absent = [name for name, f in task.fields.items() if f.scored and name not in reader.given]
    others = [name for name in reader.unknown if confidence_of(name, task.fields) is None]
    unknown = [f"{name!r}{_nearest(name, absent)}" for name in others]
    if unknown and not reader.given:
        problems.append(
            f"{path}: names no field of the task. It has {some_of(unknown)}; the fields are "
            f"{some_of(task.fields)}. Rename its columns."
        )
    raise_problems(problems)
    if unknown:
        notices.append(f"Ignored, being no field of the task: {some_of(unknown)}.")
    if absent and records:
        notices.append(f"No row has {some_of(absent)}, which is scored as empty.")
    answers = _answers(records, task, notices)
    for id, record in records.items():
        if record.where in sure:
            answers[id] = with_confidences(answers[id], sure[record.where], task.fields)
    return Predictions(answers, (*guess_notices(path), *(f"{path}: {one}" for one in notices)))


def _noting_confidences(
    rows: Iterable[SourceRow], task: Task, by_place: dict[str, dict[str, Decimal]]
) -> Iterator[SourceRow]:
    for row in rows:
        inner = row.cells.get("answer") if "answer" not in task.fields else None
        cells = {**row.cells, **inner} if isinstance(inner, dict) else row.cells
        if found := confidences(cells, task.fields):
            by_place[row.where] = found
        yield row


def _nearest(heading: str, fields: Iterable[str]) -> str:
    suggestion = did_you_mean(heading, fields).strip()
    return f" ({suggestion})" if suggestion else ""


def _known_by_id(ids: Iterable[str]) -> list[Document]:
    nothing = TextSpool().add("")
    return [Document(id, nothing) for id in ids]


def _ids_by_file_name(documents: Iterable[Document]) -> dict[str, list[str]]:
    """Labels with both `id` and `file` give a document two names, and answers may use either."""
    ids: dict[str, list[str]] = {}
    for document in documents:
        if path := document.content.path:
            for name in {path.name, path.stem}:
                ids.setdefault(clean_id(name), []).append(document.id)
    return ids


def _by_document(
    records: Iterable[DocumentRow],
    task: Task,
    index: DocumentIndex,
    elsewhere: Callable[[], DocumentIndex],
    problems: list[str],
    notices: list[str],
) -> dict[str, DocumentRow]:
    scored = {document.id for document in task.documents}
    by_file = functools.cache(lambda: _ids_by_file_name(task.documents))
    kept: dict[str, DocumentRow] = {}
    ignored = []
    for record in records:
        found = index.find(record.id)
        if not found and not elsewhere().find(record.id):
            found = [index.find(one)[0] for one in by_file().get(record.id, ())]
        if len(found) > 1:
            problems.append(
                f"{record.where}: {record.id!r} could be {some_of([d.id for d in found])}. "
                "Write one of those."
            )
        elif not found and (
            is_totals_row(record.id) or (task.whole and elsewhere().find(record.id))
        ):
            ignored.append(record.id)
        elif not found:
            if task.whole:
                hint = index.hint(record.id) if len(problems) < MOST_HINTS else ""
                problems.append(
                    f"{record.where}: unknown id: split {task.split!r} of {task.name} has no "
                    f"document {record.id!r}.{hint} Correct or delete the row, or check "
                    f"{option('split')}."
                )
        elif found[0].id not in scored:
            ignored.append(record.id)
        elif found[0].id in kept:
            problems.append(
                f"{record.where}: duplicate id: {found[0].id!r} already has a prediction at "
                f"{kept[found[0].id].where}. Each document is scored once; delete one of the two."
            )
        else:
            kept[found[0].id] = record._replace(text=None)
    if ignored:
        notices.append(
            f"Ignored, having no label in this split or no document: {some_of(ignored)}."
        )
    return kept


def _answers(
    records: Mapping[str, DocumentRow], task: Task, notices: list[str]
) -> dict[str, dict[str, Any]]:
    answers: dict[str, dict[str, Any]] = {id: {} for id in records}
    raws = {name: [record.values.get(name) for record in records.values()] for name in task.fields}
    for name, column in read_columns(task.fields, raws):
        notices += column.notices
        unclear = [error for error in column.readings if isinstance(error, AmbiguousError)]
        if unclear:
            notices.append(
                f"{name}: values with two readings are dropped ({len(unclear):,}): {unclear[0]}. "
                "Set it on the field in task.json; the labels' spelling settles only the labels."
            )
        if column.unknown_keys:
            notices.append(f"Ignored, being no field of the task: {some_of(column.unknown_keys)}.")
        for answer, raw, reading in zip(answers.values(), raws[name], column.readings):
            if isinstance(reading, UnreadableError):
                answer[name] = _partly_restated(column.field, raw)
            else:
                answer[name] = column.field.restate(reading)
    return answers


def _partly_restated(field: Field, raw: Any) -> Any:
    """The readable parts under their column's options, and the others as they were given."""
    if field.many or field.fields:
        with contextlib.suppress(UnreadableError):
            return field.restate(field.read(raw, lambda _, part, error: (Claim(Verbatim(part)),)))
    return raw
