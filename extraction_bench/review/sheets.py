"""CSV files that we write and a person edits. Once edited, a file never loses a row."""

from __future__ import annotations

import codecs
import contextlib
import csv
import hashlib
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from extraction_bench.errors import BenchError, InputError
from extraction_bench.files import safe_name, write_file
from extraction_bench.formats.decoding import decode, encoding_of
from extraction_bench.formats.spreadsheet import csv_text, escape_cell
from extraction_bench.formats.tables import folded
from extraction_bench.review.corrections import NO_LABEL, SheetRow, read_sheet
from extraction_bench.review.mismatches import Passage
from extraction_bench.runs.lock import locked
from extraction_bench.tasks.labels.resaved import IdReader
from extraction_bench.tasks.task import Task

Row = Mapping[str, str]  # by column; a row is known by its `id` and `field`

_LONGEST_VALUE = 400
_MOST_CHANGES = 10
_LONGEST_PASSAGE_CELL = 2000


class WrittenSheet(NamedTuple):
    path: Path
    notices: Sequence[str]


def split_name(task: Task) -> str:
    """The split as part of a file's name."""
    plain = task.split.isascii() and task.split.replace("-", "").replace("_", "").isalnum()
    return task.split if plain and len(task.split) <= 60 else safe_name(task.split)


def sheet_name(stem: str, task: Task) -> str:
    return f"{stem}.csv" if task.split == task.splits[0] else f"{stem}-{split_name(task)}.csv"


def write_sheet(
    path: Path, columns: Sequence[str], rows: Sequence[Row], task: Task, replace: bool = True
) -> WrittenSheet:
    """Replace, if allowed, a sheet that nobody has edited. Any other gains the rows that it lacks.

    Where rows cannot be added safely, they go to another file beside it.
    """
    with sheet_lock(path):
        return _write_sheet(path, columns, rows, task, replace)


def sheet_lock(path: Path) -> contextlib.AbstractContextManager[None]:
    """Held from reading a sheet to writing it, since `report` and `serve` may both run."""
    return locked(path.parent / ".locks" / f"{path.name}.lock", str(path))


def _write_sheet(
    path: Path, columns: Sequence[str], rows: Sequence[Row], task: Task, replace: bool
) -> WrittenSheet:
    notices = []
    for target in _names(path):
        if not target.exists() or (replace and _untouched(target)):
            _replace(target, columns, rows)
            break
        try:
            rows = _lacking(target, columns, rows, task)
        except BenchError as error:
            notices.append(f"{target} is left as it is, because it cannot be read: {error}")
            if rows:
                continue
        if not rows:
            break
        if _append(target, rows):
            notices.append(f"{target} keeps its rows, and has {len(rows):,} new at the end.")
            break
    if target != path and rows:
        notices.append(f"New rows are in {target}. Copy those that you want into {path.name}.")
    return WrittenSheet(path, notices)


def _names(path: Path) -> Iterator[Path]:
    yield path
    yield path.with_name(f"{path.stem}.new.csv")
    yield from (path.with_name(f"{path.stem}.new{number}.csv") for number in count(2))


def _digest_file(path: Path) -> Path:
    """Holds the digest of the sheet as we wrote it. Without it, the sheet counts as edited."""
    return path.parent / ".locks" / f"{path.name}.sha256"


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _untouched(path: Path) -> bool:
    try:
        return _digest_file(path).read_bytes() == _digest(path.read_bytes())
    except OSError:
        return False


