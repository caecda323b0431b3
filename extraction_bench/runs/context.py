"""What surrounds an operation: the environment, the user's keys, and where progress goes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from extraction_bench.errors import on_command_line
from extraction_bench.providers.credentials import Credentials, header_secrets_in, secrets_in
from extraction_bench.providers.keys import checked_key, redact, stored_keys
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
    _keys: dict[str, Credentials] = field(default_factory=dict, repr=False)

    @cached_property
    def _stored(self) -> Mapping[str, str]:
        return stored_keys(self.monitor.notice, self.environ)

    def key(self, provider: Provider) -> Credentials:
        """False if the user has given no way to sign in."""
        if provider.name not in self._keys:
            key = Credentials(provider, self.environ, self._stored)
            ask = None if key or not provider.needs_key else self.ask_key
            if ask and (typed := ask(provider.title).strip()):
                key.use_key(checked_key(typed, f"The {provider.title} key"))
            self._keys[provider.name] = key
        return self._keys[provider.name]

    def lacks_key(self, provider: Provider) -> bool:
        return provider.needs_key and not self.key(provider)

    def key_hider(self) -> Callable[[str], str]:
        """For what a user's program prints: it inherits the environment, keys and all."""
        keys = [
            key
            for provider in PROVIDERS.values()
            for source in (self.environ, self._stored)
            for key in (*secrets_in(provider, source), *header_secrets_in(provider, source))
        ]
        return lambda text: redact(text, keys)


def missing_key(provider: Provider) -> str:
    ask = ", or add --ask-keys" if on_command_line() else ""
    other = f" Or set {provider.other_sign_in}." if provider.other_sign_in else ""
    return (
        f"no {provider.title} key. Set {provider.key_variables[0]}, put it in "
        f"~/.config/extraction-bench/keys.env{ask}.{other}"
    )
