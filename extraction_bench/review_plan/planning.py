"""A review plan from stored runs: the pair of runs, the rule, and what both do on the labels."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Optional, TypeVar

from extraction_bench.errors import InputError, option
from extraction_bench.review_plan.bound import CONFIDENCE, precision_low
from extraction_bench.review_plan.rules import Judged, Ladder, Rule, Stage, Unit, accepts
from extraction_bench.review_plan.signs import RunAnswer, Signs
from extraction_bench.scoring.scoreboard import ScoredRun
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent, plural, usd

_LEARNING_SHARE = 0.25
_MOST_LEARNING = 300
_AS_GOOD = 0.97  # a cheaper pair is taken if it saves this share of what the best saves
_MOST_GROWTH = 20
_ENOUGH_TO_TELL = 60  # test units, before more labels are called unlikely to help
_MOST_PAIRS = 64  # those of eight runs

_Item = TypeVar("_Item")


class Contender(NamedTuple):
    label: str
    run: ScoredRun


Pair = tuple[Contender, Optional[Contender]]  # the run to use, and the one that checks it


class ReviewPlan(NamedTuple):
    precision: float  # as asked
    reason: str  # the plan in words, or why none holds
    pair: Pair | None = None  # if no plan holds, the one that comes nearest
    rule: Rule | None = None  # None if no plan holds
    accepted_share: float | None = None
    precision_low: float | None = None
    flagged_documents: int = 0
    documents: int = 0
    could_promise: float | None = None
    curve: Sequence[tuple[float, float]] = ()  # shares of values checked and of errors caught
    errors_caught: float | None = None

    @property
    def accepts_text(self) -> str:
        """The rule in words, or nothing if no plan holds."""
        kinds = [
            f"{kind.path}{' when empty' * kind.empty}"
            + (f" from a confidence of {floor:g}" if math.isfinite(floor) else "")
            for kind, floor in sorted((self.rule or {}).items())
        ]
        return f"Accepted, unless it shows a warning sign: {', '.join(kinds)}." if kinds else ""

    def to_json(self) -> dict[str, object]:
        pair = self.pair if self.rule is not None else None
        accepted = [
            {"path": kind.path, "empty": kind.empty, "min_confidence": _finite(floor)}
            for kind, floor in sorted((self.rule or {}).items())
        ]
        return {
            "precision": self.precision,
            "runs": pair and [one.run.name for one in pair if one],
            "accepted_share": self.accepted_share,
            "precision_low": self.precision_low,
            "usd_per_1000": pair and _finite(_cost(pair)),
            "flagged_documents_share": pair and self.flagged_documents / self.documents,
            "errors_caught": self.errors_caught,
            "accepts": pair and accepted,
            "could_promise": self.could_promise,
            "reason": self.reason,
        }


def require_precision(precision: float | None) -> None:
    if precision is not None and not 0.5 <= precision < 1:
        raise InputError(
            f"{option('precision', precision)}: give the share of accepted values that must be "
            "right, from 0.5 to under 1, such as 0.95. No sample can show 1."
        )


def all_pairs(contenders: Sequence[Contender]) -> list[Pair]:
    return [(a, b) for a in contenders for b in (None, *contenders) if a is not b]


def split(units: Sequence[_Item]) -> tuple[Sequence[_Item], Sequence[_Item]]:
    """The learning and the test part of units that are in random order."""
    size = min(math.ceil(len(units) * _LEARNING_SHARE), _MOST_LEARNING)
    return units[:size], units[size:]


def choose(
    pairs: Sequence[Pair], learning: Callable[[Pair], Sequence[Unit]], tests: int, precision: float
) -> tuple[Pair, Ladder]:
    """The cheapest pair that is expected to save about as much checking as any."""
    ladders = [(pair, Ladder(learning(pair), tests, precision)) for pair in pairs]
    best = max(ladder.expected_saving for _, ladder in ladders)

    def rank(entry: tuple[Pair, Ladder]) -> tuple[float, bool, float]:
        # The first run fills in the flagged values too, so of two the better one leads.
        rights = [value.right for unit in learning(entry[0]) for value in unit]
        return _cost(entry[0]), entry[0][1] is not None, -sum(rights) / max(1, len(rights))

    return min((it for it in ladders if it[1].expected_saving >= _AS_GOOD * best), key=rank)


class Planner:
    def __init__(self, task: Task, pairs: Sequence[Pair]) -> None:
        self._task, self._pairs, self._signs = task, pairs, Signs(task)
        clusters: dict[Hashable, list[int]] = {}
        for position, document in enumerate(task.documents):
            clusters.setdefault(task.cluster_of(document.id), []).append(position)
        # By a hash, so that the same labels always give the same plan.
        self.units = [clusters[name] for name in sorted(clusters, key=_shuffled)]
        self._judged: dict[tuple[str, str | None, int], list[Judged]] = {}

    def judged(self, pair: Pair, units: Sequence[Sequence[int]]) -> list[Unit]:
        return [[v for position in unit for v in self._values(pair, position)] for unit in units]

    def _values(self, pair: Pair, position: int) -> list[Judged]:
        first, second = pair
        key = first.label, second and second.label, position
        if key not in self._judged:
            self._judged[key] = self._signs.judged(
                self._task.documents[position],
                _answer(first, position),
                second and _answer(second, position),
            )
        return self._judged[key]

    def attempt(
        self, units: Sequence[Sequence[int]], precision: float, pairs: Sequence[Pair] = ()
    ) -> tuple[Pair, Ladder, list[Stage]]:
        """The pair and the rules that the first of these units choose, and those that hold."""
        learning, tests = split(units)
        pairs = pairs or self._shortlist(learning)
        pair, ladder = choose(pairs, lambda one: self.judged(one, learning), len(tests), precision)
        return pair, ladder, ladder.test(self.judged(pair, tests))

    def _shortlist(self, learning: Sequence[Sequence[int]]) -> Sequence[Pair]:
        """Pairs grow as the square of the runs. Of many, keep those with the best or the cheapest.

        The best is that on the learning documents, so that the test documents choose nothing.
        """
        if len(self._pairs) <= _MOST_PAIRS:
            return self._pairs
        alone = [pair for pair in self._pairs if pair[1] is None]
        errors = {
            pair[0].label: sum(not v.right for unit in self.judged(pair, learning) for v in unit)
            for pair in alone
        }
        best = min(alone, key=lambda pair: (errors[pair[0].label], _cost(pair)))
        cheapest = min(alone, key=lambda pair: (_cost(pair), errors[pair[0].label]))
        kept = {best[0].label, cheapest[0].label}
        return [(a, b) for a, b in self._pairs if b is None or a.label in kept or b.label in kept]

    def plan(self, precision: float) -> ReviewPlan:
        if not self._task.labels:
            return ReviewPlan(precision, "No review plan: it needs labelled fields.")
        if not self._pairs:
            return ReviewPlan(
                precision,
                "No review plan: it needs a complete run, scored by fields, that meets your terms.",
            )
        pair, ladder, held = self.attempt(self.units, precision)
        if not held:
            pair = self._next_best(precision) or pair
            ladder = self.attempt(self.units, precision, [pair])[1]
        documents = self.judged(pair, [[n] for n in range(len(self._task.documents))])
        values = sum(map(len, documents))
        errors = sum(not value.right for document in documents for value in document)
        stages = ladder.stages(documents)
        points = [(1 - s.overall.a / values, 1 - s.overall.w / (errors or 1)) for s in stages]
        curve = [(0.0, 0.0), *reversed(points), (1.0, 1.0)] if errors else []
        if not held:
            lower = self._could_promise(pair, precision)
            reason = self._why_not(pair, ladder, precision, lower)
            return ReviewPlan(precision, reason, pair, could_promise=lower, curve=curve)
        rule, (checked, caught) = held[-1].rule, points[len(held) - 1]
        flagged = sum(any(not accepts(rule, *value[:2]) for value in one) for one in documents)
        price = f"{usd(_cost(pair))} per 1,000" if _cost(pair) < math.inf else "an unknown cost"
        kinds = [it.kind for one in documents for it in one if accepts(rule, *it[:2])]
        empty = sum(bool(kind and kind.empty) for kind in kinds) / len(kinds)
        mostly = f", {'all' if empty == 1 else 'most'} of them empty fields" * (empty > 0.5)
        reason = (
            f"Use {_named(pair)}, at {price}. "
            f"Accept {percent(1 - checked, 0)} of values{mostly}; with 95% confidence at least "
            f"{share_text(precision)} of those are right. "
            f"{round(1000 * flagged / len(documents)):,} of 1,000 documents need a look."
        )
        low = precision_low(held[-1].overall)
        return ReviewPlan(
            precision,
            reason,
            pair,
            rule,
            1 - checked,
            low,
            flagged,
            len(documents),
            None,
            curve,
            caught,
        )

    def _next_best(self, precision: float) -> Pair | None:
        """A pair that holds a lower precision. Where none comes near, the choice is by chance."""
        tried = (self.attempt(self.units, max(0.5, precision - less)) for less in (0.05, 0.15, 0.3))
        return next((pair for pair, _, held in tried if held), None)

    def _could_promise(self, pair: Pair, precision: float) -> float | None:
        """The highest whole percentage that this pair holds, and that asking for would give."""
        lower = (n / 100 for n in range(math.ceil(round(100 * precision, 6)) - 1, 49, -1))
        possible = (p for p in lower if self.attempt(self.units, p, [pair])[2])
        return next((p for p in possible if self.attempt(self.units, p)[2]), None)

    def _why_not(self, pair: Pair, ladder: Ladder, precision: float, lower: float | None) -> str:
        said = [f"No review plan holds at {share_text(precision)}, so every value needs a check."]
        if lower:
            said.append(f"These labels support a promise of {share_text(lower)}.")
        tests = self.judged(pair, split(self.units)[1])
        safest = next((it for it in ladder.stages(tests) if it.filled_precision is not None), None)
        if safest is None:
            return " ".join(
                [*said, "Too few values are free of warning signs: label more documents."]
            )
        parts = {
            "values": safest.overall,
            **{f"values of {n}": s for n, s in safest.critical.items()},
        }
        name = min(parts, key=lambda name: precision_low(parts[name]))
        sums, unit = parts[name], "cluster" if self._task.clusters else "document"
        said.append(
            f"With {_named(pair)}, {percent(sums.precision)} of the safest {name} were right in "
            f"{plural(len(tests), f'test {unit}')}."
        )
        growths = (n / 4 for n in range(5, 4 * _MOST_GROWTH + 1))
        growth = next((g for g in growths if precision_low(sums.times(g)) >= precision), None)
        if (filled := safest.filled_precision or 0) < precision:
            growth = None
            if filled < sums.precision:
                said.append(f"Without the empty fields it is {percent(filled)}.")
        least = math.ceil(math.log(1 - CONFIDENCE) / math.log(precision))
        if not growth and len(tests) < min(least, _ENOUGH_TO_TELL):
            said.append(f"Even without an error it takes {least:,} test {unit}s: label more.")
        elif growth:
            needed = 10 * math.ceil(growth * len(self._task.documents) / 10)
            said.append(f"More labels would help: at that rate, about {needed:,} documents in all.")
        else:
            said.append("More labels are unlikely to help.")
        if pair[1] and sums.w:
            said.append(
                "Corrected labels may help: both runs agree against the label on "
                f"{sums.w:,.0f} of these values. The error review lists them."
            )
        elif sums.w:
            said.append("A second model to check it by may help, as may correcting wrong labels.")
        return " ".join(said)


def share_text(precision: float) -> str:
    return f"{round(100 * precision, 6):g}%"


def _answer(one: Contender, position: int) -> RunAnswer:
    return RunAnswer(one.label, one.run.tallies[position], one.run.states[position])


def _named(pair: Pair) -> str:
    return f"{pair[0].label}, checked by {pair[1].label}" if pair[1] else f"{pair[0].label} alone"


def _cost(pair: Pair) -> float:
    """Dollars per 1,000 documents. An unknown cost is never the lowest."""
    costs = (one.run.operations.usd_per_1000 for one in pair if one)
    return sum(math.inf if cost is None else cost for cost in costs)


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _shuffled(cluster: Hashable) -> bytes:
    return hashlib.sha256(ascii(cluster).encode()).digest()
