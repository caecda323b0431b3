"""Rewrites HTML as a browser shows it: without hidden elements, and with the entries of forms.

Only simple style rules are applied. When in doubt, the text is kept.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from extraction_bench.formats.marks import END, LOWERED, RAISED, box

_ATTRIBUTE = re.compile(r"""([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?""")
_DECLARATION = re.compile(
    r"(?<![\w-])(display|visibility|opacity|font-size|vertical-align|position|top)\s*:([^;!]*)(!?)"
)
_SIMPLE_SELECTOR = re.compile(r"([a-z][\w-]*)?([.#][\w-]+)*")
_NAME = re.compile(r"[.#]?[\w-]+")
_ZERO = re.compile(r"(?:0+(?:\.0*)?|\.0+)[a-z%]*")
_VOID = re.compile(r"area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_NO_ENTRY = ("hidden", "password", "submit", "reset", "button", "image", "file")
_BLOCKS = "p div table ul ol dl pre form section blockquote hr h1 h2 h3 h4 h5 h6"
# End tags that may be left out: the open elements that each start tag ends, and the containers
# that shield them, as an inner table does the cell around it.
_ENDS = {
    **dict.fromkeys(_BLOCKS.split(), (("p",), ("td", "th", "button"))),
    **dict.fromkeys(("td", "th"), (("td", "th"), ("table",))),
    **dict.fromkeys(("dd", "dt"), (("dd", "dt"), ("dl",))),
    **dict.fromkeys(("tbody", "tfoot"), (("thead", "tbody"), ("table",))),
    "tr": (("tr",), ("table",)),
    "li": (("li",), ("ul", "ol")),
}
_MARKED = {"sup": RAISED, "sub": LOWERED, "del": END, "s": END, "strike": END}
_ALIGNED = {"super": RAISED, "text-top": RAISED, "sub": LOWERED}


class _Styles:
    """The rules whose selector is a tag, classes and an id, outside any @media."""

    def __init__(self, sheet: str) -> None:
        self._rules: dict[str, list[tuple[tuple[int, ...], set[str], str]]] = defaultdict(list)
        self._maybe_shown: set[str] = set()  # names that some other rule may bring into view
        self._names: set[str] = set()
        self._found: dict[frozenset[str], list[tuple[str, str, str]]] = {}
        sheet = re.sub(r"/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet, flags=re.DOTALL)
        heads: list[str] = []
        for order, (text, brace) in enumerate(re.findall(r"([^{}]*)([{}]|\Z)", sheet)):
            if brace == "{":
                heads.append(text.rpartition(";")[2])
            elif heads:
                selectors = heads.pop()
                on_paper = any("print" in head and "screen" not in head for head in heads[-9:])
                if _DECLARATION.search(text.lower()) and not on_paper:
                    for selector in filter(None, map(str.strip, selectors.split(","))):
                        self._add(selector, text.lower(), order, conditional=bool(heads))

    def _add(self, selector: str, declarations: str, order: int, conditional: bool) -> None:
        names = _NAME.findall(re.split(r"[\s>+~]", selector)[-1])
        self._names.update(names)
        if _SIMPLE_SELECTOR.fullmatch(selector) and not conditional:
            rank = (selector.count("#"), selector.count("."), order)
            self._rules[names[-1]].append((rank, set(names), declarations))
        elif re.search(r"display\s*:(?!\s*none)|:\s*visible", declarations):
            self._maybe_shown.update(names[-1:])

    def _from_sheet(self, names: frozenset[str]) -> list[tuple[str, str, str]]:
        if names not in self._found:
            rules = [one for name in names for one in self._rules.get(name, ()) if one[1] <= names]
            found = _DECLARATION.findall(";".join(rule[2] for rule in sorted(rules)))
            unsure = ("display", "visibility") if names & self._maybe_shown else ()
            last = {(one[0], one[2]): one for one in found if one[0] not in unsure}
            self._found[names] = list(last.values())
        return self._found[names]

    def of(self, tag: str, attributes: Mapping[str, str]) -> dict[str, str]:
        names = {tag, "#" + attributes.get("id", "")}
        names.update("." + name for name in attributes.get("class", "").split())
        found = self._from_sheet(frozenset(names & self._names))
        found = found + _DECLARATION.findall(attributes.get("style", "").lower())
        found.sort(key=lambda one: one[2])  # !important wins
        return {name: value.strip() for name, value, _ in found}


class _Element(NamedTuple):
    tag: str
    removed: bool = False  # with all that it holds
    invisible: bool = False  # unless an inner element is made visible
    blank: bool = False  # its own text only: layouts set a size of 0 around text that has its own
    edge: str = ""  # what sets its text apart from the text around it


def shown_html(source: str, markup: Sequence[re.Match[str]]) -> str:
    """`markup` is each comment, script, style (group 1) and tag (group 2) of the source."""
    sheets = (m[0].partition(">") for m in markup if (m[1] or "").lower() == "style")
    page = _Page(_Styles("".join(css for tag, _, css in sheets if "print" not in tag)))
    position = 0
    for match in markup:
        page.text(source[position : match.start()])
        position = match.end()
        if match[2] and match[2][0] == "/":
            page.end(match[2][1:].lower(), match[0])
        elif match[2]:
            page.start(match[2].lower(), match[0])
        else:
            page.pieces.append("<!>")
    page.text(source[position:])
    page.close(1)
    return "".join(page.pieces)


def _attributes(source: str) -> Iterator[tuple[str, str]]:
    for name, *values in reversed(_ATTRIBUTE.findall(source)[1:]):  # the first of a name counts
        yield name.lower(), "".join(values)


class _Page:
    def __init__(self, styles: _Styles) -> None:
        self.pieces: list[str] = []
        self._styles = styles
        self._open = [_Element("")]
        self._depths: dict[str, list[int]] = defaultdict(list)  # of the open elements, by tag
        self._options: list[list[str]] = []  # of the open drop-down
        self._selected: list[list[str]] = []
        self._multiple = False

    def text(self, text: str) -> None:
        inside = self._open[-1]
        if inside.removed or ((inside.invisible or inside.blank) and text.strip()):
            return
        if not self._depths["select"]:
            self.pieces.append(text)
        elif self._options:
            self._options[-1].append(text)

    def start(self, tag: str, source: str) -> None:
        if tag in _ENDS:
            ended, shield = (max(map(self._depth, tags)) for tags in _ENDS[tag])
            if ended > shield:
                self.close(ended)
        attributes = dict(_attributes(source))
        element = self._element(tag, attributes, self._styles.of(tag, attributes))
        if self._depths["select"]:
            if tag == "option":
                self._options.append([])
                if "selected" in attributes:
                    self._selected.append(self._options[-1])
            return
        if not element.removed:
            self.pieces.append(source)
            if tag == "input" and not element.invisible:
                self.pieces.append(_entry(attributes))
        if tag == "select":
            self._options, self._selected, self._multiple = [], [], "multiple" in attributes
        if not _VOID.fullmatch(tag) and not source.endswith("/>"):
            self._depths[tag].append(len(self._open))
            self._open.append(element)
            if element.edge and not element.removed:
                self.pieces.append(element.edge)

    def _element(
        self, tag: str, attributes: Mapping[str, str], style: Mapping[str, str]
    ) -> _Element:
        outer = self._open[-1]
        if tag in ("html", "body"):  # a page that starts hidden is shown by a script
            return outer._replace(tag=tag)
        unshown = "hidden" in attributes or tag == "datalist"
        unshown = unshown or (tag == "dialog" and "open" not in attributes)
        visibility = style.get("visibility")
        edge = _MARKED.get(tag, " " if tag == "textarea" else "")
        if tag in ("span", "font", "a", "small", "b", "i", "em", "strong"):
            lifted = style.get("position") == "relative" and style.get("top", "")[:1] == "-"
            edge = RAISED if lifted else _ALIGNED.get(style.get("vertical-align", ""), "")
        return _Element(
            tag,
            outer.removed or style.get("display", "none" if unshown else "") == "none",
            visibility in ("hidden", "collapse") or (outer.invisible and visibility != "visible"),
            any(_ZERO.fullmatch(style.get(name, "")) for name in ("font-size", "opacity")),
            "" if edge == RAISED and outer.edge == RAISED else edge,
        )

    def end(self, tag: str, source: str) -> None:
        depth = self._depth(tag)
        # An end tag does not reach out of a table cell.
        if tag not in ("table", "tr", "td", "th", "thead", "tbody") and depth < self._depth("td"):
            depth = 0
        removed = self._open[depth or -1].removed
        if depth:
            self.close(depth)
        if not removed and not self._depths["select"]:
            self.pieces.append(source)

    def _depth(self, tag: str) -> int:
        return self._depths[tag][-1] if self._depths[tag] else 0

    def close(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            self._depths[element.tag].pop()
            if element.removed:
                continue
            if element.edge:
                self.pieces.append(" " if element.edge == " " else END)
            if element.tag == "select" and not element.invisible:
                chosen = self._selected if self._multiple else self._selected[-1:]
                chosen = chosen or ([] if self._multiple else self._options[:1])
                self.pieces.append(f" {', '.join(''.join(one).strip() for one in chosen)} ")


def _entry(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return f" {box('checked' in attributes)} "
    value = "" if kind in _NO_ENTRY else attributes.get("value", "")
    return f" {value.replace('<', '&lt;')} " if value.strip() else ""
