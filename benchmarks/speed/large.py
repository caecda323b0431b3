"""100,000 documents with evidence: the time, memory and disk of `run`, `report` and `extract`."""

from __future__ import annotations

from pathlib import Path

from benchmarks.speed.invoices import Invoices
from benchmarks.speed.rig import SENDING, Rig, Target

_INVOICES = Invoices(100_000, mistakes=0)
_LABELLED = 100


def targets(rig: Rig) -> list[Target]:
    """It has none: these are figures to plan by."""
    rig.respond, calls = _INVOICES.respond, _INVOICES.documents
    task = _INVOICES.write_task(rig.folder / "task")
    _say_disk("The documents and labels", task)
    rig.take("run", lambda: rig.first_run(task, calls, out="out"), 1)
    _say_disk("After run, the workspace", task / "out")
    rig.take("report", lambda: rig.bench(task, "report", "--out", "out"), 1)
    _say_disk("After report", task / "out")
    few = _INVOICES._replace(documents=_LABELLED).write_task(rig.folder / "few")
    rig.first_run(few, _LABELLED)
    inbox = _INVOICES.write_inbox(rig.folder / "inbox")
    words = ("extract", str(inbox), "--to", "new.csv")
    rig.take("extract", lambda: rig.bench(few, *words, *SENDING, calls=calls), 1)
    _say_disk(f"After extract of as many new ones, with {_LABELLED} labelled", few)
    return []


def _say_disk(what: str, folder: Path) -> None:
    sizes = [path.stat() for path in folder.rglob("*") if path.is_file()]
    print(
        f"{what}: {sum(size.st_size for size in sizes) >> 20:,} MB of files, "
        f"on {sum(size.st_blocks for size in sizes) >> 11:,} MB of disk.",
        flush=True,
    )
