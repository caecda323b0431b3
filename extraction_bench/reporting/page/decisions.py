"""What the page needs to take decisions: those made so far, and how a new value is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from extraction_bench.fields.field import Field, UnreadableError, field_paths
from extraction_bench.reporting.page.markup import Section
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.results import Results
from extraction_bench.review.corrections import COLUMNS, NO_LABEL
from extraction_bench.review.files import corrections_name

CORRECTIONS = "corrections"  # the name of this kind of decision, in the page and the API

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_AMOUNT = rf"{_WHOLE}(?:\.\d\d?)?"
_MONTH = r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d)?"
# A single file cannot ask a field to read a value. It takes these plain spellings, each of which
# holds for a field that reads its example.
_SPELLINGS = {
    "1250.75": _AMOUNT,
    "1250": _WHOLE,
    "1250,75": rf"{_WHOLE},\d\d?",
    "0.125": rf"-?0\.\d{{3,12}}|{_WHOLE}\.\d{{4,12}}",
    "1.125": rf"{_WHOLE}\.\d{{3}}",
    "1,250.75": r"-?[1-9]\d{0,2}(?:,\d{3}){1,4}\.\d\d",
    "$1250.75": rf"[$€£]{_AMOUNT}",
    "1250.75 EUR": rf"{_AMOUNT} (?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|MYR)",
    "12.5%": rf"{_AMOUNT}%",
    "2025-03-31": rf"{_MONTH}-\d\d",
    "2025-03": _MONTH,
    "2025-03-31T14:30": rf"{_MONTH}-\d\d[T ]{_TIME}",
    "14:30": _TIME,
    "true": "true|false|yes|no",
    **{f"2 {unit}s": rf"[1-9]\d{{0,3}} {unit}s?" for unit in ("year", "month", "week", "day")},
}


class Desk(NamedTuple):
    """Where a page's decisions go."""

    command: str = "bench.py report"  # scores a single file's export, given --corrections
    served: bool = False
    sections: Callable[[Texts], Sequence[Section]] = lambda texts: ()  # other values to check


NO_SERVER = Desk()


def corrections_sheet(results: Results) -> dict[str, object]:
    corrections = results.corrections
    return {
        "name": CORRECTIONS,
        "exportName": corrections_name(results.task).removesuffix(".csv") + ".page.csv",
        "columns": COLUMNS,
        "empty": NO_LABEL,
        "decided": corrections.rows if corrections else [],
        "modified": corrections.path.stat().st_mtime * 1000 if corrections else 0,
        "shapes": [(path, _shape(field)) for path, field in field_paths(results.task.fields)],
    }


def _shape(field: Field) -> dict[str, Any]:
    shape: dict[str, Any] = {
        "type": field.type,
        "many": field.many,
        "separator": field.separator or ";",
    }
    if field.fields:
        shape["fields"] = [(name, _shape(inner)) for name, inner in field.fields.items()]
    elif field.values:
        shape.update(choices=field.values, example=f"one of {', '.join(field.values)}")
    elif not _reads(field, "any words") and (read := [e for e in _SPELLINGS if _reads(field, e)]):
        words = map(re.escape, field.absent)
        pattern = "|".join([*(_SPELLINGS[example] for example in read), *words])
        shape.update(pattern=pattern, example=f"in {read[0]}")
    return shape


def _reads(field: Field, text: str) -> bool:
    try:
        return bool(field.read(text))
    except UnreadableError:
        return False
