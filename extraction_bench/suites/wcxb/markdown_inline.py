"""The visible text of one block of Markdown. Time is linear in the input.

Nothing is rendered: the text is cut into pieces, and those that turn out to be markup are emptied.
Whitespace is folded as a browser folds it, so a line break shows only where markup asks for one.
"""

from __future__ import annotations

import html
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass
from html.entities import html5

_BREAK = "\0"  # a visible line break. Markdown reads NUL as U+FFFD, so no text holds one.
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ATTRIBUTE = r"""\s+[A-Za-z_:][\w:.-]*(?:\s*=\s*(?:[^\s"'=<>`]+|'[^']*'|"[^"]*"))?"""
TAG = rf"<(?:[A-Za-z][A-Za-z0-9-]*(?:{_ATTRIBUTE})*\s*/?|/[A-Za-z][A-Za-z0-9-]*\s*)>"
TITLE = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\))"""
LABEL = r"\[((?:[^\[\]\\]|\\.){0,999})\]"
BLOCK_TAGS = frozenset(
    """address article aside base basefont blockquote body caption center col colgroup dd details
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6
    head header hr html iframe legend li link main menu menuitem nav noframes ol optgroup option p
    param search section summary table tbody td tfoot th thead title tr track ul""".split()  # noqa: SIM905
)
_BREAKING_TAGS = BLOCK_TAGS | {"br", "pre"}
_LINK_DEPTH = 4  # of parentheses in an address; CommonMark asks for at least three


def _address(depth: int) -> str:
    inner = rf"|\({_address(depth - 1)}\)" if depth else ""
    return rf"(?:[^ \t\n()\\]|\\[^ \t\n]{inner})*"


_TARGET = re.compile(
    rf"\([ \t\n]*(?![ \t\n])(?:<(?:[^<>\n\\]|\\.)*>|(?!<){_address(_LINK_DEPTH)})"
    rf"(?:[ \t\n]+{TITLE})?[ \t\n]*\)",
    re.DOTALL,
)
_LABEL = re.compile(LABEL, re.DOTALL)
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_HIDDEN = r"<!--|<\?|<!\[CDATA\[|<![A-Za-z]|<(?i:script|style)(?=[\s>])"
_MARKUP = re.compile(
    rf"(?P<escape>\\{_PUNCTUATION})|(?P<line_break>\\\n|  \n)|(?P<code>`+)"
    r"|(?P<emphasis>\*+|_+)|(?P<opening>!?\[)|(?P<closing>\])"
    r"|(?P<autolink><(?:[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*"
    r"|[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9][A-Za-z0-9.-]*)>)"
    rf"|(?P<hidden>{_HIDDEN})|(?P<tag>{TAG})|(?P<entity>{_ENTITY})"
)
_HIDDEN_ENDS = {
    "<!--": re.compile("-->"),
    "<?": re.compile(r"\?>"),
    "<![cdata[": re.compile(r"\]\]>"),
    "<script": re.compile("</script>", re.IGNORECASE),
    "<style": re.compile("</style>", re.IGNORECASE),
}
_DECLARATION_END = re.compile(">")


def inline_text(markdown: str, labels: Collection[str]) -> str:
    """`labels` are those of the document's link definitions, as `label_key` gives them."""
    return _InlineParser(markdown, labels).read()


def label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


@dataclass
class _Run:
    """A run of * or _, which may open or close emphasis."""

    piece: int
    mark: str
    length: int
    opens: bool
    closes: bool

    def pairs_with(self, closer: _Run) -> bool:
        """CommonMark's rule of three, which keeps *a**b* from closing at the middle."""
        if (self.closes or closer.opens) and (self.length + closer.length) % 3 == 0:
            return self.mark == closer.mark and self.length % 3 == 0
        return self.mark == closer.mark


