"""Files that we write: safe names, whole-or-nothing replacement, format versions."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import pkgutil
import re
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, SetupError

FORMAT = 1

_UNSAFE = re.compile(r"[^a-z0-9._-]|^[.-]|\.$")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_NAME = 100
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


def safe_name(name: str) -> str:
    """A file name for any text, distinct from other texts' names even where case is ignored."""
    if 0 < len(name) <= _LONGEST_NAME and not (_UNSAFE.search(name) or _WINDOWS_DEVICE.match(name)):
        return name
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60]
    return f"{readable}~{hashlib.sha256(name.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}"


def write_file(path: Path | str, content: str | bytes) -> None:
    """Replace the file in one step, so that a reader or a crash never meets half of it."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    partial = f"{path}.{os.getpid()}-{threading.get_ident()}.tmp"
    try:
        try:
            _write(partial, data)
        except FileNotFoundError:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            _write(partial, data)
        os.replace(partial, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(partial)
        raise cannot_write(path, error) from error


def _write(path: str, data: bytes) -> None:
    # open() makes three more system calls, and each one hands the interpreter to another thread.
    descriptor = os.open(path, _WRITE_FLAGS, 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def cannot_write(path: Path | str, error: OSError) -> SetupError:
    return SetupError(
        f"{path}: cannot write ({error.strerror or error}). Free some space, or choose a "
        "folder that you can write to; the same command then carries on."
    )


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    """Store a JSON document for people to read, stamped with the format version."""
    write_file(
        path, json.dumps({"format": FORMAT, **document}, indent=2, ensure_ascii=False) + "\n"
    )


def require_known_format(document: Mapping[str, Any], where: object) -> None:
    """Refuse what a later release stored, which this one might misread or overwrite."""
    found = document.get("format", FORMAT)
    if found != FORMAT or isinstance(found, bool):
        later = type(found) is int and found > FORMAT
        fix = "Upgrade extraction-bench." if later else f'Write "format": {FORMAT}.'
        raise InputError(
            f"{where}: has format {found!r}, and this release reads format {FORMAT}. {fix}"
        )


def file_hash(path: Path | str, algorithm: str = "sha256", prefix: bytes = b"") -> str:
    checksum = hashlib.new(algorithm, prefix)
    with open(path, "rb") as file:
        while block := file.read(2**16):
            checksum.update(block)
    return checksum.hexdigest()


def cache_folder() -> Path:
    """The user's cache folder for this program."""
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local"
    elif sys.platform == "darwin":
        base = Path.home() / "Library" / "Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "extraction-bench"


def bundled(package: str, name: str) -> bytes:
    """A data file that ships inside the package, be it a folder, a wheel or a zip."""
    data = pkgutil.get_data(package, name)
    if data is None:
        raise SetupError(f"{package} lacks its file {name}. Install extraction-bench again.")
    return data
