"""One attempt: held against the cap, paced, written to the ledger, sent and settled."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass
from functools import partial

from extraction_bench.calls.attempt import Attempt, timestamp
from extraction_bench.calls.budget import Budget
from extraction_bench.calls.halt import HaltedError
from extraction_bench.calls.ledger import Ledger, Subject
from extraction_bench.calls.pacer import Pacer, Ticket
from extraction_bench.calls.retries import RetryLimits
from extraction_bench.calls.settlement import overrun, settle
from extraction_bench.calls.stops import StopRules
from extraction_bench.errors import option
from extraction_bench.net.http import Client, NetworkError, Response
from extraction_bench.net.proxies import RouteError
from extraction_bench.providers.credentials import Credentials
from extraction_bench.providers.exchange import ApiCall, Fault, FaultKind, Reply, Request
from extraction_bench.providers.limits import rate_limits
from extraction_bench.providers.model import Model

_REQUEST_ID_HEADERS = ("x-request-id", "request-id", "x-amzn-requestid")


@dataclass
class _Exchange:
    """An attempt under way: what is known of it so far."""

    subject: Subject
    attempt: Attempt
    charged_usd: float = 0.0
    started: float = 0.0
    response: Response | None = None
    outcome: Reply | Fault | None = None


@dataclass
class Sender:
    """Sends one run's requests. Safe between threads."""

    model: Model
    key: Credentials
    client: Client
    ledger: Ledger
    budget: Budget
    pacer: Pacer
    retry_limits: RetryLimits
    stops: StopRules
    reached: bool = False  # whether the server has ever replied

    def __post_init__(self) -> None:
        self._chance = random.Random()  # its own, so that no caller's seed repeats a call's id

    def network_fault(self, error: NetworkError) -> Fault:
        kind = FaultKind.UNKNOWN_OUTCOME if error.sent else FaultKind.UNREACHABLE
        return Fault(kind, self.key.hide(str(error)))

    def reservation(self, step: str, request: Request, batch: str | None = None) -> Attempt:
        """Hold a request's worst case against the cap. The caller must settle the budget."""
        self.stops.halt.check()
        worst = self.model.worst_case_usd(
            request.most_input_tokens, request.max_output_tokens, batch is not None
        )
        if not self.budget.hold(worst or 0.0, self.stops.halt):
            self.stops.note_refusal_by_cap(self.budget.committed_usd)
            raise HaltedError(f"the cap of ${self.budget.cap_usd:g} has no room for its worst case")
        return Attempt(
            f"{self._chance.getrandbits(64):016x}",
            step,
            timestamp(),
            cost_usd=0.0 if self.model.priced else None,
            unconfirmed_usd=worst or 0.0,
            batch=batch,
        )

    def send(
        self, subject: Subject, step: str, request: Request, timeout_s: float
    ) -> tuple[Attempt, Reply | Fault]:
        exchange = _Exchange(subject, self.reservation(step, request))
        held_usd = exchange.attempt.unconfirmed_usd
        try:
            ticket = self.pacer.admit(partial(self.model.counted, request), self.stops.halt)
            try:
                outcome = exchange.outcome = self._transmit(exchange, request, timeout_s)
                return self._settle(exchange, outcome), outcome
            finally:
                self._tell_pacer(ticket, exchange)
        finally:
            self.budget.settle(held_usd, exchange.charged_usd)

    def _transmit(self, exchange: _Exchange, request: Request, timeout_s: float) -> Reply | Fault:
        # Once connected, so that a kill seldom leaves a reservation for what was never sent.
        def reserve() -> None:
            self.stops.halt.check()
            exchange.attempt = exchange.attempt._replace(time=timestamp())
            self.ledger.write(exchange.subject, exchange.attempt)
            exchange.charged_usd = exchange.attempt.unconfirmed_usd
            exchange.started = time.monotonic()

        try:
            call = ApiCall("POST", request.url, request.body)
            response = self.key.request(self.client, call, timeout_s, before_sending=reserve)
        except NetworkError as error:
            return self.network_fault(error)
        except RouteError as error:
            self.stops.provider_halt.stop(str(error), setup=True)
            return Fault(FaultKind.UNREACHABLE, str(error))
        self.reached, exchange.response = True, response
        body = self.key.hide(response.text, request.body)
        request_id = next(filter(None, map(response.headers.get, _REQUEST_ID_HEADERS)), None)
        exchange.attempt = exchange.attempt._replace(
            http_status=response.status,
            reply=body,
            request_id=request_id and self.key.hide(request_id),
        )
        outcome = self.model.decode(response.status, response.headers, body)
        if isinstance(outcome, Fault):
            return outcome._replace(message=self.key.hide(outcome.message))
        return outcome

    def _settle(self, exchange: _Exchange, outcome: Reply | Fault) -> Attempt:
        attempt, latency_s = exchange.attempt, time.monotonic() - exchange.started
        if exchange.started:
            attempt = attempt._replace(latency_s=round(latency_s, 4))
        settled = self.record(exchange.subject, attempt, outcome, flush=True)
        exchange.charged_usd = settled.charge_usd
        return settled

    def record(
        self, subject: Subject, reserved: Attempt, outcome: Reply | Fault, flush: bool
    ) -> Attempt:
        """Settle an attempt in the ledger, and apply the stop rules before another is sent."""
        settled = settle(self.model, reserved, outcome)
        if reason := overrun(self.model, reserved, settled):
            self.stops.halt.stop(reason, setup=True)
        if isinstance(outcome, Fault):
            self.stops.note_fault(outcome)
        self.ledger.write(subject, settled, flush)
        return settled

    def _tell_pacer(self, ticket: Ticket, exchange: _Exchange) -> None:
        response, outcome = exchange.response, exchange.outcome
        limits = rate_limits(response.headers) if response else []
        if not (isinstance(outcome, Fault) and outcome.kind is FaultKind.RATE_LIMIT):
            self.pacer.release(ticket, limits, got_reply=response is not None)
        elif self.pacer.refused(ticket, limits, outcome.wait_s) > self.retry_limits.max_wait_s:
            self.stops.halt.stop(
                f"its rate limit lets nothing through for over {self.retry_limits.max_wait_s:g} s "
                f"({outcome.message}). Run this again later, or raise {option('max_wait')}."
            )
