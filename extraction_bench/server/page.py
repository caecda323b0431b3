"""The served page and its decisions. Nothing is worked out again until a file under it changes."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from extraction_bench.errors import BenchError, InputError, SetupError
from extraction_bench.fields.judged import judged_fields
from extraction_bench.reporting.page import overview
from extraction_bench.reporting.page.checks import checks_section
from extraction_bench.reporting.page.decisions import Desk
from extraction_bench.reporting.page.markup import Section
from extraction_bench.reporting.page.pictures import pages_of
from extraction_bench.reporting.page.render import render_page
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.report import ReportPlan, plan_report
from extraction_bench.reporting.results import Results
from extraction_bench.review.corrections import read_corrections
from extraction_bench.scoring.scoreboard import Scoreboard, score_workspace
from extraction_bench.server.bodies import Json
from extraction_bench.server.decisions import (
    FILES,
    TO_CHECK,
    ConflictError,
    CorrectionsFile,
    Decision,
    NotOfferedError,
)
from extraction_bench.tasks.document import Document
from extraction_bench.workspace.tasks import OpenTask, open_task

_T = TypeVar("_T")


class _Cached(Generic[_T]):
    def __init__(self, build: Callable[[], _T], key: Callable[[], object]) -> None:
        self._build, self.key, self._lock = build, key, threading.Lock()
        self.held: tuple[object, _T] | None = None

    def __call__(self) -> _T:
        with self._lock:
            key = self.key()  # before building, so that a change meanwhile is seen next time
            if self.held is None or self.held[0] != key:
                self.held = key, self._build()
            return self.held[1]


class ServedPage:
    """Safe to call from many threads. A save never waits for a page to be built."""

    def __init__(self, plan: ReportPlan) -> None:
        self._plan, self._first, self._saving = plan, plan.opened, threading.Lock()
        self._opened = _Cached(self._open, lambda: _stamp(_task_files(self._latest())))
        self._opened.held = self._opened.key(), plan.opened
        self._to_check: dict[str, Document] = {}
        self._board = _Cached(self._score, self._runs_key)
        self._results = _Cached(self._correct, self._corrections_key)
        self.html = _Cached(self._render, self._page_key)

    def decisions(self) -> Json:
        files: dict[str, Json] = {}
        for name, kind in FILES.items():
            file = kind(self._opened())
            try:
                files[name] = {"file": file.name, "rows": file.rows(), "problem": None}
            except BenchError as error:
                files[name] = {"file": file.path.name, "rows": [], "problem": str(error)}
        return {"sheets": files}

    def decide(self, row: Decision) -> Json:
        kind = FILES.get(row["sheet"])
        if kind is None:
            raise InputError(f"'sheet' must be one of {', '.join(FILES)}.")
        with self._saving:
            # Checking a draft changes the task, but nothing that the next check needs.
            opened = self._opened() if kind is CorrectionsFile else self._latest()
            try:
                notices = kind(opened).save(row)
            except SetupError as error:  # such as a file that a spreadsheet has locked
                raise ConflictError(str(error)) from error
            return {"rows": kind(opened).rows(), "notices": list(notices)}

    def scores(self) -> Json:
        results, problem = self._results()
        parts = [overview.recommendation(results)]
        if results.rows:
            parts.append(overview.standings(results).html())
        return {"html": "".join(parts), "problem": problem}

    def picture(self, document_id: str, number: str) -> Json:
        documents = (it for it in self._opened().task.documents if it.id == document_id)
        document = next(documents, self._to_check.get(document_id))
        for at, page in enumerate(pages_of(document) if document else (), 1):
            if str(at) == number:
                return page.picture()
        raise NotOfferedError("There is no such document, or it has no such page to show.")

    def _latest(self) -> OpenTask:
        return self._opened.held[1] if self._opened.held else self._first

    def _open(self) -> OpenTask:
        return open_task(self._first.choice, self._first.context)

    def _score(self) -> Scoreboard:
        opened = self._opened()
        return score_workspace(opened.task, opened.suite.scorer, opened.workspace)

    def _correct(self) -> tuple[Results, str | None]:
        """The results, and why they leave the corrections out, if they do."""
        board, opened = self._board(), self._opened()
        path, corrections, problem = CorrectionsFile(opened).path, None, None
        if path.exists() and board.task.labels and not board.task.references:
            try:
                corrections = read_corrections(path, board.task)
            except InputError as error:
                problem = f"These scores leave out your corrections. {error}"
        if corrections and not any(corrections.decisions.values()):
            corrections = None
        # The policy is read again, since it names fields and these may have changed.
        plan = plan_report(opened, self._plan.terms, policy=self._plan.policy_file)
        return replace(plan, corrections=corrections).results(board), problem

    def _render(self) -> bytes:
        desk = Desk(served=True, sections=self._sections)
        return render_page(self._results()[0], desk=desk).encode("utf-8", "replace")

    def _sections(self, texts: Texts) -> list[Section]:
        sections = []
        for name, kind in TO_CHECK.items():
            file = kind(self._opened())
            try:
                if checks := list(file.checks()):
                    self._to_check.update((it.document.id, it.document) for it in checks)
                    sections.append(checks_section(name, file.title, file.about(), checks, texts))
            except BenchError as error:
                sections.append(Section(name, file.title, str(error), None))
        return sections

    def _runs_key(self) -> object:
        runs = (self._first.workspace.folder / "runs").glob("*/run.json")
        return self._opened.key(), _stamp(path.parent for path in runs)

    def _corrections_key(self) -> object:
        return self._runs_key(), _stamp([CorrectionsFile(self._first).path])

    def _page_key(self) -> object:
        return self._corrections_key(), _stamp(kind(self._first).path for kind in TO_CHECK.values())


def _task_files(opened: OpenTask) -> Iterator[Path | str]:
    """The task file, whatever it names, the documents, and the judge's verdicts."""
    workspace, target = opened.workspace.folder, opened.choice.target
    if judged_fields(opened.task.fields):
        yield workspace / "runs"
    if not isinstance(target, Path):
        return
    yield target
    yield from filter(None, (document.content.path for document in opened.task.documents))
    with contextlib.suppress(OSError, ValueError):
        for name in ("documents", *_texts(json.loads(target.read_bytes()))):
            path = target.parent / name
            # The workspace changes with every decision.
            if os.path.exists(path) and not workspace.resolve().is_relative_to(path.resolve()):
                yield path


def _texts(spec: Any) -> Iterator[str]:
    if isinstance(spec, str):
        yield spec
    elif isinstance(spec, (dict, list)):
        for name, part in spec.items() if isinstance(spec, dict) else enumerate(spec):
            if name != "fields":
                yield from _texts(part)


def _stamp(paths: Iterable[Path | str]) -> int:
    """Changes when any of these files does, or any file in these folders."""
    stamps, left = set(), list(map(str, paths))
    while left:
        path = left.pop()
        with contextlib.suppress(OSError):
            found = os.stat(path)
            if not stat.S_ISDIR(found.st_mode):
                stamps.add((path, found.st_mtime_ns, found.st_size, found.st_ino))
            else:
                with os.scandir(path) as entries:
                    left += [it.path for it in entries if not (it.is_symlink() and it.is_dir())]
    return hash(frozenset(stamps))
