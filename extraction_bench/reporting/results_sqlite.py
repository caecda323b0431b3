"""A task's runs as SQLite tables. An export replaces its own tables and leaves any others."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import InputError, SetupError
from extraction_bench.fields.field import Claims, Field
from extraction_bench.files import FORMAT, cannot_write
from extraction_bench.providers.exchange import Usage
from extraction_bench.reporting.results import Results
from extraction_bench.runs.store import StoredRun

Rows = Iterator[tuple[Any, ...]]

# SQLite keeps this at byte 68 of the file, where it tells an export from any other database.
_APPLICATION_ID = b"XBEN"
_COLUMNS = {
    "runs": """name TEXT PRIMARY KEY, task TEXT, split TEXT, model TEXT, kind TEXT, prompt TEXT,
        tag TEXT, repeat INTEGER, complete INTEGER, earlier INTEGER, simulated INTEGER,
        done INTEGER, score REAL, ci_low REAL, ci_high REAL, cost_usd REAL, unconfirmed_usd REAL,
        usd_per_1000 REAL, p50_s REAL, p95_s REAL""",
    "documents": "id TEXT PRIMARY KEY, sha256 TEXT, slices TEXT",
    "records": """run TEXT, document_id TEXT, status TEXT, error TEXT, numerator REAL,
        denominator REAL, PRIMARY KEY (run, document_id)""",
    "cells": """run TEXT, document_id TEXT, field TEXT, label TEXT, answer TEXT, dropped TEXT,
        correct INTEGER, expected INTEGER, answered INTEGER, matched INTEGER, grounded INTEGER,
        PRIMARY KEY (run, document_id, field)""",
    "attempts": """run TEXT, document_id TEXT, number INTEGER, step TEXT, time TEXT,
        latency_s REAL, http_status INTEGER, fault TEXT, cost_usd REAL, unconfirmed_usd REAL,
        input_tokens INTEGER, output_tokens INTEGER, PRIMARY KEY (run, document_id, number)""",
    "metrics": "run TEXT, field TEXT, metric TEXT, value REAL",
}


def require_exportable(path: Path) -> None:
    """Refuse any existing file but an empty one or an earlier export."""
    folder = next(parent for parent in (*path.absolute().parents, path) if os.path.exists(parent))
    if not os.access(folder, os.W_OK):
        raise InputError(f"--sqlite {path}: {folder} is read-only. Name a file in another folder.")
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(
            f"--sqlite {path}: cannot be used ({error.strerror}). Name a file such as runs.sqlite."
        ) from error
    if header and not (header.startswith(b"SQLite format 3") and header[68:] == _APPLICATION_ID):
        raise InputError(
            f"--sqlite {path}: this file is not an export of extraction-bench, so it is left as "
            "it is. Name a new file."
        )


def export(path: Path, results: Results, stored: Sequence[StoredRun]) -> None:
    try:
        import sqlite3
    except ImportError as error:
        raise SetupError("--sqlite needs a Python that has the sqlite3 module.") from error

    require_exportable(path)
    tables = {
        "runs": _runs(results),
        "documents": _documents(results),
        "records": _records(results),
        "cells": _cells(results),
        "attempts": _attempts(results, stored),
        "metrics": _metrics(results),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Absolute, since SQLite gives names such as ":memory:" a meaning of its own.
        database = sqlite3.connect(path.absolute(), isolation_level=None)
        with contextlib.closing(database):
            database.execute("BEGIN IMMEDIATE")
            database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID, 'big')}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
            for name, rows in tables.items():
                database.execute(f"DROP TABLE IF EXISTS {name}")
                database.execute(f"CREATE TABLE {name} ({_COLUMNS[name]})")
                marks = ", ".join("?" for _ in database.execute(f"PRAGMA table_info({name})"))
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", _storable(rows))
            database.execute("COMMIT")
    except OSError as error:
        raise cannot_write(path, error) from error
    except sqlite3.Error as error:
        raise SetupError(
            f"--sqlite {path}: cannot export ({error}). Close other programs that use the file, "
            "or name another."
        ) from error


def _storable(rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    """SQLite refuses half of a surrogate pair, which JSON allows."""
    for row in rows:
        yield [
            value.encode("utf-8", "backslashreplace").decode()
            if isinstance(value, str) and not value.isascii()
            else value
            for value in row
        ]


def _runs(results: Results) -> Rows:
    for result in results.runs:
        run, identity, operations = result.run, result.run.identity, result.operations
        yield (
            *(run.name, identity.task, identity.split, run.model, identity.kind, identity.prompt),
            *(identity.tag, identity.repeat, run.complete, run.earlier, result.simulated, run.done),
            *(result.score, *(results.ci(result) or (None, None))),
            *(operations.cost_usd, operations.unconfirmed_usd, operations.usd_per_1000),
            *(result.p50_s, result.p95_s),
        )


def _documents(results: Results) -> Rows:
    for document in results.task.documents:
        yield document.id, document.content.digest, exact_json.dumps(dict(document.groups))


def _records(results: Results) -> Rows:
    for run in results.board.runs:
        for document, tally, state in zip(results.task.documents, run.tallies, run.states):
            ratio = tally.ratios.get(results.metric, (None, None))
            yield run.name, document.id, state.status, state.error, *ratio


def _cells(results: Results) -> Rows:
    task, labelled = results.task, results.labelled
    for run in results.board.runs:
        for document, tally, state in zip(task.documents, run.tallies, run.states):
            label = task.labels.get(document.id, {})
            for name, (answer, counts, _) in tally.cells.items():
                field = task.fields[name]
                judged = (counts.exact, counts.expected, counts.answered, counts.right)
                yield (
                    *(run.name, document.id, name),
                    *(_value(field, label.get(name, ())), _value(field, answer)),
                    state.dropped.get(name),
                    *(judged if labelled else (None, None, counts.answered, None)),
                    counts.grounded if task.evidence else None,
                )


def _value(field: Field, claims: Claims) -> str | None:
    """Text, so that money and leading zeros stay exact. Lists and objects are JSON."""
    if not claims:
        return None
    value = field.canonical(claims)
    return value if isinstance(value, str) else exact_json.dumps(value)


def _attempts(results: Results, stored: Sequence[StoredRun]) -> Rows:
    for run in stored:
        for record in filter(None, map(run.record, results.task.documents)):
            for number, one in enumerate(record.attempts, 1):
                yield (
                    *(run.name, record.id, number, one.step, one.time, one.latency_s),
                    *(one.http_status, one.fault, one.cost_usd, one.unconfirmed_usd),
                    *_tokens(one.usage),
                )


def _tokens(usage: Usage | None) -> tuple[int | None, int | None]:
    return (usage.total_input, usage.total_output) if usage else (None, None)


def _metrics(results: Results) -> Rows:
    for run in results.runs:
        for metric, value in run.metrics.items():
            yield run.name, None, metric, value
        for name, field in run.fields.items():
            for path, part in {name: field, **field.leaves}.items():
                for metric in ("precision", "recall", "f1"):
                    yield run.name, path, metric, part.score(metric)
