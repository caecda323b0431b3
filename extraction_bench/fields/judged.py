"""Fields with `"match": "judge"`: the pairs that need a verdict, and where verdicts come from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from extraction_bench.fields.field import Claims, Field, field_paths, map_fields
from extraction_bench.fields.types.text import JudgeVerdict, Verdicts, WordingField


class JudgedPair(NamedTuple):
    path: str  # such as "lines[2].item"
    field: WordingField
    label: str
    answer: str

    @property
    def verdict(self) -> JudgeVerdict | None:
        return self.field.verdicts(self.label, self.answer)


def judged_fields(fields: Mapping[str, Field]) -> dict[str, WordingField]:
    return {
        path: leaf
        for path, leaf in field_paths(fields)
        if isinstance(leaf, WordingField) and leaf.match == "judge"
    }


def judged_pairs(field: Field, label: Claims, answer: Claims) -> Iterator[JudgedPair]:
    """The paired leaves of a cell that `loose` does not settle."""
    for pair in field.pair(label, answer):
        leaf, expected, answered = pair.field, pair.expected, pair.answered
        if expected and answered and isinstance(leaf, WordingField) and leaf.needs_judge(pair):
            yield JudgedPair(pair.path, leaf, expected.value, answered.value)


def with_verdicts(
    fields: Mapping[str, Field], source: Callable[[str, WordingField], Verdicts]
) -> dict[str, Field]:
    """`source` gives the verdicts of each judged field, from its path and the field."""
    described = {path: field.description for path, field in field_paths(fields)}

    def change(path: str, leaf: Field) -> Field:
        if not (isinstance(leaf, WordingField) and leaf.match == "judge"):
            return leaf
        # A map's "value" or a tuple's "2" says nothing without the fields around it.
        around = (text for outer, text in described.items() if f"{path}.".startswith(f"{outer}."))
        leaf = replace(leaf, subject=(path, "\n".join(filter(None, around))))
        return replace(leaf, verdicts=source(path, leaf))

    return map_fields(fields, change)
