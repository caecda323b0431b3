"""Runs a user's program once: no shell, bounded output, and a deadline on its whole group."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from typing import IO, NamedTuple

MAX_OUTPUT_BYTES = 32 * 2**20
_STDERR_KEPT = 4000
_WATCH_S = 0.05

_running: set[subprocess.Popen[bytes]] = set()


class ProgramOutput(NamedTuple):
    text: str
    seconds: float
    error: str | None = None  # set if the output cannot be trusted
    exit_status: int | None = None
    stderr: str | None = None


def run_process(
    arguments: Sequence[str], stdin: IO[bytes] | None, timeout_s: float
) -> ProgramOutput:
    # Files and not pipes: a grandchild that keeps a pipe open could hold us past the deadline.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                arguments,
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            return ProgramOutput("", 0.0, f"cannot start {arguments[0]}: {error.strerror}")
        problem = _wait(process, (stdout, stderr), timeout_s)
        seconds = time.monotonic() - started
        stdout.seek(0)
        stderr.seek(max(0, _size(stderr) - _STDERR_KEPT))
        complaint = stderr.read(_STDERR_KEPT).decode("utf-8", "replace")
        if problem is None and process.returncode:
            last_line = complaint.strip().rpartition("\n")[2][:300]
            problem = f"the command exited with status {process.returncode}: {last_line}"
            problem = problem.rstrip(": ")
        data = stdout.read(_STDERR_KEPT if problem else MAX_OUTPUT_BYTES)
        text = data.decode("utf-8-sig", "replace")
        return ProgramOutput(text, seconds, problem, process.returncode, complaint)


def end_all_processes() -> None:
    """Each has a process group of its own, which the terminal's Ctrl-C does not reach."""
    for process in list(_running):
        _end_group(process)


def _wait(
    process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], timeout_s: float
) -> str | None:
    exited, timed_out = threading.Event(), threading.Event()
    deadline = time.monotonic() + timeout_s

    def too_much() -> bool:
        return max(map(_size, outputs)) > MAX_OUTPUT_BYTES

    def watch() -> None:
        while not exited.wait(_WATCH_S):
            if time.monotonic() > deadline:
                timed_out.set()
            if timed_out.is_set() or too_much():
                _end_group(process)

    # A blocking wait, unlike one with a timeout, returns the moment the process ends.
    watcher = threading.Thread(target=watch, daemon=True)
    _running.add(process)
    watcher.start()
    try:
        process.wait()
    finally:
        exited.set()
        watcher.join()
        _end_group(process)
        _running.discard(process)
    if too_much():
        return f"the command wrote over {MAX_OUTPUT_BYTES >> 20} MB"
    return f"the command timed out after {timeout_s:g} s" if timed_out.is_set() else None


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
