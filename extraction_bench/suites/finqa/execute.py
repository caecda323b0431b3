"""Executing one program of FinQA's language."""

from __future__ import annotations

from pathlib import Path

from extraction_bench.suites.finqa.programs import Value, run_program


def evaluate_program(program: str, table_file: Path | None) -> Value:
    """Raises ProgramError for a fault of the program, and InputError for one of the table."""
    if table_file is None:
        return run_program(program)
    from extraction_bench.suites.finqa.table_file import read_table_file

    return run_program(program, read_table_file(table_file))
