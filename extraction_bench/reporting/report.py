"""Scoring a workspace's runs and writing the report."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from extraction_bench import markdown
from extraction_bench.errors import BenchError, option, raise_problems
from extraction_bench.files import write_file
from extraction_bench.gates.policy import Policy, read_policy
from extraction_bench.reporting import chart, results_sqlite
from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.page.decisions import Desk
from extraction_bench.reporting.page.render import render_page
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.results_json import results_json
from extraction_bench.reporting.results_markdown import results_markdown
from extraction_bench.reporting.results_terminal import summary
from extraction_bench.review.corrections import (
    COLUMNS,
    REQUIRED,
    Corrections,
    read_corrections,
    read_sheet,
)
from extraction_bench.review.files import review_files, write_corrections_sheet
from extraction_bench.review_plan.planning import require_precision
from extraction_bench.runs.store import Workspace
from extraction_bench.scoring.scoreboard import Scoreboard, score_workspace, task_runs
from extraction_bench.workspace.tasks import OpenTask

_CHART = "results.svg"
_NO_TERMS = Terms()
# By term: its option, the largest value that makes sense, and what to give.
_TERMS = {
    "min_score": ("min_score", 1, "a score from 0 to 1, such as 0.9"),
    "max_p95_s": ("max_p95", math.inf, "seconds from 0 up, such as 5"),
    "margin": ("margin", 1, "a loss of score from 0 to 1, such as 0.02"),
    "volume": ("volume", math.inf, "documents a month, such as 50000"),
    "error_cost": ("error_cost", 1e12, "dollars for each document with an error, such as 2.5"),
}


@dataclass(frozen=True)
class Report:
    summary: str  # as the terminal shows it
    files: tuple[Path, ...]
    _json: str = field(repr=False)

    @property
    def recommendation(self) -> Mapping[str, Any]:
        """`run` and `model`, which are None if no run is recommended, and `reason`."""
        return dict(self.to_json()["recommendation"])

    def to_json(self) -> dict[str, Any]:
        """The content of results.json."""
        return dict(json.loads(self._json))


@dataclass(frozen=True)
class ReportPlan:
    """A report whose terms and files are known to be good, before there need be any run."""

    opened: OpenTask
    terms: Terms
    corrections: Corrections | None
    sqlite: Path | None
    policy: Policy | None
    policy_file: Path | None = None

    def results(self, board: Scoreboard | None = None) -> Results:
        """Scores the runs as they are now, unless given their scores, and writes nothing."""
        task, scorer, workspace = self.opened.task, self.opened.suite.scorer, self.opened.workspace
        board = board or score_workspace(task, scorer, workspace)
        found = Results(board, self.terms, policy=self.policy)
        if self.corrections is None:
            return found
        corrected = replace(found, board=_rescored(board, self.corrections, workspace))
        return replace(found, corrected=corrected, corrections=self.corrections)

    def write(self, program: str = "bench.py") -> Report:
        """`program` starts the command that the page suggests for scoring again."""
        found, workspace = self.results(), self.opened.workspace
        folder = self.opened.report_folder
        terms = [(name, getattr(self.terms, term)) for term, (name, *_) in _TERMS.items()]
        terms += [("precision", self.terms.precision), ("policy", self.policy_file)]
        texts = _texts(found, f"{program} report {self.opened.choice.as_flags(terms)}".rstrip())
        if not found.rows and _holds_published_report(folder):
            kept = f"{summary(found, [])}\n\n{folder / 'results.md'} is left as it is."
            return Report(kept, (), texts["results.json"])
        files = [folder / name for name in texts]
        for path, text in zip(files, texts.values()):
            write_file(path, text)
        if sheet := write_corrections_sheet(folder, found.board, found.review):
            files.append(sheet.path)
            for notice in sheet.notices:
                workspace.notify(notice)
            if self.corrections is None and _holds_decisions(sheet.path):
                workspace.notify(
                    f"This report leaves out the decisions in {sheet.path}. To score with them, "
                    f"add {option('corrections', sheet.path)}."
                )
        _remove_stale(folder, {run.name for run in workspace.runs()}, _CHART in texts)
        if self.sqlite:
            results_sqlite.export(self.sqlite, found, task_runs(found.task, workspace))
            files.append(self.sqlite)
        listed = dict.fromkeys(
            str(path.parent / "*.md" if path.parent == folder / "errors" else path)
            for path in files
        )
        return Report(summary(found, list(listed)), tuple(files), texts["results.json"])


def plan_report(
    opened: OpenTask,
    terms: Terms = _NO_TERMS,
    corrections: Path | None = None,
    sqlite: Path | None = None,
    policy: Path | None = None,
) -> ReportPlan:
    raise_problems(
        [
            f"{option(name, value)}: give {wanted}."
            for term, (name, largest, wanted) in _TERMS.items()
            if (value := getattr(terms, term)) is not None
            if not (0 <= value <= largest and math.isfinite(value))
        ]
    )
    require_precision(terms.precision)
    if sqlite is not None:
        results_sqlite.require_exportable(sqlite)
    rules = (
        read_policy(policy, Scoreboard(opened.task, opened.suite.scorer, ())) if policy else None
    )
    if corrections is None:
        return ReportPlan(opened, terms, None, sqlite, rules, policy)
    corrected = read_corrections(corrections, opened.task)
    for notice in corrected.notices:
        opened.context.monitor.notice(notice)
    return ReportPlan(opened, terms, corrected, sqlite, rules, policy)


def _rescored(board: Scoreboard, corrections: Corrections, workspace: Workspace) -> Scoreboard:
    """Only corrected documents are read again: one may need an answer that scoring ignored."""
    task, stored = corrections.task, {run.name: run for run in workspace.runs()}
    changed = {at: it for at, it in enumerate(task.documents) if it.id in corrections.changed}
    runs = []
    for run in board.runs:
        tallies = list(run.tallies)
        for position, document in changed.items():
            record = stored[run.name].record(document)
            answer = record.reading(task.fields).cells if record else {}
            tallies[position] = board.scorer.tally(task, document, answer)
        runs.append(replace(run, tallies=tallies))
    return Scoreboard(task, board.scorer, runs)


def _texts(found: Results, command: str) -> dict[str, str]:
    """Each file's text, by its path within the report's folder."""
    picture = chart.chart(found)
    texts = {
        "results.md": results_markdown(found, picture and _CHART),
        "results.html": render_page(found, picture, Desk(command)),
        "results.json": json.dumps(results_json(found), indent=2, ensure_ascii=False) + "\n",
        **({_CHART: picture} if picture else {}),
        **review_files(found.board, found.review),
    }
    for run in found.runs:
        texts[f"errors/{run.name}.md"] += _signature(run.name)
    return texts


def _holds_decisions(sheet: Path) -> bool:
    try:
        return any(row.text("decision") for row in read_sheet(sheet, COLUMNS, REQUIRED))
    except BenchError:
        return False


def _holds_published_report(folder: Path) -> bool:
    """As in a fresh clone: the tables were committed, and their runs and other files were not."""
    return (folder / "results.md").exists() and not (folder / "results.json").exists()


def _signature(run_name: str) -> str:
    """The last line of a run's errors file. It names the run, so a renamed copy is kept."""
    return f"\n`report` writes this file, and removes it once {markdown.code(run_name)} is gone.\n"


def _remove_stale(folder: Path, run_names: set[str], has_chart: bool) -> None:
    """Remove what an earlier report wrote and this one has no use for."""
    marks = {} if has_chart else {folder / _CHART: chart.OPENING}
    for path in folder.glob("errors/*.md"):
        if path.stem not in run_names:
            marks[path] = _signature(path.stem)
    for path, mark in marks.items():
        with contextlib.suppress(OSError):
            content = path.read_text(encoding="utf-8", errors="replace")
            if content.startswith(mark) or content.endswith(mark):
                path.unlink()
