"""The files of the error review: errors/, error-review.md and the corrections sheet."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from extraction_bench import markdown
from extraction_bench.markdown import code, escape
from extraction_bench.review.categories import CATEGORIES
from extraction_bench.review.corrections import COLUMNS, NO_LABEL, offer
from extraction_bench.review.mismatches import ANSWER, LABEL, PASSAGES_PER_VALUE, Passage
from extraction_bench.review.run_errors import run_errors
from extraction_bench.review.shared_errors import WITH_PASSAGES, ModelErrors, Review, SharedError
from extraction_bench.review.sheets import Written, sheet_name, split_name, write_sheet
from extraction_bench.review.wording import passage_cell, scope, shown
from extraction_bench.scoring.scoreboard import Scoreboard
from extraction_bench.tasks.task import Task
from extraction_bench.text import score

_DEFINITION = (
    "A shared error is a cell where more than half of the models agree with each other and not "
    "with the label. Either side may be right."
)
_SIDES = {LABEL: "the label", ANSWER: "the answer"}


def review_files(board: Scoreboard, review: Review) -> dict[str, str]:
    """The text of each file, by its path inside the workspace."""
    files = {f"errors/{run.name}.md": run_errors(board, run) for run in board.runs}
    files[_shared_path(board.task)] = _shared_list(board.task, review)
    files["error-review.md"] = markdown.document(_review(board, review))
    return files


def write_corrections_sheet(folder: Path, board: Scoreboard, review: Review) -> Written | None:
    """Write or extend the sheet. None if the task has no labels that one could correct."""
    task = board.task
    if not _correctable(task):
        return None
    rows = [corrections_row(error) for error in review.shared_errors]
    return write_sheet(folder / corrections_name(task), COLUMNS, rows, task)


def corrections_name(task: Task) -> str:
    return sheet_name("corrections", task)


def corrections_row(error: SharedError) -> dict[str, str]:
    """A case as the sheet first shows it, by column."""
    return {
        "id": error.doc_id,
        "field": error.field,
        "label": error.label or NO_LABEL,
        "new_value": error.answer,
        "decision": "",
        "note": "",
        "category": error.category,
        "models": offer(error.votes, error.voters, error.answer),
        "passage": passage_cell(error.passages),
    }


def _correctable(task: Task) -> bool:
    return bool(task.labels) and not task.references


def _shared_path(task: Task) -> str:
    return f"errors/shared-{split_name(task)}.md"


def _model_name(model: ModelErrors) -> str:
    return escape(model.model) + (" (simulated)" if model.simulated else "")


def _voters(review: Review) -> str:
    names = ", ".join(map(_model_name, review.models))
    return names and f"Models that vote: {names}."


def _shared_list(task: Task, review: Review) -> str:
    rows = [
        [
            escape(error.doc_id),
            escape(error.field),
            shown(error.label),
            shown(error.answer),
            f"{error.votes} of {error.voters}",
            error.category,
        ]
        for error in review.shared_errors
    ]
    header = ["document", "field", "label", "models' answer", "votes", "category"]
    listed = markdown.table(header, rows, left=(0, 1, 2, 3, 5)) if rows else ""
    summary = review.obstacle or f"{_DEFINITION} Found: {len(rows):,}."
    return markdown.document(["# Shared errors", scope(task), summary, _voters(review), listed])


def _review(board: Scoreboard, review: Review) -> Iterator[str]:
    task, errors = board.task, review.shared_errors
    yield from ("# Error review", scope(task))
    if review.obstacle:
        yield review.obstacle
        yield _voters(review)
        if not task.labels:
            yield "`bench.py label` drafts labels from the models' answers, for you to check."
        return
    yield f"{_DEFINITION} Found: {len(errors):,}."
    if errors and review.ceiling is not None:
        yield (
            f"**Ceiling: {score(review.ceiling)}.** If the models are right in all of these cells, "
            f"a flawless extractor would score that {code(board.scorer.headline)} on these labels."
        )
    yield from _shares(review)
    if not errors:
        return
    yield "## Categories"
    yield "Rules sort the cases. A category is a pointer to where to look, never a verdict."
    rows = [[name, f"{count:,}", CATEGORIES[name]] for name, count in review.categories.items()]
    yield markdown.table(["category", "cases", "what the rule saw"], rows, left=(0, 2))
    if _correctable(task):
        sheet = corrections_name(task)
        yield (
            f"To correct a label, write `accept`, `keep` or `both` under `decision` in "
            f"{code(sheet)}, then add {code(f'--corrections {sheet}')} to `report`. Scoring again "
            "costs nothing, and the label file is not changed."
        )
    yield from _cases(task, review)


def _shares(review: Review) -> Iterator[str]:
    yield "## Each model's errors"
    yield (
        "An error is a missed or an invented value, and a wrong value is one of each. Shared ones "
        "lie in the cells of shared errors. Unfinished documents are left out."
    )
    rows = [
        [
            _model_name(model),
            f"{model.errors:,}",
            f"{model.shared:,}",
            "-" if model.share is None else f"{model.share:.0%}",
            f"{model.own:,}",
        ]
        for model in review.models
    ]
    yield markdown.table(["model", "errors", "shared", "share", "its own"], rows)


def _cases(task: Task, review: Review) -> Iterator[str]:
    errors = review.shared_errors[:WITH_PASSAGES]
    yield f"Each value is shown in at most {PASSAGES_PER_VALUE} passages."
    if len(errors) < len(review.shared_errors):
        yield (
            f"Only the first {len(errors):,} cases follow. {code(_shared_path(task))} lists them "
            "all, and `report --only ID` shows any document's passages."
        )
    for name in CATEGORIES:
        if cases := [error for error in errors if error.category == name]:
            yield f"## {name}"
            for error in cases:
                yield f"### {escape(error.doc_id)}: {escape(error.field)}"
                yield markdown.bullets(_case(error))


def _case(error: SharedError) -> Iterator[str]:
    yield f"Label: {shown(error.label)}"
    yield f"Models' answer: {shown(error.answer)}"
    yield f"Votes: {error.votes} of {error.voters} ({escape(', '.join(error.models))})"
    for passage in error.passages:
        yield f"Passage for {_SIDES[passage.side]}: {_marked(passage)}"
    if not error.passages:
        yield "There is no passage to show."


def _marked(passage: Passage) -> str:
    before, text, after = (" ".join(part.split()) for part in passage[-3:])
    return f"... {escape(before)} **{escape(text)}** {escape(after)} ..."
