"""What makes a run the same run. Labels and matching rules are no part of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from extraction_bench import exact_json
from extraction_bench.fields.field import Field
from extraction_bench.tasks.task import Task

MODEL, RULES, CONTROL, PREDICTIONS, COMMAND, FUNCTION = (
    "model",
    "rules",
    "control",
    "predictions",
    "command",
    "function",
)
# Parts that are hashes, and so can be named but not shown.
_HASHED = {
    "fields": "the field list",
    "wording": "the instructions or field descriptions",
    "request": "the request template",
    "code": "the program's code",
}


@dataclass(frozen=True)
class Identity:
    task: str
    split: str
    kind: str
    model: str
    prompt: str
    fields: str
    variant: str = ""
    wording: str | None = None
    request: str | None = None
    host: str | None = None
    mechanism: str | None = None
    reasoning: str | None = None
    max_output_tokens: int | None = None
    input: str | None = None
    recovery: str | None = None
    command: str | None = None
    code: str | None = None
    timing: bool = False
    tag: str | None = None
    repeat: int = 1
    study: str | None = None  # its part in the reliability study; `report` leaves such runs out

    @classmethod
    def of(cls, task: Task, kind: str, model: str, **parts: Any) -> Identity:
        wording = wording_digest(task) if kind == MODEL else None
        return cls(
            task.name,
            task.split,
            kind,
            model,
            task.prompt,
            fields_digest(task),
            task.variant,
            wording,
            **parts,
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Identity:
        return cls(**{part.name: stored[part.name] for part in fields(cls) if part.name in stored})

    def to_json(self) -> dict[str, Any]:
        """Without defaults, so that a part added later leaves earlier digests as they are."""
        values = asdict(self)
        return {p.name: values[p.name] for p in fields(self) if values[p.name] != p.default}

    @property
    def digest(self) -> str:
        return exact_json.digest(self.to_json())

    def belongs_to(self, task: Task) -> bool:
        return (self.task, self.split, self.variant) == (task.name, task.split, task.variant)

    def changes_from(self, earlier: Identity) -> list[str]:
        """In words, each part that differs."""
        new, old = asdict(self), asdict(earlier)
        changed = [name for name in new if new[name] != old[name]]
        if set(changed) - {"request", "host", "recovery", "tag", "repeat", "prompt"}:
            changed = [name for name in changed if name != "request"]  # it follows from the rest
        return [
            _HASHED.get(name)
            or f"{name.replace('_', ' ')} ({old[name] or 'none'} to {new[name] or 'none'})"
            for name in changed
        ]


def fields_digest(task: Task) -> str:
    return exact_json.digest([_shapes(task.fields), task.evidence])[:16]


def wording_digest(task: Task) -> str:
    schemas = {name: [field.description, field.schema()] for name, field in task.fields.items()}
    return exact_json.digest([task.instructions, schemas])[:16]


def _shapes(task_fields: Mapping[str, Field]) -> dict[str, Any]:
    return {
        name: [field.type, field.many, _shapes(field.fields)] for name, field in task_fields.items()
    }
