"""The files of the error review: errors/, error-review.md and the corrections sheet."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from pathlib import Path

from extraction_bench import markdown
from extraction_bench.extractors.answers import LOST_CHUNK
from extraction_bench.judge.verdicts import VERDICT_COLUMNS, verdict_rows
from extraction_bench.markdown import code, escape
from extraction_bench.review.categories import CATEGORIES
from extraction_bench.review.corrections import COLUMNS, NO_LABEL, offer
from extraction_bench.review.items import LeafNames
from extraction_bench.review.mismatches import (
    ANSWER,
    LABEL,
    PASSAGES_PER_VALUE,
    Passage,
    mismatches,
    nearest_label,
)
from extraction_bench.review.shared_errors import WITH_PASSAGES, ModelErrors, Review, SharedError
from extraction_bench.review.sheets import (
    WrittenSheet,
    change_lines,
    clipped,
    passage_cell,
    sheet_name,
    split_name,
    write_sheet,
)
from extraction_bench.scoring.scoreboard import MISSING, Scoreboard, ScoredRun
from extraction_bench.scoring.tally import pooled
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent, plural, score

_DEFINITION = (
    "A shared error is a cell where more than half of the models agree with each other and not "
    "with the label. Either side may be right."
)
_SIDES = {LABEL: "the label", ANSWER: "the answer"}
_WORST_SHOWN = 200
_UNASKED_SHOWN = 200

_Rows = Iterator[Sequence[str]]


def review_files(board: Scoreboard, review: Review) -> dict[str, str]:
    """The text of each file, by its path inside the workspace."""
    files = {f"errors/{run.name}.md": _run_errors(board, run) for run in board.runs}
    files[_shared_path(board.task)] = _shared_list(board.task, review)
    files["error-review.md"] = markdown.document(_review(board, review))
    return files


def write_corrections_sheet(folder: Path, board: Scoreboard, review: Review) -> WrittenSheet | None:
    """Write or extend the sheet. None if the task has no labels that one could correct."""
    task = board.task
    if not _correctable(board):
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
        "passage": "\n".join([*change_lines(error.leaves), passage_cell(error.passages)]).strip(),
    }


def _correctable(board: Scoreboard) -> bool:
    return bool(board.task.labels) and board.scorer.by_cells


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
            escape(name),
            _value(label),
            _value(answer),
            f"{error.votes} of {error.voters}",
            error.category,
        ]
        for error in review.shared_errors
        for name, label, answer in error.leaves or [(error.field, error.label, error.answer)]
    ]
    header = ["document", "field", "label", "models' answer", "votes", "category"]
    listed = markdown.table(header, rows, left=(0, 1, 2, 3, 5)) if rows else ""
    summary = review.obstacle or f"{_DEFINITION} Found: {len(review.shared_errors):,}."
    return markdown.document(["# Shared errors", _scope(task), summary, _voters(review), listed])


def _review(board: Scoreboard, review: Review) -> Iterator[str]:
    task, errors = board.task, review.shared_errors
    yield from ("# Error review", _scope(task))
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
    if _correctable(board):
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
            percent(model.share, 0),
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
    yield from change_lines(error.leaves, _value) or (
        f"Label: {_value(error.label)}",
        f"Models' answer: {_value(error.answer)}",
    )
    yield f"Votes: {error.votes} of {error.voters} ({escape(', '.join(error.models))})"
    for passage in error.passages:
        yield f"Passage for {_SIDES[passage.side]}: {_marked(passage)}"
    if not error.passages:
        yield "There is no passage to show."


def _marked(passage: Passage) -> str:
    before, text, after = (" ".join(part.split()) for part in passage[-3:])
    return f"... {escape(before)} **{escape(text)}** {escape(after)} ..."


def _run_errors(board: Scoreboard, run: ScoredRun) -> str:
    """errors/<run>.md: everything that went wrong in one run."""
    task = board.task
    by_cell = board.scorer.by_cells and any(tally.cells for tally in run.tallies)
    sections = [
        *(_mismatches(board, run) if by_cell else _worst_documents(board, run)),
        *_section(
            "Verdicts", VERDICT_COLUMNS, ([*map(escape, row)] for row in verdict_rows(task, run))
        ),
        *_section("Dropped fields", ["document", "field", "reason"], _dropped(board, run)),
        *_section(
            "Unusable documents", ["document", "reason"], _with_status(board, run, "unusable")
        ),
        *_unfinished(board, run),
        *_section(
            "Ungrounded values",
            ["document", "field", "value", "status", "quote"],
            _ungrounded(board, run),
        ),
        *_section(
            "Failed checks",
            ["document", "check", "left", "right", "difference"],
            _failed_checks(board, run),
        ),
    ]
    marks = {
        "This model is simulated: its answers say nothing about a real one.": run.simulated,
        "This run is a control, which is given the labels.": run.control,
        "This run is of an earlier prompt, field list or program.": run.earlier,
        "The task has no labels, so no answer is right or wrong.": not task.labels,
    }
    opening = " ".join([_scope(task), *(text for text, applies in marks.items() if applies)])
    title = f"# Errors of {escape(run.name)}"
    return markdown.document([title, opening, *(sections or ["There is nothing to list."])])


def _section(title: str, header: Sequence[str], rows: _Rows, words: str = "") -> list[str]:
    listed = list(rows)
    if not listed:
        return []
    table = markdown.table(header, listed, left=range(len(header)))
    return [f"## {title} ({len(listed):,})", words, table]


def _mismatches(board: Scoreboard, run: ScoredRun) -> list[str]:
    rows = (
        (escape(found.doc_id), escape(found.leaf), found.kind, *map(_value, found[5:7]))
        for found in mismatches(board, run, named=True)
    )
    return _section("Mismatches", ["document", "field", "kind", "label", "answer"], rows)


def _worst_documents(board: Scoreboard, run: ScoredRun) -> list[str]:
    metric = board.scorer.headline
    scores = [
        (value, position)
        for position, tally in enumerate(run.tallies)
        if metric in tally.ratios and run.states[position].finished
        if (value := pooled([tally.ratios[metric]])) < 1
    ]
    rows = (
        (escape(board.task.documents[at].id), score(value), escape(clipped(run.tallies[at].note)))
        for value, at in heapq.nsmallest(_WORST_SHOWN, scores)
    )
    words = f"Documents that score below 1: {len(scores):,}. The worst come first."
    return _section("Worst documents", ["document", escape(metric), "why"], rows, words)


def _dropped(board: Scoreboard, run: ScoredRun) -> _Rows:
    for document, state in zip(board.task.documents, run.states):
        if state.finished and state.status != "unusable":
            for name, reason in state.dropped.items():
                yield escape(document.id), escape(name.removesuffix(LOST_CHUNK)), _value(reason)


def _with_status(board: Scoreboard, run: ScoredRun, status: str) -> _Rows:
    for document, state in zip(board.task.documents, run.states):
        if state.status == status:
            reasons = dict.fromkeys(filter(None, [state.error, *state.dropped.values()]))
            yield escape(document.id), _value("; ".join(reasons))


def _unfinished(board: Scoreboard, run: ScoredRun) -> list[str]:
    if run.complete:
        return []
    unasked = run.statuses[MISSING]
    rows = [*_with_status(board, run, "failed")]
    rows += [row for row, _ in zip(_with_status(board, run, MISSING), range(_UNASKED_SHOWN))]
    words = "They score as empty until the run is finished: run the same command again."
    if unasked > _UNASKED_SHOWN:
        words += f" Of the {unasked:,} not asked yet, the first {_UNASKED_SHOWN} are listed."
    return [
        f"## Unfinished documents ({len(run.states) - run.done:,})",
        words,
        markdown.table(["document", "reason"], rows, left=(0, 1)),
    ]


def _ungrounded(board: Scoreboard, run: ScoredRun) -> _Rows:
    for document, tally in zip(board.task.documents, run.tallies):
        for name, cell in tally.cells.items():
            if all(citation.status.passes for citation in cell.citations):
                continue
            task, field = board.task, board.task.fields[name]
            label = nearest_label(task, document.id, field, cell.answer) if task.labels else None
            names = LeafNames(field, label, cell.answer)
            for citation, (path, leaf, claim) in zip(cell.citations, field.leaves(cell.answer)):
                if not citation.status.passes:
                    value, quote = leaf.show_value(claim.value), claim.quote or citation.text or ""
                    own, status = escape(names.of(path, claim)), citation.status.value
                    yield escape(document.id), own, _value(value), status, _value(quote)


def _failed_checks(board: Scoreboard, run: ScoredRun) -> _Rows:
    for document, tally in zip(board.task.documents, run.tallies):
        for check in tally.checks:
            if check.holds is False:
                parts = (check.left, check.right, check.difference)
                figures = (f"{check.rounded(part):f}" for part in parts if part is not None)
                yield escape(document.id), escape(check.check), *map(_value, figures)


def _value(value: str) -> str:
    """A value in Markdown."""
    return escape(clipped(value)) or "*(empty)*"


def _scope(task: Task) -> str:
    """A Markdown paragraph that says which documents and labels a file is about."""
    size = plural(len(task.documents), "document")
    if not task.whole:
        size += f" of {task.split_size:,} ({task.selection})"
    text = f"{task.name}, {task.split}: {size}."
    if task.drafted_by:
        text += f" The labels began as the answers of {', '.join(task.drafted_by)}."
    return escape(text)
