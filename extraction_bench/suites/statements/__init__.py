"""Generated financial statements: the sample task with evidence and arithmetic checks."""

from __future__ import annotations

from pathlib import Path

from extraction_bench.files import bundled
from extraction_bench.net.downloads import Pin
from extraction_bench.suites.samples import lay_out, load_sample
from extraction_bench.suites.statements.rules import BASELINES
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split

NAME = "statements"
SPLITS = ("all",)
READS_LOCAL_COPY = False


def pins(options: SuiteOptions) -> list[Pin]:
    return []


def load(options: SuiteOptions) -> Suite:
    return load_sample(_files(), chosen_split(options.split, NAME, SPLITS), BASELINES)


def write_task(folder: Path) -> Path:
    """Lay the task out as files to copy and change, and return the path of its task file."""
    return lay_out(folder, _files())


def _files() -> dict[str, bytes]:
    # A zip's folders cannot be listed, so the labels name the documents.
    rows = bundled(__name__, "labels.csv").decode("utf-8").splitlines()[1:]
    documents = [f"docs/{row.partition(',')[0]}.txt" for row in rows]
    return {name: bundled(__name__, name) for name in ["task.json", "labels.csv", *documents]}
