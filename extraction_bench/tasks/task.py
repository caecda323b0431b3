"""A task: typed fields, documents and labels."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, did_you_mean, option, some_of
from extraction_bench.fields.field import Claims, Field
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.prompts import NamedPrompt
from extraction_bench.tasks.selection import Selection

if TYPE_CHECKING:
    from extraction_bench.fields.checks import Check

Cells = Mapping[str, Claims]
TASK_FILE = "task.json"


@dataclass(frozen=True)
class Task:
    name: str
    fields: Mapping[str, Field]
    documents: Sequence[Document] = field(repr=False)
    # By document id, with every field. Either every document has labels or none has.
    labels: Mapping[str, Cells] = field(repr=False)
    named: bool = True  # False if the name is only that of its folder or file
    split: str = "all"
    splits: tuple[str, ...] = ("all",)
    prompt: str = "v1"
    instructions: str = ""
    prompts: Mapping[str, NamedPrompt] = field(default_factory=dict, repr=False)
    example_ids: tuple[str, ...] = ()  # of this split, and so not among its documents
    evidence: bool = False
    judge: str | None = None  # the model that `all` asks about fields of prose
    checks: Sequence[Check] = ()
    # Names another rendering of the same documents, such as another OCR engine's text.
    variant: str = ""
    # The one field that a command's whole output fills, where it prints text and not JSON.
    text_field: str | None = None
    # By document id, JSON that a suite's own scorer needs beyond the labels.
    references: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # By document id and field, a second label that also counts as right.
    alternatives: Mapping[str, Cells] = field(default_factory=dict, repr=False)
    # The models whose answers the labels began as.
    drafted_by: tuple[str, ...] = ()
    # The column of the labels file that holds the ids, which a predictions file may use too.
    id_column: str | None = None
    # Documents without labels and labels without documents: known, but no part of the split.
    left_out: Sequence[str] = field(default=(), repr=False)
    # By document id, the cluster of related documents that it is in. One left out stands alone.
    clusters: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The documents with those that have no label yet. Empty if there are none of those.
    every_document: Sequence[Document] = field(default=(), repr=False)
    credit: str = ""
    pins: str = ""  # the source and version of downloaded data
    gated: bool = True  # a held-out split is reported, never gated
    notices: tuple[str, ...] = ()
    selection: Selection = Selection()
    split_size: int | None = None  # set once a selection is applied

    def select(self, selection: Selection) -> Task:
        """The same task with only the selected documents."""
        if selection == self.selection:
            return self
        if shown := [id for id in self.example_ids if id in (selection.only or ())]:
            raise InputError(
                f"{option('only')}: {shown[0]!r} is a prompt's example, so it is never asked or "
                "scored. Name another document."
            )
        chosen = set(selection.pick([document.id for document in self.documents]))
        part = self.part([document for document in self.documents if document.id in chosen])
        return replace(part, selection=selection)

    def part(self, documents: Sequence[Document]) -> Task:
        """The same task with only these documents. It remembers the size of its split."""
        return replace(self, documents=documents, split_size=self.split_documents)

    @property
    def labelled(self) -> bool:
        """Whether it has labels, or references for a suite's own scorer."""
        return bool(self.labels or self.references)

    @cached_property
    def options_digest(self) -> str:
        """Of every option of the fields, whether or not a model is told of it."""
        return exact_json.digest({name: field.spec() for name, field in self.fields.items()})

    def require_prompts(self, names: Sequence[str]) -> None:
        known = self.prompts or [self.prompt]
        for name in names:
            if name not in known:
                raise InputError(
                    f"{option('prompts')}: {self.name} has no prompt {name!r}."
                    f"{did_you_mean(name, known)} Its prompts: {some_of(known)}."
                )

    def cluster_of(self, id: str) -> Hashable:
        """The same for related documents, which together are one unit of an interval or a test."""
        return self.clusters.get(id, (id,))

    @property
    def document_clusters(self) -> Sequence[Hashable]:
        """Each document's cluster, in order. Empty if the task has none."""
        return [self.cluster_of(each.id) for each in self.documents] if self.clusters else ()

    def with_unlabelled(self) -> Task:
        """The task to ask when labels are to be drafted: every document whole, and no labels."""
        documents = [
            document._replace(requested=None) if self.drafted_by else document
            for document in self.every_document or self.documents
            if document.id not in self.example_ids
        ]
        return replace(self, documents=documents, labels={}, drafted_by=(), left_out=())

    @property
    def split_documents(self) -> int:
        """How many the whole split has, whatever the selection."""
        return self.split_size or len(self.documents)

    @property
    def whole(self) -> bool:
        """Whether no document of the split is left out."""
        return self.split_size in (None, len(self.documents))


class Predictions(NamedTuple):
    """Answers made elsewhere: by document id, JSON that `Field.read` takes, keyed by field name."""

    answers: Mapping[str, Mapping[str, Any]]
    notices: tuple[str, ...] = ()
