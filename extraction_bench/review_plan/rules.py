"""Choosing which values to accept: learn an order on some documents, then test it on the others.

The learning documents fix a sequence of ever wider rules. The test documents try them in that
order and stop at the first that fails, so the chance of a false promise is that of a single test
(fixed-sequence testing, as in Angelopoulos et al., "Learn then Test", 2021).
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from extraction_bench.review_plan.bound import Sums, deviations_above, precision_low

NO_CONFIDENCE = -math.inf
_BANDS = 8
_PRIOR = 4  # values' worth of the band's error rate, so that a rare kind is not trusted by luck
_HOLDS_FROM = 1.7
_PROJECTION = NormalDist(_HOLDS_FROM, 2.0)  # the learning and the test documents both vary


class Kind(NamedTuple):
    """Values that a rule treats alike, apart from their confidence."""

    path: str  # such as "total" or "lines.amount"
    empty: bool
    critical: str | None = None  # the critical field that it is or lies in


class Judged(NamedTuple):
    kind: Kind | None  # None if a warning sign flags it, whatever the rule
    confidence: float
    right: bool


Unit = Sequence[Judged]  # the values of one document or cluster
Step = tuple[Kind, float]  # a kind, and the low end of a band of confidence
Rule = Mapping[Kind, float]  # the kinds that are accepted, each from this confidence up


class Stage(NamedTuple):
    """What one rule of a sequence accepts."""

    rule: Rule
    overall: Sums
    critical: Mapping[str, Sums]
    # The share of right values among the filled ones: of all, or of a critical field if that is
    # lower. It must reach the precision too, or fields that are rightly empty would hide errors.
    filled_precision: float | None

    def saving(self, units: Sequence[Unit]) -> float:
        """The share of values that it accepts, plus that of units which nobody need open.

        Accepting only empty fields, of documents that are nearly all opened anyway, saves nothing.
        """
        unopened = sum(all(accepts(self.rule, it[0], it[1]) for it in unit) for unit in units)
        if self.filled_precision is None and unopened < len(units) / 10:
            return 0.0
        return self.overall.a / sum(map(len, units)) + unopened / len(units)

    def is_padded(self, precision: float) -> bool:
        return self.filled_precision is not None and self.filled_precision < precision

    def holds(self, precision: float) -> bool:
        lows = map(precision_low, (self.overall, *self.critical.values()))
        return not self.is_padded(precision) and min(lows) >= precision

    def margin(self, precision: float, factor: float) -> float:
        parts = (self.overall, *self.critical.values())
        margin = min(deviations_above(part.times(factor), precision) for part in parts)
        return -math.inf if self.is_padded(precision) else margin


class Ladder:
    """The sequence of rules for one precision. It sees only the learning documents."""

    def __init__(self, learning: Sequence[Unit], test_units: int, precision: float) -> None:
        self._precision, self._factor = precision, test_units / max(1, len(learning))
        given = sorted({v.confidence for unit in learning for v in unit} - {NO_CONFIDENCE})
        cuts = {given[len(given) * n // _BANDS] for n in range(_BANDS)} if given else set()
        self._floors = [NO_CONFIDENCE, *sorted(cuts)]
        by_step = self._by_step(learning)
        self._blocks = self._ordered(by_step)
        stages = list(_stages(self._blocks, by_step))
        margins = [stage.margin(precision, self._factor) for stage in stages]
        # A narrow rule has too few values to pass, so the test starts at the safest one.
        self._start = _last_largest(margins)
        self.expected_saving, chance, before = 0.0, 1.0, 0.0
        for stage, margin in list(zip(stages, margins))[self._start :]:
            chance, saving = min(chance, _PROJECTION.cdf(margin)), stage.saving(learning)
            self.expected_saving += chance * (saving - before)
            before = saving

    def stages(self, units: Sequence[Unit]) -> list[Stage]:
        """The rules in the order in which they are tested, as they fare on these units."""
        return list(_stages(self._blocks, self._by_step(units)))[self._start :]

    def test(self, units: Sequence[Unit]) -> list[Stage]:
        """The rules that hold on units that took no part in learning. The last is the widest."""
        stages = self.stages(units)
        failing = (n for n, stage in enumerate(stages) if not stage.holds(self._precision))
        held = stages[: next(failing, None)]
        return held if held and held[-1].saving(units) else []

    def _by_step(self, units: Sequence[Unit]) -> dict[Step, list[tuple[int, bool]]]:
        found = defaultdict(list)
        for number, unit in enumerate(units):
            for kind, confidence, right in unit:
                if kind is not None:
                    floor = self._floors[bisect_right(self._floors, confidence) - 1]
                    found[kind, floor].append((number, not right))
        return found

    def _ordered(self, by_step: Mapping[Step, Sequence[tuple[int, bool]]]) -> list[list[Step]]:
        """The steps from the safest down. Those in one list are taken together."""
        risks = _risks(by_step, self._floors)
        groups = defaultdict(list)
        for step in sorted(risks, key=risks.__getitem__):
            groups[step[0].critical].append([step])
        keyed = [((False, risks[block[0]]), block) for block in groups.pop(None, [])]
        for blocks in groups.values():
            # A critical field enters with enough values to pass alone, or else last of all.
            margins = [s.margin(self._precision, self._factor) for s in _stages(blocks, by_step)]
            start, doubtful = _last_largest(margins), False
            blocks[: start + 1] = [[step for (step,) in blocks[: start + 1]]]
            for block, margin in zip(blocks, margins[start:]):
                doubtful = doubtful or margin < _HOLDS_FROM
                keyed.append(((doubtful, risks[block[-1]]), block))
        return [block for _, block in sorted(keyed, key=lambda entry: entry[0])]


def _risks(
    by_step: Mapping[Step, Sequence[tuple[int, bool]]], floors: Sequence[float]
) -> dict[Step, float]:
    """Each step's estimated error rate, which never falls as the confidence does."""
    seen: Counter[float] = Counter()
    wrong: Counter[float] = Counter()
    for (_, floor), values in by_step.items():
        seen[floor] += len(values)
        wrong[floor] += sum(bad for _, bad in values)
    risks = {}
    for kind in dict.fromkeys(kind for kind, _ in by_step):
        risk = 0.0
        for floor in reversed(floors if not kind.empty else floors[:1]):
            if seen[floor]:
                values = by_step.get((kind, floor), ())
                prior = _PRIOR * (wrong[floor] + 0.5) / (seen[floor] + 1)
                risk = max(risk, (sum(bad for _, bad in values) + prior) / (len(values) + _PRIOR))
                risks[kind, floor] = risk
            elif floor != NO_CONFIDENCE:
                risks[kind, floor] = risk
    return risks


