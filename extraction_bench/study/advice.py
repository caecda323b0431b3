"""Chooses each model's flags from its cells, and lists the cells that tie with the choice."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extraction_bench.extractors.answers import Reading
from extraction_bench.extractors.model.recovery import DEFAULT_POLICY
from extraction_bench.scoring.tally import Ratio
from extraction_bench.stats.choice import shown_worse
from extraction_bench.stats.intervals import Clusters, estimate
from extraction_bench.study.cells import StudyCell
from extraction_bench.study.figures import AnswerScorer, full_cost_usd
from extraction_bench.study.trials import Trial

# Costs within this share count as equal, since the length of answers varies about as much.
SAME_COST = 0.05


class CellOption(NamedTuple):
    """A cell under its best policy, as `run` would apply it."""

    label: str
    cell: StudyCell
    policy: str
    complete_by_policy: Mapping[str, int]
    series: Sequence[Ratio]
    usd_per_1000: float | None
    ok_series: Sequence[Ratio]  # by document, whether the first answer was ok

    @property
    def ok_at_first(self) -> int:
        return sum(bool(ok) for ok, _ in self.ok_series)

    @property
    def complete(self) -> int:
        return self.complete_by_policy[self.policy]

    @property
    def default(self) -> bool:
        return bool(self.cell.first.run.details.get("default"))

    @property
    def default_mechanism(self) -> bool:
        return bool(self.cell.first.run.details.get("default_mechanism"))


@dataclass(frozen=True)
class ChosenCell:
    cell: str
    mechanism: str | None
    reasoning: str | None
    recovery: str
    complete: int
    complete_by_policy: Mapping[str, int]
    ok_at_first: int
    score: float | None
    usd_per_1000: float | None
    # The other cells, each under the first test that it failed.
    less_right: Sequence[str]
    less_complete: Sequence[str]
    dearer: Sequence[str]
    less_clean: Sequence[str]
    tied: Sequence[str]
    tie_broken_by: str | None  # "default", "mechanism" or "order"


def option(
    label: str,
    cell: StudyCell,
    tried: Mapping[str, Sequence[Trial]],
    first_usd_per_1000: float | None,
    scorer: AnswerScorer,
) -> CellOption:
    readings = {policy: _readings(cell, trials) for policy, trials in tried.items()}
    complete = {
        policy: sum(not reading.dropped for reading in found.values())
        for policy, found in readings.items()
    }
    policy = max(complete, key=lambda name: (complete[name], name == DEFAULT_POLICY))
    extra_usd = full_cost_usd(attempt for trial in tried[policy] for attempt in trial.attempts)
    usd_per_1000 = None
    if first_usd_per_1000 is not None and extra_usd is not None:
        usd_per_1000 = round(first_usd_per_1000 + 1000 * extra_usd / len(cell.first.answers), 9)
    ids = [document.id for document in scorer.task.documents]
    series = [scorer.ratio(name, readings[policy].get(name)) for name in ids]
    ok = cell.first.answers.keys() - cell.failures.keys()
    ok_series = [(int(name in ok), 1) for name in ids]
    return CellOption(label, cell, policy, complete, series, usd_per_1000, ok_series)


def _readings(cell: StudyCell, tried: Sequence[Trial]) -> dict[str, Reading]:
    repaired = {name: answer.judgement.repaired for name, answer in cell.first.answers.items()}
    return {**repaired, **{trial.document_id: trial.as_run for trial in tried}}


def choose(options: Sequence[CellOption], scorer: AnswerScorer) -> ChosenCell:
    """Filter in turn by accuracy, complete answers, cost and need for repair."""
    clusters = scorer.task.document_clusters
    right = _not_behind(options, lambda o: o.series, clusters) if scorer.task.labels else options
    most = max(each.complete for each in right)
    complete = [each for each in right if each.complete == most]
    costs = [each.usd_per_1000 for each in complete if each.usd_per_1000 is not None]
    ceiling = min(costs) * (1 + SAME_COST) if len(costs) == len(complete) else float("inf")
    cheap = [each for each in complete if (each.usd_per_1000 or 0.0) <= ceiling]
    clean = _not_behind(cheap, lambda each: each.ok_series, clusters)
    best = max(clean, key=lambda each: (each.default, each.default_mechanism, each.ok_at_first))
    why = "default" if best.default else "mechanism" if best.default_mechanism else "order"
    rounds = [[each.label for each in kept] for kept in (options, right, complete, cheap, clean)]
    less_right, less_complete, dearer, less_clean, tied = (
        [label for label in before if label not in after]
        for before, after in zip(rounds, [*rounds[1:], [best.label]])
    )
    return ChosenCell(
        best.label,
        best.cell.identity.mechanism,
        best.cell.identity.reasoning,
        best.policy,
        best.complete,
        best.complete_by_policy,
        best.ok_at_first,
        scorer.score(best.series),
        best.usd_per_1000,
        less_right,
        less_complete,
        dearer,
        less_clean,
        tied,
        why if tied else None,
    )


def _not_behind(
    options: Sequence[CellOption],
    series: Callable[[CellOption], Sequence[Ratio]],
    clusters: Clusters,
) -> list[CellOption]:
    """Those that the best one is not shown to beat, paired by document."""
    worse = shown_worse({each.label: estimate(series(each), clusters=clusters) for each in options})
    return [each for each in options if each.label not in worse]
