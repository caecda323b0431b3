"""The split that a user asks of a built-in task."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.errors import InputError, did_you_mean


def chosen_split(asked: str | None, task: str, splits: Sequence[str]) -> str:
    """The split asked for, or the task's first."""
    if asked and asked not in splits:
        raise InputError(
            f"--split {asked}: choose one that {task} has: {', '.join(splits)}."
            + did_you_mean(asked, splits)
        )
    return asked or splits[0]
