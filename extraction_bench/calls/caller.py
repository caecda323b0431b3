"""One paid call: held against the cap, paced, written to the ledger, sent, settled, retried."""

from __future__ import annotations

import os
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, NoReturn, Protocol

from extraction_bench.calls.attempt import FIRST, Attempt, timestamp
from extraction_bench.calls.budget import Budget
from extraction_bench.calls.halt import Halt, HaltedError
from extraction_bench.calls.ledger import Ledger, Subject
from extraction_bench.calls.pacer import Pacer, Ticket
from extraction_bench.calls.retries import RULES, Then, backoff_s, may_retry
from extraction_bench.calls.settlement import overrun, settle
from extraction_bench.errors import SetupError
from extraction_bench.net.http import Client, NetworkError, Response
from extraction_bench.providers.exchange import Fault, FaultKind, Prompt, Reply, Request
from extraction_bench.providers.keys import redact
from extraction_bench.providers.model import Model

# Documents in a row, with no answer between them, after which going on would only repeat it.
_BAD_REQUESTS_TO_STOP = 3
_FAILURES_TO_STOP = 20
MISFITS_TO_STOP = 200

IN_BATCH = "it is in a batch that has not ended"


class CallFailedError(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.kind = fault.kind
        self.final = RULES[fault.kind].then is Then.FINISH_DOCUMENT


class Answer(NamedTuple):
    reply: Reply
    body: str


class Conversation(NamedTuple):
    """The attempts on one document. The caller adds each new one."""

    subject: Subject
    attempts: list[Attempt]


class Asker(Protocol):
    """Gets a step's answer, or raises CallFailedError or HaltedError."""

    def __call__(self, talk: Conversation, step: str, prompt: Prompt, slowness: int = 1) -> Answer:
        """`slowness` multiplies the deadline."""


class Patience(NamedTuple):
    timeout_s: float
    max_attempts: int
    max_wait_s: float  # for a rate limit that lets nothing through


@dataclass
class Caller:
    """Makes the calls of one run. Safe between threads."""

    model: Model
    key: str | None = field(repr=False)
    client: Client
    ledger: Ledger
    budget: Budget
    pacer: Pacer
    patience: Patience
    provider_halt: Halt
    notify: Callable[[str], None]
    lenders: Sequence[Ledger] = ()  # of runs that send the same requests
    misfits: int = 0  # calls that the cap has turned away

    def __post_init__(self) -> None:
        self.halt = Halt(self.provider_halt)
        self.headers = self.model.headers(self.key)
        self._reached = False
        self._warned_of_cut = False
        self._in_a_row: Counter[str] = Counter()

    def converse(self, subject: Subject) -> Conversation:
        return Conversation(subject, self.ledger.history(subject))

    def ask(self, talk: Conversation, step: str, prompt: Prompt, slowness: int = 1) -> Answer:
        """The answer to one step: the one already paid for if there is one, else a new one."""
        return self.replay(talk, step) or self._send(
            talk, step, self.model.encode(prompt), slowness
        )

    def replay(self, talk: Conversation, step: str) -> Answer | None:
        earlier = self._answered(talk, step) or self._borrow(talk, step)
        if earlier is not None and earlier.reply is not None:
            reply = self.model.decode(200, {}, earlier.reply)
            if isinstance(reply, Reply):
                return Answer(reply, earlier.reply)
        if any(attempt.in_batch for attempt in talk.attempts):
            raise HaltedError(IN_BATCH)
        return None

    def hide_key(self, text: str) -> str:
        return redact(text, [self.key]) if self.key else text

    def network_fault(self, error: NetworkError) -> Fault:
        kind = FaultKind.UNKNOWN_OUTCOME if error.sent else FaultKind.UNREACHABLE
        return Fault(kind, self.hide_key(str(error)))

    def reservation(self, step: str, request: Request, batch: str | None = None) -> Attempt:
        """Hold a request's worst case against the cap. Whoever asks must settle the budget."""
        worst = self.model.worst_case_usd(
            len(request.body), request.max_output_tokens, request.has_attachment, batch is not None
        )
        if not self.budget.hold(worst or 0.0, self.halt):
            self.misfits += 1
            reason = f"the cap of ${self.budget.cap_usd:g} is reached"
            # A shorter document may still fit, and a batch that ends makes room again.
            if self.misfits >= MISFITS_TO_STOP and batch is None:
                self.halt.stop(reason)
            raise HaltedError(reason)
        return Attempt(
            os.urandom(8).hex(),
            step,
            timestamp(),
            cost_usd=0.0 if self.model.priced else None,
            unconfirmed_usd=worst or 0.0,
            batch=batch,
        )

    def _answered(self, talk: Conversation, step: str) -> Attempt | None:
        return next((a for a in talk.attempts if a.step == step and a.answered), None)

    def _borrow(self, talk: Conversation, step: str) -> Attempt | None:
        ours = self._answered(talk, FIRST)
        for lender in self.lenders:
            theirs = Conversation(talk.subject, lender.history(talk.subject))
            lent, their_first = self._answered(theirs, step), self._answered(theirs, FIRST)
            # A later step answers one particular first reply.
            if lent and their_first and (ours is None or ours.call == their_first.call):
                if lent.reused_from is None:
                    lent = lent._replace(
                        reused_from=lender.path.parent.name,
                        reused_usd=lent.cost_usd,
                        cost_usd=0.0,
                        unconfirmed_usd=0.0,
                    )
                self.ledger.write(talk.subject, lent)
                talk.attempts.append(lent)
                return lent
        return None

    def _send(self, talk: Conversation, step: str, request: Request, slowness: int) -> Answer:
        seen: Counter[FaultKind] = Counter()
        while True:
            outcome = self._attempt(talk, step, request, self.patience.timeout_s * slowness)
            if isinstance(outcome, Answer):
                self._in_a_row.clear()
                self._warn_if_cut(talk.subject, request, outcome.reply)
                return outcome
            kind = outcome.kind
            if kind is FaultKind.RATE_LIMIT and not self.pacer.enabled:
                kind = FaultKind.TRANSIENT  # an unpaced client spends its attempts on 429s
            seen[kind] += 1
            too_long_a_wait = (outcome.wait_s or 0.0) > self.patience.max_wait_s
            if too_long_a_wait or not may_retry(
                kind, seen, self.patience.max_attempts, self._reached
            ):
                self._give_up(outcome)
            if kind is FaultKind.RATE_LIMIT:
                self.halt.sleep(backoff_s(1, random.random()))  # the pacer does the real waiting
            else:
                pause = backoff_s(sum(seen.values()) - seen[FaultKind.RATE_LIMIT], random.random())
                self.halt.sleep(max(pause, outcome.wait_s or 0.0))

    def _attempt(
        self, talk: Conversation, step: str, request: Request, timeout_s: float
    ) -> Answer | Fault:
        self.halt.check()
        reserved = self.reservation(step, request)
        charged = 0.0
        try:
            ticket = self.pacer.admit(partial(self.model.counted, request), self.halt)
            response: Response | None = None
            outcome: Reply | Fault | None = None
            try:
                when = time.time()
                reserved = reserved._replace(time=timestamp(when))
                self.ledger.write(talk.subject, reserved)
                charged = reserved.unconfirmed_usd
                started = time.monotonic()
                response, body, outcome = self._exchange(request, timeout_s)
                reserved = reserved._replace(latency_s=round(time.monotonic() - started, 4))
                if response is not None:
                    sent_id = response.headers.get(
                        "x-request-id", response.headers.get("request-id")
                    )
                    reserved = reserved._replace(request_id=sent_id and self.hide_key(sent_id))
                settled = settle(
                    self.model, reserved, outcome, response and response.status, body, when
                )
                self.ledger.write(talk.subject, settled)
                charged = settled.charge_usd
                talk.attempts.append(settled)
                self._stop_if_needed(reserved, settled, outcome)
            finally:
                self._tell_pacer(ticket, response, outcome)
        finally:
            self.budget.settle(reserved.unconfirmed_usd, charged)
        return outcome if isinstance(outcome, Fault) else Answer(outcome, body or "")

    def _exchange(
        self, request: Request, timeout_s: float
    ) -> tuple[Response | None, str | None, Reply | Fault]:
        try:
            response = self.client.request(
                "POST", request.url, self.headers, request.body, timeout_s
            )
        except NetworkError as error:
            return None, None, self.network_fault(error)
        except SetupError as error:  # a certificate or proxy setting; nothing was sent
            self.provider_halt.stop(str(error), setup=True)
            return None, None, Fault(FaultKind.UNREACHABLE, str(error))
        self._reached = True
        body = self.hide_key(response.text)
        outcome = self.model.decode(response.status, response.headers, body)
        if isinstance(outcome, Fault):
            outcome = outcome._replace(message=self.hide_key(outcome.message))
        return response, body, outcome

    def _stop_if_needed(self, reserved: Attempt, settled: Attempt, outcome: Reply | Fault) -> None:
        # Before the pacer and the budget let the next request go.
        if reason := overrun(self.model, reserved, settled):
            self.halt.stop(reason, setup=True)
        if isinstance(outcome, Fault) and RULES[outcome.kind].tries == 1:
            self.apply_rule(outcome)

    def _tell_pacer(
        self, ticket: Ticket, response: Response | None, outcome: Reply | Fault | None
    ) -> None:
        limits = self.model.rate_limits(response.headers) if response else []
        if not (isinstance(outcome, Fault) and outcome.kind is FaultKind.RATE_LIMIT):
            self.pacer.release(ticket, limits, heard=response is not None)
        elif self.pacer.refused(ticket, limits, outcome.wait_s) > self.patience.max_wait_s:
            self.halt.stop(
                f"its rate limit lets nothing through for over {self.patience.max_wait_s:g} s "
                f"({outcome.message}). Run this again later, or raise --max-wait."
            )

    def apply_rule(self, fault: Fault) -> None:
        rule = RULES[fault.kind]
        reason = f"{fault.message.rstrip('.')}. {rule.advice}"
        if rule.then is Then.STOP_PROVIDER:
            self.provider_halt.stop(reason, setup=fault.kind is not FaultKind.UNREACHABLE)
        elif rule.then is Then.STOP_RUN:
            self.halt.stop(reason, setup=True)

    def _give_up(self, fault: Fault) -> NoReturn:
        """Fail one document, and stop whatever the fault shows to be hopeless."""
        self.apply_rule(fault)
        if fault.kind is FaultKind.BAD_REQUEST:
            self._in_a_row["bad"] += 1
            if self._in_a_row["bad"] >= _BAD_REQUESTS_TO_STOP and not self.ledger.has_answer:
                self.halt.stop(
                    f"every request is refused ({fault.message}). Try another --mechanism or "
                    "--reasoning.",
                    setup=True,
                )
        elif fault.kind in (FaultKind.TRANSIENT, FaultKind.UNKNOWN_OUTCOME):
            self._in_a_row["failed"] += 1
            if self._in_a_row["failed"] >= _FAILURES_TO_STOP:
                self.halt.stop(
                    f"{_FAILURES_TO_STOP} documents in a row failed ({fault.message}). "
                    "Run this again once the provider is back."
                )
        raise CallFailedError(fault)

    def _warn_if_cut(self, subject: Subject, request: Request, reply: Reply) -> None:
        if self._warned_of_cut or reply.usage is None or request.has_attachment:
            return
        if self.model.cut_input(len(request.body), reply.usage):
            self._warned_of_cut = True
            self.notify(
                f"{self.model.name} counted only {reply.usage.total_input:,} input tokens for "
                f"document {subject.id!r} ({len(request.body):,} bytes), so the server seems to "
                "cut long input silently. Raise its context size (Ollama: OLLAMA_CONTEXT_LENGTH) "
                "and start again with a new --tag."
            )
