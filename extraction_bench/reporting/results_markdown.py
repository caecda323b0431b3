"""results.md: figures and ids. Its only quotes are the matching hints' examples."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from extraction_bench import markdown
from extraction_bench.extractors.model.replies import CLASSES
from extraction_bench.markdown import bullets, code, escape, prose
from extraction_bench.reporting import columns, prompt_grid
from extraction_bench.reporting.breakdowns import FieldResult
from extraction_bench.reporting.columns import (
    NONE,
    Blocks,
    Column,
    Columns,
    Rows,
    explained,
    markdown_table,
    short_title,
    span,
    words,
)
from extraction_bench.reporting.results import Results, TextTable
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.stats import intervals
from extraction_bench.stats.paired import FINDINGS, Comparison
from extraction_bench.text import count, score

_VERDICTS = {"better": "the top run is better", "open": "not shown", "worse": "not shown"}
_IDS_SHOWN = 20


def results_markdown(results: Results, chart_file: str | None) -> str:
    task = results.task
    blocks = [
        f"# Results: {escape(task.name)} ({escape(task.split)})",
        *_advice(results),
        *(f"> {prose(note)}" for note in results.notes),
        f"![{words(results.metric)} against cost]({chart_file})" if chart_file else "",
    ]
    for heading, section in _SECTIONS.items():
        if found := list(filter(None, section(results, results.current))):
            blocks += [f"## {heading}", *found]
    return markdown.document(blocks)


def _advice(results: Results) -> Blocks:
    first, *rest = results.advice.lines
    lead, stop, more = first.partition(". ")
    yield f"**{prose(lead + stop.strip())}** {prose(more)}".rstrip()
    yield bullets(map(prose, rest))
    yield prose(" ".join(results.advice.details))


def _review_plan(results: Results, rows: Rows) -> Blocks:
    if plan := results.review_plan:
        yield prose(plan.reason)
        yield prose(plan.accepts_text)


def _scores(results: Results, rows: Rows) -> Blocks:
    metrics = {words(name): columns.metric_column(name) for name in results.board.scorer.metrics}
    headline = words(results.metric)
    wanted = {
        headline: metrics[headline],
        "95% interval": lambda row: span(row.interval),
        **metrics,
        "Repeated quotes": lambda row: count(row.repeated_quotes),
    }
    if not results.labelled:
        yield markdown_table(rows, wanted, name=columns.title)
        return
    notes = [
        f"Documents: {len(results.task.documents):,}. One without a usable answer scores as empty.",
        results.interval_note,
    ]
    if results.task.evidence:
        notes.append("Grounded recall counts values that are right and traceable to their quote.")
    if any(row.run.control or not row.run.complete for row in rows):
        notes.append("Controls and incomplete runs come last, and are never recommended.")
    yield from explained(
        markdown_table(rows, {**wanted, "Per 1,000": columns.per_1000}, name=columns.title),
        " ".join(notes),
    )


def _prompts(results: Results, rows: Rows) -> Blocks:
    return _tables(prompt_grid.tables(results))


def _classes(results: Results, rows: Rows) -> Blocks:
    return _tables(results.confusion_tables)


def _hints(results: Results, rows: Rows) -> Blocks:
    # A downloaded dataset keeps its own terms, and this file is one to commit.
    yield bullets(map(prose, results.hint_lines(examples=not results.task.pins)))


def _tables(tables: Sequence[TextTable]) -> Blocks:
    for about, header, lines in tables:
        yield prose(about)
        body = [[cell if cell == NONE else escape(cell) for cell in line] for line in lines]
        yield markdown.table(list(map(escape, header)), body)


def _corrections(results: Results, rows: Rows) -> Blocks:
    corrected = results.corrected
    if corrected is None or not rows:
        return
    yield from _advice(corrected)
    wanted = {}
    for metric in dict.fromkeys([results.metric, *results.board.scorer.metrics[:4]]):
        wanted[words(metric)] = original = columns.metric_column(metric)
        wanted[f"{words(metric)}, corrected"] = columns.corrected_column(results, original)
    wanted["95% interval, corrected"] = columns.corrected_column(
        results, lambda row: span(row.interval)
    )
    note = f"{columns.corrections_heading(results)}. All other sections use the original labels."
    yield from explained(markdown_table(rows, wanted), note)


def _differences(results: Results, rows: Rows) -> Blocks:
    if not results.differences:
        return
    of = {found.other: found for found in results.differences}
    wanted: Columns = {
        "Behind by": lambda row: score(of[row].comparison.difference),
        "95% interval": lambda row: span(of[row].comparison.interval),
        "Verdict": lambda row: _VERDICTS[of[row].comparison.verdict],
        "Documents to settle": lambda row: count(of[row].comparison.documents_to_settle),
    }
    yield f"Each run against {escape(results.ranked[0].label)}, on the same documents."
    yield markdown_table(list(of), wanted)
    if any(found.comparison.verdict == "open" for found in of.values()):
        yield (
            "A gap that is not shown may still be real: these documents cannot tell. "
            "Numbers of documents are totals, for 80% power at the 5% level."
        )


def _repeats(results: Results, rows: Rows) -> Blocks:
    repeated = [row for row in rows if len(row.repeats) > 1 and row.score is not None]
    wanted: Columns = {
        "Each repeat": lambda row: ", ".join(map(score, row.estimate.repeats[0].scores)),
        "Standard deviation": lambda row: score(row.estimate.repeats[0].deviation),
    }
    yield from explained(
        markdown_table(repeated, wanted),
        "Elsewhere repeats are pooled: counts and costs add up, and verdicts allow for the spread.",
    )


def _fields(results: Results, rows: Rows) -> Blocks:
    rows = [row for row in rows if row.fields]

    def column(path: str, cell: Callable[[FieldResult], str]) -> Column:
        return lambda row: cell(row.paths[path])

    for caption, cell in _FIELD_TABLES.items():
        wanted = {path: column(path, cell) for row in rows[:1] for path in row.paths}
        if table := markdown_table(rows, wanted, turn=True):
            yield f"{caption}:"
            yield table


def _f1_and_errors(field: FieldResult) -> str:
    errors = (field.wrong, field.missed, field.invented)
    bracket = f" ({' / '.join(map(count, errors))})" if any(errors) else ""
    return score(field.score()) + bracket if any(field.counts) else NONE


def _blanks(field: FieldResult) -> str:
    return f"{field.correct_blanks:,} of {field.blanks:,}" if field.blanks else NONE


_FIELD_TABLES = {
    "F1, and in brackets the values that are wrong / missed / invented": _f1_and_errors,
    "Correct blanks, of the cells that have no label": _blanks,
}


def _slices(results: Results, rows: Rows) -> Blocks:
    groups: dict[str, dict[str, Column]] = {}

    def column(place: int) -> Column:
        return lambda row: score(row.slices[place].score)

    rows = [row for row in rows if row.slices]
    for place, part in enumerate(rows[0].slices if rows else ()):
        groups.setdefault(part.group, {})[f"{part.value} ({part.documents:,})"] = column(place)
    for group, wanted in groups.items():
        yield f"{words(results.metric)} by {escape(words(group).lower())} (documents in brackets):"
        yield markdown_table(rows, wanted, turn=True)


def _checks(results: Results, rows: Rows) -> Blocks:
    def column(text: str) -> Column:
        return lambda row: " / ".join(map(count, row.checks[text]))

    if wanted := {text: column(text) for row in rows[:1] for text in row.checks}:
        yield "Documents on which each check held / failed / was not checked:"
        yield markdown_table(rows, wanted, turn=True)


def _shared_errors(results: Results, rows: Rows) -> Blocks:
    review = results.review
    if not review.shared_errors:
        return
    kinds = ", ".join(f"{cases:,} {name}" for name, cases in review.categories.items())
    yield (
        f"Cells where most models agree with each other and not with the label: "
        f"{len(review.shared_errors):,} ({kinds}). `error-review.md` shows each with its passages."
    )
    if review.ceiling is not None:
        yield f"If the models are right there, a flawless run would score {score(review.ceiling)}."


def _agreement(results: Results, rows: Rows) -> Blocks:
    agreement = results.review.agreement
    if results.labelled or agreement is None:
        return
    shares = {
        "All models, all fields": agreement.overall,
        **{f"All models, on {name}": share for name, share in agreement.fields.items()},
        **{" and ".join(pair): share for pair, share in agreement.pairs.items()},
    }
    lines = [[escape(who), score(share.rate), count(share.cells)] for who, share in shares.items()]
    yield markdown.table(["Between", "Same answer", "Cells"], lines)
    yield "Agreement is not accuracy: models can agree and be wrong."


def _earlier(results: Results, rows: Rows) -> Blocks:
    successors = {row: results.successor(row) for row in results.rows if row.run.earlier}

    def of_successor(cell: Callable[[RunSummary, RunSummary], str]) -> Column:
        return lambda row: cell(row, successor) if (successor := successors[row]) else NONE

    def of_change(cell: Callable[[Comparison], str]) -> Column:
        return lambda row: cell(found) if (found := results.revisions.get(row)) else NONE

    wanted: Columns = {
        words(results.metric): lambda row: score(row.score),
        "Per 1,000": columns.per_1000,
        "Successor": of_successor(lambda _, successor: columns.title(successor)),
        f"{words(results.metric)} now": of_successor(lambda _, successor: score(successor.score)),
        "Change": of_change(lambda found: f"{found.difference:+.3f}"),
        "95% interval": of_change(lambda found: span(found.interval, "+")),
        "The successor is": of_change(lambda found: FINDINGS[found.verdict]),
        "What changed": of_successor(
            lambda row, successor: ", ".join(successor.run.identity.changes_from(row.run.identity))
        ),
    }
    yield from explained(
        markdown_table(list(successors), wanted),
        "These used an earlier prompt, field list or program. They are scored against today's "
        "labels, and never recommended.",
    )


def _cost(results: Results, rows: Rows) -> Blocks:
    # Without calls, the price beside each score is all that there is to say.
    if results.labelled and not any(row.operations.requests for row in rows):
        return
    yield markdown_table(
        rows, columns.COST, name=short_title if results.labelled else columns.title
    )
    if any(row.operations.unconfirmed_usd for row in rows):
        yield "Unconfirmed is the most that calls with an unknown outcome may have added."


def _failures(results: Results, rows: Rows) -> Blocks:
    def column(kind: str) -> Column:
        return lambda row: count(row.operations.first_answers[kind] or None)

    if not any(row.operations.requests or set(row.run.statuses) - {"ok"} for row in rows):
        return
    yield markdown_table(rows, columns.FAILURES)
    yield (
        "An unusable answer lost every field and a partial one some. A failed document has no "
        "answer yet: running again tries it."
    )
    asked = [row for row in rows if row.operations.first_answers]
    if any(set(row.operations.first_answers) - {"ok"} for row in asked):
        yield "First answers, by class:"
        yield markdown_table(asked, {kind: column(kind) for kind in CLASSES})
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


def _provenance(results: Results, rows: Rows) -> Blocks:
    task = results.task
    facts = {
        "Scorer": results.board.scorer.name,
        "Prompt": ", ".join(task.prompts) or task.prompt,
        "Text": task.variant,
        "Data": task.pins,
        "Dataset": task.credit,
    }
    if any(row.score is not None for row in rows):
        facts["Intervals"] = intervals.METHOD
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


def _program(row: RunSummary) -> str:
    names = {"command": "command", "executable_sha256": "its SHA-256", "platform": "platform"}
    details = row.run.details
    facts = [f"{name} {code(details[key])}" for key, name in names.items() if details.get(key)]
    return f"{escape(row.label)}: {', '.join(facts)}" if facts else ""


# By heading, in order. A section that yields nothing is left out.
_SECTIONS: dict[str, Callable[[Results, Rows], Blocks]] = {
    "Review plan": _review_plan,
    "Scores": _scores,
    "Matching rules": _hints,
    "Prompts": _prompts,
    "With your corrections": _corrections,
    "Differences from the top": _differences,
    "Run-to-run variation": _repeats,
    "Fields": _fields,
    "Classes": _classes,
    "Slices": _slices,
    "Checks": _checks,
    "Shared errors": _shared_errors,
    "Agreement": _agreement,
    "Cost and speed": _cost,
    "Failures": _failures,
    "Earlier runs": _earlier,
    "Provenance": _provenance,
}
