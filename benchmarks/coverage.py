"""Measure by seeded simulation how often the intervals and verdicts keep their word.

Run it from a clone: python3 -m benchmarks.coverage
"""

from __future__ import annotations

import argparse
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from extraction_bench import markdown
from extraction_bench.reporting.decision import Candidate
from extraction_bench.reporting.recommendation import recommend
from extraction_bench.scoring.tally import Ratio, pooled
from extraction_bench.stats.bootstrap import bootstrap
from extraction_bench.stats.distributions import t_critical
from extraction_bench.stats.intervals import (
    ALPHA,
    Interval,
    Series,
    Statistic,
    difference,
    estimate,
    interval,
)
from extraction_bench.stats.paired import compare

SIZES = (20, 40, 83, 200)
# Samples are drawn from this many generated documents, whose scores are therefore the truth.
POPULATION = 20_000
# The bootstrap is by far the slowest, so it gets one trial in five, with fewer resamples.
BOOTSTRAP_EVERY = 5
BOOTSTRAP_RESAMPLES = 1_000


class Scenario(NamedTuple):
    """Two runs that get items wrong. The second can be the weaker in two ways."""

    items: Callable[[random.Random], int]  # in a document
    slips: float  # share of items that a run gets wrong
    alike: float = 0.0  # share of documents on which both make the same slips
    extra: float = 0.0  # share of its right items that the second also loses
    failures: float = 0.0  # share of documents that the second loses whole
    form: Callable[[int, int], Ratio] = lambda right, items: (right, items)


def _lognormal(generator: random.Random) -> int:
    return math.ceil(generator.lognormvariate(1.5, 1))


def _f1(right: int, items: int) -> Ratio:
    """Every other miss is a wrong value; the rest are left empty."""
    return 2 * right, right + (items - right) // 2 + items


def _mean(right: int, items: int) -> Ratio:
    return right / items, 1


SCENARIOS = {
    "F1, independent slips": Scenario(lambda _: 6, 0.1, extra=0.02, form=_f1),
    "F1, near-perfect": Scenario(lambda _: 6, 0.005, extra=0.005, form=_f1),
    "F1, few documents differ": Scenario(lambda _: 6, 0.1, 0.95, 0.005, form=_f1),
    "F1, 3% fail whole": Scenario(lambda _: 6, 0.1, 0.7, failures=0.03, form=_f1),
    "F1, 10% fail whole": Scenario(lambda _: 6, 0.03, failures=0.1, form=_f1),
    "F1, half the documents empty": Scenario(lambda g: g.choice((0, 4)), 0.1, form=_f1),
    "accuracy near 0.7": Scenario(lambda _: 1, 0.3, extra=0.05),
    "accuracy, few documents differ": Scenario(lambda _: 1, 0.04, 0.8, 0.04),
    "page scores, 5% fail whole": Scenario(_lognormal, 0.15, 0.5, failures=0.05, form=_mean),
    "unequal sizes": Scenario(_lognormal, 0.1, extra=0.02),
    "unequal sizes, 10% fail whole": Scenario(_lognormal, 0.05, 0.5, failures=0.1),
}
# For runs that are equally good, each run behaves as the second of the scenario.
EQUAL_RUNS = ("F1, independent slips", "F1, 10% fail whole", "accuracy near 0.7")
# How far the chance of a slip moves for a whole repeat: the standard deviation.
DRIFTS = (0.0, 0.02, 0.04)
GAPS = (0.02, 0.05, 0.1)


def _right(generator: random.Random, items: int, slips: float) -> int:
    return sum(generator.random() >= slips for _ in range(items))


def _document(generator: random.Random, scenario: Scenario) -> tuple[Ratio, Ratio]:
    items = scenario.items(generator)
    first = _right(generator, items, scenario.slips)
    alike = generator.random() < scenario.alike
    second = first if alike else _right(generator, items, scenario.slips)
    failed = generator.random() < scenario.failures
    second = 0 if failed else _right(generator, second, scenario.extra)
    return scenario.form(first, items), scenario.form(second, items)


def _population(generator: random.Random, scenario: Scenario) -> list[tuple[Ratio, Ratio]]:
    return [_document(generator, scenario) for _ in range(POPULATION)]


def _jackknife(found: Statistic) -> Interval:
    spread = t_critical(ALPHA / 2, len(found.influence) - 1) * math.sqrt(found.variance)
    return Interval(found.value - spread, found.value + spread)


def _summary(intervals: Sequence[Interval], truth: float) -> str:
    covered = sum(low <= truth <= high for low, high in intervals) / len(intervals)
    width = math.fsum(high - low for low, high in intervals) / len(intervals)
    return f"{covered:.1%} ({width:.3f})"


