"""The text of an HTML document, laid out in lines much as a browser would."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from extraction_bench.formats.decoding import declared_encoding, decode
from extraction_bench.formats.html_shown import shown_html
from extraction_bench.formats.marks import END, LOWERED, RAISED, set_apart

# html.parser takes quadratic time on unclosed markup in older Pythons. Here whatever is left
# open runs to the end of the file, so nothing is scanned twice.
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style|template)(?=[\s/>]).*?(?:</\1\s*>|\Z)
      | <(/?[a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>=]+|=)*>?
      | <[!?][^>]*>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_BLOCK = re.compile(
    r"/?(address|article|aside|blockquote|br|caption|d[dlt]|details|div|fieldset|figcaption|figure"
    r"|footer|form|h[1-6r]|header|li|main|nav|[ou]l|option|p|pre|section|summary|table|title|tr)"
)
_SPACE = re.compile(r"[ \t\r\n\f]+")
# Marks are not space, so the layout has kept a second space beside these.
_SPACED_MARKS = re.compile(
    rf"(?m)(?:(?<=[ \n])|^)([{RAISED}{LOWERED}{END}]+) | (?=[{RAISED}{LOWERED}{END}]+$)"
)
_LONG_REFERENCE = re.compile(r"&#(?=\d{12})")


def html_text(data: bytes, encoding: str | None = None, raw: bool = False) -> str:
    """A line per block or table row, with bars between cells. `raw` ignores styles and forms."""
    declared = declared_encoding(data)
    if declared == "utf-8-sig" and not encoding:  # a browser shows it despite a broken character
        source = decode(data, declared, errors="replace")
    else:
        source = decode(data, encoding, declared)
    if raw:
        return laid_out(source)
    text = laid_out(shown_html(source, list(_MARKUP.finditer(source))))
    return set_apart(_SPACED_MARKS.sub(r"\1", text)).strip()


def laid_out(source: str) -> str:
    """The text of HTML that is already decoded, whatever its styles hide."""
    lines: list[list[str]] = [[]]
    in_row = in_cell = preformatted = False
    for text, tag in _tokens(source):
        lines[-1].append(text if preformatted else _SPACE.sub(" ", text))
        if tag in ("td", "th"):
            lines[-1].append(" | " if in_row else "")
            in_row = in_cell = True
        elif in_cell and tag in ("p", "/p", "div", "/div"):
            lines[-1].append(" ")
        elif _BLOCK.fullmatch(tag):
            if not preformatted:
                lines[-1] = [_SPACE.sub(" ", "".join(lines[-1])).strip()]
            lines.append([])
            preformatted = tag == "pre" or (preformatted and tag != "/pre")
            if tag.lstrip("/") in ("tr", "table"):
                in_row = in_cell = False
    return "\n".join(line for line in map("".join, lines) if line.strip()).strip()


def _tokens(source: str) -> Iterator[tuple[str, str]]:
    """Each run of text with the name of the tag after it. The file ends as a block does."""
    position = 0
    for match in _MARKUP.finditer(source):
        yield _unescape(source[position : match.start()]), (match[2] or "").lower()
        position = match.end()
    yield _unescape(source[position:]), "br"


def _unescape(text: str) -> str:
    # html.unescape raises on a character number of thousands of digits.
    return html.unescape(_LONG_REFERENCE.sub("&amp;#", text)) if "&" in text else text
