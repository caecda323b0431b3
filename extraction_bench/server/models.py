"""The paid models that a server offers. All its runs share one cap, across restarts too."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Mapping

from extraction_bench.errors import BenchError, InputError, OverBudgetError, SetupError
from extraction_bench.providers.model import Model
from extraction_bench.runs.context import Monitor, Progress, missing_key
from extraction_bench.runs.execution import execute
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.lock import locked
from extraction_bench.runs.options import Options
from extraction_bench.runs.store import StoredRun
from extraction_bench.tasks.task import Task
from extraction_bench.workspace.tasks import OpenTask

_SERVED = "served"
_BUSY_WAIT_S = 20.0


class NoAnswerError(BenchError):
    """A provider failed, so some document is unfinished. Asking again may help."""


class BusyError(BenchError):
    """Paid work cannot start now."""


class QuietMonitor:
    """Shows no progress. Passes a Ctrl-C on to the run, which then stops as any run does."""

    def __init__(self, monitor: Monitor, closing: threading.Event | None = None) -> None:
        self._monitor = monitor
        self._closing = closing or threading.Event()
        self._passed_on = False
        self.failed = 0

    def notice(self, message: str) -> None:
        self._monitor.notice(message)

    def progress(self, progress: Progress) -> None:
        self.failed = progress.failed
        if self._closing.is_set() and not self._passed_on and not progress.final:
            self._passed_on = True
            raise KeyboardInterrupt


class ServedModels:
    def __init__(self, opened: OpenTask, offered: Mapping[str, Job], options: Options) -> None:
        self._opened = opened
        self._options = options
        self._paying = threading.Lock()
        self._closing = threading.Event()
        self.paid = [n for n, job in offered.items() if job.model and not job.model.provider.free]
        self.jobs = {name: job for name, job in offered.items() if job.model}
        for model in filter(None, (job.model for job in offered.values())):
            self._require_usable(model)

    def _require_usable(self, model: Model) -> None:
        if self._opened.context.lacks_key(model.provider):
            raise SetupError(f"{model.name}: {missing_key(model.provider)}")
        if not model.priced and self._options.max_usd is not None:
            raise InputError(f"{model.name} has no known price for the cap. Give --price IN,OUT.")

    def ask(self, name: str, task: Task) -> StoredRun:
        """The model's run, with every document of `task` finished. None is paid for twice."""
        # The mark makes a later server count this run, even if it offers other models.
        job = self.jobs[name].with_task(task, **{_SERVED: True})
        monitor = QuietMonitor(self._opened.context.monitor, self._closing)
        with self._exclusive():
            opened, elsewhere = self._opened, self._spent_by_other_runs(job)
            try:
                (outcome,) = execute(
                    opened.workspace,
                    [job],
                    self._options,
                    opened.context,
                    monitor=monitor,
                    spent_elsewhere_usd=elsewhere,
                )
            except KeyboardInterrupt:
                raise BusyError("The server is stopping. Every answer received is kept.") from None
        if outcome.unfinished:
            # Only the cap leaves a document unfinished with neither a failure nor a bad set-up.
            failed = monitor.failed or outcome.setup
            raise (NoAnswerError if failed else OverBudgetError)(outcome.problem)
        return outcome.run

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        """One paid request at a time in the workspace, so that two cannot both spend the cap."""
        if not self._paying.acquire(timeout=_BUSY_WAIT_S):
            raise BusyError("Another paid request is under way. Send this one again later.")
        try:
            if self._closing.is_set():
                raise BusyError("The server is stopping.")
            folder = self._opened.workspace.folder
            with locked(folder / ".locks" / _SERVED, f"the served runs in {folder}"):
                yield
        finally:
            self._paying.release()

    def _spent_by_other_runs(self, job: Job) -> float:
        offered = {one.identity for one in self.jobs.values()}
        return sum(
            run.ledger.spend().total_usd
            for run in self._opened.workspace.runs()
            if run.identity != job.identity
            and (run.details.get(_SERVED) or run.identity in offered)
        )

    def close(self) -> None:
        """Start no further call, and wait until those in flight are stored."""
        self._closing.set()
        while not self._paying.acquire(timeout=0.2):  # in steps, to notice a second Ctrl-C
            pass
        self._paying.release()
