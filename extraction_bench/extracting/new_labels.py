"""The checked rows of an output file, written as a labels file that the task can list."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from extraction_bench import exact_json
from extraction_bench.errors import InputError, some_of
from extraction_bench.extracting.store import Row, StoredExtraction
from extraction_bench.fields.evidence import map_leaves
from extraction_bench.fields.field import Claim
from extraction_bench.files import file_hash, safe_name, write_file
from extraction_bench.tasks.task import Cells, Task
from extraction_bench.text import plural


def write_labels(
    task: Task,
    extraction: StoredExtraction,
    rows: Mapping[str, Row],
    labels: Mapping[str, Cells],
    file: Path,
) -> str:
    """Returns a message for the user."""
    if file.exists() and file_hash(file) not in extraction.label_hashes:
        raise InputError(f"{file} is not as `extract` wrote it, so it is kept. Move it away first.")
    taken = {document.id: document.content.digest for document in task.documents}
    taken.update(dict.fromkeys(task.example_ids, ""))
    lines, lost = [], []
    for row in (rows[id] for id in labels):
        if not _is_unchanged(row):
            lost.append(row.id)
            continue
        # A labels file drops an id's extension, and other months may have used the same name.
        suffix = Path(row.file or "").suffix
        id = row.id if not suffix or not row.id.endswith(suffix) else row.id.replace(".", "-")
        if taken.get(id, row.digest) != row.digest:
            id = f"{Path(extraction.to).stem}/{id}"
        values = {
            name: it.restate(map_leaves(it, labels[row.id][name], _plain))
            for name, it in task.fields.items()
        }
        named = {**(row.inputs or {}), task.id_column or "id": id}
        lines.append({**named, **_source(row, file), **values})
    text = "".join(exact_json.dumps(line) + "\n" for line in lines)
    # In ASCII, since the file will be read in the task's "encoding", if it has one.
    write_file(file, re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text))
    extraction.label_hashes = sorted({*extraction.label_hashes, file_hash(file)})
    extraction.save()
    said = (
        f"{file} has {plural(len(lines), 'checked row')} as labels. To use them, list it after "
        f'your own in task.json, as in "labels": ["labels.csv", "{file.name}"], and `run` again.'
    )
    return said + f" Left out, as the file has moved or changed: {some_of(lost)}." * bool(lost)


def _plain(claim: Claim) -> Claim:
    return Claim(claim.value)


def _is_unchanged(row: Row) -> bool:
    with contextlib.suppress(OSError, InputError):
        return row.file is None or row.document.content.digest == row.digest
    return False


def _source(row: Row, labels: Path) -> dict[str, str | None]:
    """Labels may name no file outside their folder, so such a file is copied there."""
    if row.file is None:
        return {"text": row.text}
    path, home = Path(row.file), Path(os.path.abspath(labels.parent))
    if not path.is_relative_to(home):
        path = home / labels.stem / f"{safe_name(row.id)}{path.suffix}"
        write_file(path, Path(row.file).read_bytes())
    return {"file": path.relative_to(home).as_posix()}
