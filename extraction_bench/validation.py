"""Checks named options against a table of rules: task files, prices, policies, request bodies."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from extraction_bench.errors import did_you_mean, quoted


class Rule(NamedTuple):
    wanted: str  # completes "it must be ..."
    read: Callable[[Any], Any]  # the value to use, or None for a bad one
    words: tuple[str, ...] = ()  # the choices, to suggest the nearest

    def holds(self, value: Any) -> bool:
        return self.read(value) is not None


def rule(wanted: str, holds: Callable[[Any], object]) -> Rule:
    """A rule that keeps a good value as it is."""
    return Rule(wanted, lambda value: value if holds(value) else None)


TEXT = rule("text", lambda value: isinstance(value, str))
FLAG = rule("true or false", lambda value: isinstance(value, bool))
OBJECT = rule("an object", lambda value: isinstance(value, Mapping))


def number(low: float, high: float = math.inf) -> Rule:
    def holds(value: Any) -> bool:
        is_number = isinstance(value, (Real, Decimal)) and not isinstance(value, bool)
        return is_number and value == value and low <= value <= high and value != math.inf

    upper = "up" if high == math.inf else f"to {high:,}"
    return rule(f"a number from {low} {upper}", holds)


def whole(low: int, high: int) -> Rule:
    wanted = f"a whole number from {low:,} to {high:,}"
    return rule(wanted, lambda value: type(value) is int and low <= value <= high)


def one_of(*words: str, wanted: str = "") -> Rule:
    wanted = wanted or f"one of {', '.join(words)}"
    return Rule(wanted, lambda value: value if value in words else None, words)


def list_of(item: Rule, wanted: str = "") -> Rule:
    """A rule that gives a tuple of the items as `item` reads them."""

    def read(value: Any) -> tuple[Any, ...] | None:
        items = tuple(map(item.read, value)) if isinstance(value, (list, tuple)) else (None,)
        return None if any(one is None for one in items) else items

    return Rule(wanted or f"a list, each item {item.wanted}", read)


def read_options(
    given: Mapping[str, Any],
    rules: Mapping[str, Rule],
    where: str,
    problems: list[str],
    *,
    required: Collection[str] = (),
    skip_null: bool = False,
    hint: Callable[[str], str] | None = None,
    name: Callable[[str], str] = repr,
) -> dict[str, Any]:
    """The options that pass their rules. Whatever is wrong is added to `problems`.

    With `skip_null`, null leaves an option out. `hint` gives the advice for an unknown key, and
    `name` spells a key in messages.
    """
    options = {}
    found = []
    for key, value in given.items():
        if key not in rules:
            advice = (hint and hint(key)) or did_you_mean(key[:80], rules)
            advice = advice or f" The keys are {', '.join(rules)}."
            found.append(f"there is no key {quoted(key)}.{advice}")
        elif value is None and skip_null:
            continue
        elif (option := rules[key].read(value)) is None:
            near = did_you_mean(value[:80], rules[key].words) if isinstance(value, str) else ""
            found.append(f"{name(key)} is {quoted(value)}; it must be {rules[key].wanted}.{near}")
        else:
            options[key] = option
    for key in required:
        if key not in given or (skip_null and given[key] is None):
            found.append(f"{name(key)} is missing; add it as {rules[key].wanted}.")
    problems += [f"{where}: {problem}" if where else problem for problem in found]
    return options
