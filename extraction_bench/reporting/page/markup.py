"""The parts that sections are built from. A plain `str` is always escaped; only `Html` is not."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Union

from extraction_bench.reporting.columns import Columns, filled
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.text import printable

_SURROGATE = re.compile("[\ud800-\udfff]")
_VOID = frozenset({"meta", "link"})


class Html(str):
    """Markup that is safe as it stands."""

    __slots__ = ()


Content = Union[str, None, Iterable["Content"]]


def join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(html.escape(printable(content), quote=False))
    return Html("".join(map(join, content or ())))


def tag(element: str, /, *content: Content, **attributes: str | float | None) -> Html:
    """`aria_label` is written aria-label and `class_` class. None leaves an attribute out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape(printable(str(value)))}"'
        for name, value in attributes.items()
        if value is not None
    )
    rest = "" if element in _VOID else f"{join(content)}</{element}>"
    return Html(f"<{element}{written}>{rest}")


def note(*content: Content) -> Html:
    return tag("p", content, class_="note")


def table(name: str, header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Html:
    """The first column heads its row. A wide table scrolls by itself, by keyboard too."""
    head = tag("tr", (tag("th", cell, scope="col") for cell in header))
    body = (
        tag("tr", tag("th", first, scope="row"), (tag("td", cell) for cell in rest))
        for first, *rest in rows
    )
    whole = tag("table", tag("thead", head), tag("tbody", body))
    return tag("div", whole, class_="table", role="region", aria_label=name, tabindex=0)


def data_block(name: str, data: object) -> Html:
    """JSON for the script. Without "<" it cannot end its element or open a comment."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    # One character for one, so that offsets into a document still hold.
    return tag("script", Html(_SURROGATE.sub("\ufffd", text)), type="application/json", id=name)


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


def run_name(row: RunSummary, *more_marks: str) -> Html:
    return join([row.label, ((" ", badge(mark)) for mark in (*more_marks, *row.marks))])


def run_table(
    name: str, rows: Sequence[RunSummary], columns: Columns, chosen: RunSummary | None = None
) -> Html:
    """A row for each run, without the columns that apply to none."""
    cells = filled(columns, rows)
    names = [run_name(row, "recommended") if row is chosen else run_name(row) for row in rows]
    return table(name, ["Run", *cells], zip(names, *cells.values()))


def caption(name: str) -> str:
    """A name as a heading: cost_of_sales is "Cost of sales"."""
    words = name.replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def needs_script(id: str, *content: Content) -> Html:
    fallback = tag("noscript", note("This part needs JavaScript."))
    return tag("div", fallback, content, id=id, class_="stack")
