"""HTML built so that text stays text: a plain `str` is always escaped, and only `Html` is not."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Sequence
from typing import Union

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
