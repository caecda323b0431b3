"""errors/<run>.md: everything that went wrong in one run."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence

from extraction_bench import markdown
from extraction_bench.fields.evidence import Grounding
from extraction_bench.markdown import escape
from extraction_bench.review.mismatches import mismatches
from extraction_bench.review.wording import clipped, scope, shown
from extraction_bench.scoring.scoreboard import MISSING, Scoreboard, ScoredRun
from extraction_bench.scoring.tally import pooled
from extraction_bench.text import score

_WORST_SHOWN = 200
_UNASKED_SHOWN = 200

_Rows = Iterator[Sequence[str]]


def run_errors(board: Scoreboard, run: ScoredRun) -> str:
    task = board.task
    by_cell = not task.references and any(tally.cells for tally in run.tallies)
    sections = [
        *(_mismatches(board, run) if by_cell else _worst_documents(board, run)),
        *_section("Dropped fields", ["document", "field", "reason"], _dropped(board, run)),
        *_section("Unusable documents", ["document", "reason"], _with(board, run, "unusable")),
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
    opening = " ".join([scope(task), *(text for text, applies in marks.items() if applies)])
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
        (escape(found.doc_id), escape(found.path), found.kind, *map(shown, found[5:7]))
        for found in mismatches(board, run)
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
                yield escape(document.id), escape(name), shown(reason)


def _with(board: Scoreboard, run: ScoredRun, status: str) -> _Rows:
    for document, state in zip(board.task.documents, run.states):
        if state.status == status:
            reasons = dict.fromkeys(filter(None, [state.error, *state.dropped.values()]))
            yield escape(document.id), shown("; ".join(reasons))


def _unfinished(board: Scoreboard, run: ScoredRun) -> list[str]:
    if run.complete:
        return []
    unasked = run.statuses[MISSING]
    rows = [*_with(board, run, "failed")]
    rows += [row for row, _ in zip(_with(board, run, MISSING), range(_UNASKED_SHOWN))]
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
            leaves = board.task.fields[name].leaves(cell.answer)
            for citation, (path, leaf, claim) in zip(cell.citations, leaves):
                if citation.status is not Grounding.GROUNDED:
                    value, quote = leaf.show_value(claim.value), claim.quote or citation.text or ""
                    status = citation.status.value
                    yield escape(document.id), escape(path), shown(value), status, shown(quote)


def _failed_checks(board: Scoreboard, run: ScoredRun) -> _Rows:
    for document, tally in zip(board.task.documents, run.tallies):
        for check in tally.checks:
            if check.holds is False:
                figures = (f"{part:f}" for part in (check.left, check.right, check.difference))
                yield escape(document.id), escape(check.check), *map(shown, figures)