def _stages(
    blocks: Sequence[Sequence[Step]], by_step: Mapping[Step, Sequence[tuple[int, bool]]]
) -> Iterator[Stage]:
    rule: dict[Kind, float] = {}
    overall = _Totals()
    critical: dict[str, _Totals] = defaultdict(_Totals)
    filled: Counter[str | None] = Counter()
    wrong: Counter[str | None] = Counter()
    for block in blocks:
        for kind, floor in block:
            rule[kind] = floor
            values = by_step.get((kind, floor), ())
            overall.add(values)
            if kind.critical:
                critical[kind.critical].add(values)
            for name in {None, kind.critical} if values and not kind.empty else ():
                filled[name] += len(values)
                wrong[name] += sum(bad for _, bad in values)
        least = min((1 - wrong[name] / filled[name] for name in filled), default=None)
        sums = {name: it.sums for name, it in critical.items()}
        yield Stage(dict(rule), overall.sums, sums, least)


class _Totals:
    def __init__(self) -> None:
        self.sums = Sums()
        self._by_unit: dict[int, tuple[int, int]] = {}

    def add(self, values: Sequence[tuple[int, bool]]) -> None:
        _, total, wrong, aa, aw, ww, largest = self.sums
        for unit, bad in values:
            a, w = self._by_unit.get(unit, (0, 0))
            self._by_unit[unit] = a + 1, w + bad
            wrong += bad
            largest = max(largest, a + 1)
            aa += 2 * a + 1
            aw += w + bad * (a + 1)
            ww += bad * (2 * w + 1)
        self.sums = Sums(len(self._by_unit), total + len(values), wrong, aa, aw, ww, largest)


def _last_largest(numbers: Sequence[float]) -> int:
    return max(range(len(numbers)), key=lambda n: (numbers[n], n), default=0)


def accepts(rule: Rule, kind: Kind | None, confidence: float) -> bool:
    return kind is not None and confidence >= rule.get(kind, math.inf)
