"""The working paper of an evidence task: a summary of every preparer, and the sheets behind it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from extraction_bench.reporting.columns import title
from extraction_bench.reporting.page.figures import (
    AGREED,
    OUTCOMES,
    ReviewedFigure,
    figures,
    written,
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
from extraction_bench.reporting.page.totals import totals
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent

MOST_FIGURES = 40_000  # in the sheets; the summary counts every one


def working_paper(results: Results, texts: Texts) -> Section:
    task, preparers = results.task, results.runs
    sheets = list(_sheets(task, preparers, texts))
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
            f"The summary covers all {len(task.documents):,} documents; the first "
            f"{len(sheets):,} can be opened here. To open others, report on them with --only."
        )
    about = (
        "A preparer is a model or a set of rules. Only a figure agreed to source counts as "
        "usable. A cited line may state the figure and still be the wrong line to take it from."
    )
    if not task.labels:
        about += " There are no expected figures, so each is checked against its own line alone."
    body = [
        _summary(task, preparers),
        tag("dl", map(_key, range(len(OUTCOMES))), class_="ticks"),
        tag("h3", "Trace a document"),
        note("Select a figure to see the line that it was taken from."),
        limit,
        needs_script("paper-sheet"),
        data_block("paper-data", data),
    ]
    return Section("working-paper", "Working paper", about, body)


def _tick(outcome: int) -> Content:
    tick, words, _ = OUTCOMES[outcome]
    return tag("span", tick, class_=f"tick outcome-{outcome}", aria_hidden="true"), " ", words


def _key(outcome: int) -> Html:
    return tag("div", tag("dt", _tick(outcome)), tag("dd", OUTCOMES[outcome].meaning))


def _summary(task: Task, preparers: Sequence[RunSummary]) -> Html:
    outcomes = range(len(OUTCOMES))
    header = ["Preparer", "Usable", *map(_tick, outcomes)]
    rows = []
    for preparer in preparers:
        counts = _outcomes(task, preparer)
        total = sum(counts.values())
        share = tag("b", percent(counts[AGREED] / total if total else None))
        usable = [tag("small", f"{counts[AGREED]:,} of {total:,}"), " ", share]
        rows.append([run_name(preparer), usable, *(f"{counts[o]:,}" for o in outcomes)])
        if task.checks:
            rows[-1].append(f"{sum(check.failed for check in preparer.checks.values()):,}")
    header += ["Totals that do not add up"] if task.checks else []
    return table("Summary of the working paper", header, rows)


def _outcomes(task: Task, preparer: RunSummary) -> Counter[int]:
    counts: Counter[int] = Counter()
    for document, tally in zip(task.documents, preparer.run.tallies):
        cells = [cell.counts for cell in tally.cells.values()]
        # Most documents are flawless, and their figures need not be matched a second time.
        if task.labels and all(cell.traced == cell.answered == cell.expected for cell in cells):
            counts[AGREED] += sum(cell.traced for cell in cells)
        else:
            counts.update(figure.outcome for figure in figures(task, document.id, tally))
    return counts


def _sheets(task: Task, preparers: Sequence[RunSummary], texts: Texts) -> Iterator[dict[str, Any]]:
    left = MOST_FIGURES
    for position, document in enumerate(task.documents):
        tallies = [preparer.run.tallies[position] for preparer in preparers]
        found = [list(figures(task, document.id, tally)) for tally in tallies]
        cited = [figure.citation for own in found for figure in own if figure.citation]
        spans = [(c.start, c.end) for c in cited if c.start is not None and c.end is not None]
        answers = [
            {
                "figures": [_line(figure) for figure in own],
                "checks": totals(task, tally),
                "problem": preparer.run.states[position].error,
            }
            for preparer, tally, own in zip(preparers, tallies, found)
        ]
        yield {"document": texts.add(document, spans), "answers": answers}
        left -= sum(len(own) + len(task.checks) + 1 for own in found)
        if left <= 0:
            return


def _line(figure: ReviewedFigure) -> list[object]:
    pair, outcome, cited = figure
    place = [cited.line, cited.page, cited.start, cited.end] if cited and cited.line else []
    return [caption(pair.path), written(pair.field, pair.answered), outcome, figure.remark, *place]
