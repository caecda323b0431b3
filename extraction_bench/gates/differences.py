"""Where a run is wrong, and where two runs differ, leaf by leaf.

Two runs' leaves are paired if they answer the same part of the label. So a list in which one item
is fixed and another broken shows both changes, although its counts are the same.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

from extraction_bench.fields.checks import CheckResult
from extraction_bench.fields.evidence import Grounding, with_statuses
from extraction_bench.fields.field import Claim, Claims, Field, Pair, without_indexes
from extraction_bench.gates.scopes import scored_fields
from extraction_bench.gates.verdict import Aspect, CellFinding
from extraction_bench.review.items import LeafNames
from extraction_bench.review.unread import with_unread
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun, Unread
from extraction_bench.scoring.tally import Cell, Ratio, Tally, pooled
from extraction_bench.stats.intervals import ROUNDING
from extraction_bench.tasks.task import Task

_ITEM = re.compile(r"\[(\d+)\]")


class _AnsweredLeaf(NamedTuple):
    path: str
    expected: str
    answered: str
    right: bool
    grounding: Grounding | None  # None without an answer, or without evidence
    name: Callable[[], str] = str  # worked out only for the leaves that are reported

    @property
    def grounded(self) -> bool:
        return bool(self.grounding and self.grounding.passes)

    def shown(self, aspect: Aspect) -> str:
        if aspect == "grounding" and self.grounding:
            return f"{self.answered} ({self.grounding.value.replace('_', ' ')})"
        return self.answered


_Leaves = dict[object, list[_AnsweredLeaf]]
# Paired with a leaf that only the other run invented.
_NOT_INVENTED = _AnsweredLeaf("", "", "", True, None)


def find_errors(board: Scoreboard, run: ScoredRun, critical: Collection[str]) -> list[CellFinding]:
    """Every wrong or ungrounded leaf; or, under a suite's own scorer, every imperfect document."""
    task, metric, fields = board.task, board.scorer.headline, scored_fields(board)
    found = []
    for document, tally, state in zip(task.documents, run.tallies, run.states):
        if not fields and (score := _score(tally, metric)) < 1:
            found.append(CellFinding(document.id, "", metric, "score", "", None, f"{score:.4f}"))
        for name in fields:
            cell, unread = tally.cells[name], state.unread_in(name)
            if cell.counts.exact and cell.counts.grounded == len(cell.citations) and not unread:
                continue
            for leaves in _leaves(task, document.id, name, cell, unread).values():
                found += [
                    _finding(document.id, name, aspect, None, leaf, critical)
                    for leaf in leaves
                    for aspect in _wrong_aspects(leaf)
                ]
    return found


def right_by_field(
    board: Scoreboard, run: ScoredRun, paths: Collection[str]
) -> dict[str, list[Ratio]]:
    """For each of these paths, (0, 1) for a document with a wrong value there, or else (1, 1)."""
    task = board.task
    found: dict[str, list[Ratio]] = {path: [(1, 1)] * len(run.tallies) for path in sorted(paths)}
    names = [name for name in scored_fields(board) if any(p.startswith(name) for p in paths)]
    for position, (document, tally) in enumerate(zip(task.documents, run.tallies)):
        for name in (name for name in names if not tally.cells[name].counts.exact):
            for leaf in chain(*_leaves(task, document.id, name, tally.cells[name]).values()):
                if not leaf.right and (path := without_indexes(leaf.path)) in found:
                    found[path][position] = (0, 1)
    return found


def _wrong_aspects(leaf: _AnsweredLeaf) -> Iterator[Aspect]:
    if not leaf.right:
        yield "value"
    if leaf.grounding and not leaf.grounded:
        yield "grounding"


def changes(
    board: Scoreboard, baseline: ScoredRun, candidate: ScoredRun, critical: Collection[str]
) -> tuple[list[CellFinding], list[CellFinding]]:
    """What regressed, and what was fixed."""
    task, metric, fields = board.task, board.scorer.headline, scored_fields(board)
    regressed: list[CellFinding] = []
    fixed: list[CellFinding] = []
    for at, document in enumerate(task.documents):
        old, new = baseline.tallies[at], candidate.tallies[at]
        before, after = baseline.states[at], candidate.states[at]
        some = None not in (before.unread, after.unread) and (before.unread or after.unread)
        moved = list(_check_changes(document.id, old.checks, new.checks))
        if not fields:
            moved += _score_change(document.id, metric, old, new)
        for name in fields:
            unread = (before.unread_in(name), after.unread_in(name)) if some else ((), ())
            if old.cells[name] != new.cells[name] or unread[0] != unread[1]:
                sides = zip((old.cells[name], new.cells[name]), unread)
                leaves = [_leaves(task, document.id, name, *side) for side in sides]
                moved += _cell_changes(document.id, name, leaves, critical)
        for better, finding in moved:
            (fixed if better else regressed).append(finding)
    return regressed, fixed


