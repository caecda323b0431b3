"""The text of a Word document as it reads once every tracked change is accepted."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Mapping
from xml.parsers import expat

from extraction_bench.errors import NoTextError
from extraction_bench.formats.archive import DAMAGE, UnsafeArchiveError, check_parts
from extraction_bench.formats.marks import END, LOWERED, RAISED, box, set_apart

_PART = re.compile(r"word/(header|document|footnotes|endnotes|footer)\d*\.xml")
_READING_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
# A Fallback repeats a text box for older readers, and `tabs` defines tab stops.
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "tabs", "rPrChange"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CELL_BREAK = " | "
_STYLES = "word/styles.xml"
_OFF = ("0", "false", "off")
_ALIGNED = {"superscript": RAISED, "subscript": LOWERED}
# Whether each box of the Wingdings fonts is ticked, by font and character.
_BOXES = {
    **{("Wingdings", code): True for code in ("FE", "FD", "78", "FC")},
    **{("Wingdings", code): False for code in ("A8", "6F", "71")},
    **{("Wingdings 2", code): code != "A3" for code in ("50", "52", "53", "54", "A3")},
}


def docx_text(data: bytes, raw: bool = False) -> str:
    """Headers, body, notes and footers. A table row is a line with bars between its cells.

    `raw` ignores formatting and form fields.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = sorted(
                (_READING_ORDER.index(match[1]), part.filename)
                for part in archive.infolist()
                if (match := _PART.fullmatch(part.filename))
            )
            if not parts:
                raise NoTextError("it is not a Word document")
            names = [name for _, name in parts]
            if not raw and _STYLES in archive.namelist():
                names.insert(0, _STYLES)
            check_parts(archive, [archive.getinfo(name) for name in names])
            styles: dict[str, dict[str, str]] = {}
            texts = [
                (_PartReader() if raw else _ShownReader(styles)).read(archive, name)
                for name in names
            ]
    except UnsafeArchiveError as error:
        raise NoTextError(f"it {error}") from error
    except DAMAGE as error:
        raise NoTextError("it is encrypted, or is a broken DOCX file") from error
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


class _PartReader:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._unseen_depth = 0
        self._cell_depth = 0
        self._in_text = False

    def read(self, archive: zipfile.ZipFile, name: str) -> str:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        with archive.open(name) as file:
            while piece := file.read(2**20):
                parser.Parse(piece)
        parser.Parse(b"", True)
        return set_apart("".join(self._pieces)).strip()

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if self._unseen_depth or name in _UNSEEN:
            self._unseen_depth += 1
        elif name == "t":
            self._in_text = True
        elif name == "tc":
            self._cell_depth += 1
        elif name == "br" and "page" in attributes.values():
            self._pieces.append("\f")
        elif name in _CHARACTERS:
            self._pieces.append(_CHARACTERS[name])

    def _end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        self._in_text = False
        if self._unseen_depth:
            self._unseen_depth -= 1
        elif name == "p":
            self._pieces.append(" " if self._cell_depth else "\n")
        elif name == "tc":
            self._cell_depth -= 1
            self._replace_last(" ", _CELL_BREAK)
        elif name == "tr":
            self._replace_last(_CELL_BREAK, "\n")

    def _replace_last(self, old: str, new: str) -> None:
        if self._pieces[-1:] == [old]:
            self._pieces.pop()
        self._pieces.append(new)

    def _characters(self, text: str) -> None:
        if self._in_text:
            self._pieces.append(text)


class _ShownReader(_PartReader):
    """Leaves out hidden runs, sets raised ones apart, and writes what form fields show."""

    def __init__(self, styles: dict[str, dict[str, str]]) -> None:
        super().__init__()
        self._styles = styles  # by id; filled by reading the styles part
        self._paragraph: Mapping[str, str] = {}
        self._format: dict[str, str] = {}  # of the run or style being read
        self._field: dict[str, str] = {}
        self._entries: list[str] = []

    @property
    def _hidden(self) -> bool:
        return self._format.get("vanish", "0") not in _OFF

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if self._unseen_depth or not (self._hidden and name in _CHARACTERS):
            super()._start(tag, attributes)
        if self._unseen_depth:
            return
        given = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        value = given.get("val", "1")
        if name == "style":
            self._format = self._styles.setdefault(given.get("styleId", ""), {})
        elif name in ("p", "pStyle"):
            self._paragraph = self._styles.get(value, {}) if name == "pStyle" else {}
        elif name == "r":
            self._format = dict(self._paragraph)
        elif name in ("rStyle", "basedOn"):
            self._format.update(self._styles.get(value, {}))
        elif name in ("vanish", "vertAlign", "position"):
            self._format[name] = value
        elif name == "ffData":
            self._field, self._entries = {}, []
        elif name in ("result", "default", "checked"):
            self._field[name] = value
        elif name == "listEntry":
            self._entries.append(value)
        elif name == "sym":
            ticked = _BOXES.get((given.get("font", ""), given.get("char", "")[-2:].upper()))
            self._show("" if ticked is None else box(ticked))

    def _end(self, tag: str) -> None:
        name, default = tag.rpartition(":")[2], self._field.get("default", "0")
        if name == "checkBox":
            self._show(box(self._field.get("checked", default) not in _OFF))
        elif name == "ddList":
            entries = {str(number): entry for number, entry in enumerate(self._entries)}
            self._show(entries.get(self._field.get("result", default), ""))
        elif name in ("r", "style"):
            self._format = {}
        super()._end(tag)

    def _characters(self, text: str) -> None:
        if self._in_text:
            edge = _ALIGNED.get(self._format.get("vertAlign", ""))
            lift = self._format.get("position", "")  # in half points
            edge = RAISED if lift.isdecimal() and float(lift) >= 6 else edge
            self._show(f"{edge}{text}{END}" if edge else text)

    def _show(self, text: str) -> None:
        if text and not self._hidden and not self._unseen_depth:
            self._pieces.append(text)
