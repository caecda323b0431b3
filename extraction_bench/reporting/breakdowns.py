"""One run's tallies added up by field, by leaf, by slice and by arithmetic check."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from extraction_bench.fields.field import Field, field_paths, without_indexes
from extraction_bench.scoring.fields import count_ratios
from extraction_bench.scoring.tally import Counts, Ratio, Tally, add_counts, pooled
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

Scored = Sequence[tuple[Document, Tally]]  # a document appears once for each repeat


class FieldResult(NamedTuple):
    """Values that were not right are `wrong`, `missed` or `invented`."""

    counts: Counts
    wrong: int  # another value than the label's
    correct_blanks: int = 0  # cells without a label and without an answer
    blanks: int = 0  # cells without a label
    leaves: Mapping[str, FieldResult] = {}  # of an object field, by path such as "lines.amount"

    @property
    def missed(self) -> int:
        return self.counts.expected - self.counts.right - self.wrong

    @property
    def invented(self) -> int:
        return self.counts.answered - self.counts.right - self.wrong

    def score(self, metric: str = "f1") -> float:
        return pooled([count_ratios(self.counts)[metric]])


class Slice(NamedTuple):
    group: str  # such as "format"
    value: str  # such as "pdf"
    documents: int
    score: float


class CheckCounts(NamedTuple):
    held: int
    failed: int
    not_checked: int


def field_result(task: Task, field: Field, scored: Scored) -> FieldResult:
    kinds = Counter(tally.cells[field.name].counts for _, tally in scored)
    total = add_counts(Counts(*(part * times for part in kind)) for kind, times in kinds.items())
    blank = {kind: times for kind, times in kinds.items() if not kind.expected}
    leaves = _leaf_results(task, field, scored) if field.fields else {}
    wrong = sum((min(k.answered, k.expected) - k.right) * times for k, times in kinds.items())
    return FieldResult(
        total,
        sum(leaf.wrong for leaf in leaves.values()) if leaves else wrong,
        sum(times for kind, times in blank.items() if not kind.answered),
        sum(blank.values()),
        leaves,
    )


def _leaf_results(task: Task, field: Field, scored: Scored) -> dict[str, FieldResult]:
    found: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for document, tally in scored:
        cell = tally.cells[field.name]
        if cell.counts.exact:  # no need to pair them again
            leaves = [(path, True, True, True) for path, _, _ in field.leaves(cell.answer)]
        else:
            leaves = [
                (pair.path, pair.same, pair.answered is not None, pair.expected is not None)
                for pair in field.pair(task.labels[document.id][field.name], cell.answer)
            ]
        for path, right, answered, expected in leaves:
            sums = found[without_indexes(path)]
            for place, one in enumerate((right, answered, expected, answered and expected)):
                sums[place] += one
    return {
        path: FieldResult(Counts(right, answered, expected), paired - right)
        for path in _leaf_paths(field)
        for right, answered, expected, paired in [found[path]]
    }


def _leaf_paths(field: Field) -> list[str]:
    return [
        path
        for path, inner in field_paths({field.name: field})
        if inner.scored and not inner.fields
    ]


def slices(scored: Scored, metric: str, repeats: int) -> list[Slice]:
    ratios: dict[tuple[str, str], list[Ratio]] = defaultdict(list)
    for document, tally in scored:
        for place in document.groups.items():
            ratios[place].append(tally.ratios.get(metric, (0, 0)))
    return [
        Slice(*place, len(ratios[place]) // repeats, pooled(ratios[place]))
        for place in sorted(ratios)
    ]


def check_counts(tallies: Iterable[Tally]) -> dict[str, CheckCounts]:
    found = Counter((check.check, check.holds) for tally in tallies for check in tally.checks)
    return {
        text: CheckCounts(found[text, True], found[text, False], found[text, None])
        for text, _ in found
    }


def repeated_quotes(tallies: Iterable[Tally]) -> int:
    """Quotes that stand more than once in their document."""
    return sum(
        citation.occurrences > 1
        for tally in tallies
        for cell in tally.cells.values()
        for citation in cell.citations
    )
