"""The flagged values of a workspace's extractions, and a person's decisions on them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError
from extraction_bench.extracting.output import require_writable, write_output
from extraction_bench.extracting.store import (
    Row,
    StoredExtraction,
    extractions,
    folder_of,
    read_stored,
)
from extraction_bench.fields.field import Claims, UnreadableError
from extraction_bench.files import write_json
from extraction_bench.review_plan.flags import Flag
from extraction_bench.runs.lock import locked
from extraction_bench.workspace.tasks import OpenTask

# By task, document digest and field, the right value as exact JSON text.
_Stored = dict[str, dict[str, dict[str, str]]]


class FlaggedCell(NamedTuple):
    output: str  # the file that it was written to
    row: Row  # `row.cells[field]` is the model's value, and `row.document` its source
    field: str
    flags: Sequence[Flag]
    decided: Claims | None  # None while undecided


def flagged_cells(opened: OpenTask) -> Iterator[FlaggedCell]:
    """Every flagged field of every output file, the latest file first."""
    decided = _decided(opened)
    for extraction in extractions(opened.workspace, opened.task):
        for row in extraction.rows(opened.task.fields):
            own = decided.get(row.digest, {})
            for name in dict.fromkeys(flag.field for flag in row.flags):
                flags = [flag for flag in row.flags if flag.field == name]
                yield FlaggedCell(extraction.to, row, name, flags, own.get(name))


def decide(opened: OpenTask, values: Mapping[tuple[str, str], Any]) -> None:
    """Store the right values, by `row.digest` and field, as text or JSON that the field reads.

    To accept a value, give it back. `...` takes a decision back. `apply_decisions` or the next
    `extract` puts them in the output files.
    """
    fields, path = opened.task.fields, _path(opened)
    with locked(opened.workspace.folder / ".locks" / "decisions", f"the decisions in {path}"):
        stored = _stored(path)
        for (digest, name), raw in values.items():
            if name not in fields:
                raise InputError(f"{name!r} is no field of {opened.task.name}.")
            own = stored.setdefault(opened.task.name, {}).setdefault(digest, {})
            try:
                if raw is ...:
                    own.pop(name, None)
                else:
                    own[name] = exact_json.dumps(fields[name].restate(fields[name].read(raw)))
            except UnreadableError as error:
                raise InputError(f"{name}: {error}.") from error
        write_json(path, {"decisions": stored})


def apply_decisions(opened: OpenTask) -> list[str]:
    """Write the output files again. It returns why any was left as it is."""
    problems = []
    for extraction in extractions(opened.workspace, opened.task):
        try:
            require_writable(Path(extraction.to), opened.task.fields, extraction.hashes)
            write_output(extraction, opened.task.fields, decided_rows(opened, extraction))
        except InputError as error:
            problems.append(str(error))
    return problems


def decided_rows(opened: OpenTask, extraction: StoredExtraction) -> Iterator[Row]:
    """The rows with each decided value in place, and its flags gone."""
    decided = _decided(opened)
    for row in extraction.rows(opened.task.fields):
        if own := decided.get(row.digest):
            flags = [flag for flag in row.flags if flag.field not in own]
            row = row._replace(cells={**row.cells, **own}, flags=flags)
        yield row


def _decided(opened: OpenTask) -> dict[str, dict[str, Claims]]:
    fields, path = opened.task.fields, _path(opened)
    try:
        return {
            digest: {n: fields[n].read_answer(exact_json.loads(own[n])) for n in own if n in fields}
            for digest, own in _stored(path).get(opened.task.name, {}).items()
        }
    except ValueError as error:
        raise InputError(f"{path}: a decision no longer fits its field: {error}.") from error


def _path(opened: OpenTask) -> Path:
    return folder_of(opened.workspace) / "decisions.json"


def _stored(path: Path) -> _Stored:
    return dict(read_stored(path)["decisions"]) if path.exists() else {}
