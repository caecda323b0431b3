"""Options written out as flags, for a command that we suggest."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from extraction_bench.workspace.tasks import TaskChoice


def as_flags(choice: TaskChoice, more: Iterable[tuple[str, object]] = ()) -> str:
    """The flags that chose these documents and this workspace, and any further options."""
    selection = choice.selection
    options = {
        "only": ",".join(selection.only) or None,
        "task": choice.task,
        "split": choice.split,
        "limit": selection.limit,
        "shard": selection.shard and "{}/{}".format(*selection.shard),
        "out": choice.out,
        "data": choice.data,
    }
    words = []
    for name, value in (*options.items(), *choice.suite_flags, *more):
        flag = "--" + name.replace("_", "-")
        if value is not None:
            words += [flag] if value is True else [flag, str(value)]
    if os.name == "nt":
        import subprocess  # here, to keep --help quick

        return subprocess.list2cmdline(words)
    return shlex.join(words)
