"""Hashes of a user's code, so that a changed program is a new run and not a stale one."""

from __future__ import annotations

import contextlib
import functools
import inspect
import modulefinder
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from extraction_bench import exact_json
from extraction_bench.files import file_hash

# Other files among the arguments may be logs, which change with every run.
_SCRIPTS = (".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".jar", ".ps1")
_ADDRESS = re.compile(r" at 0x\w+")


def command_fingerprint(executable: Path | None, arguments: Sequence[str]) -> str:
    files = [executable] if executable else []
    files += [Path(a) for a in arguments if a.lower().endswith(_SCRIPTS) and os.path.isfile(a)]
    for script in [file for file in files if file.suffix == ".py"]:
        files += _local_imports(script.parent, script)
    for flag, module in zip(arguments, arguments[1:]):
        if flag == "-m":
            files += _local_imports(Path(), module)
    return exact_json.digest([file_hash(file) for file in files])[:16]


def _local_imports(folder: Path, entry: Path | str) -> Iterator[Path]:
    """The modules in the folder that a script or module imports. Nothing is executed."""
    finder = modulefinder.ModuleFinder([str(folder)])
    # It fails in several ways on what it cannot follow; what it has found by then still counts.
    with contextlib.suppress(Exception):
        if isinstance(entry, Path):
            finder.run_script(str(entry))
        else:
            finder.import_hook(entry, fromlist=["__main__"])
    paths = (getattr(module, "__file__", None) for module in finder.modules.values())
    return map(Path, sorted(filter(None, paths)))


def function_fingerprint(function: Callable[..., Any]) -> str:
    """Of the function's own source. What it calls is out of sight; a tag marks such changes."""
    bound = []
    while isinstance(function, functools.partial):
        bound.append(_ADDRESS.sub("", repr([*function.args, *function.keywords.items()])))
        function = function.func
    try:
        source = inspect.getsource(function if inspect.isroutine(function) else type(function))
    except (OSError, TypeError):  # typed at a prompt, or built in
        code = getattr(function, "__code__", None)
        parts = (code.co_code, code.co_names, code.co_consts) if code else function
        source = _ADDRESS.sub("", repr(parts))
    return exact_json.digest([source, bound])[:16]
