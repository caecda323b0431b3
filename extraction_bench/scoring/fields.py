"""The scorer for tasks of typed fields: leaves against labels, quotes against the document."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from extraction_bench.extractors.answers import cite_cells
from extraction_bench.fields.checks import amounts
from extraction_bench.fields.evidence import Citation, Grounding, cited_pairs
from extraction_bench.fields.field import Claims, Field
from extraction_bench.scoring.tally import Cell, Counts, Ratio, Tally, add_counts
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

VALUE_METRICS = ("f1", "precision", "recall", "exact_documents")
QUOTE_METRICS = ("citation_rate", "grounding_rate")
_BLANK = Cell((), Counts())


@dataclass(frozen=True)
class FieldScorer:
    evidence: bool = False

    by_cells = True

    @property
    def name(self) -> str:
        return "fields-1+evidence" if self.evidence else "fields-1"

    @property
    def headline(self) -> str:
        return self.metrics[0]

    @property
    def metrics(self) -> Sequence[str]:
        if self.evidence:
            return ("grounded_recall", *VALUE_METRICS, *QUOTE_METRICS)
        return VALUE_METRICS

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        if document.requested is not None:
            answer = {name: answer[name] for name in answer if name in document.requested}
        citations = cite_cells(task.fields, answer, document) if self.evidence else {}
        return self.count(task, document.id, answer, citations)

    def count(
        self,
        task: Task,
        document_id: str,
        answer: Cells,
        citations: Mapping[str, Sequence[Citation]],
    ) -> Tally:
        """The part of scoring that needs no document, so that a snapshot can repeat it."""
        label = task.labels.get(document_id, {})
        also_right = task.alternatives.get(document_id, {})
        cells = {}
        for name, field in task.fields.items():
            claims, quotes = answer.get(name, ()), citations.get(name, ())
            cell = _score_cell(field, label.get(name, ()), claims, quotes)
            if name in also_right:
                cell = min(cell, _score_cell(field, also_right[name], claims, quotes), key=_errors)
            cells[name] = cell
        total = add_counts(cell.counts for cell in cells.values())
        ratios = _shared_ratios(total, self.metrics if task.labels else self._unlabelled_metrics)
        lookup = partial(amounts, task.fields, {name: cells[name].answer for name in cells})
        return Tally(ratios, cells, tuple(check.evaluate(lookup) for check in task.checks))

    @property
    def _unlabelled_metrics(self) -> tuple[str, ...]:
        return QUOTE_METRICS if self.evidence else ()


def count_ratios(counts: Counts) -> dict[str, Ratio]:
    """Every metric of some counts: one document's, one field's or a whole run's."""
    return {
        "f1": (2 * counts.right, counts.answered + counts.expected),
        "precision": (counts.right, counts.answered),
        "recall": (counts.right, counts.expected),
        "exact_documents": (int(counts.exact), 1),
        "grounded_recall": (counts.traced, counts.expected),
        "citation_rate": (counts.cited, counts.answered - counts.exempt),
        "grounding_rate": (counts.grounded, counts.answered - counts.exempt),
    }


# Most documents have one of a few tallies; sharing them keeps a large report small.
@lru_cache(maxsize=4096)
def _shared_ratios(counts: Counts, metrics: tuple[str, ...]) -> Mapping[str, Ratio]:
    ratios = count_ratios(counts)
    return {metric: ratios[metric] for metric in metrics}


_shared_counts = lru_cache(maxsize=4096)(Counts)


def _errors(cell: Cell) -> int:
    return cell.counts.errors


def _score_cell(field: Field, label: Claims, claims: Claims, quotes: Sequence[Citation]) -> Cell:
    if not label and not claims:
        return _BLANK
    right = answered = expected = traced = 0
    for pair in cited_pairs(field, label, claims, quotes):
        answered += pair.answered is not None
        expected += pair.expected is not None
        if pair.same and pair.answered:
            right += 1
            traced += bool(pair.answered.status and pair.answered.status.passes)
    statuses = [quote.status for quote in quotes]
    exempt = statuses.count(Grounding.NOT_REQUIRED)
    cited = len(statuses) - statuses.count(Grounding.UNCITED) - exempt
    counts = _shared_counts(
        right, answered, expected, cited, statuses.count(Grounding.GROUNDED), traced, exempt
    )
    return Cell(claims, counts, quotes)
