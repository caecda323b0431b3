"""Arithmetic rules across a document's fields, worked out in exact fractions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, did_you_mean
from extraction_bench.fields.field import Claims, Field
from extraction_bench.fields.formulas import Formula, ParsedRule, Path, parse_rule
from extraction_bench.fields.spellings.numerals import EXACT, read_tolerance
from extraction_bench.fields.types.numeric import NumberField

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# How far the left side is on the wrong side of the right, given their difference.
_EXCESS: Mapping[str, Callable[[Fraction], Fraction]] = {
    "=": abs,
    "<=": operator.pos,
    ">=": operator.neg,
}
_KEYS = ("rule", "tolerance")


class CheckResult(NamedTuple):
    """`holds` is None when not checked: an input is `missing`, or else a divisor is zero."""

    check: str
    holds: bool | None
    left: Decimal | None = None
    right: Decimal | None = None
    difference: Decimal | None = None  # left - right
    missing: tuple[str, ...] = ()

    def rounded(self, amount: Decimal) -> Decimal:
        """For people: a quotient to four decimals, or as many more as show the difference."""
        places = max(4, 1 - self.difference.adjusted()) if self.difference else 4
        if "/" in self.check.replace("÷", "/") and int(amount.as_tuple().exponent) < -places:
            return Decimal(f"{amount:.{places}f}")
        return amount


@dataclass(frozen=True)
class Check:
    text: str
    tolerance: Decimal
    rule: ParsedRule = field(repr=False, compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        """The dotted paths that the rule uses."""
        return self.rule.names

    def spec(self) -> str | dict[str, str]:
        """This check's entry in a task file."""
        if not self.tolerance:
            return self.text
        return {"rule": self.text, "tolerance": str(self.tolerance)}

    def evaluate(self, lookup: Callable[[str], Sequence[Decimal]]) -> CheckResult:
        """`lookup` gives the numbers at a path. Outside sum(), a path needs exactly one."""
        inputs = {name: lookup(name) for name in self.names}
        sides = (self.rule.left, self.rule.right)
        missing = tuple(dict.fromkeys(name for side in sides for name in _missing(side, inputs)))
        if missing:
            return CheckResult(self.text, None, missing=missing)
        try:
            left, right = (_value(side, inputs) for side in sides)
        except ZeroDivisionError:
            return CheckResult(self.text, None)
        holds = _EXCESS[self.rule.relation](left - right) <= Fraction(self.tolerance)
        exponents = (int(n.as_tuple().exponent) for numbers in inputs.values() for n in numbers)
        places = max(0, -min(exponents))
        figures = [_decimal(number, places) for number in (left, right, left - right)]
        return CheckResult(self.text, holds, figures[0], figures[1], figures[2])


def parse_check(spec: str | Mapping[str, Any]) -> Check:
    """A check from a task file: a rule, or {"rule": ..., "tolerance": ...}."""
    entry = spec if isinstance(spec, Mapping) else {"rule": spec}
    for key in entry:
        if key not in _KEYS:
            hint = did_you_mean(key, _KEYS) or ' It takes "rule" and "tolerance".'
            raise InputError(f"a check has no option {key!r}.{hint}")
    text, tolerance = entry.get("rule"), read_tolerance(entry.get("tolerance", 0))
    if not isinstance(text, str):
        raise InputError(
            'a check is a rule such as "total = net + tax", or {"rule": ..., "tolerance": ...}.'
        )
    if tolerance is None:
        raise InputError(f'check {text!r}: "tolerance" must be at least 0, such as "0.01".')
    return Check(text.strip(), tolerance, parse_rule(text.strip()))


def amounts(
    fields: Mapping[str, Field], cells: Mapping[str, Claims], path: str
) -> Sequence[Decimal]:
    """Every number at a path that `path_problem` accepts. Items that lack it add nothing."""
    name, rest = _first_step(fields, path)
    field, claims = fields[name], cells.get(name, ())
    if field.fields:
        return [number for claim in claims for number in amounts(field.fields, claim.value, rest)]
    assert isinstance(field, NumberField)
    return [field.amount(claim.value) for claim in claims]


def path_problem(fields: Mapping[str, Field], path: str) -> str | None:
    """Why a check cannot use this path, as sentences, or None if it can."""
    name, rest = _first_step(fields, path)
    field = fields.get(name)
    if field is None:
        return f"there is no field {name!r}.{did_you_mean(name, fields)}"
    if field.fields:
        if rest:
            return path_problem(field.fields, rest)
        return f"{name!r} is an object. Name one of its fields: {', '.join(field.fields)}."
    if rest:
        return f"{name!r} has no fields of its own, so there is no {rest!r} in it."
    if not isinstance(field, NumberField):
        return f"{name!r} has the type {field.type}. Checks take number, money and percent fields."
    return None


def _first_step(fields: Mapping[str, Field], path: str) -> tuple[str, str]:
    # A field's own name may hold a dot.
    names = [name for name in fields if f"{path}.".startswith(f"{name}.")]
    name = max(names, key=len, default=path.partition(".")[0])
    return name, path[len(name) + 1 :]


def _missing(formula: Formula, inputs: Mapping[str, Sequence[Decimal]]) -> list[str]:
    if isinstance(formula, Fraction):
        return []
    if isinstance(formula, Path):
        count = len(inputs[formula.name])
        return [] if count == 1 or (count and formula.summed) else [formula.name]
    operands = [formula.first, *(operand for _, operand in formula.rest)]
    return [name for operand in operands for name in _missing(operand, inputs)]


def _value(formula: Formula, inputs: Mapping[str, Sequence[Decimal]]) -> Fraction:
    if isinstance(formula, Fraction):
        return formula
    if isinstance(formula, Path):
        return sum(map(Fraction, inputs[formula.name]), Fraction(0))
    result = _value(formula.first, inputs)
    for symbol, operand in formula.rest:
        result = _OPERATIONS[symbol](result, _value(operand, inputs))
    return result


def _decimal(number: Fraction, places: int) -> Decimal:
    """Exact where the digits end, and to 28 of them where not; with the inputs' decimal places."""
    ends = pow(10, EXACT.prec, number.denominator) == 0
    quotient = (EXACT if ends else Context(prec=28)).divide(number.numerator, number.denominator)
    return EXACT.add(quotient, EXACT.scaleb(0, -places))
