"""The terminal: results on stdout; notices, errors and progress on stderr."""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TextIO

from extraction_bench.errors import SetupError
from extraction_bench.reports.text import printable, usd

if TYPE_CHECKING:
    from extraction_bench.runs.progress import Progress

_PIPED_EVERY_S = 5.0
_RATE_KNOWN_AFTER_S = 2.0


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        name = os.path.basename(sys.argv[0])
        python = "python" if os.name == "nt" else "python3"
        # How to start this program again, for the next command that we suggest.
        self.program = f"{python} {sys.argv[0]}" if name.endswith((".py", ".pyz")) else name
        self._live = sys.stderr.isatty()
        self._lock = threading.Lock()
        self._shown = 0  # the width of the live line
        self._start: tuple[float, int] | None = None
        self._last_piped = (0.0, "")
        self._told: set[str] = set()

    def result(self, text: str, document: Mapping[str, Any]) -> None:
        """A command's one result: for a person, or with --json for a program."""
        if self.as_json:
            _write(sys.stdout, json.dumps({"format": 1, **document}, indent=2, default=str) + "\n")
        else:
            self.say(text)

    def say(self, text: str) -> None:
        """Words for a person, which --json keeps off stdout."""
        with self._lock:
            self._erase()
            _write(sys.stderr if self.as_json else sys.stdout, printable(text) + "\n")

    def notice(self, message: str) -> None:
        with self._lock:
            if message not in self._told:
                self._told.add(message)
                self._erase()
                _write(sys.stderr, printable(message) + "\n")

    def ask_key(self, title: str) -> str:
        import getpass

        if sys.stdin is None or not sys.stdin.isatty():
            raise SetupError(
                "--ask-keys needs a terminal to type into, and there is none. Set the keys in the "
                "environment (such as OPENAI_API_KEY) or in ~/.config/extraction-bench/keys.env."
            )
        try:
            return getpass.getpass(f"{title} API key (not shown; Enter skips): ")
        except EOFError:
            return ""

    def progress(self, progress: Progress) -> None:
        now = time.monotonic()
        with self._lock:
            self._start = self._start or (now, progress.done)
            line = self._progress_line(progress, now - self._start[0], self._start[1])
            if self._live:
                line = "" if progress.final else line[: shutil.get_terminal_size().columns - 1]
                _write(sys.stderr, f"\r{line.ljust(self._shown)}\r")
                self._shown = len(line)
            else:
                self._pipe(line, progress, now)
            if progress.final:
                self._start, self._last_piped = None, (0.0, "")

    def _pipe(self, line: str, progress: Progress, now: float) -> None:
        when, last = self._last_piped
        if self._start and not when and not progress.final and not progress.waiting:
            when = self._start[0] - _PIPED_EVERY_S + 1  # the first line comes after a second
        began_waiting = progress.waiting and "waiting" not in last and now - when >= 1
        if line != last and (progress.final or began_waiting or now - when >= _PIPED_EVERY_S):
            _write(sys.stderr, f"{line}\n")
            self._last_piped = (now, line)

    def _progress_line(self, progress: Progress, elapsed_s: float, done_at_start: int) -> str:
        parts = [f"{progress.done:,}/{progress.total:,} done"]
        if progress.spent_usd is not None:
            cap = "(no cap)" if progress.cap_usd is None else f"of {usd(progress.cap_usd)}"
            parts.append(f"{usd(progress.spent_usd)} {cap} used")
        parts.append(f"{progress.failed:,} failed")
        if progress.waiting:
            parts.append(f"{progress.waiting} waiting for a rate limit")
        gained, left = (
            progress.done - done_at_start,
            progress.total - progress.done - progress.failed,
        )
        if gained and left > 0 and elapsed_s >= _RATE_KNOWN_AFTER_S and not progress.final:
            minutes, rest = divmod(round(elapsed_s * left / gained), 60)
            parts.append(f"{minutes}:{rest:02d} left")
        return ", ".join(parts)

    def _erase(self) -> None:
        if self._shown:
            _write(sys.stderr, f"\r{' ' * self._shown}\r")
            self._shown = 0


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno == errno.ENOSPC and stream is sys.stdout:
            raise SetupError("cannot write the output: the disk is full.") from error
        # Its reader has gone, as after `| head`. The work and its exit status must not suffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
