"""The most that we read. Each limit is far above real use, and docs/task-files.md lists them."""

from __future__ import annotations

MEGABYTE = 2**20

DOCUMENT_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE  # all the parts of an XLSX file, or the text parts of a DOCX file
ARCHIVE_PARTS = 10_000
PDF_PAGES = 10_000
JSON_BYTES = 500 * MEGABYTE  # a JSON file is parsed whole; CSV and JSON Lines are streamed
TASK_BYTES = 5 * MEGABYTE  # a task file or a JSON Schema
ROW_CHARACTERS = 50 * MEGABYTE
ROWS = 2_000_000
NESTING = 64
SCHEMA_NODES = 100_000  # of a JSON Schema, once its references are followed


def megabytes(size: int) -> str:
    return f"{-(-size // MEGABYTE):,} MB"
