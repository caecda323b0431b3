"""A SQLite database that can only be read.

The file is opened read-only, and an authorizer refuses every action that is not listed here, so a
query can neither change it nor attach, create or write another file.
"""

from __future__ import annotations

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Union

from extraction_bench.errors import BenchError, InputError
from extraction_bench.fields.field import UnreadableError
from extraction_bench.fields.spellings.numerals import EXACT, plain
from extraction_bench.fields.types.numeric import MoneyField

_RECURSIVE = 33  # SQLITE_RECURSIVE, which not every build of Python names
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, _RECURSIVE}
_READING_PRAGMAS = {
    "data_version",
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
}
_STEPS_BETWEEN_CLOCK_READINGS = 1000
_MONEY = MoneyField("amount")

SqlValue = Union[str, bytes, int, float, None]


class QueryError(BenchError):
    """A query did not run to its end."""


class QueryResult(NamedTuple):
    columns: list[str]
    first_rows: list[tuple[Any, ...]]
    total: int


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._refused = False
        connection.text_factory = lambda data: data.decode("utf-8", "replace")
        connection.create_function("amount", 1, _amount)
        connection.create_function("amount_difference", -1, _amount_difference)
        connection.execute("PRAGMA query_only = ON")
        connection.set_authorizer(self._authorize)

    def columns(self, table: str) -> set[str]:
        """A table's or view's column names in lower case: none if there is no such table."""
        found = self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        return {name.lower() for (name,) in found}

    def declares_foreign_key(self) -> bool:
        query = "SELECT 1 FROM sqlite_master AS t, pragma_foreign_key_list(t.name) LIMIT 1"
        return bool(self._connection.execute(query).fetchall())

    def query(self, statement: str, max_rows: int, timeout_s: float) -> QueryResult:
        """Run one statement to its end, keeping its first rows and counting them all."""
        end = time.monotonic() + timeout_s
        self._refused = False
        self._connection.set_progress_handler(
            lambda: time.monotonic() > end, _STEPS_BETWEEN_CLOCK_READINGS
        )
        try:
            with contextlib.closing(self._connection.execute(statement)) as cursor:
                if cursor.description is None:
                    raise QueryError("it holds no query. Write a SELECT of the offending rows.")
                columns = [column[0] for column in cursor.description]
                kept = list(islice(cursor, max_rows))
                return QueryResult(columns, kept, len(kept) + sum(1 for _ in cursor))
        # Before Python 3.11, a second statement is a Warning and a NUL a ValueError.
        except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
            if time.monotonic() > end:
                raise QueryError(
                    f"it did not end within {timeout_s:g} s. Add an index, or raise --timeout."
                ) from None
            if self._refused:
                raise QueryError("it does more than read. A check may only query.") from None
            if str(error) == "interrupted":  # sqlite3 swallows a Ctrl-C that meets the handler
                raise KeyboardInterrupt from None
            raise QueryError(f"{str(error).rstrip('.')}.") from None
        finally:
            self._connection.set_progress_handler(None, 0)

    def _authorize(self, action: int, subject: str | None, *rest: str | None) -> int:
        if action in _READING:
            return sqlite3.SQLITE_OK
        if action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _READING_PRAGMAS:
            return sqlite3.SQLITE_OK
        # SQLite asks this when it first sets up a table-valued function, and writes nothing.
        if action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master":
            return sqlite3.SQLITE_IGNORE
        self._refused = True
        return sqlite3.SQLITE_DENY


@contextlib.contextmanager
def database_in_file(path: Path) -> Iterator[Database]:
    if not path.is_file():
        raise InputError(f"--db {path}: there is no such file. Name a SQLite file.")
    address = f"{path.resolve().as_uri()}?mode=ro"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True, isolation_level=None)) as opened:
            opened.execute("SELECT count(*) FROM sqlite_master").fetchall()
            yield Database(opened)
    except sqlite3.Error as error:
        raise InputError(
            f"--db {path}: cannot read it ({error}). Name a SQLite file that no writer has locked."
        ) from error


@contextlib.contextmanager
def database_in_memory(script: str) -> Iterator[Database]:
    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as opened:
        opened.executescript(script)
        yield Database(opened)


# SQL functions for money. SQLite's own casts round to floats, and read '1,200' as 1.


@lru_cache(maxsize=1024, typed=True)
def _read_amount(value: SqlValue) -> Decimal | None:
    if isinstance(value, bytes):
        return None
    try:
        claims = _MONEY.read(value)
    except UnreadableError:
        return None
    return _MONEY.amount(claims[0].value) if claims else None


def _amount(value: SqlValue) -> str | None:
    """The amount as text that is the same however it was written, or NULL if there is none."""
    amount = _read_amount(value)
    return None if amount is None else plain(amount, 2)


def _amount_difference(*values: SqlValue) -> str | int | None:
    """The first amount less all the others: the number 0, else text. NULL if one is unreadable."""
    amounts = [amount for amount in map(_read_amount, values) if amount is not None]
    if not values or len(amounts) < len(values):
        return None
    difference = reduce(EXACT.subtract, amounts)
    return plain(difference, 2) if difference else 0
