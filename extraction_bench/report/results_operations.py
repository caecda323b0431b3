"""The sections of results.md on how the runs went: cost, failures and provenance."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.extractors.model.replies import CLASSES
from extraction_bench.markdown import bullets, code, escape
from extraction_bench.report import results_columns as columns
from extraction_bench.report.results import Results
from extraction_bench.report.results_columns import Column, count
from extraction_bench.report.results_tables import Blocks, Rows, run_table, short_title
from extraction_bench.report.run_summary import RunResult
from extraction_bench.stats import intervals

_IDS_SHOWN = 20


def cost(results: Results, rows: Rows) -> Blocks:
    # Without calls, the price beside each score is all that there is to say.
    if results.labelled and not any(row.operations.requests for row in rows):
        return
    yield run_table(rows, columns.COST, title=short_title if results.labelled else columns.title)
    if any(row.operations.unconfirmed_usd for row in rows):
        yield "Unconfirmed is the most that calls with an unknown outcome may have added."


def failures(results: Results, rows: Rows) -> Blocks:
    def column(kind: str) -> Column:
        return lambda row: count(row.operations.first_answers[kind] or None)

    if not any(row.operations.requests or set(row.run.statuses) - {"ok"} for row in rows):
        return
    yield run_table(rows, columns.FAILURES)
    yield (
        "An unusable answer lost every field and a partial one some. A failed document has no "
        "answer yet: running again tries it."
    )
    asked = [row for row in rows if row.operations.first_answers]
    if any(set(row.operations.first_answers) - {"ok"} for row in asked):
        yield "First answers, by class:"
        yield run_table(asked, {kind: column(kind) for kind in CLASSES})
    yield bullets(
        f"{escape(columns.title(row))}, {state}: {_ids(ids)}"
        for row in rows
        for state, ids in (("no usable answer", row.unanswered), ("unfinished", row.unfinished))
        if ids
    )


def _ids(ids: Sequence[str]) -> str:
    rest = len(ids) - _IDS_SHOWN
    more = f" and {rest:,} more, all in results.json" if rest > 0 else ""
    return ", ".join(map(code, ids[:_IDS_SHOWN])) + more


def provenance(results: Results, rows: Rows) -> Blocks:
    task = results.task
    facts = {
        "Scorer": results.board.scorer.name,
        "Prompt": task.prompt,
        "Text": task.variant,
        "Data": task.pins,
        "Dataset": task.credit,
    }
    if any(row.score is not None for row in rows):
        facts["Intervals"] = f"{results.bootstrap.method}; for verdicts, {intervals.METHOD}"
    credits: dict[str, list[str]] = {}
    for row in results.rows:
        if credit := row.run.details.get("credit"):
            credits.setdefault(credit, []).append(escape(row.label))
    yield bullets(
        [
            *(f"{name}: {_verbatim(fact)}" for name, fact in facts.items() if fact),
            *(f"Answers of {', '.join(who)}: {_verbatim(by)}" for by, who in credits.items()),
            *filter(None, map(_program, results.rows)),
        ]
    )


def _verbatim(text: str) -> str:
    """Without backslashes, so that an address can be copied from the source too."""
    return text if escape(text) == text else code(text)


def _program(row: RunResult) -> str:
    names = {"command": "command", "executable_sha256": "its SHA-256", "platform": "platform"}
    details = row.run.details
    facts = [f"{name} {code(details[key])}" for key, name in names.items() if details.get(key)]
    return f"{escape(row.label)}: {', '.join(facts)}" if facts else ""
