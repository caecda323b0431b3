"""A PDF page as a viewer shows it: entries beside their captions, marks apart, nothing unseen.

pdfium's text layer leaves out annotations, which is where forms keep their entries. Flattening
draws them, but after all the printed text, so each is moved to its place here.
"""

from __future__ import annotations

import contextlib
import ctypes
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pypdfium2 import raw as pdfium

from extraction_bench.formats.marks import END, RAISED, box, set_apart

_WORD = re.compile(r"\S{2,}")
_DIGIT = re.compile(r"\d")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_WRITTEN_ON = (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_STAMP)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_TICKED_KINDS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


class _Character(NamedTuple):
    place: int  # in the page's text
    text: str
    x: float
    y: float  # of its baseline, from the foot of the page


class _FormEntry(NamedTuple):
    area: Any  # left, bottom, right and top
    value: str
    drawn: bool = True  # whether its picture, such as $1,250.00 for 1250, is text worth reading


class _Layer:
    def __init__(self, layer: Any) -> None:
        self._layer = layer.raw
        # pdfium counts in UTF-16, so a character of two units is padded to keep places aligned.
        self.text = _ASTRAL.sub(lambda found: found[0] + "\0", layer.get_text_range())
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def _index(self, place: int) -> int:
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._layer, place))

    def characters(self, start: int = 0, end: int | None = None) -> Iterator[_Character]:
        for place, text in enumerate(self.text[start:end], start):
            if not text.isspace():
                pdfium.FPDFText_GetCharOrigin(self._layer, self._index(place), self._x, self._y)
                yield _Character(place, text, self._x.value, self._y.value)

    def height(self, character: _Character) -> float:
        """0 for slanted or turned text, whose baseline says nothing."""
        index, area = self._index(character.place), pdfium.FS_RECTF()
        pdfium.FPDFText_GetLooseCharBox(self._layer, index, area)
        upright = abs(pdfium.FPDFText_GetCharAngle(self._layer, index)) < 0.01
        return float(area.top - area.bottom) if upright else 0.0


def shown_text(document: Any, number: int) -> str:
    """`document` has had `init_forms`. The page is changed, in memory only."""
    page = document[number]
    _remove_unseen(page)
    with contextlib.closing(page), contextlib.closing(page.get_textpage()) as opened:
        layer = _Layer(opened)
        insertions = list(_raised_marks(layer))
        entries = list(_entries(page, document.formenv))
        printed = list(layer.characters()) if entries else []
        if entries:
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    if entries:
        page = document[number]
        with contextlib.closing(page), contextlib.closing(page.get_textpage()) as opened:
            flat, old = _Layer(opened), {character[1:] for character in printed}
            drawn = [one for one in flat.characters() if one[1:] not in old]
        for entry in sorted(entries, key=lambda one: (-round(one.area.top / 6), one.area.left)):
            if value := _shown_value(entry, flat.text, drawn):
                place, form = _place(entry.area, layer.text, printed)
                insertions.append((place, form.format(value)))
    return set_apart(_inserted(layer.text, insertions))


def _remove_unseen(page: Any) -> None:
    """Invisible or white text on bare paper. Over a picture it may be OCR, or white on black."""
    count = pdfium.FPDFPage_CountObjects(page)
    objects = [pdfium.FPDFPage_GetObject(page, index) for index in range(count)]
    texts: list[Any] = []
    drawings: list[Any] = []
    for one in objects:
        is_text = pdfium.FPDFPageObj_GetType(one) == pdfium.FPDF_PAGEOBJ_TEXT
        (texts if is_text else drawings).append(one)
    unseen = list(filter(_is_inkless, texts))
    if 0 < len(unseen) < len(texts):
        areas = list(map(_bounds, drawings))
        for one in unseen:
            left, bottom, right, top = _bounds(one)
            over = any(a < right and left < c and b < top and bottom < d for a, b, c, d in areas)
            if not over and pdfium.FPDFPage_RemoveObject(page, one):
                pdfium.FPDFPageObj_Destroy(one)


def _is_inkless(text: Any) -> bool:
    mode = pdfium.FPDFTextObj_GetTextRenderMode(text)
    red, green, blue, alpha = colour = [ctypes.c_uint() for _ in range(4)]
    if mode == pdfium.FPDF_TEXTRENDERMODE_FILL and pdfium.FPDFPageObj_GetFillColor(text, *colour):
        return not alpha.value or red.value == green.value == blue.value == 255
    return bool(mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)


def _bounds(drawn: Any) -> list[float]:
    sides = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(drawn, *sides)
    return [side.value for side in sides]


