"""What every part of the speed benchmark measures with, and the targets that it hands back."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import BENCH, Cost, environment, measure, median_of
from extraction_bench.demo.simulator.actions import Action
from extraction_bench.demo.simulator.call import Call
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore

MODELS = (
    "gpt-6-luna",
    "gpt-6-sol",
    "claude-haiku-4-5",
    "claude-sonnet-5",
    "deepseek-flash",
    "deepseek-v4-pro",
)
WORKERS = "32"
SENDING = ("--workers", WORKERS, "--max-usd", "100000")


class Target(NamedTuple):
    name: str
    measured: float
    bound: float
    at_most: bool = True

    @property
    def met(self) -> bool:
        return self.measured <= self.bound if self.at_most else self.measured >= self.bound


class Rig:
    """A scratch folder, and one simulator that answers with whatever `respond` is set to."""

    respond: Callable[[Call], Action]

    def __init__(self, folder: Path, peers: Path | None = None) -> None:
        self.folder = folder
        self.peers = peers
        self.simulator = Simulator(lambda call: self.respond(call), keep_calls=False)
        self.costs: dict[str, Cost] = {}
        # Data stays where it is, but no cache outlives the benchmark.
        self.env = {
            **environment(self.simulator),
            DATA_VARIABLE: str(DataStore("").folder),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }

    def take(self, name: str, once: Callable[[], Cost], times: int = 3) -> Cost:
        """A row of the table of costs."""
        print(f"measuring: {name}", file=sys.stderr, flush=True)
        self.costs[name] = median_of(times, once)
        return self.costs[name]

    def cost(
        self,
        task: Path,
        command: Sequence[str],
        calls: int = 0,
        statuses: Sequence[int] = (0,),
        env: Mapping[str, str] | None = None,
    ) -> Cost:
        """Measure a command, and make sure that it got all its answers."""
        before = self.simulator.statuses[200]
        cost = measure(command, env or self.env, task, statuses)
        if (sent := self.simulator.statuses[200] - before) != calls:
            sys.exit(f"{' '.join(command)} got {sent} answers, and not {calls}")
        return cost

    def bench(self, task: Path, *words: str, calls: int = 0, status: int = 0) -> Cost:
        return self.cost(task, [*BENCH, *words], calls, [status])

    def first_run(self, task: Path, calls: int, model: str = MODELS[0], out: str = ".") -> Cost:
        """It gets no help from the index that an earlier run left in the cache."""
        shutil.rmtree(self.env["XDG_CACHE_HOME"], ignore_errors=True)
        return self.bench(task, "run", "--model", model, *SENDING, "--out", out, calls=calls)
