"""Finding and loading a task, be it built in or the user's own."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, did_you_mean, flag, on_command_line, option
from extraction_bench.fields.judged import judged_fields
from extraction_bench.judge.verdicts import with_stored_verdicts
from extraction_bench.net.downloads import DataStore
from extraction_bench.runs.context import Context
from extraction_bench.runs.store import Workspace
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.suites import registry
from extraction_bench.suites.suite import Suite, SuiteOptions
from extraction_bench.tasks.notices import not_yet_told
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import TASK_FILE, Task
from extraction_bench.workspace.renaming import with_stored_name


@dataclass(frozen=True)
class TaskChoice:
    """A task as the user named it."""

    task: str | None = None
    split: str | None = None
    selection: Selection = Selection()
    out: Path | None = None
    data: Path | None = None  # a local copy to use in place of the pinned file
    suite_flags: tuple[tuple[str, Any], ...] = ()  # names and values; a tuple so that it hashes
    source: str | None = None  # a folder or mirror to fetch from
    offline: bool = False
    built_in: bool = False  # ignore a file or folder of the same name

    @cached_property
    def target(self) -> str | Path:
        """A built-in task's name, or a task file."""
        if self.task is None:
            return Path(TASK_FILE) if os.path.isfile(TASK_FILE) else registry.DEFAULT
        if self.built_in:
            return self.task
        path = Path(self.task).expanduser()
        # A folder of the user's own called "invoices" comes before our sample of that name.
        for file in (path / TASK_FILE, path):
            if file.is_file():
                return file
        if self.task in registry.NAMES:
            return self.task
        if path.is_dir():
            raise InputError(f"{path} has no {TASK_FILE}. Draft one with `init {path}`.")
        raise InputError(
            f"{option('task', self.task)}: there is no such file, folder or built-in task."
            f"{did_you_mean(self.task, registry.NAMES)} Built in: {', '.join(registry.NAMES)}."
        )

    @property
    def folder(self) -> Path:
        """The workspace."""
        if self.out is not None:
            return self.out
        if isinstance(self.target, Path):
            return self.target.parent
        return Path() if self.target == registry.DEFAULT else Path("work", self.target)

    def as_flags(self, more: Iterable[tuple[str, object]] = ()) -> str:
        """This choice and any further options, for a command that we suggest."""
        selection = self.selection
        options = {
            "only": ",".join(selection.only) or None,
            "task": self.task,
            "split": self.split,
            "limit": selection.limit,
            "shard": selection.shard and "{}/{}".format(*selection.shard),
            "out": self.out,
            "data": self.data,
        }
        words = []
        for name, value in (*options.items(), *self.suite_flags, *more):
            if value is not None:
                words += [flag(name)] if value is True else [flag(name), str(value)]
        if os.name == "nt":
            import subprocess

            return subprocess.list2cmdline(words)
        return shlex.join(words)

    def suite_options(self, context: Context) -> SuiteOptions:
        target, flags = self.target, dict(self.suite_flags)
        taken = set()
        if isinstance(target, str):
            taken = set(registry.flags_of(target))
            if registry.built_in(target).READS_LOCAL_COPY:
                taken.add("data")
        for name, value in (*self.suite_flags, ("data", self.data)):
            if value and name not in taken:
                raise InputError(f"{option(name)} does not apply to {target}.")
        store = DataStore(str(target), self.source, self.offline, context.monitor.notice)
        return SuiteOptions(store, self.split, self.selection, self.data, flags)

    def load(self, context: Context) -> Suite:
        """The suite. Its task is the whole split, unless the suite has applied the selection."""
        options = self.suite_options(context)
        if isinstance(self.target, str):
            return registry.built_in(self.target).load(options)
        from extraction_bench.tasks.labels.predictions import read_predictions
        from extraction_bench.tasks.taskfile import ids_in_other_splits, load_task_file

        task = load_task_file(self.target, self.split)
        task = with_stored_name(task, self.target, Workspace(self.folder))
        other_splits = partial(ids_in_other_splits, self.target, task)
        reader = partial(read_predictions, other_splits=other_splits)
        return Suite(task, FieldScorer(task.evidence), reader)


@dataclass(frozen=True)
class OpenTask:
    """A loaded task with its workspace: what every operation starts from."""

    choice: TaskChoice
    context: Context
    suite: Suite = field(repr=False)
    task: Task = field(repr=False)  # the selected documents
    workspace: Workspace

    @property
    def report_folder(self) -> Path:
        """A selection's report is kept apart, so that it does not replace the whole split's."""
        return self.workspace.folder if self.task.whole else self.workspace.folder / "selection"

    def select(self, selection: Selection) -> OpenTask:
        choice = replace(self.choice, selection=selection)
        return replace(self, choice=choice, task=self.suite.task.select(selection))

    def with_unlabelled(self) -> OpenTask:
        if not isinstance(self.choice.target, Path):
            raise InputError(f"{option('unlabelled')} does not apply to a built-in task.")
        suite = replace(self.suite, task=self.suite.task.with_unlabelled())
        return replace(self, suite=suite, task=suite.task.select(self.choice.selection))


def open_task(choice: TaskChoice, context: Context) -> OpenTask:
    suite = choice.load(context)
    notices: Sequence[str] = suite.task.notices
    if on_command_line() and isinstance(choice.target, Path):
        notices = not_yet_told(notices, choice.target)
    for notice in notices:
        context.monitor.notice(notice)
    workspace = Workspace(choice.folder, context.monitor.notice)
    if judged_fields(suite.task.fields):
        suite = replace(suite, task=with_stored_verdicts(suite.task, workspace))
    return OpenTask(choice, context, suite, suite.task.select(choice.selection), workspace)


def fetch(choice: TaskChoice, context: Context) -> Sequence[Path]:
    """Bring a built-in task's pinned files here. A task that has none gives an empty list."""
    options = choice.suite_options(context)
    if not isinstance(choice.target, str):
        return []
    return options.store.ensure(registry.built_in(choice.target).pins(options))
