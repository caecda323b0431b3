"""Problems found in several steps, gathered into one list."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from extraction_bench.errors import InputError

_LIST_HEAD = re.compile(r"[\d,]+ problems:\n  - ")


@contextlib.contextmanager
def gathering(problems: list[str], prefix: str = "") -> Iterator[None]:
    """End the block at an InputError, and add the problem, or each that it lists, to the others."""
    try:
        yield
    except InputError as error:
        message = str(error)
        head = _LIST_HEAD.match(message)
        listed = message[head.end() :].split("\n  - ") if head else [message]
        problems += [prefix + problem for problem in listed]