class _InlineParser:
    """Has a method for each named group of _MARKUP, which returns what shows."""

    def __init__(self, source: str, labels: Collection[str]) -> None:
        self._source = source
        self._labels = labels
        self._position = 0
        self._pieces: list[str] = []
        self._runs: list[_Run] = []
        self._brackets: list[tuple[int, int, int]] = []  # piece, runs before it, start of its text
        self._last_link = 0  # links do not nest, so no bracket before this position opens one
        self._unclosed: set[re.Pattern[str]] = set()
        self._backticks: dict[int, deque[int]] = defaultdict(deque)
        for run in re.finditer("`+", source):
            self._backticks[len(run[0])].append(run.start())

    def read(self) -> str:
        while match := _MARKUP.search(self._source, self._position):
            self._pieces.append(self._source[self._position : match.start()])
            self._position = match.end()
            shown = getattr(self, f"_{match.lastgroup}")(match[0])
            self._pieces.append(shown)
        self._pieces.append(self._source[self._position :])
        self._pair_runs(0)
        lines = re.sub(r"[ \t\n]+", " ", "".join(self._pieces)).split(_BREAK)
        return "\n".join(filter(None, (line.strip(" ") for line in lines)))

    def _escape(self, text: str) -> str:
        return text[1]

    def _line_break(self, text: str) -> str:
        return _BREAK

    def _autolink(self, text: str) -> str:
        return text[1:-1]

    def _entity(self, text: str) -> str:
        return html.unescape(text) if text[1] == "#" else html5.get(text[1:], text)

    def _tag(self, text: str) -> str:
        name = re.split(r"[\s/>]", text.lstrip("</"), maxsplit=1)[0]
        return _BREAK if name.lower() in _BREAKING_TAGS else ""

    def _hidden(self, text: str) -> str:
        ending = _HIDDEN_ENDS.get(text.lower(), _DECLARATION_END)
        end = None if ending in self._unclosed else ending.search(self._source, self._position)
        if not end:
            self._unclosed.add(ending)
            return text
        self._position = end.end()
        return ""

    def _code(self, text: str) -> str:
        later = self._backticks[len(text)]
        while later and later[0] < self._position:
            later.popleft()
        if not later:
            return text
        code = self._source[self._position : later[0]].replace("\n", " ")
        self._position = later[0] + len(text)
        return code[1:-1] if code[0] == code[-1] == " " and code.strip(" ") else code

    def _emphasis(self, text: str) -> str:
        start = self._position - len(text)
        before = self._source[start - 1] if start else " "
        after = self._source[self._position : self._position + 1] or " "
        opens, closes = _flanks(before, after), _flanks(after, before)
        if text[0] == "_" and opens and closes:
            opens, closes = _is_punctuation(before), _is_punctuation(after)
        self._runs.append(_Run(len(self._pieces), text[0], len(text), opens, closes))
        return text

    def _opening(self, text: str) -> str:
        self._brackets.append((len(self._pieces), len(self._runs), self._position))
        return text

    def _closing(self, text: str) -> str:
        if not self._brackets:
            return text
        piece, runs, start = self._brackets.pop()
        is_image = self._pieces[piece] == "!["
        end = self._link_end(start) if is_image or start > self._last_link else None
        if end is None:
            return text
        self._position = end
        self._pair_runs(runs)
        if is_image:
            del self._pieces[piece:]  # alternative text does not show
        else:
            self._pieces[piece] = ""
            self._last_link = end
        return ""

    def _link_end(self, start: int) -> int | None:
        if target := _TARGET.match(self._source, self._position):
            return target.end()
        second = _LABEL.match(self._source, self._position)
        first = _LABEL.match(self._source, start - 1)
        label = second if second and second[1] else first
        if label and label_key(label[1]) in self._labels:
            return second.end() if second else self._position
        return None

    def _pair_runs(self, first: int) -> None:
        """Remove the marks that pair up among the runs from `first` on, and forget those runs."""
        openers: list[_Run] = []
        searched: dict[tuple[str, bool, int], int] = {}  # by sort of closer: no opener before this
        for run in self._runs[first:]:
            if run.closes:
                sort = (run.mark, run.opens, run.length % 3)
                if not self._close(run, openers, searched.get(sort, -1)):
                    searched[sort] = run.piece
            if run.opens and self._pieces[run.piece]:
                openers.append(run)
        del self._runs[first:]

    def _close(self, closer: _Run, openers: list[_Run], lowest: int) -> bool:
        """Use up the closer's marks against earlier runs, and say whether none is left."""
        pieces = self._pieces
        for index in reversed(range(len(openers))):
            opener = openers[index]
            if opener.piece < lowest or not pieces[closer.piece]:
                break
            if opener.pairs_with(closer):
                used = min(len(pieces[opener.piece]), len(pieces[closer.piece]))
                pieces[opener.piece] = pieces[opener.piece][used:]
                pieces[closer.piece] = pieces[closer.piece][used:]
                del openers[index + bool(pieces[opener.piece]) :]
        return not pieces[closer.piece]


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _flanks(outside: str, inside: str) -> bool:
    if inside.isspace():
        return False
    return not _is_punctuation(inside) or outside.isspace() or _is_punctuation(outside)
