"""The order in which a model's documents are asked: a smoke test first, or batch after batch."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from extraction_bench.calls.attempt import FIRST
from extraction_bench.calls.batches import BatchCaller
from extraction_bench.calls.caller import Caller, Conversation, ReceivedReply
from extraction_bench.calls.halt import HaltedError, InBatchError
from extraction_bench.calls.ledger import Subject
from extraction_bench.calls.stops import every_request_refused
from extraction_bench.extractors.answers import Extractor
from extraction_bench.providers.exchange import FaultKind, Prompt
from extraction_bench.runs.options import Options
from extraction_bench.runs.record import Record
from extraction_bench.runs.runner import Runner

_SMOKE_DOCUMENTS = 2
_SMOKE_TRIES = 10
_USABLE = ("ok", "partial")
_TRIES_BEFORE_BATCH = 3
_FIRST_POLL_S = 1.0
_SLOWEST_POLL_S = 60.0


def ask_model(runner: Runner, caller: Caller, options: Options) -> None:
    job = runner.plan.job
    caller.stops.refused_by_cap = 0
    ordinary = job.extractor(caller)
    batches = BatchCaller(caller, caller.model.batch) if caller.model.batch else None
    with contextlib.suppress(HaltedError):
        if batches is not None:
            # Even without --batch, collect what earlier batches have answered.
            batches.collect(cancel=options.cancel_batch)
        if batches is not None and (options.batch or options.cancel_batch):
            batches.accepting = not options.cancel_batch
            if batches.accepting:
                _check_before_batch(runner, caller, job.extractor(_OneChunk(caller)))
            _batch_rounds(
                runner,
                caller,
                batches,
                job.extractor(batches),
                wait=options.wait and batches.accepting,
            )
        elif not options.cancel_batch:
            tested = _smoke_test(runner, ordinary) if job.smoke_test else set()
            rest = [document for document in runner.unfinished() if document.id not in tested]
            alone = 1 if job.cached and not tested else 0
            runner.work(rest[:alone], ordinary)
            runner.work(rest[alone:], ordinary, job.workers)
    if batches is not None and (caller.ledger.batch_ids or batches.pending()):
        # Records must hold what batches have reserved or brought, in case the ledger is lost.
        batches.accepting = False
        runner.catch_up(job.extractor(batches))


def _smoke_test(runner: Runner, extractor: Extractor) -> set[str]:
    """Try a new run on two documents, and go no further if neither gives anything usable."""
    plan, job = runner.plan, runner.plan.job
    if runner.run.ledger.has_answer or len(plan.to_ask) <= _SMOKE_DOCUMENTS:
        return set()
    tried: set[str] = set()
    informative: list[Record] = []
    waiting = plan.to_ask[:_SMOKE_TRIES]
    while waiting and (wanted := _SMOKE_DOCUMENTS - len(informative)):
        documents, waiting = waiting[:wanted], waiting[wanted:]
        runner.work(documents, extractor, 1 if job.cached else job.workers)
        for record in filter(None, map(runner.run.record, documents)):
            tried.add(record.id)
            # One that is too long or blocked says nothing about the others.
            if record.first != "http_failed" or not record.finished:
                informative.append(record)
    usable = any(
        record.first_status in _USABLE or record.status in _USABLE for record in informative
    )
    if len(informative) == _SMOKE_DOCUMENTS and not usable and not runner.halt.reason:
        why = informative[0].error or next(iter(informative[0].dropped.values()))
        if all(a.fault == FaultKind.BAD_REQUEST.value for r in informative for a in r.attempts):
            runner.halt.stop(every_request_refused(why), setup=True)
        runner.halt.stop(
            f"its smoke test gave no usable answer ({why}), so the rest was not asked. See "
            f"{runner.run.folder / 'docs'}; `run --model {job.identity.model}` goes on regardless."
        )
    return tried


class _OneChunk(NamedTuple):
    """Asks until one chunk is answered, and leaves the document's other chunks to the batch."""

    caller: Caller

    def converse(self, subject: Subject) -> Conversation:
        return self.caller.converse(subject)

    def ask(
        self, conversation: Conversation, step: str, prompt: Prompt, timeout_factor: int = 1
    ) -> ReceivedReply:
        if step.startswith(f"{FIRST}:") and self.caller.ledger.has_answer:
            raise InBatchError
        return self.caller.ask(conversation, step, prompt, timeout_factor)


def _check_before_batch(runner: Runner, caller: Caller, extractor: Extractor) -> None:
    """A batch reports a bad request only when it ends, so one ordinary call goes first."""
    for document in runner.plan.to_ask[:_TRIES_BEFORE_BATCH]:
        if not caller.ledger.has_answer:
            runner.work([document], extractor)
    if runner.plan.to_ask and not caller.ledger.has_answer:
        if not caller.stops.refused_by_cap:
            why = next(iter(runner.failures.values()), "none was answered")
            runner.halt.stop(f"no batch was made, since the ordinary call failed: {why}")
        raise HaltedError


def _batch_rounds(
    runner: Runner, caller: Caller, batches: BatchCaller, extractor: Extractor, wait: bool
) -> None:
    while True:
        caller.stops.refused_by_cap = 0
        runner.work(runner.unfinished(), extractor)
        batches.submit()
        if not wait or not batches.pending():
            return
        pause_s = _FIRST_POLL_S
        while True:
            runner.halt.sleep(pause_s)
            if batches.collect():
                break
            pause_s = min(_SLOWEST_POLL_S, pause_s * 1.5)
