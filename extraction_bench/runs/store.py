"""Runs on disk: `runs/<name>/` holds `run.json`, `ledger` and `docs/<id>.json`."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from extraction_bench import __version__, exact_json
from extraction_bench.calls.attempt import timestamp
from extraction_bench.calls.ledger import Ledger
from extraction_bench.errors import InputError, SetupError, some_of
from extraction_bench.files import (
    FORMAT,
    cannot_write,
    require_known_format,
    safe_name,
    write_file,
    write_json,
)
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.lock import locked
from extraction_bench.runs.record import Record
from extraction_bench.tasks.contents import REREAD, with_other_line_ends
from extraction_bench.tasks.document import Document
from extraction_bench.text import plural

_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass
class StoredRun:
    folder: Path
    identity: Identity
    # Facts that are no part of the identity: price, credit, platform, shards, and the like.
    details: dict[str, Any]
    created: str
    used: str
    notify: Callable[[str], None] = field(repr=False)
    reread: dict[str, None] = field(default_factory=dict, repr=False)  # ids, as they are met

    @classmethod
    def load(cls, folder: Path, notify: Callable[[str], None]) -> StoredRun:
        path = folder / "run.json"
        try:
            stored = json.loads(path.read_bytes())
            require_known_format(stored, path)
            identity = Identity.from_json(stored["identity"])
            return cls(
                folder, identity, dict(stored["details"]), stored["created"], stored["used"], notify
            )
        except (OSError, *_DAMAGE) as error:
            # Passing over it would hide what it has spent from the cap, and pay for it again.
            raise InputError(
                f"{path} is damaged or cannot be read ({type(error).__name__}). Restore it, or "
                f"move the folder out of {folder.parent} to start that run afresh."
            ) from error

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.folder / "ledger", self.notify)

    def save(self) -> None:
        write_json(
            self.folder / "run.json",
            {
                "model": self.identity.model,
                "identity": self.identity.to_json(),
                "details": self.details,
                "created": self.created,
                "used": self.used,
            },
        )

    def record_path(self, document_id: str) -> str:
        return f"{self.folder}{os.sep}docs{os.sep}{safe_name(document_id)}.json"

    def record(self, document: Document) -> Record | None:
        """The document's record, unless there is none, or it is damaged or stale."""
        record = self.read_record(self.record_path(document.id))
        if not record or record.id != document.id:
            return None
        forms = itertools.chain([document], with_other_line_ends(document))
        asked = record.digest.removesuffix(REREAD)
        found = next((form for form in forms if self.identity.file_digest(form) == asked), None)
        if found is None:
            return None
        # Only a record of earlier readers needs the document read, to see if its text holds.
        if record.reader is None and record.digest != self.identity.digest_of(found):
            self.reread[document.id] = None
            return None
        return record

    def reread_notices(self) -> list[str]:
        """Why `record` has passed over answers to files that have not changed."""
        notice = (
            f"{self.name}: the stored answer is stale for "
            f"{plural(len(self.reread), 'document')} ({some_of(self.reread)}), whose text reads "
            "differently in this version: with form entries, decoded mail, footnote marks apart "
            "and no hidden text. `run` asks again for these alone."
        )
        return [notice] if self.reread else []

    def records(self, but: Iterable[str] = ()) -> Iterator[Record]:
        """Every record, stale or not, except those of the ids in `but`."""
        folder = self.folder / "docs"
        names = set(os.listdir(folder) if folder.is_dir() else ())
        for name in sorted(names.difference(f"{safe_name(one)}.json" for one in but)):
            if name.endswith(".json") and (record := self.read_record(str(folder / name))):
                yield record

    def read_record(self, path: str) -> Record | None:
        try:
            with open(path, "rb", buffering=0) as file:
                stored = json.loads(file.readall().decode("utf-8"))
            if stored["format"] != FORMAT:
                require_known_format(stored, path)
            return Record.from_json(stored)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SetupError(f"{path}: cannot read ({error.strerror}).") from error
        except _DAMAGE:
            self.notify(
                f"{path}: this record is damaged, so its document counts as unfinished. Running "
                "the run again rebuilds it; a reply that is in the ledger is not paid for again."
            )
            return None

    def write_record(self, record: Record) -> None:
        line = exact_json.dumps(record.to_json())
        write_file(self.record_path(record.id), exact_json.to_bytes(line) + b"\n")

    def prove_writable(self) -> None:
        probe = self.folder / "docs" / ".probe"
        write_file(probe, b"\n")
        probe.unlink()


@dataclass(frozen=True)
class Workspace:
    folder: Path
    notify: Callable[[str], None] = lambda message: None

    def runs(self) -> list[StoredRun]:
        """Every run here, whatever its task, by name."""
        folders = sorted(path.parent for path in self.folder.glob("runs/*/run.json"))
        return [StoredRun.load(folder, self.notify) for folder in folders]

    def lock(self, identity: Identity) -> contextlib.AbstractContextManager[None]:
        # Outside the run's folder, so that a run can be locked before it has one.
        path = self.folder / ".locks" / identity.digest[:16]
        return locked(path, f"the {identity.model} run in {self.folder}")

    def create(
        self, identity: Identity, hints: Sequence[str], details: Mapping[str, Any]
    ) -> StoredRun:
        """A new run. `hints` are the words that tell it from the model's default run."""
        parts = [identity.model, identity.prompt, identity.split, "-".join(hints)]
        name = "__".join(_name_part(part) for part in parts if part)
        distinct = f"{name}{'-' if hints else '__'}{identity.digest[:8]}"
        return self.create_named((name, distinct), identity, details)

    def create_named(
        self, names: Sequence[str], identity: Identity, details: Mapping[str, Any]
    ) -> StoredRun:
        """A new run under the first of `names` that is free."""
        parent = self.folder / "runs"
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with locked(self.folder / ".locks" / "names", f"the runs in {self.folder}"):
                # Names that differ only in case are one name on some systems.
                taken = {path.name.lower(): path for path in parent.iterdir() if _holds_work(path)}
                name = next((name for name in names if not _is_run(taken.get(name.lower()))), None)
                if name is None or name.lower() in taken:
                    raise InputError(
                        f"{parent / (name or names[-1])} holds work that would be paid for again, "
                        "and its run.json is lost or wrong. Restore it, or move the folder away."
                    )
                now = timestamp()
                details = {"version": __version__, **details}
                run = StoredRun(parent / name, identity, details, now, now, self.notify)
                run.save()
        except OSError as error:
            raise cannot_write(parent, error) from error
        return run


def _is_run(folder: Path | None) -> bool:
    return folder is not None and (folder / "run.json").exists()


def _holds_work(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("run.json", "ledger", "docs"))


def _name_part(text: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,48}[A-Za-z0-9]|[A-Za-z0-9]", text):
        return text
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", text).strip("-.")[:40].strip("-.")
    return readable or exact_json.digest(text)[:8]
