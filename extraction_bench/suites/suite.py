"""What a task hands to the core. A user's task file becomes a Suite just as a built-in one does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extraction_bench.errors import InputError, did_you_mean, option
from extraction_bench.extractors.offline import Rules as Rules
from extraction_bench.net.downloads import DataStore
from extraction_bench.scoring.tally import Scorer
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import Predictions, Task

if TYPE_CHECKING:
    from extraction_bench.suites.findings import Audit


@dataclass(frozen=True)
class SuiteOptions:
    """What the user asked for."""

    store: DataStore
    split: str | None = None
    selection: Selection = Selection()
    data: Path | None = None  # a local copy to use in place of the pinned file
    flags: Mapping[str, Any] = field(default_factory=dict)  # given values of its flags.json


@dataclass(frozen=True)
class Suite:
    task: Task
    scorer: Scorer
    read_predictions: Callable[[Path, Task], Predictions]
    baselines: Mapping[str, Rules] = field(default_factory=dict)
    audits: Sequence[Audit] = ()  # beyond those that every task gets
    # The drop that `compare` allows with no policy, overall and in each slice. None: compare cells.
    allowed_drop: float | None = None


def chosen_split(asked: str | None, task: str, splits: Sequence[str]) -> str:
    """The split asked for, or the task's first."""
    if asked and asked not in splits:
        raise InputError(
            f"{option('split', asked)}: choose one that {task} has: {', '.join(splits)}."
            + did_you_mean(asked, splits)
        )
    return asked or splits[0]
