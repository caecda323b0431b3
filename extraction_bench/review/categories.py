"""Sorts a shared error by what a program can see. A category is a pointer, never a verdict."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.fields.field import Claim, Claims, Field, Pair
from extraction_bench.review.mismatches import differences, places
from extraction_bench.review.name_variants import are_variants

NAME_VARIANT = "name-variant"
NOT_REQUESTED = "field-not-requested"
NOT_IN_DOCUMENT = "label-not-in-document"
LABEL_MISSING = "label-missing"
NEEDS_REVIEW = "needs-review"

# What each category says, in the order in which the rules are tried.
CATEGORIES = {
    NOT_REQUESTED: "The label has a value for a field that was not asked of this document.",
    NAME_VARIANT: "The label and the answer look like two spellings of the same name.",
    LABEL_MISSING: "The label is empty, and the document states the models' value.",
    NOT_IN_DOCUMENT: "The label's value was not found in the document's text.",
    NEEDS_REVIEW: "No rule applies: read the document.",
}
_LONGEST_LIST = 50  # of differing leaves, beyond which a cell is no matter of spelling


def category(field: Field, label: Claims, answer: Claims, requested: bool, text: str) -> str:
    """`text` is the document's, or "" if it has none."""
    if not requested:
        return NOT_REQUESTED
    pairs = differences(field, label, answer)
    if _only_names_differ(pairs):
        return NAME_VARIANT
    if not text:
        return NEEDS_REVIEW
    if not label and all(_stated(pair.field, pair.answered, text) for pair in pairs):
        return LABEL_MISSING
    disputed = [pair for pair in pairs if pair.expected]
    if disputed and all(_label_absent(pair, text) for pair in disputed):
        return NOT_IN_DOCUMENT
    return NEEDS_REVIEW


def _only_names_differ(pairs: Sequence[Pair]) -> bool:
    """Whether each differing name has its own variant on the other side, and nothing is left."""
    labelled = [(pair.field, pair.expected.value) for pair in pairs if pair.expected]
    answered = [(pair.field, pair.answered.value) for pair in pairs if pair.answered]
    if not 0 < len(labelled) == len(answered) <= _LONGEST_LIST:
        return False
    for leaf, name in labelled:
        fits = (it for it in answered if it[0] is leaf and are_variants(leaf, name, it[1]))
        if (variant := next(fits, None)) is None:
            return False
        answered.remove(variant)
    return True


def _stated(leaf: Field, claim: Claim | None, text: str) -> bool:
    if claim is None or not leaf.searchable:
        return False
    return next(places(leaf, claim.value, text), None) is not None


def _label_absent(pair: Pair, text: str) -> bool:
    if _stated(pair.field, pair.expected, text):
        return False
    # Documents may never print an enum's values, unless this one prints the models'.
    return not pair.field.judgement or _stated(pair.field, pair.answered, text)
