"""What the models say about each cell, and how often they agree, which needs no labels.

A model has one vote, however many runs it has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claims, Field
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.scoring.tally import Cell
from extraction_bench.tasks.document import Document


class CellVotes(NamedTuple):
    """One cell, and the votes of the models that have finished its document."""

    document: Document
    field: Field
    requested: bool
    votes: Mapping[str, Cell]  # by model
    # Models that agree, the largest group first. A dropped answer says nothing, so is in none.
    groups: Sequence[Sequence[str]]

    @property
    def unanimous(self) -> bool:
        return bool(self.groups) and len(self.groups[0]) == len(self.votes)

    def answer_of(self, models: Sequence[str]) -> Claims:
        """The answer of models that agree, in the spelling that most of them use."""
        answers = [self.votes[model].answer for model in models]
        shown = [self.field.show(answer) for answer in answers]
        return answers[shown.index(Counter(shown).most_common(1)[0][0])]


def voters(board: Scoreboard) -> dict[str, list[ScoredRun]]:
    """The runs of each model that votes, by name."""
    found: dict[str, list[ScoredRun]] = {}
    for run in sorted(board.runs, key=lambda run: (run.model, run.name)):
        if run.done and not (run.baseline or run.control or run.earlier):
            found.setdefault(run.model, []).append(run)
    return found


def cell_votes(board: Scoreboard) -> Iterator[CellVotes]:
    """Every cell on which a model votes, in the task's order."""
    models = voters(board)
    scored = {name: field for name, field in board.task.fields.items() if field.scored}
    for position, document in enumerate(board.task.documents):
        finished = [
            (model, [_results(run, position) for run in runs if run.states[position].finished])
            for model, runs in models.items()
        ]
        for name, field in scored.items():
            requested = document.requested is None or name in document.requested
            votes, usable = {}, []
            for model, results in finished:
                if not results or name not in results[0][0]:
                    continue
                given = [cells[name] for cells, lost in results if not (requested and name in lost)]
                votes[model] = _commonest(field, given) if given else results[0][0][name]
                if given:
                    usable.append(model)
            if votes:
                places = _groups(field, [votes[model].answer for model in usable])
                groups = [[usable[place] for place in group] for group in places]
                yield CellVotes(document, field, requested, votes, groups)


def _results(run: ScoredRun, position: int) -> tuple[Mapping[str, Cell], Mapping[str, str]]:
    return run.tallies[position].cells, run.states[position].dropped


def _commonest(field: Field, cells: Sequence[Cell]) -> Cell:
    if len(cells) == 1:
        return cells[0]
    return cells[_groups(field, [cell.answer for cell in cells])[0][0]]


def _groups(field: Field, answers: Sequence[Claims]) -> list[list[int]]:
    """The positions of answers that agree. Of two groups of one size, the earlier comes first."""
    groups: list[list[int]] = []
    for place, answer in enumerate(answers):
        for group in groups:
            if answer == answers[group[0]] or _agree(field, answer, answers[group[0]]):
                group.append(place)
                break
        else:
            groups.append([place])
    return sorted(groups, key=len, reverse=True)


def _agree(field: Field, a: Claims, b: Claims) -> bool:
    if len(a) != len(b) or field.key(a) != field.key(b):
        return False
    # A key leaves out the currency.
    return field.keys_decide([*a, *b]) or all(pair.same for pair in field.pair(a, b))


class Share(NamedTuple):
    agreed: int
    cells: int

    @property
    def rate(self) -> float | None:
        return self.agreed / self.cells if self.cells else None

    def to_json(self) -> dict[str, Any]:
        return {"agreed": self.agreed, "cells": self.cells, "rate": self.rate}


class Agreement(NamedTuple):
    """Over requested cells on which at least two models vote. Two empty answers agree."""

    overall: Share  # cells on which all their voters agree
    fields: Mapping[str, Share]  # the same, by field
    pairs: Mapping[tuple[str, str], Share]  # each pair once, in name order

    def to_json(self) -> dict[str, Any]:
        return {
            **self.overall.to_json(),
            "fields": {name: share.to_json() for name, share in self.fields.items()},
            "pairs": [{"models": list(pair), **s.to_json()} for pair, s in self.pairs.items()],
        }


class AgreementCounter:
    """Counts each way of splitting once, since most cells split in one of a few ways."""

    def __init__(self) -> None:
        self._splits: Counter[tuple[str, tuple[str, ...], tuple[tuple[str, ...], ...]]] = Counter()

    def add(self, cell: CellVotes) -> None:
        if cell.requested and len(cell.votes) > 1:
            groups = tuple(map(tuple, cell.groups))
            self._splits[cell.field.name, tuple(cell.votes), groups] += 1

    def result(self) -> Agreement | None:
        """None if no two models have finished the same document."""
        cells: Counter[str] = Counter()
        unanimous: Counter[str] = Counter()
        compared: Counter[tuple[str, str]] = Counter()
        agreed: Counter[tuple[str, str]] = Counter()
        for (name, models, groups), count in self._splits.items():
            cells[name] += count
            unanimous[name] += count * (groups == (models,))
            compared.update(dict.fromkeys(combinations(models, 2), count))
            for group in groups:
                agreed.update(dict.fromkeys(combinations(group, 2), count))
        if not cells:
            return None
        return Agreement(
            Share(sum(unanimous.values()), sum(cells.values())),
            {name: Share(unanimous[name], cells[name]) for name in cells},
            {pair: Share(agreed[pair], compared[pair]) for pair in sorted(compared)},
        )
