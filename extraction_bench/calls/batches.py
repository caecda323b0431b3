"""Calls made through a batch API.

Invariants:
- Every request is reserved in the ledger, under a token of ours, before its batch is created.
- The provider's id is written the moment it is known. A token without an id means that the batch
  may or may not exist: the provider's list decides, and until it has, nothing is sent again.
- Results settle reservations by id, so collecting twice, or in any order, changes nothing.
"""

from __future__ import annotations

import os
import time
from collections import Counter, defaultdict

from extraction_bench.calls.attempt import Attempt, seconds_of, timestamp
from extraction_bench.calls.batch_api import BatchApi, BatchError
from extraction_bench.calls.caller import Caller, Conversation, ReceivedReply
from extraction_bench.calls.halt import HaltedError, InBatchError
from extraction_bench.calls.ledger import Subject
from extraction_bench.calls.retries import RULES
from extraction_bench.errors import option
from extraction_bench.providers.batches import Batch, BatchFormat, BatchResult
from extraction_bench.providers.exchange import Fault, FaultKind, Prompt, Reply
from extraction_bench.text import plural

_LARGEST_BATCH_BYTES = 64 * 2**20  # a batch is built in memory
_ROUNDS_PER_START = 2
_DOWNLOADS = 3
# How long a batch whose creation went unanswered is given to show up in the provider's list.
_LISTING_DELAY_S = 15.0
_LISTING_DELAY_PER_REQUEST_S = 0.01

Calls = dict[str, Subject]  # by call id


