"""results.md: figures and ids, and never a document's or a model's text."""

from __future__ import annotations

from collections.abc import Callable

from extraction_bench import markdown
from extraction_bench.markdown import escape
from extraction_bench.report import results_columns as columns
from extraction_bench.report.breakdowns import FieldResult
from extraction_bench.report.results import SMALL_GAP, Results
from extraction_bench.report.results_columns import NONE, Column, Columns, count, span, words
from extraction_bench.report.results_operations import cost, failures, provenance
from extraction_bench.report.results_tables import Blocks, Rows, explained, run_table
from extraction_bench.report.run_summary import RunResult
from extraction_bench.text import score

_VERDICTS = {"better": "the top run is better", "open": "open", "worse": "open"}


def results_markdown(results: Results, chart_file: str | None) -> str:
    task = results.task
    blocks = [
        f"# Results: {escape(task.name)} ({escape(task.split)})",
        _led(results.advice.reason),
        *(f"> {escape(note)}" for note in results.notes),
        f"![{words(results.metric)} against cost]({chart_file})" if chart_file else "",
    ]
    for heading, section in _SECTIONS.items():
        if found := list(filter(None, section(results, results.current))):
            blocks += [f"## {heading}", *found]
    return markdown.document(blocks)


def _led(text: str) -> str:
    first, stop, rest = text.partition(". ")
    return f"**{escape(first + stop)}** {escape(rest)}".rstrip()


def _scores(results: Results, rows: Rows) -> Blocks:
    metrics = {words(name): columns.metric_column(name) for name in results.board.scorer.metrics}
    headline = words(results.metric)
    wanted = {
        headline: metrics[headline],
        "95% bootstrap": lambda row: span(results.ci(row)),
        "95% for verdicts": lambda row: span(row.interval),
        **metrics,
        "Repeated quotes": lambda row: count(row.repeated_quotes),
    }
    if not results.labelled:
        yield run_table(rows, wanted, title=columns.title)
        return
    notes = [
        f"Documents: {len(results.task.documents):,}. One without a usable answer scores as empty.",
        "The bootstrap interval is the one that others publish; verdicts use the wider one.",
    ]
    if results.task.evidence:
        notes.append("Grounded recall counts values that are right and traceable to their quote.")
    if not all(row.ranked for row in rows):
        notes.append("Controls and incomplete runs come last, and are never recommended.")
    yield from explained(
        run_table(rows, {**wanted, "Per 1,000": columns.per_1000}, title=columns.title),
        " ".join(notes),
    )


def _corrections(results: Results, rows: Rows) -> Blocks:
    corrected = results.corrected
    if corrected is None or not rows:
        return
    yield _led(corrected.advice.reason)
    wanted = {}
    for metric in dict.fromkeys([results.metric, *results.board.scorer.metrics[:4]]):
        wanted[words(metric)] = original = columns.metric_column(metric)
        wanted[f"{words(metric)}, corrected"] = columns.corrected_column(results, original)
    wanted["95% bootstrap, corrected"] = columns.corrected_column(
        results, lambda row: span(corrected.ci(row))
    )
    note = f"{columns.corrections_heading(results)}. All other sections use the original labels."
    yield from explained(run_table(rows, wanted), note)


def _differences(results: Results, rows: Rows) -> Blocks:
    if not results.differences:
        return
    of = {found.other: found for found in results.differences}
    wanted: Columns = {
        "Behind by": lambda row: score(of[row].comparison.difference),
        "95% bootstrap": lambda row: span(of[row].ci),
        "95% for verdicts": lambda row: span(of[row].comparison.interval),
        "Verdict": lambda row: _VERDICTS[of[row].comparison.verdict],
        "Documents to settle": lambda row: count(of[row].comparison.documents_to_settle),
        f"To detect {SMALL_GAP}": lambda row: count(of[row].documents_for_small_gap),
    }
    yield f"Each run against {escape(results.ranked[0].label)}, on the same documents."
    yield run_table(list(of), wanted)
    if any(found.comparison.verdict == "open" for found in of.values()):
        yield (
            "Open means that the data cannot separate the two, and does not prove them equal. "
            "Numbers of documents are totals, for 80% power at the 5% level."
        )


def _repeats(results: Results, rows: Rows) -> Blocks:
    repeated = [row for row in rows if len(row.repeats) > 1 and row.score is not None]
    wanted: Columns = {
        "Each repeat": lambda row: ", ".join(map(score, row.estimate.repeats[0].scores)),
        "Standard deviation": lambda row: score(row.estimate.repeats[0].deviation),
    }
    yield from explained(
        run_table(repeated, wanted),
        "Elsewhere repeats are pooled: counts and costs add up, and verdicts allow for the spread.",
    )


def _fields(results: Results, rows: Rows) -> Blocks:
    rows = [row for row in rows if row.fields]

    def column(path: str, cell: Callable[[FieldResult], str]) -> Column:
        return lambda row: cell(row.paths[path])

    for caption, cell in _FIELD_TABLES.items():
        wanted = {path: column(path, cell) for row in rows[:1] for path in row.paths}
        if table := run_table(rows, wanted, turn=True):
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
        yield run_table(rows, wanted, turn=True)


def _checks(results: Results, rows: Rows) -> Blocks:
    def column(text: str) -> Column:
        return lambda row: " / ".join(map(count, row.checks[text]))

    if wanted := {text: column(text) for row in rows[:1] for text in row.checks}:
        yield "Documents on which each check held / failed / was not checked:"
        yield run_table(rows, wanted, turn=True)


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
    heirs = {row: results.successor(row) for row in results.rows if row.run.earlier}

    def of_heir(cell: Callable[[RunResult, RunResult], str]) -> Column:
        return lambda row: cell(row, heir) if (heir := heirs[row]) else NONE

    wanted: Columns = {
        words(results.metric): lambda row: score(row.score),
        "Per 1,000": columns.per_1000,
        "Successor": of_heir(lambda _, heir: columns.title(heir)),
        f"{words(results.metric)} now": of_heir(lambda _, heir: score(heir.score)),
        "What changed": of_heir(
            lambda row, heir: ", ".join(heir.run.identity.changes_from(row.run.identity))
        ),
    }
    yield from explained(
        run_table(list(heirs), wanted),
        "These used an earlier prompt, field list or program. They are scored against today's "
        "labels, and never recommended.",
    )


_SECTIONS: dict[str, Callable[[Results, Rows], Blocks]] = {
    "Scores": _scores,
    "With your corrections": _corrections,
    "Differences from the top": _differences,
    "Run-to-run variation": _repeats,
    "Fields": _fields,
    "Slices": _slices,
    "Checks": _checks,
    "Shared errors": _shared_errors,
    "Agreement": _agreement,
    "Cost and speed": cost,
    "Failures": failures,
    "Earlier runs": _earlier,
    "Provenance": provenance,
}
