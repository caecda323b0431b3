"""Checks of a database. Each is one query that returns only the offending rows."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, cut_text
from extraction_bench.formats.decoding import open_text
from extraction_bench.sql import data_room
from extraction_bench.sql.database import Database, QueryError, database_in_file, database_in_memory
from extraction_bench.text import plural, table

CLEAN, FOUND, NOT_RUN, ERROR = "clean", "found", "not_run", "error"
_WIDEST_CELL = 80


class SqlCheck(NamedTuple):
    name: str
    file: str
    statement: str
    # Why the check does not apply to a database. A user's own checks apply to any.
    skip_reason: Callable[[Database], str | None] = lambda database: None


class SqlResult(NamedTuple):
    check: SqlCheck
    status: str
    total: int | None = None  # of offending rows; None unless the check ran to its end
    rows: Sequence[dict[str, Any]] = ()  # the first of them, as JSON
    reason: str | None = None


class CheckedDatabase(NamedTuple):
    file: Path | None  # None for the bundled data room
    results: Sequence[SqlResult]

    @property
    def offending_rows(self) -> int:
        return sum(result.total or 0 for result in self.results)

    @property
    def problems(self) -> list[str]:
        """The errors that prevent a verdict on the database."""
        if all(result.status == NOT_RUN for result in self.results):
            return [f"{self.file}: no check could run on it. Give your own with --checks DIR."]
        return [f"{r.check.file}: {r.reason}" for r in self.results if r.status == ERROR]

    def to_text(self) -> str:
        source = self.file or "The bundled data room, whose defects are planted"
        ran = sum(result.total is not None for result in self.results)
        heading = (
            f"{source}: {ran} of {len(self.results)} checks ran, and found "
            f"{plural(self.offending_rows, 'offending row')}."
        )
        return "\n\n".join([heading, *map(_paragraph, self.results)])

    def to_json(self) -> dict[str, Any]:
        document = {
            "database": None if self.file is None else str(self.file),
            "clean": not self.offending_rows and not self.problems,
            "checks": [
                {
                    "name": check.name,
                    "file": check.file,
                    "status": status,
                    "count": total,
                    "reason": reason,
                }
                for check, status, total, _, reason in self.results
            ],
            "findings": [
                {"check": result.check.name, "row": row}
                for result in self.results
                for row in result.rows
            ],
        }
        return {**document, "error": "\n".join(self.problems)} if self.problems else document


def check_database(
    file: Path | None, checks_folder: Path | None, max_rows: int, timeout_s: float
) -> CheckedDatabase:
    """Run the bundled checks and the user's. A user's check replaces one with its name."""
    if max_rows < 1:
        raise InputError(f"--max-rows {max_rows}: give a number from 1 up.")
    if not 0 < timeout_s < math.inf:
        raise InputError(f"--timeout {timeout_s:g}: give a number of seconds above 0.")
    own = [] if checks_folder is None else _read_checks(checks_folder)
    names = {check.name for check in own}
    bundled = [
        SqlCheck(name, f"bundled {name}.sql", statement, skip_reason)
        for name, statement, skip_reason in data_room.checks()
        if name not in names
    ]
    opening = database_in_memory(data_room.script()) if file is None else database_in_file(file)
    with opening as database:
        results = [_run_check(check, database, max_rows, timeout_s) for check in bundled + own]
    return CheckedDatabase(file, results)


def _read_checks(folder: Path) -> list[SqlCheck]:
    if not folder.is_dir():
        raise InputError(f"--checks {folder}: there is no such folder. Name one of .sql files.")
    checks = []
    for path in sorted(folder.rglob("*.[sS][qQ][lL]")):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if not name.startswith(".") and "/." not in name and not path.is_dir():
            with open_text(path) as file:
                checks.append(SqlCheck(name, str(path), file.read()))
    if not checks:
        raise InputError(f"--checks {folder}: it holds no .sql file. Put one query in each.")
    return checks


def _run_check(check: SqlCheck, database: Database, max_rows: int, timeout_s: float) -> SqlResult:
    if reason := check.skip_reason(database):
        return SqlResult(check, NOT_RUN, reason=reason)
    try:
        found = database.query(check.statement, max_rows, timeout_s)
    except QueryError as error:
        return SqlResult(check, ERROR, reason=str(error))
    columns = _distinct(found.columns)
    rows = [dict(zip(columns, map(_json_value, row))) for row in found.first_rows]
    return SqlResult(check, FOUND if found.total else CLEAN, found.total, rows)


def _distinct(columns: Sequence[str]) -> list[str]:
    """A join can give two columns one name."""
    names: list[str] = []
    for name in columns:
        while name in names:
            name += "_"
        names.append(name)
    return names


def _json_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _paragraph(result: SqlResult) -> str:
    if not result.total:
        reason = f": {result.reason}" if result.reason else ""
        return f"{result.check.name}: {result.status.replace('_', ' ')}{reason}"
    header = list(result.rows[0])
    rows = [[_cell(value) for value in row.values()] for row in result.rows]
    shown = f", of which the first {len(rows):,}" if len(rows) < result.total else ""
    listing = textwrap.indent(table(header, rows, left=range(len(header))), "  ")
    return f"{result.check.name}: {plural(result.total, 'row')}{shown}\n{listing}"


def _cell(value: Any) -> str:
    text = "NULL" if value is None else str(value)
    return cut_text(text, _WIDEST_CELL)
