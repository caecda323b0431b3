"""What a prices file may hold, as tables of keys and their rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from extraction_bench.errors import did_you_mean
from extraction_bench.providers.catalog import PROVIDERS
from extraction_bench.providers.exchange import REASONING_LEVELS

MODEL_LISTS = ("defaults", "study", "study_extended")


class _Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _number(wanted: str, low: float, high: float) -> _Rule:
    return _Rule(wanted, lambda value: type(value) in (int, float) and low <= value <= high)


def _whole(low: int, high: int) -> _Rule:
    wanted = f"a whole number from {low:,} to {high:,}"
    return _Rule(wanted, lambda value: type(value) is int and low <= value <= high)


def _one_of(*words: str) -> _Rule:
    return _Rule(f"one of {', '.join(words)}", lambda value: value in words)


def _list_of(item: _Rule) -> _Rule:
    wanted = f"a list, each item {item.wanted}"
    return _Rule(wanted, lambda value: isinstance(value, list) and all(map(item.holds, value)))


def _is_date(value: Any) -> bool:
    try:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", value) and date.fromisoformat(value))
    except (TypeError, ValueError):
        return False


PRICE = _number("a number of dollars per million tokens, 0 or more", 0, 1e9)
_DISCOUNT = _number("a number from 0 to 1", 0, 1)
_FACTOR = _number("a number from 0 to 1,000", 0, 1000)
_TOKENS = _whole(1, 10**9)
_TEXT = _Rule("text", lambda value: isinstance(value, str))
_OBJECT = _Rule("an object", lambda value: isinstance(value, dict))
_DATE = _Rule("a date such as 2027-01-31", _is_date)

RATE_KEYS = dict.fromkeys(("input", "cache_read", "cache_write", "cache_write_1h", "output"), PRICE)
_FILE_KEYS = {
    "format": _whole(1, 1),
    "date": _DATE,
    "note": _TEXT,
    "models": _OBJECT,
    **dict.fromkeys(MODEL_LISTS, _list_of(_TEXT)),
}
_ENTRY_KEYS = {
    "provider": _one_of(*PROVIDERS),
    **RATE_KEYS,
    "tiers": _list_of(_OBJECT),
    "changes": _list_of(_OBJECT),
    "off_peak": _OBJECT,
    "batch_factor": _DISCOUNT,
    "context": _TOKENS,
    "max_output": _TOKENS,
    "attachments": _list_of(_one_of("pdf", "image")),
    "reasoning": _list_of(_one_of(*REASONING_LEVELS)),
    "default_reasoning": _one_of(*REASONING_LEVELS),
    "thinking": _one_of("adaptive", "between_tools", "budget"),
    "forced_tool": _one_of("always", "without_reasoning", "never"),
    "cache_switch": _Rule("true or false", lambda value: isinstance(value, bool)),
    "characters_per_token": _number("a number from 0.1 to 100", 0.1, 100),
    "reasoning_tokens": _whole(0, 10**6),
    "date": _DATE,
    "source": _TEXT,
    "note": _TEXT,
}
_TIER_KEYS = {"above": _TOKENS, "input_factor": _FACTOR, "output_factor": _FACTOR}
_CHANGE_KEYS = {"from": _DATE, **RATE_KEYS}
_OFF_PEAK_KEYS = {
    "factor": _DISCOUNT,
    "peak_hours_utc": _list_of(_whole(0, 23)),
    "peak_weekdays": _list_of(_whole(1, 7)),
}


def file_problems(document: Any, where: str) -> list[str]:
    return list(_problems(document, _FILE_KEYS, ["models"], where))


def entry_problems(entry: Any, where: str) -> list[str]:
    problems = list(_problems(entry, _ENTRY_KEYS, ["provider", "input", "output"], where))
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
    found: Any, rules: Mapping[str, _Rule], required: Sequence[str], where: str
) -> Iterator[str]:
    if not isinstance(found, dict):
        yield f"{where}: found {found!r:.60}; write an object with {', '.join(required)}."
        return
    for key, value in found.items():
        if key not in rules:
            hint = did_you_mean(key, rules) or f" The keys are {', '.join(rules)}."
            yield f"{where}: unknown key {key!r}.{hint}"
        elif not rules[key].holds(value):
            yield f"{where}: {key!r} is {value!r:.60}; it must be {rules[key].wanted}."
    for key in required:
        if key not in found:
            yield f"{where}: {key!r} is missing; add it as {rules[key].wanted}."
