"""A task's arithmetic checks, each set out as a column of figures with its total."""

from __future__ import annotations

from decimal import Decimal
from functools import reduce
from typing import Any

from extraction_bench.fields.checks import Check, CheckResult, amounts
from extraction_bench.fields.formulas import Chain, Formula, Path
from extraction_bench.fields.numerals import EXACT
from extraction_bench.reporting.page.figures import accounting
from extraction_bench.reporting.page.markup import caption
from extraction_bench.scoring.tally import Tally
from extraction_bench.tasks.task import Task


def totals(task: Task, tally: Tally) -> list[dict[str, Any]]:
    return [_total(task, tally, *pair) for pair in zip(task.checks, tally.checks)]


def check_status(result: CheckResult) -> str:
    if result.holds is None or result.difference is None:
        return "Not checked"
    return (
        "Adds up" if result.holds else f"Difference {accounting(_bracketed(result.difference), 2)}"
    )


def _bracketed(difference: Decimal) -> Decimal:
    return difference.copy_abs().copy_negate()


def _total(task: Task, tally: Tally, check: Check, result: CheckResult) -> dict[str, Any]:
    """One that fails has `rows`: its parts, their total, the reported figure, the difference."""
    entry = {"rule": check.text, "holds": result.holds, "missing": [*map(caption, result.missing)]}
    if result.holds or result.left is None or result.right is None:
        return entry
    sides = [(check.rule.left, result.left), (check.rule.right, result.right)]
    if not isinstance(check.rule.left, Path) and isinstance(check.rule.right, Path):
        sides.reverse()
    (total, reported), (parts, computed) = sides
    cells = {name: cell.answer for name, cell in tally.cells.items()}
    rows = []
    for sign, path in _addends(parts):
        amount = reduce(EXACT.add, amounts(task.fields, cells, path.name), Decimal(0))
        name = f"Sum of {path.name}" if path.summed else caption(path.name)
        rows.append((name, amount) if sign == "+" else (f"Less: {name}", amount.copy_negate()))
    gap = EXACT.subtract(reported, computed)
    subject = f"{caption(total.name)}, as reported" if isinstance(total, Path) else "Left side"
    rows += [
        ("Adds up to" if rows else "The rule gives", computed),
        (subject, reported),
        (f"Difference, {'over' if gap > 0 else 'short'}", _bracketed(gap)),
    ]
    return {**entry, "rows": [(name, accounting(amount, 2)) for name, amount in rows]}


def _addends(formula: Formula) -> list[tuple[str, Path]]:
    """The terms of a plain sum of fields. Any other formula has no column to show."""
    terms = (
        [("+", formula.first), *formula.rest] if isinstance(formula, Chain) else [("+", formula)]
    )
    plain = [(sign, term) for sign, term in terms if sign in "+-" and isinstance(term, Path)]
    return plain if len(plain) == len(terms) else []
