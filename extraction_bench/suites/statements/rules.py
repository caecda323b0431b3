"""Three rule extractors, each more careful than the last about where a figure comes from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from extraction_bench.suites.suite import Rules
from extraction_bench.tasks.document import Document


class _Wording(NamedTuple):
    keyword: str  # anywhere in the text
    start: str  # of a line
    label: str  # all that stands before a line's figures


_WORDINGS = {
    "revenue": _Wording("revenue", "(?:net )?revenue", "(?:net )?revenue|turnover"),
    "cost_of_sales": _Wording("cost of", "cost of", "cost of (?:sales|goods sold)"),
    "gross_profit": _Wording("gross profit", "gross", "gross profit"),
    "operating_expenses": _Wording(
        "operating expenses", "(?:total )?operating exp", "(?:total )?operating expenses"
    ),
    "operating_profit": _Wording(
        "operating (?:income|profit)",
        "operating (?:income|profit)",
        r"operating (?:income|profit|result)(?:[ /]\(loss\))?",
    ),
    "assets": _Wording("total assets", "total.{0,40} assets", "total assets"),
    "liabilities": _Wording("liabilities", "total.{0,40} liabilities", "total liabilities"),
    "equity": _Wording("equity", "total.{0,40} equity", "total (?:stockholders' )?equity"),
}
_SCALES = {"thousands": "thousand|'000", "millions": "million"}
_FIGURE = r"\(?\d(?:[\d,.']| (?=\d{3}))*\)?"
# Two spaces set a column apart, and a note's number has two digits at most.
_COLUMN = r"(?<=  )(?!\d\d?  )" + _FIGURE
# Bounded, so that one very long line cannot hold up a server.
_GAP = ".{0,200}?"
_FLAGS = re.IGNORECASE | re.MULTILINE


def _keyword(document: Document) -> Mapping[str, Any]:
    """The first number after a keyword, without a quote."""
    answer = {}
    for name, wording in _WORDINGS.items():
        match = re.search(rf"{wording.keyword}{_GAP}({_FIGURE})", document.text, _FLAGS)
        answer[name] = match and match[1]
    return answer


def _line_anchored(document: Document) -> Mapping[str, Any]:
    """The first column of the first line that starts like the label, quoted but never scaled."""
    answer = {}
    for name, wording in _WORDINGS.items():
        match = re.search(rf"^{wording.start}{_GAP}({_COLUMN}).*", document.text, _FLAGS)
        answer[name] = match and {"value": match[1], "quote": match[0]}
    return answer


def _exact_labels(document: Document) -> Mapping[str, Any]:
    """The latest year's column of the line with the exact label, in the unit of the heading."""
    text = document.text
    heading = re.search(r"^(\(.{0,80}\)).{0,200}?  (\d{4}) +(\d{4})\b", text, _FLAGS)
    unit = heading[1] if heading else ""
    scale = next((name for name, words in _SCALES.items() if re.search(words, unit)), "units")
    column = 2 if heading and heading[3] > heading[2] else 1
    answer = {}
    for name, wording in _WORDINGS.items():
        label = rf"^(?:{wording.label})(?: \(note \d+\)| +\d\d?)?"
        match = re.search(rf"{label} +({_COLUMN}) +({_COLUMN}).*", text, _FLAGS)
        answer[name] = match and {"value": match[column], "quote": match[0], "scale": scale}
    return answer


BASELINES: Mapping[str, Rules] = {
    "keyword": _keyword,
    "line-anchored": _line_anchored,
    "exact-labels": _exact_labels,
}
