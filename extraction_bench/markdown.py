"""Markdown in which other people's text stays text, in CommonMark and on GitHub."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Sequence

from extraction_bench.text import printable

_LINE_BREAKS = re.compile("[\t\n\r\v\f\x85\u2028\u2029]+")
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f]")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "|": "&#124;"}
# Only what could be markup where it stands, so that the source stays readable too.
_MARKUP = re.compile(
    r"""[\\`*\[\]<>&|~@#]
    | _+                                      # emphasis, unless inside a word
    | \$(?!\d)                                # the end of a formula
    | :(?=//|[a-z0-9_+-]+:) | (?<=www)\.      # bare links, emoji
    | ^[-+=](?![\d.]) | ^:(?=-)               # list items, rules, underlines
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED_ITEM = re.compile(r"^(\d+)([.)](?: |$))")


def escape(text: str) -> str:
    """One line that renders as `text`, in a paragraph, heading, list item or table cell."""
    return _NUMBERED_ITEM.sub(r"\1\\\2", _MARKUP.sub(_escaped, _one_line(text)))


def code(text: str) -> str:
    """A code span, on one line. Blank text gives an empty string."""
    line = _one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if "`" in line else ""
    return line and f"{fence}{padding}{line}{padding}{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Cells are Markdown, from `escape` or `code`. Columns align right, but for those in `left`."""
    rule = ["---" if column in left else "---:" for column in range(len(header))]
    # A pipe ends a cell even inside a code span.
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (header, rule, *rows)
    )


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def document(blocks: Iterable[str]) -> str:
    """A file's text from its headings, paragraphs, lists and tables. Empty blocks are left out."""
    return "\n\n".join(filter(None, blocks)) + "\n"


def _one_line(text: str) -> str:
    shown = printable(_LINE_BREAKS.sub(" ", text))
    return _DIRECTION_MARKS.sub(lambda found: ascii(found[0])[1:-1], shown).strip()


def _escaped(found: re.Match[str]) -> str:
    markup, line = found[0], found.string
    if markup[0] != "_":
        return _ENTITIES.get(markup, f"\\{markup}")
    before, after = line[found.start() - 1 : found.start()], line[found.end() : found.end() + 1]
    return markup if before.isalnum() and after.isalnum() else "\\_" * len(markup)
