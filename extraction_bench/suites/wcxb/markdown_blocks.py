"""What a reader sees of Markdown (CommonMark with pipe tables): a line for each block or cell.

Lines are read once. Quotes and list items only take their markers off a line; what is left starts
or continues a leaf block. Nesting is bounded, which keeps the time linear.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from extraction_bench.formats.markup import laid_out
from extraction_bench.suites.wcxb.markdown_inline import (
    BLOCK_TAGS,
    LABEL,
    TAG,
    TITLE,
    inline_text,
    label_key,
)

_DEEPEST = 32
_QUOTED = 0  # a container is a quote, or a list item given by the width of its indentation
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r"( {0,3}(?:[-+*]|([0-9]{1,9})[.)]))(?: *$| {1,4}(?! )| )")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+) *$")
_HEADING = re.compile(r" {0,3}#{1,6}(?= |$)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_PIPE = re.compile(r"(?<!\\)\|")
_ALIGNMENT = re.compile(r":?-+:?")
_DEFINITION = re.compile(
    rf"{LABEL}:\s*(?:<[^<>\n]*>|[^\s<]\S*)(?:\s+{TITLE})? *(?:\n|\Z)", re.DOTALL
)
_BLANK = re.compile(r"^ *$")
# How a block of raw HTML starts, and the line that ends it.
_HTML_BLOCKS = [
    (re.compile(" {0,3}" + start, re.IGNORECASE), re.compile(end, re.IGNORECASE))
    for start, end in [
        (r"<(?:script|pre|style|textarea)(?:[ >]|$)", r"</(?:script|pre|style|textarea)>"),
        (r"<!--", r"-->"),
        (r"<\?", r"\?>"),
        (r"<!\[CDATA\[", r"\]\]>"),
        (r"<![a-z]", r">"),
        (rf"</?(?:{'|'.join(sorted(BLOCK_TAGS))})(?: |/?>|$)", _BLANK.pattern),
    ]
]
_LONE_TAG = re.compile(rf" {{0,3}}{TAG} *$")


@dataclass
class _Block:
    kind: str  # paragraph, cells (each line stands alone), code or html
    lines: list[str] = field(default_factory=list)
    end: re.Pattern[str] | None = None  # of fenced code and HTML, which take lines as they are
    columns: int = 0  # of a table


def visible_text(markdown: str) -> str:
    reader = _BlockParser()
    for line in re.split(r"\r\n?|\n", markdown.replace("\0", "\ufffd")):
        reader.add(line.expandtabs(4))
    labels = {label for block in reader.blocks for label in _take_definitions(block)}
    shown = []
    for block in reader.blocks:
        if block.kind == "code":
            shown += block.lines
        elif block.kind == "html":
            shown.append(laid_out("\n".join(block.lines)))
        else:
            shown += [inline_text(line.strip(), labels) for line in block.lines]
    return "\n".join(line for line in shown if line.strip())


def _take_definitions(block: _Block) -> list[str]:
    """Join a paragraph's lines, less the link definitions that open it, and give their labels."""
    if block.kind != "paragraph":
        return []
    text, position, labels = "\n".join(block.lines), 0, []
    while (definition := _DEFINITION.match(text, position)) and definition[1].strip():
        labels.append(label_key(definition[1]))
        position = definition.end()
    block.lines = [text[position:]]
    return labels


class _BlockParser:
    def __init__(self) -> None:
        self.blocks: list[_Block] = []
        self._containers: list[int] = []
        self._open: _Block | None = None

    def add(self, line: str) -> None:
        line, depth = self._continue_containers(line)
        inside = depth == len(self._containers)
        if inside and self._open and self._open.end:
            self._add_verbatim(self._open, self._open.end, line)
            return
        paragraph = self._open if self._open and self._open.kind == "paragraph" else None
        if inside and paragraph and self._ends_paragraph(paragraph, line):
            return
        line, started = _new_containers(line, _DEEPEST - depth, inside and bool(paragraph))
        if started:
            paragraph = None
        block = _leaf(line, after_paragraph=bool(paragraph))
        if paragraph and block is None:  # even where the line lacks its containers' markers
            paragraph.lines.append(line.lstrip(" "))
            return
        self._containers[depth:] = started
        if block is None and inside and not started and self._open and self._open.columns:
            self._open.lines += _cells(line)[: self._open.columns]
        else:
            self._start(block or _Block("paragraph", [line.lstrip(" ")]), line)

    def _start(self, block: _Block, line: str) -> None:
        self.blocks.append(block)
        self._open = block
        if block.kind == "html" and block.end:
            self._add_verbatim(block, block.end, line)

    def _continue_containers(self, line: str) -> tuple[str, int]:
        for depth, width in enumerate(self._containers):
            if width == _QUOTED and (quote := _QUOTE.match(line)):
                line = line[quote.end() :]
            elif width != _QUOTED and not line[:width].strip(" "):
                line = line[width:]
            else:
                return line, depth
        return line, len(self._containers)

    def _add_verbatim(self, block: _Block, end: re.Pattern[str], line: str) -> None:
        if end.search(line):
            self._open = None
        if self._open or block.kind == "html":
            block.lines.append(line)

    def _ends_paragraph(self, paragraph: _Block, line: str) -> bool:
        """Take a line that makes a heading of the paragraph, or a table's head of its last line."""
        if _UNDERLINE.match(line):
            self._open = None
            return True
        alignments = _cells(line)
        if not alignments or not all(map(_ALIGNMENT.fullmatch, alignments)) or _ITEM.match(line):
            return False
        head = _cells(paragraph.lines[-1])
        if "|" not in paragraph.lines[-1] or len(head) != len(alignments):
            return False
        paragraph.lines.pop()
        self._start(_Block("cells", head, columns=len(head)), line)
        return True


def _new_containers(line: str, room: int, in_paragraph: bool) -> tuple[str, list[int]]:
    started: list[int] = []
    while len(started) < room and not _RULE.match(line):
        if marker := _QUOTE.match(line):
            started.append(_QUOTED)
        elif marker := _ITEM.match(line):
            empty = marker.end() == len(line)
            # A wrapped sentence may begin a line with "1984." without starting a list.
            if in_paragraph and not started and (empty or int(marker[2] or 1) != 1):
                break
            started.append(len(marker[1]) + 1 if empty else marker.end())
        else:
            break
        line = line[marker.end() :]
    return line, started


def _leaf(line: str, after_paragraph: bool) -> _Block | None:
    """The block that this line starts, unless the line is plain text."""
    if _BLANK.match(line) or _RULE.match(line):
        return _Block("cells")
    if line.startswith("    "):
        return None if after_paragraph else _Block("code", [line[4:]])
    if heading := _HEADING.match(line):
        title = line[heading.end() :].rstrip(" ")
        unclosed = title.rstrip("#")
        return _Block("cells", [unclosed if unclosed.endswith(" ") else title])
    if fence := _FENCE.match(line):
        return _Block("code", end=re.compile(rf"^ {{0,3}}{fence[1][0]}{{{len(fence[1])},}} *$"))
    for start, end in _HTML_BLOCKS:
        if start.match(line):
            return _Block("html", end=end)
    return _Block("html", end=_BLANK) if _LONE_TAG.match(line) and not after_paragraph else None


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    if not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]
