"""A person's decisions about labels, laid over a task. The label file is never edited."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, did_you_mean, option, raise_problems, some_of
from extraction_bench.fields.field import Claims, Field, UnreadableError, field_paths
from extraction_bench.formats.tables import folded, read_table
from extraction_bench.judge.verdicts import overruled
from extraction_bench.review.leaves import FieldPart, find_part, without_empty_items
from extraction_bench.tasks.labels.columns import read_columns
from extraction_bench.tasks.labels.records import as_text
from extraction_bench.tasks.labels.resaved import IdReader, at_risk, may_be_resaved, reads_as
from extraction_bench.tasks.task import Cells, Task

COLUMNS = (
    "id",
    "field",
    "label",  # the label that was judged, or NO_LABEL; blank skips the check that it is unchanged
    "new_value",
    "decision",
    "note",
    "category",
    "models",  # see `offer`
    "passage",
)
REQUIRED = ("id", "field", "new_value", "decision")
ACCEPT, KEEP, BOTH = DECISIONS = ("accept", "keep", "both")
NO_LABEL = "(empty)"

_OFFER = re.compile(r"\d+ of \d+ answered:\s*(.*)", re.DOTALL)


class Corrections(NamedTuple):
    task: Task  # with the decisions applied
    decisions: Mapping[str, int]  # how many of each of DECISIONS are about the task's documents
    notices: Sequence[str]
    changed: Collection[str]  # the ids of documents whose score may differ
    rows: Sequence[Mapping[str, str]]  # those with a decision or a note, by column
    path: Path


class SheetRow(NamedTuple):
    where: str
    cells: Mapping[str, Any]  # by each of COLUMNS, with "" for one that the file lacks

    def text(self, column: str) -> str:
        return as_text(self.cells[column])

    @property
    def offered(self) -> str | None:
        found = _OFFER.fullmatch(self.text("models"))
        return found[1] if found else None


def offer(votes: int, voters: int, answer: str) -> str:
    """The `models` cell. Inside a sentence, a value is safe from a spreadsheet's respelling."""
    return f"{votes} of {voters} answered: {answer}".rstrip()


def read_sheet(path: Path, columns: Sequence[str], required: Sequence[str]) -> list[SheetRow]:
    """The rows of a sheet of ours, however a spreadsheet has saved it."""
    table = read_table(path, columns)
    headings = {folded(heading): heading for heading in table.columns}
    raise_problems(
        [
            f"{path}: has no column {name!r}.{did_you_mean(name, table.columns)} Its header "
            f"needs {', '.join(required)}."
            for name in required
            if folded(name) not in headings
        ]
    )
    named = {name: headings.get(folded(name), "") for name in columns}
    return [
        SheetRow(f"{path}:{row.number}", {n: row.cells.get(h, "") for n, h in named.items()})
        for row in table.rows
    ]


def read_corrections(path: Path, task: Task) -> Corrections:
    """Apply a corrections file. Rows about documents outside the task's selection are left out."""
    if not task.labels or task.references:
        raise InputError(
            f"{option('corrections', path)}: {task.name} has no labels of fields to correct. "
            "Leave it out; `bench.py label` drafts labels for a task that has none."
        )
    return apply_rows(read_sheet(path, COLUMNS, REQUIRED), task, path)


def apply_rows(rows: Sequence[SheetRow], task: Task, path: Path) -> Corrections:
    reader = _CorrectionReader(task, rows)
    for row in rows:
        try:
            reader.read(row)
        except InputError as error:
            reader.problems.append(f"{row.where}: {error}")
    values = reader.new_values()
    raise_problems(reader.problems)
    counts = Counter(decision.kind for decision in reader.decisions.values())
    notices = [f"{path}: {text} {some_of(rows, 5)}." for text, rows in reader.remarks.items()]
    if not counts:
        notices.append(f"{path} decides nothing here. Write accept, keep or both under `decision`.")
    corrected = _corrected(task, reader.decisions, values)
    heard = overruled(corrected, reader.kept())
    return Corrections(
        heard,
        {kind: counts[kind] for kind in DECISIONS},
        notices,
        {doc_id for doc_id, _ in values} if heard is corrected else set(task.labels),
        reader.restated(rows, values),
        path,
    )


_Key = tuple[str, str]  # a document's id and a part's path


class _Decision(NamedTuple):
    kind: str
    row: SheetRow
    part: FieldPart


