"""Drafting labels from the answers that are already recorded. Nothing is asked of any model."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.formats import limits
from extraction_bench.formats.json_files import read_json
from extraction_bench.review.label_sheet import WITH_PASSAGES, draft_rows
from extraction_bench.review.sheets import sheet_name, write_sheet
from extraction_bench.review.votes import voters
from extraction_bench.scoring.scoreboard import score_workspace
from extraction_bench.tasks.labels.label_sheet import SHEET_COLUMNS
from extraction_bench.tasks.labels.resaved import at_risk
from extraction_bench.tasks.task import Task
from extraction_bench.tasks.taskfile import task_from_spec
from extraction_bench.workspace.tasks import OpenTask

_TO_ASK_ABOUT_ALL = (
    " While the sheet is the task's labels, models are asked about checked documents only. Take "
    'the "labels" line out of the task file, run `all` and `label`, and put it back.'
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


def draft_labels(opened: OpenTask) -> LabelDraft:
    task = opened.task
    if task.references or task.text_field:
        raise InputError(f"{task.name} is not scored by fields, so it has no labels to draft.")
    path = opened.workspace.folder / sheet_name("labels-to-check", task)
    task_file = opened.choice.target if isinstance(opened.choice.target, Path) else None
    line, notices = None, []
    if task_file is None:
        notices.append(f"{task.name} is built in and keeps its own labels.")
    else:
        spec = read_json(task_file, limits.TASK_BYTES)
        line = _line(spec, task_file, path, task)
        if task.drafted_by and not isinstance(spec["labels"], dict):
            task = _with_every_document(spec, task_file).select(opened.choice.selection)
        elif task.labels and line:
            notices.append(f"{task.name} has labels already. The sheet would take their place.")
    board = score_workspace(task, opened.suite.scorer, opened.workspace)
    rows, cells = draft_rows(board)
    if not rows:
        raise InputError(
            f"No model has answered {task.name}'s documents in {opened.workspace.folder} yet, and "
            "baselines draft no labels. Run `all` or `run` first, with the same --task and --out."
        )
    if unanswered := len(task.documents) - len({row["id"] for row in rows}):
        way = _TO_ASK_ABOUT_ALL if opened.task.drafted_by else ""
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


def _with_every_document(spec: Mapping[str, Any], task_file: Path) -> Task:
    """The task without the sheet, which limits it to the cells that are checked."""
    unlabelled = {key: value for key, value in spec.items() if key != "labels"}
    return task_from_spec({"documents": "documents", **unlabelled}, task_file)


def _line(spec: Mapping[str, Any], task_file: Path, sheet: Path, task: Task) -> str | None:
    """What makes the sheet the task's labels, while its documents stay the same."""
    folder, labels = task_file.resolve().parent, spec.get("labels")
    current = labels[task.split] if isinstance(labels, dict) else labels
    if current and (folder / current).resolve() == sheet.resolve():
        return None
    try:
        name = Path(os.path.relpath(sheet.resolve(), folder)).as_posix()
    except ValueError:  # another drive
        name = sheet.resolve().as_posix()
    entries: dict[str, Any] = {}
    if "documents" not in spec and not (folder / "documents").is_dir():
        entries["documents"] = current  # they are inside the present labels file
    entries["labels"] = {**labels, task.split: name} if isinstance(labels, dict) else name
    return json.dumps(entries, ensure_ascii=False)[1:-1] + ","
