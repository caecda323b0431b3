"""Checks of a database. Each is one query that returns only the offending rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.formats.decoding import open_text
from extraction_bench.sql.database import Database, QueryError

CLEAN, FOUND, NOT_RUN, ERROR = "clean", "found", "not_run", "error"


class SqlCheck(NamedTuple):
    name: str
    file: str
    statement: str
    # Why the check does not apply to a database. A user's own checks apply to any.
    obstacle: Callable[[Database], str | None] = lambda database: None


class SqlResult(NamedTuple):
    check: SqlCheck
    status: str
    total: int | None = None  # of offending rows; None unless the check ran to its end
    rows: Sequence[dict[str, Any]] = ()  # the first of them, as JSON
    reason: str | None = None


def read_checks(folder: Path) -> list[SqlCheck]:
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


def run_check(check: SqlCheck, database: Database, most_rows: int, timeout_s: float) -> SqlResult:
    if reason := check.obstacle(database):
        return SqlResult(check, NOT_RUN, reason=reason)
    try:
        found = database.query(check.statement, most_rows, timeout_s)
    except QueryError as error:
        return SqlResult(check, ERROR, reason=str(error))
    columns = _distinct(found.columns)
    rows = [dict(zip(columns, map(_json_value, row))) for row in found.kept]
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
