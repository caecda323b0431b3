"""Markdown in which other people's text stays text, in CommonMark and on GitHub."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Sequence

from extraction_bench.text import printable

_LINE_BREAKS = re.compile("[\t\n\r\v\f\x85\u2028\u2029]+")
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f]")
_WORD = re.compile(r"\S+")
# Only what could be markup where it stands, so that the source reads as plain text too.
_MARKUP = re.compile(
    r"""[`*~] | (?<!\w)_ | _(?!\w)              # code and emphasis
    | \\(?![^\W_]) | &\#?\w+;                   # escapes and entities
    | <[a-z/!?] | \]\( | :// | www\.           # tags and links
    | (?<![^\W_])@\w | @[\w-]+\.\w | @[\w-]+>  # mentions and mail addresses
    | \#\d | .\$(?!\d)                          # GitHub's references and formulas
    | :[a-z+-][\w+-]*: | (?<!\d):\d+:           # and its emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COMMAND = re.compile(r"(?<!\S)(`[a-z-][\w .,=/@-]*`[.,;:]?)(?!\S)")
_MARKS_ALONE = re.compile(r"\*+|_+|~+")  # no markup between two spaces
_STARTS_A_BLOCK = re.compile(r">.*|\#+|[-+=]+|\d+[.)]|\$")


def escape(text: str) -> str:
    """One line that renders as `text`, in a paragraph, heading, list item or table cell.

    The part that could be markup is set as code, which reads better than backslashes or entities.
    """
    line = _one_line(text)
    if line.startswith("["):  # a JSON list, which could also be a tick box or a link's definition
        return code(line)
    parts: list[tuple[str, list[str]]] = []  # plain text, and the code after it
    done = 0
    for word in filter(_is_markup, _WORD.finditer(line)):
        between, done = line[done : word.start()], word.end()
        if parts and not any(map(str.isalnum, between)):
            parts[-1][1].extend((between, word[0]))
        else:
            parts.append((between, [word[0]]))
    return "".join(text + code("".join(marked)) for text, marked in parts) + line[done:]


def prose(text: str) -> str:
    """As `escape`, for our own sentences, in which a command between backticks is code."""
    parts = _COMMAND.split(_one_line(text))
    return " ".join(filter(None, (part if n % 2 else escape(part) for n, part in enumerate(parts))))


def _is_markup(found: re.Match[str]) -> bool:
    word, first, last = found[0], found.start() == 0, found.end() == len(found.string)
    if (first and _STARTS_A_BLOCK.fullmatch(word)) or (last and not word.strip("#")):
        return True
    return bool(_MARKUP.search(word)) and (first or last or not _MARKS_ALONE.fullmatch(word))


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
