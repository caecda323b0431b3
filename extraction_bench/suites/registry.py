"""The built-in tasks: every folder of this package. Each is imported only when it is asked for.

A suite's command-line flags are in its flags.json, so that they can be listed without importing it.
Each entry maps an option's name to argparse's keywords. "command" limits a flag to one command.
"""

from __future__ import annotations

import importlib
import json
import pkgutil
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol, cast

from extraction_bench import suites
from extraction_bench.files import bundled

if TYPE_CHECKING:
    from extraction_bench.net.downloads import Pin
    from extraction_bench.suites.suite import Suite, SuiteOptions

DEFAULT = "kleister-nda"
_FOUND = {
    each.name.replace("_", "-") for each in pkgutil.iter_modules(suites.__path__) if each.ispkg
}
NAMES = (DEFAULT, *sorted(_FOUND - {DEFAULT}))


class SuiteModule(Protocol):
    """What a suite's __init__.py defines."""

    NAME: str
    SPLITS: Sequence[str]  # the default first
    READS_LOCAL_COPY: bool  # whether it takes the `data` option

    def pins(self, options: SuiteOptions) -> list[Pin]: ...

    def load(self, options: SuiteOptions) -> Suite: ...


def built_in(name: str) -> SuiteModule:
    return cast(SuiteModule, importlib.import_module(f"{suites.__name__}.{name.replace('-', '_')}"))


@cache
def flags_of(name: str) -> dict[str, dict[str, Any]]:
    try:
        return dict(json.loads(bundled(suites.__name__, f"{name.replace('-', '_')}/flags.json")))
    except OSError:  # a suite need not have any
        return {}
