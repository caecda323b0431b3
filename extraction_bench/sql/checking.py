"""Checking extracted data where it lands: in a SQLite file."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.sql import data_room
from extraction_bench.sql.checks import ERROR, NOT_RUN, SqlResult, read_checks, run_check
from extraction_bench.sql.database import database_in_file, database_in_memory


class CheckedDatabase(NamedTuple):
    file: Path | None  # None for the bundled data room
    results: Sequence[SqlResult]

    @property
    def offending_rows(self) -> int:
        return sum(result.total or 0 for result in self.results)

    @property
    def problems(self) -> list[str]:
        """Why there is no verdict on the database, if there is none."""
        if all(result.status == NOT_RUN for result in self.results):
            return [f"{self.file}: no check could run on it. Give your own with --checks DIR."]
        return [f"{r.check.file}: {r.reason}" for r in self.results if r.status == ERROR]

    def to_json(self) -> dict[str, Any]:
        return {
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


def check_database(
    file: Path | None, checks_folder: Path | None, most_rows: int, timeout_s: float
) -> CheckedDatabase:
    """Run the bundled checks and the user's. One of theirs replaces a bundled one of its name."""
    if most_rows < 1:
        raise InputError(f"--max-rows {most_rows}: give a number from 1 up.")
    if not 0 < timeout_s < math.inf:
        raise InputError(f"--timeout {timeout_s:g}: give a number of seconds above 0.")
    own = [] if checks_folder is None else read_checks(checks_folder)
    names = {check.name for check in own}
    checks = [*(check for check in data_room.checks() if check.name not in names), *own]
    opening = database_in_memory(data_room.script()) if file is None else database_in_file(file)
    with opening as database:
        results = [run_check(check, database, most_rows, timeout_s) for check in checks]
    return CheckedDatabase(file, results)