def _replace(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> None:
    data = _encoded(csv_text(columns, ([row.get(name) for name in columns] for row in rows)))
    # On Windows a file that is open in a spreadsheet cannot be replaced, even by the same bytes.
    if not path.exists() or path.read_bytes() != data:
        write_file(path, data)
        write_file(_digest_file(path), _digest(data))


def _lacking(path: Path, columns: Collection[str], rows: Sequence[Row], task: Task) -> list[Row]:
    held = read_sheet(path, list(columns), ("id", "field"))
    ids = IdReader([document.id for document in task.documents], [row.text("id") for row in held])
    keys = set()
    for row in held:
        readings = ids.readings(row.text("id"))
        keys.add((readings[0] if readings else None, folded(row.text("field"))))
    return [row for row in rows if (row["id"], folded(row["field"])) not in keys]


def _append(path: Path, rows: Sequence[Row]) -> bool:
    """Add rows in the file's own separator and column order, if it is UTF-8 and starts plainly."""
    data = path.read_bytes()
    if encoding_of(io.BytesIO(data)) not in ("utf-8", "utf-8-sig"):
        return False
    header = decode(data).splitlines()[0]
    for separator in ",;\t":
        headings = [folded(name) for name in next(csv.reader([header], delimiter=separator), [])]
        if {"id", "field"} <= set(headings):
            text = io.StringIO()
            writer = csv.writer(text, delimiter=separator)
            for row in rows:
                cells = {folded(name): escape_cell(value) for name, value in row.items()}
                writer.writerow(cells.get(heading, "") for heading in headings)
            gap = b"" if data.endswith((b"\n", b"\r")) else b"\r\n"
            write_file(path.resolve(), data + gap + _encoded(text.getvalue()))
            return True
    return False


def put_row(path: Path, columns: Sequence[str], held: Sequence[SheetRow], row: Row) -> None:
    """Write these columns into the `held` rows, or else as a new row. Other lines stay as they are.

    The caller holds `sheet_lock`. A file in another encoding becomes UTF-8, which holds any value.
    """
    text = decode(path.read_bytes()) if path.exists() else csv_text(columns, ())
    lines = list(io.StringIO(text.removeprefix("\ufeff"), newline=""))
    separator, header, records = _records(path, lines)
    known = {folded(heading.strip()) for heading in header.cells}
    if lacking := [name for name, value in row.items() if value and folded(name) not in known]:
        header.cells.extend(lacking)
    headings = [folded(heading.strip()) for heading in header.cells]
    starts = {int(one.where.rpartition(":")[2]) - 1 for one in held}
    targets = [record for record in records if record.start in starts]
    if not targets:
        lines[-1] += "" if lines[-1].endswith(("\n", "\r")) else "\r\n"
        targets = [_Record(len(lines), len(lines), [])]
    for record in targets:
        record.cells.extend([""] * (len(headings) - len(record.cells)))
        for name, value in row.items():
            if folded(name) in headings:
                record.cells[headings.index(folded(name))] = escape_cell(value)
    for start, end, cells in reversed([header, *targets] if lacking else targets):
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(cells)
        lines[start:end] = [line.getvalue()]
    write_file(path.resolve(), codecs.BOM_UTF8 + _encoded("".join(lines)))


class _Record(NamedTuple):
    start: int  # its first line, from 0
    end: int
    cells: list[str]


def _records(path: Path, lines: Sequence[str]) -> tuple[str, _Record, list[_Record]]:
    """The separator, the header and the rows under it."""
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        records: list[_Record] = []
        with contextlib.suppress(csv.Error):
            for cells in reader:
                records.append(_Record(records[-1].end if records else 0, reader.line_num, cells))
            for at, record in enumerate(records):
                if {"id", "field"} <= set(map(folded, record.cells)):
                    return separator, record, records[at + 1 :]
    raise InputError(f"{path}: has no header with `id` and `field`. Restore it, or move the file.")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def clipped(text: str, longest: int = _LONGEST_VALUE) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}... ({len(text) - longest:,} more characters)"


def passage_cell(passages: Iterable[Passage]) -> str:
    """The first passage of each value, for a spreadsheet."""
    first: dict[str, str] = {}
    for passage in passages:
        first.setdefault(passage.value, passage.excerpt)
    cell = "\n".join(f"... {excerpt} ..." for excerpt in dict.fromkeys(first.values()))
    return clipped(cell, _LONGEST_PASSAGE_CELL)


def change_lines(
    leaves: Sequence[tuple[str, str, str]], write: Callable[[str], str] = clipped
) -> list[str]:
    """Each name, with its value before and after. An object's JSON is too long to compare."""
    lines = [
        f"{write(name)}: {write(before or NO_LABEL)} → {write(after or NO_LABEL)}"
        for name, before, after in leaves[:_MOST_CHANGES]
    ]
    more = len(leaves) - len(lines)
    return [*lines, f"and {more:,} more"] if more else lines
