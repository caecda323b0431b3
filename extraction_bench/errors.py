"""Failures that a user can put right. Each message says where, what was found and what to do."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_PROBLEMS_SHOWN = 50
_LONGEST_SHOWN = 60
_on_command_line = False


class BenchError(Exception):
    """The base of every expected failure."""


class InputError(BenchError):
    """A file, flag or value from the user cannot be used."""

    problems: Sequence[str] = ()  # each one, if the message lists several


class SetupError(BenchError):
    """The machine or the account is not ready: network, disk, key, credit, a missing extra."""


class OverBudgetError(BenchError):
    """What is left to ask is expected to cost more than the cap allows."""


class NoTextError(BenchError):
    """A document cannot be sent as text: it is a scan, empty, encrypted or broken."""


@contextmanager
def options_as_flags() -> Iterator[None]:
    """The command line runs inside this. It is a global so that worker threads see it too."""
    global _on_command_line
    before, _on_command_line = _on_command_line, True
    try:
        yield
    finally:
        _on_command_line = before


def on_command_line() -> bool:
    return _on_command_line


def option(name: str, value: object = True) -> str:
    """An option as the user writes it: --max-usd 2 on the command line, `max_usd=2` in Python."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not _on_command_line:
        return f"`{name}`" if value is True else f"`{name}={value!r}`"
    return flag(name) if value is True else f"{flag(name)} {'none' if value is None else value}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one InputError that lists every problem, if there are any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        lines = cut_list([f"  - {one}" for one in problems], _PROBLEMS_SHOWN, "  ... and {:,} more")
        error = InputError("\n".join([f"{len(problems):,} problems:", *lines]))
        error.problems = tuple(problems)
        raise error


@contextmanager
def gathering(problems: list[str], prefix: str = "") -> Iterator[None]:
    """End the block at an InputError, and add each of its problems to the others."""
    try:
        yield
    except InputError as error:
        problems += [prefix + problem for problem in error.problems or [str(error)]]


def quoted(raw: Any) -> str:
    """A raw value as a message shows it: short, on one line, and safe to print."""
    if isinstance(raw, (dict, list, tuple)):
        return "an object" if isinstance(raw, dict) else "a list"
    if isinstance(raw, str):
        return repr(cut_text(raw, _LONGEST_SHOWN))
    if raw is None or isinstance(raw, bool):
        return json.dumps(raw)
    if isinstance(raw, int) and abs(raw) >= 10**_LONGEST_SHOWN:
        return "a very long number"
    return str(raw)[:_LONGEST_SHOWN]


def cut_text(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "..."


def cut_list(items: Sequence[str], most: int, more: str = "and {:,} more") -> list[str]:
    """The first items, and then one that counts the rest."""
    return [*items[:most], more.format(len(items) - most)] if len(items) > most else list(items)


def some_of(names: Collection[str], shown: int = 10) -> str:
    """The first few names, for a message."""
    listed = ", ".join(name for name, _ in zip(names, range(shown)))
    return listed + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def first_few(names: Collection[str]) -> str:
    return some_of(names, 3)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a leading space, or nothing."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


class Settled(str):
    """A notice that needs no action, and so is printed only once. Other notices are plain str."""
