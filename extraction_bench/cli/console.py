"""The terminal: results on stdout; notices, errors and progress on stderr."""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TextIO

from extraction_bench.errors import SetupError
from extraction_bench.text import printable, usd

if TYPE_CHECKING:
    from extraction_bench.runs.context import Progress

_PIPED_EVERY_S = 5.0
_KNOWN_AFTER_S = 2.0
_LONGEST_VIEW_S = 600.0


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        name = os.path.basename(sys.argv[0])
        python = "python" if os.name == "nt" else "python3"
        # How to start this program again, for the next command that we suggest.
        self.program = f"{python} {sys.argv[0]}" if name.endswith((".py", ".pyz")) else name
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._lock = threading.Lock()
        self._shown = 0  # the width of the live line
        self._time_left: TimeLeft | None = None
        self._last_piped = (0.0, "")
        self.lost_output: str | None = None  # why stdout could not be written
        self._told: set[str] = set()

    def result(self, text: str, document: Mapping[str, Any]) -> None:
        """A command's one result: for a person, or with --json for a program."""
        if self.as_json:
            self._write(
                sys.stdout, json.dumps({"format": 1, **document}, indent=2, default=str) + "\n"
            )
        else:
            self.say(text)

    def say(self, text: str) -> None:
        """Text for a person. With --json it goes to stderr."""
        with self._lock:
            self._erase()
            self._write(sys.stderr if self.as_json else sys.stdout, printable(text) + "\n")

    def notice(self, message: str) -> None:
        with self._lock:
            if message not in self._told:
                self._told.add(message)
                self._erase()
                self._write(sys.stderr, printable(message) + "\n")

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
            self._time_left = self._time_left or TimeLeft(now, progress.done)
            left = progress.total - progress.done - progress.failed
            line = _progress_line(progress, self._time_left.seconds(now, progress.done, left))
            if self._live:
                line = "" if progress.final else line[: shutil.get_terminal_size().columns - 1]
                self._write(sys.stderr, f"\r{line.ljust(self._shown)}\r")
                self._shown = len(line)
            else:
                self._pipe(line, progress, now)
            if progress.final:
                self._time_left, self._last_piped = None, (0.0, "")

    def _pipe(self, line: str, progress: Progress, now: float) -> None:
        when, last = self._last_piped
        if self._time_left and not when and not progress.final and not progress.waiting:
            when = self._time_left.began - _PIPED_EVERY_S + 1  # the first line comes after a second
        began_waiting = progress.waiting and "waiting" not in last and now - when >= 1
        due = progress.final or began_waiting or now - when >= _PIPED_EVERY_S
        if due and line != last and progress.total:
            self._write(sys.stderr, f"{line}\n")
            self._last_piped = (now, line)

    def _write(self, stream: TextIO | None, text: str) -> None:
        """Never raises: the work goes on and keeps its exit status, whatever became of a stream."""
        if stream is None:  # closed before the program started
            return
        try:
            stream.write(text)
            stream.flush()
        except OSError as error:
            # A reader that has left, as after `| head`, loses nothing that it wanted.
            if stream is sys.stdout and error.errno not in (errno.EPIPE, errno.EINVAL, errno.EBADF):
                self.lost_output = error.strerror
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

    def _erase(self) -> None:
        if self._shown:
            self._write(sys.stderr, f"\r{' ' * self._shown}\r")
            self._shown = 0


class TimeLeft:
    """Estimates the remaining time from the pace of the later half of the run so far.

    Under a rate limit the first documents go out in a burst, much faster than the rest.
    """

    def __init__(self, now: float, done: int) -> None:
        self.began = now
        self._steps = deque([(now, done)])  # when each count was first seen

    def seconds(self, now: float, done: int, left: int) -> int | None:
        steps, elapsed_s = self._steps, now - self.began
        if done != steps[-1][1]:
            steps.append((now, done))
        while len(steps) > 2 and steps[1][0] <= now - min(elapsed_s / 2, _LONGEST_VIEW_S):
            steps.popleft()
        since, done_then = steps[0]
        if done <= done_then or left <= 0 or elapsed_s < _KNOWN_AFTER_S:
            return None
        return round((now - since) * left / (done - done_then))


def _progress_line(progress: Progress, seconds_left: int | None) -> str:
    parts = [f"{progress.done:,}/{progress.total:,} done"]
    if progress.spent_usd is not None:
        cap = "(no cap)" if progress.cap_usd is None else f"of {usd(progress.cap_usd)}"
        parts.append(f"{usd(progress.spent_usd)} {cap} used")
    parts.append(f"{progress.failed:,} failed")
    if progress.waiting:
        parts.append(f"{progress.waiting} waiting for a rate limit")
    if seconds_left is not None and not progress.final:
        parts.append(f"{seconds_left // 60}:{seconds_left % 60:02d} left")
    return ", ".join(parts)
