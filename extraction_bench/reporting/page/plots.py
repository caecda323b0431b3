"""The charts. All but the first are rows of a point within a range."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from extraction_bench.reporting.chart import NARROW, chart
from extraction_bench.reporting.columns import span, words
from extraction_bench.reporting.page.markup import Content, Html, Section, run_name, tag
from extraction_bench.reporting.results import Difference, Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.text import score, seconds


class _Range(NamedTuple):
    name: Content
    low: float
    point: float
    high: float
    figure: str
    detail: str  # the range in words, so that the drawing says nothing alone
    solid: bool = True


def accuracy_and_cost(results: Results, picture: str | None) -> Section | None:
    if picture is None:
        return None
    # The page's stylesheet covers it, and the content security policy blocks a second one.
    wide, narrow = (
        Html(re.sub("<style>.*?</style>", "", one or "", count=1, flags=re.DOTALL))
        for one in (picture, chart(results, NARROW))
    )
    name = "Chart; the table of runs has its figures"
    body = tag("div", wide, narrow, class_="chart", role="region", aria_label=name)
    return Section("chart", "Accuracy and cost", "", body)


def differences(results: Results) -> Section | None:
    if not results.differences:
        return None
    top = results.differences[0].top
    about = (
        f"{words(results.metric)} less that of {top.label}, with the 95% interval. "
        "A bar that crosses zero means that these documents cannot tell the two apart."
    )
    body = _plot([_difference(found) for found in results.differences], zero=True)
    return Section("differences", "Paired differences", about, body)


def _difference(found: Difference) -> _Range:
    gap, (low, high), verdict, *_ = found.comparison
    finding = "worse" if verdict == "better" else "not separated"
    detail = f"{_signed(-high)} to {_signed(-low)}, {finding}"
    name = run_name(found.other)
    return _Range(name, -high, -gap, -low, _signed(-gap), detail, verdict != "open")


def _signed(value: float) -> str:
    return f"{round(value, 3) + 0.0:+.3f}".replace("-", "−")


def latency(results: Results) -> Section | None:
    rows = [
        _Range(run_name(row), p50, p50, p95, seconds(p50), f"p95 {seconds(p95)}")
        for row in results.current
        if (p50 := row.p50_s) is not None and (p95 := row.p95_s)
    ]
    if not rows:
        return None
    about = "The median time for a document, and a line to the 95th percentile."
    rows.sort(key=lambda row: row.high)
    return Section("latency", "Latency", about, _plot(rows, zero=True))


def versions(results: Results) -> Section | None:
    """The headline of each model that has earlier runs, the oldest first."""
    models = dict.fromkeys(row.run.model for row in results.rows if row.run.earlier)
    body = []
    for model in sorted(models):
        own = [row for row in results.rows if row.run.model == model]
        own.sort(key=lambda row: (not row.run.earlier, row.run.created, row.name))
        ranges = [found for row in own if (found := _version(row))]
        if len(ranges) > 1:
            body += [tag("h3", model), _plot(ranges, zero=False)]
    about = (
        f"{words(results.metric)} of each version on today's labels, the oldest "
        "first, with its 95% interval."
    )
    return Section("versions", "Prompt versions", about, body) if body else None


def _version(row: RunSummary) -> _Range | None:
    if row.score is None or row.interval is None:
        return None
    name = [tag("b", row.run.identity.prompt), " ", run_name(row)]
    low, high = row.interval
    return _Range(name, low, row.score, high, score(row.score), span(row.interval), row.ranked)


def _plot(ranges: Sequence[_Range], zero: bool) -> Html:
    ends = [end for row in ranges for end in (row.low, row.high)] + [0.0] * zero
    least, width = min(ends), (max(ends) - min(ends)) or 1.0

    def x(value: float) -> str:
        return f"{3 + 94 * (value - least) / width:.2f}%"

    def row(found: _Range) -> Html:
        drawing = tag(
            "svg",
            tag("line", x1=x(0), x2=x(0), y1=0, y2="100%", class_="zero") if zero else None,
            tag("line", x1=x(found.low), x2=x(found.high), y1="50%", y2="50%"),
            tag("circle", cx=x(found.point), cy="50%", r=4, class_=None if found.solid else "open"),
            aria_hidden="true",
        )
        texts = tag("div", found.name), tag("b", found.figure), tag("small", found.detail)
        return tag("li", texts, drawing)

    return tag("ul", map(row, ranges), class_="plot")
