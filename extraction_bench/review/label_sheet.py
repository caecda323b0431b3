"""The rows of labels-to-check.csv: what the models answer in each cell, disputes first."""

from __future__ import annotations

from typing import NamedTuple

from extraction_bench.review.mismatches import passages, text_of
from extraction_bench.review.votes import Ballot, ballots
from extraction_bench.review.wording import clipped, passage_cell
from extraction_bench.scoring.scoreboard import Scoreboard
from extraction_bench.tasks.labels.label_sheet import NAME_SEPARATOR

DISPUTED, ONE_MODEL, AGREED = STATUSES = ("disputed", "one model", "agreed")
WITH_PASSAGES = 5000  # the sheet's first rows
_LONGEST_ANSWER = 3000  # a spreadsheet's cell holds about ten of these


class DraftRows(NamedTuple):
    rows: list[dict[str, str]]
    counts: dict[str, int]  # by status


def draft_rows(board: Scoreboard) -> DraftRows:
    groups: dict[str, list[dict[str, str]]] = {status: [] for status in STATUSES}
    first: dict[str, list[tuple[dict[str, str], Ballot]]] = {status: [] for status in STATUSES}
    for ballot in ballots(board):
        if ballot.requested:
            status = _status(ballot)
            groups[status].append(row := _row(ballot, status))
            if len(first[status]) < WITH_PASSAGES:
                first[status].append((row, ballot))
    leading = [entry for status in STATUSES for entry in first[status]][:WITH_PASSAGES]
    document_id, text = None, ""
    for row, ballot in sorted(leading, key=lambda entry: entry[1].document.id):
        if ballot.document.id != document_id:
            document_id, text = ballot.document.id, text_of(ballot.document)
        answers = [ballot.answer_of(camp) for camp in ballot.camps]
        row["passage"] = passage_cell(
            found for answer in answers for found in passages(ballot.field, (), answer, text)
        )
    rows = [row for status in STATUSES for row in groups[status]]
    return DraftRows(rows, {status: len(groups[status]) for status in STATUSES})


def _status(ballot: Ballot) -> str:
    if not ballot.unanimous:
        return DISPUTED
    return AGREED if len(ballot.votes) > 1 else ONE_MODEL


def _row(ballot: Ballot, status: str) -> dict[str, str]:
    values = [ballot.field.show(ballot.answer_of(camp)) for camp in ballot.camps]
    answers = [
        f"{', '.join(camp)}: {clipped(value, _LONGEST_ANSWER) or '(empty)'}"
        for camp, value in zip(ballot.camps, values)
    ]
    if silent := [m for m in ballot.votes if not any(m in camp for camp in ballot.camps)]:
        answers.append(f"{', '.join(silent)}: (no usable answer)")
    return {
        "id": ballot.document.id,
        "field": ballot.field.name,
        # A majority's answer would be ticked through, and then favour the majority.
        "value": "" if status == DISPUTED else values[0],
        "status": f"model-labelled, {status}",
        "answers": "\n".join(answers),
        "drafted_by": NAME_SEPARATOR.join(ballot.votes),
    }
