"""What each column of a row is for: the id, the document, a field or a group."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.fields.field import Field, field_paths
from extraction_bench.formats.tables import folded
from extraction_bench.tasks.folders import clean_id
from extraction_bench.tasks.labels.envelopes import BARE_LIST, Envelopes
from extraction_bench.tasks.labels.parts import FieldPath, assembled, find_parts
from extraction_bench.tasks.labels.rows import FILE_COLUMNS, ID_COLUMNS, TEXT_COLUMN, SourceRow

NO_GROUP = "(none)"  # the group of a row whose cell is empty
_TOTALS = re.compile(
    r"((grand|sub)[- ]?)?tota(l[es]?|al)( général)?:?|(gesamt|zwischen)?summe:?|gesamt:?|sum:?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """What a task says about the columns of its files."""

    fields: Collection[str] = ()
    id_column: str | None = None
    groups: Sequence[str] = ()
    ignore: Sequence[str] = ()
    sheet: str | None = None
    itemised: Collection[str] = ()  # lists of objects, to which a table may give a row per item
    encoding: str | None = None
    members: Collection[str] = ()  # the names of the fields inside others
    predictions: bool = False

    @property
    def headings(self) -> list[str]:
        return [*self.fields, *self.groups, *self.ignore, *filter(None, [self.id_column])]


class Roles(NamedTuple):
    """Each entry is a heading as the file writes it."""

    id: str | None
    file: str | None
    text: str | None
    fields: Mapping[str, str]  # by field name
    parts: Mapping[str, FieldPath]  # by heading, such as "address.city"
    groups: Mapping[str, str]
    unknown: Sequence[str]
    clashes: Sequence[tuple[str, str]]  # two headings that name the same thing


class DocumentRow(NamedTuple):
    where: str
    id: str
    values: dict[str, Any]  # raw, by field name; a field that the row does not give is missing
    text: Any = None
    file: str = ""
    groups: Mapping[str, str] = {}


def lists_of_objects(fields: Mapping[str, Field]) -> list[str]:
    return [name for name, field in fields.items() if field.many and field.fields]


def member_names(fields: Mapping[str, Field]) -> set[str]:
    return {name for _, field in field_paths(fields) for name in field.fields}


def is_totals_row(id: str) -> bool:
    """Whether an id that names no document is a spreadsheet's word for a sum."""
    return bool(_TOTALS.fullmatch(id))


def assign_roles(headings: Iterable[str], layout: Layout) -> Roles:
    """Headings match in any case and spacing. A field wins over a standard column's name."""
    headings = list(headings)
    by_fold: dict[str, list[str]] = {}
    for heading in headings:
        by_fold.setdefault(folded(heading), []).append(heading)
    exact = set(headings).intersection(layout.headings)
    taken = set(exact)
    clashes = []

    def take(name: str, shared: bool = False) -> str | None:
        found = [h for h in by_fold.get(folded(name), ()) if h not in exact]
        if name in exact:
            return name if shared else None
        found = [heading for heading in found if shared or heading not in taken]
        if len(found) > 1:
            clashes.append((found[0], found[1]))
        taken.update(found)
        return found[0] if found else None

    def first_of(names: Iterable[str]) -> str | None:
        return next(filter(None, map(take, names)), None)

    fields = {name: found for name in layout.fields if (found := take(name, shared=True))}
    groups = {name: found for name in layout.groups if (found := take(name, shared=True))}
    for name in layout.ignore:
        take(name)
    id = take(layout.id_column, shared=True) if layout.id_column else None
    id = id or fields.get("id") or groups.get("id") or first_of(ID_COLUMNS)
    file, text = first_of(FILE_COLUMNS), take(TEXT_COLUMN)
    rest = [heading for heading in headings if heading not in taken]
    parts = find_parts(rest, [name for name in layout.fields if name not in fields], layout.members)
    unknown = [heading for heading in headings if heading not in taken and heading not in parts]
    return Roles(id, file, text, fields, parts, groups, unknown, clashes)


def envelopes_of(layout: Layout) -> Envelopes:
    reserved = [*ID_COLUMNS, *FILE_COLUMNS, TEXT_COLUMN, *layout.headings]
    lists = list(layout.fields if len(layout.fields) == 1 else layout.itemised)
    only_list = lists[0] if len(lists) == 1 else None
    return Envelopes(layout.fields, reserved, only_list, layout.predictions)


