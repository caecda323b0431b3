"""Reads an output file back once it is checked: the measured precision, and new labels."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, gathering, raise_problems, some_of
from extraction_bench.extracting.new_labels import write_labels
from extraction_bench.extracting.output import SUFFIXES
from extraction_bench.extracting.sheets import Sheet, SheetColumn, sheets_of
from extraction_bench.extracting.store import Row, StoredExtraction, extractions
from extraction_bench.fields.field import Claim, Claims, Field, UnreadableError
from extraction_bench.fields.types.dates import ORDERS
from extraction_bench.files import FORMAT
from extraction_bench.formats.json_files import json_values
from extraction_bench.formats.tables import folded, read_table
from extraction_bench.formats.workbook import Workbook
from extraction_bench.review_plan.bound import Sums, precision_low
from extraction_bench.review_plan.planning import share_text
from extraction_bench.tasks.labels.label_sheet import is_checked, is_unclear
from extraction_bench.tasks.labels.records import as_text
from extraction_bench.tasks.labels.resaved import DAY_NUMBER, IdReader, may_be_mangled, reads_as
from extraction_bench.tasks.task import Cells
from extraction_bench.text import percent, plural
from extraction_bench.workspace.tasks import OpenTask

_AS_WRITTEN = "ymd"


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
    is_json = _is_json(path)
    lines = list(_json_lines(path) if is_json else _table_lines(path, sheets[0]))
    extraction, rows = _source(opened, path, lines)
    mark = "checked" if is_json else folded(sheets[0].own("checked"))
    marks = [(line, line.cells.get(mark)) for line in lines]
    marked = [line for line, cell in marks if is_checked(cell)]
    notice = opened.context.monitor.notice
    if unclear := [
        f"{as_text(cell)[:20]!r} ({it.where})" for it, cell in marks if is_unclear(cell)
    ]:
        notice(f"Not taken for checked: {some_of(unclear, 3)}. Write yes or x.")
    if not marked:
        how = 'Add "checked": true to' if is_json else "Write yes under `checked` in"
        raise InputError(f"{path}: no row is marked. {how} each row that you have checked whole.")
    problems: list[str] = []
    own = _by_document(marked, rows, problems)
    if twice := [same[1].where for same in own.values() if same[1:]]:
        problems.append(f"{some_of(twice)}: repeats the id of an earlier row. Keep one of them.")
    items = []
    for sheet in () if is_json else sheets[1:]:
        # Saving under another name, or as another kind of file, leaves the other sheets behind.
        home = path if _holds(path, sheet) else Path(extraction.to)
        if home != path:
            notice(f"The items of {sheet.name} are read from {sheet.file(home)}.")
        items.append((sheet, _by_document(list(_table_lines(home, sheet)), rows, problems)))
    order = None if is_json else _date_order(sheets[0], lines, rows)
    labels = {}
    for id, (line, *_) in own.items():
        with gathering(problems):
            if is_json:
                labels[id] = _json_label(fields, line)
            else:
                lists = [(sheet, by_id.get(id, [])) for sheet, by_id in items]
                labels[id] = _table_label(fields, rows[id].cells, sheets[0], line, lists, order)
    raise_problems(problems)
    file = path.with_name(f"{path.stem}-labels.jsonl")
    said = write_labels(opened.task, extraction, rows, labels, file)
    return _measured(fields, extraction, rows, labels, file, said)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def _source(
    opened: OpenTask, path: Path, lines: Sequence[_Line]
) -> tuple[StoredExtraction, dict[str, Row]]:
    """The extraction that wrote this file. Ids alone cannot tell, as every month may have a 001."""
    fields = opened.task.fields
    known = extractions(opened.workspace, opened.task)
    known = [one for one in known if _is_json(Path(one.to)) == _is_json(path)]
    known = [one for one in known if one.to == os.path.abspath(path)] or known
    best, most = None, 0
    for extraction in known:
        rows = {row.id: row for row in extraction.rows(fields)}
        shared = 0
        for line, row in _with_rows(lines, rows):
            answer = line.cells.get("answer")
            given = set(map(as_text, (answer if isinstance(answer, dict) else line.cells).values()))
            shared += 1 + sum(field.show(row.cells[n]) in given for n, field in fields.items())
            shared += bool(row.flags) == bool(line.cells.get("review"))
        if shared > most:
            best, most = (extraction, rows), shared
    if best is None:
        raise InputError(
            f"{path}: none of its documents was extracted in {opened.workspace.folder}. Give the "
            "task and the workspace that `extract` had."
        )
    return best


def _with_rows(lines: Sequence[_Line], rows: Mapping[str, Row]) -> list[tuple[_Line, Row]]:
    reader = IdReader(rows, [line.id for line in lines])
    return [(line, rows[id]) for line in lines for id in reader.readings(line.id)[:1]]


def _date_order(sheet: Sheet, lines: Sequence[_Line], rows: Mapping[str, Row]) -> str | None:
    """The order in which a spreadsheet has rewritten dates. It reveals a swap of day and month."""
    votes: Counter[str] = Counter()
    for column in sheet.columns:
        variants = column.field.locale_variants()
        for line, row in _with_rows(lines, rows) if variants else ():
            written = column.field.show(column.claims(row.cells))
            if as_text(cell := line.cells[folded(column.heading)]) == written:
                votes[_AS_WRITTEN] += bool(written)
            else:
                votes.update(o for o, one in zip(ORDERS, variants) if reads_as(one, written, cell))
    (order, most), (_, next_most) = [*votes.most_common(2), (None, 0), (None, 0)][:2]
    return order if most > next_most else None


def _holds(path: Path, sheet: Sheet) -> bool:
    if path.suffix.lower() != ".xlsx":
        return sheet.file(path).exists()

    return sheet.name in Workbook(path).sheets


def _json_lines(path: Path) -> Iterator[_Line]:
    for number, line in json_values(path, None):
        if not isinstance(line, dict) or not isinstance(line.get("answer"), dict):
            raise InputError(f'{path}:{number}: is not {{"id": ..., "answer": {{...}}}}.')
        yield _Line(f"{path}:{number}", as_text(line.get("id")), line)


def _table_lines(path: Path, sheet: Sheet) -> Iterator[_Line]:
    file = sheet.file(path)
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    named = path.suffix.lower() == ".xlsx" and _holds(path, sheet)
    table = read_table(file, sheet.headings, sheet.name if named else None, None)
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
    order: str | None,
) -> Cells:
    flat = _flat(sheet.columns, line, original, order)
    for items, lines in lists:
        assert items.items is not None
        before = {str(n): claim.value for n, claim in enumerate(items.items.claims(original), 1)}
        claims = []
        for one in lines:
            was = before.get(as_text(one.cells.get(folded(items.own("item")))), {})
            cells = _nested(items.items.field.fields, _flat(items.columns, one, was, order), ())
            claims += [Claim(cells)] if any(cells.values()) else []
        flat[items.items.names] = tuple(claims)
    return _nested(fields, flat, ())


def _flat(
    columns: Sequence[SheetColumn], line: _Line, was: Cells, order: str | None
) -> dict[tuple[str, ...], Claims]:
    """A cell that a spreadsheet has only respelt, as by dropping zeros, keeps its value."""
    flat = {}
    for column in columns:
        field, cell, claims = column.field, line.cells[folded(column.heading)], column.claims(was)
        written = field.show(claims)
        variants = dict(zip(ORDERS, field.locale_variants()))
        if order and variants and not DAY_NUMBER.fullmatch(as_text(cell)):
            field = variants.get(order, field)
            kept = reads_as(field, written, cell)
        else:
            kept = as_text(cell) == written or bool(
                written and may_be_mangled(field, written, cell)
            )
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
    extraction: StoredExtraction,
    rows: Mapping[str, Row],
    labels: Mapping[str, Cells],
    file: Path,
    labels_text: str,
) -> Checked:
    whole = len(labels) == len(rows)
    # Rows that a person chose to check are no fair sample.
    sample = list(labels) if whole else [id for id in extraction.spot_checks if id in labels]
    rights = [list(_accepted(fields, rows[id], labels[id])) for id in sample]
    sums = Sums.of([(len(own), own.count(False)) for own in rights if own])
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
        said.append(f"That {verdict} the promise of {share_text(promised)}.")
    return Checked(
        checked_documents=len(labels),
        sampled_documents=len(sample),
        accepted_values=int(sums.a),
        wrong_values=int(sums.w),
        precision=sums.precision if sums.a else None,
        precision_low=low if sums.a else None,
        promised_precision=promised,
        labels=file,
        summary="\n".join([*said, labels_text]),
    )
