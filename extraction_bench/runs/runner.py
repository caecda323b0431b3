"""Takes one plan's documents through an extractor and stores a record for each."""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import partial

from extraction_bench.calls.caller import Caller
from extraction_bench.calls.halt import Halt
from extraction_bench.errors import SetupError, option
from extraction_bench.extractors.answers import Extractor
from extraction_bench.runs.plan import Plan
from extraction_bench.runs.record import Record
from extraction_bench.runs.store import StoredRun
from extraction_bench.tasks.document import Document

# glibc keeps a cache of small freed blocks for each thread, and decoding non-ASCII text leaves one
# behind every document's buffer, which pins megabytes a thread. Ending a thread frees them:
# a run of 2,000 documents peaks about 30% lower.
_DOCUMENTS_PER_THREAD = 16


def in_threads(works: Sequence[Callable[[], None]], halt: Halt) -> None:
    """Run all at once. The first exception halts the rest, and is raised once they have ended."""
    errors: list[BaseException] = []

    def guarded(work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
            halt.stop(str(error), setup=True)

    # Daemons, so that a second Ctrl-C need not wait for them.
    threads = []
    try:
        for work in works:
            thread = threading.Thread(target=guarded, args=(work,), daemon=True)
            thread.start()
            threads.append(thread)
    except RuntimeError:
        problem = f"no more threads can be started. Run again with a lower {option('workers')}."
        errors.append(SetupError(problem))
        halt.stop(problem, setup=True)
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


class Runner:
    def __init__(
        self, plan: Plan, run: StoredRun, command_halt: Halt, caller: Caller | None
    ) -> None:
        self.plan = plan
        self.run = run
        self.caller = caller
        self.most_workers = plan.job.workers  # lowered if the machine allows fewer
        self.halt = caller.stops.halt if caller else Halt(command_halt)
        self._command_halt = command_halt  # a disk that fails one run must stop them all
        self.finished: set[str] = set()  # the documents' ids
        self.failures: dict[str, str] = {}  # why each unfinished one failed
        self.unusable_reasons: Counter[str] = Counter()  # why finished ones have no usable answer
        self.cut_off: list[str] = []  # the ids of those whose first answer met the output limit

    @property
    def _stopped(self) -> bool:
        return bool(self.halt.reason or (self.caller and self.caller.stops.cap_reached))

    def unfinished(self) -> list[Document]:
        return [document for document in self.plan.left if document.id not in self.finished]

    def work(self, documents: Sequence[Document], extractor: Extractor, workers: int = 1) -> None:
        queue, workers = deque(documents), min(workers, self.most_workers)

        def take_documents(most: int) -> None:
            for _ in range(most):
                if self._stopped:
                    return
                try:
                    document = queue.popleft()
                except IndexError:
                    return
                self._extract(document, extractor)

        def worker() -> None:
            while queue and not self._stopped:
                in_threads([partial(take_documents, _DOCUMENTS_PER_THREAD)], self._command_halt)

        works = (
            [worker] * min(workers, len(queue))
            if workers > 1
            else [partial(take_documents, len(queue))]
        )
        in_threads(works, self._command_halt)

    def catch_up(self, extractor: Extractor) -> None:
        """Bring unfinished records up to the ledger, even after a halt. Nothing may be sent."""
        failures = dict(self.failures)
        asked = {subject.id for subject in self.run.ledger.subjects()}
        for document in self.unfinished():
            if document.id in asked:
                self._extract(document, extractor)
        self.failures = {id: why for id, why in failures.items() if id not in self.finished}

    def _extract(self, document: Document, extractor: Extractor) -> None:
        extraction = extractor(document)
        if extraction is None:
            return
        job = self.plan.job
        record = Record.of(job.task, document, extraction)
        record = record._replace(digest=job.identity.digest_of(document))
        self.run.write_record(record)
        if record.finished:
            self.finished.add(document.id)
            self.failures.pop(document.id, None)
            if record.first == "truncated":
                self.cut_off.append(document.id)
            if record.status == "unusable":
                self.unusable_reasons[record.error or next(iter(record.dropped.values()))] += 1
        elif not extraction.in_batch:
            self.failures[document.id] = record.error or "failed"
