"""The text of a Word document as it reads once every tracked change is accepted."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Mapping
from xml.parsers import expat

from extraction_bench.errors import NoTextError
from extraction_bench.formats.archive import DAMAGE, UnsafeArchiveError, check_parts

_PART = re.compile(r"word/(header|document|footnotes|endnotes|footer)\d*\.xml")
_READING_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
# A Fallback repeats a text box for older readers, and `tabs` defines tab stops.
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "tabs", "rPrChange"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CELL_BREAK = " | "


def docx_text(data: bytes) -> str:
    """Headers, body, notes and footers. A table row is a line with bars between its cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = sorted(
                (_READING_ORDER.index(match[1]), part.filename)
                for part in archive.infolist()
                if (match := _PART.fullmatch(part.filename))
            )
            if not parts:
                raise NoTextError("it is not a Word document")
            check_parts(archive, [archive.getinfo(name) for _, name in parts])
            texts = [_PartReader().read(archive, name) for _, name in parts]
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
        return "".join(self._pieces).strip()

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
