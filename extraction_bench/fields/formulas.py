"""The parser of a check's rule.

rule    = sum ("=" | "<=" | ">=") sum
sum     = product (("+" | "-") product)*
product = factor (("*" | "/") factor)*
factor  = ("+" | "-") factor | "(" sum ")" | number | path | "sum" "(" path ")"
"""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, NoReturn, Union

from extraction_bench.errors import InputError

LONGEST_RULE = 2000
MOST_LEVELS = 32

_RELATIONS = {"=": "=", "==": "=", "<=": "<=", ">=": ">=", "≤": "<=", "≥": ">="}
_OPERATORS = {"−": "-", "×": "*", "÷": "/"}
_NAME = r"`[^`]+`|[^\W\d]\w*"
_TOKEN = re.compile(
    rf"(?P<path>(?:{_NAME})(?:\.(?:{_NAME}))*)|(?P<number>[0-9]*\.?[0-9]+)|[<>=]=|\S"
)


class Path(NamedTuple):
    name: str
    summed: bool


class Chain(NamedTuple):
    """Operations of one precedence, applied from the left."""

    first: Formula
    rest: tuple[tuple[str, Formula], ...]


Formula = Union[Fraction, Path, Chain]


class ParsedRule(NamedTuple):
    left: Formula
    relation: str
    right: Formula
    names: tuple[str, ...]


def parse_rule(text: str) -> ParsedRule:
    if len(text) > LONGEST_RULE:
        raise InputError(f"check {text[:40]!r}... is over {LONGEST_RULE:,} characters. Split it.")
    return _FormulaParser(text).rule()


class _FormulaParser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        self._names: dict[str, None] = {}
        self._depth = 0

    def rule(self) -> ParsedRule:
        left = self._sum()
        relation = self._take(*_RELATIONS) or self._fail("an operator, =, <= or >=")
        right = self._sum()
        if self._tokens:
            self._fail("an operator or the end")
        if not self._names:
            raise InputError(f"check {self._text!r} names no field.")
        return ParsedRule(left, _RELATIONS[relation], right, tuple(self._names))

    def _sum(self) -> Formula:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._factor))

    def _chain(self, operators: tuple[str, str], operand: Callable[[], Formula]) -> Formula:
        first, rest = operand(), []
        while operator := self._take(*operators):
            rest.append((operator, operand()))
        return Chain(first, tuple(rest)) if rest else first

    def _factor(self) -> Formula:
        opening = self._take("+", "-", "(")
        if opening is None:
            return self._operand()
        self._depth += 1
        if self._depth > MOST_LEVELS:
            raise InputError(f"check {self._text!r} is nested more than {MOST_LEVELS} levels deep.")
        if opening == "(":
            inner = self._sum()
            self._close()
        else:
            inner = Chain(Fraction(0), ((opening, self._factor()),))
        self._depth -= 1
        return inner

    def _operand(self) -> Formula:
        if self._tokens and self._tokens[-1]["number"]:
            return Fraction(Decimal(self._tokens.pop()[0]))
        name = self._path()
        summed = self._take("(") is not None
        if summed:
            if name.lower() != "sum":
                raise InputError(
                    f"check {self._text!r} calls {name}(); the only function is sum()."
                )
            name = self._path()
            self._close()
        self._names[name] = None
        return Path(name, summed)

    def _path(self) -> str:
        if not (self._tokens and self._tokens[-1]["path"]):
            self._fail("a field or a number")
        return self._tokens.pop()[0].replace("`", "")

    def _close(self) -> None:
        if not self._take(")"):
            self._fail("')'")

    def _take(self, *symbols: str) -> str | None:
        token = self._tokens[-1][0] if self._tokens else ""
        token = _OPERATORS.get(token, token)
        if token not in symbols:
            return None
        self._tokens.pop()
        return token

    def _fail(self, wanted: str) -> NoReturn:
        token = self._tokens[-1] if self._tokens else None
        found = f"{token[0]!r} at character {token.start() + 1}" if token else "the end"
        raise InputError(
            f"check {self._text!r}: expected {wanted}, found {found}. A rule looks like "
            '"total = sum(lines.amount) + `sales tax`".'
        )
