"""Every speed target, as a ratio within one run. It exits with 1 if one is missed.

docs/performance.md gives the method, and how to install the peers. It needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import show
from benchmarks.speed import evidence, extracting, growth, large, overhead, tables
from benchmarks.speed.rig import Rig

_PARTS = {
    "overhead": overhead.at_2000,
    "20000": overhead.at_20000,
    "extract": extracting.targets,
    "evidence": evidence.targets,
    "tables": tables.targets,
    "growth": growth.targets,
    "100000": large.targets,
}
_USUAL = [name for name in _PARTS if name != "100000"]  # which needs 4 GB of disk


def main() -> int:
    parser = argparse.ArgumentParser("python3 -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=_PARTS, default=_USUAL, help="default: all but 100000"
    )
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where the peers are installed")
    args = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores\n")
    met = True
    for part in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            rig = Rig(Path(folder), args.peers and args.peers.resolve())
            with rig.simulator:
                targets = list(_PARTS[part](rig))
        costs = [
            [name, f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mb:,.0f}"]
            for name, cost in rig.costs.items()
        ]
        rows = [
            [
                target.name,
                f"{target.measured:.2f}",
                f"at {'most' if target.at_most else 'least'} {target.bound:g}",
                "met" if target.met else "MISSED",
            ]
            for target in targets
        ]
        if costs:
            show([part, "wall s", "CPU s", "peak MB"], costs)
        if rows:
            show([part, "measured", "target", ""], rows)
        met = met and all(target.met for target in targets)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
