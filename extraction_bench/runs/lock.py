"""One process at a time on a run. The system frees the lock when its holder dies."""

from __future__ import annotations

import contextlib
import errno
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from extraction_bench.errors import SetupError, option
from extraction_bench.files import cannot_write

_WAIT_S = 5.0


@contextlib.contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    except OSError as error:
        raise cannot_write(path.parent.parent, error) from error
    with file:
        deadline = time.monotonic() + _WAIT_S
        while not _try_lock(file, path):
            if time.monotonic() > deadline:
                raise SetupError(
                    f"Another process is working on {what}. Wait for it to end, then run this "
                    "again: nothing will be asked twice. Shards that run at once each need an "
                    f"{option('out')} folder of their own."
                )
            time.sleep(0.1)
        yield


def _try_lock(file: BinaryIO, path: Path) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES, errno.EDEADLK):
            return False
        raise SetupError(
            f"{path}: cannot lock ({error.strerror}). "
            f"Choose an {option('out')} folder on a local disk."
        ) from error
    return True
