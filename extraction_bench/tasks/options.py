"""The options of a task file, and what each must hold."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from extraction_bench.formats.decoding import text_codec
from extraction_bench.tasks.labels.reading import SKIP_OPTION
from extraction_bench.validation import (
    FLAG,
    TEXT,
    Rule,
    list_of,
    read_options,
    rule,
)

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not _CONTROL.search(value)


def _is_labels(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value) and all(map(_is_name, value)) and all(map(_is_paths, value.values()))
    return _is_paths(value)


def _is_paths(value: Any) -> bool:
    return all(map(_is_name, value)) if value and isinstance(value, list) else _is_name(value)


ENCODING = Rule('an encoding that Python knows, such as "cp1250" or "shift_jis"', text_codec)
_OPTIONS = {
    "format": rule("the number 1", lambda value: isinstance(value, int)),
    "$schema": TEXT,
    "name": rule("text on one line", _is_name),
    "description": TEXT,
    "prompt": rule('a name for this version of the prompt, such as "v1"', _is_name),
    "instructions": TEXT,
    "prompts": rule(
        'an object with an entry per prompt: {"plain": {}}',
        lambda value: isinstance(value, dict) and value,
    ),
    "inputs": list_of(TEXT, 'a list of columns, such as ["vendor"]'),
    "documents": rule("the path of a folder", _is_name),
    "labels": rule(
        'a path, a list of paths, or those of each split: {"dev": "dev.csv"}', _is_labels
    ),
    "encoding": ENCODING,
    "sheet": rule("the name of a sheet", _is_name),
    "id_column": rule("the name of a column", _is_name),
    "ignore": list_of(TEXT, 'a list of columns, such as ["notes"]'),
    "groups": list_of(TEXT, 'a list of columns, such as ["category"]'),
    "cluster": rule('the name of a column, such as "supplier"', _is_name),
    "absent": list_of(TEXT, 'a list of words, such as ["NOT_FOUND"]'),
    SKIP_OPTION: FLAG,
    "evidence": FLAG,
    "judge": rule("the name of a model", _is_name),
    "fields": rule(
        'an object with an entry per field: {"total": {"type": "money"}}',
        lambda value: isinstance(value, dict) and value,
    ),
    "checks": rule('a list, such as ["total = net + tax"]', lambda value: isinstance(value, list)),
}
_LISTS = ("inputs", "ignore", "groups", "absent", "checks")


def valid_options(spec: Mapping[str, Any], where: str, problems: list[str]) -> dict[str, Any]:
    """The options that can be used. Null leaves one out, and a lone text is a list of one."""
    given = {
        name: [value] if name in _LISTS and isinstance(value, str) else value
        for name, value in spec.items()
    }
    options = read_options(given, _OPTIONS, where, problems, required=["fields"], skip_null=True)
    if spec.get("labels") is None and spec.get("documents") is None:
        problems.append(f'{where}: has neither "labels" nor "documents". Name one or both.')
    return options
