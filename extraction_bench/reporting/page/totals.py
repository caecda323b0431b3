"""A task's arithmetic checks, each set out as a column of figures with its total."""

from __future__ import annotations

from decimal import Decimal
from functools import reduce
from typing import Any

from extraction_bench.fields.checks import Check, CheckResult, amounts
from extraction_bench.fields.formulas import Chain, Formula, Path
from extraction_bench.fields.spellings.numerals import EXACT
from extraction_bench.reporting.page.figures import accounting
from extraction_bench.reporting.page.markup import caption
from extraction_bench.scoring.tally import Tally
from extraction_bench.tasks.task import Task


def totals(task: Task, tally: Tally) -> list[dict[str, Any]]:
    return [_total(task, tally, *pair) for pair in zip(task.checks, tally.checks)]


def only_totals(task: Task) -> bool:
    """Whether every check is an equation, and none sets a limit."""
    return all(check.rule.relation == "=" for check in task.checks)


def check_status(check: Check, result: CheckResult) -> str:
    if result.holds or result.difference is None:
        return _words(check, result)
    return f"Difference {accounting(_bracketed(result.rounded(result.difference)), 2)}"


def _words(check: Check, result: CheckResult) -> str:
    if result.holds is None:
        return "Not checked"
    if check.rule.relation == "=":
        return "Adds up" if result.holds else "Does not add up"
    return "Holds" if result.holds else "Does not hold"


def _bracketed(difference: Decimal) -> Decimal:
    return difference.copy_abs().copy_negate()


def _total(task: Task, tally: Tally, check: Check, result: CheckResult) -> dict[str, Any]:
    """One that fails has `rows`: its parts, their total, the reported figure, the difference."""
    entry = {
        "rule": check.text,
        "holds": result.holds,
        "words": _words(check, result),
        "missing": [*map(caption, result.missing)],
    }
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
    outcome = "Adds up to" if rows else "The rule gives"
    if check.rule.relation != "=":
        outcome = "The most allowed" if gap > 0 else "The least allowed"
    if isinstance(total, Path):
        subject = (f"{caption(total.name)}, as reported", reported)
    else:
        subject = ("Left side", result.rounded(reported))
    if len(rows) != 1 or check.rule.relation != "=":  # a single amount needs no adding up
        rows.append((outcome, result.rounded(computed)))
    rows += [
        subject,
        (f"Difference, {'over' if gap > 0 else 'short'}", _bracketed(result.rounded(gap))),
    ]
    return {**entry, "rows": [(name, accounting(amount, 2)) for name, amount in rows]}


def _addends(formula: Formula) -> list[tuple[str, Path]]:
    """The terms of a plain sum of fields. Any other formula has no column to show."""
    terms = (
        [("+", formula.first), *formula.rest] if isinstance(formula, Chain) else [("+", formula)]
    )
    plain = [(sign, term) for sign, term in terms if sign in "+-" and isinstance(term, Path)]
    return plain if len(plain) == len(terms) else []
