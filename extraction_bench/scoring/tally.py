"""Per-document tallies. Every metric is a ratio of two sums over documents, so tallies add up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from extraction_bench.fields.field import Claims
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

if TYPE_CHECKING:
    from extraction_bench.fields.checks import CheckResult
    from extraction_bench.fields.evidence import Citation

# One document's (numerator, denominator). The numerator lies between 0 and the denominator.
Ratio = tuple[float, float]


def pooled(ratios: Iterable[Ratio], empty: float = 1.0) -> float:
    """The metric over these documents. With nothing to count it is `empty`: nothing was wrong."""
    top = bottom = 0.0
    for numerator, denominator in ratios:
        top += numerator
        bottom += denominator
    return top / bottom if bottom else empty


class Counts(NamedTuple):
    """Leaves of a cell, or of many cells. A wrong value is answered and expected, not right."""

    right: int = 0
    answered: int = 0
    expected: int = 0
    cited: int = 0  # answered with a quote
    grounded: int = 0  # answered with a quote that holds the value
    traced: int = 0  # right, and grounded or exempt
    exempt: int = 0  # answered in a field that needs no quote

    @property
    def exact(self) -> bool:
        return self.right == self.answered == self.expected

    @property
    def errors(self) -> int:
        """False positives and false negatives together."""
        return self.answered + self.expected - 2 * self.right


def add_counts(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts)))


class Cell(NamedTuple):
    """One field of one document, scored."""

    answer: Claims
    counts: Counts
    citations: Sequence[Citation] = ()  # with evidence, one for each answered leaf


class Tally(NamedTuple):
    ratios: Mapping[str, Ratio]  # by metric; one that does not apply here is left out
    cells: Mapping[str, Cell]  # by field; may be empty unless the scorer is `by_cells`
    checks: Sequence[CheckResult] = ()
    note: str = ""  # why the document lost marks, where cells do not say


class Scorer(Protocol):
    @property
    def name(self) -> str:
        """With a version and any options. Scores under different names are not comparable."""

    @property
    def headline(self) -> str: ...

    @property
    def metrics(self) -> Sequence[str]:
        """Every metric, in the order shown. Higher is better in all of them."""

    @property
    def by_cells(self) -> bool:
        """Whether each field is compared with its label. If not, a document is scored whole."""

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        """Score one document. A field without a usable answer is an empty cell."""
