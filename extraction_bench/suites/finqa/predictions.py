"""Predictions in upstream's format, where a program is a list of tokens, or in the usual ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError
from extraction_bench.formats.json_files import json_values
from extraction_bench.suites.finqa.scorer import FIELD
from extraction_bench.suites.outputs import SavedOutput, gather
from extraction_bench.tasks.labels.predictions import read_predictions
from extraction_bench.tasks.task import Predictions, Task


def read_programs(path: Path, task: Task, skippable: Callable[[str], bool]) -> Predictions:
    if path.suffix.lower() in (".json", ".jsonl"):
        outputs = list(_upstream_rows(path))
        if outputs:
            return gather(path, outputs, task, skippable)
    return read_predictions(path, task)


def _upstream_rows(path: Path) -> Iterator[SavedOutput]:
    """Every row if any has `predicted`, and otherwise none."""
    values = (value for _, value in json_values(path))
    rows = [row for value in values for row in (value if isinstance(value, list) else [value])]
    usable = [isinstance(row, dict) and "predicted" in row for row in rows]
    if not any(usable):
        return
    for number, row in enumerate(rows, 1):
        where = f"{path}, item {number}"
        if not usable[number - 1]:
            raise InputError(
                f'{where}: expected {{"id": "...", "predicted": [...]}} like the rest.'
            )
        yield SavedOutput(where, row.get("id"), _program(row["predicted"], where))


def _program(tokens: Any, where: str) -> Any:
    if not isinstance(tokens, list):
        return tokens
    if not all(isinstance(token, str) for token in tokens):
        raise InputError(f"{where}: every token of the {FIELD} must be a string, in double quotes.")
    if tokens[-1:] == ["EOF"]:
        tokens = tokens[:-1]
    # Tokens that are not grouped as operation, two operands and bracket must fail to parse.
    groups = (tokens[start : start + 4] for start in range(0, len(tokens), 4))
    return ", ".join(
        f"{group[0].rstrip('(')}({group[1]}, {group[2]})" if group[3:] == [")"] else str(group)
        for group in groups
    )
