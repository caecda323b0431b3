"""What a prices file may hold, as tables of keys and their rules."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from extraction_bench.providers.exchange import REASONING_LEVELS
from extraction_bench.providers.vendors import PROVIDERS
from extraction_bench.validation import (
    FLAG,
    OBJECT,
    TEXT,
    Rule,
    list_of,
    number,
    one_of,
    read_options,
    rule,
    whole,
)

MODEL_LISTS = ("defaults", "study", "study_extended")


def _is_date(value: Any) -> bool:
    try:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", value) and date.fromisoformat(value))
    except (TypeError, ValueError):
        return False


PRICE = rule(
    "a number of dollars per million tokens, 0 or more",
    lambda value: type(value) in (int, float) and 0 <= value <= 1e9,
)
_DISCOUNT = number(0, 1)
_FACTOR = number(0, 1000)
_TOKENS = whole(1, 10**9)
_DATE = rule("a date such as 2027-01-31", _is_date)

RATE_KEYS = dict.fromkeys(("input", "cache_read", "cache_write", "cache_write_1h", "output"), PRICE)
_FILE_KEYS = {
    "format": whole(1, 1),
    "date": _DATE,
    "note": TEXT,
    "models": OBJECT,
    **dict.fromkeys(MODEL_LISTS, list_of(TEXT)),
}
_ENTRY_KEYS = {
    "provider": one_of(*PROVIDERS),
    "same_as": TEXT,
    **RATE_KEYS,
    "price_factor": number(0.001, 1000),
    "tiers": list_of(OBJECT),
    "changes": list_of(OBJECT),
    "off_peak": OBJECT,
    "batch_factor": _DISCOUNT,
    "context": _TOKENS,
    "max_output": _TOKENS,
    "attachments": list_of(one_of("pdf", "image")),
    "reasoning": list_of(one_of(*REASONING_LEVELS)),
    "default_reasoning": one_of(*REASONING_LEVELS),
    "thinking": one_of("adaptive", "between_tools", "budget"),
    "forced_tool": one_of("always", "without_reasoning", "never"),
    "sampling": one_of("always", "without_reasoning", "never"),
    "cache_switch": FLAG,
    "cache_minimum": _TOKENS,
    "characters_per_token": number(0.1, 100),
    "reasoning_tokens": whole(0, 10**6),
    "date": _DATE,
    "source": TEXT,
    "note": TEXT,
}
_TIER_KEYS = {"above": _TOKENS, "input_factor": _FACTOR, "output_factor": _FACTOR}
_CHANGE_KEYS = {"from": _DATE, **RATE_KEYS}
_OFF_PEAK_KEYS = {
    "factor": _DISCOUNT,
    "peak_hours_utc": list_of(whole(0, 23)),
    "peak_weekdays": list_of(whole(1, 7)),
}


def file_problems(document: Any, where: str) -> list[str]:
    return _problems(document, _FILE_KEYS, ["models"], where)


def entry_problems(entry: Any, where: str) -> list[str]:
    problems = _problems(entry, _ENTRY_KEYS, ["provider", "input", "output"], where)
    if problems:
        return problems
    for tier in entry.get("tiers", ()):
        problems += _problems(tier, _TIER_KEYS, list(_TIER_KEYS), f"{where}: tiers")
    for change in entry.get("changes", ()):
        required = ["from", "input", "output"]
        problems += _problems(change, _CHANGE_KEYS, required, f"{where}: changes")
    if "off_peak" in entry:
        required = list(_OFF_PEAK_KEYS)
        problems += _problems(entry["off_peak"], _OFF_PEAK_KEYS, required, f"{where}: off_peak")
    default = entry.get("default_reasoning")
    if default and default not in entry.get("reasoning", REASONING_LEVELS):
        problems.append(f"{where}: 'default_reasoning' is {default!r}; add it to 'reasoning'.")
    return problems


def _problems(
    found: Any, rules: Mapping[str, Rule], required: Sequence[str], where: str
) -> list[str]:
    if not isinstance(found, dict):
        return [f"{where}: found {found!r:.60}; write an object with {', '.join(required)}."]
    problems: list[str] = []
    read_options(found, rules, where, problems, required=required)
    return problems
