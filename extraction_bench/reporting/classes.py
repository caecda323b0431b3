"""Fields whose value is one of a few: which classes a run finds, and which it confuses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from extraction_bench.errors import some_of
from extraction_bench.fields.field import Claim, Field, field_paths, without_indexes
from extraction_bench.reporting.breakdowns import Scored
from extraction_bench.tasks.task import Task
from extraction_bench.text import count, plural, score

NO_VALUE = "(no value)"
_MOST_COLUMNS = 12


class Confusion(NamedTuple):
    counts: Counter[tuple[str, str]]  # by label and answer

    @property
    def classes(self) -> list[str]:
        """Those that occur, the commonest labels first."""
        labelled = self.totals(0)
        seen = {name for pair in self.counts for name in pair} - {NO_VALUE}
        return sorted(seen, key=lambda name: (-labelled[name], name))

    def totals(self, side: int) -> Counter[str]:
        found: Counter[str] = Counter()
        for pair, times in self.counts.items():
            found[pair[side]] += times
        return found

    def by_class(self) -> dict[str, dict[str, Any]]:
        labelled, answered = self.totals(0), self.totals(1)
        return {
            name: {
                "labelled": labelled[name],
                "answered": answered[name],
                "precision": self.counts[name, name] / answered[name] if answered[name] else None,
                "recall": self.counts[name, name] / labelled[name] if labelled[name] else None,
            }
            for name in self.classes
        }

    def to_json(self) -> dict[str, Any]:
        table: dict[str, dict[str, int]] = {}
        for (label, answer), times in sorted(self.counts.items()):
            table.setdefault(label, {})[answer] = times
        return {"by_class": self.by_class(), "confusion": table}

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A row for each label and a column for each answer, the rarest answers added together."""
        by_class = self.by_class()
        shown, rare = list(by_class)[:_MOST_COLUMNS], list(by_class)[_MOST_COLUMNS:]
        columns = {name: [name] for name in (*shown, NO_VALUE)}
        if rare:
            columns[f"({plural(len(rare), 'other')})"] = rare
        lines = [
            [
                name,
                *(score(by_class.get(name, {}).get(metric)) for metric in ("precision", "recall")),
                *(count(sum(self.counts[name, a] for a in them)) for them in columns.values()),
            ]
            for name in (*by_class, NO_VALUE)
        ]
        return ["Label", "Precision", "Recall", *columns], lines


def confusions(task: Task, scored: Scored) -> dict[str, Confusion]:
    found = {
        path: Confusion(Counter())
        for path, leaf in field_paths(task.fields)
        if leaf.categorical and leaf.scored
    }
    for name, field in task.fields.items():
        if any(path in found for path, _ in field_paths({name: field})):
            for document, tally in scored:
                label = task.labels[document.id].get(name, ())
                if name in found and not (label or tally.cells[name].answer):
                    found[name].counts[NO_VALUE, NO_VALUE] += 1
                for path, leaf, expected, answered, same in field.pair(
                    label, tally.cells[name].answer
                ):
                    if leaf.categorical:
                        pairs = _pairs(leaf, expected, answered, same)
                        found[path if path in found else without_indexes(path)].counts.update(pairs)
    return found


def _pairs(
    leaf: Field, expected: Claim | None, answered: Claim | None, same: bool
) -> list[tuple[str, str]]:
    label, answer = (leaf.show_value(c.value) if c else NO_VALUE for c in (expected, answered))
    if leaf.many and expected and answered and not same:  # in a list, neither stands for the other
        return [(label, NO_VALUE), (NO_VALUE, answer)]
    return [(label, answer)]


def never_right(label: str, found: Mapping[str, Confusion]) -> Iterator[str]:
    missed = [
        f"{path} = {name} ({plural(figures['labelled'], 'label')})"
        for path, confusion in found.items()
        for name, figures in confusion.by_class().items()
        if figures["recall"] == 0
    ]
    if missed:
        yield f"{label} never gets these right: {some_of(missed, 5)}."
