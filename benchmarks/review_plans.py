"""Does a review plan keep its promise, and how much does it accept?

Each set is halved at random. A plan at 0.95 is made on one half; the share accepted is measured on
the other, and the promise is broken if the rule's precision over the whole set is under 0.95.

    python3 -m benchmarks.review_plans [--halvings 200] [--only cards]
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.harness import show
from extraction_bench import api
from extraction_bench.review_plan.planning import Contender, Pair, Planner, all_pairs, split
from extraction_bench.review_plan.rules import NO_CONFIDENCE, Judged, Kind, Ladder, Unit, accepts
from extraction_bench.scoring.scoreboard import score_workspace
from extraction_bench.text import percent

_PRECISION = 0.95
_RECORDED = {
    "emails": ("fundraising-emails", "mistral-small-3.1", "gemini-2.0-flash"),
    "cards": ("library-cards", "gpt-4o", "gemini-2.0-flash"),
    "trials": ("rct-numbers", "gpt4", "gpt35"),
    "trials, no clusters": ("rct-numbers", "gpt4", "gpt35"),
    "MOLE": ("mole-papers", "gemini-2.5-pro", "gemma-3-27b"),
}
# The share of documents that are wholly wrong, and of the other documents' values that are.
_GENERATED = ((0.0, 0.051), (0.051, 0.0), (0.03, 0.022), (0.015, 0.037))
_SPREADS = (0, 1)  # of the logarithm of a document's length, as with line items


def _sets(
    data: Path, out: Path
) -> Iterator[tuple[str, api.Task, Mapping[Path, float], Sequence[str]]]:
    for name, (folder, *pair) in _RECORDED.items():
        home = data / "recorded" / folder
        if home.is_dir():
            spec = json.loads((home / "task.json").read_text(encoding="utf-8"))
            spec["labels"] = str(home / spec["labels"])
            if name == "trials":
                spec.update(ignore=[], cluster="pmcid")
            (out / name).mkdir()
            (out / name / "task.json").write_text(json.dumps(spec), encoding="utf-8")
            prices = json.loads((home / "usd-per-1000.json").read_text(encoding="utf-8"))
            runs = {path: prices[path.stem] for path in sorted(home.glob("predictions/*.jsonl"))}
            yield name, api.load_task(out / name), runs, pair
    published = data.parent / "oracles" / "kleister-published"
    if published.is_dir():
        runs = {path: 0.0 for path in sorted(published.glob("*-*.tsv")) if "rules" not in path.stem}
        task = api.load_task("kleister-nda", out=out / "kleister")
        yield "Kleister", task, runs, ("gpt-6-luna", "deepseek-flash")


def _halvings(planner: Planner, pairs: Sequence[Pair], halvings: int) -> list[str]:
    """With no `pairs`, the planner chooses among its own, as in a report."""
    chance = random.Random(0)
    accepted, made, broken = 0.0, 0, 0
    for _ in range(halvings):
        units = chance.sample(planner.units, len(planner.units))
        half = len(units) // 2
        pair, _, held = planner.attempt(units[:half], _PRECISION, pairs)
        if held:
            rule = held[-1].rule
            other = [value for unit in planner.judged(pair, units[half:]) for value in unit]
            whole = (value for unit in planner.judged(pair, units) for value in unit)
            rights = [value.right for value in whole if accepts(rule, *value[:2])]
            accepted += sum(accepts(rule, *value[:2]) for value in other) / len(other)
            made += 1
            broken += sum(rights) < _PRECISION * len(rights)
    return [percent(share / halvings) for share in (accepted, made, broken)]


def _false_promises(whole: float, single: float, spread: float, documents: int, trials: int) -> str:
    """Six fields of one precision just under 0.95, so that every plan is a false promise."""
    chance, kinds = random.Random(0), [Kind(f"f{n}", False) for n in range(6)]

    def document() -> Unit:
        bad = chance.random() < whole
        own = kinds * math.ceil(chance.lognormvariate(0, spread))
        return [Judged(k, NO_CONFIDENCE, not bad and chance.random() >= single) for k in own]

    made = 0
    for _ in range(trials):
        learning, tests = split([document() for _ in range(documents)])
        made += bool(Ladder(learning, len(tests), _PRECISION).test(tests))
    return percent(made / trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--halvings", type=int, default=200)
    parser.add_argument("--only", help="one set, or 'generated'")
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as out:
        data = Path(os.environ.get("EXTRACTION_BENCH_DATA", out))
        for name, task, runs, given in _sets(data, Path(out)):
            if args.only not in (None, name):
                continue
            for path, price in runs.items():
                api.run(task, predictions=path, name=path.stem, usd_per_1000=price)
            opened = task._opened
            board = score_workspace(opened.task, opened.suite.scorer, opened.workspace)
            named = {run.model: Contender(run.model, run) for run in board.runs if run.complete}
            pairs = all_pairs(list(named.values()))
            planner, pair = Planner(opened.task, pairs), (named[given[0]], named[given[1]])
            rows.append([name, ", ".join(given), *_halvings(planner, [pair], args.halvings)])
            rows.append([name, "chosen by the plan", *_halvings(planner, (), args.halvings)])
    show(["set", "runs", "accepted", "a plan holds", "promise broken"], rows)
    if args.only in (None, "generated"):
        sizes, trials = (100, 200), 5 * args.halvings
        rows = [
            ["varied" if spread else "equal", percent(whole), percent(single)]
            + [_false_promises(whole, single, spread, size, trials) for size in sizes]
            for spread in _SPREADS
            for whole, single in _GENERATED
        ]
        promised = (f"promised at {n}" for n in sizes)
        show(["lengths", "wrong documents", "wrong values", *promised], rows)


if __name__ == "__main__":
    main()
