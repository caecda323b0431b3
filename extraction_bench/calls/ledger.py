"""A run's spending ledger: an append-only file of JSON lines.

Invariants:
- A request is sent only after its reservation is on disk, and a reply is used only after it is.
- A reply and its cost are one line, so no crash can keep one without the other.
- A call's settled line replaces its reservation. A reservation that stands alone is unconfirmed.
So the ledger alone says what was paid, and any record can be rebuilt from it for nothing.
"""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import fsum
from pathlib import Path
from typing import BinaryIO, NamedTuple

from extraction_bench.calls.attempt import Attempt
from extraction_bench.files import FORMAT, cannot_write, require_known_format

_flush_to_disk = getattr(os, "fdatasync", os.fsync)


class Subject(NamedTuple):
    """What a call was about: a document, as it was then."""

    id: str
    digest: str


class Spend(NamedTuple):
    cost_usd: float = 0.0
    unconfirmed_usd: float = 0.0
    unpriced: int = 0  # calls whose price is unknown

    @property
    def total_usd(self) -> float:
        return self.cost_usd + self.unconfirmed_usd

    def plus(self, attempts: Iterable[Attempt | _Entry]) -> Spend:
        added = list(attempts)
        return Spend(
            self.cost_usd + fsum(attempt.cost_usd or 0.0 for attempt in added),
            self.unconfirmed_usd + fsum(attempt.unconfirmed_usd for attempt in added),
            self.unpriced + sum(attempt.cost_usd is None for attempt in added),
        )


class _Entry(NamedTuple):
    offset: int
    settled: bool
    answered: bool
    cost_usd: float | None
    unconfirmed_usd: float
    batch: str | None


class Ledger:
    """Any number of readers, and one writing process at a time; safe between threads."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self.path = path
        self.has_answer = False
        self.batch_ids: dict[str, str] = {}  # the provider's id for each of our batch tokens
        self._entries: dict[Subject, dict[str, _Entry]] = {}
        self._size = 0
        self._torn_end = False
        self._damaged: set[int] = set()
        self._writer: BinaryIO | None = None
        self._lock = threading.Lock()
        self._flush_lock = threading.Lock()
        self._flushed = 0
        if path.exists():
            self._load()
        for number in sorted(self._damaged):
            notify(
                f"{path}:{number}: this ledger line is torn or damaged. Its call is taken from the "
                "document's record, or else keeps its reservation as unconfirmed."
            )

    def _load(self) -> None:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    self._load_line(line, number)
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    self._damaged.add(number)
                self._size += len(line)
                self._torn_end = not line.endswith(b"\n")

    def _load_line(self, line: bytes, number: int) -> None:
        if line.isspace():
            return
        stored = json.loads(line.decode("utf-8"))
        if stored["format"] != FORMAT:
            require_known_format(stored, f"{self.path}:{number}")
        if "damaged_lines" in stored:
            self._damaged.difference_update(stored["damaged_lines"])
            return
        if "batch_id" in stored:
            self.batch_ids[stored["batch"]] = stored["batch_id"]
            return
        self._index(Subject(stored["id"], stored["digest"]), Attempt.from_json(stored), self._size)

    def _index(self, subject: Subject, attempt: Attempt, offset: int) -> None:
        calls = self._entries.setdefault(subject, {})
        if attempt.settled or attempt.call not in calls or not calls[attempt.call].settled:
            calls[attempt.call] = _Entry(
                offset,
                attempt.settled,
                attempt.answered,
                attempt.cost_usd,
                attempt.unconfirmed_usd,
                attempt.batch,
            )
        self.has_answer = self.has_answer or attempt.answered

    def subjects(self) -> list[Subject]:
        with self._lock:
            return list(self._entries)

    def history(self, subject: Subject) -> list[Attempt]:
        """Every attempt on this subject, oldest first."""
        with self._lock:
            offsets = [entry.offset for entry in self._entries.get(subject, {}).values()]
        if not offsets:
            return []
        attempts = []
        with self.path.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                attempts.append(Attempt.from_json(json.loads(file.readline())))
        return attempts

    def lacks(self, subject: Subject, attempts: Iterable[Attempt]) -> list[Attempt]:
        """Those of the attempts, say a record's, that the ledger has lost or has only reserved."""
        calls = self._entries.get(subject, {})
        return [a for a in attempts if a.call not in calls or a.settled > calls[a.call].settled]

    def restore(self, subject: Subject, attempts: Iterable[Attempt]) -> None:
        for attempt in self.lacks(subject, attempts):
            self.write(subject, attempt, flush=False)

    def is_answered(self, subject: Subject) -> bool:
        return any(entry.answered for entry in self._entries.get(subject, {}).values())

    def in_batches(self) -> Iterator[tuple[str, Subject, str]]:
        """The batch, subject and call of every reservation that a batch still holds."""
        for subject in self.subjects():
            for call, entry in list(self._entries[subject].items()):
                if entry.batch and not entry.settled:
                    yield entry.batch, subject, call

    def spend(self, about: Callable[[Subject], bool] = lambda subject: True) -> Spend:
        with self._lock:
            return Spend().plus(
                entry
                for subject, calls in self._entries.items()
                if about(subject)
                for entry in calls.values()
            )

    def write(self, subject: Subject, attempt: Attempt, flush: bool = True) -> None:
        """Append an attempt. Without `flush`, call `flush()` before acting on it."""
        stored = {"format": FORMAT, "id": subject.id, "digest": subject.digest, **attempt.to_json()}
        line = json.dumps(stored).encode() + b"\n"
        with self._lock:
            offset = self._append(line)
            self._index(subject, attempt, offset)
        if flush:
            self.flush(offset + len(line))

    def write_batch_id(self, token: str, batch_id: str) -> None:
        self._write_note({"batch": token, "batch_id": batch_id})
        self.batch_ids[token] = batch_id

    def acknowledge_damage(self) -> None:
        """Mark the damaged lines as dealt with, so that they are not reported for ever."""
        if self._damaged:
            self._write_note({"damaged_lines": sorted(self._damaged)})
            self._damaged.clear()

    def _write_note(self, note: Mapping[str, object]) -> None:
        with self._lock:
            self._append(json.dumps({"format": FORMAT, **note}).encode() + b"\n")
        self.flush()

    def _append(self, line: bytes) -> int:
        try:
            if self._writer is None:
                self._writer = self.path.open("ab", buffering=0)
            rest = b"\n" + line if self._torn_end else line
            self._torn_end = True
            while rest:
                written = self._writer.write(rest)
                self._size += written
                rest = rest[written:]
            self._torn_end = False
        except OSError as error:
            raise cannot_write(self.path, error) from error
        return self._size - len(line)

    def flush(self, up_to: int | None = None) -> None:
        # Threads that wait here find their lines covered by the flush before theirs.
        with self._flush_lock:
            size = self._size
            if self._writer is not None and self._flushed < (up_to or size):
                try:
                    _flush_to_disk(self._writer.fileno())
                except OSError as error:
                    raise cannot_write(self.path, error) from error
                self._flushed = size

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = None
