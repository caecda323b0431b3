"""Tables as people save them: CSV, TSV and XLSX, whatever stands above or around them."""

from __future__ import annotations

import contextlib
import csv
import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, did_you_mean, raise_problems
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import lines_of, open_text
from extraction_bench.formats.spreadsheet import unescape_cell
from extraction_bench.text import bare_name

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LINE_ITEMS = re.compile(r"(invoice|order)?(lines|(line)?items)|products|positionen|lignes")
_HEADER_WITHIN = 50  # rows
_SAMPLE_CHARACTERS = 2**18
_LONGEST_HEADING = 200
# "Discount %" and "Discount" are two columns.
SIGN_WORDS = str.maketrans({"%": " pct ", "#": " no "})

_Rows = Iterator[tuple[int, list[Any]]]


class TableRow(NamedTuple):
    number: int  # the line of a text file on which it starts, or the row of a sheet
    cells: dict[str, Any]  # by column: trimmed text, or a sheet's int, Decimal or bool


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Iterator[TableRow]  # read as they are asked for, without the empty ones


@functools.lru_cache(maxsize=4096)
def folded(heading: str) -> str:
    """As `bare_name`, but % and # count, and the result is never empty."""
    return bare_name(unicodedata.normalize("NFKC", heading).translate(SIGN_WORDS)) or heading