class _CorrectionReader:
    def __init__(self, task: Task, rows: Sequence[SheetRow]) -> None:
        self._task = task
        self._ids = IdReader([*task.labels, *task.left_out], [row.text("id") for row in rows])
        self._selected = {document.id for document in task.documents}
        self._changed: dict[_Key, list[_Decision]] = {}  # by cell
        self.decisions: dict[_Key, _Decision] = {}
        self.problems: list[str] = []
        self.remarks: dict[str, list[str]] = {}  # a sentence, and the rows that it is about

    def read(self, row: SheetRow) -> None:
        kind = folded(row.text("decision"))
        if not kind:
            if row.offered not in (None, row.text("new_value")) and self._edited(row):
                self._remark("A new value without a decision changes nothing:", row)
            return
        if kind not in DECISIONS:
            raise InputError(
                f"{kind[:40]!r} is no decision.{did_you_mean(kind, DECISIONS)} Write accept, "
                "keep or both, or leave it empty."
            )
        part = self._part(row)
        if part is None:
            given, paths = row.text("field"), dict(field_paths(self._task.fields))
            hint = did_you_mean(given, paths)
            if given in paths:
                hint = " Say which item of the list, from 0, as in lines[0].amount."
            raise InputError(
                f"{given!r} is no field of the task.{hint} Correct it, or clear the row's decision."
            )
        doc_id = self._document(row, part)
        if doc_id not in self._selected:
            return
        if kind == KEEP and not self._judges(row, doc_id, part):
            self._remark("The label has changed since it was kept:", row)
        decision = _Decision(kind, row, part)
        if kind != KEEP:
            self._require_place(doc_id, decision)
        earlier = self.decisions.setdefault((doc_id, part.path), decision)
        if (earlier.kind, earlier.row.text("new_value")) != (kind, row.text("new_value")):
            raise InputError(
                f"{part.path} of {doc_id!r} is decided otherwise at {earlier.row.where}. "
                "Delete one of the two rows."
            )

    def _require_place(self, doc_id: str, decision: _Decision) -> None:
        part = decision.part
        if self._value(doc_id, part) is None:
            raise InputError(
                f"the label of {doc_id!r} has no {part.path}; items count from 0. To add an item, "
                f"correct {part.cell.name} as a whole."
            )
        others = self._changed.setdefault((doc_id, part.cell.name), [])
        for other in others:
            if part.holds(other.part) or other.part.holds(part):
                raise InputError(
                    f"{part.path} of {doc_id!r} overlaps {other.part.path}, which is changed at "
                    f"{other.row.where}. Take one of the two decisions back."
                )
        others.append(decision)

    def new_values(self) -> dict[_Key, Claims]:
        """The value of each accept and both. They are read by column, as labels are."""
        keys: dict[str, list[_Key]] = {}
        fields = {}
        for key, (kind, _, part) in self.decisions.items():
            if kind != KEEP:
                name = ".".join(field.name for field in part.fields)
                keys.setdefault(name, []).append(key)
                fields[name] = part.field
        raws = {name: [self._raw(key) for key in keys[name]] for name in keys}
        values = {}
        for name, column in read_columns(fields, raws):
            for path, position in column.unknown_keys.items():
                self._refuse(keys[name][position], f"{path!r} is no field of the task. Rename it.")
            for key, reading in zip(keys[name], column.readings):
                if isinstance(reading, UnreadableError):
                    self._refuse(key, f"new_value: {reading}. Write it as a label is written.")
                else:
                    values[key] = reading
                    self._check_label(key, reading)
        return values

    def kept(self) -> Iterator[tuple[Field, Claims, str]]:
        """Each label that was kept, with its field and the answer that was refused."""
        for (doc_id, _), (kind, row, part) in self.decisions.items():
            if kind == KEEP:
                yield part.field, self._value(doc_id, part) or (), row.text("new_value")

    def restated(
        self, rows: Sequence[SheetRow], values: Mapping[_Key, Claims]
    ) -> list[dict[str, str]]:
        """What the person wrote. A row that was applied is freed of a spreadsheet's respelling."""
        written = {
            row.where: {column: row.text(column) for column in COLUMNS if column != "passage"}
            for row in rows
            if row.text("decision") or row.text("note")
        }
        for (doc_id, name), (kind, row, part) in self.decisions.items():
            cells = written.pop(row.where)
            cells.update(id=doc_id, field=name, decision=kind)
            if self._judges(row, doc_id, part):
                cells["label"] = self._label(doc_id, part)
            if kind != KEEP:
                cells["new_value"] = part.field.show(values[doc_id, name])
            written[row.where] = cells  # last, so that it outranks another row for its cell
        return list(written.values())

    def _part(self, row: SheetRow) -> FieldPart | None:
        return find_part(self._task.fields, row.text("field"))

    def _edited(self, row: SheetRow) -> bool:
        part = self._part(row)
        return not (part and may_be_resaved(part.field, row.offered or "", row.cells["new_value"]))

    def _document(self, row: SheetRow, part: FieldPart) -> str | None:
        given = row.text("id")
        readings = self._ids.readings(given)
        if len(readings) > 1:
            readings = [it for it in readings if self._judges(row, it, part)] or readings
        if len(readings) > 1:
            raise InputError(
                f"the id {given!r} may be {' or '.join(map(repr, readings[:5]))}, since a "
                "spreadsheet drops leading zeros. Write the whole id after a #, as in "
                f"#{readings[-1]}."
            )
        # A suite that loads only a selection does not know the other ids.
        if not readings and len(self._task.labels) >= (self._task.split_size or 0):
            raise InputError(
                f"split {self._task.split!r} has no document {given!r}."
                f"{did_you_mean(given, list(self._selected)[:500])} Correct the id, choose the "
                f"file's own {option('split')}, or clear the row's decision."
            )
        return readings[0] if readings else None

    def _raw(self, key: _Key) -> Any:
        field, row = self.decisions[key].part.field, self.decisions[key].row
        offered, cell = row.offered, row.cells["new_value"]
        if offered and not reads_as(field, offered, cell):
            if may_be_resaved(field, offered, cell):
                self._remark(
                    "A spreadsheet seems to have respelt the models' value, so that value is used "
                    "(clear `models` to use new_value as it stands):",
                    row,
                )
                return offered
            if at_risk(field, offered):
                self._remark("Check that you changed new_value, and not a spreadsheet:", row)
        return "" if cell == NO_LABEL else cell

    def _judges(self, row: SheetRow, doc_id: str, part: FieldPart) -> bool:
        """Whether the row shows the label that the document has now."""
        given = row.cells["label"]
        return given == "" or may_be_resaved(part.field, self._label(doc_id, part), given)

    def _value(self, doc_id: str, part: FieldPart) -> Claims | None:
        return part.within(self._task.labels.get(doc_id, {}).get(part.cell.name, ()))

    def _label(self, doc_id: str, part: FieldPart) -> str:
        return part.field.show(self._value(doc_id, part) or ()) or NO_LABEL

    def _check_label(self, key: _Key, value: Claims) -> None:
        (doc_id, name), (_, row, part) = key, self.decisions[key]
        if self._judges(row, doc_id, part):
            return
        if all(pair.same for pair in part.field.pair(self._value(doc_id, part) or (), value)):
            self._remark("The label file already has the new value:", row)
        else:
            self._refuse(
                key,
                f"the label of {name} in {doc_id!r} has changed from {row.text('label')[:80]!r} to "
                f"{self._label(doc_id, part)[:80]!r}. If the decision stands, clear the row's "
                "`label`; if not, delete the row.",
            )

    def _refuse(self, key: _Key, problem: str) -> None:
        self.problems.append(f"{self.decisions[key].row.where}: {problem}")

    def _remark(self, text: str, row: SheetRow) -> None:
        self.remarks.setdefault(text, []).append(f"row {row.where.rpartition(':')[2]}")


