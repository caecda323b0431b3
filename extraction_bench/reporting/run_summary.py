"""The figures of one run, or of all complete repeats of one configuration."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import fsum
from operator import add
from typing import Any

from extraction_bench.gates.differences import right_by_field
from extraction_bench.gates.floors import floor_results
from extraction_bench.gates.policy import Policy
from extraction_bench.gates.scopes import critical_paths, scored_fields
from extraction_bench.providers.exchange import Usage
from extraction_bench.reporting import breakdowns
from extraction_bench.reporting.breakdowns import CheckCounts, FieldResult, Scored, Slice
from extraction_bench.reporting.classes import Confusion, confusions
from extraction_bench.reporting.decision import Candidate
from extraction_bench.runs.identity import PREDICTIONS
from extraction_bench.scoring.operations import Operations
from extraction_bench.scoring.scoreboard import UNFINISHED, Scoreboard, ScoredRun
from extraction_bench.stats.intervals import Interval, Series, Statistic, estimate, interval


@dataclass(frozen=True, eq=False)
class RunSummary:
    """Scores are None, and breakdowns empty, where they do not apply. Counts add over repeats."""

    board: Scoreboard = dataclasses.field(repr=False)
    repeats: Sequence[ScoredRun] = dataclasses.field(repr=False)
    label: str  # for a reader: the model's name, or the run's where that is not enough

    @cached_property
    def run(self) -> ScoredRun:
        """All repeats as one run, under the name of the first."""
        if len(self.repeats) == 1:
            return self.repeats[0]
        return replace(
            self.repeats[0],
            tallies=[tally for run in self.repeats for tally in run.tallies],
            states=[state for run in self.repeats for state in run.states],
            operations=_added([run.operations for run in self.repeats]),
        )

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def operations(self) -> Operations:
        return self.run.operations

    @property
    def ranked(self) -> bool:
        return self.run.complete and not self.run.control and not self.run.earlier

    @property
    def imported(self) -> bool:
        return self.run.identity.kind == PREDICTIONS

    @property
    def simulated(self) -> bool:
        return self.run.simulated

    @property
    def dropped(self) -> Mapping[str, Any] | None:
        """`after` how many documents a race dropped it and `why`, until it is finished."""
        return None if self.run.complete else self.run.details.get("dropped")

    @property
    def marks(self) -> list[str]:
        """What a reader must know beside the label."""
        run, state = self.run, "dropped" if self.dropped else "incomplete"
        applies = {
            "simulated": self.simulated,
            "imported": self.imported,
            "batch": self.operations.mostly_batched,
            "baseline": run.baseline,
            "control": run.control,
            "earlier": run.earlier,
            f"{state}: {run.done:,} of {len(run.states):,}": not run.complete,
            f"{len(self.repeats)} repeats": len(self.repeats) > 1,
        }
        return [mark for mark in applies if applies[mark]]

    @cached_property
    def metrics(self) -> Mapping[str, float | None]:
        return {metric: self.run.score(metric) for metric in self.board.scorer.metrics}

    @property
    def score(self) -> float | None:
        return self.metrics[self.board.scorer.headline]

    @cached_property
    def series(self) -> Sequence[Series]:
        """Of the headline, one for each repeat."""
        return [run.series(self.board.scorer.headline) for run in self.repeats]

    @cached_property
    def estimate(self) -> Statistic:
        return estimate(*self.series, clusters=self.board.task.document_clusters)

    @cached_property
    def interval(self) -> Interval | None:
        """The one that people are shown. The bootstrap's is `Results.ci`."""
        return None if self.score is None or self.dropped else interval(self.estimate)

    @cached_property
    def p50_s(self) -> float | None:
        return self.operations.latency_s(0.5)

    @cached_property
    def p95_s(self) -> float | None:
        return self.operations.latency_s(0.95)

    @property
    def failure_rate(self) -> float:
        """The share of documents that were asked and have no usable answer."""
        statuses = self.run.statuses
        asked = self.run.done + statuses["failed"]
        return (statuses["unusable"] + statuses["failed"]) / asked if asked else 0.0

    def candidate(self, policy: Policy | None) -> Candidate:
        board, exact = self.board, "exact_documents"
        critical = critical_paths(scored_fields(board), policy.critical if policy else ())
        by_repeat = [right_by_field(board, run, critical) for run in self.repeats]
        refusals = [
            rule.reason
            for run in (self.repeats if policy else ())
            for rule in floor_results(board, run, policy or Policy(), critical_rule=True)
            if not rule.passed
        ]
        return Candidate(
            name=self.label,
            repeats=self.series,
            usd_per_1000=self.operations.usd_per_1000,
            p95_s=self.p95_s,
            failure_rate=self.failure_rate,
            batched=self.operations.mostly_batched,
            exact=[run.series(exact) for run in self.repeats if exact in board.scorer.metrics],
            critical={path: [each[path] for each in by_repeat] for path in by_repeat[0]},
            refusal=refusals[0] if refusals else "",
        )

    @cached_property
    def fields(self) -> Mapping[str, FieldResult]:
        task = self.board.task
        if self.score is None or self.dropped or not self.board.scorer.by_cells:
            return {}
        scored = self._scored()
        return {
            name: breakdowns.field_result(task, f, scored)
            for name, f in task.fields.items()
            if f.scored
        }

    @cached_property
    def paths(self) -> Mapping[str, FieldResult]:
        """Each field, followed by its leaves."""
        return {
            path: found
            for name, field in self.fields.items()
            for path, found in {name: field, **field.leaves}.items()
        }

    @cached_property
    def confusions(self) -> Mapping[str, Confusion]:
        return confusions(self.board.task, self._scored()) if self.fields else {}

    @cached_property
    def slices(self) -> Sequence[Slice]:
        if self.score is None or self.dropped:
            return []
        return breakdowns.slices(self._scored(), self.board.scorer.headline, len(self.repeats))

    @cached_property
    def checks(self) -> Mapping[str, CheckCounts]:
        return breakdowns.check_counts(self.run.tallies)

    @cached_property
    def repeated_quotes(self) -> int | None:
        return breakdowns.repeated_quotes(self.run.tallies) if self.board.task.evidence else None

    @property
    def unanswered(self) -> list[str]:
        """The ids of documents that are finished without a usable answer."""
        return self._ids(("unusable",))

    @property
    def unfinished(self) -> list[str]:
        return self._ids(UNFINISHED)

    def _ids(self, statuses: Sequence[str]) -> list[str]:
        if not any(self.run.statuses[status] for status in statuses):
            return []
        by_document = zip(self.board.task.documents, *(run.states for run in self.repeats))
        return [
            document.id
            for document, *states in by_document
            if any(state.status in statuses for state in states)
        ]

    def _scored(self) -> Scored:
        return list(zip([*self.board.task.documents] * len(self.repeats), self.run.tallies))


def _added(repeats: Sequence[Operations]) -> Operations:
    costs = [part.cost_usd for part in repeats if part.cost_usd is not None]
    rates = [part.usd_per_1000 for part in repeats if part.usd_per_1000 is not None]
    special = {
        "cost_usd": fsum(costs) if len(costs) == len(repeats) else None,
        "usd_per_1000": fsum(rates) / len(rates) if rates else None,
        "usage": Usage.total(part.usage for part in repeats),
        "served_by": {name for part in repeats for name in part.served_by},
    }
    summed = {
        field.name: reduce(add, (getattr(part, field.name) for part in repeats))
        for field in dataclasses.fields(Operations)
        if field.name not in special
    }
    return Operations(**{**summed, **special})
