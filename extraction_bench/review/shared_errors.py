"""The error review: cells where most models agree with each other and not with the label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claims
from extraction_bench.review.categories import CATEGORIES, category
from extraction_bench.review.mismatches import Passage, named_differences, passages, text_of
from extraction_bench.review.votes import Agreement, AgreementCounter, CellVotes, cell_votes, voters
from extraction_bench.scoring.fields import count_ratios
from extraction_bench.scoring.scoreboard import Scoreboard
from extraction_bench.scoring.tally import Counts, pooled
from extraction_bench.tasks.task import Task

FEWEST_MODELS = 3
WITH_PASSAGES = 1000  # the first shared errors; `passages` finds any other's


class SharedError(NamedTuple):
    doc_id: str
    field: str
    category: str
    label: str  # as Field.show writes it; "" is no value
    answer: str
    models: Sequence[str]  # those that gave the answer
    voters: int  # the models that have finished this document
    passages: Sequence[Passage]
    claims: Claims  # the answer as values
    counts: Counts  # the answer against the label
    leaves: Sequence[tuple[str, str, str]]  # of an object, those that differ: name, label, answer

    @property
    def votes(self) -> int:
        return len(self.models)

    def to_json(self) -> dict[str, Any]:
        return {
            "doc_id": self.doc_id,
            "field": self.field,
            "category": self.category,
            "label": self.label,
            "answer": self.answer,
            "votes": self.votes,
            "voters": self.voters,
            "models": list(self.models),
        }


class ModelErrors(NamedTuple):
    """False positives plus false negatives, on the documents that the model has finished."""

    model: str
    simulated: bool
    errors: int
    shared: int  # those in the cells of shared errors

    @property
    def own(self) -> int:
        return self.errors - self.shared

    @property
    def share(self) -> float | None:
        return self.shared / self.errors if self.errors else None

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "own": self.own, "share": self.share}


@dataclass(frozen=True)
class Review:
    models: Sequence[ModelErrors]  # every model that votes, by name
    shared_errors: Sequence[SharedError]  # in the task's order
    # The headline score of a flawless extractor, if the models are right in every shared error.
    # Never below the score of a run.
    ceiling: float | None
    agreement: Agreement | None
    # Why shared errors could not be looked for, as a sentence; "" if they were.
    obstacle: str

    @property
    def categories(self) -> Mapping[str, int]:
        """The number of shared errors in each category that has any."""
        counts = Counter(error.category for error in self.shared_errors)
        return {name: counts[name] for name in CATEGORIES if counts[name]}


def review(board: Scoreboard) -> Review:
    task, agreement = board.task, AgreementCounter()
    found: list[SharedError] = []
    wrong: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    most_votes = 0
    read = ("", "")  # the last document that was read, and its text
    for cell in cell_votes(board):
        agreement.add(cell)
        most_votes = max(most_votes, len(cell.votes))
        if not task.labels:
            continue
        erring = {
            model: counts.errors for model, (_, counts, _) in cell.votes.items() if not counts.exact
        }
        if not erring:
            continue
        wrong.update(erring)
        majority = [model for group in cell.groups[:1] for model in group if model in erring]
        if FEWEST_MODELS <= len(cell.votes) < 2 * len(majority):
            shared.update(erring)
            # A label that a suite's own scorer judges, such as a program, is no value to look for.
            if read[0] != cell.document.id and board.scorer.by_cells:
                read = cell.document.id, text_of(cell.document)
            found.append(_shared(task, cell, majority, read[1], len(found) < WITH_PASSAGES))
    models = [
        ModelErrors(name, any(run.simulated for run in runs), wrong[name], shared[name])
        for name, runs in voters(board).items()
    ]
    obstacle = _obstacle(task, len(models), most_votes)
    ceiling = None if obstacle else _ceiling(board, found)
    return Review(models, found, ceiling, agreement.result(), obstacle)


def _shared(
    task: Task, cell: CellVotes, models: Sequence[str], text: str, with_passages: bool
) -> SharedError:
    field, answer = cell.field, cell.answer_of(models)
    label = task.labels[cell.document.id].get(field.name, ())
    return SharedError(
        cell.document.id,
        field.name,
        category(field, label, answer, cell.requested, text),
        field.show(label),
        field.show(answer),
        models,
        len(cell.votes),
        passages(field, label, answer, text) if with_passages else (),
        answer,
        cell.votes[models[0]].counts,
        named_differences(field, label, answer) if field.fields and with_passages else (),
    )


def _obstacle(task: Task, models: int, most_votes: int) -> str:
    if not task.labels:
        return "The task has no labels, so no answer is right or wrong."
    if models and not most_votes:
        return "This task is not scored cell by cell, so it has no shared errors."
    if most_votes < FEWEST_MODELS:
        return (
            f"Shared errors need {FEWEST_MODELS} models that have finished the same document, and "
            f"there {'is' if most_votes == 1 else 'are'} {most_votes}. Baselines do not count."
        )
    return ""


def _ceiling(board: Scoreboard, shared: Sequence[SharedError]) -> float | None:
    task = board.task
    disputed = {(error.doc_id, error.field) for error in shared}
    settled = sum(
        1
        for document in task.documents
        for name, claims in task.labels[document.id].items()
        if claims and (document.id, name) not in disputed
        for _ in task.fields[name].leaves(claims)
    )
    right, answered, expected = (settled + sum(e.counts[part] for e in shared) for part in range(3))
    ratio = count_ratios(Counts(right, answered, expected, traced=right)).get(board.scorer.headline)
    if ratio is None:
        return None
    # A run that sides with the labels where the others do not shows that more can be reached.
    return max([pooled([ratio]), *(run.score(board.scorer.headline) or 0.0 for run in board.runs)])
