"""Notices about a task that leave nothing to decide, and so are printed only once."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from extraction_bench.errors import Settled, SetupError
from extraction_bench.files import cache_folder, write_file


def not_yet_told(notices: Sequence[str], task_file: Path) -> list[str]:
    """The notices, less the `Settled` ones printed since the task file was last saved."""
    settled = {notice for notice in notices if isinstance(notice, Settled)}
    if not settled:
        return list(notices)
    told: set[str] = set()
    with contextlib.suppress(OSError, RuntimeError, ValueError, SetupError):  # then it is repeated
        saved = task_file.stat().st_ctime_ns, task_file.stat().st_mtime_ns
        record = cache_folder() / "notices" / _digest(os.path.abspath(task_file))
        known = record.read_text("ascii").split() if record.exists() else []
        known = known if known[:1] == [_digest(saved)] else [_digest(saved)]
        told = {notice for notice in settled if _digest(notice) in known}
        if settled - told:
            write_file(record, "\n".join([*known, *map(_digest, settled - told)]))
    return [notice for notice in notices if notice not in told]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
