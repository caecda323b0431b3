"""What makes a run the same run. Labels and matching rules are no part of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from extraction_bench import exact_json
from extraction_bench.fields.field import QUOTE_WIDTH, Field
from extraction_bench.tasks.contents import text_version
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.prompts import NamedPrompt
from extraction_bench.tasks.task import Task

MODEL, RULES, CONTROL, PREDICTIONS, COMMAND, FUNCTION = (
    "model",
    "rules",
    "control",
    "predictions",
    "command",
    "function",
)
# The split of the runs that `extract` makes, which keeps them out of reports and gates.
NEW_DOCUMENTS = "new-documents"
# Parts that are hashes, and so can be named but not shown.
_HASHED = {
    "fields": "the field list",
    "wording": "the instructions or field descriptions",
    "request": "the request template",
    "code": "the program's code",
    "files": "a file among the command's arguments",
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
    temperature: float | None = None  # where the user's option replaces the prompt's own
    chunk_tokens: int | None = None  # likewise
    files: str | None = None  # a hash of the files that a command names
    inputs: str | None = None  # the label columns that the prompt shows, a line each

    @classmethod
    def of(
        cls, task: Task, kind: str, model: str, prompt: NamedPrompt | None = None, **parts: Any
    ) -> Identity:
        wording = wording_digest(task, prompt) if kind == MODEL else None
        return cls(
            task.name,
            task.split,
            kind,
            model,
            prompt.name if prompt else task.prompt,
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

    def digest_of(self, document: Document) -> str:
        """A record or a reply under another digest answers an earlier form of the document."""
        # Commands, predictions and attachments depend on the file alone.
        attached = self.input == "native" and document.suffix == ".pdf"
        reads_text = self.kind in (MODEL, FUNCTION) and not attached
        return self.file_digest(document) + (text_version(document) if reads_text else "")

    def file_digest(self, document: Document) -> str:
        return document.digest_with(self.inputs.split("\n") if self.inputs else ())

    @property
    def names(self) -> list[str]:
        """As users name the run: its model, and MODEL@PROMPT if it has a prompt."""
        return [self.model, f"{self.model}@{self.prompt}"] if self.kind == MODEL else [self.model]

    def short_name(self, task: Task) -> str:
        return self.names[-1] if task.prompts else self.model

    def belongs_to(self, task: Task) -> bool:
        return (self.task, self.split, self.variant) == (task.name, task.split, task.variant)

    def changes_from(self, earlier: Identity, named_prompt: bool = False) -> list[str]:
        """In words, each part that differs."""
        hashed = {**_HASHED, "wording": "the prompt's content"} if named_prompt else _HASHED
        new, old = asdict(self), asdict(earlier)
        changed = [name for name in new if new[name] != old[name]]
        if set(changed) - {"request", "host", "recovery", "tag", "repeat", "prompt"}:
            changed = [name for name in changed if name != "request"]  # it follows from the rest
        return [
            hashed.get(name)
            or f"{name.replace('_', ' ')} ({_shown(old[name])} to {_shown(new[name])})"
            for name in changed
            if name != "inputs"  # they follow from the prompt
        ]


def _shown(part: object) -> object:
    return f"{part:g}" if isinstance(part, float) else part or "none"


def fields_digest(task: Task) -> str:
    return exact_json.digest([_shapes(task.fields), task.evidence])[:16]


def wording_digest(task: Task, prompt: NamedPrompt | None = None) -> str:
    schemas = {name: [field.description, field.schema()] for name, field in task.fields.items()}
    content = _prompt_content(task, prompt) if prompt else {}
    # The task's instructions are not sent with a prompt that has words of its own in their place.
    instructions = "" if {"system", "instructions"} & set(content) else task.instructions
    return exact_json.digest([instructions, schemas, *filter(None, [content])])[:16]


def _prompt_content(task: Task, prompt: NamedPrompt) -> dict[str, Any]:
    """Without defaults, so that an empty prompt is the task's own."""
    empty = vars(NamedPrompt(prompt.name))
    content = {key: value for key, value in vars(prompt).items() if value != empty[key]}
    if prompt.examples:
        content["examples"] = [
            [
                document.digest_with(prompt.inputs),
                {name: field.restate(label[name]) for name, field in task.fields.items()},
            ]
            for document, label in prompt.examples
        ]
    return content


def _shapes(task_fields: Mapping[str, Field]) -> dict[str, Any]:
    return {
        name: [field.type, field.many, _shapes(field.fields)]
        + ([field.quote_width] if field.quote_width != QUOTE_WIDTH else [])
        for name, field in task_fields.items()
    }
