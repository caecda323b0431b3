"""Measure how often the recommendation and the verdicts are right, on recorded and generated runs.

Run it from a clone: python3 -m benchmarks.decisions

Recorded runs are read from $EXTRACTION_BENCH_DATA/recorded/NAME, where present: a task.json, a
predictions folder with a file for each model, and their prices in usd-per-1000.json.
"""

from __future__ import annotations

import json
import os
import random
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.coverage import any_better, read_trials
from extraction_bench import markdown
from extraction_bench.extractors.answers import read_given
from extraction_bench.reporting.decision import Candidate
from extraction_bench.reporting.recommendation import recommend
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.tally import Ratio, pooled
from extraction_bench.stats.intervals import Series, estimate
from extraction_bench.stats.paired import compare
from extraction_bench.tasks.labels.predictions import read_predictions
from extraction_bench.tasks.taskfile import load_task_file

VALUES = 6  # in a generated document
SAMPLES = 100  # of a recorded set's documents
# The share of values that are equally hard for every run. On the rest, runs slip independently.
ALIKE = (0.8, 0.5, 0.0)
RECORDED = {"library-cards": (40, 100), "fundraising-emails": (40, 100), "mole-papers": (30,)}


def recorded_runs(folder: Path) -> list[Candidate]:
    task, scorer = load_task_file(folder), FieldScorer()
    costs = json.loads((folder / "usd-per-1000.json").read_bytes())
    runs = []
    for path in sorted(folder.glob("predictions/*.jsonl")):
        answers = read_predictions(path, task).answers
        series = [
            scorer.tally(
                task, each, read_given(task.fields, answers.get(each.id, {})).cells
            ).ratios["f1"]
            for each in task.documents
        ]
        runs.append(Candidate(path.stem, [series], costs[path.stem]))
    return runs


def _chosen(runs: Sequence[Candidate]) -> str | None:
    choice = recommend(runs).choice
    return choice.standing.run.name if choice else None


def recorded_rows(folder: Path, sizes: Sequence[int]) -> Iterator[list[str]]:
    """The choice on a sample, judged by the scores on all documents."""
    runs = recorded_runs(folder)
    scores = {run.name: pooled(run.repeats[0]) for run in runs}
    documents = len(runs[0].repeats[0])
    for size in sizes:
        generator, losses = random.Random(size), []
        for _ in range(SAMPLES):
            drawn = generator.sample(range(documents), size)
            sample = [run._replace(repeats=[[run.repeats[0][n] for n in drawn]]) for run in runs]
            if name := _chosen(sample):
                losses.append(max(scores.values()) - scores[name])
        yield [
            f"{folder.name}, {len(runs)} runs",
            f"{size} of {documents:,}",
            f"{sum(loss > 0.03 for loss in losses)} of {SAMPLES}",
            f"{statistics.mean(losses):.3f}",
            str(SAMPLES - len(losses)),
        ]


def _generated(
    generator: random.Random, documents: int, scores: Sequence[float], alike: float
) -> list[list[Ratio]]:
    runs: list[list[Ratio]] = [[] for _ in scores]
    for _ in range(documents):
        shared = [generator.random() for _ in range(VALUES) if generator.random() < alike]
        for run, score in zip(runs, scores):
            hardness = shared + [generator.random() for _ in range(VALUES - len(shared))]
            run.append((2 * sum(each < score for each in hardness), 2 * VALUES))
    return runs


def _second_is_chosen(runs: Sequence[Series]) -> bool:
    return _chosen([Candidate("dear", runs[:1], 2), Candidate("cheap", runs[1:], 1)]) == "cheap"


def _first_is_better(runs: Sequence[Series]) -> bool:
    return compare(estimate(runs[0]), estimate(runs[1])).verdict == "better"


def generated_rows(trials: int) -> Iterator[list[str]]:
    unequal, equal = (0.95, 0.9), (0.9, 0.9)
    for case, documents, scores, happened in (
        ("A cheaper run at 0.90 is chosen over one at 0.95", 40, unequal, _second_is_chosen),
        ("The one at 0.95 is called better", 40, unequal, _first_is_better),
        ("Of two runs at 0.90, the cheaper is chosen", 83, equal, _second_is_chosen),
        ("Of four runs at 0.90, any is called better", 83, equal * 2, any_better),
    ):
        row = [case, str(documents)]
        for alike in ALIKE:
            generator = random.Random(f"{scores} {alike}")
            seen = [
                happened(_generated(generator, documents, scores, alike)) for _ in range(trials)
            ]
            row.append(f"{sum(seen) / trials:.1%}")
        yield row


def main() -> None:
    trials = read_trials(__doc__)
    root = Path(os.environ.get("EXTRACTION_BENCH_DATA", "."), "recorded")
    present = [name for name in RECORDED if (root / name).is_dir()]
    if present:
        header = ["Recorded runs", "Documents", "Over 0.03 behind", "Mean loss", "No choice"]
        rows = [row for name in present for row in recorded_rows(root / name, RECORDED[name])]
        print(markdown.table(header, rows), end="\n\n", flush=True)
    else:
        print(f"There are no recorded runs in {root}, so their table is left out.\n")
    header = ["Generated runs", "Documents", *(f"{alike:.0%} alike" for alike in ALIKE)]
    print(markdown.table(header, list(generated_rows(trials))))


if __name__ == "__main__":
    main()
