"""The tables of detail: every metric, what was spent, and the arithmetic checks."""

from __future__ import annotations

from heapq import nsmallest

from extraction_bench.judge.verdicts import VERDICT_COLUMNS, verdict_rows
from extraction_bench.reporting import prompt_grid
from extraction_bench.reporting.columns import (
    COST,
    FAILURES,
    Columns,
    filled,
    metric_column,
    span,
    words,
)
from extraction_bench.reporting.page.markup import (
    Content,
    Section,
    note,
    run_name,
    run_table,
    table,
    tag,
)
from extraction_bench.reporting.results import Results
from extraction_bench.scoring.tally import pooled
from extraction_bench.text import count, score

WEAKEST_SHOWN = 15
VERDICTS_SHOWN = 500


def metrics(results: Results) -> Section | None:
    columns = {words(metric): metric_column(metric) for metric in results.board.scorer.metrics}
    return _section("metrics", "Every metric", results, columns)


def prompts(results: Results) -> Section | None:
    body = [[note(one.about), table(*one)] for one in prompt_grid.tables(results)]
    return Section("prompts", "Prompts", "", body) if body else None


def classes(results: Results) -> Section | None:
    body = [[note(one.about), table(*one)] for one in results.confusion_tables]
    return Section("classes", "Classes", "", body) if body else None


def matching_hints(results: Results) -> Section | None:
    parts = (line.partition(": ") for line in results.hint_lines())
    lines = [
        tag("li", tag("b", name) if rest else name, colon, rest) for name, colon, rest in parts
    ]
    about = "These rules may count right answers as wrong. Changing one costs nothing."
    return Section("hints", "Matching rules", about, tag("ul", lines)) if lines else None


def verdicts(results: Results) -> Section | None:
    board = (results.corrected or results).board
    rows = [[run.name, *row] for run in board.runs for row in verdict_rows(board.task, run)]
    more = len(rows) - VERDICTS_SHOWN
    body = [
        table("Verdicts", ("run", *VERDICT_COLUMNS), rows[:VERDICTS_SHOWN]),
        note(f"{more:,} more are in errors/.") if more > 0 else None,
    ]
    return Section("verdicts", "The judge's verdicts", "", body) if rows else None


def differences(results: Results) -> Section | None:
    found = {one.other: one for one in results.differences}
    if not found:
        return None
    columns: Columns = {
        "Gap": lambda row: score(found[row].comparison.difference),
        "95% interval": lambda row: span(found[row].comparison.interval, "+"),
        "Documents to settle it": lambda row: count(found[row].comparison.documents_to_settle),
    }
    title = f"Behind {results.differences[0].top.label}"
    return Section("gaps", title, "", run_table(title, list(found), columns))


def spending(results: Results) -> Section | None:
    return _section("spending", "Cost and tokens", results, COST)


def failures(results: Results) -> Section | None:
    return _section("failures", "Failures", results, FAILURES)


def _section(id: str, title: str, results: Results, columns: Columns) -> Section | None:
    if not filled(columns, results.rows):
        return None
    return Section(id, title, "", run_table(title, results.rows, columns))


def checks(results: Results) -> Section | None:
    if not results.task.checks:
        return None
    rules = [check.text for check in results.task.checks]
    rows = [
        [run_name(row), *(" / ".join(f"{n:,}" for n in row.checks.get(r, ())) for r in rules)]
        for row in results.rows
    ]
    about = "Documents in which each rule held / failed / was not checked for want of an input."
    return Section("checks", "Arithmetic checks", about, table("Checks", ["Run", *rules], rows))


def weakest_documents(results: Results) -> Section | None:
    """Stands in for the error browser where a scorer judges whole documents."""
    rows, metric = results.ranked, results.metric
    if not rows:
        return None
    top = rows[0].repeats[0]
    scores = [(pooled([ratio]), position) for position, ratio in enumerate(top.series(metric))]
    lines: list[list[Content]] = []
    for _, at in nsmallest(WEAKEST_SHOWN, (entry for entry in scores if entry[0] < 1)):
        why = top.states[at].error or top.tallies[at].note
        name = [results.task.documents[at].id, " ", tag("small", why[:200])]
        own = [row.repeats[0].tallies[at].ratios.get(metric) for row in rows]
        lines.append([name, *(score(ratio and pooled([ratio])) for ratio in own)])
    about = (
        "This task scores whole documents, so it has no cells to browse. These are the ones on "
        f"which {rows[0].label} scores lowest."
    )
    body = table("Weakest documents", ["Document", *map(run_name, rows)], lines)
    return Section("errors", "Weakest documents", about, body) if lines else None
