"""What surrounds an operation: the environment, the user's keys, and where progress goes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from extraction_bench.errors import on_command_line
from extraction_bench.providers.keys import checked_key, find_key, redact, stored_keys
from extraction_bench.providers.provider import Provider
from extraction_bench.providers.vendors import PROVIDERS
from extraction_bench.text import printable


class Progress(NamedTuple):
    done: int
    total: int
    failed: int
    spent_usd: float | None  # unconfirmed included; None if no job costs money
    cap_usd: float | None
    waiting: int  # calls that a rate limit holds back
    final: bool


class Monitor(Protocol):
    """Called from any thread."""

    def notice(self, message: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...


class _NoticesOnly:
    def notice(self, message: str) -> None:
        print(printable(message), file=sys.stderr)

    def progress(self, progress: Progress) -> None:
        """A library keeps quiet about work that is going well."""


@dataclass
class Context:
    monitor: Monitor = field(default_factory=_NoticesOnly)
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    # Asks the user for a provider's key, given its title. Nothing typed skips the provider.
    ask_key: Callable[[str], str] | None = None
    _keys: dict[str, str | None] = field(default_factory=dict, repr=False)

    @cached_property
    def _stored(self) -> Mapping[str, str]:
        return stored_keys(self.monitor.notice, self.environ)

    def key(self, provider: Provider) -> str | None:
        if provider.name not in self._keys:
            key = find_key(provider, self.environ, self._stored)
            if key is None and provider.needs_key and self.ask_key is not None:
                typed = self.ask_key(provider.title).strip()
                key = checked_key(typed, f"The {provider.title} key") if typed else None
            self._keys[provider.name] = key
        return self._keys[provider.name]

    def key_hider(self) -> Callable[[str], str]:
        """For what a user's program prints: it inherits the environment, keys and all."""
        variables = {name for provider in PROVIDERS.values() for name in provider.key_variables}
        sources = (self.environ, self._stored)
        keys = [source[name].strip() for source in sources for name in variables if name in source]
        return lambda text: redact(text, keys)


def missing_key(provider: Provider) -> str:
    ask = ", or add --ask-keys" if on_command_line() else ""
    return (
        f"no {provider.title} key. Set {provider.key_variables[0]}, put it in "
        f"~/.config/extraction-bench/keys.env{ask}."
    )
