"""`extract` of 20,000 files, beside `run` on as many labelled documents."""

from __future__ import annotations

from benchmarks.speed.invoices import Invoices
from benchmarks.speed.rig import MODELS, SENDING, Rig, Target

_NEW = Invoices(20_000, evidence=False, mistakes=0)
_LABELLED = _NEW._replace(documents=200)


def targets(rig: Rig) -> list[Target]:
    rig.respond, calls = _NEW.respond, _NEW.documents
    whole = _NEW.write_task(rig.folder / "whole")
    run = rig.take("run", lambda: rig.first_run(whole, calls), 1)
    task = _LABELLED.write_task(rig.folder / "task")
    for model in MODELS[:2]:
        rig.first_run(task, _LABELLED.documents, model)
    inbox = _NEW.write_inbox(rig.folder / "inbox")
    words = ("extract", str(inbox), "--model", MODELS[0], "--precision", "0.95", *SENDING)
    one = rig.take("extract", lambda: rig.bench(task, *words, "--to", "a.csv", calls=calls), 1)
    more = ("--second-model", MODELS[1], "--to", "b.csv")
    two = rig.take("with a second model", lambda: rig.bench(task, *words, *more, calls=calls), 1)
    return [
        Target("extract's CPU over run's", one.cpu_s / run.cpu_s, 1.5),
        Target("the second model's CPU over run's", two.cpu_s / run.cpu_s, 1.5),
        Target("extract's peak MB", max(one.peak_mb, two.peak_mb), 200),
    ]
