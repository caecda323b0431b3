"""Stops a run, or every run on a provider, when going on would only repeat a failure."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from extraction_bench.calls.halt import POLL_S, Halt
from extraction_bench.calls.retries import RULES, Action
from extraction_bench.errors import option
from extraction_bench.providers.exchange import Fault, FaultKind

# Documents in a row, with no answer between them.
_BAD_REQUESTS = 3
_FAILURES_IN_TRANSIT = 20
# A shorter document may fit the cap where a longer one did not, so a few more are tried.
_REFUSALS_BY_CAP = 200


class StopRules:
    """Safe between threads."""

    def __init__(self, provider_halt: Halt, answered_before: bool) -> None:
        self.provider_halt = provider_halt
        self.halt = Halt(provider_halt)
        self.refused_by_cap = 0  # calls that the cap has turned away
        self.refused_at_usd = 0.0
        self._answered = answered_before
        self._bad_requests = self._failures = self._asking = 0
        self._changed = threading.Condition()

    @property
    def cap_reached(self) -> bool:
        return self.refused_by_cap >= _REFUSALS_BY_CAP

    def note_refusal_by_cap(self, committed_usd: float) -> None:
        self.refused_by_cap += 1
        self.refused_at_usd = committed_usd

    @contextlib.contextmanager
    def asking(self) -> Iterator[None]:
        with self._changed:
            self._asking += 1
        try:
            yield
        finally:
            with self._changed:
                self._asking -= 1
                self._changed.notify_all()

    def note_answer(self) -> None:
        self._answered, self._failures = True, 0

    def note_fault(self, fault: Fault) -> None:
        """Some faults stop the run the first time."""
        if RULES[fault.kind].tries == 1:
            self._apply_rule(fault)

    def gave_up(self, fault: Fault) -> None:
        """A document has used up its tries."""
        self._apply_rule(fault)
        if fault.kind in (FaultKind.BAD_REQUEST, FaultKind.GATEWAY):
            self._bad_requests += 1
            if self._bad_requests >= _BAD_REQUESTS and not self._answer_comes():
                self.halt.stop(every_request_refused(fault.message, fault.kind), setup=True)
        elif fault.kind in (FaultKind.TRANSIENT, FaultKind.UNKNOWN_OUTCOME):
            self._failures += 1
            if self._failures >= _FAILURES_IN_TRANSIT:
                self.halt.stop(
                    f"{_FAILURES_IN_TRANSIT} documents in a row failed ({fault.message}). "
                    "Run this again once the provider is back."
                )

    def _answer_comes(self) -> bool:
        # A refusal is quicker than an answer, so wait for the calls in flight.
        with self._changed:
            while self._asking and not self._answered:
                self._changed.wait(POLL_S)
            return self._answered

    def _apply_rule(self, fault: Fault) -> None:
        rule = RULES[fault.kind]
        reason = f"{fault.message.rstrip('.')}. {rule.advice}"
        if rule.action is Action.STOP_PROVIDER:
            self.provider_halt.stop(reason, setup=fault.kind is not FaultKind.UNREACHABLE)
        elif rule.action is Action.STOP_RUN:
            self.halt.stop(reason, setup=True)


def every_request_refused(message: str, kind: FaultKind = FaultKind.BAD_REQUEST) -> str:
    advice = RULES[kind].advice or f"Try another {option('mechanism')} or {option('reasoning')}."
    return f"every request is refused ({message}). {advice}"
