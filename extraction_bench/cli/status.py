"""Exit statuses. Where several apply, the one listed first here is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from extraction_bench.cli.console import Console
    from extraction_bench.runs.outcome import Outcome

INTERRUPTED = 130
BAD_INPUT = 2
INCOMPLETE = 3
REFUSED = 1
DONE = 0


def of_runs(console: Console, outcomes: Sequence[Outcome], problems: Sequence[str] = ()) -> int:
    """Print why any run stopped, and return the exit status."""
    for problem in problems:
        console.notice(f"error: {problem}")
    for outcome in outcomes:
        if outcome.losses:
            console.notice(f"{outcome.run.name}: {outcome.losses}")
        if message := outcome.problem:
            console.notice(f"error: {message}" if outcome.setup else message)
    if problems or any(outcome.setup for outcome in outcomes):
        return BAD_INPUT
    return INCOMPLETE if any(outcome.unfinished for outcome in outcomes) else DONE
