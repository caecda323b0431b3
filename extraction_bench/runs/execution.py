"""Carries out a command's jobs under one cap: providers side by side, and Ctrl-C obeyed."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from extraction_bench.calls.attempt import seconds_of, timestamp
from extraction_bench.calls.budget import Budget
from extraction_bench.calls.caller import Caller, Patience
from extraction_bench.calls.halt import POLL_S, Halt
from extraction_bench.calls.ledger import Ledger
from extraction_bench.calls.pacer import Pacer
from extraction_bench.net.http import Client
from extraction_bench.providers.model import Model
from extraction_bench.runs.asking import BatchMode, ask_model
from extraction_bench.runs.cap import check_cap
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.runs.plan import Job, Plan, plan_jobs
from extraction_bench.runs.progress import Monitor, Progress
from extraction_bench.runs.runner import Runner, in_threads
from extraction_bench.runs.store import StoredRun, Workspace


@dataclass(frozen=True)
class Terms:
    """What holds for every job of a command."""

    cap_usd: float | None
    patience: Patience
    key_for: Callable[[Model], str | None] = field(repr=False)
    environ: Mapping[str, str] = field(repr=False)
    partial: bool = False
    batch: BatchMode = BatchMode.OFF
    rpm: float | None = None
    tpm: float | None = None
    spent_elsewhere_usd: float = 0.0  # by runs that share the cap but are not among the jobs


class Outcome(NamedTuple):
    job: Job
    run: StoredRun
    worked_on: int
    unfinished: int
    why: str | None  # the run is incomplete or was stopped
    setup: bool  # whether the user must put something right


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the calls in flight were waited for and stored."""


def execute(
    workspace: Workspace, jobs: Sequence[Job], terms: Terms, monitor: Monitor
) -> list[Outcome]:
    with contextlib.ExitStack() as held:
        for identity in sorted({job.identity for job in jobs}, key=lambda one: one.digest):
            held.enter_context(workspace.lock(identity))
        plans = plan_jobs(workspace, jobs)
        for warning in dict.fromkeys(text for plan in plans for text in plan.warnings()):
            monitor.notice(warning)
        runs = [_open(workspace, plan, held, monitor) if plan.run else None for plan in plans]
        if terms.batch is not BatchMode.CANCEL:
            in_batches = terms.batch is not BatchMode.OFF
            check_cap(plans, terms.cap_usd, terms.partial, in_batches, terms.spent_elsewhere_usd)
        opened = [run or _open(workspace, plan, held, monitor) for plan, run in zip(plans, runs)]
        client = held.enter_context(contextlib.closing(Client(terms.environ)))
        return _Execution(plans, opened, terms, client, monitor).run()


def _open(
    workspace: Workspace, plan: Plan, held: contextlib.ExitStack, monitor: Monitor
) -> StoredRun:
    job, task = plan.job, plan.job.task
    run = plan.run or workspace.create(job.identity, job.hints, job.details)
    if plan.run is None and plan.predecessor is not None:
        changes = ", ".join(job.identity.changes_from(plan.predecessor.identity))
        monitor.notice(
            f"New run {run.name}, beside {plan.predecessor.name}. What changed: {changes}."
        )
    run.details.update(job.details, data=task.pins)
    if task.selection.shard or (task.whole and "shards" in run.details):
        shard = "{}/{}".format(*task.selection.shard or (1, 1))
        run.details["shards"] = sorted({shard, *run.details.get("shards", ())})
    run.used = timestamp()
    run.save()
    run.prove_writable()
    if isinstance(job, ModelJob):
        held.callback(run.ledger.close)
        for subject, attempt in plan.unledgered:
            run.ledger.restore(subject, [attempt])
        plan.unledgered.clear()
        run.ledger.acknowledge_damage()
        _price_earlier_calls(run.ledger, job.model)
    return run


def _price_earlier_calls(ledger: Ledger, model: Model) -> None:
    """Calls made while the price was unknown count against the cap once it is known."""
    if model.priced and ledger.spend().unpriced:
        for subject in ledger.subjects():
            for attempt in ledger.history(subject):
                if attempt.cost_usd is None and attempt.usage:
                    when, in_batch = seconds_of(attempt.time), attempt.batch is not None
                    cost_usd = model.cost_usd(attempt.usage, when, batch=in_batch)
                    ledger.write(subject, attempt._replace(cost_usd=cost_usd), flush=False)


