"""The gates: check a run, compare two, and save one as a baseline."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from extraction_bench import exact_json
from extraction_bench.errors import InputError
from extraction_bench.files import write_file
from extraction_bench.formats.json_files import read_json
from extraction_bench.gates.comparability import GatedRun, compare_sides
from extraction_bench.gates.comparison import require_baseline
from extraction_bench.gates.floors import check_run
from extraction_bench.gates.policy import read_policy
from extraction_bench.gates.run_finder import RunFinder
from extraction_bench.gates.snapshot import (
    is_snapshot,
    run_from_snapshot,
    snapshot_document,
    snapshot_text,
)
from extraction_bench.gates.verdict import Verdict


def check(finder: RunFinder, run: str, policy: Path | None = None) -> Verdict:
    (side,) = finder.find(run)
    verdict = check_run(side.board, side.run, read_policy(policy, side.board) if policy else None)
    return replace(verdict, notes=side.notes)


def compare(
    finder: RunFinder, baseline: str, candidate: str, policy: Path | None = None
) -> Verdict:
    old, new = finder.find(baseline, candidate)
    verdict = compare_sides(old, new, read_policy(policy, old.board) if policy else None)
    if old.run.created and (old.run.name, old.run.created) == (new.run.name, new.run.created):
        note = "Both names lead to one run, so nothing was compared. Keep a baseline by `snapshot`."
        return replace(verdict, notes=[*verdict.notes, note])
    return verdict


def snapshot(finder: RunFinder, run: str, file: Path) -> GatedRun:
    """Save a run as a baseline. An existing file is replaced only if it is a snapshot."""
    if file.exists() and not _replaceable(file):
        raise InputError(
            f"{file} exists and is not a snapshot, so it is left alone. Name another file, or "
            "delete this one."
        )
    (side,) = finder.find(run)
    require_baseline(side.board, side.run)
    text = snapshot_text(snapshot_document(side))
    # A baseline that cannot be read back should fail today, not in next week's build.
    run_from_snapshot(exact_json.loads(text), f"The snapshot of {side.run.name}")
    write_file(file.resolve(), text)
    return side


def _replaceable(file: Path) -> bool:
    try:
        return file.is_file() and (not file.stat().st_size or is_snapshot(read_json(file)))
    except InputError:
        return False
