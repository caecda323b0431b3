"""Makes a planned run ready to be written to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from extraction_bench.calls.attempt import timestamp
from extraction_bench.calls.ledger import Ledger
from extraction_bench.calls.settlement import price
from extraction_bench.providers.model import Model
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.runs.plan import Plan
from extraction_bench.runs.store import StoredRun, Workspace


@contextlib.contextmanager
def open_run(workspace: Workspace, plan: Plan) -> Iterator[StoredRun]:
    job, task = plan.job, plan.job.task
    run = plan.run or workspace.create(job.identity, job.hints, job.details)
    if plan.run is None and plan.predecessor is not None:
        changes = ", ".join(job.identity.changes_from(plan.predecessor.identity))
        run.notify(f"New run {run.name}, beside {plan.predecessor.name}. What changed: {changes}.")
    if run.details.get("port") != job.details.get("port") and not job.details.get("simulated"):
        run.notify(
            f"{run.name} goes on from answers that came through another port. If this server has "
            "another model behind the same name, give a --tag."
        )
    run.details.update(job.details, data=task.pins)
    if task.selection.shard or (task.whole and "shards" in run.details):
        shard = "{}/{}".format(*task.selection.shard or (1, 1))
        run.details["shards"] = sorted({shard, *run.details.get("shards", ())})
    run.used = timestamp()
    run.save()
    run.prove_writable()
    with contextlib.closing(run.ledger):
        if isinstance(job, ModelJob):
            for subject, attempt in plan.unledgered:
                run.ledger.restore(subject, [attempt])
            plan.unledgered.clear()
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
