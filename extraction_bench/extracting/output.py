"""Writes an extraction as CSV, XLSX or JSON Lines, a row at a time, and never over an edit."""

from __future__ import annotations

import contextlib
import csv
import datetime
import importlib.util
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, SetupError, option
from extraction_bench.extracting.sheets import Sheet, sheets_of
from extraction_bench.extracting.store import Row, StoredExtraction, replacing
from extraction_bench.fields.field import Claims, Field, item_step
from extraction_bench.files import file_hash
from extraction_bench.formats.spreadsheet import escape_cell
from extraction_bench.review_plan.flags import Flag, review_of
from extraction_bench.text import printable

SUFFIXES = (".csv", ".xlsx", ".jsonl")
_FLAGGED_COLOUR = "FFFFE699"
_EXACT_DIGITS = 15  # a spreadsheet rounds any more


class _SheetCell(NamedTuple):
    text: str
    value: Any = None  # the field's own, where the cell holds just one
    flagged: bool = False


def output_files(to: Path, fields: Mapping[str, Field]) -> list[Path]:
    return list(dict.fromkeys(sheet.file(to) for sheet in sheets_of(fields)))


def require_writable(to: Path, fields: Mapping[str, Field], ours: Collection[str]) -> None:
    """`ours` are the hashes of the files as they were last written."""
    if to.suffix.lower() not in SUFFIXES:
        raise InputError(f"{option('to', to)}: name a file that ends in {', '.join(SUFFIXES)}.")
    if to.suffix.lower() == ".xlsx" and importlib.util.find_spec("openpyxl") is None:
        raise SetupError(
            f"{to}: writing XLSX needs the [xlsx] extra. Run `pip install openpyxl`, or name a "
            ".csv file."
        )
    for path in output_files(to, fields):
        if path.exists() and (
            path.is_dir() or (path.stat().st_size and file_hash(path) not in ours)
        ):
            raise InputError(
                f"{path} was edited, or was not written by `extract` in this workspace, so it is "
                f"left as it is. Give another {option('to')}; no answer is paid for again."
            )


def write_output(
    extraction: StoredExtraction, fields: Mapping[str, Field], rows: Iterable[Row]
) -> None:
    to, spots = Path(extraction.to), set(extraction.spot_checks)
    with contextlib.ExitStack() as stack:
        partials = [stack.enter_context(replacing(path)) for path in output_files(to, fields)]
        if to.suffix.lower() == ".jsonl":
            _write_jsonl(partials[0], fields, rows, spots)
        else:
            sheets = sheets_of(fields)
            lines = (line for row in rows for line in _lines(sheets, row, row.id in spots))
            (_write_csv if to.suffix.lower() == ".csv" else _write_xlsx)(partials, sheets, lines)
        require_writable(to, fields, extraction.hashes)  # it may have been saved meanwhile
        # The old hashes stay until the files are replaced, in case that fails.
        new = list(map(file_hash, partials))
        extraction.hashes = [*new, *extraction.hashes]
        extraction.save()
    extraction.hashes = new
    extraction.save()


def _write_jsonl(
    path: Path, fields: Mapping[str, Field], rows: Iterable[Row], spots: Collection[str]
) -> None:
    with path.open("wb") as file:
        for row in rows:
            answer = {name: field.canonical(row.cells[name]) for name, field in fields.items()}
            line: dict[str, Any] = {"id": row.id, "answer": answer, "review": review_of(row.flags)}
            if row.id in spots:
                line["spot_check"] = True
            file.write(exact_json.to_bytes(exact_json.dumps(line)) + b"\n")


