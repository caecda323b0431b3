"""Drafting labels from the answers that are already recorded. Nothing is asked of any model."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.formats import limits
from extraction_bench.formats.json_files import read_json
from extraction_bench.review.mismatches import passages, text_of
from extraction_bench.review.sheets import clipped, passage_cell, sheet_name, write_sheet
from extraction_bench.review.votes import CellVotes, cell_votes, voters
from extraction_bench.runs.identity import MODEL
from extraction_bench.scoring.scoreboard import Scoreboard, score_workspace
from extraction_bench.tasks.labels.label_sheet import NAME_SEPARATOR, SHEET_COLUMNS
from extraction_bench.tasks.labels.resaved import at_risk
from extraction_bench.workspace.tasks import OpenTask

DISPUTED, ONE_MODEL, AGREED = STATUSES = ("disputed", "one model", "agreed")
WITH_PASSAGES = 5000  # the sheet's first rows
_LONGEST_ANSWER = 3000  # a spreadsheet's cell holds about ten of these
_EXAMPLES_APART = (
    " The prompts' examples get no rows: keep their labels in a file of their own, and list it "
    'after the sheet under "labels".'
)


class LabelDraft(NamedTuple):
    path: Path
    models: Sequence[str]
    cells: Mapping[str, int]  # by status: disputed, one model, agreed
    task_file: Path | None  # None for a built-in task
    line: str | None  # for the task file, unless it names the sheet already
    notices: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "sheet": str(self.path),
            "models": list(self.models),
            "cells": {status.replace(" ", "_"): count for status, count in self.cells.items()},
            "task_line": self.line,
        }

    def to_text(self, report_command: str) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.cells.items() if count)
        summary = f"{self.path} is model-labelled by {', '.join(self.models)}. Cells: {counts}."
        if self.task_file is None:
            return summary
        steps = [
            "Fill in or correct each `value`, and write yes under `checked`. "
            "Only checked rows count."
        ]
        if self.line:
            steps.append(
                f"Put this line first in {self.task_file}, and delete any other `labels` entry:\n"
                f"     {self.line}"
            )
        steps.append(f"Score the recorded answers, at no cost:\n     {report_command}")
        return "\n".join([summary, "", *(f"{n}. {step}" for n, step in enumerate(steps, 1))])


def draft_labels(
    opened: OpenTask, prompts: Sequence[str] = (), unlabelled: bool = False
) -> LabelDraft:
    task = opened.task
    if not opened.suite.scorer.by_cells:
        raise InputError(f"{task.name} is not scored by fields, so it has no labels to draft.")
    path, line, notices = draft_path(opened), task_line(opened, unlabelled), []
    task_file = opened.choice.target if isinstance(opened.choice.target, Path) else None
    if task_file is None:
        notices.append(f"{task.name} is built in and keeps its own labels.")
    else:
        if task.labels and line and not task.drafted_by and not unlabelled:
            notices.append(
                f"{task.name} has labels already. The sheet would take their place."
                + _EXAMPLES_APART * bool(task.example_ids)
            )
        # Where other labels files stay beside the sheet, their documents need no rows.
        beside = unlabelled if line else bool(_labels_files(opened, task_file)[2][1:])
        if unlabelled or beside or task.drafted_by:
            task = opened.with_unlabelled().task
        if beside:
            labelled = opened.suite.task.labels
            new = [document for document in task.documents if document.id not in labelled]
            if not new:
                raise InputError(f"Every document of {task.name} has labels. Add new ones first.")
            task = replace(task, documents=new)
    board = score_workspace(task, opened.suite.scorer, opened.workspace)
    if prompts:
        task.require_prompts(prompts)
        runs = [r for r in board.runs if r.identity.kind == MODEL and r.identity.prompt in prompts]
        board = replace(board, runs=runs)
    rows, cells = _rows(board)
    if not rows:
        raise InputError(
            f"No model has answered {task.name}'s documents in {opened.workspace.folder} yet, and "
            "baselines draft no labels. Run `all` or `run` first, with the same --task and --out."
        )
    if unanswered := len(task.documents) - len({row["id"] for row in rows}):
        way = " `all --unlabelled` asks about them." if opened.task.every_document else ""
        notices.append(f"Documents that no model has finished get no rows: {unanswered:,}.{way}")
    if len(rows) > WITH_PASSAGES:
        notices.append(f"Only the first {WITH_PASSAGES:,} rows show a passage.")
    if fragile := [
        row["value"] for row in rows if at_risk(task.fields[row["field"]], row["value"])
    ]:
        notices.append(
            f"A spreadsheet would respell values such as {fragile[0]}. Import the sheet with every "
            "column as text, in place of opening it."
        )
    # A selection's rows are too few to replace a whole sheet.
    notices += write_sheet(path, SHEET_COLUMNS, rows, task, replace=task.whole).notices
    return LabelDraft(path, list(voters(board)), cells, task_file, line, notices)


def draft_path(opened: OpenTask) -> Path:
    return opened.workspace.folder / sheet_name("labels-to-check", opened.task)


def _labels_files(opened: OpenTask, task_file: Path) -> tuple[Any, Any, list[Any]]:
    """The task file, its `labels` entry, and the files that this names for the split."""
    spec = read_json(task_file, limits.TASK_BYTES)
    labels = spec.get("labels")
    own = labels[opened.task.split] if isinstance(labels, dict) else labels
    return spec, labels, own if isinstance(own, list) else [own]


def task_line(opened: OpenTask, keep: bool = False) -> str | None:
    """What makes the sheet the task's labels, or with `keep` adds it to them."""
    task, task_file, sheet = opened.task, opened.choice.target, draft_path(opened)
    if not isinstance(task_file, Path):
        return None
    folder = task_file.resolve().parent
    spec, labels, (current, *further) = _labels_files(opened, task_file)
    if current and (folder / current).resolve() == sheet.resolve():
        return None
    try:
        name = Path(os.path.relpath(sheet.resolve(), folder)).as_posix()
    except ValueError:  # another drive
        name = sheet.resolve().as_posix()
    entries: dict[str, Any] = {}
    if "documents" not in spec and not (folder / "documents").is_dir():
        entries["documents"] = current  # they are inside the present labels file
    further = [current, *further] if keep and task.labels else further
    files = [name, *further] if further else name
    entries["labels"] = {**labels, task.split: files} if isinstance(labels, dict) else files
    return json.dumps(entries, ensure_ascii=False)[1:-1] + ","


