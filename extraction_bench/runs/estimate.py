"""What asking a model about some documents will cost, at list price: peak rates and no cache."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from extraction_bench import exact_json
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import bigger_limit
from extraction_bench.fields.field import Field
from extraction_bench.providers.exchange import Usage
from extraction_bench.providers.model import Model
from extraction_bench.runs.record import Record
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_TOKENS_PER_VALUE = 12
_TOKENS_PER_QUOTE = 30
_ITEMS_PER_LIST = 3
_ANSWER_FRAME_TOKENS = 4
_FEEDBACK_BYTES = 2000
_LABELS_SAMPLED = 200


class Forecast(NamedTuple):
    """A run's real usage so far, which corrects the guess from the price file."""

    input_scale: float
    output_tokens: float  # per document, over all its attempts
    answers: int


class Estimator:
    """What a job's documents will cost. This base is for jobs that cost nothing.

    Dollars are None if the price is unknown. `recovery` replaces the job's own policy.
    """

    forecast: Forecast | None = None

    def usage(self, document: Document) -> Usage:
        return Usage(input=0, output=0)

    def expected_usd(self, documents: Sequence[Document], batch: bool = False) -> float | None:
        return 0.0

    def worst_case_usd(
        self, documents: Sequence[Document], recovery: str | None = None, batch: bool = False
    ) -> float | None:
        return 0.0

    def largest_usd(self, documents: Sequence[Document], recovery: str | None = None) -> float:
        """The worst case of the longest document; 0 if there is none, or no price."""
        return 0.0

    def warnings(self, documents: Sequence[Document]) -> Mapping[str, Sequence[str]]:
        """Under a heading each, the documents that may go wrong."""
        return {}


class ModelEstimator(Estimator):
    def __init__(
        self,
        task: Task,
        model: Model,
        prompter: Prompter,
        recovery: str,
        answered: Sequence[tuple[Document, Record]],
        text_bytes: dict[str, int],
    ) -> None:
        """`text_bytes` holds the sizes of texts, so that several models read each text once."""
        self._model = model
        self._prompter = prompter
        self._recovery = recovery
        self._text_bytes = text_bytes
        self._answer_tokens = min(_answer_tokens(task), model.max_output_tokens)
        self.forecast = self._learn(answered)

    def _guess(self, document: Document) -> Usage:
        return self._model.expected_usage(self._prompter.characters(document), self._answer_tokens)

    def _learn(self, answered: Sequence[tuple[Document, Record]]) -> Forecast | None:
        guessed = used_input = used_output = count = 0
        for document, record in answered:
            usages = [attempt.usage for attempt in record.attempts if attempt.usage]
            if usages:
                count += 1
                guessed += self._guess(document).total_input
                used_input += sum(usage.total_input for usage in usages)
                used_output += sum(usage.total_output for usage in usages)
        return Forecast(used_input / guessed, used_output / count, count) if guessed else None

    def usage(self, document: Document) -> Usage:
        guess = self._guess(document)
        if self.forecast is None:
            return guess
        return Usage(
            input=round(guess.total_input * self.forecast.input_scale),
            output=round(self.forecast.output_tokens),
        )

    def expected_usd(self, documents: Sequence[Document], batch: bool = False) -> float | None:
        if not self._model.priced:
            return None
        return sum(self._model.list_usd(self.usage(d), batch) or 0.0 for d in documents)

    def worst_case_usd(
        self, documents: Sequence[Document], recovery: str | None = None, batch: bool = False
    ) -> float | None:
        """Every request at its reservation, and every document asked a second time."""
        if not self._model.priced:
            return None
        model, total = self._model, 0.0
        for document in documents:
            size, limit = self._request_bytes(document), model.max_output_tokens
            first, with_feedback, bigger = (
                model.worst_case_usd(size, limit, batch) or 0.0
                for size, limit in (
                    (size, limit),
                    (size + limit + _FEEDBACK_BYTES, limit),
                    (size, bigger_limit(model)),
                )
            )
            second = {"local": 0.0, "retry": first, "feedback": with_feedback, "bigger": bigger}
            total += first + second.get(recovery or self._recovery, max(with_feedback, bigger))
        return total

    def largest_usd(self, documents: Sequence[Document], recovery: str | None = None) -> float:
        if not documents:
            return 0.0
        return self.worst_case_usd([max(documents, key=self._prompter.characters)], recovery) or 0.0

    def warnings(self, documents: Sequence[Document]) -> Mapping[str, Sequence[str]]:
        prompter, limit = self._prompter, self._model.context_tokens
        if not limit:
            return {}
        lines = [
            f"{document.id}: about {prompter.input_tokens(document):,} tokens"
            for document in documents
            if prompter.characters(document) > limit
            and prompter.input_tokens(document) > 0.9 * limit
        ]
        return {f"{self._model.name}: perhaps too long for its {limit:,} tokens": lines}

    def _request_bytes(self, document: Document) -> int:
        if self._prompter.attaches(document):
            return self._model.encode(self._prompter.prompt(document)).most_input_tokens
        key = document.content.digest + document.suffix  # the suffix says how bytes become text
        if key not in self._text_bytes:
            encoded = exact_json.to_bytes(exact_json.dumps(document.text))
            self._text_bytes[key] = len(encoded) - len('""')
        return self._template_bytes + self._text_bytes[key]

    @cached_property
    def _template_bytes(self) -> int:
        return self._model.encode(self._prompter.template).most_input_tokens


def _answer_tokens(task: Task) -> int:
    """Labels show how long lists really are. Only their sizes are used, and no model sees them."""
    values = float(_leaf_count(task.fields))
    if task.labels:
        labels = [task.labels[document.id] for document in task.documents[:_LABELS_SAMPLED]]
        leaves = sum(
            max(1, len(list(field.leaves(label.get(name, ())))))
            for label in labels
            for name, field in task.fields.items()
        )
        values = leaves / max(1, len(labels))
    per_value = _TOKENS_PER_VALUE + (_TOKENS_PER_QUOTE if task.evidence else 0)
    return round(_ANSWER_FRAME_TOKENS + values * per_value)


def _leaf_count(fields: Mapping[str, Field]) -> int:
    return sum(
        (_leaf_count(field.fields) or 1) * (_ITEMS_PER_LIST if field.many else 1)
        for field in fields.values()
    )
