"""Large patterns are compiled when they are first needed, to keep start-up quick."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

_Made = TypeVar("_Made")


def once(make: Callable[..., _Made]) -> Callable[..., _Made]:
    """As `cache`, but workers that arrive together wait for the first, and do not repeat it."""
    lock, made = threading.Lock(), cache(make)

    @cache
    def in_turn(*arguments: object, **named: object) -> _Made:
        with lock:
            return made(*arguments, **named)

    return in_turn
