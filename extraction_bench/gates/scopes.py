"""The parts of a task that a rule can be about: all of it, a field, a category, a leaf."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from math import fsum
from typing import NamedTuple

from extraction_bench.fields.field import Field, field_paths, without_indexes
from extraction_bench.gates.verdict import CellFinding
from extraction_bench.scoring.fields import QUOTE_METRICS, count_ratios
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.scoring.tally import Ratio
from extraction_bench.stats.intervals import Statistic, estimate
from extraction_bench.tasks.task import Task

# Decimal places that are compared. Further ones hold only floating-point error.
_PLACES = 12


class Scope(NamedTuple):
    """One metric over the whole task, one field, or one category's documents."""

    metric: str
    field: str | None = None
    category: str | None = None
    members: Mapping[str, int] | None = None  # a category's document ids, and their positions

    @property
    def subject(self) -> str:
        part = self.field or self.category
        return f"{self.metric} of {part}" if part else self.metric

    def series(self, run: ScoredRun) -> list[Ratio]:
        if self.field is not None:
            return [count_ratios(t.cells[self.field].counts)[self.metric] for t in run.tallies]
        ratios = run.series(self.metric)
        return ratios if self.members is None else [ratios[n] for n in self.members.values()]

    def estimate(self, run: ScoredRun, task: Task) -> Statistic:
        ids = self.members or [document.id for document in task.documents]
        clusters = list(map(task.cluster_of, ids)) if task.clusters else ()
        return estimate(self.series(run), clusters=clusters)

    def score(self, run: ScoredRun) -> Fraction:
        """As `pooled`, but exact."""
        series = self.series(run)
        total = fsum(bottom for _, bottom in series)
        return Fraction(fsum(top for top, _ in series)) / Fraction(total) if total else Fraction(1)

    def within(self, findings: Sequence[CellFinding]) -> list[CellFinding]:
        """The findings that affect this score."""
        aspects = {"grounding"} if self.metric in QUOTE_METRICS else {"value", "score"}
        if self.metric == "grounded_recall":
            aspects.add("grounding")
        return [
            finding
            for finding in findings
            if finding.aspect in aspects
            and self.field in (None, finding.field)
            and (self.members is None or finding.document in self.members)
        ]


def exceeds(amount: Fraction, limit: Fraction) -> bool:
    return round(amount - limit, _PLACES) > 0


def scored_fields(board: Scoreboard) -> Mapping[str, Field]:
    """The fields that are scored leaf by leaf. A suite's own scorer judges whole documents."""
    return board.task.fields if board.scorer.by_cells else {}


def categories(task: Task) -> dict[str, dict[str, int]]:
    """Each slice, such as "format=pdf", with its documents' ids and positions."""
    found: dict[str, dict[str, int]] = {}
    for position, document in enumerate(task.documents):
        for group, value in document.groups.items():
            found.setdefault(f"{group}={value}", {})[document.id] = position
    return dict(sorted(found.items()))


def critical_paths(fields: Mapping[str, Field], also: Collection[str]) -> frozenset[str]:
    """The paths, without indexes, of the critical fields and of all fields inside them."""
    return frozenset(
        without_indexes(inner)
        for path, field in field_paths(fields)
        if field.critical or path in also
        for inner, _ in field_paths({path: field})
    )
