"""Which split of a built-in task to load."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.errors import InputError, did_you_mean


def chosen_split(asked: str | None, splits: Sequence[str]) -> str:
    """The split asked for, or else the first."""
    if asked and asked not in splits:
        raise InputError(
            f"--split {asked}: this task's splits are {', '.join(splits)}."
            + did_you_mean(asked, splits)
        )
    return asked or splits[0]
