"""How users name a prompt's run: MODEL@PROMPT."""

from __future__ import annotations

from collections.abc import Sequence

from extraction_bench.errors import InputError, did_you_mean, option, some_of
from extraction_bench.runs.identity import MODEL, Identity
from extraction_bench.tasks.task import Task


def names_of(identity: Identity) -> list[str]:
    """Its model, and for a run that has a prompt, the model with it."""
    model = identity.model
    return [model, f"{model}@{identity.prompt}"] if identity.kind == MODEL else [model]


def short_name(identity: Identity, task: Task) -> str:
    return names_of(identity)[-1] if task.prompts else identity.model


def require_prompts(task: Task, names: Sequence[str]) -> None:
    known = task.prompts or [task.prompt]
    for name in names:
        if name not in known:
            raise InputError(
                f"{option('prompts')}: {task.name} has no prompt {name!r}."
                f"{did_you_mean(name, known)} Its prompts: {some_of(known)}."
            )