def _inserted(text: str, insertions: Sequence[tuple[int, str]]) -> str:
    result, start = "", 0
    for place, new in sorted(insertions, key=lambda insertion: insertion[0]):
        result, start = result + text[start:place], place
        new = new if result[-1:].strip() else new.lstrip(" ")
        result += new if text[place : place + 1].strip() else new.rstrip(" ")
    return result + text[start:]


def _raised_marks(layer: _Layer) -> Iterator[tuple[int, str]]:
    for word in _WORD.finditer(layer.text):
        if _DIGIT.search(word[0]):
            base, *rest = layer.characters(*word.span())
            lifted = [one for one in rest if one.y > base.y + 1 and one.x > base.x]
            height = layer.height(base) if lifted else 0
            for one in lifted:
                if one.y - base.y > 0.15 * height > 0 and layer.height(one) < 1.01 * height:
                    yield from ((one.place, RAISED), (one.place + 1, END))


def _entries(page: Any, form: Any) -> Iterator[_FormEntry]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        note, area = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_RECTF()
        kind = pdfium.FPDFAnnot_GetSubtype(note)
        if kind in _WRITTEN_ON and not pdfium.FPDFAnnot_GetFlags(note) & _UNSEEN:
            pdfium.FPDFAnnot_GetRect(note, area)
            area.bottom, area.top = sorted((area.bottom, area.top))
            area.left, area.right = sorted((area.left, area.right))
            field = pdfium.FPDFAnnot_GetFormFieldType(form, note) if form else None
            if field in _TICKED_KINDS:
                yield _FormEntry(
                    area, box(bool(pdfium.FPDFAnnot_IsChecked(form, note))), drawn=False
                )
            elif field == pdfium.FPDF_FORMFIELD_LISTBOX:  # its picture has every option
                chosen = [
                    _string(pdfium.FPDFAnnot_GetOptionLabel, form, note, option)
                    for option in range(pdfium.FPDFAnnot_GetOptionCount(form, note))
                    if pdfium.FPDFAnnot_IsOptionSelected(form, note, option)
                ]
                yield _FormEntry(area, ", ".join(chosen), drawn=False)
            elif kind == pdfium.FPDF_ANNOT_FREETEXT:
                yield _FormEntry(area, _string(pdfium.FPDFAnnot_GetStringValue, note, b"Contents"))
            elif field in (pdfium.FPDF_FORMFIELD_TEXTFIELD, pdfium.FPDF_FORMFIELD_COMBOBOX):
                yield _FormEntry(area, _string(pdfium.FPDFAnnot_GetFormFieldValue, form, note))
            elif field != pdfium.FPDF_FORMFIELD_PUSHBUTTON:
                yield _FormEntry(area, "")
        pdfium.FPDFPage_CloseAnnot(note)


def _string(read: Callable[..., int], *arguments: Any) -> str:
    size = read(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    read(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _shown_value(entry: _FormEntry, text: str, drawn: Sequence[_Character]) -> str:
    area = entry.area
    inside = [
        one for one in drawn if area.left <= one.x < area.right and area.bottom <= one.y < area.top
    ]
    # The stored value is whole where its picture is clipped, or spread over a row of boxes.
    if not entry.drawn or "".join(one.text for one in inside) in "".join(entry.value.split()):
        return entry.value.strip()
    text += " "
    return "".join(one.text + " " * text[one.place + 1].isspace() for one in inside).strip()


def _place(area: Any, text: str, printed: Sequence[_Character]) -> tuple[int, str]:
    """Where an entry goes in the text, and the space around it: in its line, else on a new one."""
    beside = [one for one in printed if area.bottom - 2 <= one.y < area.top - 2]
    top = max((one.y for one in beside), default=0.0)
    before = [one for one in beside if one.x < area.left and one.y > top - 3]
    if before:
        nearest = max(before, key=lambda one: one.x).place
        if text[nearest] == "_":  # the line that the entry is written on
            return len(text[:nearest].rstrip("_")), " {} "
        return nearest + len(re.split(r"[\s_]", text[nearest:], maxsplit=1)[0]), " {} "
    if beside:
        return min(beside, key=lambda one: (one.y < top - 3, one.x)).place, " {} "
    above = [one for one in printed if one.y >= area.top - 2]
    if not above:
        return 0, "{}\n"
    nearest = min(above, key=lambda one: 4 * (one.y - area.top) + abs(one.x - area.left)).place
    return nearest + len(text[nearest:].partition("\r")[0]), "\n{}"
