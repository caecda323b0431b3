"""The looser matching rules that are worth trying on a field's mismatches. They cost nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claim, Field

_SMALL_TOLERANCE = "0.01"
_OTHER_ORDER = {"dmy": "mdy", "mdy": "dmy"}


class LooserRule(NamedTuple):
    option: Mapping[str, str]  # for the task file; empty if no option would fix it
    finding: str  # completes "N of M errors ..."
    field: Field  # with the rule
    rereads_labels: bool = False  # with day and month swapped

    def reread(self, claim: Claim) -> Claim:
        day = claim.value
        if not self.rereads_labels or day.day > 12:
            return claim
        return claim._replace(value=day.replace(day=day.month, month=day.day))


def looser_rules(field: Field) -> Iterator[LooserRule]:
    """The least loose first."""
    options = {option.name: getattr(field, option.name) for option in dataclasses.fields(field)}

    def rule(name: str, written: str, finding: str, value: Any = None) -> LooserRule:
        change: dict[str, Any] = {name: value or written}
        changed = dataclasses.replace(field, **change)
        return LooserRule({name: written}, finding, changed)

    if options.get("match") == "exact":
        yield rule("match", "loose", "differ only in case, spacing, punctuation or an article")
    # In an identifier, one character makes another identifier.
    if options.get("match") in ("exact", "loose") and not field.verbatim:
        yield rule("match", "similar", "are within a few characters of the label")
    if options.get("tolerance", 1) < Decimal(_SMALL_TOLERANCE):
        finding = f"are within {_SMALL_TOLERANCE} of the label"
        yield rule("tolerance", _SMALL_TOLERANCE, finding, Decimal(_SMALL_TOLERANCE))
    if "date_order" in options and field.type != "month":
        finding = "have day and month swapped"
        if other := _OTHER_ORDER.get(options["date_order"]):
            yield LooserRule({"date_order": other}, finding, field, True)
        else:
            finding += ", so check the labels or give the order in the field's description"
            yield LooserRule({}, finding, field, True)
