"""Plain text for what a reader tells apart by eye: raised footnote marks, and ticked boxes."""

from __future__ import annotations

import re

# Unicode noncharacters, which readers put around a run of text until `set_apart` removes them.
RAISED, LOWERED, END = "\ufdd0", "\ufdd1", "\ufdd2"

_RUN = re.compile(f"([{RAISED}{LOWERED}])([^{RAISED}{LOWERED}{END}]*){END}")
_ADJOINING = re.compile(f"(?:{RAISED}[^{RAISED}{LOWERED}{END}]*{END}){{2,}}")
_NOTE_MARK = re.compile(r"[-+−]?\d|(?:[a-df-np-z]|[ivx]+)\b", re.IGNORECASE)  # not 1st, 2e or No
_UNIT = re.compile(r"(?<![^\W\d])(?:[kdcm]?m|ft|in|yd)\Z")
_PRICE = re.compile(r"[$€£] ?\d+(?:[,.]\d{3})*[.,]\Z")
_BETWEEN_DIGITS = re.compile(rf"(?<=\d){END}+(?=\d)")
_MARKERS = re.compile(f"[{RAISED}{LOWERED}{END}]")


def box(ticked: bool) -> str:
    return "[x]" if ticked else "[ ]"


def set_apart(text: str) -> str:
    """$1,250 with a raised 1 becomes $1,250^1. Ordinals, m2, CO2 and raised cents stay joined."""
    if END not in text:
        return text
    text = _ADJOINING.sub(lambda runs: runs[0].replace(END + RAISED, ""), text)

    def written(run: re.Match[str]) -> str:
        before, mark = _MARKERS.sub("", text[max(0, run.start() - 24) : run.start()]), run[2]
        if not _NOTE_MARK.match(mark):
            return mark + END
        if run[1] == LOWERED:
            return "_" * (before[-1:].isdigit() and mark[0].isdigit()) + mark + END
        unit = mark in ("2", "3") and _UNIT.search(before)
        cents = len(mark.strip()) == 2 and _PRICE.search(before)
        if unit or cents:
            return mark
        joined_after = text[run.end() : run.end() + 1].isalnum()
        marks = re.sub(r",(?=\d)", ",^", mark)  # 1,2 would read as a number
        return "^" * bool(before[-1:].strip()) + marks + " " * joined_after

    return _MARKERS.sub("", _BETWEEN_DIGITS.sub(" ", _RUN.sub(written, text)))
