"""Joins runs from several workspaces. Calls have ids, so a second merge adds nothing."""

from __future__ import annotations

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extraction_bench.calls.ledger import Spend, Subject
from extraction_bench.errors import InputError, raise_problems
from extraction_bench.runs.identity import MODEL, Identity
from extraction_bench.runs.record import Record
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.text import table, usd


class Merged(NamedTuple):
    run: StoredRun
    records: int
    spend: Spend
    missing_shards: list[str]

    @property
    def cost_usd(self) -> float | None:
        known = self.run.identity.kind == MODEL and not self.spend.unpriced
        return self.spend.cost_usd if known else None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.run.name,
            "records": self.records,
            "cost_usd": self.cost_usd,
            "unconfirmed_usd": self.spend.unconfirmed_usd,
            "missing_shards": self.missing_shards,
        }


@dataclass
class _Parts:
    """Every copy of one run."""

    runs: list[StoredRun] = field(default_factory=list)

    @property
    def shards(self) -> set[str]:
        return {shard for run in self.runs for shard in run.details.get("shards", ())}

    @property
    def missing_shards(self) -> list[str]:
        counts = {int(shard.partition("/")[2]) for shard in self.shards}
        gaps = [
            [f"{i}/{count}" for i in range(1, count + 1) if f"{i}/{count}" not in self.shards]
            for count in sorted(counts)
        ]
        return min(gaps, key=len, default=[])

    def conflicts_with(self, other: _Parts) -> bool:
        """Whether the two were surely meant to be one run."""
        homes = {run.folder.parent for run in self.runs}
        if homes.intersection(run.folder.parent for run in other.runs):
            return False  # one workspace has both, so they are two on purpose
        if {run.name for run in self.runs} & {run.name for run in other.runs}:
            return True
        same_model = self.runs[0].identity.model == other.runs[0].identity.model
        halves = same_model or not self.shards & other.shards
        return bool(self.missing_shards and other.missing_shards and halves)


def merge(sources: Sequence[Workspace], target: Workspace) -> list[Merged]:
    found: dict[Identity, _Parts] = defaultdict(_Parts)
    for source in sources:
        runs = source.runs()
        if not runs:
            raise InputError(f"{source.folder} has no runs. Name the folders that hold runs/.")
        for run in runs:
            found[run.identity].runs.append(run)
    incoming = list(found)
    with contextlib.ExitStack() as held:
        for identity in sorted(incoming, key=lambda one: one.digest):
            held.enter_context(target.lock(identity))
        present = {run.identity: run for run in target.runs()}
        for identity, run in present.items():
            found[identity].runs.append(run)
        _refuse_conflicts(list(found.values()))
        return [_merge_run(found[one], present.get(one), target) for one in incoming]


def _refuse_conflicts(runs: Sequence[_Parts]) -> None:
    raise_problems(
        [
            f"{one.runs[0].folder} and {other.runs[0].folder} are runs of different identity: "
            f"they differ in {', '.join(other.runs[0].identity.changes_from(one.runs[0].identity))}"
            ". Run every shard with the same task and flags. Nothing was merged."
            for one, other in itertools.combinations(runs, 2)
            if one.conflicts_with(other)
        ]
    )


def _merge_run(parts: _Parts, existing: StoredRun | None, target: Workspace) -> Merged:
    sources = sorted(parts.runs, key=lambda run: run.used)
    first = sources[0]
    names = (first.name, f"{first.name}-{first.identity.digest[:8]}")
    run = existing or target.create_named(names, first.identity, {})
    newest = existing.used if existing else ""
    with contextlib.closing(run.ledger):
        for source in sources:
            if source.folder.resolve() != run.folder.resolve():
                _take(source, run, newer=source.used > newest)
        run.ledger.flush()
    run.details = {key: value for source in sources for key, value in source.details.items()}
    if parts.shards:
        run.details["shards"] = sorted(parts.shards)
    run.created, run.used = min(source.created for source in sources), sources[-1].used
    run.save()
    return Merged(run, sum(1 for _ in run.records()), run.ledger.spend(), parts.missing_shards)


def _take(source: StoredRun, run: StoredRun, newer: bool) -> None:
    for subject in source.ledger.subjects():
        run.ledger.restore(subject, source.ledger.history(subject))
    for token, batch_id in source.ledger.batch_ids.items():
        if token not in run.ledger.batch_ids:
            run.ledger.write_batch_id(token, batch_id)
    for record in source.records():
        if run.identity.kind == MODEL:
            run.ledger.restore(Subject(record.id, record.digest), record.attempts)
        held = run.read_record(run.record_path(record.id))
        if held is None or (_merit(record), newer) > (_merit(held), False):
            run.write_record(record)


def _merit(record: Record) -> tuple[bool, str]:
    return record.finished, max((attempt.time for attempt in record.attempts), default="")


def merge_table(runs: Sequence[Merged]) -> str:
    rows = [
        [
            merged.run.name,
            f"{merged.records:,}",
            "-" if merged.cost_usd is None else usd(merged.cost_usd),
            usd(merged.spend.unconfirmed_usd),
            ", ".join(merged.missing_shards) or "none",
        ]
        for merged in runs
    ]
    return table(["run", "records", "cost", "unconfirmed", "missing shards"], rows, left=(0, 4))
