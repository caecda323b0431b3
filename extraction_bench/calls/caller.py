"""Gets a step's answer: from the ledger if it has been paid for, else by trying until it comes."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from extraction_bench.calls.attempt import FIRST, Attempt
from extraction_bench.calls.halt import InBatchError
from extraction_bench.calls.ledger import Ledger, Subject
from extraction_bench.calls.retries import RULES, Action, backoff_s, may_retry
from extraction_bench.calls.sender import Sender
from extraction_bench.errors import option
from extraction_bench.providers.exchange import Fault, FaultKind, Prompt, Reply, Request

_BAD_REQUEST = FaultKind.BAD_REQUEST.value
_FEW_REFUSED = 2


class CallFailedError(Exception):
    def __init__(self, fault: Fault, final: bool = False) -> None:
        super().__init__(fault.message)
        self.kind = fault.kind
        self.final = final or RULES[fault.kind].action is Action.FINISH_DOCUMENT


class ReceivedReply(NamedTuple):
    reply: Reply
    body: str


class Conversation(NamedTuple):
    """The attempts on one document. The caller adds each new one."""

    subject: Subject
    attempts: list[Attempt]

    def answer_to(self, step: str) -> Attempt | None:
        return next((a for a in self.attempts if a.step == step and a.answered), None)


class Asker(Protocol):
    """How an extractor reaches its model: call by call (`Caller`) or in batches (`BatchCaller`)."""

    def converse(self, subject: Subject) -> Conversation:
        """The attempts that the ledger holds for this document."""

    def ask(
        self, conversation: Conversation, step: str, prompt: Prompt, timeout_factor: int = 1
    ) -> ReceivedReply:
        """A step's answer. Raises CallFailedError or HaltedError.

        `timeout_factor` multiplies the timeout.
        """


@dataclass
class Caller:
    """Makes the calls of one run. Safe between threads."""

    sender: Sender
    notify: Callable[[str], None]
    reusable: Sequence[Ledger] = ()  # of runs that send the same requests

    def __post_init__(self) -> None:
        sender = self.sender
        self.model, self.ledger, self.stops = sender.model, sender.ledger, sender.stops
        self._warned_of_cut = self._warned_of_temperature = False

    def converse(self, subject: Subject) -> Conversation:
        return Conversation(subject, self.ledger.history(subject))

    def ask(
        self, conversation: Conversation, step: str, prompt: Prompt, timeout_factor: int = 1
    ) -> ReceivedReply:
        answer = self.replay(conversation, step) or self._send(
            conversation, step, prompt, timeout_factor
        )
        if self.model.lost_input(prompt, answer.reply.usage):
            message = "the server read only part of the prompt, since its context is too small"
            raise CallFailedError(Fault(FaultKind.TOO_LONG, message))
        return answer

    def failure(self, conversation: Conversation, step: str, fault: Fault) -> CallFailedError:
        """A refusal is final once it has come twice, unless the account may be its cause."""
        same = [a for a in conversation.attempts if (a.step, a.fault) == (step, _BAD_REQUEST)]
        if fault.kind is not FaultKind.BAD_REQUEST or len(same) < 2 or not self.ledger.has_answer:
            return CallFailedError(fault)
        last_answer, refused = self._answers_and_refusals
        return CallFailedError(fault, last_answer > same[0].time or refused <= _FEW_REFUSED)

    @cached_property
    def _answers_and_refusals(self) -> tuple[str, int]:
        """When the latest answered call was sent, and how many documents stand refused."""
        last_answer, refused = "", 0
        for attempts in map(self.ledger.history, self.ledger.subjects()):
            last_answer = max([last_answer, *(a.time for a in attempts if a.answered)])
            refused += attempts[-1].fault == _BAD_REQUEST
        return last_answer, refused

    def _send(
        self, conversation: Conversation, step: str, prompt: Prompt, timeout_factor: int
    ) -> ReceivedReply:
        self._warn_of_temperature(prompt)
        with self.stops.asking():
            outcome = self._try(conversation, step, self.model.encode(prompt), timeout_factor)
        if isinstance(outcome, Fault):
            self.stops.gave_up(outcome)
            raise self.failure(conversation, step, outcome)
        return outcome

    def replay(self, conversation: Conversation, step: str) -> ReceivedReply | None:
        earlier = conversation.answer_to(step) or self._reuse(conversation, step)
        if earlier is not None and earlier.reply is not None:
            reply = self.model.decode(200, {}, earlier.reply)
            if isinstance(reply, Reply):
                return ReceivedReply(reply, earlier.reply)
        if any(attempt.in_batch for attempt in conversation.attempts):
            raise InBatchError
        return None

    def _reuse(self, conversation: Conversation, step: str) -> Attempt | None:
        ours = conversation.answer_to(FIRST)
        for source in self.reusable:
            theirs = Conversation(conversation.subject, source.history(conversation.subject))
            reused, their_first = theirs.answer_to(step), theirs.answer_to(FIRST)
            # A later step answers one particular first reply.
            if reused and their_first and (ours is None or ours.call == their_first.call):
                if reused.reused_from is None:
                    reused = reused._replace(
                        reused_from=source.path.parent.name,
                        reused_usd=reused.cost_usd,
                        cost_usd=0.0,
                        unconfirmed_usd=0.0,
                    )
                self.ledger.write(conversation.subject, reused)
                conversation.attempts.append(reused)
                return reused
        return None

    def _try(
        self, conversation: Conversation, step: str, request: Request, timeout_factor: int
    ) -> ReceivedReply | Fault:
        sender, retry_limits = self.sender, self.sender.retry_limits
        seen: Counter[FaultKind] = Counter()
        while True:
            attempt, outcome = sender.send(
                conversation.subject, step, request, retry_limits.timeout_s * timeout_factor
            )
            conversation.attempts.append(attempt)
            if isinstance(outcome, Reply):
                self.stops.note_answer()
                self._warn_if_cut(conversation.subject, request, outcome)
                return ReceivedReply(outcome, attempt.reply or "")
            kind, hint_s = outcome.kind, outcome.wait_s or 0.0
            if kind is FaultKind.RATE_LIMIT and not sender.pacer.enabled:
                kind = FaultKind.TRANSIENT  # an unpaced client spends its attempts on 429s
            seen[kind] += 1
            if hint_s > retry_limits.max_wait_s or not may_retry(
                kind, seen, retry_limits.max_attempts, sender.reached
            ):
                return outcome
            if kind is FaultKind.RATE_LIMIT:
                self.stops.halt.sleep(backoff_s(1, random.random()))  # the pacer does the rest
            else:
                failures = sum(seen.values()) - seen[FaultKind.RATE_LIMIT]
                self.stops.halt.sleep(max(backoff_s(failures, random.random()), hint_s))

    def _warn_of_temperature(self, prompt: Prompt) -> None:
        provider = self.model.provider
        if provider.imposed_temperature and not self._warned_of_temperature:
            self._warned_of_temperature = True
            if "temperature" not in prompt.sampling:
                self.notify(
                    f"{provider.title} samples at temperature {provider.imposed_temperature:g} "
                    f"unless told otherwise, whatever {self.model.name}'s own setting is. Give "
                    f"{option('temperature')} to choose."
                )

    def _warn_if_cut(self, subject: Subject, request: Request, reply: Reply) -> None:
        if self._warned_of_cut or reply.usage is None or request.has_attachment:
            return
        if self.model.cut_input(request.body, reply.usage):
            self._warned_of_cut = True
            self.notify(
                f"{self.model.name} counted only {reply.usage.total_input:,} input tokens for "
                f"document {subject.id!r} ({len(request.body):,} bytes), so the server seems to "
                "cut long input silently. Raise its context size (Ollama: OLLAMA_CONTEXT_LENGTH) "
                f"and start again with a new {option('tag')}."
            )
