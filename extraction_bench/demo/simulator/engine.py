"""The simulated models, without any socket: read a call, ask the script, answer and bill."""

from __future__ import annotations

import dataclasses
import itertools
import math
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from extraction_bench import exact_json
from extraction_bench.demo.simulator import caching, chat, gemini, messages, responses, rules
from extraction_bench.demo.simulator.actions import Action, Answer, Failure
from extraction_bench.demo.simulator.call import (
    Asked,
    Call,
    Completion,
    Envelope,
    Json,
    Tokens,
    Turn,
)
from extraction_bench.demo.simulator.rules import RejectedError, require

# What reading a body of the wrong shape raises.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)

_PROTOCOLS: dict[
    str, tuple[Callable[[Envelope, str, Json], Asked], Callable[[Call, Completion], Json]]
] = {
    "chat": (chat.read, chat.reply),
    "responses": (responses.read, responses.reply),
    "messages": (messages.read, messages.reply),
    "gemini": (gemini.read, gemini.reply),
}
_PAGE_TOKENS = 1500
_OLLAMA_CONTEXT, _OLLAMA_KEPT = 4096, 4
_MIN_CACHED_TOKENS = 1024
_FEEDBACK_WORDS = "Send the whole answer again"


class Engine:
    def __init__(
        self, respond: Callable[[Call], Action], tokens_per_byte: float, keep_calls: bool
    ) -> None:
        self._respond = respond
        self._tokens_per_byte = tokens_per_byte
        self._keep_calls = keep_calls
        self._lock = threading.Lock()
        self._serials = itertools.count(1)
        self._attempts: Counter[int] = Counter()
        self._bill: dict[tuple[str, bool], Tokens] = {}
        self._cached: set[tuple[str, str]] = set()  # by model, the prefixes that were written
        self.calls: list[Call] = []
        self.script_errors: list[Exception] = []

    def read(self, envelope: Envelope, body: Json, size: int) -> Call:
        """The call in a body of `size` bytes. Raises RejectedError as the provider would."""
        try:
            model = envelope.model or body["model"]
            asked = _PROTOCOLS[envelope.protocol][0](envelope, model, body)
            _check(envelope.provider, model, body, asked)
        except MALFORMED as error:
            raise RejectedError(f"The body has the wrong shape: {error!r}.") from error
        *examples, first = _up_to_document(asked.turns)
        tool, has_feedback = asked.tool, len(asked.turns) > len(examples) + 1
        strict = asked.schema is not None or (tool is not None and tool.strict)
        loose = "tool" if tool else "json" if asked.json_mode else "prompt"
        encoded = [len(file.data) * 4 // 3 for turn in asked.turns for file in turn.attachments]
        tokens = self._tokens(size - sum(encoded))
        tokens += sum(file.pages * _PAGE_TOKENS for file in first.attachments)
        if envelope.provider == "ollama" and tokens > _OLLAMA_CONTEXT:  # it cuts without a word
            tokens = _OLLAMA_CONTEXT - (_OLLAMA_CONTEXT - _OLLAMA_KEPT) // 2
        return Call(
            provider=envelope.provider,
            protocol=envelope.protocol,
            path=envelope.path,
            headers=envelope.headers,
            body=body,
            batch=envelope.batch,
            model=model,
            system=asked.system,
            document=first.text,
            attachments=first.attachments,
            mechanism="strict" if strict else loose,
            tool=tool,
            schema=tool.schema if tool else asked.schema,
            thinks=asked.thinks,
            max_output_tokens=asked.max_output_tokens,
            feedback=asked.turns[-1].text if has_feedback else None,
            input_tokens=tokens,
            attempt=0,
            examples=tuple(examples),
        )

    def act(self, call: Call) -> Action:
        """What the script wants done with a call that was admitted."""
        subject = hash((call.model, call.document, call.attachments))
        with self._lock:
            self._attempts[subject] += 1
            call = dataclasses.replace(call, attempt=self._attempts[subject])
            if self._keep_calls:
                self.calls.append(call)
        try:
            return self._respond(call)
        except Exception as error:
            self.script_errors.append(error)
            return Failure("server_error", f"The simulator's script raised {error!r}.")

    def answer(self, call: Call, answer: Answer) -> Json:
        """Bill an answer, and give the body of its reply."""
        outcome = self._outcome(call, answer)
        account = call.model, call.batch
        with self._lock:
            self._bill[account] = _added(self._bill.get(account, Tokens()), outcome.tokens)
        body = _PROTOCOLS[call.protocol][1](call, outcome)
        if answer.us_only:
            body["usage"]["inference_geo"] = "us"
        if answer.omit_usage:
            del body["usageMetadata" if call.protocol == "gemini" else "usage"]
        return body

    def bill(self) -> dict[str, Tokens]:
        totals: dict[str, Tokens] = {}
        with self._lock:
            for (model, _), tokens in self._bill.items():
                totals[model] = _added(totals.get(model, Tokens()), tokens)
        return totals

    def bill_usd(self, prices: Mapping[str, Sequence[float]]) -> float:
        total = 0.0
        with self._lock:
            for (model, batch), tokens in self._bill.items():
                price = prices[model]
                fresh, output, cached, written = (*price, price[0], price[0])[:4]
                cost = (tokens.input - tokens.cached - tokens.cache_write) * fresh
                cost += tokens.cached * cached + tokens.cache_write * written
                total += (cost + tokens.output * output) / (2 if batch else 1)
        return total / 1e6

    def _tokens(self, size: int) -> int:
        return math.ceil(size * self._tokens_per_byte)

    def _outcome(self, call: Call, answer: Answer) -> Completion:
        content, finish, limit = answer.content, answer.finish, call.max_output_tokens
        text = content if isinstance(content, str) else exact_json.dumps(content)
        output = answer.output_tokens
        if output is None:
            encoded = exact_json.to_bytes(text)
            output = self._tokens(len(encoded)) + answer.reasoning_tokens
            if limit and output > limit:
                room = int(max(0, limit - answer.reasoning_tokens) / self._tokens_per_byte)
                text, finish = encoded[:room].decode("utf-8", "ignore"), "cut_off"
            if limit and finish == "cut_off":
                output = limit
        given = call.input_tokens if answer.input_tokens is None else answer.input_tokens
        cached, written = min(answer.cached_tokens, given), answer.cache_write_tokens
        if written is None and (prefix := caching.marked_prefix(call)):
            cached, written = self._use_cache(call.model, prefix, given)
        elif written is None:
            written = given - cached if _caches_unasked(call, given) else 0
        tokens = Tokens(given, output, min(answer.reasoning_tokens, output), cached, written)
        calls_tool = answer.call_tool and text and finish in ("finished", "cut_off")
        tool = call.tool.name if call.tool and calls_tool else None
        return Completion(next(self._serials), text, finish, tool, tokens)

    def _use_cache(self, model: str, prefix: str, given: int) -> tuple[int, int]:
        """The tokens read from the cache and written to it."""
        tokens = min(self._tokens(len(exact_json.to_bytes(prefix))), given)
        if tokens < caching.minimum_tokens(model):
            return 0, 0
        with self._lock:
            known = (model, prefix) in self._cached
            self._cached.add((model, prefix))
        return (tokens, 0) if known else (0, tokens)


def _up_to_document(turns: Sequence[Turn]) -> Sequence[Turn]:
    """The document is the last user turn that is neither a tool's result nor feedback."""
    asking = [
        number
        for number, turn in enumerate(turns)
        if turn.from_user and not turn.results and _FEEDBACK_WORDS not in turn.text
    ]
    return turns[: max(asking, default=0) + 1]


def _added(left: Tokens, right: Tokens) -> Tokens:
    return Tokens(*map(sum, zip(left, right)))


def _caches_unasked(call: Call, input_tokens: int) -> bool:
    turned_off = call.body.get("prompt_cache_options") == {"mode": "explicit"}
    able = call.provider in ("openai", "azure") and call.model.startswith("gpt-6")
    return able and not turned_off and input_tokens >= _MIN_CACHED_TOKENS


def _check(provider: str, model: str, body: Json, asked: Asked) -> None:
    require(not body.get("stream"), "The simulator does not stream.")
    rules.require_calls_answered(asked.turns)
    limit, ceiling = asked.max_output_tokens, rules.traits(model).max_output_tokens or math.inf
    fits = limit is None or (isinstance(limit, int) and 0 < limit <= ceiling)
    require(fits, f"The output limit {limit} is out of range for {model}.")
    if asked.tool and asked.tool.strict:
        rules.require_strict(provider, asked.tool.schema)
    if asked.json_mode and provider in ("openai", "azure", "deepseek"):
        texts = [asked.system, *(turn.text for turn in asked.turns)]
        said = any("json" in text.lower() for text in texts)
        require(said, "The prompt must contain the word 'json' to use JSON mode.")
