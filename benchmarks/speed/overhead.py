"""Our speed beside a bare http.client loop, Inspect AI and promptfoo, on one loopback server.

python3 -m benchmarks.speed [--peers DIR] [--large]

docs/performance.md says how to install the peers. It needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import os
import platform
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import evidence, readers, workload
from benchmarks.harness import BENCH, ROOT, Cost, environment, measure, median_of, show
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore
from extraction_bench.stats.bootstrap import bootstrap

_SMALL, _MEDIUM, _LARGE = 2_000, 20_000, 100_000
_WORKERS = "32"
_MODELS = (
    "gpt-6-luna",
    "gpt-6-sol",
    "claude-haiku-4-5",
    "claude-sonnet-5",
    "deepseek-flash",
    "deepseek-v4-pro",
)
_PEER_COMMANDS = {
    "Inspect AI": "inspect eval inspect_job.py --model openai/gpt-4o -M responses_api=false "
    f"--max-connections {_WORKERS} --display plain",
    "promptfoo": f"promptfoo eval -c promptfoo_job.cjs -j {_WORKERS} --no-table --no-progress-bar "
    "--no-share",
}
_PEER_SWITCHES = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "SHARE_EMAIL_REQUEST")


class _Target(NamedTuple):
    name: str
    measured: float
    bound: float
    at_most: bool = True

    @property
    def met(self) -> bool:
        return self.measured <= self.bound if self.at_most else self.measured >= self.bound


class _Rig:
    def __init__(self, simulator: Simulator, folder: Path, peers: Path | None) -> None:
        self._simulator = simulator
        self._folder = folder
        self._peers = peers
        # Data stays where it is, but no cache outlives the benchmark.
        data = str(DataStore("").folder)
        self._env = {
            **environment(simulator),
            DATA_VARIABLE: data,
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        self.costs: dict[str, Cost] = {}

    def task(self, documents: int) -> Path:
        return workload.write_task(self._folder / str(documents), documents)

    def take(self, name: str, times: int, once: Callable[[], Cost]) -> Cost:
        print(f"measuring: {name}", file=sys.stderr, flush=True)
        self.costs[name] = median_of(times, once)
        return self.costs[name]

    def sending(self, calls: int, command: Sequence[str], cwd: Path, peer: bool = False) -> Cost:
        """Measure a command, and make sure that it did all its work."""
        before = self._simulator.statuses[200]
        cost = measure(command, self._peer_environment() if peer else self._env, cwd)
        if (sent := self._simulator.statuses[200] - before) != calls:
            sys.exit(f"{' '.join(command)} got {sent} answers, and not {calls}")
        return cost

    def run(self, task: Path, calls: int, model: str = _MODELS[0], out: str = ".") -> Cost:
        flags = ["--model", model, "--workers", _WORKERS, "--max-usd", "10000", "--out", out]
        if calls:  # a first run gets no help from the index of an earlier one
            shutil.rmtree(self._env["XDG_CACHE_HOME"], ignore_errors=True)
        return self.sending(calls, [*BENCH, "run", *flags], task)

    def _peer_environment(self) -> dict[str, str]:
        assert self._peers is not None
        folders = [self._peers / part for part in ("insp/bin", "node/bin", "node_modules/.bin")]
        return {
            **self._env,
            **{f"PROMPTFOO_DISABLE_{switch}": "1" for switch in _PEER_SWITCHES},
            "PATH": os.pathsep.join([*map(str, folders), self._env["PATH"]]),
            "HOME": tempfile.mkdtemp(dir=self._folder),  # promptfoo caches answers there
            "INSPECT_EVAL_CTL_SERVER": "false",
            # promptfoo reports even that its telemetry is off; the simulator refuses to pass it on.
            "HTTPS_PROXY": self._simulator.url,
            "NO_PROXY": "127.0.0.1",
        }


def _small(rig: _Rig, with_peers: bool) -> list[_Target]:
    task = rig.task(_SMALL)
    loop = [sys.executable, str(ROOT / "benchmarks" / "bare_loop.py")]
    bare = rig.take("bare loop, 2,000", 3, lambda: rig.sending(_SMALL, loop, task))
    ours = rig.take("run, 2,000", 3, lambda: rig.run(task, _SMALL, out=tempfile.mkdtemp(dir=task)))
    targets = [
        _Target("CPU for 2,000, over the bare loop's", ours.cpu_s / bare.cpu_s, 4),
        _Target("peak MB for 2,000", ours.peak_mb, 100),
    ]
    usage = rig.take("--help", 5, lambda: rig.sending(0, [*BENCH, "--help"], task))
    dev_0 = [*BENCH, "estimate", "--task", "kleister-nda"]
    estimate = rig.take("estimate, dev-0", 5, lambda: rig.sending(0, dev_0, task))
    if with_peers:
        shutil.copytree(ROOT / "benchmarks" / "peers", task, dirs_exist_ok=True)
        runs, starts = zip(*(_peer(rig, name, task) for name in _PEER_COMMANDS))
        start_s = min(cost.wall_s for cost in starts)
        targets += [
            _Target(
                "the faster peer's CPU, over ours",
                min(c.cpu_s for c in runs) / ours.cpu_s,
                10,
                False,
            ),
            _Target("the faster --version, over --help", start_s / usage.wall_s, 10, False),
            _Target("the faster --version, over estimate", start_s / estimate.wall_s, 5, False),
        ]
    return targets


def _peer(rig: _Rig, name: str, task: Path) -> tuple[Cost, Cost]:
    command = _PEER_COMMANDS[name].split()
    version = [command[0], "--version"]
    start = rig.take(f"{name} --version", 5, lambda: rig.sending(0, version, task, peer=True))
    return rig.take(
        f"{name}, 2,000", 1, lambda: rig.sending(_SMALL, command, task, peer=True)
    ), start


def _medium(rig: _Rig) -> list[_Target]:
    task = rig.task(_MEDIUM)
    first = rig.take("run, 20,000", 1, lambda: rig.run(task, _MEDIUM))
    resumed = rig.take("resume, 20,000", 3, lambda: rig.run(task, 0))
    for model in _MODELS[1:]:
        rig.run(task, _MEDIUM, model)
    report = rig.take("report, 6 x 20,000", 1, lambda: rig.sending(0, [*BENCH, "report"], task))
    return [
        _Target("CPU for 20,000, over 2,000", first.cpu_s / rig.costs["run, 2,000"].cpu_s, 11),
        _Target("peak MB for 20,000", first.peak_mb, 200),
        _Target("CPU to resume, over the first run's", resumed.cpu_s / first.cpu_s, 0.25),
        _Target("time to report, over one run's", report.wall_s / first.wall_s, 3),
    ]


def _large(rig: _Rig) -> None:
    task = rig.task(_LARGE)
    rig.take("run, 100,000", 1, lambda: rig.run(task, _LARGE, out="out"))
    rig.take("report, 100,000", 1, lambda: rig.sending(0, [*BENCH, "report", "--out", "out"], task))
    sizes = [path.stat() for path in (task / "out").rglob("*") if path.is_file()]
    print(
        f"100,000 documents ({(task / 'docs.jsonl').stat().st_size >> 20:,} MB) leave "
        f"{sum(s.st_size for s in sizes) >> 20:,} MB of files, which take "
        f"{sum(s.st_blocks for s in sizes) >> 11:,} MB of disk.\n"
    )


def _intervals() -> _Target:
    chance = random.Random(0)
    runs = {m: [(2 * chance.randint(2, 4), 8) for _ in range(83)] for m in _MODELS}

    def plain_loop() -> None:
        scores: dict[str, list[float]] = {model: [] for model in runs}
        for _ in range(10_000):
            drawn = [chance.randrange(83) for _ in range(83)]
            for model, counts in runs.items():
                scores[model].append(
                    sum(counts[i][0] for i in drawn) / sum(counts[i][1] for i in drawn)
                )
        for series in scores.values():
            series.sort()

    def cpu_s(work: Callable[[], object]) -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    ours = cpu_s(lambda: bootstrap(runs, _MODELS[0]))
    return _Target("CPU for intervals, over a plain loop's", ours / cpu_s(plain_loop), 0.2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where the peers are installed")
    parser.add_argument("--large", action="store_true", help="add 100,000 documents: 4 GB of disk")
    args = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores\n")
    with (
        Simulator(workload.respond, keep_calls=False) as simulator,
        tempfile.TemporaryDirectory() as folder,
    ):
        rig = _Rig(simulator, Path(folder), args.peers and args.peers.resolve())
        targets = [_intervals(), *_small(rig, bool(args.peers)), *_medium(rig)]
        targets += [_Target(*ratio) for ratio in readers.ratios(Path(folder))]
        targets += [_Target(*ratio) for ratio in evidence.ratios()]
        if args.large:
            _large(rig)
    costs = [
        [n, f"{c.wall_s:.2f}", f"{c.cpu_s:.2f}", f"{c.peak_mb:,.0f}"] for n, c in rig.costs.items()
    ]
    show(["what", "wall s", "CPU s", "peak MB"], costs)
    rows = [
        [
            t.name,
            f"{t.measured:.2f}",
            f"at {'most' if t.at_most else 'least'} {t.bound:g}",
            "met" if t.met else "MISSED",
        ]
        for t in targets
    ]
    show(["ratio", "measured", "target", ""], rows)
    if not args.peers:
        print("The peers were not measured: give --peers DIR.")
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
