"""Sample tasks, which are ordinary task folders that ship inside the package."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from extraction_bench.files import cannot_write, write_file
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.suites.suite import Rules, Suite
from extraction_bench.tasks.document import TextSpool
from extraction_bench.tasks.labels.predictions import read_predictions
from extraction_bench.tasks.taskfile import load_task_file

_CREDIT = "The documents and labels are generated, and every company in them is invented."


def lay_out(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    """Write a task's files, and return the path of its task file."""
    for name, content in files.items():
        write_file(folder / name, content)
    return folder / "task.json"


def load_sample(
    files: Mapping[str, str | bytes], split: str, baselines: Mapping[str, Rules]
) -> Suite:
    """Read the files as a user's are read, from a scratch folder, since a zip has no paths."""
    try:
        scratch = tempfile.TemporaryDirectory()
    except OSError as error:
        raise cannot_write(Path("the temporary folder"), error) from error
    with scratch as folder:
        task = load_task_file(lay_out(Path(folder), files), split)
        spool = TextSpool()
        documents = [each._replace(content=spool.add(each.text)) for each in task.documents]
    task = replace(task, documents=documents, credit=_CREDIT)
    return Suite(task, FieldScorer(task.evidence), read_predictions, baselines)
