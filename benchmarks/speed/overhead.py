"""A plain run beside a bare http.client loop, Inspect AI and promptfoo, and at 20,000."""

from __future__ import annotations

import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import ROOT, Cost
from benchmarks.speed import agreements
from benchmarks.speed.rig import MODELS, SENDING, WORKERS, Rig, Target
from extraction_bench.stats.bootstrap import bootstrap

_SMALL, _MEDIUM = 2_000, 20_000
_BARE_LOOP = (sys.executable, str(Path(__file__).with_name("bare_loop.py")))
_PEER_COMMANDS = {
    "Inspect AI": "inspect eval inspect_job.py --model openai/gpt-4o -M responses_api=false "
    f"--max-connections {WORKERS} --display plain",
    "promptfoo": f"promptfoo eval -c promptfoo_job.cjs -j {WORKERS} --no-table --no-progress-bar "
    "--no-share",
}
_PEER_SWITCHES = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "SHARE_EMAIL_REQUEST")


def at_2000(rig: Rig) -> Iterator[Target]:
    yield _intervals()
    task, ours = _small_run(rig)
    bare = rig.take("bare loop, 2,000", lambda: rig.cost(task, _BARE_LOOP, _SMALL))
    yield Target("CPU for 2,000, over the bare loop's", ours.cpu_s / bare.cpu_s, 4.5)
    yield Target("peak MB for 2,000", ours.peak_mb, 100)
    usage = rig.take("--help", lambda: rig.bench(task, "--help"), 5)
    dev_0 = ("estimate", "--task", "kleister-nda")
    estimate = rig.take("estimate, dev-0", lambda: rig.bench(task, *dev_0), 5)
    if not rig.peers:
        print("The peers are not measured: give --peers DIR.\n")
        return
    shutil.copytree(ROOT / "benchmarks" / "peers", task, dirs_exist_ok=True)
    costs = [_peer(rig, rig.peers, name, task) for name in _PEER_COMMANDS]
    run_s, start_s = (min(cost.cpu_s for cost in kind) for kind in zip(*costs))
    yield Target("the faster peer's CPU, over ours", run_s / ours.cpu_s, 9, at_most=False)
    yield Target("the faster --version, over --help", start_s / usage.cpu_s, 10, at_most=False)
    yield Target("the faster --version, over estimate", start_s / estimate.cpu_s, 5, at_most=False)


def at_20000(rig: Rig) -> Iterator[Target]:
    _, small = _small_run(rig)
    task = agreements.write_task(rig.folder / "medium", _MEDIUM)
    first = rig.take("run, 20,000", lambda: rig.first_run(task, _MEDIUM), 1)
    again = ("run", "--model", MODELS[0], *SENDING)
    resumed = rig.take("resume, 20,000", lambda: rig.bench(task, *again))
    for model in MODELS[1:]:
        rig.first_run(task, _MEDIUM, model)
    report = rig.take("report, 6 x 20,000", lambda: rig.bench(task, "report"), 1)
    yield Target("CPU for 20,000, over 2,000", first.cpu_s / small.cpu_s, 11)
    yield Target("peak MB for 20,000", first.peak_mb, 200)
    yield Target("CPU to resume, over the first run's", resumed.cpu_s / first.cpu_s, 0.25)
    yield Target("CPU to report six runs, over one run's", report.cpu_s / first.cpu_s, 3)


def _small_run(rig: Rig) -> tuple[Path, Cost]:
    rig.respond = agreements.respond
    task = agreements.write_task(rig.folder / "small", _SMALL)
    return task, rig.take(
        "run, 2,000", lambda: rig.first_run(task, _SMALL, out=tempfile.mkdtemp(dir=task))
    )


def _peer(rig: Rig, peers: Path, name: str, task: Path) -> tuple[Cost, Cost]:
    """What its run costs, and its start-up."""
    folders = [peers / part for part in ("insp/bin", "node/bin", "node_modules/.bin")]

    def cost(command: list[str], calls: int = 0) -> Cost:
        env = {
            **rig.env,
            **{f"PROMPTFOO_DISABLE_{switch}": "1" for switch in _PEER_SWITCHES},
            "PATH": os.pathsep.join([*map(str, folders), rig.env["PATH"]]),
            "HOME": tempfile.mkdtemp(dir=rig.folder),  # promptfoo caches answers there
            "INSPECT_EVAL_CTL_SERVER": "false",
            # promptfoo reports even that its telemetry is off; the simulator refuses to pass it on.
            "HTTPS_PROXY": rig.simulator.url,
            "NO_PROXY": "127.0.0.1",
        }
        return rig.cost(task, command, calls, env=env)

    command = _PEER_COMMANDS[name].split()
    start = rig.take(f"{name} --version", lambda: cost([command[0], "--version"]), 5)
    return rig.take(f"{name}, 2,000", lambda: cost(command, _SMALL), 1), start


def _intervals() -> Target:
    chance = random.Random(0)
    runs = {m: [(2 * chance.randint(2, 4), 8) for _ in range(83)] for m in MODELS}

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

    ours = cpu_s(lambda: bootstrap(runs, MODELS[0]))
    return Target("CPU for intervals, over a plain loop's", ours / cpu_s(plain_loop), 0.2)
