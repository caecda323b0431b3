"""The sheet that models draft and a person checks: a row per cell. Only checked rows count."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from extraction_bench.errors import did_you_mean
from extraction_bench.tasks.folders import clean_id, some_of
from extraction_bench.tasks.records import Record, as_text
from extraction_bench.tasks.rows import SourceRow
from extraction_bench.tasks.tables import folded

SHEET_COLUMNS = ("id", "field", "value", "checked", "status", "answers", "passage", "drafted_by")
NAME_SEPARATOR = "; "  # between the models in `drafted_by`

_REQUIRED = SHEET_COLUMNS[:4]
_CHECKED = frozenset({"yes", "y", "x", "true", "1", "✓", "✔"})
_UNCHECKED = frozenset({"", "no", "n", "false", "0"})


class CheckedCells(NamedTuple):
    records: Sequence[Record]  # one per checked cell
    drafted_by: tuple[str, ...]
    notices: Sequence[str]


def is_label_sheet(columns: Sequence[str] | None) -> bool:
    return set(_REQUIRED) <= {folded(column) for column in columns or ()}


def checked_cells(
    rows: Iterable[SourceRow], fields: Collection[str], problems: list[str]
) -> CheckedCells:
    names = {folded(name): name for name in fields}
    records, unclear = [], []
    models: dict[str, None] = {}
    total = 0
    for row in rows:
        total += 1
        cells = {folded(heading): cell for heading, cell in row.cells.items()}
        mark, id, given = (as_text(cells[name]) for name in ("checked", "id", "field"))
        field = given if given in fields else names.get(folded(given))
        if mark.lower() not in _CHECKED:
            if mark.lower() not in _UNCHECKED:
                unclear.append(f"{mark[:20]!r} ({row.where})")
        elif not id:
            problems.append(f"{row.where}: is checked but has no id. Restore it.")
        elif field is None:
            problems.append(
                f"{row.where}: {given!r} is no field of the task.{did_you_mean(given, fields)} "
                "Correct it, or clear the row's `checked`."
            )
        else:
            records.append(Record(row.where, clean_id(id), {field: cells["value"]}))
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
    return CheckedCells(records, tuple(models), notices)
