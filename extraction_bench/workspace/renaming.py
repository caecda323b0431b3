"""A task's name is part of each run's identity, and by default it is the name of its folder."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from extraction_bench.runs.identity import fields_digest, wording_digest
from extraction_bench.runs.store import Workspace
from extraction_bench.tasks.task import Task

_DOCUMENTS_COMPARED = 20


def with_stored_name(task: Task, file: Path, workspace: Workspace) -> Task:
    """The task under the name that its runs have, if only its folder or file was renamed."""
    runs = workspace.runs()
    if any(run.identity.task == task.name for run in runs):
        return task
    # A workspace elsewhere may serve several tasks, so there the wording must match too.
    own_folder = workspace.folder.resolve() == file.resolve().parent
    ids = {document.id for document in task.documents}
    earlier = [
        run
        for run in runs
        if run.identity.fields == fields_digest(task)
        and (own_folder or run.identity.wording == wording_digest(task))
        and not (file.parent / f"{run.identity.task}.json").exists()
        and any(r.id in ids for r, _ in zip(run.records(), range(_DOCUMENTS_COMPARED)))
    ]
    if not earlier:
        return task
    name = max(earlier, key=lambda run: run.used).identity.task
    beside_another = file.name != "task.json" and (file.parent / "task.json").exists()
    if task.named or beside_another:
        notice = (
            f"{workspace.folder} holds answers for these documents under the task name {name!r}, "
            f'and this task is {task.name!r}, so they would be asked again. Set "name" in {file} '
            "to the earlier name to reuse them."
        )
        return replace(task, notices=(*task.notices, notice))
    notice = (
        f'{file} has no "name", and its runs were made as {name!r}, so it goes on under that '
        'name. Add that "name" to the file to settle it.'
    )
    return replace(task, name=name, notices=(*task.notices, notice))
