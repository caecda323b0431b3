"""Predictions for a suite whose whole answer is one text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, option, raise_problems
from extraction_bench.tasks.task import Cells, Predictions, Task
from extraction_bench.text import plural


class SavedOutput(NamedTuple):
    where: str  # the file, and the place in it
    id: Any
    text: Any


def text_of(task: Task, cells: Cells) -> str:
    """The text in the task's one field, which is "" where there is none."""
    ((name, field),) = task.fields.items()
    return field.canonical(cells.get(name, ())) or ""


def gather(
    path: Path, outputs: Iterable[SavedOutput], task: Task, skippable: Callable[[str], bool]
) -> Predictions:
    """Check the outputs. `skippable` says which unknown ids may be ignored."""
    (name,) = task.fields
    ids = {document.id for document in task.documents}
    answers, problems, skipped = {}, [], 0
    first_places: dict[str, str] = {}
    for where, id, text in outputs:
        if not isinstance(id, str):
            problems.append(f'{where}: needs an "id" that is a string, in double quotes.')
        elif id in first_places:
            problems.append(f"{where}: {id!r} already stands at {first_places[id]}. Keep one.")
        elif not isinstance(text, (str, type(None))):
            problems.append(f"{where}: the {name} for {id!r} must be a string, or null for none.")
        elif id not in ids and not skippable(id):
            problems.append(
                f"{where}: {task.name} {task.split} has no document {id!r}. Its ids look like "
                f"{min(ids, default='')!r}; check {option('split')}."
            )
        else:
            first_places[id] = where
            if id in ids:
                answers[id] = {name: text}
            else:
                skipped += 1
    raise_problems(problems)
    if not answers and (task.whole or not skipped):
        raise InputError(
            f"{path}: has no prediction for any document of {task.name} {task.split}. "
            f"Check the path and {option('split')}."
        )
    notices = []
    if skipped and task.whole:
        notices.append(
            f"{path}: skipped {plural(skipped, 'prediction')} for documents outside this data."
        )
    if missing := len(ids) - len(answers):
        notices.append(f"{path}: no prediction for {plural(missing, 'document')}, scored as empty.")
    return Predictions(answers, tuple(notices))
