"""What the wire formats share: a request is fixed parameters, then the turns of one document."""

from __future__ import annotations

import binascii
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from extraction_bench import exact_json
from extraction_bench.errors import option
from extraction_bench.providers import faults, schemas
from extraction_bench.providers.attachments import most_tokens
from extraction_bench.providers.exchange import (
    Attachment,
    Fault,
    Finish,
    Prompt,
    RefusedCombinationError,
    Reply,
    Request,
    Usage,
)
from extraction_bench.providers.provider import Target
from extraction_bench.providers.reading import objects_at, parse_object, text_at
from extraction_bench.providers.sampling import check_params, check_sampling, merged
from extraction_bench.providers.settings import Settings

Json = dict[str, Any]

TOOL = "extract"
TOOL_DESCRIPTION = "Record the values found in the document."
EXAMPLE_RESULT = "Recorded."  # every call must have a result

_ASK_FOR_JSON = "Reply with one JSON object and nothing else."
_ASK_FOR_CALL = f"Call the {TOOL} function."
_TEMPLATES_KEPT = 64


class Wire(ABC):
    """Encodes one model's requests and decodes its replies. Vendors subclass it for quirks."""

    turns_key = "messages"
    text_type = "text"  # of a part of a turn
    # People paste whole endpoints as base URLs. This matches the end that `path` adds back.
    own_path = r"(/chat/completions|/responses)$"
    models_path = "/models"  # of the first page of the list of models
    models_cursor = ""  # the parameter that asks for a later page
    takes_seed = takes_top_p_with_temperature = True
    highest_temperature = 2
    # What marks the end of a prefix to cache. Empty where the provider needs or takes no mark.
    cache_mark: Mapping[str, Any] = {}

    def __init__(self, target: Target, settings: Settings) -> None:
        """The settings have their defaults filled in."""
        assert settings.mechanism is not None
        _, self.api_name, self.provider, self.entry, self.address, self.imitated = target
        self.mechanism, self.reasoning = settings.mechanism, settings.reasoning
        self.as_first_release = settings.as_first_release
        self.can_force_tool = self.entry.can_force_tool(self.reasoning)
        self.url = self.address.base_url + self.path() + self.address.query
        self.unread_bytes = 0  # the most that a request's parameters hold beside the prompt
        self._templates: dict[tuple[str, int, bool], tuple[object, Json]] = {}

    @abstractmethod
    def path(self) -> str:
        """What follows the base URL."""

    @abstractmethod
    def parameters(self, system: str, schema: Mapping[str, Any], limit: int) -> Json:
        """The request without its document. Any opening turns go under `turns_key`."""

    @abstractmethod
    def file_part(self, file: Attachment) -> Json: ...

    @abstractmethod
    def feedback_turns(self, earlier: Json, feedback: str) -> list[Json]:
        """The model's turn as it was received, and our answer to each call in it."""

    @abstractmethod
    def call_turns(self, call_id: str, arguments: Mapping[str, Any]) -> list[Json]:
        """An example's answer as a call of the tool, and the call's result."""

    @abstractmethod
    def usage(self, document: Json) -> Usage | None: ...

    @abstractmethod
    def reply(self, document: Json, usage: Usage | None) -> Reply | Fault | None:
        """None if the document is not a reply in this format."""

    @property
    def uses_tool(self) -> bool:
        return self.mechanism == "tool"

    def handling_options(self) -> Json:
        """What the provider may store or cache. No answer depends on it, nor a run's identity."""
        return {}

    def user_turn(self, text: str, files: Sequence[Attachment] = ()) -> Json:
        if not files:
            return {"role": "user", "content": text}
        words = [{"type": self.text_type, "text": text}] if text.strip() else []
        return {"role": "user", "content": [*map(self.file_part, files), *words]}

    def model_turn(self, text: str) -> Json:
        return {"role": "assistant", "content": text}

    def sampling_parameters(self, sampling: Mapping[str, float]) -> Json:
        return dict(sampling)

    def mark_for_caching(self, parameters: Json) -> None:
        """Put `cache_mark` on the last block of a request that has no document yet."""
        last = parameters[self.turns_key][-1]
        last["content"] = self.marked(last["content"])

    def marked(self, content: str | list[Json]) -> list[Json]:
        if isinstance(content, str):
            content = [{"type": self.text_type, "text": content}]
        *blocks, last = content
        return [*blocks, {**last, **self.cache_mark}]

    def hides_strict_schema(self) -> bool:
        """A local server makes a grammar of it, so the model never reads its enums and formats."""
        return self.provider.self_hosted

    def forced_call_hint(self) -> str:
        """Words for the prompt, where forcing the tool is not enough."""
        return ""

    @staticmethod
    def listed_models(document: Json) -> tuple[list[str], str]:
        """The names on a page of the list of models, and the cursor of the next page, if any."""
        return [text_at(model, "id") for model in objects_at(document, "data")], ""

    def encode(self, prompt: Prompt, for_identity: bool = False) -> Request:
        template = self._template(prompt)
        if not for_identity:
            template = {**self.handling_options(), **template}
        document = self.user_turn(prompt.text, prompt.attachments)
        turns = [*template[self.turns_key], document, *self._later_turns(prompt)]
        body = exact_json.to_bytes(exact_json.dumps({**template, self.turns_key: turns}))
        shown = (prompt, *(example for example, _ in prompt.examples))
        files = [file for each in shown for file in each.attachments]
        page_tokens = self.provider.page_tokens
        allowance = sum(most_tokens(file, page_tokens) - len(file.data) * 4 // 3 for file in files)
        return Request(self.url, body, prompt.max_output_tokens, bool(files), allowance)

    def decode(self, body: str) -> Reply | Fault:
        document = parse_object(body)
        if document is None:
            return faults.unreadable(body)
        usage = self.usage(document)
        if document.get("error"):
            return faults.fault_inside(document, usage)
        try:
            return self.reply(document, usage) or faults.unreadable(body, usage)
        except RecursionError:
            return faults.unreadable("the answer is nested too deeply", usage)

    def schema_refusal(self, schema: Mapping[str, Any]) -> RefusedCombinationError | None:
        subset = self.provider.strict_subset
        problem = self.mechanism == "strict" and schemas.size_problem(schema, subset)
        if not problem:
            return None
        return RefusedCombinationError(
            f"{self.api_name}: {self.provider.title}'s strict mode {problem}. Give "
            f"{option('mechanism', 'tool')}, whose answers are checked just as fully, "
            "or split the task."
        )

    def _later_turns(self, prompt: Prompt) -> list[Json]:
        if prompt.feedback is None:
            return []
        earlier = self.decode(prompt.earlier_reply or "")
        if isinstance(earlier, Fault) or earlier.finish is Finish.BAD_STRUCTURE:
            return []  # a provider would refuse that turn, so repeat the first request
        return self.feedback_turns(parse_object(prompt.earlier_reply or "") or {}, prompt.feedback)

    def _template(self, prompt: Prompt) -> Json:
        """The request without its document. Cached, since fitting a large schema is slow."""
        key = (prompt.system, prompt.max_output_tokens, prompt.cached)
        rest = (prompt.schema, prompt.examples, prompt.sampling, prompt.params, prompt.shows_schema)
        kept = self._templates.get(key)
        if kept is None or kept[0] != rest:
            if len(self._templates) >= _TEMPLATES_KEPT:
                self._templates = {}
            kept = self._templates[key] = (rest, self._new_template(prompt))
        return kept[1]

    def _new_template(self, prompt: Prompt) -> Json:
        schema = prompt.schema
        if refusal := self.schema_refusal(schema):
            raise refusal
        if self.mechanism == "strict":
            schema = schemas.fit(schema, self.provider.strict_subset)
        added = self._format_instructions(None if prompt.shows_schema else schema)
        system = "\n\n".join(filter(None, (prompt.system, added)))
        check_sampling(self, prompt.sampling)
        check_params(prompt.params)
        parameters = self.parameters(system, schema, prompt.max_output_tokens)
        parameters = merged(parameters, self.sampling_parameters(prompt.sampling))
        parameters = merged(parameters, prompt.params)
        # The turns go last: stored runs are matched by the bytes of their requests.
        opening = parameters[self.turns_key] = parameters.pop(self.turns_key, [])
        size = len(exact_json.to_bytes(exact_json.dumps(parameters)))
        before_document = size if opening else size - len("]}")
        self.unread_bytes = max(self.unread_bytes, before_document - len(system))
        for number, (example, answer) in enumerate(prompt.examples, 1):
            opening.append(self.user_turn(example.text, example.attachments))
            if self.uses_tool:  # some servers demand an id of nine letters and digits
                opening += self.call_turns(f"shot{number:05}", answer)
            else:
                opening.append(self.model_turn(exact_json.dumps(answer)))
        if prompt.cached and self.cache_mark and (system or prompt.examples):
            self.mark_for_caching(parameters)
        return parameters

    def _format_instructions(self, schema: Mapping[str, Any] | None) -> str:
        """What the mechanism needs said in words. `schema` is None if the prompt shows it."""
        schema_unseen = self.mechanism == "strict" and self.hides_strict_schema()
        if self.mechanism in ("prompt", "json") or schema_unseen:
            if schema is None:  # JSON mode is refused unless a message asks for JSON
                return _ASK_FOR_JSON if self.mechanism == "json" else ""
            return f"{_ASK_FOR_JSON} It must follow this JSON Schema:\n{schema_text(schema)}"
        if not self.uses_tool:
            return ""
        if self.can_force_tool and (hint := self.forced_call_hint()):
            return f"{_ASK_FOR_CALL} {hint}"
        return _ASK_FOR_CALL if self.provider.self_hosted or not self.can_force_tool else ""


def schema_text(schema: Mapping[str, Any]) -> str:
    return json.dumps(schema, separators=(",", ":"), ensure_ascii=False, default=float)


def base64_text(attachment: Attachment) -> str:
    return binascii.b2a_base64(attachment.data, newline=False).decode("ascii")


def data_uri(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{base64_text(attachment)}"


def is_image(attachment: Attachment) -> bool:
    return attachment.media_type.startswith("image/")
