"""What the models say about each cell. A model has one vote, however many runs it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from extraction_bench.fields.field import Claims, Field
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.scoring.tally import Cell
from extraction_bench.tasks.document import Document


class Ballot(NamedTuple):
    """One cell, and the votes of the models that have finished its document."""

    document: Document
    field: Field
    requested: bool
    votes: Mapping[str, Cell]  # by model
    # Models that agree, the largest camp first. A dropped answer says nothing, so is in none.
    camps: Sequence[Sequence[str]]

    @property
    def unanimous(self) -> bool:
        return bool(self.camps) and len(self.camps[0]) == len(self.votes)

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


def ballots(board: Scoreboard) -> Iterator[Ballot]:
    """Every cell on which a model votes, in the task's order."""
    models = voters(board)
    for position, document in enumerate(board.task.documents):
        finished = [
            (model, [_results(run, position) for run in runs if run.states[position].finished])
            for model, runs in models.items()
        ]
        for name, field in board.task.fields.items():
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
                places = _camps(field, [votes[model].answer for model in usable])
                camps = [[usable[place] for place in camp] for camp in places]
                yield Ballot(document, field, requested, votes, camps)


def _results(run: ScoredRun, position: int) -> tuple[Mapping[str, Cell], Mapping[str, str]]:
    return run.tallies[position].cells, run.states[position].dropped


def _commonest(field: Field, cells: Sequence[Cell]) -> Cell:
    if len(cells) == 1:
        return cells[0]
    return cells[_camps(field, [cell.answer for cell in cells])[0][0]]


def _camps(field: Field, answers: Sequence[Claims]) -> list[list[int]]:
    """The positions of answers that agree. Of two camps of one size, the earlier comes first."""
    camps: list[list[int]] = []
    for place, answer in enumerate(answers):
        for camp in camps:
            if answer == answers[camp[0]] or _agree(field, answer, answers[camp[0]]):
                camp.append(place)
                break
        else:
            camps.append([place])
    return sorted(camps, key=len, reverse=True)


def _agree(field: Field, a: Claims, b: Claims) -> bool:
    if len(a) != len(b) or field.key(a) != field.key(b):
        return False
    # A key leaves out the currency.
    return field.keys_decide([*a, *b]) or all(pair.same for pair in field.pair(a, b))
