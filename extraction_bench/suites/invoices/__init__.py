"""Generated invoices: the sample task of `demo`, and a template for a task of one's own."""

from __future__ import annotations

from pathlib import Path

from extraction_bench.files import bundled
from extraction_bench.net.downloads import Pin
from extraction_bench.suites.invoices import generator, rules
from extraction_bench.suites.samples import lay_out, load_sample
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split

NAME = "invoices"
SPLITS = tuple(generator.SPLITS)
READS_LOCAL_COPY = False


def pins(options: SuiteOptions) -> list[Pin]:
    return []


def load(options: SuiteOptions) -> Suite:
    split = chosen_split(options.split, NAME, SPLITS)
    return load_sample(_files(), split, {"rules": rules.extract})


def write_task(folder: Path) -> Path:
    """Lay the task out as files to copy and change, and return the path of its task file."""
    return lay_out(folder, _files())


def _files() -> dict[str, str | bytes]:
    return {"task.json": bundled(__name__, "task.json"), **generator.generated_files()}
