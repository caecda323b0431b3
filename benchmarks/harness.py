"""What the benchmarks share: a sealed environment, and a process's CPU time and peak memory."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.text import table

ROOT = Path(__file__).resolve().parent.parent
BENCH = (sys.executable, str(ROOT / "bench.py"))
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "EXTRACTION_BENCH_DATA")


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # user and system, with the children that it waited for
    peak_mb: float


def environment(simulator: Simulator) -> dict[str, str]:
    """No real key or address gets through, and every provider is the simulator."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {**inherited, **simulator.environment()}


def show(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(table(header, rows), end="\n\n", flush=True)


# Linux counts a parent's memory into its child's peak, so a small process stands in between.
_LAUNCHER = """
import os, sys
_, status, used = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
cpu_s = used.ru_utime + used.ru_stime
with open(sys.argv[1], "w") as file:
    print(os.waitstatus_to_exitcode(status), cpu_s, used.ru_maxrss, file=file)
"""
_PEAK_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def measure(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, statuses: Sequence[int] = (0,)
) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        figures, log = Path(folder, "figures"), Path(folder, "log")
        with log.open("wb") as output:
            started = time.monotonic()
            launch = [sys.executable, "-S", "-c", _LAUNCHER, str(figures), *command]
            subprocess.run(launch, env=env, cwd=cwd, stdout=output, stderr=output, check=True)
            wall_s = time.monotonic() - started
        status, cpu_s, peak = figures.read_text(encoding="utf-8").split()
        if int(status) not in statuses:
            said = log.read_text(encoding="utf-8", errors="replace")[-2000:]
            sys.exit(f"{' '.join(command)} exited with status {status}:\n{said}")
    return Cost(wall_s, float(cpu_s), int(peak) / _PEAK_UNITS_PER_MB)


def median_of(times: int, take: Callable[[], Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*(take() for _ in range(times)))))
