"""A task's named prompts, and the placeholders in their templates."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extraction_bench.fields.field import Claims
from extraction_bench.tasks.document import Document

DOCUMENT, FIELDS, SCHEMA = BUILT_IN = ("document", "fields", "schema")
# A quote or a line break between the braces shows JSON, which stays text.
_PLACEHOLDER = re.compile(r'\{\{([^{}"\n]*)\}\}')


class Example(NamedTuple):
    document: Document
    label: Mapping[str, Claims]


@dataclass(frozen=True)
class NamedPrompt:
    """Whatever is left at its default is our own wording, or the task's."""

    name: str
    system: str | None = None
    user: str | None = None
    instructions: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by a field's dotted path
    examples: tuple[Example, ...] = ()
    sampling: Mapping[str, float] = field(default_factory=dict)  # temperature, top_p and seed
    params: Mapping[str, Any] = field(default_factory=dict)
    chunk_tokens: int | None = None
    pages: str | None = None  # of each PDF, such as "1-3,7"

    @property
    def placeholders(self) -> list[str]:
        return placeholders(f"{self.system or ''}\n{self.user or ''}")

    @property
    def inputs(self) -> list[str]:
        """The label columns that it shows the model."""
        return sorted(set(self.placeholders).difference(BUILT_IN))


def placeholders(template: str) -> list[str]:
    return [name.strip() for name in _PLACEHOLDER.findall(template)]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces inside a value stay text."""
    return _PLACEHOLDER.sub(lambda found: values[found[1].strip()], template)
