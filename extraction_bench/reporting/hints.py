"""Finds matching rules that count right answers as wrong. Nothing is applied: it only says so."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from operator import eq
from typing import Any, NamedTuple

from extraction_bench.errors import quoted
from extraction_bench.fields.evidence import map_leaves
from extraction_bench.fields.field import (
    Claim,
    Claims,
    Field,
    field_paths,
    map_fields,
    without_indexes,
)
from extraction_bench.fields.looser import LooserRule, looser_rules
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.tasks.task import Task

# A hint must remove this many errors, and this share of its field's.
_FEWEST, _SMALLEST_SHARE = 3, 0.1
# Of each run and field, to see if a rule is worth scoring everything again for.
_CELLS_TRIED = 1000
_LEAD_IN = 20  # characters
_EXAMPLES = 2

Mismatch = tuple[Claims, Claims]  # the label's and the answer's values that found no equal
Recommender = Callable[[Scoreboard], "RunSummary | None"]


class Hint(NamedTuple):
    path: str
    rule: LooserRule
    removed: int  # errors, over all complete runs
    errors: int
    examples: Sequence[tuple[str, str]]  # label and answer
    recommended: RunSummary | None  # under this rule

    def to_json(self) -> dict[str, Any]:
        return {
            "field": self.path,
            "option": self.rule.option,
            "errors_removed": self.removed,
            "errors": self.errors,
            "recommendation": self.recommended and self.recommended.run.model,
        }


class Hints(NamedTuple):
    each: Sequence[Hint] = ()
    together: RunSummary | None = None  # recommended under each field's first hint at once

    def sentences(self, now: RunSummary | None, examples: bool = True) -> Iterator[str]:
        for hint in self.each:
            shown = "; ".join(_side_by_side(a, b) for a, b in hint.examples)
            line = json.dumps(hint.rule.option)[1:-1]
            yield (
                f"{hint.path}: {hint.removed:,} of {hint.errors:,} errors {hint.rule.finding}"
                f"{f' ({shown})' if examples else ''}. "
                + (f"If those are right, add {line} to the field. " if line else "")
                + f"The recommendation {_change(now, hint.recommended)}."
            )
        if len({hint.path for hint in self.each}) > 1:
            yield f"With the first hint for each field, it {_change(now, self.together)}."


def _side_by_side(a: str, b: str) -> str:
    """A long value is quoted in part, so both start shortly before their first difference."""
    shared = sum(1 for _ in takewhile(bool, map(eq, a.lower(), b.lower())))
    if shared > 2 * _LEAD_IN and any(quoted(text) != repr(text) for text in (a, b)):
        a, b = (f"...{text[shared - _LEAD_IN :]}" for text in (a, b))
    return f"{quoted(a)} and {quoted(b)}"


def _change(now: RunSummary | None, then: RunSummary | None) -> str:
    if (now and now.name) == (then and then.name):
        return "would not change"
    return f"would change to {then.label if then else 'none'}"


def find_hints(board: Scoreboard, recommend: Recommender) -> Hints:
    """`board` holds the runs that are ranked."""
    task, hints, first_rules = board.task, [], dict[str, LooserRule]()
    for name, field in task.fields.items():
        rules = {path: list(looser_rules(leaf)) for path, leaf in field_paths({name: field})}
        mismatches = _mismatches(board, field) if any(rules.values()) else {}
        for path, found in mismatches.items():
            errors = sum(max(map(len, mismatch)) for mismatch in found)
            needed, settled = max(_FEWEST, _SMALLEST_SHARE * errors), 0
            for rule in rules.get(path, ()):
                agreed = Counter(pair for mismatch in found for pair in _agreed(rule, mismatch))
                # A looser rule must remove enough errors beyond those of the rule before it.
                if sum(agreed.values()) - settled < needed:
                    continue
                trial = _rescored(board, {path: rule})
                removed = _right(trial, name) - _right(board, name)
                if removed >= needed:
                    settled = sum(agreed.values())
                    first_rules.setdefault(path, rule)
                    examples = [pair for pair, _ in agreed.most_common(_EXAMPLES)]
                    total = max(removed, _errors(board, path))
                    hints.append(Hint(path, rule, removed, total, examples, recommend(trial)))
    together = recommend(_rescored(board, first_rules)) if len(first_rules) > 1 else None
    return Hints(hints, together)


def _mismatches(board: Scoreboard, field: Field) -> dict[str, list[Mismatch]]:
    task, found = board.task, defaultdict(list)
    for run in board.runs:
        cells = ((d, t.cells[field.name]) for d, t in zip(task.documents, run.tallies))
        wrong = ((document, cell) for document, cell in cells if not cell.counts.exact)
        for document, cell in islice(wrong, _CELLS_TRIED):
            sides: dict[str, tuple[list[Claim], list[Claim]]] = defaultdict(lambda: ([], []))
            for pair in field.pair(task.labels[document.id].get(field.name, ()), cell.answer):
                if not pair.same:
                    for side, claim in zip(sides[pair.path], (pair.expected, pair.answered)):
                        side += [claim] if claim else []
            for path, (expected, answered) in sides.items():
                found[without_indexes(path)].append((tuple(expected), tuple(answered)))
    return found


def _agreed(rule: LooserRule, mismatch: Mismatch) -> Iterator[tuple[str, str]]:
    expected, answered = mismatch
    show = rule.field.show_value
    for pair in rule.field.pair(tuple(map(rule.reread, expected)), answered):
        if pair.same and pair.expected and pair.answered:
            # Reading a label the other way twice gives it back.
            yield show(rule.reread(pair.expected).value), show(pair.answered.value)


def _rescored(board: Scoreboard, rules: Mapping[str, LooserRule]) -> Scoreboard:
    task, names = board.task, {_split(board.task.fields, path)[0] for path in rules}
    labels = task.labels
    for path, rule in rules.items():
        if rule.rereads_labels:
            labels = {id: _reread(task.fields, cells, path, rule) for id, cells in labels.items()}
    fields = map_fields(task.fields, lambda path, own: rules[path].field if path in rules else own)
    task = replace(task, fields=fields, labels=labels)
    reread = labels is not board.task.labels
    return Scoreboard(task, board.scorer, [_again(task, run, names, reread) for run in board.runs])


def _again(task: Task, run: ScoredRun, names: set[str], every_cell: bool) -> ScoredRun:
    tallies, scorer = list(run.tallies), FieldScorer(task.evidence)
    for position, (document, tally) in enumerate(zip(task.documents, run.tallies)):
        cells = tally.cells
        if every_cell or not all(cells[name].counts.exact for name in names):
            answer = {name: cell.answer for name, cell in cells.items()}
            quotes = {name: cell.citations for name, cell in cells.items()}
            tallies[position] = scorer.count(task, document.id, answer, quotes)
    return replace(run, tallies=tallies)


def _reread(
    fields: Mapping[str, Field], cells: Mapping[str, Claims], path: str, rule: LooserRule
) -> dict[str, Claims]:
    name, rest = _split(fields, path)
    field, claims = fields[name], cells.get(name, ())
    if not rest:
        return {**cells, name: map_leaves(field, claims, rule.reread)}
    items = (
        claim._replace(value=_reread(field.fields, claim.value, rest, rule)) for claim in claims
    )
    return {**cells, name: tuple(items)}


def _split(fields: Mapping[str, Field], path: str) -> tuple[str, str]:
    """The field that holds a path, and the rest of it. A field's name may contain a dot."""
    name = max((name for name in fields if f"{path}.".startswith(f"{name}.")), key=len)
    return name, path[len(name) + 1 :]


def _right(board: Scoreboard, name: str) -> int:
    return sum(tally.cells[name].counts.right for run in board.runs for tally in run.tallies)


def _errors(board: Scoreboard, path: str) -> int:
    found = (RunSummary(board, [run], run.name).paths[path] for run in board.runs)
    return sum(each.wrong + each.missed + each.invented for each in found)
