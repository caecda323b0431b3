"""What every section is made of: its frame, and the names of runs and fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from extraction_bench.report.page.markup import Content, Html, join, note, table, tag
from extraction_bench.report.results_columns import Columns, filled
from extraction_bench.report.run_summary import RunResult


class Section(NamedTuple):
    id: str
    title: str
    about: str
    body: Content

    def html(self, heading: str = "h2") -> Html:
        top = tag(heading, self.title), note(self.about) if self.about else None
        return tag("section", top, self.body, id=self.id)


def badge(text: str) -> Html:
    return tag("span", text, class_="badge", data_mark=text.partition(":")[0])


def run_name(row: RunResult, *more_marks: str) -> Html:
    return join([row.label, ((" ", badge(mark)) for mark in (*more_marks, *row.marks))])


def run_table(
    name: str, rows: Sequence[RunResult], columns: Columns, chosen: RunResult | None = None
) -> Html:
    """A row for each run, without the columns that apply to none."""
    cells = filled(columns, rows)
    names = [run_name(row, *["recommended"] * (row is chosen)) for row in rows]
    return table(name, ["Run", *cells], zip(names, *cells.values()))


def caption(name: str) -> str:
    """A name as a heading: cost_of_sales is "Cost of sales"."""
    words = name.replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def percent(share: float | None) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if share is None:
        return "-"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def needs_script(id: str, *content: Content) -> Html:
    fallback = tag("noscript", note("This part needs JavaScript."))
    return tag("div", fallback, content, id=id, class_="stack")
