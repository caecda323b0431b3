"""The values that a run lost from answers that are otherwise scored."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.extractors.answers import LOST_CHUNK
from extraction_bench.scoring.scoreboard import ScoredRun
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural

_LONGEST_REASON = 120


def dropped_values(task: Task, run: ScoredRun) -> list[tuple[str, str, str]]:
    """Each one's document, path and reason."""
    return [
        (document.id, path.removesuffix(LOST_CHUNK), why)
        for document, state in zip(task.documents, run.states)
        if state.status == "partial"
        for path, why in state.dropped.items()
    ]


def dropped_notice(label: str, dropped: Sequence[tuple[str, str, str]]) -> str:
    if not dropped:
        return ""
    doc_id, path, why = dropped[0]
    why = why[:_LONGEST_REASON].rstrip(".")
    example = f"{', such as' if len(dropped) > 1 else ':'} {path} of {doc_id}"
    return f"{label}: {plural(len(dropped), 'value')} dropped{example} ({why})."
