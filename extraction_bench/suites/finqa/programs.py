"""Programs of two-operand steps over numbers and table rows, with FinQA's official semantics.

Arithmetic is in floats and only the last value is rounded, because the published answers were
made that way and must be equalled exactly.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, Union

from extraction_bench.errors import BenchError, cut_text, did_you_mean

Value = Union[float, str]  # a number, "yes" or "no"
Table = Sequence[Sequence[str]]  # rows, each with its label first

PLACES = 5
MOST_CHARACTERS = 10_000
MOST_STEPS = 100
LARGEST_EXPONENT = 100_000

_STEP = re.compile(r"\s*(\w+)\s*\(([^()]*)\)\s*(,|\Z)")
_SHOWN = 80


class ProgramError(BenchError):
    """A program does not parse or does not run. `step` counts from 0, as `#n` does."""

    def __init__(self, problem: str, step: int | None = None, source: str = "") -> None:
        shown = cut_text(source, _SHOWN)
        super().__init__(problem if step is None else f"step #{step}, {shown!r}: {problem}")
        self.step = step


class _StepError(Exception):
    """What is wrong with a step, before it is known which step that is."""


class Step(NamedTuple):
    operation: str
    first: str
    second: str

    @property
    def row_label(self) -> str | None:
        return self.first if self.operation in _OVER_A_ROW else None

    @property
    def literals(self) -> list[str]:
        """The operands that are written as numbers: no result, constant or row label."""
        operands = () if self.row_label is not None else (self.first, self.second)
        return [operand for operand in operands if not operand.startswith(("#", "const_"))]

    def __str__(self) -> str:
        return f"{self.operation}({self.first}, {self.second})"


def _power(base: float, exponent: float) -> float:
    if abs(exponent) > LARGEST_EXPONENT:
        raise _StepError(f"the exponent is beyond ±{LARGEST_EXPONENT:,}")
    try:
        return math.pow(base, exponent)
    except ValueError:
        raise _StepError("this power is not a real number") from None


def _total(numbers: Sequence[float]) -> float:
    # From Python 3.12, sum() corrects rounding errors that the published answers contain.
    return reduce(operator.add, numbers, 0.0)


_OVER_NUMBERS: dict[str, Callable[[float, float], Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "exp": _power,
    "greater": lambda first, second: "yes" if first > second else "no",
}
_OVER_A_ROW: dict[str, Callable[[Sequence[float]], float]] = {
    "table_sum": _total,
    "table_average": lambda numbers: _total(numbers) / len(numbers),
    "table_max": max,
    "table_min": min,
}
OPERATIONS = (*_OVER_NUMBERS, *_OVER_A_ROW)


def run_program(text: str, table: Table = ()) -> Value:
    """The answer that a program gives, or ProgramError."""
    return execute(parse_program(text), table)


def parse_program(text: str) -> list[Step]:
    if len(text) > MOST_CHARACTERS:
        raise ProgramError(
            f"the program has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}"
        )
    text = text.strip()
    if not text:
        raise ProgramError(
            "the program is empty; write steps such as subtract(9, 4), divide(#0, 4)"
        )
    steps: list[Step] = []
    position = 0
    while position < len(text):
        if len(steps) == MOST_STEPS:
            raise ProgramError(f"the program has more than {MOST_STEPS} steps, which is the limit")
        match = _STEP.match(text, position)
        if not match:
            raise ProgramError(
                "write operation(first, second), with a comma before the next step. Steps do not "
                "nest (#0 is the first step's result), and an operand holds no parentheses",
                len(steps),
                text[position:].strip(),
            )
        try:
            steps.append(_step(match[1], match[2]))
        except _StepError as error:
            raise ProgramError(str(error), len(steps), f"{match[1]}({match[2]})") from None
        position = match.end()
    return steps


def _step(operation: str, inside: str) -> Step:
    if operation not in OPERATIONS:
        raise _StepError(
            f"there is no such operation; they are {', '.join(OPERATIONS)}."
            + did_you_mean(operation, OPERATIONS)
        )
    if operation in _OVER_A_ROW:
        operands = inside.rsplit(",", 1)  # a label may hold commas
        remedy = "give a row label and the word none"
    else:
        operands = re.split(r",\s" if re.search(r",\s", inside) else ",", inside)
        remedy = "give two operands, with a comma and a space between them"
    if len(operands) != 2:
        raise _StepError(remedy)
    return Step(operation, operands[0].strip(), operands[1].strip())


def execute(steps: Sequence[Step], table: Table = ()) -> Value:
    """The last step's result, rounded to five places."""
    results: list[Value] = []
    for step in steps:
        try:
            results.append(_result(step, results, table))
        except _StepError as error:
            raise ProgramError(str(error), len(results), str(step)) from None
    last = results[-1]
    return last if isinstance(last, str) else round(last, PLACES) + 0.0  # never -0.0


def _result(step: Step, earlier: Sequence[Value], table: Table) -> Value:
    result: Value
    try:
        if step.row_label is not None:
            result = _OVER_A_ROW[step.operation](_row(step.row_label, table))
        else:
            operands = _operand(step.first, earlier), _operand(step.second, earlier)
            result = _OVER_NUMBERS[step.operation](*operands)
    except ZeroDivisionError:
        raise _StepError("division by zero") from None
    except OverflowError:
        result = math.inf
    if not isinstance(result, str) and not math.isfinite(result):
        raise _StepError("the result is too large")
    return result


def _operand(text: str, earlier: Sequence[Value]) -> float:
    if not text.startswith("#"):
        number = read_number(text)
        if number is None:
            raise _StepError(f"{text[:_SHOWN]!r} is not a number, a const_N or a #n")
        return number
    if not re.fullmatch(r"#[0-9]{1,9}", text) or int(text[1:]) >= len(earlier):
        raise _StepError("it refers to no earlier step; #0 is the first step's result")
    result = earlier[int(text[1:])]
    if isinstance(result, str):
        raise _StepError(f"{text} is {result!r}, not a number")
    return result


def _row(label: str, table: Table) -> list[float]:
    rows = {row[0]: row[1:] for row in table if row}  # so the last row with a label wins
    if not rows:
        raise _StepError("it needs a table, and none was given")
    if label not in rows:
        raise _StepError(f"the table has no row with this label.{did_you_mean(label, rows)}")
    numbers = []
    for cell in rows[label]:
        number = read_number(cell.replace("$", "").partition("(")[0])
        if number is None:
            raise _StepError(f"the row's cell {cell[:_SHOWN]!r} is not a number")
        numbers.append(number)
    if not numbers:
        raise _StepError("the row has a label and no cells")
    return numbers


def read_number(text: str) -> float | None:
    """A finite number as the language writes it: 1,200 or .5 or 7% or const_100 or const_m1."""
    text = text.replace(",", "").strip()
    if text.startswith("const_") and "%" not in text:
        text = "-1" if text == "const_m1" else text.removeprefix("const_")
    try:
        number = float(text.replace("%", ""))
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    return number / 100 if "%" in text else number


def show_value(value: Value) -> str:
    """A result in plain digits, with no exponent or trailing zeros."""
    if isinstance(value, str):
        return value
    return f"{value:.{PLACES}f}".rstrip("0").rstrip(".")
