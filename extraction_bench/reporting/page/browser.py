"""The error browser's section, and the data from which its script draws it.

A case is a cell that some run got wrong, with each wrong answer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import Any

from extraction_bench.fields.field import Claims
from extraction_bench.reporting.columns import title
from extraction_bench.reporting.page.decisions import corrections_sheet
from extraction_bench.reporting.page.items import likeliest_spans, shown_answer
from extraction_bench.reporting.page.markup import Section, data_block, needs_script, note
from extraction_bench.reporting.page.search import Search
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.review import corrections
from extraction_bench.review.categories import CATEGORIES
from extraction_bench.review.mismatches import KINDS, Mismatch, mismatches, text_of
from extraction_bench.review.shared_errors import SharedError
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.text import score

MOST_CASES = 10_000
VALUE_CHARACTERS = 12_000_000  # of labels, answers and their places
_Place = tuple[int, str]  # a document's position and a field's name


def error_browser(results: Results, texts: Texts) -> Section:
    task, cases = results.task, Cases(results, texts.search)
    if not cases.total:
        return Section("errors", "Errors", "No answer differs from the labels.", None)
    listed = list(cases.data(texts))
    data = {
        "task": [task.name, task.split],
        "runs": [title(row) for row in cases.rows],
        "fields": list(task.fields),
        "categories": CATEGORIES,
        "kinds": KINDS,
        "cases": listed,
        "sheet": corrections_sheet(results) if results.board.scorer.by_cells else None,
    }
    limit = None
    if cases.total > len(listed):
        limit = note(
            f"The page holds the first {len(listed):,} of {cases.total:,} cells with an "
            "error. To see others, report on a selection with --only or --shard."
        )
    body = limit, needs_script("error-browser"), data_block("errors-data", data)
    return Section("errors", "Errors", _about(results), body)


def _about(results: Results) -> str:
    review = results.review
    about = "Each cell where an answer differs from the label. "
    if review.obstacle or not review.shared_errors:
        return about + (review.obstacle or "In none do most models agree against the label.")
    about += (
        f"Shared errors ({len(review.shared_errors):,}) come first: most models agree against "
        "the label, so it may be the label that is wrong."
    )
    if review.ceiling is not None:
        about += f" If all are, the labels cap any score at {score(review.ceiling)}."
    return about


class Cases:
    """Shared errors come first, then the models' own, then those that only a baseline made."""

    def __init__(self, results: Results, search: Search) -> None:
        self._board, self._task = results.board, results.task
        self._search = search
        self.rows = [row for row in results.rows if not (row.run.control or row.run.earlier)]
        positions = {document.id: at for at, document in enumerate(self._task.documents)}
        self._shared = {(positions[e.doc_id], e.field): e for e in results.review.shared_errors}
        ranks = _wrong_cells(self.rows)
        ranks.update(dict.fromkeys(self._shared, 0))
        self.total = len(ranks)
        order = {name: number for number, name in enumerate(self._task.fields)}
        self._places = nsmallest(MOST_CASES, ranks, key=lambda p: (ranks[p], p[0], order[p[1]]))

    def data(self, texts: Texts) -> Iterator[dict[str, Any]]:
        found = self._mismatches()
        read, left = (-1, ""), VALUE_CHARACTERS
        for place in self._places:
            document = self._task.documents[place[0]]
            if read[0] != place[0]:
                read = place[0], text_of(document)
            case = self._case(place, found[place], read[1])
            yield {"document": texts.add(document, likeliest_spans(case["answers"])), **case}
            left -= len(str(case))
            if left <= 0:
                return

    def _mismatches(self) -> Mapping[_Place, Mapping[tuple[int, int], list[Mismatch]]]:
        """Of the listed documents only, by the number of the row and of its repeat."""
        kept = sorted({position for position, _ in self._places})
        task = replace(self._task, documents=[self._task.documents[at] for at in kept])
        board = Scoreboard(task, self._board.scorer, ())
        found: dict[_Place, dict[tuple[int, int], list[Mismatch]]] = defaultdict(dict)
        for number, row in enumerate(self.rows):
            for repeat, run in enumerate(row.repeats):
                for one in mismatches(board, _only(run, kept)):
                    leaves = found[kept[one.position], one.field].setdefault((number, repeat), [])
                    leaves.append(one)
        return found

    def _case(
        self, place: _Place, found: Mapping[tuple[int, int], list[Mismatch]], text: str
    ) -> dict[str, Any]:
        position, name = place
        field, shared = self._task.fields[name], self._shared.get(place)
        label = self._task.labels[self._task.documents[position].id].get(name, ())
        answers: dict[tuple[str, str], dict[str, Any]] = {}
        for (number, repeat), leaves in found.items():
            claims = self.rows[number].repeats[repeat].tallies[position].cells[name].answer
            key = repr(field.key(claims)), leaves[0].reason
            if key not in answers:
                answers[key] = self._answer(name, label, claims, leaves, text)
            if number not in answers[key]["runs"]:
                answers[key]["runs"].append(number)
        return {
            "field": name,
            "label": field.show(label),
            "answers": sorted(answers.values(), key=lambda answer: -len(answer["runs"])),
            **({"shared": _shared_part(shared)} if shared else {}),
        }

    def _answer(
        self, name: str, label: Claims, claims: Claims, leaves: Sequence[Mismatch], text: str
    ) -> dict[str, Any]:
        answer = shown_answer(self._search, self._task.fields[name], label, claims, text)
        answer.update(runs=[], kinds=sorted({leaf.kind for leaf in leaves}))
        if reasons := [leaf.reason for leaf in leaves if leaf.reason]:
            answer["reason"] = "; ".join(dict.fromkeys(reasons))
        return answer


def _wrong_cells(rows: Sequence[RunSummary]) -> dict[_Place, int]:
    """Each with its rank: 1 if a model got it wrong, 2 if only baselines did."""
    ranks: dict[_Place, int] = {}
    for row in sorted(rows, key=lambda row: not row.run.baseline):
        rank = 1 + row.run.baseline
        for run in row.repeats:
            ranks.update(
                ((position, name), rank)
                for position, (tally, state) in enumerate(zip(run.tallies, run.states))
                if state.finished
                for name, cell in tally.cells.items()
                if not cell.counts.exact
            )
    return ranks


def _only(run: ScoredRun, positions: Sequence[int]) -> ScoredRun:
    tallies, states = [run.tallies[at] for at in positions], [run.states[at] for at in positions]
    return replace(run, tallies=tallies, states=states)


def _shared_part(error: SharedError) -> dict[str, Any]:
    return {
        "category": error.category,
        "answer": error.answer,
        "votes": f"{error.votes} of {error.voters}",
        "offer": corrections.offer(error.votes, error.voters, error.answer),
    }
