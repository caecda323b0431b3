"""A provider's batch endpoints. Only `create` spends, and so only it is never repeated."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from extraction_bench.calls.retries import backoff_s
from extraction_bench.calls.sender import Sender
from extraction_bench.net.http import MAX_REPLY_BYTES, NetworkError
from extraction_bench.net.proxies import RouteError
from extraction_bench.providers.batches import Batch, BatchFormat, BatchResult
from extraction_bench.providers.exchange import ApiCall, Fault, FaultKind
from extraction_bench.providers.faults import http_fault

T = TypeVar("T")

_RETRIED = (
    FaultKind.RATE_LIMIT,
    FaultKind.TRANSIENT,
    FaultKind.UNKNOWN_OUTCOME,
    FaultKind.UNREACHABLE,
)
_SLOWEST_BYTES_PER_S = 100_000
_RESULTS_TIMEOUT_S = 3600.0
_PAGES_SEARCHED = 50
_CLOCK_SKEW_S = 24 * 3600


class BatchError(Exception):
    def __init__(self, fault: Fault, status: int | None = None) -> None:
        super().__init__(fault.message)
        self.fault = fault
        self.status = status

    @property
    def certainly_refused(self) -> bool:
        return self.fault.kind is FaultKind.UNREACHABLE or 300 <= (self.status or 0) < 500


class BatchApi:
    def __init__(self, sender: Sender, wire: BatchFormat) -> None:
        self._sender = sender
        self.wire = wire

    def upload(self, lines: Sequence[bytes]) -> str | None:
        call = self.wire.upload(lines)
        return self._with_retries(call, self.wire.file_id) if call else None

    def create(self, lines: Sequence[bytes], file_id: str | None, token: str) -> Batch:
        return self._once(self.wire.create(lines, file_id, token), self.wire.batch)

    def poll(self, batch_id: str) -> Batch:
        return self._with_retries(self.wire.poll(batch_id), self.wire.batch)

    def cancel(self, batch_id: str) -> Batch:
        return self._with_retries(self.wire.cancel(batch_id), self.wire.batch)

    def listed_since(self, seconds: float) -> Iterator[Batch]:
        after = None
        for _ in range(_PAGES_SEARCHED):
            page = self._with_retries(self.wire.listing(after), self.wire.page)
            yield from page.batches
            after = page.after
            if not after or (page.batches[-1].created_at or seconds) < seconds - _CLOCK_SKEW_S:
                return
        raise BatchError(Fault(FaultKind.TRANSIENT, "the account has too many batches to search"))

    def results(self, batch: Batch) -> Iterator[BatchResult | None]:
        """None stands for a line that cannot be read."""
        for call in self.wire.results(batch):
            for line in self._lines(call):
                try:
                    yield self.wire.result(self._sender.key.hide(line.decode("utf-8", "replace")))
                except ValueError:
                    yield None

    def _lines(self, call: ApiCall) -> Iterator[bytes]:
        client, headers = self._sender.client, self._sender.key.headers(call)
        try:
            with client.stream(call.method, call.url, headers, None, _RESULTS_TIMEOUT_S) as reply:
                if reply.status != 200:
                    raise self._refusal(reply.status, next(reply.blocks, b"").decode("latin-1"))
                rest = b""
                for block in reply.blocks:
                    *lines, rest = (rest + block).split(b"\n")
                    if len(rest) > MAX_REPLY_BYTES:
                        raise NetworkError("a line of the batch's results is too long", sent=True)
                    yield from filter(bytes.strip, lines)
                yield from filter(bytes.strip, [rest])
        except NetworkError as error:
            raise BatchError(self._sender.network_fault(error)) from error

    def _with_retries(self, call: ApiCall, parse: Callable[[str], T]) -> T:
        for failures in range(1, self._sender.retry_limits.max_attempts):
            try:
                return self._once(call, parse)
            except BatchError as error:
                if error.fault.kind not in _RETRIED:
                    raise
                hint = min(error.fault.wait_s or 0.0, self._sender.retry_limits.max_wait_s)
                self._sender.stops.halt.sleep(max(hint, backoff_s(failures, random.random())))
        return self._once(call, parse)

    def _once(self, call: ApiCall, parse: Callable[[str], T]) -> T:
        timeout_s = (
            self._sender.retry_limits.timeout_s + len(call.body or b"") / _SLOWEST_BYTES_PER_S
        )
        try:
            reply = self._sender.key.request(self._sender.client, call, timeout_s)
        except RouteError as error:
            raise BatchError(Fault(FaultKind.BAD_KEY, str(error)), 401) from error
        except NetworkError as error:
            raise BatchError(self._sender.network_fault(error)) from error
        if not 200 <= reply.status < 300:
            raise self._refusal(reply.status, reply.text)
        try:
            return parse(self._sender.key.hide(reply.text))
        except ValueError as error:
            raise BatchError(Fault(FaultKind.UNKNOWN_OUTCOME, str(error))) from error

    def _refusal(self, status: int, body: str) -> BatchError:
        return BatchError(http_fault(status, {}, self._sender.key.hide(body)), status)