class BatchCaller:
    """One run's batches. Used by one thread."""

    def __init__(self, caller: Caller, wire: BatchFormat) -> None:
        self._caller = caller
        self._ledger, self._halt = caller.ledger, caller.stops.halt
        self._budget = caller.sender.budget
        self._api = BatchApi(caller.sender, wire)
        self._token = _new_token()
        self._queue: list[tuple[Subject, Attempt, bytes]] = []
        self._queued_bytes = 0
        self._faults: dict[tuple[Subject, str], Fault] = {}
        self._failures: Counter[tuple[Subject, str]] = Counter()
        self.accepting = True

    def converse(self, subject: Subject) -> Conversation:
        return self._caller.converse(subject)

    def ask(
        self, conversation: Conversation, step: str, prompt: Prompt, timeout_factor: int = 1
    ) -> ReceivedReply:
        """The answer if a batch has brought it. Otherwise the request joins the next batch."""
        if answer := self._caller.replay(conversation, step):
            return answer
        key = (conversation.subject, step)
        fault = self._faults.get(key)
        if fault and (RULES[fault.kind].tries == 1 or self._failures[key] >= _ROUNDS_PER_START):
            raise self._caller.failure(conversation, step, fault)
        if not self.accepting or self._caller.stops.cap_reached:
            raise HaltedError(fault.message if fault else "it is not in a batch yet")
        self._enqueue(conversation.subject, step, prompt)
        raise InBatchError

    def _enqueue(self, subject: Subject, step: str, prompt: Prompt) -> None:
        request, wire = self._caller.model.encode(prompt), self._api.wire
        room = min(wire.max_bytes, _LARGEST_BATCH_BYTES) - self._queued_bytes
        if len(self._queue) >= wire.max_requests or len(request.body) + 200 > room:
            self.submit()
        reserved = self._caller.sender.reservation(step, request, self._token)
        # Commit the reservation at once, or other calls would wait hours for it to settle.
        self._budget.settle(reserved.unconfirmed_usd, reserved.unconfirmed_usd)
        line = wire.line(reserved.call, request)
        self._queue.append((subject, reserved, line))
        self._queued_bytes += len(line)

    def submit(self) -> None:
        """Create a batch of the requests that are waiting, if there are any."""
        queue, token = self._queue, self._token
        self._queue, self._queued_bytes, self._token = [], 0, _new_token()
        if not queue:
            return
        lines = [line for _, _, line in queue]
        try:
            self._halt.check()
            file_id = self._api.upload(lines)
            self._halt.check()
        except (BatchError, HaltedError) as error:
            self._budget.adjust(-sum(reserved.unconfirmed_usd for _, reserved, _ in queue))
            if isinstance(error, BatchError):
                self._stop(error, "the batch's file could not be uploaded")
            return
        now = timestamp()
        for subject, reserved, _ in queue:
            self._ledger.write(subject, reserved._replace(time=now), flush=False)
        self._ledger.flush()
        try:
            batch = self._api.create(lines, file_id, token)
        except BatchError as error:
            if error.certainly_refused:
                self._close(self.pending()[token], Fault(FaultKind.TRANSIENT, str(error)))
                self._stop(error, "the batch was refused")
            else:
                self._notify(f"it is not known whether the batch was created ({error})")
            return
        self._ledger.write_batch_id(token, batch.id)
        self._notify(f"batch {batch.id} holds {plural(len(queue), 'request')}")

    def pending(self) -> dict[str, Calls]:
        """By token, the calls that batches still hold."""
        batches: dict[str, Calls] = defaultdict(dict)
        for token, subject, call in self._ledger.in_batches():
            batches[token][call] = subject
        return dict(batches)

    def collect(self, cancel: bool = False) -> bool:
        """Settle every batch that has ended. True if any had."""
        before = self.pending()
        for token, calls in before.items():
            try:
                batch_id = self._ledger.batch_ids.get(token) or self._find_lost(token, calls)
                if batch_id is None:
                    continue
                batch = self._api.poll(batch_id)
                if cancel and not batch.ended:
                    batch = self._api.cancel(batch_id)
                    self._notify(f"batch {batch_id} is cancelled; what it has answered is kept")
                if batch.ended:
                    self._settle_results(batch, calls, give_up=cancel)
            except BatchError as error:
                if cancel and error.status == 404:
                    self._close(calls, Fault(FaultKind.UNKNOWN_OUTCOME, "its batch is gone"))
                else:
                    what = "a batch could not be collected"
                    if error.status == 404:
                        what += f"; if it is gone, {option('cancel_batch')} gives it up"
                    self._stop(error, what)
        return self.pending().keys() != before.keys()

    def _find_lost(self, token: str, calls: Calls) -> str | None:
        """The id of a batch whose creation went unanswered. If there is none, free its calls."""
        call, subject = next(iter(calls.items()))
        reserved_at = seconds_of(self._reservation(subject, call).time)
        delay_s = _LISTING_DELAY_S + _LISTING_DELAY_PER_REQUEST_S * len(calls)
        for last_look in (False, True):
            if last_look:
                self._halt.sleep(min(delay_s, reserved_at + delay_s - time.time()))
            listed = self._api.listed_since(reserved_at)
            verdicts = {batch.id: self._is_ours(batch, token, calls) for batch in listed}
            if found := next((name for name, ours in verdicts.items() if ours), None):
                self._ledger.write_batch_id(token, found)
                return found
            if None in verdicts.values():
                return None
        self._close(calls, Fault(FaultKind.TRANSIENT, "its batch was never created"))
        return None

    def _is_ours(self, batch: Batch, token: str, calls: Calls) -> bool | None:
        """None if only the batch's results can tell, and it has not ended."""
        if batch.token is not None:
            return batch.token == token
        # A count of zero says only that the provider has not counted.
        if batch.requests not in (0, len(calls)) or batch.id in self._ledger.batch_ids.values():
            return False
        if not batch.ended:
            return None
        try:
            first = next(filter(None, self._api.results(batch)), None)
        except BatchError as error:
            if error.status == 404:  # an old batch, whose results are no longer kept
                return False
            raise
        if first is None and batch.finished:
            raise BatchError(_unreadable_results(batch))
        return first is not None and first.custom_id in calls

    def _settle_results(self, batch: Batch, calls: Calls, give_up: bool) -> None:
        left, unreadable, seen = dict(calls), False, set()
        # Results may be cut short without a sign.
        for _ in range(_DOWNLOADS):
            if left:
                unreadable = False
                for result in self._api.results(batch):
                    unreadable = unreadable or result is None
                    if result is not None:
                        seen.add(result.custom_id)
                        if result.custom_id in left:
                            self._settle_result(left.pop(result.custom_id), result)
        # The provider's own count shows whether some request ran whose result we have not seen.
        never_ran = not unreadable and batch.finished <= len(seen)
        if left and not never_ran and not give_up:
            self._ledger.flush()
            self._halt.stop(
                f"{_unreadable_results(batch).message}. The batch stays open: run this again to "
                f"collect it, or give it up with {option('cancel_batch')}."
            )
            return
        kind = FaultKind.TRANSIENT if never_ran else FaultKind.UNKNOWN_OUTCOME
        self._close(left, Fault(kind, f"batch {batch.id} ended ({batch.status}) with no result"))
        if batch.problem:
            self._halt.stop(
                f"batch {batch.id} failed: {batch.problem.rstrip('.')}. If it was too large for "
                "the account's queue, send fewer documents at a time with "
                f"{option('limit')} or {option('shard')}."
            )

    def _settle_result(self, subject: Subject, result: BatchResult) -> None:
        if result.status is None:
            fault = Fault(FaultKind.TRANSIENT, f"its batch did not run it ({result.body})")
            self._settle(subject, result.custom_id, fault)
        else:
            outcome = self._caller.model.decode(result.status, {}, result.body)
            self._settle(subject, result.custom_id, outcome, result.status, result.body)

    def _close(self, calls: Calls, fault: Fault) -> None:
        for call, subject in calls.items():
            self._settle(subject, call, fault)
        self._ledger.flush()

    def _settle(
        self,
        subject: Subject,
        call: str,
        outcome: Reply | Fault,
        status: int | None = None,
        body: str | None = None,
    ) -> None:
        reserved = self._reservation(subject, call)._replace(http_status=status, reply=body)
        settled = self._caller.sender.record(subject, reserved, outcome, flush=False)
        self._budget.adjust(settled.charge_usd - reserved.charge_usd)
        if isinstance(outcome, Fault):
            self._faults[subject, reserved.step] = outcome
            self._failures[subject, reserved.step] += 1

    def _reservation(self, subject: Subject, call: str) -> Attempt:
        return next(attempt for attempt in self._ledger.history(subject) if attempt.call == call)

    def _stop(self, error: BatchError, what: str) -> None:
        self._halt.stop(f"{what}: {error}", setup=RULES[error.fault.kind].tries == 1)

    def _notify(self, message: str) -> None:
        self._caller.notify(f"{self._caller.model.name}: {message}.")


def _unreadable_results(batch: Batch) -> Fault:
    return Fault(
        FaultKind.UNKNOWN_OUTCOME,
        f"batch {batch.id} has ended, but the download of its results is empty, cut short or "
        "something else, such as a proxy's page",
    )


def _new_token() -> str:
    return os.urandom(12).hex()
