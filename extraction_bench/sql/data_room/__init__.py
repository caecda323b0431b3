"""A small data room with one planted defect for each of six SQL checks. It is not a task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from extraction_bench.files import bundled
from extraction_bench.sql.database import Database

# The columns that each check reads, by table.
_READS = {
    "orphaned_fields": {"extracted_fields": "id document_id field value", "documents": "id"},
    "duplicate_documents": {"documents": "id entity_id category sha256 received_at"},
    "missing_required_items": {
        "data_room_requirements": "entity_id category",
        "entities": "id name",
        "documents": "entity_id category",
    },
    "unbalanced_balance_sheets": {"extracted_fields": "document_id field value"},
    "assets_under_another_brand": {
        "brand_assets": "id entity_id brand_name asset_type status",
        "entities": "id name brand_name",
    },
}


def script() -> str:
    """The statements that build the data room."""
    return _text("schema.sql") + _text("rows.sql")


def checks() -> Iterator[tuple[str, str, Callable[[Database], str | None]]]:
    """Each check's name and query, and a function that says why a database cannot run it."""
    yield "foreign_key_violations", _text("checks/foreign_key_violations.sql"), _no_foreign_key
    for name, reads in _READS.items():
        yield name, _text(f"checks/{name}.sql"), partial(_absent, reads)


def _text(name: str) -> str:
    return bundled(__name__, name).decode("utf-8")


def _absent(reads: Mapping[str, str], database: Database) -> str | None:
    absent = []
    for table, needed in reads.items():
        if columns := database.columns(table):
            absent += [f"column {table}.{name}" for name in needed.split() if name not in columns]
        else:
            absent.append(f"table {table}")
    return f"the database has no {', no '.join(absent)}" if absent else None


def _no_foreign_key(database: Database) -> str | None:
    return None if database.declares_foreign_key() else "the database declares no foreign key"
