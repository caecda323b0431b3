"""What asking a model about some documents will cost, at list price and peak rates."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import NoTextError, option
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import bigger_limit
from extraction_bench.fields.field import Field
from extraction_bench.providers.exchange import Usage
from extraction_bench.providers.model import Model
from extraction_bench.runs.caching import prefix_tokens, saving_usd
from extraction_bench.runs.record import Record
from extraction_bench.tasks.chunks import CHARACTERS_PER_TOKEN, CHUNK_TOKENS
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

_TOKENS_PER_VALUE = 12
_TOKENS_PER_QUOTE = 30
_ITEMS_PER_LIST = 3
_ANSWER_FRAME_TOKENS = 4
_FEEDBACK_BYTES = 2000
_LABELS_SAMPLED = 200
_LONG_LABEL_VALUES = 100
_JSON_CHARACTERS_PER_TOKEN = 3.7
_QUOTE_CHARACTERS = 60  # with the keys around it
_SCHEMA_SHARE = 4  # answer tokens that stand for one value's part of the schema


class Forecast(NamedTuple):
    """A run's real usage so far, which corrects the guess from the price file."""

    input_scale: float
    output_scale: float  # over all attempts
    answers: int


class Estimator:
    """What a job's documents will cost. This base is for jobs that cost nothing.

    Dollars are None if the price is unknown. `recovery` replaces the job's own policy.
    """

    forecast: Forecast | None = None

    def usage(self, document: Document) -> Usage:
        return Usage(input=0, output=0)

    def calls(self, document: Document) -> int:
        """How many first requests it takes."""
        return 1

    def expected_usd(self, documents: Sequence[Document], batch: bool = False) -> float | None:
        return 0.0

    def cache_saving_usd(self, documents: Sequence[Document]) -> float:
        """What `expected_usd` has taken off for prompt caching."""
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
        self._task = task
        self._answer_tokens = min(_answer_tokens(task), model.max_output_tokens)
        self._long_answers: dict[str, int] = {}
        self.forecast = self._learn(answered)

    def _long_answer(self, document: Document) -> int:
        """The tokens of a label with long lists, written as an answer. 0 for any other."""
        if document.id not in self._long_answers:
            density = min(self._model.entry.characters_per_token, _JSON_CHARACTERS_PER_TOKEN)
            self._long_answers[document.id] = round(_label_size(self._task, document) / density)
        return self._long_answers[document.id]

    def _guesses(self, document: Document) -> Iterator[Usage]:
        """The usage of each call."""
        model, whole = self._model, self._long_answer(document)
        for part in self._prompter.parts(document):
            characters = self._prompter.characters(part.document)
            if not whole:
                yield model.expected_usage(characters, self._answer_tokens)
                continue
            # The schema, which `expected_usage` infers from the answer, is that of a short one.
            usage = model.expected_usage(characters, _leaf_count(self._task.fields) * _SCHEMA_SHARE)
            wanted, limit = round(whole * part.share), model.max_output_tokens
            yield usage._replace(output=min(wanted, limit - usage.reasoning))
            if wanted + usage.reasoning > limit and self._recovery != "local":
                limit = bigger_limit(model) if self._recovery in ("stack", "bigger") else limit
                yield usage._replace(output=min(wanted, limit - usage.reasoning))

    def _learn(self, answered: Sequence[tuple[Document, Record]]) -> Forecast | None:
        guesses: list[Usage] = []
        usages: list[Usage] = []
        count = 0
        for document, record in answered:
            if own := [attempt.usage for attempt in record.attempts if attempt.usage]:
                with contextlib.suppress(NoTextError):
                    guesses += list(self._guesses(document))
                    usages += own
                    count += 1
        guessed, used = Usage.total(guesses), Usage.total(usages)
        if not guessed.total_input:
            return None
        output_scale = used.total_output / max(1, guessed.total_output)
        return Forecast(used.total_input / guessed.total_input, output_scale, count)

    def _usages(self, document: Document) -> Iterator[Usage]:
        for guess in self._guesses(document):
            if self.forecast is None:
                yield guess
            else:
                yield Usage(
                    input=round(guess.total_input * self.forecast.input_scale),
                    output=round(guess.total_output * self.forecast.output_scale),
                )

    def usage(self, document: Document) -> Usage:
        return Usage.total(self._usages(document))

    def calls(self, document: Document) -> int:
        return len(self._prompter.parts(document))

    def _parts(self, documents: Sequence[Document]) -> Iterator[Document]:
        return (part.document for one in documents for part in self._prompter.parts(one))

    def expected_usd(self, documents: Sequence[Document], batch: bool = False) -> float | None:
        if not self._model.priced:
            return None
        usages = (usage for document in documents for usage in self._usages(document))
        uncached = sum(self._model.list_usd(usage, batch) or 0.0 for usage in usages)
        return uncached - (0.0 if batch and self._model.batch else self.cache_saving_usd(documents))

    def cache_saving_usd(self, documents: Sequence[Document]) -> float:
        if not self._prompter.template.cached or not documents:
            return 0.0
        scale = self.forecast.input_scale if self.forecast else 1.0
        inputs = [usage.total_input for one in documents for usage in self._usages(one)]
        tokens = min(round(prefix_tokens(self._model, self._prompter) * scale), *inputs)
        if tokens < (self._model.entry.cache_minimum or 0):
            return 0.0
        return saving_usd(self._model, tokens, len(inputs))

    def worst_case_usd(
        self, documents: Sequence[Document], recovery: str | None = None, batch: bool = False
    ) -> float | None:
        """Every request at its reservation, and every document asked a second time."""
        return self._worst_case_usd(self._parts(documents), recovery, batch)

    def _worst_case_usd(
        self, parts: Iterable[Document], recovery: str | None, batch: bool = False
    ) -> float | None:
        if not self._model.priced:
            return None
        model, total = self._model, 0.0
        for document in parts:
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
        longest = max(self._parts(documents), key=self._prompter.characters)
        return self._worst_case_usd([longest], recovery) or 0.0

    def warnings(self, documents: Sequence[Document]) -> Mapping[str, Sequence[str]]:
        prompter, model = self._prompter, self._model
        context, limit = model.context_tokens or 0, model.max_output_tokens
        room = max(1, limit - model.expected_usage(0, 0).reasoning)
        too_long, cut_off, fitting = [], [], []
        for document in documents:
            parts = prompter.parts(document)
            part = max(parts, key=lambda part: prompter.characters(part.document))
            tokens = prompter.input_tokens(part.document)
            if context and prompter.characters(part.document) > context and tokens > 0.9 * context:
                too_long.append(f"{document.id}: about {tokens:,} tokens")
            wanted = round(self._long_answer(document) * max(one.share for one in parts))
            if wanted > room:
                cut_off.append(f"{document.id}: about {wanted:,} tokens")
                size = prompter.characters(part.document) - prompter.prefix_characters
                fitting.append(int(0.7 * size * room / wanted / CHARACTERS_PER_TOKEN))
        chunk = max(CHUNK_TOKENS[0], min(fitting, default=0) // 50 * 50)
        return {
            f"{model.name}: perhaps too long for its {context:,} tokens; "
            f"{option('chunk_tokens', context // 2)} would split them": too_long,
            f"{model.name}: the answer will not fit the limit of {limit:,} output tokens; give "
            f"{option('chunk_tokens', chunk)}, or raise {option('max_output_tokens')}": cut_off,
            "The model will see only part of these documents": [
                f"{document.id}: {gap}" for document in documents for gap in prompter.gaps(document)
            ],
        }

    def _request_bytes(self, document: Document) -> int:
        if self._prompter.attaches(document) or self._prompter.adds_per_document:
            return self._model.encode(self._prompter.prompt(document)).most_input_tokens
        key = document.content.digest + document.suffix  # the suffix says how bytes become text
        if key not in self._text_bytes:
            encoded = exact_json.to_bytes(exact_json.dumps(document.text))
            self._text_bytes[key] = len(encoded) - len('""')
        return self._template_bytes + self._text_bytes[key]

    @cached_property
    def _template_bytes(self) -> int:
        return self._model.encode(self._prompter.template).most_input_tokens


def _label_size(task: Task, document: Document) -> int:
    """The characters of its label as an answer, if it has long lists, and otherwise 0."""
    label = task.labels.get(document.id, {})
    cells = [(field, label.get(name, ())) for name, field in task.fields.items()]
    if not any(field.many or field.fields for field, _ in cells):
        return 0
    values = sum(1 for field, claims in cells for _ in field.leaves(claims))
    if values < _LONG_LABEL_VALUES:
        return 0
    written = exact_json.dumps({field.name: field.canonical(claims) for field, claims in cells})
    return len(written) + (values * _QUOTE_CHARACTERS if task.evidence else 0)


def _answer_tokens(task: Task) -> int:
    """Labels show how long lists really are. Only their sizes are used, and no model sees them."""
    values = float(_leaf_count(task.fields))
    if task.labels:
        sample = task.documents[:_LABELS_SAMPLED]
        labels = [task.labels[one.id] for one in sample if not _label_size(task, one)]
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
