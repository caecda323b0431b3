"""Everything that a report shows, worked out once and only when it is first asked for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb, inf
from typing import NamedTuple

from extraction_bench.errors import first_few
from extraction_bench.gates.policy import Policy
from extraction_bench.judge.verdicts import judge_notes
from extraction_bench.reporting.classes import never_right
from extraction_bench.reporting.decision import Candidate, Recommendation, Terms
from extraction_bench.reporting.hints import Hints, find_hints
from extraction_bench.reporting.reasons import answer_lines, details, on_discounts
from extraction_bench.reporting.recommendation import recommend
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.review.corrections import Corrections
from extraction_bench.review.shared_errors import Review, review
from extraction_bench.review_plan.planning import Contender, Planner, ReviewPlan, all_pairs
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.stats.bootstrap import Bootstrap, bootstrap
from extraction_bench.stats.choice import DEFAULT_MARGIN
from extraction_bench.stats.intervals import Interval, difference, documents_to_detect
from extraction_bench.stats.paired import Comparison, compare
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural, score, usd

SMALL_GAP = 0.01

_NO_RUNS = "There are no runs yet. Make some with `all --ask-keys`, or one with `run`."
_NO_LABELS = (
    "There are no labels, so accuracy is unknown and no run is recommended. "
    "`label` drafts labels from these answers for you to check."
)


class Difference(NamedTuple):
    """The top run minus another, on the same documents."""

    top: RunSummary
    other: RunSummary
    ci: Interval  # the bootstrap's
    comparison: Comparison  # the gap, the interval that verdicts use, and the verdict
    documents_for_small_gap: int | None  # that would detect a true gap of SMALL_GAP


class TextTable(NamedTuple):
    """In plain text, for any output."""

    about: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]


class Advice(NamedTuple):
    outcome: str  # a Recommendation's, or "no_runs" or "no_labels"
    row: RunSummary | None  # the recommended one
    lines: Sequence[str]  # the answer, in at most four short lines of plain text
    details: Sequence[str] = ()  # the sentences that back it

    @property
    def reason(self) -> str:
        return " ".join([*self.lines, *self.details])


@dataclass(frozen=True, eq=False)
class Results:
    board: Scoreboard = field(repr=False)
    terms: Terms
    corrected: Results | None = None  # the same runs under the user's corrections
    corrections: Corrections | None = field(default=None, repr=False)
    policy: Policy | None = None  # runs that `check` would refuse under it are set aside

    @property
    def task(self) -> Task:
        return self.board.task

    @property
    def metric(self) -> str:
        return self.board.scorer.headline

    @property
    def labelled(self) -> bool:
        return self.task.labelled

    @cached_property
    def rows(self) -> Sequence[RunSummary]:
        """One for each configuration, its complete repeats pooled. Ranked ones first, by score."""
        groups: dict[object, list[ScoredRun]] = defaultdict(list)
        for run in sorted(self.board.runs, key=lambda run: run.identity.repeat):
            alike = replace(run.identity, repeat=1), run.earlier
            groups[alike if run.complete else run.name].append(run)
        labels = _labels([repeats[0] for repeats in groups.values()], self.task)
        rows = [RunSummary(self.board, runs, labels[runs[0].name]) for runs in groups.values()]
        return sorted(rows, key=_sort_key)

    @cached_property
    def runs(self) -> Sequence[RunSummary]:
        """One for each run on disk, each repeat apart, in the same kind of order."""
        alone = [
            row if len(row.repeats) == 1 else RunSummary(self.board, [run], run.name)
            for row in self.rows
            for run in row.repeats
        ]
        return sorted(alone, key=_sort_key)

    @property
    def current(self) -> Sequence[RunSummary]:
        """The rows that tables show: earlier ones only while nothing has taken their place."""
        return [row for row in self.rows if not row.run.earlier or row in self._outdated]

    @cached_property
    def _outdated(self) -> Sequence[RunSummary]:
        """The complete earlier runs, if there is no complete run of the task as it is."""
        scored = [row for row in self.rows if row.run.complete and not row.run.control]
        return scored if self.labelled and all(row.run.earlier for row in scored) else []

    @property
    def ranked(self) -> Sequence[RunSummary]:
        return [row for row in self.rows if row.ranked and self.labelled]

    def row_of(self, run_name: str) -> RunSummary:
        return self._rows_by_run[run_name]

    def run_named(self, name: str) -> RunSummary:
        return next(run for run in self.runs if run.name == name)

    def successor(self, earlier: RunSummary) -> RunSummary | None:
        """The current run of the same model that differs least from an earlier one."""
        identity = earlier.run.identity
        same_model = [r for r in self.rows if r.run.model == identity.model and not r.run.earlier]
        if identity.prompt in self.task.prompts:  # only a run of the same prompt replaces it
            same_model = [r for r in same_model if r.run.identity.prompt == identity.prompt]
        return min(
            same_model, key=lambda r: len(r.run.identity.changes_from(identity)), default=None
        )

    @cached_property
    def revisions(self) -> Mapping[RunSummary, Comparison]:
        """By earlier run, its successor minus it, where both are complete."""
        return {
            row: compare(successor.estimate, row.estimate)
            for row in self.rows
            if row.run.earlier and row.run.complete and row.score is not None
            if (successor := self.successor(row)) and successor.ranked
        }

    def ci(self, result: RunSummary) -> Interval | None:
        """The percentile bootstrap's interval, for one of `rows` or `runs`."""
        return self.bootstrap.scores.get(_key(result))

    @cached_property
    def bootstrap(self) -> Bootstrap:
        scored = {_key(one): one for one in (*self.rows, *self.runs) if one.score is not None}
        top = _key(self.ranked[0]) if self.ranked else None
        return bootstrap({key: one.estimate.units for key, one in scored.items()}, top)

    @cached_property
    def recommendation(self) -> Recommendation:
        """Its candidates are named by their rows' labels."""
        return recommend(self._candidates, self.terms, self.task.document_clusters)

    @property
    def _chosen(self) -> RunSummary | None:
        choice = self.recommendation.choice
        label = choice.standing.run.name if choice else None
        return next((row for row in self.ranked if row.label == label), None)

    @cached_property
    def hints(self) -> Hints:
        if not (self.ranked and self.board.scorer.by_cells):
            return Hints()
        runs = [run for row in self.ranked for run in row.repeats]
        return find_hints(
            replace(self.board, runs=runs),
            lambda board: Results(board, self.terms, policy=self.policy)._chosen,
        )

    def hint_lines(self, examples: bool = True) -> list[str]:
        return list(self.hints.sentences(self.advice.row, examples))

    @property
    def confusion_tables(self) -> list[TextTable]:
        """Of the recommended run, or else the top one."""
        return [
            TextTable(
                f"{path}, as {row.label} answers it: a column for each answer.", *found.table()
            )
            for row in ([self.advice.row] if self.advice.row else self.ranked[:1])
            for path, found in row.confusions.items()
            if found.classes
        ]

    @cached_property
    def _candidates(self) -> Sequence[Candidate]:
        return [row.candidate(self.policy) for row in self._contenders]

    @property
    def _contenders(self) -> Sequence[RunSummary]:
        """Baselines compete only if one scores highest: being free, they would win every tie."""
        ranked = self.ranked
        return [row for row in ranked if not row.run.baseline or ranked[0].run.baseline]

    @cached_property
    def advice(self) -> Advice:
        """What a report opens with."""
        if not self.rows:
            return Advice("no_runs", None, [_NO_RUNS])
        if not self.labelled:
            return Advice("no_labels", None, [_NO_LABELS])
        if self._outdated:
            return Advice("none_qualifies", None, list(self._on_outdated()))
        found = self.recommendation
        chosen = self._chosen
        asides = []
        if chosen:
            asides = [*self._on_discounts(chosen), *self._on_baselines(), *self._on_incomplete()]
            asides[:0] = never_right(chosen.label, chosen.confusions)
            identity = chosen.run.identity
            if identity.short_name(self.task) != identity.model:
                asides.insert(
                    0, f"{chosen.label} is {identity.model} with the prompt {identity.prompt}."
                )
        return Advice(found.outcome, chosen, answer_lines(found), [*details(found), *asides])

    def _on_outdated(self) -> Iterator[str]:
        scores = first_few([f"{row.label} {score(row.score)}" for row in self._outdated])
        yield "Every complete run was made before the task's fields or prompt last changed."
        yield f"Their answers are scored under today's fields and labels: {scores}."
        yield "Next: run them again. Answers to an earlier question are never recommended."

    def _on_discounts(self, chosen: RunSummary) -> Iterator[str]:
        """A sentence on batch and off-peak discounts, since they can change the choice."""
        rows = self._contenders
        full_costs = {
            row.label: row.operations.full_usd_per_1000 or 0.0
            for row in rows
            if row.operations.full_usd_per_1000 != row.operations.usd_per_1000
        }
        if full_costs:
            repriced = [
                candidate._replace(usd_per_1000=row.operations.full_usd_per_1000)
                for row, candidate in zip(rows, self._candidates)
            ]
            choice = recommend(repriced, self.terms, self.task.document_clusters).choice
            yield on_discounts(
                full_costs, chosen.label, choice.standing.run.name if choice else None
            )

    def _on_baselines(self) -> Iterator[str]:
        """A sentence on the best baseline that was left out, where leaving it out could matter."""
        contenders = self._contenders
        gap = next((gap for gap in self.differences if gap.other not in contenders), None)
        close = gap is not None and gap.comparison.verdict == "open"
        if gap and (close or len(contenders) == 1):
            tie = ", which the data cannot separate from the best" if close else ""
            yield (
                f"A baseline competes only when it scores highest: {gap.other.label} scores "
                f"{score(gap.other.score)}{tie}."
            )

    def _on_incomplete(self) -> Iterator[str]:
        unfinished = [row for row in self.current if not row.run.complete]
        if labels := [row.label for row in unfinished if not row.dropped]:
            yield f"Incomplete, and so not considered: {first_few(labels)}."
        if labels := [row.label for row in unfinished if row.dropped]:
            yield f"Dropped by the race: {first_few(labels)}."

    @cached_property
    def differences(self) -> Sequence[Difference]:
        if not self.ranked:
            return []
        top, *others = self.ranked
        pairs = comb(len(self.ranked), 2)
        return [
            Difference(
                top,
                row,
                self.bootstrap.differences[_key(row)],
                compare(top.estimate, row.estimate, pairs),
                documents_to_detect(difference(top.estimate, row.estimate), SMALL_GAP),
            )
            for row in others
        ]

    @cached_property
    def frontier(self) -> Sequence[RunSummary]:
        """Ranked runs of known cost that nothing as cheap outscores, the cheapest first."""
        found: list[RunSummary] = []
        for row in self.ranked:
            if _cost(row) < (_cost(found[-1]) if found else inf):
                found.append(row)
        return found[::-1]

    @property
    def reviewers(self) -> Sequence[Contender]:
        """The runs that a review plan may use: those that meet the user's terms."""
        if not self.ranked or not self.board.scorer.by_cells:
            return []
        barred = {one.run.name for one in self.recommendation.standings if one.obstacles}
        return [Contender(r.label, r.repeats[0]) for r in self.ranked if r.label not in barred]

    @cached_property
    def review_plan(self) -> ReviewPlan | None:
        """None unless a precision is asked for. It follows the user's corrections."""
        if self.corrected:
            return self.corrected.review_plan
        if self.terms.precision is None:
            return None
        return Planner(self.task, all_pairs(self.reviewers)).plan(self.terms.precision)

    @cached_property
    def review(self) -> Review:
        return review(self.board)

    @property
    def notes(self) -> list[str]:
        """Caveats that apply to every figure, in plain text."""
        task = self.task
        notes = []
        if not task.whole:
            notes.append(
                f"This is a selection ({task.selection}): {len(task.documents):,} of the split's "
                f"{task.split_size:,} documents."
            )
        if any(row.simulated for row in self.rows):
            notes.append("Simulated models are made up: their figures say nothing of real ones.")
        if (
            task.labels
            and self.board.scorer.by_cells
            and not any(any(cells.values()) for cells in task.labels.values())
        ):
            notes.append("Every label is empty, so only an empty answer can be right.")
        if (saved := sum(row.operations.cache_saving_usd for row in self.current)) > 0:
            notes.append(f"Prompt caching saved {usd(saved)}; the costs shown are after it.")
        if task.drafted_by:
            notes.append(
                f"The labels began as the answers of {', '.join(task.drafted_by)}, so they may "
                "favour those models."
            )
        notes += [
            f"{row.label} was dropped after {plural(row.dropped['after'], 'document')}: "
            f"{row.dropped['why']}."
            for row in self.current
            if row.dropped
        ]
        return [*notes, *judge_notes((self.corrected or self).board), *self._on_revisions()]

    def _on_revisions(self) -> Iterator[str]:
        for earlier, found in self.revisions.items():
            if found.verdict == "worse" or found.difference < -DEFAULT_MARGIN:
                finding = "is better than" if found.verdict == "worse" else "may be better than"
                low, high = found.interval
                yield (
                    f"The earlier run {earlier.label} {finding} its successor, by "
                    f"{score(-found.difference)} (95% interval {score(-high)} to {score(-low)}). "
                    "Consider undoing the change."
                )

    @property
    def interval_note(self) -> str:
        """What the intervals count, and what they cannot allow for."""
        clusters = len(set(self.task.document_clusters))
        units = plural(clusters, "cluster") if clusters else "the documents"
        return (
            f"Intervals treat {units} as independent, and are too narrow for a run that fails "
            "whole documents too rarely for this sample to show."
        )

    @cached_property
    def _rows_by_run(self) -> Mapping[str, RunSummary]:
        return {run.name: row for row in self.rows for run in row.repeats}


def _labels(runs: Sequence[ScoredRun], task: Task) -> dict[str, str]:
    short = {run.name: run.identity.short_name(task) for run in runs if not run.earlier}
    uses = Counter([*short.values(), *(run.name for run in runs)])
    return {r.name: r.name if r.earlier or uses[short[r.name]] > 1 else short[r.name] for r in runs}


def _sort_key(result: RunSummary) -> tuple[object, ...]:
    """Among ranked runs, this is the order of a recommendation's standings."""
    score = round(result.score or 0.0, 12)
    return not result.ranked, result.run.earlier, -score, _cost(result), result.label


def _cost(result: RunSummary) -> float:
    cost = result.operations.usd_per_1000
    return inf if cost is None else cost


def _key(result: RunSummary) -> str:
    return f"{result.name}/{len(result.repeats)}"
