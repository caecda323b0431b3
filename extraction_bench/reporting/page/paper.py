"""The working paper of an evidence task: a summary of every preparer, and the sheets behind it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from extraction_bench.reporting.columns import title
from extraction_bench.reporting.page.figures import (
    AGREED,
    BLANK,
    OUTCOMES,
    ReviewedFigure,
    figures,
)
from extraction_bench.reporting.page.markup import (
    Content,
    Html,
    Section,
    caption,
    data_block,
    needs_script,
    note,
    run_name,
    table,
    tag,
)
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.page.totals import only_totals, totals
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.scoring.scoreboard import DocumentState, ScoredRun
from extraction_bench.scoring.tally import Tally
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent

MOST_FIGURES = 40_000  # in the sheets; the summary counts every one


def working_paper(results: Results, texts: Texts) -> Section:
    task, preparers = results.task, results.runs
    sheets = [sheet for _, sheet in sorted(_sheets(task, preparers, texts))]
    chosen = results.advice.row
    data = {
        "preparers": [title(preparer) for preparer in preparers],
        "start": [preparer.name for preparer in preparers].index((chosen or preparers[0]).name),
        "outcomes": OUTCOMES,
        "sheets": sheets,
    }
    limit = None
    if len(sheets) < len(task.documents):
        limit = note(
            f"The summary covers all {len(task.documents):,} documents; {len(sheets):,} can be "
            "opened here, those with a failed check or an error first. To open others, report on "
            "them with --only."
        )
    about = (
        "A preparer is a model or a set of rules. Only a figure agreed to source counts as "
        "usable. A cited line may state the figure and still be the wrong line to take it from."
    )
    if not task.labels:
        about += " There are no expected figures, so each is checked against its own line alone."
    body = [
        _summary(task, preparers),
        tag("dl", map(_key, _possible_outcomes(task)), class_="ticks"),
        tag("h3", "Trace a document"),
        note("Select a figure to see the line that it was taken from."),
        limit,
        needs_script("paper-sheet"),
        data_block("paper-data", data),
    ]
    return Section("working-paper", "Working paper", about, body)


def _possible_outcomes(task: Task) -> range:
    """A label says whether a blank is right or wrong."""
    return range(BLANK if task.labels else len(OUTCOMES))


def _tick(outcome: int) -> Content:
    tick, words, _ = OUTCOMES[outcome]
    return tag("span", tick, class_=f"tick outcome-{outcome}", aria_hidden="true"), " ", words


def _key(outcome: int) -> Html:
    return tag("div", tag("dt", _tick(outcome)), tag("dd", OUTCOMES[outcome].meaning))


def _summary(task: Task, preparers: Sequence[RunSummary]) -> Html:
    outcomes = _possible_outcomes(task)
    header = ["Preparer", "Usable", *map(_tick, outcomes)]
    rows = []
    for preparer in preparers:
        counts = _outcomes(task, preparer)
        total = sum(counts.values()) - counts[BLANK]
        share = tag("b", percent(counts[AGREED] / total if total else None))
        usable = [tag("small", f"{counts[AGREED]:,} of {total:,}"), " ", share]
        rows.append([run_name(preparer), usable, *(f"{counts[o]:,}" for o in outcomes)])
        if task.checks:
            rows[-1].append(f"{sum(check.failed for check in preparer.checks.values()):,}")
    if task.checks:
        header.append("Totals that do not add up" if only_totals(task) else "Checks that fail")
    return table("Summary of the working paper", header, rows)


def _outcomes(task: Task, preparer: RunSummary) -> Counter[int]:
    counts: Counter[int] = Counter()
    for document, tally, state in zip(task.documents, preparer.run.tallies, preparer.run.states):
        # Most documents are flawless, and their figures need not be matched a second time.
        if task.labels and _flawless(task, tally, state):
            counts[AGREED] += sum(cell.counts.traced for cell in tally.cells.values())
        else:
            counts.update(figure.outcome for figure in figures(task, document.id, tally, state))
    return counts


def _flawless(task: Task, tally: Tally, state: DocumentState) -> bool:
    cells = (cell.counts for cell in tally.cells.values())
    if task.labels:
        return not state.dropped and all(c.traced == c.answered == c.expected for c in cells)
    return not state.dropped and all(c.grounded + c.exempt == c.answered for c in cells)


def _worst_first(task: Task, runs: Sequence[ScoredRun]) -> list[int]:
    """The documents' positions, in the order in which they get room in the page."""

    def rank(at: int) -> tuple[bool, bool]:
        real = [run for run in runs if not run.control] or runs
        adds_up = all(check.holds is not False for run in real for check in run.tallies[at].checks)
        return adds_up, all(_flawless(task, run.tallies[at], run.states[at]) for run in real)

    return sorted(range(len(task.documents)), key=rank)


def _sheets(
    task: Task, preparers: Sequence[RunSummary], texts: Texts
) -> Iterator[tuple[int, dict[str, Any]]]:
    left = MOST_FIGURES
    runs = [preparer.run for preparer in preparers]
    for position in _worst_first(task, runs):
        document = task.documents[position]
        scored = [(run.tallies[position], run.states[position]) for run in runs]
        found = [list(figures(task, document.id, *each)) for each in scored]
        cited = [figure.citation for own in found for figure in own if figure.citation]
        spans = [(c.start, c.end) for c in cited if c.start is not None and c.end is not None]
        answers = [
            {
                "figures": [_line(figure) for figure in own],
                "checks": totals(task, tally),
                "problem": state.error,
            }
            for (tally, state), own in zip(scored, found)
        ]
        yield position, {"document": texts.add(document, spans), "answers": answers}
        left -= sum(len(own) + len(task.checks) + 1 for own in found)
        if left <= 0:
            return


def _line(figure: ReviewedFigure) -> list[object]:
    cited = figure.citation
    place = [cited.line, cited.page, cited.start, cited.end] if cited and cited.line else []
    return [caption(figure.name), figure.amount, figure.outcome, figure.remark, *place]
