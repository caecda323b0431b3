"""The three files that decisions go into: corrections, drafted labels, and `extract`'s flags.

The file is the only copy. Each save reads it again and changes one cell's row. A save names the
version of the row that it replaces, so that no tab overwrites what it has not seen.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import InputError
from extraction_bench.extracting import decisions as flagged
from extraction_bench.extracting.store import extractions, folder_of
from extraction_bench.fields.field import UnreadableError
from extraction_bench.formats.tables import folded
from extraction_bench.reporting.page.checks import CellToCheck
from extraction_bench.reporting.page.decisions import CORRECTIONS
from extraction_bench.review import corrections
from extraction_bench.review.corrections import ACCEPT, NO_LABEL, SheetRow, apply_rows, read_sheet
from extraction_bench.review.files import corrections_name
from extraction_bench.review.labelling import DISPUTED, draft_path, task_line
from extraction_bench.review.leaves import find_part
from extraction_bench.review.sheets import put_row, sheet_lock
from extraction_bench.review.votes import cell_votes
from extraction_bench.review_plan.flags import review_of
from extraction_bench.scoring.scoreboard import score_workspace
from extraction_bench.tasks.labels.label_sheet import SHEET_COLUMNS, is_checked
from extraction_bench.tasks.labels.resaved import IdReader, may_be_resaved
from extraction_bench.workspace.tasks import OpenTask

Decision = Mapping[str, Any]  # as openapi.json describes it
_Key = tuple[str, str]  # a document's id or digest, and a field's path


class ConflictError(InputError):
    """The cell was decided otherwise since the page last saw it."""


class NotOfferedError(InputError):
    """A request names an extractor, a document or a cell that the server does not have."""


def _key(row: Decision) -> _Key:
    return row.get("digest") or row["id"], row["field"]


class DecisionFile:
    """A file as it is now. Make a new one for each request."""

    path: Path

    def __init__(self, opened: OpenTask) -> None:
        self.opened, self.task = opened, opened.task

    @property
    def name(self) -> str:
        """Where the page says that decisions go."""
        return self.path.name

    def rows(self) -> list[Decision]:
        """Each with its `version`."""
        return [{**row, "version": exact_json.digest(row)[:16]} for row in self._rows()]

    def save(self, row: Decision) -> Sequence[str]:
        """Returns notices. The caller makes sure that one thread saves at a time."""
        with sheet_lock(self.path):
            versions = {_key(held): held["version"] for held in self.rows()}
            if versions.get(_key(row), "") != row["version"]:
                raise ConflictError(
                    f"{row['field']} of {row['id']} was changed in another tab or in "
                    f"{self.name}. Look at it again, and then decide."
                )
            return self._write(row) or ()

    def _rows(self) -> Iterable[Decision]:
        raise NotImplementedError

    def _write(self, row: Decision) -> Sequence[str] | None:
        raise NotImplementedError

    def _checked_value(self, row: Decision) -> str:
        field = self.task.fields.get(row["field"])
        if field is None or row["decision"] not in ("", ACCEPT):
            raise InputError("Name a field of the task, and give 'accept' or no decision.")
        try:
            return field.show(field.read(row["new_value"])) if row["decision"] else ""
        except UnreadableError as error:
            raise InputError(f"{error}.") from error


class _Sheet(DecisionFile):
    columns: Sequence[str]
    required: Sequence[str]

    def _read(self) -> list[SheetRow]:
        return read_sheet(self.path, self.columns, self.required) if self.path.exists() else []

    @cached_property
    def _held(self) -> Sequence[tuple[_Key, SheetRow]]:
        """Each row with its cell, however a spreadsheet has spelt the id and the field."""
        rows, task = self._read(), self.task
        ids = IdReader(self._known_ids(), [row.text("id") for row in rows])
        held = []
        for row in rows:
            id, name = row.text("id"), row.text("field")
            readings, part = ids.readings(id), find_part(task.fields, name)
            id = readings[0] if len(readings) == 1 else id
            held.append(((id, part.path if part else name), row))
        return held

    def _known_ids(self) -> list[str]:
        task = self.task
        return [*(document.id for document in task.documents), *task.labels, *task.left_out]

    def _written_id(self, id: str) -> str:
        """7 is written #7 where it could be 007 after a spreadsheet."""
        return f"#{id}" if len(IdReader(self._known_ids(), []).readings(id)) > 1 else id

    def _put(self, key: _Key, cells: Mapping[str, str]) -> None:
        # An editor takes no lock, and rows are found by their line.
        if self._read() != [row for _, row in self._held]:
            raise ConflictError(f"{self.path.name} was saved at the same moment. Decide again.")
        own = [row for at, row in self._held if at == key]
        id = self._written_id(key[0])
        named = {} if own and id == key[0] else {"id": id, "field": key[1]}
        put_row(self.path, self.columns, own, {**named, **cells})


