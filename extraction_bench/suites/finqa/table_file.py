"""The table that `program --table` is given."""

from __future__ import annotations

import csv
from decimal import Decimal
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError
from extraction_bench.formats.decoding import open_text
from extraction_bench.formats.json_files import read_json
from extraction_bench.suites.finqa.programs import Table


def read_table_file(path: Path) -> Table:
    """Rows, label first, from JSON (a list of rows, or a FinQA record), CSV or TSV."""
    with open_text(path) as file:
        lines = file.readlines()
    if path.suffix.lower() == ".json" or "".join(lines).lstrip().startswith(("[", "{")):
        rows = _json_rows(read_json(path), path)
    else:
        rows = _separated_rows(lines, path)
    if not rows:
        raise InputError(f"{path}: has no rows. Each row is a label followed by its numbers.")
    return rows


def _json_rows(value: Any, path: Path) -> Table:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    rows = value.get("table") if isinstance(value, dict) else value
    if not isinstance(rows, list) or not all(
        isinstance(row, list) and all(type(cell) in (str, int, Decimal) for cell in row)
        for row in rows
    ):
        raise InputError(
            f'{path}: expected rows such as [["revenue", "120", "135"]], or one FinQA record '
            'that has them under "table".'
        )
    return [[str(cell) for cell in row] for row in rows]


def _separated_rows(lines: list[str], path: Path) -> Table:
    """Every row counts and none is a header, which is why `read_table` does not serve here."""
    first = next((line for line in lines if line.strip()), "")
    separator = "\t" if "\t" in first else max(",;", key=first.count)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader if row]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}. Save it as CSV or JSON.") from None