class RecordReader:
    """Turns rows into records, and gathers what is wrong with them."""

    def __init__(self, layout: Layout, problems: list[str]) -> None:
        self._layout = layout
        self._problems = problems
        self._roles: dict[tuple[str, ...], Roles] = {}
        self._assigned = functools.cache(lambda headings: assign_roles(headings, layout))
        self._envelopes = envelopes_of(layout)
        self._above: tuple[str, Mapping[str, Any]] | None = None  # a table's last id and cells
        self.unknown: dict[str, str] = {}  # headings that have no role, with their first place
        self.around_fields: set[str] = set()  # those of them with the task's fields inside
        self.given: set[str] = set()  # fields that have a column or a key
        self.grouped: set[str] = set()  # likewise, groups

    def roles(self, headings: Iterable[str], where: str) -> Roles:
        key = tuple(headings)
        if key not in self._roles:
            roles = self._roles[key] = self._assigned(key)
            self.given.update(roles.fields, (name for name, _ in roles.parts.values()))
            self.grouped.update(roles.groups)
            for heading in roles.unknown:
                self.unknown.setdefault(heading, where)
            self._problems += [
                f"{where}: {first!r} and {second!r} name the same column. Delete or rename one."
                for first, second in roles.clashes
            ]
        return self._roles[key]

    def records(
        self, columns: Sequence[str] | None, rows: Iterable[SourceRow]
    ) -> Iterator[DocumentRow]:
        records = self._row_records(columns, rows)
        if not columns:
            return records
        parts = assign_roles(columns, self._layout).parts.values()
        lists = {part.field for part in parts}.intersection(self._layout.itemised)
        return _with_items_joined(records, lists) if lists else records

    def _row_records(
        self, columns: Sequence[str] | None, rows: Iterable[SourceRow]
    ) -> Iterator[DocumentRow]:
        self._above = None
        for row in rows:
            was_mixed = self._envelopes.mixed()
            cells = self._opened(row)
            if not was_mixed and (keys := self._envelopes.mixed()):
                self._problems.append(
                    f"{row.where}: has its values under {keys[1]!r}, but earlier rows under "
                    f"{keys[0]!r}. Give every row the same key, with null where it has no values."
                )
            if record := self._record(row, cells, self.roles(cells, row.where)):
                if columns and not is_totals_row(record.id):
                    self._above = record.id, cells
                yield record

    def _opened(self, row: SourceRow) -> Mapping[str, Any]:
        """The row's cells, out of any envelope or list."""
        cells = row.cells
        if BARE_LIST in cells:
            opened = self._envelopes.from_list(cells[BARE_LIST])
            if opened is None:
                self._problems.append(
                    f"{row.where}: is a list, and the task has no one field that takes it. Write "
                    '{"<field>": [...]}.'
                )
            return opened or {}
        roles = self._assigned(tuple(cells))
        for key in roles.unknown:
            items = _as_items(cells[key])
            if any(isinstance(item, dict) and self._envelopes.has_fields(item) for item in items):
                self.around_fields.add(key)
        return self._envelopes.unwrapped(cells) if roles.unknown or not roles.fields else cells

    def check_header(self, columns: Sequence[str], where: str) -> None:
        roles = self._assigned(tuple(columns))
        if roles.fields or roles.parts:  # otherwise a column may turn out to be an envelope
            self.roles(columns, where)
        if not roles.id and not roles.file:
            raise InputError(
                f"{where}: no column is named {self._layout.id_column or 'id'!r}; it has "
                f"{', '.join(map(repr, columns[:20]))}. Rename the column that says which document "
                'a row is about, or name it as "id_column" in task.json.'
            )

    def _record(self, row: SourceRow, cells: Mapping[str, Any], roles: Roles) -> DocumentRow | None:
        file = as_text(cells[roles.file]) if roles.file else ""
        id = row.id or (as_text(cells[roles.id]) if roles.id else "") or file
        if not id and not roles.text:
            id = next(filter(is_totals_row, map(as_text, cells.values())), "")
        if not id and self._above and _continues(cells, self._above[1], roles):
            id = self._above[0]
        if not id:
            self._problems.append(
                f"{row.where}: has no {self._layout.id_column or 'id'!r} to say which document it "
                "is about. Give it one, as text or a whole number, or delete the row."
            )
            return None
        values = {name: cells[heading] for name, heading in roles.fields.items()}
        for name in dict.fromkeys(part.field for part in roles.parts.values()):
            own = (
                (p.steps, cells[heading]) for heading, p in roles.parts.items() if p.field == name
            )
            values[name] = assembled(own)
        groups = {
            name: as_text(cells[heading]) or NO_GROUP for name, heading in roles.groups.items()
        }
        text = cells[roles.text] if roles.text else None
        return DocumentRow(row.where, clean_id(id), values, text, file, groups)


def _continues(cells: Mapping[str, Any], above: Mapping[str, Any], roles: Roles) -> bool:
    """Whether a row with no id is a further line item. Figures alone may be their sum."""

    def has_words(row: Mapping[str, Any]) -> bool:
        return any(c.isalpha() for heading in roles.parts for c in as_text(row.get(heading)))

    of_document = filter(None, [*roles.fields.values(), *roles.groups.values(), roles.text])
    filled = {heading for heading, cell in cells.items() if cell != ""}
    only_parts = filled.isdisjoint(of_document) and not filled.isdisjoint(roles.parts)
    return only_parts and (has_words(cells) or not has_words(above))


def _as_items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _with_items_joined(
    records: Iterable[DocumentRow], lists: Collection[str]
) -> Iterator[DocumentRow]:
    """Rows of one id become one record, where their other cells are repeated or left blank."""
    for _, same_id in itertools.groupby(records, key=lambda record: record.id):
        first, *later = same_id
        for name in lists:
            first.values[name] = _as_items(first.values[name])
        apart = []
        for record in later:
            own = {name: cell for name, cell in record.values.items() if name not in lists}
            if all(cell in ("", {}, first.values[name]) for name, cell in own.items()):
                for name in lists:
                    first.values[name] += _as_items(record.values[name])
            else:
                apart.append(record)  # to be refused as a duplicate
        yield from (first, *apart)


def as_text(value: Any) -> str:
    """A cell that should hold a name. A list, an object or null gives ""."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal) and value.is_finite():
        return str(value).removesuffix(".0")  # pandas writes whole numbers so
    return str(value) if isinstance(value, int) else ""
