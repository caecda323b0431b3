"""The sheet that models draft and a person checks: a row per cell. Only checked rows count."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, did_you_mean, some_of
from extraction_bench.fields.field import Claims, Field, UnreadableError
from extraction_bench.formats.tables import folded
from extraction_bench.tasks.folders import clean_id
from extraction_bench.tasks.labels.records import DocumentRow, as_text
from extraction_bench.tasks.labels.resaved import may_be_mangled
from extraction_bench.tasks.labels.rows import SourceRow

SHEET_COLUMNS = ("id", "field", "value", "checked", "status", "answers", "passage", "drafted_by")
NAME_SEPARATOR = "; "  # between the models in `drafted_by`

_REQUIRED = SHEET_COLUMNS[:4]
_CHECKED = frozenset({"yes", "y", "x", "true", "1", "✓", "✔"})
_UNCHECKED = frozenset({"", "no", "n", "false", "0"})


class CheckedCells(NamedTuple):
    records: Sequence[DocumentRow]  # one per checked cell
    drafted_by: tuple[str, ...]
    notices: Sequence[str]
    offered: Mapping[str, Sequence[str]]  # the models' answers, by a checked row's place


def is_checked(cell: Any) -> bool:
    return as_text(cell).lower() in _CHECKED


def is_unclear(cell: Any) -> bool:
    return as_text(cell).lower() not in _CHECKED | _UNCHECKED


def is_label_sheet(columns: Sequence[str] | None, fields: Collection[str]) -> bool:
    """A sheet that has lost a column is one too, unless a column is a field of the task."""
    given, own = set(map(folded, columns or ())), set(map(folded, fields))
    if given.issuperset(_REQUIRED):
        return not own.issuperset(_REQUIRED[1:])
    return len(given.intersection(map(folded, SHEET_COLUMNS[1:]))) > 1 and given.isdisjoint(own)


def require_sheet_columns(columns: Sequence[str] | None, path: Path) -> None:
    given = set(map(folded, columns or ()))
    if lost := [repr(name) for name in _REQUIRED if name not in given]:
        raise InputError(
            f"{path}: looks like a sheet that `label` drafted, but has no column "
            f"{' or '.join(lost)}. Restore it: such a sheet needs {', '.join(_REQUIRED)}."
        )


def respelt_answer(field: Field, answers: Sequence[str], cell: Any, label: Claims) -> str | None:
    """The answer that a spreadsheet may have turned into this cell, which now reads otherwise."""
    for answer in answers:
        with contextlib.suppress(UnreadableError):
            if field.key(field.read(answer)) == field.key(label):
                return None
    return next((answer for answer in answers if may_be_mangled(field, answer, cell)), None)


def checked_cells(
    rows: Iterable[SourceRow], fields: Collection[str], problems: list[str]
) -> CheckedCells:
    names = {folded(name): name for name in fields}
    offered = {}
    records, unclear = [], []
    models: dict[str, None] = {}
    total = 0
    for row in rows:
        total += 1
        cells = {folded(heading): cell for heading, cell in row.cells.items()}
        mark, id, given = (as_text(cells[name]) for name in ("checked", "id", "field"))
        field = given if given in fields else names.get(folded(given))
        if not is_checked(mark):
            if is_unclear(mark):
                unclear.append(f"{mark[:20]!r} ({row.where})")
        elif not id:
            problems.append(f"{row.where}: is checked but has no id. Restore it.")
        elif field is None:
            problems.append(
                f"{row.where}: {given!r} is no field of the task.{did_you_mean(given, fields)} "
                "Correct it, or clear the row's `checked`."
            )
        else:
            records.append(DocumentRow(row.where, clean_id(id), {field: cells["value"]}))
            lines = as_text(cells.get("answers")).splitlines()
            offered[row.where] = [line.partition(": ")[2].strip() for line in lines]
            drafters = as_text(cells.get(folded("drafted_by"))).split(NAME_SEPARATOR.strip())
            models.update(dict.fromkeys(filter(None, map(str.strip, drafters))))
    notices = []
    if len(records) < total:
        notices.append(
            f"{len(records):,} of the sheet's {total:,} rows are checked, and only those are "
            "labels. Write yes under `checked` once a row is right."
        )
    if unclear:
        notices.append(f"Not taken for checked: {some_of(unclear, 3)}. Write yes or x.")
    return CheckedCells(records, tuple(models), notices, offered)
