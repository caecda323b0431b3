"""What evidence costs: the same documents and answers, with quotes and without."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from benchmarks.speed.invoices import Invoices
from benchmarks.speed.rig import MODELS, Rig, Target


def targets(rig: Rig) -> Iterator[Target]:
    plain, cited = (_cpu_s(rig, "2,000", Invoices(2000, evidence=on)) for on in (False, True))
    yield Target("CPU to run 2,000 with evidence, over without", cited[0] / plain[0], 2)
    yield Target("CPU to compare them, over without", cited[1] / plain[1], 3)
    long = Invoices(20, characters=2_000_000)
    plain, cited = (_cpu_s(rig, "20 of 2 MB", long._replace(evidence=on)) for on in (False, True))
    yield Target("CPU to run 20 of 2 MB, over without", cited[0] / plain[0], 5)


def _cpu_s(rig: Rig, name: str, invoices: Invoices) -> tuple[float, float]:
    """Of `run` and of `compare`."""
    name += " with evidence" * invoices.evidence
    rig.respond = invoices.respond
    task, calls = invoices.write_task(rig.folder / name), invoices.documents
    run = rig.take(
        f"run, {name}", lambda: rig.first_run(task, calls, out=tempfile.mkdtemp(dir=task))
    )
    for model in MODELS[:2]:
        rig.first_run(task, calls, model)
    compare = rig.take(f"compare, {name}", lambda: rig.bench(task, "compare", *MODELS[:2]))
    return run.cpu_s, compare.cpu_s
