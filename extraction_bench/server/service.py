"""What the API does with one task. A request names an extractor on offer or a stored run."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from extraction_bench.errors import InputError, SetupError, did_you_mean
from extraction_bench.gates.comparability import GatedRun, compare_sides
from extraction_bench.gates.comparison import require_baseline
from extraction_bench.gates.floors import require_gateable, require_gateable_task
from extraction_bench.gates.run_finder import current_run, removed_documents
from extraction_bench.gates.verdict import Verdict
from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.report import plan_report
from extraction_bench.reporting.results import Results
from extraction_bench.review_plan.flags import Flagger, flags_of, review_of
from extraction_bench.review_plan.signs import RunAnswer
from extraction_bench.runs.context import Context
from extraction_bench.runs.execution import execute
from extraction_bench.runs.identity import CONTROL
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.store import StoredRun
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.scoreboard import DocumentState, Scoreboard, score_run, task_runs
from extraction_bench.server.bodies import Json, answer_json, fields_json, score_json
from extraction_bench.server.decisions import NotOfferedError
from extraction_bench.server.models import QuietMonitor, ServedModels
from extraction_bench.server.page import ServedPage
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import TASK_FILE, Task
from extraction_bench.workspace.jobs import named_jobs, offline_names, options_for_model, price_list
from extraction_bench.workspace.tasks import OpenTask, TaskChoice, open_task

# Posted documents have no labels, so their runs stay out of every report on the task.
_POSTED_SPLIT = "posted-text"
_LONGEST_NAME_SHOWN = 100
_SAMPLE_TASK = "statements"


class Service:
    """Safe to call from many threads."""

    def __init__(
        self,
        opened: OpenTask,
        models: Sequence[str],
        options: Options,
        policy: Path | None,
        terms: Terms | None = None,
    ) -> None:
        if options.repeats > 1:
            raise InputError("--repeats does not apply to a server, which pays for an answer once.")
        plan = plan_report(opened, terms or Terms(), policy=policy)
        self._opened, self._options, self._task = opened, options, opened.task
        prices, offline = price_list(options), offline_names(opened)
        self.extractors: dict[str, Job] = {}
        for name in (*offline, *models):
            jobs = named_jobs(
                opened, name, options_for_model(models, name, options, prices), prices
            )
            for job in jobs:
                self.extractors[job.identity.short_name(job.task) if jobs[1:] else name] = job
        self._models = ServedModels(opened, self.extractors, options)
        self._documents = {document.id: document for document in self._task.documents}
        self._policy = plan.policy
        self._scoring = threading.RLock()  # scoring the whole task is slow, so one at a time
        self._flagger = Flagger(self._task)
        self._not_yet_run = set(offline)
        self.review = ServedPage(plan)

    def require_no_paid_model(self) -> None:
        """For a server that was given no cap."""
        if paid := self._models.paid:
            raise InputError(
                f"--models {','.join(paid)}: whoever can reach the server can spend money, so give "
                "--max-usd X too. It caps all the server's runs together, across restarts."
            )

    def close(self) -> None:
        self._models.close()

    def describe(self) -> Json:
        task = self._task
        return {
            "task": task.name,
            "split": task.split,
            "evidence": task.evidence,
            "fields": fields_json(task.fields),
            "checks": [check.text for check in task.checks],
            "extractors": [
                {"name": name, "kind": job.identity.kind} for name, job in self.extractors.items()
            ],
            "runs": [run.name for run in task_runs(task, self._opened.workspace)],
            "documents": list(self._documents),
        }

    def page(self) -> bytes:
        """The workspace's runs, with the offline extractors' among them. It spends nothing."""
        with self._scoring:
            for name in sorted(self._not_yet_run):
                self._run(name)
            return self.review.html()

    def extract_document(self, name: str, document_id: str) -> Json:
        _require("extractor", name, self.extractors)
        _require("document", document_id, self._documents)
        return self._extract(name, self._task.part([self._documents[document_id]]))

    def extract_text(self, name: str, text: str) -> Json:
        _require("extractor", name, self.extractors)
        if self.extractors[name].identity.kind == CONTROL:
            raise InputError(f"{name} copies labels, and posted text has none. Give a document_id.")
        content = TextSpool().add(text)
        task = replace(
            self._task,
            split=_POSTED_SPLIT,
            documents=[Document(content.digest, content)],
            labels={},
            selection=Selection(),
            split_size=None,
        )
        return self._extract(name, task)

    def _extract(self, name: str, task: Task) -> Json:
        job, (document,) = self.extractors[name], task.documents
        if job.model is None:
            extraction = job.extractor(None)(document)
            reading = extraction and extraction.reading
            disagreements = None
        else:
            record = self._models.ask(name, task).record(document)
            reading = record and record.reading(task.fields)
            disagreements = record.disagreements if record else None
        if reading is None:
            raise SetupError(f"{name} left no answer for {document.id}. Send the request again.")
        tally = FieldScorer(task.evidence).tally(task, document, reading.cells)
        state = DocumentState(reading.status, reading.dropped, None, disagreements)
        reasons = self._flagger.reasons(document, RunAnswer(name, tally, state))
        review = review_of(flags_of(document, reasons))
        return {"extractor": name, **answer_json(task, document, reading), "review": review}

    def score(self, name: str) -> Json:
        board = (self._stored(name) or self._scored(self._run(name))).board
        with self._scoring:
            return {"extractor": name, **score_json(Results(board, Terms()))}

    def compare(self, baseline: str, candidate: str) -> Verdict:
        """Whatever rules out a verdict is refused before anything is paid for."""
        task, old, new = self._task, self._stored(baseline), self._stored(candidate)
        require_gateable_task(task, labelled=task.labelled)
        if new:
            require_gateable(new.board, new.run)
        old = old or self._scored(self._run(baseline))
        require_baseline(old.board, old.run)
        return compare_sides(old, new or self._scored(self._run(candidate)), self._policy)

    def _stored(self, name: str) -> GatedRun | None:
        """The workspace's run of this name or model. None for an extractor that is on offer."""
        if name in self.extractors:
            return None
        runs = task_runs(self._task, self._opened.workspace)
        by_name = {run.name: run for run in runs}
        models = [model for run in runs for model in run.identity.names]
        _require("extractor or run", name, [*self.extractors, *by_name, *models])
        own = [run for run in runs if name in run.identity.names]
        return self._scored(by_name.get(name) or current_run(name, own, self._task, runs))

    def _scored(self, stored: StoredRun) -> GatedRun:
        suite, removed = self._opened.suite, removed_documents(stored, self._task)
        with self._scoring:
            run = score_run(self._task, suite.scorer, stored)
        return GatedRun(
            replace(self._board(), runs=[run]), run, suite.allowed_drop, removed=removed
        )

    def _board(self) -> Scoreboard:
        return Scoreboard(self._task, self._opened.suite.scorer, [])

    def _run(self, name: str) -> StoredRun:
        opened, job = self._opened, self.extractors[name]
        if job.model is not None:
            return self._models.ask(name, self._task)
        with self._scoring:
            monitor = QuietMonitor(opened.context.monitor)
            (outcome,) = execute(
                opened.workspace, [job], self._options, opened.context, monitor=monitor
            )
            self._not_yet_run.discard(name)
        return outcome.run


def open_served_task(choice: TaskChoice, context: Context) -> OpenTask:
    """The chosen task, or else the bundled sample."""
    if choice.task is None and not os.path.isfile(TASK_FILE):
        context.monitor.notice(
            f"There is no --task and no ./{TASK_FILE}: serving the sample {_SAMPLE_TASK!r}."
        )
        choice = replace(choice, task=_SAMPLE_TASK, built_in=True)
    return open_task(choice, context)


def _require(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        shown = name[:_LONGEST_NAME_SHOWN]
        raise NotOfferedError(
            f"There is no {kind} {shown!r} here.{did_you_mean(shown, list(known)[:2000])} "
            "GET /fields lists them."
        )
