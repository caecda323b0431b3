"""The options of a task file, and what each must hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from extraction_bench.errors import did_you_mean
from extraction_bench.tasks.labels.reading import SKIP_OPTION

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not _CONTROL.search(value)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_labels(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(map(_is_name, [*value, *value.values()]))
    return _is_name(value)


_OPTIONS: Mapping[str, tuple[Callable[[Any], bool], str]] = {
    "format": (lambda value: isinstance(value, int), "the number 1"),
    "$schema": (_is_text, "text"),
    "name": (_is_name, "text on one line"),
    "description": (_is_text, "text"),
    "prompt": (_is_name, 'a name for this version of the prompt, such as "v1"'),
    "instructions": (_is_text, "text"),
    "documents": (_is_name, "the path of a folder"),
    "labels": (_is_labels, 'a path, or a path per split: {"dev": "dev.csv"}'),
    "sheet": (_is_name, "the name of a sheet"),
    "id_column": (_is_name, "the name of a column"),
    "ignore": (_is_words, 'a list of columns, such as ["notes"]'),
    "groups": (_is_words, 'a list of columns, such as ["category"]'),
    "absent": (_is_words, 'a list of words, such as ["NOT_FOUND"]'),
    SKIP_OPTION: (_is_flag, "true or false"),
    "evidence": (_is_flag, "true or false"),
    "fields": (
        lambda value: isinstance(value, dict) and bool(value),
        'an object with an entry per field: {"total": {"type": "money"}}',
    ),
    "checks": (lambda value: isinstance(value, list), 'a list, such as ["total = net + tax"]'),
}
_LISTS = ("ignore", "groups", "absent", "checks")


def valid_options(spec: Mapping[str, Any], where: str, problems: list[str]) -> dict[str, Any]:
    """The options that can be used. Null leaves one out, and a lone text is a list of one."""
    options = {}
    for name, value in spec.items():
        if name in _LISTS and isinstance(value, str):
            value = [value]
        if name not in _OPTIONS:
            advice = did_you_mean(name, _OPTIONS) or f" The options are {', '.join(_OPTIONS)}."
            problems.append(f"{where}: {name!r} is no option of a task.{advice}")
        elif _OPTIONS[name][0](value):
            options[name] = value
        elif value is not None:
            problems.append(f'{where}: "{name}" must be {_OPTIONS[name][1]}.')
    if spec.get("fields") is None:
        problems.append(f'{where}: has no "fields". Add {_OPTIONS["fields"][1]}.')
    if spec.get("labels") is None and spec.get("documents") is None:
        problems.append(f'{where}: has neither "labels" nor "documents". Name one or both.')
    return options
