"""Hashes of a user's code, so that a changed program is a new run and not a stale one."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import modulefinder
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from extraction_bench import exact_json
from extraction_bench.files import file_hash

_SCRIPTS = (".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".jar", ".ps1")
_SEPARATORS = re.compile(r"""[\s=@,;<>'"]+""")
_LARGEST_TEXT = 5_000_000
_ADDRESS = re.compile(r" at 0x\w+")


def named_files(arguments: Sequence[str]) -> dict[str, str]:
    """By name, a hash of each file that is an argument or stands in one, as in --prompt=FILE."""
    names = {
        word
        for argument in arguments
        for word in (argument.partition("=")[2], *_SEPARATORS.split(argument))
        if word != argument
    }
    names.update(a for a in arguments if not a.lower().endswith(_SCRIPTS))  # those are its code
    files = {}
    for name in sorted(names):
        with contextlib.suppress(OSError):
            if os.path.isfile(name) and not name.lower().endswith(".log"):
                files[name] = _text_hash(name)
    return files


def _text_hash(path: Path | str) -> str:
    """A hash that ignores a text file's line ends, which a checkout may change."""
    if os.path.getsize(path) <= _LARGEST_TEXT and b"\0" not in (data := Path(path).read_bytes()):
        return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
    return file_hash(path)


def command_fingerprints(executable: Path | None, arguments: Sequence[str]) -> tuple[str, str]:
    """Two hashes of its code: ignoring line ends, and exact, as some stored runs have it."""
    files = [executable] if executable else []
    files += [Path(a) for a in arguments if a.lower().endswith(_SCRIPTS) and os.path.isfile(a)]
    for script in [file for file in files if file.suffix == ".py"]:
        files += _local_imports(script.parent, script)
    for flag, module in zip(arguments, arguments[1:]):
        if flag == "-m":
            files += _local_imports(Path(), module)
    plain, exact = ([hashed(file) for file in files] for hashed in (_text_hash, file_hash))
    return exact_json.digest(plain)[:16], exact_json.digest(exact)[:16]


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
    """A hash of the function's own source. A change in what it calls needs a new tag."""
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
