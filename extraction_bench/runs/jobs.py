"""A job is a run that a command wants: which extractor, on which documents, under what identity."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from extraction_bench.errors import InputError
from extraction_bench.extractors.extractor import Extractor
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import DEFAULT_POLICY
from extraction_bench.providers.model import Model
from extraction_bench.runs.identity import MODEL, Identity
from extraction_bench.tasks.task import Task


@dataclass(frozen=True)
class OfflineJob:
    task: Task
    identity: Identity
    extractor: Extractor
    details: Mapping[str, Any] = field(default_factory=dict)
    resumes: bool = False  # work that costs nothing is done afresh, so it cannot go stale
    workers: int = 1
    hints: Sequence[str] = ()


@dataclass(frozen=True)
class ModelJob:
    task: Task
    model: Model
    recovery: str = DEFAULT_POLICY
    native: bool = False
    tag: str | None = None
    repeat: int = 1
    workers: int = 8
    paced: bool = True
    smoke_test: bool = False
    # A study's runs stay out of `report`, and reuse matching replies from other runs.
    study: str | None = None
    hints: Sequence[str] = ()  # settings that differ from the defaults, for the run's name

    resumes = True

    def __post_init__(self) -> None:
        attached = {d.content.media_type for d in self.task.documents if self.prompter.attaches(d)}
        if refused := sorted(kind for kind in attached if not self.model.accepts(kind)):
            raise InputError(
                f"--input native: {self.model.name} does not accept {', '.join(refused)}. "
                "Leave the flag out to send the text, or choose another model."
            )

    @cached_property
    def prompter(self) -> Prompter:
        return Prompter(self.task, self.model, self.native)

    @cached_property
    def identity(self) -> Identity:
        model = self.model
        template = model.encode(self.prompter.template).body
        return Identity.of(
            self.task,
            MODEL,
            model.name,
            request=hashlib.sha256(template).hexdigest()[:16],
            host=model.host,
            mechanism=model.mechanism,
            reasoning=model.reasoning,
            max_output_tokens=model.max_output_tokens,
            input="native" if self.native else None,
            recovery=self.recovery,
            tag=self.tag,
            repeat=self.repeat,
            study=self.study,
        )

    @property
    def details(self) -> Mapping[str, Any]:
        model = self.model
        return {
            "provider": model.provider.name,
            "port": urlsplit(model.base_url).port,
            "simulated": model.simulated,
        }