def _rows(board: Scoreboard) -> tuple[list[dict[str, str]], dict[str, int]]:
    """The sheet's rows, disputed cells first, and their number by status."""
    groups: dict[str, list[dict[str, str]]] = {status: [] for status in STATUSES}
    first: dict[str, list[tuple[dict[str, str], CellVotes]]] = {status: [] for status in STATUSES}
    for cell in cell_votes(board):
        if cell.requested:
            status = _status(cell)
            groups[status].append(row := _row(cell, status))
            if len(first[status]) < WITH_PASSAGES:
                first[status].append((row, cell))
    leading = [entry for status in STATUSES for entry in first[status]][:WITH_PASSAGES]
    document_id, text = None, ""
    for row, cell in sorted(leading, key=lambda entry: entry[1].document.id):
        if cell.document.id != document_id:
            document_id, text = cell.document.id, text_of(cell.document)
        answers = [cell.answer_of(group) for group in cell.groups]
        row["passage"] = passage_cell(
            found for answer in answers for found in passages(cell.field, (), answer, text)
        )
    rows = [row for status in STATUSES for row in groups[status]]
    return rows, {status: len(groups[status]) for status in STATUSES}


def _status(cell: CellVotes) -> str:
    if not cell.unanimous:
        return DISPUTED
    return AGREED if len(cell.votes) > 1 else ONE_MODEL


def _row(cell: CellVotes, status: str) -> dict[str, str]:
    values = [cell.field.show(cell.answer_of(group)) for group in cell.groups]
    answers = [
        f"{', '.join(group)}: {clipped(value, _LONGEST_ANSWER) or '(empty)'}"
        for group, value in zip(cell.groups, values)
    ]
    if silent := [m for m in cell.votes if not any(m in group for group in cell.groups)]:
        answers.append(f"{', '.join(silent)}: (no usable answer)")
    return {
        "id": cell.document.id,
        "field": cell.field.name,
        # Left empty, or people would accept the majority's answer without checking it.
        "value": "" if status == DISPUTED else values[0],
        "status": f"model-labelled, {status}",
        "answers": "\n".join(answers),
        "drafted_by": NAME_SEPARATOR.join(cell.votes),
    }
