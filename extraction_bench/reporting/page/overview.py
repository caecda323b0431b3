"""The opening of the page: the recommendation, and every run at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from extraction_bench.reporting.columns import (
    corrected_column,
    corrections_heading,
    metric_column,
    per_1000,
    span,
    words,
)
from extraction_bench.reporting.page.markup import Content, Html, Section, run_name, run_table, tag
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.text import percent, score, seconds, usd

F1_MEANS = "F1 is accuracy from 0 to 1: each wrong, missed or invented value lowers it."
_HEADLINES = {
    "none_qualifies": "No run qualifies",
    "too_few_documents": "Undecided",
    "no_runs": "Nothing to compare",
    "no_labels": "Accuracy is unknown",
}


def recommendation(results: Results) -> Html:
    """Under the user's corrections, if there are any."""
    original, results = results, results.corrected or results
    outcome, row, lines, details = results.advice
    headline = run_name(row) if row else _HEADLINES[outcome]
    choice = results.recommendation.choice
    kind = "Provisional choice" if choice and choice.provisional else "Recommendation"
    case = tag(
        "div",
        tag("p", kind, class_="eyebrow"),
        tag("h2", headline),
        tag("ul", (tag("li", with_code(line)) for line in lines), class_="answer"),
        _backing(details, _outdone(results, row)),
        (tag("p", text, class_="caveat") for text in results.notes),
        _under_corrections(original),
        class_="case",
    )
    facts = None
    if row:
        entries = (tag("div", tag("dt", k), tag("dd", v)) for k, v in _facts(results, row))
        meaning = tag("small", F1_MEANS) if results.metric == "f1" else None
        facts = tag("div", tag("dl", entries), meaning, class_="facts")
    return tag("section", case, facts, id="recommendation", class_="verdict")


def _outdone(results: Results, chosen: RunSummary | None) -> bool:
    """Whether a run scores more and costs less, so that the choice looks like a mistake."""
    if chosen is None:
        return False
    least, most = chosen.score or 0, chosen.operations.usd_per_1000 or 0
    others = ((it.score or 0, it.operations.usd_per_1000) for it in results.rows if it.ranked)
    return any(value > least and cost is not None and cost < most for value, cost in others)


def _backing(sentences: Sequence[str], shown: bool) -> Content:
    reasons = tag("summary", "The reasons"), tag("p", with_code(" ".join(sentences)))
    folded = tag("details", reasons, class_="backing", open="" if shown else None)
    return folded if sentences else None


def with_code(text: str) -> Content:
    """Shows the commands between backticks as code."""
    return [tag("code", part) if n % 2 else part for n, part in enumerate(text.split("`"))]


def _under_corrections(results: Results) -> Content:
    if results.corrected is None:
        return None
    row = results.advice.row
    before = f"{row.label}, at {score(row.score)}" if row else "no recommendation"
    rest = f" The original labels give {before}, and the sections below use them."
    return tag("p", tag("b", f"{corrections_heading(results)}."), rest, class_="caveat")


def _facts(results: Results, row: RunSummary) -> Iterator[tuple[str, str]]:
    choice = results.recommendation.choice
    yield words(results.metric), score(row.score)
    if choice:
        yield "Fully right", percent(choice.standing.exact.value)
    yield "Per 1,000 documents", per_1000(row)
    latency = "unknown" if row.p95_s is None else seconds(row.p95_s)
    yield "p95 latency", "in batches" if row.operations.mostly_batched else latency
    yield "No usable answer", percent(row.failure_rate)
    if choice and choice.shortfall:
        yield "Could be worse by up to", score(choice.shortfall)
    if choice and choice.monthly_usd is not None:
        yield "A month", usd(choice.monthly_usd)


def standings(results: Results) -> Section:
    headline = metric_column(results.metric)
    columns = {
        words(results.metric): headline,
        "95% interval": lambda row: span(row.interval),
        "With corrections": corrected_column(results, headline),
        "Per 1,000 documents": per_1000,
        "p95 latency": lambda row: seconds(row.p95_s),
        "No usable answer": lambda row: percent(row.failure_rate),
    }
    unranked = results.labelled and any(not row.ranked for row in results.rows)
    about = "Controls, incomplete runs and earlier runs are not ranked." if unranked else ""
    about = f"{about} {results.interval_note}".strip() if results.labelled else about
    body = run_table("Runs", results.rows, columns, results.advice.row)
    return Section("runs", "Runs", about, body)
