"""How many workers this machine allows. A limit that is met in mid-call would lose a paid reply."""

from __future__ import annotations

import contextlib
import sys
import threading

# A worker has two threads; the third one's stack stands for the memory that its call needs.
_THREADS_EACH = 3
_FILES_EACH = 4  # a socket or a program's pipes, and a record
_FILES_KEPT_FREE = 32


def possible_workers(wanted: int, runs: int) -> int:
    """At most `wanted`, within the limits on threads, memory and open files; at least one."""
    possible = _startable_threads(wanted * _THREADS_EACH) // _THREADS_EACH
    if sys.platform != "win32":
        import resource

        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if files != resource.RLIM_INFINITY:
            # Each run holds its lock and its ledger open.
            possible = min(possible, (files - _FILES_KEPT_FREE - 2 * runs) // _FILES_EACH)
    return max(possible, 1)


def _startable_threads(most: int) -> int:
    counted, threads = threading.Event(), []
    try:
        with contextlib.suppress(RuntimeError, MemoryError):
            for _ in range(most):
                thread = threading.Thread(target=counted.wait, daemon=True)
                thread.start()
                threads.append(thread)
    finally:
        counted.set()
    for thread in threads:
        thread.join()
    return len(threads)