class CorrectionsFile(_Sheet):
    columns, required = corrections.COLUMNS, corrections.REQUIRED

    def __init__(self, opened: OpenTask) -> None:
        super().__init__(opened)
        self.path = opened.workspace.folder / corrections_name(opened.task)

    def _rows(self) -> Iterator[Decision]:
        # Of two rows for one cell, the decided one comes last and so counts.
        for (id, path), row in sorted(self._held, key=lambda it: bool(it[1].text("decision"))):
            cells = {name: row.text(name) for name in ("label", "new_value", "note")}
            edited = row.offered not in (None, cells["new_value"].removeprefix(NO_LABEL))
            if row.text("decision") or cells["note"] or edited:
                if part := find_part(self.task.fields, path):
                    label = part.within(self.task.labels.get(id, {}).get(part.cell.name, ()))
                    shown = part.field.show(label or ()) or NO_LABEL
                    if may_be_resaved(part.field, shown, row.cells["label"]):
                        cells["label"] = shown
                decision = folded(row.text("decision"))
                yield {"id": id, "field": path, "decision": decision, "edited": edited, **cells}

    def _write(self, row: Decision) -> None:
        if not self.task.labels or self.task.references:
            raise NotOfferedError(f"{self.task.name} has no labels of fields to correct.")
        ids = [document.id for document in self.task.documents]
        if row["id"] not in ids or not find_part(self.task.fields, row["field"]):
            raise NotOfferedError(f"{self.task.name} has no such cell. Reload the page.")
        cells = {name: row.get(name, "") for name in self.columns}
        cells["id"] = self._written_id(row["id"])
        new = SheetRow("This decision", cells)
        others = [held for key, held in self._held if key != _key(row)]
        try:
            applied = apply_rows([*others, new], self.task, self.path)
        except InputError:
            if self._applies(others):
                raise
            applied = apply_rows([new], self.task, self.path)  # another row's fault is not its own
        # As the field shows it, the value has one reading whatever joins it in the column.
        value = applied.rows[-1]["new_value"] if row["decision"] else row["new_value"]
        written = {name: cells[name] for name in ("label", "decision", "note", "models")}
        written.update({name: row[name] for name in ("category", "passage") if row[name]})
        self._put(_key(row), {**written, "new_value": value or NO_LABEL})

    def _applies(self, rows: Sequence[SheetRow]) -> bool:
        try:
            return bool(apply_rows(rows, self.task, self.path))
        except InputError:
            return False


class DraftsFile(_Sheet):
    columns, required = SHEET_COLUMNS, SHEET_COLUMNS[:4]
    title = "Drafted labels"

    def __init__(self, opened: OpenTask) -> None:
        super().__init__(opened)
        self.path = draft_path(opened)
        if isinstance(opened.choice.target, Path):
            self.task = opened.with_unlabelled().task

    def about(self) -> str:
        about = "Models drafted these, and only those that you check are labels."
        only_new = not any(id in self.opened.suite.task.labels for (id, _), _ in self._held)
        if line := task_line(self.opened, keep=only_new):
            about += f" To score with them, make these the labels in the task file: {line}"
        return about

    def checks(self) -> Iterator[CellToCheck]:
        if not self._held:
            return
        board = score_workspace(self.task, self.opened.suite.scorer, self.opened.workspace)
        votes = {(cell.document.id, cell.field.name): cell for cell in cell_votes(board)}
        for key, row in self._held:
            if cell := votes.pop(key, None):
                answers = [(group, cell.answer_of(group)) for group in cell.groups]
                status = row.text("status").rpartition(", ")[2] or "drafted"
                yield CellToCheck(
                    cell.document,
                    cell.field,
                    status,
                    answers,
                    decided=is_checked(row.cells["checked"]),
                    open=status == DISPUTED,
                )

    def _rows(self) -> Iterator[Decision]:
        for (id, name), row in self._held:
            decision = ACCEPT if is_checked(row.cells["checked"]) else ""
            if (value := row.text("value")) or decision:
                yield {
                    "id": id,
                    "field": name,
                    "decision": decision,
                    "new_value": value,
                    "edited": True,
                }

    def _write(self, row: Decision) -> None:
        if _key(row) not in dict(self._held):
            raise NotOfferedError(f"{self.path.name} has no row for this cell. Reload the page.")
        value = self._checked_value(row)
        self._put(
            _key(row), {"value": value, "checked": "yes"} if row["decision"] else {"checked": ""}
        )


class FlagsFile(DecisionFile):
    title = "Flagged values"

    def __init__(self, opened: OpenTask) -> None:
        super().__init__(opened)
        self.path = folder_of(opened.workspace)

    @property
    def name(self) -> str:
        return ", ".join(
            os.path.basename(it.to) for it in extractions(self.opened.workspace, self.task)
        )

    def about(self) -> str:
        return "The extract command flagged these. Each that you check goes into its output file."

    @cached_property
    def _cells(self) -> Mapping[_Key, flagged.FlaggedCell]:
        cells: dict[_Key, flagged.FlaggedCell] = {}
        for cell in flagged.flagged_cells(self.opened):
            cells.setdefault((cell.row.digest, cell.field), cell)
        return cells

    def checks(self) -> Iterator[CellToCheck]:
        for output, row, name, flags, decided in self._cells.values():
            # The file's name keeps it apart from a labelled document with the same id.
            document = row.document._replace(id=f"{row.id} in {os.path.basename(output)}")
            reasons = list(review_of(flags).values())
            answers = [((), row.cells[name])]
            yield CellToCheck(
                document,
                self.task.fields[name],
                "flagged",
                answers,
                reasons,
                row.digest,
                decided is not None,
            )

    def _rows(self) -> Iterator[Decision]:
        for (digest, name), cell in self._cells.items():
            if cell.decided is not None:
                value = self.task.fields[name].show(cell.decided)
                cell_id = {"id": cell.row.id, "digest": digest, "field": name}
                yield {**cell_id, "decision": ACCEPT, "new_value": value}

    def _write(self, row: Decision) -> Sequence[str]:
        if _key(row) not in self._cells:
            raise NotOfferedError("This value is not flagged. Reload the page.")
        value = self._checked_value(row)
        flagged.decide(self.opened, {_key(row): value if row["decision"] else ...})
        return flagged.apply_decisions(self.opened)


TO_CHECK: Mapping[str, type[DraftsFile | FlagsFile]] = {"labels": DraftsFile, "flags": FlagsFile}
FILES: Mapping[str, type[DecisionFile]] = {CORRECTIONS: CorrectionsFile, **TO_CHECK}
