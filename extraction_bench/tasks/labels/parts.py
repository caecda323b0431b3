"""Columns that hold a part of a field: address.city, lines.amount, lines.0.amount or tags[1]."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, Union

from extraction_bench.formats.tables import folded

_STEP = re.compile(r"\.(?=\S)|(?<=\w[sn])/(?=\w{3})")  # Lines/Item, but not Price/Unit
_POSITION = re.compile(r"\[(\d+)\]|(?<=\])\[(\w+)\]")  # lines[0] and lines[0][item]
_FLATTENED = re.compile(r"([/_])(\d+)\1")  # lines_0_amount
_INDEX = re.compile(r"[0-9]{1,4}")

Steps = tuple[Union[str, int], ...]


class FieldPath(NamedTuple):
    field: str
    steps: Steps  # members' names, and positions in lists


def split_heading(heading: str) -> list[str]:
    dotted = _POSITION.sub(
        r".\1\2", heading if "." in heading else _FLATTENED.sub(r".\2.", heading)
    )
    return [step for step in _STEP.split(dotted) if step] or [heading]


def find_parts(
    headings: Iterable[str], fields: Iterable[str], members: Collection[str]
) -> dict[str, FieldPath]:
    """Numbers are positions if they count from 0 or 1, unless the task has `members` so named."""
    names = {folded(name): name for name in fields}
    paths = {
        heading: (names[folded(head)], *rest)
        for heading in headings
        for head, *rest in [split_heading(heading)]
        if rest and folded(head) in names
    }
    children: dict[tuple[str, ...], set[str]] = {}
    for path in paths.values():
        for depth in range(1, len(path)):
            children.setdefault(path[:depth], set()).add(path[depth])
    lists = {path for path, steps in children.items() if _are_positions(steps, members)}
    return {
        heading: FieldPath(
            path[0], tuple(int(s) if path[:n] in lists else s for n, s in enumerate(path[1:], 1))
        )
        for heading, path in paths.items()
    }


def _are_positions(steps: set[str], members: Collection[str]) -> bool:
    if not all(map(_INDEX.fullmatch, steps)) or steps.issubset(members):
        return False
    numbers = set(map(int, steps))
    return min(numbers) <= 1 and max(numbers) - min(numbers) < len(numbers)


def assembled(cells: Iterable[tuple[Steps, Any]]) -> Any:
    """The object or list that a field's cells make. In a list, an empty cell keeps its place."""
    branches: dict[str | int, list[tuple[Steps, Any]]] = {}
    for steps, cell in cells:
        if steps:
            branches.setdefault(steps[0], []).append((steps[1:], cell))
        elif cell not in ("", None):
            return cell
    parts = {step: assembled(inner) for step, inner in branches.items()}
    filled = {step: part for step, part in parts.items() if part != {}}
    if filled and all(isinstance(step, int) for step in filled):
        return [filled.get(place) for place in sorted(s for s in parts if isinstance(s, int))]
    return filled