def _lines(sheets: Sequence[Sheet], row: Row, spot: bool) -> Iterator[tuple[int, list[_SheetCell]]]:
    """A document's lines, each with the number of its sheet."""
    flagged = {flag.path for flag in row.flags}
    cells = [
        _cell(it.field, it.claims(row.cells), it.heading in flagged or it.names[0] in flagged)
        for it in sheets[0].columns
    ]
    yield (
        0,
        [_SheetCell(row.id), *cells, _review(row.flags), _SheetCell("yes" * spot), _SheetCell("")],
    )
    for number, (_, items, columns) in enumerate(sheets[1:], 1):
        assert items is not None
        by_item: dict[str, list[Flag]] = {}
        for flag in row.flags:
            item, _, leaf = flag.path.partition("].")
            name = next((c.heading for c in columns if _is_within(leaf, c.heading)), leaf)
            by_item.setdefault(f"{item}]", []).append(flag._replace(field=name, path=leaf, name=""))
        claims = items.claims(row.cells)
        for index, (place, claim) in enumerate(zip(items.field.places(claims), claims), 1):
            own = by_item.get(items.heading + item_step(place), [])
            names = {flag.field for flag in own}
            cells = [_cell(it.field, it.claims(claim.value), it.heading in names) for it in columns]
            yield number, [_SheetCell(row.id), _SheetCell(str(index), index), *cells, _review(own)]


def _is_within(path: str, name: str) -> bool:
    return path == name or path.startswith(f"{name}[")


def _cell(field: Field, claims: Claims, flagged: bool) -> _SheetCell:
    value = claims[0].value if claims and not field.many else None
    return _SheetCell(field.show(claims), value, flagged)


def _review(flags: Sequence[Flag]) -> _SheetCell:
    names: dict[str, list[str]] = {}
    for name, reason in review_of(flags).items():
        names.setdefault(reason, []).append(name)
    text = " | ".join(f"{', '.join(own)}: {reason}" for reason, own in names.items())
    return _SheetCell(text, flagged=bool(flags))


def _write_csv(
    paths: Sequence[Path], sheets: Sequence[Sheet], lines: Iterable[tuple[int, list[_SheetCell]]]
) -> None:
    with contextlib.ExitStack() as stack:
        # With the byte-order mark by which Excel knows UTF-8.
        files = [p.open("w", encoding="utf-8-sig", errors="replace", newline="") for p in paths]
        writers = [csv.writer(stack.enter_context(file)) for file in files]
        for writer, sheet in zip(writers, sheets):
            writer.writerow(map(escape_cell, sheet.headings))
        for number, cells in lines:
            writers[number].writerow([escape_cell(cell.text) for cell in cells])


def _write_xlsx(
    paths: Sequence[Path], sheets: Sequence[Sheet], lines: Iterable[tuple[int, list[_SheetCell]]]
) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import PatternFill
    from openpyxl.utils import get_column_letter

    book, fill = Workbook(write_only=True), PatternFill("solid", fgColor=_FLAGGED_COLOUR)
    pages = [book.create_sheet(sheet.name) for sheet in sheets]

    def written(page: Any, cell: _SheetCell) -> Any:
        if not cell.text and not cell.flagged:
            return None
        value, layout = _typed(cell)
        made = WriteOnlyCell(page, value)
        if isinstance(value, str):
            made.data_type = "s"  # or one that starts with "=" would be a formula
        made.number_format = layout
        if cell.flagged:
            made.fill = fill
        return made

    for page, sheet in zip(pages, sheets):
        page.freeze_panes = "B2"
        for number, heading in enumerate(sheet.headings, 1):
            width = 60 if heading == sheet.own("review") else 18
            page.column_dimensions[get_column_letter(number)].width = width
        page.append([written(page, _SheetCell(heading)) for heading in sheet.headings])
    for number, cells in lines:
        pages[number].append([written(pages[number], cell) for cell in cells])
    book.save(paths[0])


def _typed(cell: _SheetCell) -> tuple[Any, str]:
    """A workbook's value and number format. It is text unless a type holds it exactly."""
    text, value, _ = cell
    number = getattr(value, "amount", value)
    if isinstance(value, int):
        return value, "General"
    if isinstance(number, Decimal) and len(number.as_tuple().digits) <= _EXACT_DIGITS:
        places = -min(0, int(number.as_tuple().exponent))
        places = max(places, 2) if number is not value else places
        layout = f"0.{'0' * places}".rstrip(".")
        if text.endswith("%"):
            return number.scaleb(-2), f"{layout}%"
        currency = getattr(value, "currency", None)
        return number, f'{layout} "{currency}"' if currency else layout
    if type(value) is datetime.date and value.year >= 1900 and text == value.isoformat():
        return value, "yyyy-mm-dd"
    return printable(text.replace("\r\n", "\n")).translate(
        {0xFFFE: None, 0xFFFF: None}
    ) or None, "@"
