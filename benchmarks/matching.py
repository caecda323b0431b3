"""What `"match": "similar"` costs over `exact`, in importing and scoring a run.

python3 -m benchmarks.matching

`benchmarks.speed` includes these ratios.
"""

from __future__ import annotations

import json
import os
import random
import string
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import BENCH, measure, median_of

_DOCUMENTS = {"1,000 line items": 5, "values of 5,000 characters": 100}


def ratios(folder: Path) -> list[tuple[str, float, float]]:
    """Each one's name, measured value and highest allowed value."""
    return [
        (
            f"CPU of similar over exact, {kind}",
            _cpu(folder, kind, "similar") / _cpu(folder, kind),
            3,
        )
        for kind in _DOCUMENTS
    ]


def _cpu(parent: Path, kind: str, match: str = "exact") -> float:
    """A third of the texts have a typo in every 50 characters, and a tenth are wholly wrong."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(300)]

    def texts(length: int) -> tuple[str, str]:
        label, other = (" ".join(chance.choices(words, k=length // 7)) for _ in range(2))
        slipped = "".join("q" if n % 50 == 9 else letter for n, letter in enumerate(label))
        return label, chance.choices([label, slipped, other], [17, 10, 3])[0]

    field: dict[str, Any] = {"type": "text", "match": match}
    sides: list[list[Any]] = [[], []]
    for _ in range(_DOCUMENTS[kind]):
        items = [(texts(35), chance.randrange(50)) for _ in range(1000)] if "items" in kind else []
        for n, (side, text) in enumerate(zip(sides, texts(5000))):
            side.append([{"item": both[n], "qty": qty} for both, qty in items] or text)
    if "items" in kind:
        field = {
            "type": "object",
            "many": True,
            "fields": {"item": field, "qty": {"type": "number"}},
        }
    folder = parent / f"{match}-{_DOCUMENTS[kind]}"
    folder.mkdir()
    for name, side, more in zip(("labels", "answers"), sides, ({"text": "x"}, {})):
        rows = (json.dumps({"id": n, "x": value, **more}) for n, value in enumerate(side))
        (folder / f"{name}.jsonl").write_text("\n".join(rows), "utf-8")
    task = {"labels": "labels.jsonl", "fields": {"x": field}}
    (folder / "task.json").write_text(json.dumps(task), "utf-8")
    env = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(folder / ".cache")}
    command = [*BENCH, "run", "--predictions", "answers.jsonl", "--name", "answers"]
    return median_of(3, lambda: measure(command, env, folder)).cpu_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, value, _ in ratios(Path(scratch)):
            print(f"{name}: {value:.2f}")
