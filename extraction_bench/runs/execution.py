"""Carries out a command's jobs under one cap: providers side by side, and Ctrl-C obeyed."""

from __future__ import annotations

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from extraction_bench.calls.attempt import timestamp
from extraction_bench.calls.budget import Budget
from extraction_bench.calls.caller import Caller
from extraction_bench.calls.halt import POLL_S, Halt
from extraction_bench.calls.ledger import Ledger
from extraction_bench.calls.pacer import Pacer
from extraction_bench.calls.retries import RetryLimits
from extraction_bench.calls.sender import Sender
from extraction_bench.calls.settlement import price
from extraction_bench.calls.stops import StopRules
from extraction_bench.errors import InputError, option
from extraction_bench.net.http import Client
from extraction_bench.providers.model import Model
from extraction_bench.runs.asking import ask_model
from extraction_bench.runs.cap import ROUNDING_USD, cap_programs, check_cap
from extraction_bench.runs.capacity import possible_workers
from extraction_bench.runs.context import Context, Monitor, Progress
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome, outcome_of
from extraction_bench.runs.plan import Plan, plan_jobs
from extraction_bench.runs.runner import Runner, in_threads
from extraction_bench.runs.store import StoredRun, Workspace


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the calls in flight were waited for and stored."""


def execute(
    workspace: Workspace,
    jobs: Sequence[Job],
    options: Options,
    context: Context,
    *,
    monitor: Monitor | None = None,
    spent_elsewhere_usd: float = 0.0,
) -> list[Outcome]:
    """`spent_elsewhere_usd` is by runs that share the cap but are not among the jobs."""
    monitor = monitor or context.monitor
    with contextlib.ExitStack() as held:
        for identity in sorted({job.identity for job in jobs}, key=lambda one: one.digest):
            held.enter_context(workspace.lock(identity))
        plans = plan_jobs(workspace, jobs)
        for warning in dict.fromkeys(text for plan in plans for text in plan.warnings()):
            monitor.notice(warning)
        cap_programs(plans, options)
        in_batches = any(plan.batched for plan in plans)
        if options.cancel_batch:
            plans = _cancellable(plans)
        # Skip the cap check while a batch is open: its reservation would block collecting it.
        elif not in_batches:
            check_cap(plans, options.max_usd, options.partial, options.batch, spent_elsewhere_usd)
        opened = [held.enter_context(_open_run(workspace, plan)) for plan in plans]
        client = held.enter_context(contextlib.closing(Client(context.environ)))
        spent = spent_elsewhere_usd + sum(plan.spend.total_usd for plan in plans)
        execution = _Execution(options, context, monitor, client, Budget(options.max_usd, spent))
        for plan, run in zip(plans, opened):
            execution.add(plan, run)
        return execution.run()


@contextlib.contextmanager
def _open_run(workspace: Workspace, plan: Plan) -> Iterator[StoredRun]:
    job, task = plan.job, plan.job.task
    run = plan.run or workspace.create(job.identity, job.hints, job.details)
    if plan.run is None and plan.predecessor is not None:
        changes = ", ".join(
            job.identity.changes_from(plan.predecessor.identity, bool(task.prompts))
        )
        run.notify(f"New run {run.name}, beside {plan.predecessor.name}. What changed: {changes}.")
    if run.details.get("port") != job.details.get("port") and not job.details.get("simulated"):
        run.notify(
            f"{run.name} goes on from answers that came through another port. If this server has "
            f"another model behind the same name, give a {option('tag')}."
        )
    run.details.update(job.details, data=task.pins)
    if task.selection.shard or (task.whole and "shards" in run.details):
        shard = "{}/{}".format(*task.selection.shard or (1, 1))
        run.details["shards"] = sorted({shard, *run.details.get("shards", ())})
    run.used = timestamp()
    run.save()
    run.prove_writable()
    with contextlib.closing(run.ledger):
        if job.model is not None:
            for subject, attempt in plan.missing_from_ledger:
                run.ledger.restore(subject, [attempt])
            plan.missing_from_ledger.clear()
            run.ledger.acknowledge_damage()
            _price_earlier_calls(run.ledger, job.model)
        yield run


def _price_earlier_calls(ledger: Ledger, model: Model) -> None:
    """Calls made while the price was unknown count against the cap once it is known."""
    if model.priced and ledger.spend().unpriced:
        for subject in ledger.subjects():
            for attempt in ledger.history(subject):
                if attempt.cost_usd is None and attempt.usage:
                    cost_usd, factor = price(model, attempt, attempt.usage)
                    priced = attempt._replace(cost_usd=cost_usd, price_factor=factor)
                    ledger.write(subject, priced, flush=False)


def _cancellable(plans: Sequence[Plan]) -> list[Plan]:
    existing = [plan for plan in plans if plan.run is not None]
    if not existing:
        raise InputError(
            f"{option('cancel_batch')}: no run has this task, model and settings, so none is open."
        )
    return existing


class _Execution:
    def __init__(
        self, options: Options, context: Context, monitor: Monitor, client: Client, budget: Budget
    ) -> None:
        self._options = options
        self._context = context
        self._monitor = monitor
        self._client = client
        self._budget = budget
        self._halt = Halt()
        self._provider_halts: dict[object, Halt] = defaultdict(lambda: Halt(self._halt))
        self._pacers: dict[object, Pacer] = {}
        self._runners: list[Runner] = []

    def add(self, plan: Plan, run: StoredRun) -> None:
        model = plan.job.model
        caller = self._caller(plan, run, model) if model else None
        self._runners.append(Runner(plan, run, self._halt, caller))

    def _caller(self, plan: Plan, run: StoredRun, model: Model) -> Caller:
        options, paced = self._options, plan.job.paced
        sender = Sender(
            model=model,
            key=self._context.key(model.provider),
            client=self._client,
            ledger=run.ledger,
            budget=self._budget,
            pacer=self._pacers.setdefault(
                (_endpoint(model), model.name, paced), Pacer(options.rpm, options.tpm, paced)
            ),
            retry_limits=RetryLimits(
                options.request_timeout, options.max_attempts, options.max_wait
            ),
            stops=StopRules(self._provider_halts[_endpoint(model)], run.ledger.has_answer),
        )
        return Caller(sender, self._monitor.notice, [source.ledger for source in plan.reusable])

    def run(self) -> list[Outcome]:
        self._watch(self._run_all)
        return [outcome_of(runner, self._options.cancel_batch) for runner in self._runners]

    def _run_all(self) -> None:
        runners = self._runners
        while runners and not self._halt.reason:
            lanes: dict[object, list[Runner]] = defaultdict(list)
            for runner in runners:
                job = runner.plan.job
                # Batches wait for hours, so each waits in a lane of its own.
                alone = self._options.wait and not self._options.cancel_batch
                lane = (runner if alone else _endpoint(job.model)) if job.model else None
                lanes[lane].append(runner)
            self._fit_workers(list(lanes.values()))
            in_threads([partial(self._run_lane, lane) for lane in lanes.values()], self._halt)
            runners = [runner for runner in runners if self._cap_has_room_again(runner)]

    def _fit_workers(self, lanes: Sequence[Sequence[Runner]]) -> None:
        wanted = sum(max(min(r.most_workers, len(r.plan.left)) for r in lane) for lane in lanes)
        possible = possible_workers(wanted, len(self._runners))
        if possible < wanted:
            self._monitor.notice(
                f"This machine's limits on memory, threads or open files allow {possible} of the "
                f"{wanted} workers ({option('workers')}), so the run goes on with fewer."
            )
            for runner in self._runners:
                asked = min(runner.most_workers, len(runner.plan.left))
                runner.most_workers = max(asked * possible // wanted, 1)

    def _cap_has_room_again(self, runner: Runner) -> bool:
        """Whether the cap refused a call for reservations that batches have since released."""
        stops = runner.caller and runner.caller.stops
        if not stops or not stops.refused_by_cap or stops.halt.reason:
            return False
        return self._budget.committed_usd < stops.refused_at_usd - ROUNDING_USD

    def _run_lane(self, runners: Sequence[Runner]) -> None:
        for runner in runners:
            job = runner.plan.job
            if runner.halt.reason:
                continue
            if runner.caller is None:
                affordable = runner.plan.left[: runner.plan.affordable]
                runner.work(affordable, job.extractor(None), job.workers)
            else:
                ask_model(runner, runner.caller, self._options)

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
        finished = sum(len(runner.finished) for runner in self._runners)
        pacers = {runner.caller.sender.pacer for runner in self._runners if runner.caller}
        return Progress(
            done=total - left + finished,
            total=total,
            failed=sum(len(runner.failures) for runner in self._runners),
            spent_usd=self._budget.committed_usd if pacers else None,
            cap_usd=self._budget.cap_usd,
            waiting=sum(pacer.waiting for pacer in pacers),
            final=final,
        )


def _endpoint(model: Model) -> tuple[str, str]:
    return model.provider.name, model.base_url
