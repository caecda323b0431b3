"""The CPU time and peak memory of `extract`, beside those of `run` on the same files.

python3 -m benchmarks.extract [--documents 20000] [--to out.csv]
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.harness import BENCH, Cost, environment, measure, show
from benchmarks.workload import respond, write_task
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.files import write_file, write_json

_MODELS = ("gpt-6-luna", "deepseek-flash")
_LABELLED = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--to", default="out.csv")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Simulator(respond, keep_calls=False) as served:
        task = write_task(Path(scratch, "labelled"), _LABELLED)
        new = write_task(Path(scratch, "new"), args.documents)
        with (new / "docs.jsonl").open(encoding="utf-8") as rows:
            for row in map(json.loads, rows):
                write_file(new / "inbox" / f"{row['id']}.txt", row["text"])
        fields = json.loads((new / "task.json").read_bytes())["fields"]
        write_json(new / "task.json", {"documents": "inbox", "fields": fields})

        def cost(folder: Path, *words: str) -> Cost:
            return measure([*BENCH, *words, "--max-usd", "none"], environment(served), folder)

        for model in _MODELS:
            cost(task, "run", "--model", model)
        runs = [cost(new, "run", "--model", model) for model in _MODELS]
        pair = ("--model", _MODELS[0], "--second-model", _MODELS[1], "--precision", "0.9")
        both = cost(task, "extract", str(new / "inbox"), "--to", args.to, *pair)
    named = [*zip((f"run {model}" for model in _MODELS), runs), ("extract with both", both)]
    show(["", "CPU s", "peak MB"], [[n, f"{c.cpu_s:.1f}", f"{c.peak_mb:.0f}"] for n, c in named])
    print(f"extract takes {both.cpu_s / sum(run.cpu_s for run in runs):.2f} times the CPU of run.")


if __name__ == "__main__":
    main()
