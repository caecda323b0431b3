"""Finds and scores the run that the user named: by name, model, folder or snapshot."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from extraction_bench.errors import InputError, did_you_mean
from extraction_bench.gates.comparability import GatedRun
from extraction_bench.gates.snapshot import read_snapshot
from extraction_bench.gates.verdict import NoVerdictError
from extraction_bench.judge.pairs import VARIANT
from extraction_bench.runs.context import Context
from extraction_bench.runs.identity import NEW_DOCUMENTS
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.scoring.scoreboard import Scoreboard, is_earlier, score_run, task_runs
from extraction_bench.suites import registry
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import TASK_FILE, Task
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task

_RUN_FILE = "run.json"


@dataclass
class RunFinder:
    choice: TaskChoice
    context: Context
    _opened: dict[TaskChoice, OpenTask] = field(default_factory=dict, repr=False)

    def find(self, *references: str) -> list[GatedRun]:
        """Each run as it scores today. A snapshot among them says where to look for the others."""
        snapshots = {ref: read_snapshot(_path(ref)) for ref in references if self._is_file(ref)}
        if snapshots.keys() == set(references) and self.choice.selection != Selection():
            raise InputError(
                f"{self.choice.selection} does not apply to a snapshot, which is gated as it was "
                "saved. Leave it out."
            )
        choice = self.choice
        task = next((side.board.task for side in snapshots.values()), None)
        no_task_given = choice.task is None and choice.out is None and not os.path.isfile(TASK_FILE)
        if task and no_task_given and task.name in registry.NAMES:
            choice = replace(choice, task=task.name)
        split = task.split if task else None
        return [
            snapshots.get(ref) or self._scored(self._stored(ref, choice, split))
            for ref in references
        ]

    def task_files(self) -> Iterator[Path]:
        """The task files and documents that have been read so far."""
        for opened in self._opened.values():
            if isinstance(opened.choice.target, Path):
                yield opened.choice.target
                yield from filter(None, (d.content.path for d in opened.suite.task.documents))

    def _is_file(self, reference: str) -> bool:
        path = _path(reference)
        if not os.path.isfile(path) or path.name == _RUN_FILE:
            return False
        # A command's run is often named after its script, which may be in this folder.
        return path.suffix == ".json" or all(
            reference != run.identity.model for run in self._runs(self.choice)
        )

    def _runs(self, choice: TaskChoice) -> list[StoredRun]:
        return Workspace(choice.folder, self.context.monitor.notice).runs()

    def _stored(self, reference: str, choice: TaskChoice, usual_split: str | None) -> StoredRun:
        path = _path(reference)
        for folder in (
            path.parent if path.name == _RUN_FILE else path,
            choice.folder / "runs" / path,
        ):
            if os.path.isfile(folder / _RUN_FILE):
                return StoredRun.load(folder.resolve(), self.context.monitor.notice)
        runs = [run for run in self._runs(choice) if not run.identity.study]
        runs = [run for run in runs if run.identity.variant != VARIANT]
        runs = [run for run in runs if run.identity.split != NEW_DOCUMENTS]
        named = [run for run in runs if reference in run.identity.names]
        if not named and path.suffix == ".json":
            raise InputError(f"{path}: there is no such file. `snapshot RUN {path}` saves one.")
        if not named:
            names = [name for run in runs for name in (run.name, *run.identity.names)]
            hint = did_you_mean(reference, names) or (
                f" It has {_listed(runs)}." if runs else " It has no runs: check --task and --out."
            )
            raise InputError(
                f"{reference!r} is no snapshot, no run's folder, and no run or model in the "
                f"workspace {choice.folder.resolve()}.{hint}"
            )
        return self._current(reference, named, choice.split, usual_split)

    def _current(
        self, model: str, runs: Sequence[StoredRun], split: str | None, usual_split: str | None
    ) -> StoredRun:
        splits = sorted({run.identity.split for run in runs})
        split = split or (splits[0] if len(splits) == 1 else usual_split)
        tasks = {run.identity.task for run in runs}
        opened = self._task_of(runs[0], split) if len(tasks) == 1 else self._open(self.choice)
        task = opened.task
        known = task_runs(task, Workspace(runs[0].folder.parent.parent))
        return current_run(model, runs, task, known)

    def _scored(self, stored: StoredRun) -> GatedRun:
        opened = self._task_of(stored, stored.identity.split)
        task, suite = opened.task, opened.suite
        if not stored.identity.belongs_to(task):
            raise NoVerdictError(
                f"The documents differ: {stored.name} read "
                f"{stored.identity.variant or 'the usual text'}. Give the flags it was run with."
            )
        run = score_run(task, suite.scorer, stored)
        board = Scoreboard(task, suite.scorer, [run])
        return GatedRun(board, run, suite.allowed_drop, removed=removed_documents(stored, task))

    def _task_of(self, run: StoredRun, split: str | None) -> OpenTask:
        """The task that was named; or else the run's own, beside it, here, or built in."""
        name, choice = run.identity.task, replace(self.choice, split=split)
        places = [choice]
        if choice.task is None:
            files = (run.folder.parent.parent / TASK_FILE, Path(TASK_FILE))
            places = [replace(choice, task=str(file.resolve())) for file in files if file.is_file()]
            if name in registry.NAMES:
                places.append(replace(choice, task=name, built_in=True))
        for place in places:
            try:
                opened = self._open(place)
            except InputError:
                # Another task's file need not have this run's split.
                if place is places[-1] or self._open(replace(place, split=None)).task.name == name:
                    raise
                continue
            if opened.task.name == name:
                return opened
        raise NoVerdictError(
            f"{run.name} is a run of the task {name!r}. Name that task with --task."
        )

    def _open(self, choice: TaskChoice) -> OpenTask:
        if choice not in self._opened:
            opened = self._opened[choice] = open_task(choice, self.context)
            self._opened[replace(choice, split=opened.task.split)] = opened
        return self._opened[choice]


def current_run(
    model: str, runs: Sequence[StoredRun], task: Task, known: Sequence[StoredRun]
) -> StoredRun:
    """Of a model's runs, the one with today's prompt and fields. `known` are all the task's."""
    current = [r for r in runs if r.identity.belongs_to(task) and not is_earlier(task, r, known)]
    if len(current) == 1:
        return current[0]
    short = [run.identity.short_name(task) for run in current]
    if current and len(set(short)) == len(short):
        raise InputError(f"{model} has a run for each prompt. Name one: {', '.join(short)}.")
    if current:
        raise InputError(f"{model} has several runs. Name one of them: {_listed(current)}.")
    raise NoVerdictError(
        f"{model} has no run on {task.name} ({task.split}) with today's prompt and fields. "
        f"Run it again, or name one of its other runs: {_listed(runs)}."
    )


def removed_documents(run: StoredRun, task: Task) -> list[str]:
    """Scoring against today's task would otherwise hide that a document was taken out of it."""
    if not task.whole:
        return []
    paths = set(map(str, run.folder.glob("docs/*.json")))
    paths.difference_update(run.record_path(document.id) for document in task.documents)
    ids = {record.id for record in map(run.read_record, paths) if record and record.finished}
    return sorted(ids.difference((document.id for document in task.documents), task.example_ids))


def _path(reference: str) -> Path:
    return Path(os.path.expanduser(reference))


def _listed(runs: Sequence[StoredRun]) -> str:
    return ", ".join(run.name for run in runs)
