"""The sheets of an XLSX file, with each cell as its user sees it."""

from __future__ import annotations

import contextlib
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from extraction_bench.errors import BenchError, InputError, SetupError
from extraction_bench.formats import limits
from extraction_bench.formats.archive import UnsafeArchiveError, check_parts
from extraction_bench.formats.decoding import cannot_read
from extraction_bench.formats.spreadsheet import PercentCell

_LITERAL = re.compile(r'"[^"]*"|\\.')
_FORMAT_TOKEN = re.compile(r'"([^"]*)"|\\(.)|(.)')
_PADDED_FORMAT = re.compile(r"[- ]*0[- ]*0[-0 ]*")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref=["\']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})')
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # which openpyxl leaves as it is stored


class Workbook:
    def __init__(self, path: Path) -> None:
        try:
            import openpyxl
        except ImportError as error:
            raise SetupError(
                f'{path}: reading XLSX files needs the [xlsx] extra. Run `pip install ".[xlsx]"` '
                "in the extraction-bench folder, or `pip install openpyxl`, or save it as CSV."
            ) from error
        self._path = path
        try:
            if path.stat().st_size > limits.UNPACKED_BYTES:
                raise InputError(
                    f"{path}: is over the limit of {limits.megabytes(limits.UNPACKED_BYTES)}. "
                    "Save the sheet as CSV."
                )
            data = path.read_bytes()
        except OSError as error:
            raise cannot_read(path, error) from error
        with self._reading(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_parts(archive, archive.infolist())
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and extensions, never values
                self._values, self._formulas = (
                    openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
                    for computed in (True, False)
                )
        self.sheets: list[str] = [sheet.title for sheet in self._values.worksheets]
        self.visible = [name for name in self.sheets if self._values[name].sheet_state == "visible"]

    def rows(self, name: str) -> Iterator[tuple[int, list[Any]]]:
        """Each row with its number. A cell that is merged downwards stands in each of its rows."""
        with self._reading():
            merges = _merges(self._values[name])
            above: list[tuple[int, int, Any]] = []  # column, last row and value
            for number, cells in self._own_rows(name):
                above = [merge for merge in above if merge[1] >= number]
                if above and cells.count("") < len(cells):
                    for column, _, value in above:
                        cells += [""] * (column + 1 - len(cells))
                        cells[column] = value
                above += [
                    (c, last, cells[c]) for c, last in merges.get(number, ()) if c < len(cells)
                ]
                yield number, cells

    def _own_rows(self, name: str) -> Iterator[tuple[int, list[Any]]]:
        sheets = self._values[name], self._formulas[name]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong size
        for number, (cells, sources) in enumerate(zip(*(s.iter_rows() for s in sheets)), 1):
            for cell, source in zip(cells, sources):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{self._path}: cell {source.coordinate} has a formula that was never "
                        "calculated. Open the file in a spreadsheet program and save it."
                    )
            yield number, [_shown(cell) for cell in cells]

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnsafeArchiveError as error:
            raise InputError(f"{self._path}: {error}. Save the sheet as CSV.") from error
        except BenchError:
            raise
        except Exception as error:  # openpyxl does not wrap the errors of its parsers
            raise InputError(
                f"{self._path}: is encrypted, broken or not an XLSX file. Save it again as XLSX "
                "without a password, or as CSV."
            ) from error


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged cell. Streaming openpyxl omits them."""
    from openpyxl.utils import column_index_from_string

    merges: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        for letters, first, last in _MERGED.findall(source.read()):
            column = column_index_from_string(letters.decode()) - 1
            merges.setdefault(int(first), []).append((column, int(last)))
    return merges


def _shown(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str) and _ESCAPED_CONTROL.search(value):
        text = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if isinstance(value, (str, bool)):
        return value
    if isinstance(value, (int, float)):
        return _number(value, cell.number_format or "")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return value.isoformat() if isinstance(value, (datetime.date, datetime.time)) else str(value)


def _number(value: float, number_format: str) -> int | Decimal | str:
    # Spreadsheets show 15 digits; the rest is binary noise.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    layout = number_format.partition(";")[0]
    symbols = _LITERAL.sub("", layout)
    if "%" in symbols:
        return PercentCell(f"{number.scaleb(2):f}")
    if number != number.to_integral_value():
        return number
    if number >= 0 and _PADDED_FORMAT.fullmatch(symbols):
        return _padded(int(number), layout, symbols.count("0"))
    return int(number)


def _padded(number: int, layout: str, places: int) -> str:
    """A whole number in a format such as 000000 or "INV-"0000."""
    digits = str(number).zfill(places)
    surplus = len(digits) - places
    fillers = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return "".join(
        next(fillers) if symbol == "0" else quoted + escaped + symbol
        for quoted, escaped, symbol in _FORMAT_TOKEN.findall(layout)
    )
