"""What the benchmarks share: a sealed environment, and a process's CPU time and peak memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from extraction_bench.reports.text import table
from extraction_bench.simulator.server import Simulator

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
