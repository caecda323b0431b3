"""Write the repository's results.md: our `rules` baseline and six published runs on Kleister NDA.

python3 tools/published_results.py FOLDER

FOLDER holds the study's answers as <model>.tsv and its figures as expected.json.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_CREDIT = (
    "Answers and costs as published by terminalstate, github.com/terminalstate/extraction-bench, "
    "commit 75dd503 (run on 2026-09-30 with that study's own prompt)"
)


def write_results(published: Path, target: Path) -> None:
    runs = json.loads((published / "expected.json").read_bytes())["runs"]
    with tempfile.TemporaryDirectory() as workspace:

        def bench(*arguments: object) -> None:
            command = [sys.executable, ROOT / "bench.py", *arguments]
            flags = ["--task", "kleister-nda", "--out", workspace]
            subprocess.run([*map(str, command), *flags], check=True, capture_output=True)

        bench("run", "--model", "rules")
        for model in sorted(set(runs) - {"rules"}):
            cost = runs[model]["usd_per_1000_docs"]
            said = ("--name", model, "--usd-per-1000", cost, "--credit", _CREDIT)
            bench("run", "--predictions", published / f"{model}.tsv", *said)
        bench("report")
        for name in ("results.md", "results.svg"):
            shutil.copyfile(Path(workspace, name), target / name)


if __name__ == "__main__":
    write_results(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else ROOT)
