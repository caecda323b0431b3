"""The layout of an output file: a row for each document, and a sheet for each list of items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench.fields.field import Claims, Field
from extraction_bench.files import safe_name
from extraction_bench.formats.tables import folded
from extraction_bench.tasks.task import Cells

_LONGEST_SHEET_NAME = 31
DOCUMENTS = "documents"


class SheetColumn(NamedTuple):
    names: tuple[str, ...]  # from the row down to the field
    field: Field

    @property
    def heading(self) -> str:
        return ".".join(self.names)

    def claims(self, cells: Cells) -> Claims:
        for name in self.names[:-1]:
            cells = cells[name][0].value if cells.get(name) else {}
        return cells.get(self.names[-1], ())


class Sheet(NamedTuple):
    name: str
    items: SheetColumn | None  # the list whose items are its rows; None if its rows are documents
    columns: Sequence[SheetColumn]

    def own(self, heading: str) -> str:
        """The heading of a column that we add, with a suffix if a field has the same name."""
        taken = {folded(column.heading) for column in self.columns}
        return f"{heading} (extract)" if folded(heading) in taken else heading

    @property
    def headings(self) -> list[str]:
        before = ["id", "item"] if self.items else ["id"]
        after = ["review"] if self.items else ["review", "spot_check", "checked"]
        fields = [column.heading for column in self.columns]
        return [*map(self.own, before), *fields, *map(self.own, after)]

    def file(self, to: Path) -> Path:
        """Where it is kept. A workbook holds all the sheets."""
        if self.items is None or to.suffix.lower() != ".csv":
            return to
        return to.with_name(f"{to.stem}-{self.name}{to.suffix}")


def sheets_of(fields: Mapping[str, Field]) -> list[Sheet]:
    columns = list(_columns(fields, ()))
    sheets = [Sheet(DOCUMENTS, None, [column for column in columns if not column.field.fields])]
    for column in columns:
        if column.field.fields:
            name = safe_name(column.heading.lower()).partition("~")[0][: _LONGEST_SHEET_NAME - 3]
            if not name or name in (sheet.name for sheet in sheets):
                name = f"{name or 'items'}-{len(sheets)}"
            sheets.append(Sheet(name, column, list(_columns(column.field.fields, ()))))
    return sheets


def _columns(fields: Mapping[str, Field], above: tuple[str, ...]) -> Iterator[SheetColumn]:
    for name, field in fields.items():
        if field.fields and not field.many:
            yield from _columns(field.fields, (*above, name))
        else:
            yield SheetColumn((*above, name), field)
