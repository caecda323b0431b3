"""Wording that the error files, the review and the sheets share."""

from __future__ import annotations

from collections.abc import Iterable

from extraction_bench.markdown import escape
from extraction_bench.review.mismatches import Passage
from extraction_bench.tasks.task import Task

_LONGEST_VALUE = 400
_LONGEST_PASSAGE_CELL = 2000


def clipped(text: str, longest: int = _LONGEST_VALUE) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}... ({len(text) - longest:,} more characters)"


def shown(value: str) -> str:
    """A value in Markdown."""
    return escape(clipped(value)) or "*(empty)*"


def scope(task: Task) -> str:
    """A Markdown paragraph that says which documents and labels a file is about."""
    size = f"{len(task.documents):,} document{'' if len(task.documents) == 1 else 's'}"
    if not task.whole:
        size += f" of {task.split_size:,} ({task.selection})"
    text = f"{task.name}, {task.split}: {size}."
    if task.drafted_by:
        text += f" The labels began as the answers of {', '.join(task.drafted_by)}."
    return escape(text)


def passage_cell(passages: Iterable[Passage]) -> str:
    """The first passage of each value, for a spreadsheet."""
    first: dict[str, str] = {}
    for passage in passages:
        first.setdefault(passage.value, passage.excerpt)
    cell = "\n".join(f"... {excerpt} ..." for excerpt in dict.fromkeys(first.values()))
    return clipped(cell, _LONGEST_PASSAGE_CELL)
