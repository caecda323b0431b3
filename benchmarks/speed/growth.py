"""Each command's CPU time with ten times the documents, fields, items, prompts, chunks or runs.

Start-up is left out, since it would hide quadratic work at these sizes: each command runs in a
fork of a process that has imported the whole package.
"""

from __future__ import annotations

import multiprocessing
import os
import pkgutil
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import extraction_bench
from benchmarks.harness import show
from benchmarks.speed.invoices import Invoices
from benchmarks.speed.rig import MODELS, SENDING, Rig, Target
from extraction_bench.cli.main import bench
from extraction_bench.demo.simulator.actions import Answer

_USUAL = Invoices(20, characters=2000)  # the fewest on which a run is recommended
_CHUNKED = _USUAL._replace(chunk_tokens=500)
# What grows: a small case and a large one, each as its invoices and the runs of each prompt.
_CASES = {
    "documents": [(_USUAL._replace(documents=n), 2) for n in (100, 1000)],
    "fields": [(_USUAL._replace(fields=n), 2) for n in (20, 200)],
    "line items": [(_USUAL._replace(items=n), 2) for n in (15, 150)],
    "prompts": [(_USUAL._replace(prompts=n), 2) for n in (2, 20)],
    "chunks": [(_CHUNKED._replace(characters=1500 * n, items=3 * n), 2) for n in (3, 30)],
    "runs": [(_USUAL, n) for n in (4, 40)],
}
_ROOM = ("--max-output-tokens", "30000")  # so that no long answer is cut off
_TIMES = 2  # the lesser counts, since other work on the machine only adds
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [one.name for one in pkgutil.walk_packages(extraction_bench.__path__, "extraction_bench.")]
)


def targets(rig: Rig) -> Iterator[Target]:
    ratios: dict[str, dict[str, float]] = {}
    for what, cases in _CASES.items():
        print(f"measuring: ten times the {what}", file=sys.stderr, flush=True)
        rounds = [[_commands(rig, *case) for case in cases] for _ in range(_TIMES)]
        ratios[what] = {
            name: min(large[name] for _, large in rounds) / min(small[name] for small, _ in rounds)
            for name in rounds[0][0]
        }
        worst = max(ratios[what], key=ratios[what].__getitem__)
        yield Target(f"CPU for ten times the {what}, at worst ({worst})", ratios[what][worst], 12)
    rows = [[name, *(f"{by[name]:.1f}" for by in ratios.values())] for name in ratios["runs"]]
    show(["ten times the", *ratios], rows)


def _commands(rig: Rig, invoices: Invoices, runs: int) -> dict[str, float]:
    """CPU seconds by command, in the order in which a team uses them."""
    folder = Path(tempfile.mkdtemp(dir=rig.folder))
    task, inbox = invoices.write_task(folder / "task"), invoices.write_inbox(folder / "inbox")
    (folder / "new").mkdir()
    shutil.copy(task / "labels.jsonl", folder / "new")
    cpu_s: dict[str, float] = {}

    def take(*words: str) -> None:
        with ProcessPoolExecutor(1, _FORKS) as fork:
            status, cpu_s[words[0]] = fork.submit(_in_fork, task, rig.env, words).result()
        if status not in ((0, 1) if words[0] == "compare" else (0,)):
            sys.exit(f"{' '.join(words)}: {(folder / 'log').read_text('utf-8')[-2000:]}")

    take("init", str(folder / "new"))
    take("audit")
    take("preview", "--model", MODELS[0])
    take("estimate")
    for number in range(runs):
        rig.respond = invoices._replace(mistakes=number).respond
        take("run", "--model", MODELS[number % 2], "--tag", f"t{number // 2}", *_ROOM, *SENDING)
    baseline, *_, candidate = sorted(str(run.parent) for run in task.rglob("run.json"))
    take("report", "--precision", "0.9")
    take("snapshot", baseline, "baseline.json")
    take("compare", "baseline.json", candidate)
    take("label")
    take("extract", str(inbox), "--to", "new.csv", *SENDING)
    invoices.write_task(task, match="judge")
    rig.respond = lambda _: Answer({"reason": "The numbers differ.", "same": False})
    take("judge", "--model", MODELS[0], *SENDING)
    shutil.rmtree(folder)
    return cpu_s


def _in_fork(task: Path, env: Mapping[str, str], words: Sequence[str]) -> tuple[int, float]:
    os.chdir(task)
    os.environ.clear()
    os.environ.update(env)
    with open(task.parent / "log", "w", encoding="utf-8") as sys.stdout:
        sys.stderr = sys.stdout
        started = time.process_time()
        return bench(words), time.process_time() - started
