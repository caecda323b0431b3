"""A gate's policy. Whatever in it is not understood is an error: a typo never turns a rule off."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, did_you_mean, quoted, raise_problems
from extraction_bench.fields.field import field_paths
from extraction_bench.files import require_known_format
from extraction_bench.formats.json_files import read_json
from extraction_bench.gates.scopes import categories, scored_fields
from extraction_bench.scoring.scoreboard import Scoreboard
from extraction_bench.validation import (
    FLAG,
    TEXT,
    Rule,
    list_of,
    read_options,
)

EVERY = "*"
Limits = Mapping[str, Fraction]  # by name, or under EVERY for those not named


@dataclass(frozen=True)
class Policy:
    """Its attributes are the file's keys. The empty policy is the default of both gates."""

    critical: tuple[str, ...] = ()
    max_critical_errors: int | None = None
    max_critical_regressions: int | None = None
    min: Limits = field(default_factory=dict)
    min_field_f1: Limits = field(default_factory=dict)
    max_drop: Limits = field(default_factory=dict)
    max_field_drop: Limits = field(default_factory=dict)
    max_category_drop: Limits = field(default_factory=dict)
    beyond_noise: bool = False
    max_broken_checks: int | None = None
    max_usd_per_1000: Fraction | None = None
    max_p50_s: Fraction | None = None
    max_p95_s: Fraction | None = None

    @property
    def allowances(self) -> list[Fraction]:
        drops = (self.max_drop, self.max_field_drop, self.max_category_drop)
        return [limit for limits in drops for limit in limits.values()]

    @property
    def by_name_only(self) -> bool:
        """Whether it allows drops only in the fields and categories that it names."""
        return not self.max_drop and EVERY not in (*self.max_field_drop, *self.max_category_drop)

    @property
    def tolerant(self) -> bool:
        """Whether it judges scores in place of single cells."""
        return self.beyond_noise or bool(self.allowances)


def limit_for(limits: Limits, *names: str) -> Fraction | None:
    """The limit under the first of these names that has one, or else the general one."""
    return next((limits[name] for name in (*names, EVERY) if name in limits), None)


def suite_policy(allowed_drop: float | None, policy: Policy) -> Policy:
    """The policy with a suite's own allowance, unless it sets allowances itself."""
    if allowed_drop is None or policy.tolerant:
        return policy
    drop = {EVERY: Fraction(str(allowed_drop))}
    return replace(policy, max_drop=drop, max_category_drop=drop)


def _number(value: Any, highest: int = 10**9) -> Fraction | None:
    if type(value) not in (int, float, Decimal):
        return None
    number = Decimal(str(value))
    in_range = number.is_finite() and 0 <= number <= highest
    return Fraction(round(number, 15)) if in_range else None


def _count(value: Any) -> int | None:
    number = _number(value)
    return int(number) if number is not None and number.denominator == 1 else None


# The keys that hold limits, and what names each takes.
_LIMITS = {
    "min": "metric",
    "min_field_f1": "field",
    "max_drop": "metric",
    "max_field_drop": "field",
    "max_category_drop": "category",
}
_COUNT = Rule("a whole number from 0 up", _count)
_SECONDS = Rule("seconds, from 0 up", _number)
_RULES = {
    "critical": list_of(TEXT, 'a list of fields, such as ["total", "lines.amount"]'),
    "max_critical_errors": _COUNT,
    "max_critical_regressions": _COUNT,
    "beyond_noise": FLAG,
    "max_broken_checks": _COUNT,
    "max_usd_per_1000": Rule("dollars, from 0 up", _number),
    "max_p50_s": _SECONDS,
    "max_p95_s": _SECONDS,
    # `_limits` checks these against the task.
    **dict.fromkeys(_LIMITS, Rule("a number from 0 to 1", lambda value: value)),
}
# A word in an unknown key, and the rule that is probably meant. The first that fits.
_MEANT = {
    "noise": "beyond_noise",
    "cost": "max_usd_per_1000",
    "latency": "max_p95_s",
    "floor": "min",
}


def read_policy(path: Path, board: Scoreboard) -> Policy:
    return policy_from_spec(read_json(path), board, str(path))


def policy_from_spec(spec: Any, board: Scoreboard, where: str = "policy") -> Policy:
    """A policy for this task. One InputError lists all that is wrong with it."""
    if not isinstance(spec, Mapping):
        raise InputError(f'{where}: a policy is one JSON object, such as {{"min": {{"f1": 0.9}}}}.')
    require_known_format(spec, where)
    known = _known_names(board)
    problems: list[str] = []
    given = {key: value for key, value in spec.items() if key != "format"}
    values = read_options(
        given, _RULES, "", problems, hint=lambda key: _rule_hint(key, board.scorer.metrics)
    )
    for key, kind in _LIMITS.items():
        if key in values:
            values[key] = _limits(key, values[key], known[kind], problems)
    paths = dict(field_paths(scored_fields(board)))
    problems += [
        f'"critical": this task scores no field {name!r}.{_hint(name, paths)}'
        for name in values.get("critical") or ()
        if name not in paths
    ]
    has_critical = values.get("critical") or any(inner.critical for inner in paths.values())
    problems += [
        f'"{key}": no field is critical. List some under "critical".'
        for key in ("max_critical_errors", "max_critical_regressions")
        if key in given and not has_critical
    ]
    if "max_broken_checks" in given and not board.task.checks:
        problems.append('"max_broken_checks": this task has no checks. Remove the rule.')
    raise_problems([f"{where}: {problem}" for problem in problems])
    return Policy(**values)


def _known_names(board: Scoreboard) -> dict[str, Collection[str]]:
    groups = {group for document in board.task.documents for group in document.groups}
    return {
        "metric": board.scorer.metrics,
        "field": scored_fields(board),
        "category": [*sorted(groups), *categories(board.task)],
    }


def _limits(key: str, value: Any, known: Collection[str], problems: list[str]) -> Limits:
    kind = _LIMITS[key]
    if not known or value == {}:
        lack = "it is empty" if known else f"this task scores no {kind}"
        problems.append(f'"{key}": {lack}, so the rule could never apply. Remove it.')
        return {}
    limits = {}
    for name, given in value.items() if isinstance(value, Mapping) else [(EVERY, value)]:
        if name != EVERY and name not in known:
            problems.append(f'"{key}": this task has no {kind} {name!r}.{_hint(name, known)}')
        if (limit := _number(given, highest=1)) is None:
            place = f'"{key}"' if name == EVERY else f'"{key}": {name!r}'
            problems.append(f"{place} is {quoted(given)}; it must be a number from 0 to 1.")
        else:
            limits[name] = limit
    return limits


def _rule_hint(key: str, metrics: Sequence[str]) -> str:
    """A metric is easily written into a rule's name, as in "min_f1"."""
    words = key.lower().split("_")
    metric = "_".join(word for word in words if word not in ("min", "max", "drop", "floor"))
    if metric in metrics:
        rule, example = ("max_drop", 0.01) if "drop" in words else ("min", 0.9)
        return f' Write it as "{rule}": {{"{metric}": {example}}}.'
    meant = next((rule for word, rule in _MEANT.items() if word in key.lower()), key)
    return _hint(meant, _RULES)


def _hint(word: str, known: Collection[str]) -> str:
    # A category is easily given without its group.
    completed = [name for name in known if name.endswith(f"={word}")]
    if completed:
        return f" Did you mean {completed[0]!r}?"
    choices = f" Choose from {', '.join(list(known)[:20])}." if known else ""
    return did_you_mean(word, known) or choices