def coverage_rows(name: str, trials: int) -> Iterator[list[str]]:
    generator = random.Random(name)
    population = _population(generator, SCENARIOS[name])
    strong, weak = (pooled(side) for side in zip(*population))
    for size in SIZES:
        columns: list[list[Interval]] = [[] for _ in range(6)]
        for trial in range(trials):
            first, second = zip(*generator.choices(population, k=size))
            score = estimate(second)
            gap = difference(estimate(first), score)
            found = {
                0: interval(score),
                1: _jackknife(score),
                3: compare(estimate(first), score).interval,
                4: _jackknife(gap),
            }
            if trial % BOOTSTRAP_EVERY == 0:
                resampled = bootstrap({"a": first, "b": second}, "a", BOOTSTRAP_RESAMPLES)
                found.update({2: resampled.scores["b"], 5: resampled.differences["b"]})
            for column, limits in found.items():
                columns[column].append(limits)
        truths = [weak] * 3 + [strong - weak] * 3
        yield [name, str(size), *map(_summary, columns, truths)]


def _priced(runs: Iterable[Series]) -> list[Candidate]:
    """The first run is the cheapest."""
    return [Candidate(str(cost), [series], cost) for cost, series in enumerate(runs)]


def any_better(runs: Sequence[Series]) -> bool:
    """Whether a report on these runs would call the top one better than another."""
    top, *others = sorted(map(estimate, runs), key=lambda score: -score.value)
    return any(compare(top, other, math.comb(len(runs), 2)).verdict == "better" for other in others)


def false_verdict_row(name: str, runs: int, trials: int) -> list[str]:
    generator = random.Random(f"{name} {runs}")
    ratios = [second for _, second in _population(generator, SCENARIOS[name])]
    row = [name, str(runs)]
    for size in SIZES:
        false = 0
        for _ in range(trials):
            false += any_better([generator.choices(ratios, k=size) for _ in range(runs)])
        row.append(f"{false / trials:.1%}")
    return row


def _series(generator: random.Random, size: int, slips: float) -> Series:
    chances = [math.comb(6, n) * (1 - slips) ** n * slips ** (6 - n) for n in range(7)]
    return generator.choices([(right, 6) for right in range(7)], chances, k=size)


def repeats_row(drift: float, repeats: int, trials: int) -> list[str]:
    generator = random.Random(f"{drift} {repeats}")
    row = [f"{drift:g}", str(repeats)]
    for size in SIZES:
        intervals = []
        for _ in range(trials):
            slips = [generator.gauss(0.2, drift) for _ in range(repeats)]
            intervals.append(interval(estimate(*(_series(generator, size, s) for s in slips))))
        row.append(_summary(intervals, 0.8))
    return row


def shortfall_row(gap: float, trials: int) -> list[str]:
    """Five cheap runs, each worse by `gap` than a dear one: the hardest case for the bound."""
    generator = random.Random(gap)
    row = [f"{gap:g}"]
    for size in SIZES:
        wrong = 0
        for _ in range(trials):
            runs = [_series(generator, size, slips) for slips in [0.1 + gap] * 5 + [0.1]]
            choice = recommend(_priced(runs)).choice
            if choice and choice.standing.run.name != "5":
                wrong += (choice.shortfall or 0) < gap
        row.append(f"{wrong / trials:.1%}")
    return row


def _print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n{markdown.table(header, rows, left=range(len(header)))}", flush=True)


def read_trials(description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--trials", type=int, default=2000, help="for each figure (default 2000)")
    trials: int = parser.parse_args().trials
    if trials < 1:
        parser.error("--trials must be at least 1")
    return trials


def main() -> None:
    trials = read_trials(__doc__)
    sizes = [f"{size} documents" for size in SIZES]
    methods = product(("Score", "Difference"), ("ours", "jackknife", "bootstrap"))
    _print_table(
        "Coverage of 95% intervals (mean width)",
        ["Scenario", "Documents", *map(": ".join, methods)],
        (row for name in SCENARIOS for row in coverage_rows(name, trials)),
    )
    _print_table(
        'Reports with any false "better" verdict among equal runs',
        ["Scenario", "Runs", *sizes],
        (false_verdict_row(name, runs, trials) for name, runs in product(EQUAL_RUNS, (2, 6))),
    )
    _print_table(
        "Coverage of a score with repeats (mean width)",
        ["Drift", "Repeats", *sizes],
        (repeats_row(drift, repeats, trials) for drift, repeats in product(DRIFTS, (2, 3, 5))),
    )
    _print_table(
        "Reports whose recommended run is worse than they allow",
        ["True gap", *sizes],
        (shortfall_row(gap, trials) for gap in GAPS),
    )


if __name__ == "__main__":
    main()
