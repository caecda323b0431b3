"""The error browser's section. The script draws it from the data that this embeds."""

from __future__ import annotations

from extraction_bench.report.page.cases import Cases
from extraction_bench.report.page.markup import data_block, note
from extraction_bench.report.page.parts import Section, needs_script
from extraction_bench.report.page.texts import Texts
from extraction_bench.report.results import Results
from extraction_bench.report.results_columns import title
from extraction_bench.review import corrections
from extraction_bench.review.categories import CATEGORIES
from extraction_bench.review.mismatches import KINDS
from extraction_bench.text import score


def error_browser(results: Results, texts: Texts) -> Section:
    task, cases = results.task, Cases(results)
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
        "sheet": None if task.references else _sheet(results),
    }
    limit = None
    if cases.total > len(listed):
        limit = note(
            f"The page holds the first {len(listed):,} of {cases.total:,} cells with an "
            "error. To see others, report on a selection with --only or --shard."
        )
    body = limit, needs_script("error-browser"), data_block("errors-data", data)
    return Section("errors", "Errors", _about(results), body)


def _sheet(results: Results) -> dict[str, object]:
    return {
        "columns": corrections.COLUMNS,
        "empty": corrections.NO_LABEL,
        "decided": results.corrections.rows if results.corrections else [],
    }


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
