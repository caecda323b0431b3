"""A gate's verdict, with the result of each rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from extraction_bench.errors import InputError

Aspect = Literal["value", "grounding", "score", "check"]


class NoVerdictError(InputError):
    """The runs can be neither accepted nor refused: one is incomplete, or not comparable."""


class CellFinding(NamedTuple):
    """A leaf, an arithmetic check or a document's own score that is wrong or has changed.

    The three texts are for people. An empty one means no value.
    """

    document: str
    field: str  # the task's field that holds it; "" for a check or a score
    path: str  # "total" or "lines[2].amount"; a check's rule; a score's metric
    aspect: Aspect
    expected: str
    baseline: str | None  # None where there is no baseline
    candidate: str
    critical: bool = False
    name: str = ""  # for people, if the path has an index: "lines, item 3 (Bolts): amount"


class RuleResult(NamedTuple):
    """One rule, applied to one subject."""

    rule: str  # a policy's key, or the name of a default rule
    subject: str  # a metric, field or category; "" for the whole run
    passed: bool
    reason: str  # a sentence with the figures
    cells: Sequence[CellFinding] = ()  # only if it did not pass

    @property
    def title(self) -> str:
        return f"{self.rule}: {self.subject}" if self.subject else self.rule

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "cells": [cell._asdict() for cell in self.cells]}


class MetricScores(NamedTuple):
    """One metric over the gated documents. None where it applies to none, or there is no run."""

    baseline: float | None
    candidate: float | None


class PairedDifference(NamedTuple):
    """The candidate's headline minus the baseline's. It informs, and is no rule."""

    metric: str
    difference: float
    interval: tuple[float, float]
    won: int  # documents on which the candidate scores higher
    lost: int
    verdict: str  # "better", "worse" or "open"
    p_value: float


class FullScore(NamedTuple):
    """A candidate's headline over its own split, where only a baseline's part of it was gated."""

    split: str
    documents: int
    metric: str
    score: float | None


@dataclass(frozen=True)
class Verdict:
    task: str
    split: str
    documents: int
    split_documents: int  # more than `documents` if only a selection was gated
    baseline: str | None  # None for `check`
    candidate: str
    metrics: Mapping[str, MetricScores]
    rules: Sequence[RuleResult]
    regressed: Sequence[CellFinding] = ()
    fixed: Sequence[CellFinding] = ()
    notes: Sequence[str] = ()
    full: FullScore | None = None
    paired: PairedDifference | None = None  # None for `check`

    @property
    def refusals(self) -> list[RuleResult]:
        return [result for result in self.rules if not result.passed]

    @property
    def accepted(self) -> bool:
        return not self.refusals

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": "accepted" if self.accepted else "refused",
            "task": self.task,
            "split": self.split,
            "documents": self.documents,
            "split_documents": self.split_documents,
            "baseline": self.baseline,
            "candidate": self.candidate,
            "reasons": [result.reason for result in self.refusals],
            "metrics": {metric: scores._asdict() for metric, scores in self.metrics.items()},
            "paired": self.paired and self.paired._asdict(),
            "rules": [result.to_json() for result in self.rules],
            "regressed": [finding._asdict() for finding in self.regressed],
            "fixed": [finding._asdict() for finding in self.fixed],
            "notes": list(self.notes),
            "full": self.full and self.full._asdict(),
        }
