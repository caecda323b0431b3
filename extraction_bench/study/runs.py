"""The study's runs: their identities, and what they keep so that a report needs no flags.

A cell is one model with one mechanism and reasoning. Its runs differ only in `study`, `recovery`
and `repeat`: the first answers, a trial of each policy, and for a default cell two repeats.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from extraction_bench.providers.model import Model, resolve_model
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.settings import Settings
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.jobs import ModelJob
from extraction_bench.tasks.document import Document

FIRST_ANSWERS, TRIAL, REPEAT, BURST = "first", "policy", "repeat", "burst"
POLICIES = ("local", "retry", "feedback", "bigger", "stack")
# Past any number that --repeats gives, so that no other run has a reply to lend them.
_REPEAT_NUMBERS = {REPEAT: 101, BURST: 102}
_REPEAT_WORKERS = 4
_MOST_AT_ONCE = 1024


class Refused(NamedTuple):
    """A combination that the provider is known to refuse. It is never sent."""

    model: str
    mechanism: str | None
    reasoning: str | None
    reason: str


@dataclass(frozen=True)
class CellJob(ModelJob):
    default: bool = False  # what the model gets when no flag says otherwise
    default_mechanism: bool = False
    repeated: bool = False  # the default cell, or the one that the flags put in its place
    refused: Sequence[Refused] = ()  # the same model's

    @property
    def details(self) -> Mapping[str, Any]:
        model = self.model
        return {
            **super().details,
            "uses_tool": model.uses_tool,
            "responses_api": model.encode(self.prompter.template).url.endswith("/responses"),
            "refused": [refused._asdict() for refused in self.refused],
            "default": self.default,
            "default_mechanism": self.default_mechanism,
        }

    def on(self, documents: Sequence[Document]) -> CellJob:
        size = self.task.split_documents
        return replace(self, task=replace(self.task, documents=documents, split_size=size))

    def trial(self, policy: str) -> CellJob:
        return replace(self, study=TRIAL, recovery=policy, hints=[*self.hints, policy])

    def again(self, part: str) -> CellJob:
        """The same requests once more: a few at a time, or as a burst."""
        at_once = min(len(self.task.documents), _MOST_AT_ONCE)
        return replace(
            self,
            study=part,
            repeat=_REPEAT_NUMBERS[part],
            workers=at_once if part == BURST else _REPEAT_WORKERS,
            paced=part != BURST,
            hints=[*self.hints, part],
        )


def cell_of(identity: Identity) -> Identity:
    """The identity of the first answers of the cell that a study's run belongs to."""
    return replace(identity, study=FIRST_ANSWERS, recovery="local", repeat=1)


def decoder(details: Mapping[str, Any]) -> Model:
    """A stand-in that reads a run's stored replies. It shares only their wire format."""
    mechanism, reasoning = ("tool", "low") if details["responses_api"] else ("prompt", None)
    settings = Settings(mechanism, reasoning, base_url="http://localhost")
    return resolve_model(f"{details['provider']}/any", settings, PriceList("", {}, (), (), ()), {})
