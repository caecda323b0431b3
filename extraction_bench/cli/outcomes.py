"""Tells how runs ended, and chooses the exit status for it."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.cli import status
from extraction_bench.cli.console import Console
from extraction_bench.runs.outcome import Outcome
from extraction_bench.workspace.running import describe


def conclude(console: Console, outcomes: Sequence[Outcome], problems: Sequence[str] = ()) -> int:
    for problem in problems:
        console.notice(f"error: {problem}")
    for outcome in outcomes:
        if outcome.losses:
            console.notice(f"{outcome.run.name}: {outcome.losses}")
        if message := describe(outcome):
            console.notice(f"error: {message}" if outcome.setup else message)
    if problems or any(outcome.setup for outcome in outcomes):
        return status.BAD_INPUT
    return status.INCOMPLETE if any(outcome.unfinished for outcome in outcomes) else status.DONE