def _score(tally: Tally, metric: str) -> float:
    return pooled([tally.ratios.get(metric, (0, 0))])


def _score_change(
    id: str, metric: str, old: Tally, new: Tally
) -> Iterator[tuple[bool, CellFinding]]:
    before, after = _score(old, metric), _score(new, metric)
    if abs(after - before) > ROUNDING:
        yield (
            after > before,
            CellFinding(id, "", metric, "score", "", f"{before:.4f}", f"{after:.4f}"),
        )


def _check_changes(
    id: str, old: Sequence[CheckResult], new: Sequence[CheckResult]
) -> Iterator[tuple[bool, CellFinding]]:
    for before, after in zip(old, new):
        if bool(before.holds) != bool(after.holds):
            states = _check_state(before), _check_state(after)
            yield bool(after.holds), CellFinding(id, "", after.check, "check", "", *states)


def _check_state(result: CheckResult) -> str:
    if result.holds is None or result.difference is None:
        return f"not checked (no {', '.join(result.missing)})" if result.missing else "not checked"
    return "holds" if result.holds else f"fails by {result.rounded(result.difference):,f}"


def _cell_changes(
    id: str, name: str, leaves: Sequence[_Leaves], critical: Collection[str]
) -> Iterator[tuple[bool, CellFinding]]:
    old, new = leaves
    for key in {**old, **new}:
        for before, after in _paired(old[key], new[key]):
            if before.right != after.right:
                yield after.right, _finding(id, name, "value", before, after, critical)
            if before.grounding and after.grounding and before.grounded != after.grounded:
                yield after.grounded, _finding(id, name, "grounding", before, after, critical)


def _paired(
    old: list[_AnsweredLeaf], new: list[_AnsweredLeaf]
) -> Iterator[tuple[_AnsweredLeaf, _AnsweredLeaf]]:
    """Pair the leaves that answer one part of the label, leaving out the unchanged ones."""
    stayed = [leaf[2:5] for leaf in new]
    gone = []
    for leaf in old:
        if leaf[2:5] in stayed:
            position = stayed.index(leaf[2:5])
            del stayed[position], new[position]
        else:
            gone.append(leaf)
    gone, new = (sorted(side, key=lambda x: (not x.right, not x.grounded)) for side in (gone, new))
    return zip_longest(gone, new, fillvalue=_NOT_INVENTED)


def _finding(
    id: str,
    name: str,
    aspect: Aspect,
    old: _AnsweredLeaf | None,
    new: _AnsweredLeaf,
    critical: Collection[str],
) -> CellFinding:
    placed = old if old and not new.path else new
    texts = placed.expected, old.shown(aspect) if old else None, new.shown(aspect)
    is_critical = without_indexes(placed.path) in critical
    own = placed.name() if "[" in placed.path else ""
    return CellFinding(id, name, placed.path, aspect, *texts, is_critical, own)


def _leaves(task: Task, id: str, name: str, cell: Cell, unread: Sequence[Unread] = ()) -> _Leaves:
    """A cell's leaves, by the part of the label that each answers."""
    field, label = task.fields[name], task.labels[id].get(name, ())
    found: _Leaves = defaultdict(list)
    if name in task.alternatives.get(id, {}):
        # Runs may be right by different labels, whose leaves do not correspond.
        statuses = [citation.status for citation in cell.citations]
        worst = min(statuses, key=lambda status: status.passes, default=None)
        texts = field.show(label), _unreadable(unread[0]) if unread else field.show(cell.answer)
        found[name].append(_AnsweredLeaf(name, *texts, cell.counts.exact and not unread, worst))
        return found
    answer = with_statuses(field, cell.answer, cell.citations)
    pairs, names = field.pair(label, answer), LeafNames(field, label, answer)
    for pair, given in with_unread(field, label, cell.answer, pairs, unread):
        status = pair.answered.status if pair.answered else None
        texts = (
            _shown(pair.field, pair.expected),
            _unreadable(given) if given else _shown(pair.field, pair.answered),
        )
        own = partial(names.of, pair.path, pair.expected or pair.answered)
        leaf = _AnsweredLeaf(pair.path, *texts, pair.same, status, own)
        found[_part(field, label, pair)].append(leaf)
    return found


def _part(field: Field, label: Claims, pair: Pair) -> object:
    """Items count by content, not position, since either of two equal items may be matched."""
    if pair.expected is None:
        return without_indexes(pair.path)
    index = _ITEM.match(pair.path, len(field.name))
    item = field.value_key(label[int(index[1])].value) if index else None
    return without_indexes(pair.path), item, pair.field.value_key(pair.expected.value)


def _unreadable(given: Unread) -> str:
    return f"{given.text} (unreadable)"


def _shown(field: Field, claim: Claim | None) -> str:
    return "" if claim is None else field.show_value(claim.value)
