"""Replay `all --race` on recorded runs: what it saves, and how often it ends on a worse choice.

Run it from a clone: python3 -m benchmarks.racing

It needs the recorded runs that benchmarks/decisions.py describes.
"""

from __future__ import annotations

import argparse
import os
import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks.decisions import recorded_runs
from extraction_bench import markdown
from extraction_bench.race.rules import losers, rounds
from extraction_bench.reporting.decision import Candidate, Terms
from extraction_bench.reporting.recommendation import recommend
from extraction_bench.stats.choice import DEFAULT_MARGIN
from extraction_bench.text import percent

_SETS = ("fundraising-emails", "library-cards", "mole-papers")


def _chosen_score(runs: Sequence[Candidate]) -> float:
    choice = recommend(runs).choice
    assert choice is not None
    return choice.standing.score.value


def _race(runs: Sequence[Candidate], seed: str) -> tuple[float, float]:
    """The share of the full cost that it saves, and the score of its choice."""
    documents, saved, racing = len(runs[0].repeats[0]), 0.0, list(runs)
    for positions in rounds(range(documents), seed):
        seen = [run._replace(repeats=[[run.repeats[0][n] for n in positions]]) for run in racing]
        out = losers(seen, Terms())
        left = 1 - len(positions) / documents
        saved += left * sum(run.usd_per_1000 or 0.0 for run in racing if run.name in out)
        racing = [run for run in racing if run.name not in out]
    return saved / sum(run.usd_per_1000 or 0.0 for run in runs), _chosen_score(racing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=200)
    orders = parser.parse_args().orders
    root = Path(os.environ.get("EXTRACTION_BENCH_DATA", "."), "recorded")
    if not root.is_dir():
        parser.error(f"there are no recorded runs in {root}: set EXTRACTION_BENCH_DATA")
    rows = []
    for name in _SETS:
        runs = recorded_runs(root / name)
        full = _chosen_score(runs)
        savings, scores = zip(*(_race(runs, str(order)) for order in range(orders)))
        behind = sum(full - score > DEFAULT_MARGIN for score in scores)
        size = f"{len(runs)} on {len(runs[0].repeats[0]):,}"
        rows.append([name, size, percent(statistics.mean(savings)), f"{behind} of {orders}"])
    print(markdown.table(["Set", "Runs, documents", "Saved", "Over 0.02 behind"], rows))


if __name__ == "__main__":
    main()