class _Execution:
    def __init__(
        self,
        plans: Sequence[Plan],
        runs: Sequence[StoredRun],
        terms: Terms,
        client: Client,
        monitor: Monitor,
    ) -> None:
        self._terms = terms
        self._monitor = monitor
        self._halt = Halt()
        spent = terms.spent_elsewhere_usd + sum(plan.spend.total_usd for plan in plans)
        self._budget = Budget(terms.cap_usd, spent)
        self._callers: dict[Runner, Caller] = {}
        self._runners: list[Runner] = []
        provider_halts: dict[object, Halt] = defaultdict(lambda: Halt(self._halt))
        pacers: dict[object, Pacer] = {}
        for plan, run in zip(plans, runs):
            job = plan.job
            if not isinstance(job, ModelJob):
                self._runners.append(Runner(plan, run, Halt(self._halt), self._halt))
                continue
            pacer = pacers.setdefault(
                (_endpoint(job), job.model.name, job.paced), Pacer(terms.rpm, terms.tpm, job.paced)
            )
            caller = Caller(
                job.model,
                terms.key_for(job.model),
                client,
                run.ledger,
                self._budget,
                pacer,
                terms.patience,
                provider_halts[_endpoint(job)],
                monitor.notice,
                [lender.ledger for lender in plan.lenders],
            )
            self._runners.append(Runner(plan, run, caller.halt, self._halt))
            self._callers[self._runners[-1]] = caller

    def run(self) -> list[Outcome]:
        lanes: dict[object, list[Runner]] = defaultdict(list)
        for runner in self._runners:
            job = runner.plan.job
            # Batches wait for hours, so each waits in a lane of its own.
            alone = self._terms.batch is BatchMode.WAIT
            lane = (runner if alone else _endpoint(job)) if isinstance(job, ModelJob) else None
            lanes[lane].append(runner)
        works = [partial(self._run_lane, lane) for lane in lanes.values()]
        self._watch(partial(in_threads, works, self._halt))
        return [self._outcome(runner) for runner in self._runners]

    def _run_lane(self, runners: Sequence[Runner]) -> None:
        for runner in runners:
            job = runner.plan.job
            if runner.halt.reason:
                continue
            if isinstance(job, ModelJob):
                ask_model(runner, job, self._callers[runner], self._terms.batch)
            else:
                runner.work(runner.plan.left, job.extractor, job.workers)

    def _watch(self, work: Callable[[], None]) -> None:
        """Work in the background, so that this thread can show progress and hear Ctrl-C."""
        ended, errors, interrupted = threading.Event(), [], False

        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                errors.append(error)
            finally:
                ended.set()

        threading.Thread(target=guarded, daemon=True).start()
        while not ended.is_set():
            try:
                if not ended.wait(POLL_S):
                    self._monitor.progress(self._progress(final=False))
            except KeyboardInterrupt:
                if interrupted:
                    raise
                interrupted = True
                self._halt.stop("interrupted")
                self._monitor.notice("Waiting for the calls in flight. Ctrl-C again leaves now.")
        self._monitor.progress(self._progress(final=True))
        if interrupted:
            raise Interrupted
        if errors:
            raise errors[0]

    def _progress(self, final: bool) -> Progress:
        total = sum(len(runner.plan.job.task.documents) for runner in self._runners)
        left = sum(len(runner.plan.left) for runner in self._runners)
        finished = sum(len(runner.statuses) for runner in self._runners)
        pacers = {caller.pacer for caller in self._callers.values()}
        return Progress(
            done=total - left + finished,
            total=total,
            failed=sum(len(runner.failures) for runner in self._runners),
            spent_usd=self._budget.committed_usd if self._callers else None,
            cap_usd=self._budget.cap_usd,
            waiting=sum(pacer.waiting for pacer in pacers),
            final=final,
        )

    def _outcome(self, runner: Runner) -> Outcome:
        unfinished = len(runner.plan.left) - len(runner.statuses)
        # A provider's stop says nothing about a run that had already ended.
        stopped = runner.halt.reason if unfinished or runner.halt.own else None
        why = stopped or (self._why_unfinished(runner) if unfinished else None)
        setup = stopped is not None and runner.halt.setup
        return Outcome(runner.plan.job, runner.run, len(runner.plan.left), unfinished, why, setup)

    def _why_unfinished(self, runner: Runner) -> str:
        caller = self._callers.get(runner)
        if caller and (pending := sum(1 for _ in caller.ledger.in_batches())):
            return (
                f"{pending:,} request(s) wait in a batch. The same command collects them later; "
                "--wait polls until then."
            )
        if caller and caller.misfits:
            return (
                f"the cap of ${self._budget.cap_usd:g} is reached: no further call's worst case "
                "fits. Raise --max-usd to go on."
            )
        if not runner.failures:
            return "they were not asked."
        [(commonest, _)] = Counter(runner.failures.values()).most_common(1)
        names = [name for name, error in runner.failures.items() if error == commonest]
        listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        again = " The same command tries them again." if runner.plan.job.resumes else ""
        return f"{commonest.rstrip('.')} ({listed}).{again}"


def _endpoint(job: ModelJob) -> tuple[str, str]:
    return job.model.provider.name, job.model.base_url
