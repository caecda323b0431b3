"""The JSON Schema of a Pydantic class that is named as models.py:Invoice. The file is run."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from extraction_bench.errors import InputError, did_you_mean, some_of


def split_class(schema: Path) -> tuple[Path, str]:
    """The file, and the class that follows its name, if any."""
    name, _, chosen = schema.name.partition(".py:")
    if name == schema.name:
        return schema, ""
    return schema.with_name(f"{name}.py"), chosen.lstrip(":")


def class_schema(path: Path, name: str) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    try:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for our result
            module = _imported(path)
            classes = {n: c for n, c in vars(module).items() if _is_model(c)}
            if not name and len(classes) == 1:
                [name] = classes
            if model := classes.get(name):
                return (getattr(model, "model_json_schema", None) or model.schema)()
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path}: needs {error.name!r}, which this Python does not have. Run init with your "
            "project's Python, or save the class's model_json_schema() as JSON and give that."
        ) from error
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise InputError(
            f"{path}: gives no schema ({type(error).__name__}: {error}). Correct it, or give a "
            "JSON Schema."
        ) from error
    found = (
        f"has no Pydantic class {name!r}.{did_you_mean(name, classes)}"
        if name
        else "needs a class."
    )
    raise InputError(f"{path}: {found} Write {path}:NAME. It has: {some_of(classes) or 'none'}.")


def _is_model(value: Any) -> bool:
    """Pydantic 1 or 2, but not its own BaseModel."""
    bases = value.__mro__ if isinstance(value, type) else ()
    ours = [
        base.__module__.partition(".")[0] == "pydantic" and hasattr(base, "schema")
        for base in bases
    ]
    return any(ours) and not ours[0]


def _imported(path: Path) -> ModuleType:
    """Imports the file as part of its package, so that its own imports work."""
    path = path.resolve()
    root = next(
        folder
        for folder in path.parents
        if not (folder / "__init__.py").exists() or folder == folder.parent
    )
    package = path.parent.relative_to(root).parts
    # A name of our own, since the user's may be that of a loaded module, such as `types`.
    spec = importlib.util.spec_from_file_location(".".join([*package, "_task_schema"]), path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    search_path = list(sys.path)
    sys.path[:0] = [str(root), str(Path.cwd())]
    try:
        spec.loader.exec_module(module)
    finally:
        sys.path[:] = search_path
    return module