def read_table(
    path: Path,
    expected: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Open a table. Its header is the early row that has the most of the expected headings."""
    wanted = {folded(name) for name in expected}
    suffix = path.suffix.lower()
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{path}: cannot read {suffix} files. Save it as XLSX or CSV.")
    is_workbook = suffix in WORKBOOK_SUFFIXES
    rows = _sheet_rows(path, wanted, sheet) if is_workbook else _text_rows(path, wanted, encoding)
    filled = _filled(rows, path)
    first = list(itertools.islice(filled, _HEADER_WITHIN))
    if not first:
        raise InputError(f"{path}: is empty. It needs a header row that names its columns.")
    start = max(range(len(first)), key=lambda index: _header_score(first[index][1], wanted))
    number, header = first[start]
    headings = [str(cell) for cell in header]
    for top in (start, start - 1):
        if 0 <= top < len(first) - 1 and (
            joined := _two_row_header(first[top][1], first[top + 1][1], top == start, wanted)
        ):
            headings, start = joined, top + 1
            break
    raise_problems(
        [
            f"{path}:{number}: {count} columns are named {name!r}. Rename or delete all but one."
            for name, count in Counter(filter(None, headings)).items()
            if count > 1
        ]
    )
    body = itertools.chain(first[start + 1 :], filled)
    return Table([name for name in headings if name], _named(body, headings, path))


def _two_row_header(
    upper: Sequence[Any], lower: Sequence[Any], upper_is_header: bool, wanted: Collection[str]
) -> list[str] | None:
    """The headings, if `upper` has some that span several of `lower`, as Amounts does net and tax.

    A sub-heading stands alone unless it is repeated, or its group is expected or holds line items:
    then Amounts.net.
    """
    pairs = [(str(a), str(b)) for a, b in itertools.zip_longest(upper, lower, fillvalue="")]
    columns: list[tuple[str, str]] = []  # each one's group and own name
    group = ""
    for (above, below), (next_above, next_below) in zip(pairs, [*pairs[1:], ("", "")]):
        if above:
            group = above if below not in ("", above) else ""
            if group and (next_above or not next_below):
                return None
        if below and not group and below != above and upper_is_header:
            return None
        columns.append((group if below else "", below or above))
    # What starts in the first column is a title, unless another group follows.
    if not {group for group, _ in columns} - {"", columns[0][0]}:
        return None
    counts = Counter(name for _, name in columns)
    whole = {group for group, name in columns if folded(name) not in wanted}
    known = {group for group, name in columns if folded(name) in wanted}
    dotted = {
        group
        for group, name in columns
        if counts[name] > 1
        or (group in whole and any(folded(n) in wanted for n in (group, group + name)))
        or (_LINE_ITEMS.fullmatch(folded(group)) and group not in known)
    }
    return [f"{group}.{name}" if group and group in dotted else name for group, name in columns]


def _header_score(cells: Sequence[Any], wanted: Collection[str]) -> tuple[int, int]:
    names = {
        folded(cell) for cell in cells if isinstance(cell, str) and 0 < len(cell) < _LONGEST_HEADING
    }
    return sum(name in wanted for name in names), sum(not name.isdigit() for name in names)


def _best_score(rows: Iterable[tuple[int, list[Any]]], wanted: Collection[str]) -> tuple[int, int]:
    first = itertools.islice(rows, _HEADER_WITHIN)
    return max((_header_score(cells, wanted) for _, cells in first), default=(0, 0))


def _filled(rows: _Rows, path: Path) -> _Rows:
    for count, (number, cells) in enumerate(rows):
        if count > limits.ROWS:
            raise too_many_rows(path)
        cells = [unescape_cell(cell.strip()) if isinstance(cell, str) else cell for cell in cells]
        if cells.count("") < len(cells):
            yield number, cells


def too_many_rows(path: Path) -> InputError:
    return InputError(f"{path}: has more than the limit of {limits.ROWS:,} rows. Split it.")


def _named(rows: _Rows, headings: list[str], path: Path) -> Iterator[TableRow]:
    width = len(headings)
    # pandas and R write a row index under an empty first heading.
    unnamed = [index for index, name in enumerate(headings) if index and not name]
    problems = []
    for number, cells in rows:
        if cells == headings:  # exports that were joined end to end
            continue
        cells += [""] * (width - len(cells))
        stray = [i for i in (*unnamed, *range(width, len(cells))) if cells[i] != ""]
        if stray:
            problems.append(
                f"{path}:{number}: column {stray[0] + 1} holds {str(cells[stray[0]])[:40]!r} but "
                "has no heading. Name the column, or put double quotes around a value that "
                "contains the separator."
            )
        else:
            yield TableRow(number, {name: cell for name, cell in zip(headings, cells) if name})
    raise_problems(problems)


def _sheet_rows(path: Path, wanted: Collection[str], sheet: str | None) -> _Rows:
    from extraction_bench.formats.workbook import Workbook

    book = Workbook(path)
    if sheet is not None:
        if sheet not in book.sheets:
            raise InputError(
                f"{path}: has no sheet {sheet!r}.{did_you_mean(sheet, book.sheets)} "
                f"Its sheets are {', '.join(map(repr, book.sheets))}."
            )
        return book.rows(sheet)
    scores = {name: _best_score(book.rows(name), wanted) for name in book.visible}
    top = max(scores.values(), default=None)
    best = [name for name in scores if scores[name] == top != (0, 0)]
    if len(best) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, best))} fit equally well. Keep one, or "
            f'for labels name it in task.json: "sheet": "{best[0]}".'
        )
    return book.rows(best[0]) if best else iter(())


def _text_rows(path: Path, wanted: Collection[str], encoding: str | None) -> _Rows:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    with open_text(path, encoding) as file:
        lines = (line.replace("\0", "") for line in lines_of(file, path, limits.ROW_CHARACTERS))
        sample = _sample(lines)
        if sample and (stated := _SEPARATOR_LINE.fullmatch(sample[0])):
            separator, sample[0] = stated[1], "\n"
        else:
            separator = max(_SEPARATORS, key=lambda mark: _separator_score(sample, mark, wanted))
        if _has_too_many_rows(path, separator, encoding):
            raise too_many_rows(path)
        yield from _split(itertools.chain(sample, lines), separator, path)


def _has_too_many_rows(path: Path, separator: str, encoding: str | None) -> bool:
    """Counted first, so that a refusal takes neither the time nor the memory of reading them."""
    if not may_exceed_rows(path):
        return False
    with open_text(path, encoding) as file, contextlib.suppress(csv.Error):
        rows = csv.reader(lines_of(file, path), delimiter=separator, skipinitialspace=True)
        return next(itertools.islice(rows, limits.ROWS + 1, None), None) is not None
    return False


def may_exceed_rows(path: Path) -> bool:
    """Whether a file has enough line ends to be over the limit of rows."""
    if not path.is_file() or path.stat().st_size <= limits.ROWS:
        return False
    with open(path, "rb") as file:
        pieces = iter(lambda: file.read(limits.MEGABYTE), b"")
        return sum(piece.count(b"\n") or piece.count(b"\r") for piece in pieces) >= limits.ROWS


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in itertools.islice(lines, 4 * _HEADER_WITHIN):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return sample


def _separator_score(sample: list[str], mark: str, wanted: Collection[str]) -> tuple[int, ...]:
    """Known headings decide; failing those, how many rows split into the same number of cells."""
    try:
        rows = list(csv.reader(sample, delimiter=mark, skipinitialspace=True))
    except csv.Error:
        return (0,)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    known, named = _best_score(enumerate(rows), wanted)
    return known, max(widths.values(), default=0), named


def _split(lines: Iterable[str], separator: str, path: Path) -> _Rows:
    # A last, empty line is a row of its own unless an open quote swallows it.
    reader = csv.reader(itertools.chain(lines, [""]), delimiter=separator, skipinitialspace=True)
    start, held = 1, (0, [""])
    try:
        for cells in reader:
            if held[0]:
                yield held
            held, start = (start, cells), reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{start}: {error}. Check the row's double quotes.") from error
    if held[1]:
        raise InputError(
            f'{path}:{held[0]}: a double quote opens and never closes. Write "" for a quote '
            "inside a quoted value."
        )
