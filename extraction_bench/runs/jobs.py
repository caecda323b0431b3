"""A job is a run that a command wants: which extractor, on which documents, under what identity."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from extraction_bench.errors import InputError, option
from extraction_bench.extractors.answers import Extractor
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import DEFAULT_POLICY
from extraction_bench.providers.exchange import Request
from extraction_bench.providers.model import Model
from extraction_bench.runs.caching import pays_to_cache
from extraction_bench.runs.estimate import Estimator, ModelEstimator
from extraction_bench.runs.identity import MODEL, Identity
from extraction_bench.runs.record import Record
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.prompts import NamedPrompt
from extraction_bench.tasks.task import Task

if TYPE_CHECKING:
    from extraction_bench.calls.caller import Asker

Answered = Sequence[tuple[Document, Record]]
REPLACES = "replaces_request"  # in the details of a run that stands in for a refused one


class Job(Protocol):
    """A kind of extractor is one class with these members.

    A job that names a `model` gets the ledger, the cap, pacing, retries and batches through the
    `Asker` that `extractor` is given.
    """

    @property
    def task(self) -> Task: ...

    @property
    def identity(self) -> Identity: ...

    @property
    def details(self) -> Mapping[str, Any]:
        """Facts for run.json that are no part of the identity."""

    @property
    def hints(self) -> Sequence[str]:
        """Settings that differ from the defaults, for the run's name."""

    @property
    def resumes(self) -> bool:
        """Whether stored records are kept. Free work is done afresh, so it cannot go stale."""

    @property
    def workers(self) -> int: ...

    @property
    def model(self) -> Model | None:
        """Where its calls go. None if it makes none."""

    @property
    def paced(self) -> bool:
        """Whether its calls keep to the provider's rate limits."""

    @property
    def smoke_test(self) -> bool:
        """Whether a new run must prove itself on two documents before the rest is paid for."""

    @property
    def cached(self) -> bool:
        """Whether its first call fills a cache, and so should end before the others start."""

    def planned(self, documents_left: int) -> Job:
        """The job as it should be carried out. Its identity stays."""

    def extractor(self, asker: Asker | None) -> Extractor:
        """`asker` is None exactly if `model` is."""

    def requests(self, document: Document) -> Iterator[Request]:
        """The first request for each part of the document."""

    def fallbacks(self) -> Sequence[Job]:
        """What to try in its place if the provider refuses its mechanism."""

    def obstacle(self, document: Document) -> str | None:
        """Why this document cannot be sent at all."""

    def estimator(self, answered: Answered, text_bytes: dict[str, int]) -> Estimator:
        """`answered` is a sample of the run's finished documents; `text_bytes` a shared cache."""

    def with_task(self, task: Task, **details: Any) -> Job:
        """The same extractor on other documents, with more details for run.json."""


@dataclass(frozen=True)
class OfflineJob:
    """Rules, a predictions file or a user's program: whatever calls no model of ours."""

    task: Task
    identity: Identity
    extract: Extractor
    details: Mapping[str, Any] = field(default_factory=dict)
    resumes: bool = False
    workers: int = 1
    hints: Sequence[str] = ()

    model = None
    paced = smoke_test = cached = False

    def planned(self, documents_left: int) -> Job:
        return self

    def extractor(self, asker: Asker | None) -> Extractor:
        return self.extract

    def requests(self, document: Document) -> Iterator[Request]:
        return iter(())

    def fallbacks(self) -> Sequence[Job]:
        return ()

    def obstacle(self, document: Document) -> str | None:
        return None

    def estimator(self, answered: Answered, text_bytes: dict[str, int]) -> Estimator:
        return Estimator()

    def with_task(self, task: Task, **details: Any) -> Job:
        return replace(self, task=task, details={**self.details, **details})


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
    hints: Sequence[str] = ()
    extra_details: Mapping[str, Any] = field(default_factory=dict)
    prompt: NamedPrompt | None = None  # None is the task's own wording
    temperature: float | None = None  # in place of the prompt's
    chunk_tokens: int | None = None  # likewise
    may_cache: bool = False
    cached: bool = False  # set by `planned`

    resumes = True

    def __post_init__(self) -> None:
        # Among documents that can be sent, one that cannot is named and scored as empty.
        kinds = {d.content.media_type for d in self.task.documents if self.prompter.attaches(d)}
        if kinds and not self.model.entry.attachments:
            raise InputError(
                f"{option('input', 'native')}: {self.model.name} does not accept "
                f"{', '.join(sorted(kinds))}. Leave it out to send the text, or choose another "
                "model."
            )

    @cached_property
    def prompter(self) -> Prompter:
        prompt = self.prompt or NamedPrompt(self.task.prompt)
        if self.temperature is not None:
            prompt = replace(prompt, sampling={**prompt.sampling, "temperature": self.temperature})
        prompt = replace(prompt, chunk_tokens=self.chunk_tokens or prompt.chunk_tokens)
        return Prompter(self.task, self.model, self.native, prompt, self.cached)

    @cached_property
    def identity(self) -> Identity:
        model = self.model
        template = model.encode(
            self.prompter.template._replace(cached=False), for_identity=True
        ).body
        return Identity.of(
            self.task,
            MODEL,
            model.name,
            self.prompt,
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
            temperature=self.temperature,
            chunk_tokens=self.chunk_tokens,
            inputs="\n".join(self.prompt.inputs if self.prompt else ()) or None,
        )

    @property
    def details(self) -> Mapping[str, Any]:
        model = self.model
        return {
            "provider": model.provider.name,
            "port": urlsplit(model.base_url).port,
            "simulated": model.simulated,
            **self.extra_details,
        }

    def planned(self, documents_left: int) -> Job:
        cached = self.may_cache and pays_to_cache(self.model, self.prompter, documents_left)
        return self if cached == self.cached else replace(self, cached=cached)

    def extractor(self, asker: Asker | None) -> Extractor:
        # Imported here, so that `estimate` starts without the reply parsers.
        from extraction_bench.extractors.model.extractor import ModelExtractor

        assert asker is not None
        return ModelExtractor(self.task.fields, self.model, self.prompter, self.recovery, asker)

    def requests(self, document: Document) -> Iterator[Request]:
        for part in self.prompter.parts(document):
            yield self.model.encode(self.prompter.prompt(part.document))

    def fallbacks(self) -> Sequence[ModelJob]:
        details = {**self.extra_details, REPLACES: self.identity.request}
        return [
            replace(self, model=model, hints=[model.mechanism, *self.hints], extra_details=details)
            for model in self.model.fallbacks(self.prompter.template.schema)
        ]

    def obstacle(self, document: Document) -> str | None:
        return self.prompter.obstacle(document)

    def estimator(self, answered: Answered, text_bytes: dict[str, int]) -> Estimator:
        return ModelEstimator(
            self.task, self.model, self.prompter, self.recovery, answered, text_bytes
        )

    def with_task(self, task: Task, **details: Any) -> Job:
        return replace(self, task=task, extra_details={**self.extra_details, **details})