def _corrected(
    task: Task, decisions: Mapping[_Key, _Decision], values: Mapping[_Key, Claims]
) -> Task:
    labels: dict[str, Cells] = dict(task.labels)
    alternatives: dict[str, Cells] = dict(task.alternatives)
    valued: dict[str, set[str]] = {}
    cells: dict[_Key, list[tuple[_Decision, Claims]]] = {}
    for key, value in values.items():
        cells.setdefault((key[0], decisions[key].part.cell.name), []).append(
            (decisions[key], value)
        )
    for (doc_id, name), changes in cells.items():
        claims = task.labels[doc_id].get(name, ())
        # The alternative builds on the accepted parts.
        for kind, target in ((ACCEPT, labels), (BOTH, alternatives)):
            if own := [(decision.part, new) for decision, new in changes if decision.kind == kind]:
                for part, value in own:
                    claims = part.put(claims, value)
                cell = without_empty_items(task.fields[name], claims)
                target[doc_id] = {**target.get(doc_id, {}), name: cell}
        # Answers to an unrequested field are ignored, so nothing could match a value given to it.
        if any(value for _, value in changes):
            valued.setdefault(doc_id, set()).add(name)
    documents = [
        document._replace(requested=document.requested | valued[document.id])
        if document.requested is not None and document.id in valued
        else document
        for document in task.documents
    ]
    return replace(task, documents=documents, labels=labels, alternatives=alternatives)
