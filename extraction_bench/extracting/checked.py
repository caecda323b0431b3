"""Reads an output file back once it is checked: the measured precision, and new labels."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, gathering, raise_problems, some_of
from extraction_bench.extracting.output import SUFFIXES
from extraction_bench.extracting.sheets import Column, Sheet, sheets_of
from extraction_bench.extracting.store import Extraction, Row, extractions
from extraction_bench.fields.field import Claim, Claims, Field, UnreadableError
from extraction_bench.files import FORMAT, file_hash, write_file
from extraction_bench.formats.json_files import json_values
from extraction_bench.formats.tables import folded, read_table
from extraction_bench.review_plan.bound import Sums, precision_low
from extraction_bench.tasks.labels.label_sheet import is_checked
from extraction_bench.tasks.labels.records import as_text
from extraction_bench.tasks.labels.resaved import IdReader, may_be_mangled
from extraction_bench.tasks.task import Cells, Task
from extraction_bench.text import percent, plural
from extraction_bench.workspace.tasks import OpenTask


@dataclass(frozen=True)
class Checked:
    checked_documents: int
    sampled_documents: int  # the checked spot checks, or every row if all are checked
    accepted_values: int  # in that sample
    wrong_values: int
    precision: float | None  # None if the sample has no accepted value
    precision_low: float | None
    promised_precision: float | None
    labels: Path
    summary: str

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self), "labels": str(self.labels)}


class _Line(NamedTuple):
    where: str
    id: str
    cells: Mapping[str, Any]  # by folded heading


def read_checked(opened: OpenTask, path: Path) -> Checked:
    fields = opened.task.fields
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: name the file that `extract` wrote: {', '.join(SUFFIXES)}.")
    sheets = sheets_of(fields)
    is_json = path.suffix.lower() == ".jsonl"
    lines = list(_json_lines(path) if is_json else _table_lines(path, sheets[0]))
    extraction, rows = _source(opened, path, [line.id for line in lines])
    mark = "checked" if is_json else folded(sheets[0].own("checked"))
    marked = [line for line in lines if is_checked(line.cells.get(mark))]
    if not marked:
        how = 'Add "checked": true to' if is_json else "Write yes under `checked` in"
        raise InputError(f"{path}: no row is marked. {how} each row that you have checked whole.")
    problems: list[str] = []
    own = _by_document(marked, rows, problems)
    if twice := [same[1].where for same in own.values() if same[1:]]:
        problems.append(f"{some_of(twice)}: repeats the id of an earlier row. Keep one of them.")
    items = [
        (sheet, _by_document(list(_table_lines(path, sheet)), rows, problems))
        for sheet in (() if is_json else sheets[1:])
    ]
    labels = {}
    for id, (line, *_) in own.items():
        with gathering(problems):
            if is_json:
                labels[id] = _json_label(fields, line)
            else:
                lists = [(sheet, by_id.get(id, [])) for sheet, by_id in items]
                labels[id] = _table_label(fields, rows[id].cells, sheets[0], line, lists)
    raise_problems(problems)
    file = path.with_name(f"{path.stem}-labels.jsonl")
    if file.exists() and file_hash(file) not in extraction.label_hashes:
        raise InputError(f"{file} is not as `extract` wrote it, so it is kept. Move it away first.")
    write_file(file, "".join(_label_line(opened.task, rows[id], labels[id], file) for id in labels))
    extraction.label_hashes = sorted({*extraction.label_hashes, file_hash(file)})
    extraction.save()
    return _measured(fields, extraction, rows, labels, file)


def _source(opened: OpenTask, path: Path, ids: Sequence[str]) -> tuple[Extraction, dict[str, Row]]:
    """The extraction that wrote this file, or else the latest with most of its ids."""
    known = extractions(opened.workspace, opened.task)
    known = [one for one in known if one.to == os.path.abspath(path)] or known
    best, most = None, 0
    for extraction in known:
        rows = {row.id: row for row in extraction.rows(opened.task.fields)}
        reader = IdReader(rows, ids)
        if (shared := sum(bool(reader.readings(id)) for id in ids)) > most:
            best, most = (extraction, rows), shared
    if best is None:
        raise InputError(
            f"{path}: none of its documents was extracted in {opened.workspace.folder}. Give the "
            "task and the workspace that `extract` had."
        )
    return best


def _json_lines(path: Path) -> Iterator[_Line]:
    for number, line in json_values(path, None):
        if not isinstance(line, dict) or not isinstance(line.get("answer"), dict):
            raise InputError(f'{path}:{number}: is not {{"id": ..., "answer": {{...}}}}.')
        yield _Line(f"{path}:{number}", as_text(line.get("id")), line)


def _table_lines(path: Path, sheet: Sheet) -> Iterator[_Line]:
    file, in_workbook = sheet.file(path), path.suffix.lower() == ".xlsx"
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    table = read_table(file, sheet.headings, sheet.name if in_workbook else None, None)
    needed = [sheet.own("id"), *(column.heading for column in sheet.columns)]
    if lost := [name for name in needed if folded(name) not in map(folded, table.columns)]:
        raise InputError(f"{file}: has no column {some_of(lost)}. Restore it.")
    for number, given in table.rows:
        cells = {folded(heading): cell for heading, cell in given.items()}
        yield _Line(f"{file}:{number}", as_text(cells[folded(needed[0])]), cells)


def _by_document(
    lines: Sequence[_Line], rows: Mapping[str, Row], problems: list[str]
) -> dict[str, list[_Line]]:
    reader = IdReader(rows, [line.id for line in lines])
    found: dict[str, list[_Line]] = {}
    for line in lines:
        if len(ids := reader.readings(line.id)) == 1:
            found.setdefault(ids[0], []).append(line)
        else:
            problems.append(f"{line.where}: {line.id!r} is not one document's id. Restore it.")
    return found


def _json_label(fields: Mapping[str, Field], line: _Line) -> Cells:
    return {
        name: _read(field, line.cells["answer"].get(name), line) for name, field in fields.items()
    }


def _table_label(
    fields: Mapping[str, Field],
    original: Cells,
    sheet: Sheet,
    line: _Line,
    lists: Sequence[tuple[Sheet, Sequence[_Line]]],
) -> Cells:
    flat = _flat(sheet.columns, line, original)
    for items, lines in lists:
        assert items.items is not None
        before = {str(n): claim.value for n, claim in enumerate(items.items.claims(original), 1)}
        claims = []
        for one in lines:
            was = before.get(as_text(one.cells.get(folded(items.own("item")))), {})
            cells = _nested(items.items.field.fields, _flat(items.columns, one, was), ())
            claims += [Claim(cells)] if any(cells.values()) else []
        flat[items.items.names] = tuple(claims)
    return _nested(fields, flat, ())


def _flat(columns: Sequence[Column], line: _Line, was: Cells) -> dict[tuple[str, ...], Claims]:
    """A cell that a spreadsheet has only respelt, as by dropping zeros, keeps its value."""
    flat = {}
    for column in columns:
        field, cell, claims = column.field, line.cells[folded(column.heading)], column.claims(was)
        written = field.show(claims)
        kept = as_text(cell) == written or (written and may_be_mangled(field, written, cell))
        flat[column.names] = claims if kept else _read(field, cell, line)
    return flat


def _nested(
    fields: Mapping[str, Field], flat: Mapping[tuple[str, ...], Claims], above: tuple[str, ...]
) -> dict[str, Claims]:
    cells = {}
    for name, field in fields.items():
        if (names := (*above, name)) in flat:
            cells[name] = flat[names]
        else:
            inner = _nested(field.fields, flat, names)
            cells[name] = (Claim(inner),) if any(inner.values()) else ()
    return cells


def _read(field: Field, raw: Any, line: _Line) -> Claims:
    try:
        return field.read(raw)
    except UnreadableError as error:
        raise InputError(f"{line.where}: {field.name}: {error}. Correct it.") from error


def _label_line(task: Task, row: Row, label: Cells, file: Path) -> str:
    source = {"text": row.text}
    if row.file is not None:
        inside = Path(row.file).is_relative_to(home := os.path.abspath(file.parent))
        source = {"file": Path(row.file).relative_to(home).as_posix() if inside else row.file}
    values = {name: field.restate(label[name]) for name, field in task.fields.items()}
    return exact_json.dumps({task.id_column or "id": row.id, **source, **values}) + "\n"


def _accepted(fields: Mapping[str, Field], row: Row, label: Cells) -> Iterator[bool]:
    """Whether each value without a flag was right. An item that the model missed is wrong."""
    flagged = {flag.path for flag in row.flags}
    for name, field in fields.items():
        pairs = field.pair(row.cells[name], label[name])
        if not row.cells[name]:
            yield from [not pairs] if name not in flagged else []
        else:
            yield from (p.same for p in pairs if (p.path if p.expected else name) not in flagged)


def _measured(
    fields: Mapping[str, Field],
    extraction: Extraction,
    rows: Mapping[str, Row],
    labels: Mapping[str, Cells],
    file: Path,
) -> Checked:
    whole = len(labels) == len(rows)
    # Rows that a person chose to check are no fair sample.
    sample = list(labels) if whole else [id for id in extraction.spot_checks if id in labels]
    rights = [list(_accepted(fields, rows[id], labels[id])) for id in sample]
    counts = [(len(own), own.count(False)) for own in rights if own]
    sums = Sums(*map(sum, zip(*((1, a, w, a * a, a * w, w * w) for a, w in counts))))
    promised, low = extraction.precision, precision_low(sums)
    said = ["No spot check is marked as checked, so the precision is not measured."]
    if sums.a:
        said = [
            f"In {plural(len(sample), 'row' if whole else 'spot check')}, {sums.a - sums.w:,} of "
            f"{plural(int(sums.a), 'accepted value')} were right: {percent(sums.precision)}, and "
            f"with 95% confidence at least {percent(low)}."
        ]
    if sums.a and promised:
        verdict = "bears out" if low >= promised else "is in line with"
        if sums.precision < promised:
            verdict = "is under"
        said.append(f"That {verdict} the promise of {100 * promised:g}%.")
    said.append(
        f"{file} has the {plural(len(labels), 'checked row')} as labels. To use them, list it "
        f'after your own in task.json, as in "labels": ["labels.csv", "{file.name}"].'
    )
    return Checked(
        checked_documents=len(labels),
        sampled_documents=len(sample),
        accepted_values=int(sums.a),
        wrong_values=int(sums.w),
        precision=sums.precision if sums.a else None,
        precision_low=low if sums.a else None,
        promised_precision=promised,
        labels=file,
        summary="\n".join(said),
    )
