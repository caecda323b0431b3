"""What large label files cost: refusing one with too many rows, and auditing many line items.

python3 -m benchmarks.readers

`benchmarks.speed` includes these ratios.
"""

from __future__ import annotations

import json
import os
import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import BENCH, Cost, measure, median_of, show
from extraction_bench.formats import limits

_COUNT_ROWS = "import csv; print(sum(1 for _ in csv.reader(open('labels.csv', newline=''))))"
_LINE = {"item": "text", "sku": "identifier", "day": "date", "qty": "number", "amount": "money"}


def ratios(folder: Path) -> list[tuple[str, float, float]]:
    """Each one's name, measured value and highest allowed value."""
    (folder / "rows").mkdir()
    task = {"labels": "labels.csv", "fields": {"total": {"type": "money"}}}
    (folder / "rows" / "task.json").write_text(json.dumps(task), "utf-8")
    with (folder / "rows" / "labels.csv").open("w", encoding="utf-8") as file:
        file.write("id,text,total\n")
        file.writelines(f"{n},Total {n}.50,{n}.50\n" for n in range(limits.ROWS + 1))
    counting = _cost(folder / "rows", sys.executable, "-c", _COUNT_ROWS)
    refusing = _cost(folder / "rows", *BENCH, "estimate", status=2)
    few, many = (_cost(_statements(folder, n), *BENCH, "audit") for n in (100, 1000))
    return [
        ("CPU to refuse too many rows, over counting them", refusing.cpu_s / counting.cpu_s, 3),
        ("peak MB to refuse too many rows", refusing.peak_mb, 100),
        ("CPU to audit 1,000 line items, over 100", many.cpu_s / few.cpu_s, 12),
    ]


def _cost(folder: Path, *command: str, status: int = 0) -> Cost:
    env = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(folder / ".cache")}
    return median_of(3, lambda: measure(command, env, folder, [status]))


def _statements(parent: Path, items: int) -> Path:
    """Five documents. Their labels are in another order, and a tenth are not in the text."""
    chance, rows = random.Random(0), []
    for number in range(5):
        lines = [
            {
                "item": f"Part {chance.randrange(10**6)} steel",
                "sku": f"K-{chance.randrange(10**6)}",
                "day": str(date(2020, 1, 1) + timedelta(chance.randrange(2000))),
                "qty": str(chance.randrange(1, 900)),
                "amount": f"{chance.randrange(10**7) / 100:,.2f}",
            }
            for _ in range(items)
        ]
        text = "\n".join("  ".join(line.values()) for line in lines[items // 10 :])
        chance.shuffle(lines)
        rows.append(json.dumps({"id": number, "text": text, "lines": lines}))
    members = {name: {"type": kind} for name, kind in _LINE.items()}
    fields = {"lines": {"type": "object", "many": True, "fields": members}}
    (folder := parent / f"items-{items}").mkdir()
    (folder / "labels.jsonl").write_text("\n".join(rows), "utf-8")
    (folder / "task.json").write_text(
        json.dumps({"labels": "labels.jsonl", "fields": fields}), "utf-8"
    )
    return folder


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = ratios(Path(scratch))
    show(["ratio", "measured", "at most"], [[n, f"{x:.2f}", f"{most:g}"] for n, x, most in found])
    sys.exit(any(measured > most for _, measured, most in found))
