"""The built-in tasks by name. Each is imported only when it is asked for."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from extraction_bench.net.downloads import Pin
    from extraction_bench.suites.suite import Suite, SuiteOptions

DEFAULT = "kleister-nda"
NAMES = (DEFAULT, "invoices", "statements", "finqa", "wcxb", "agentdocbench")


class BuiltIn(Protocol):
    NAME: str
    SPLITS: Sequence[str]  # the default first
    OPTIONS: Sequence[str]  # the further SuiteOptions that it takes

    def pins(self, options: SuiteOptions) -> list[Pin]: ...

    def load(self, options: SuiteOptions) -> Suite: ...


def built_in(name: str) -> BuiltIn:
    return cast(BuiltIn, importlib.import_module(f"{__package__}.{name.replace('-', '_')}"))
