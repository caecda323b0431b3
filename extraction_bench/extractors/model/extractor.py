"""A model as an extractor: ask, repair, and perhaps ask once more.

Extraction is a replay: each step takes its reply from the ledger if it is there. That is how a
recovery resumes halfway, a lost record is rebuilt, and a batch's results become records.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from extraction_bench.calls.attempt import FIRST, Attempt
from extraction_bench.calls.caller import Asker, CallFailedError, Conversation, ReceivedReply
from extraction_bench.calls.halt import HaltedError, InBatchError
from extraction_bench.calls.ledger import Subject
from extraction_bench.extractors.answers import Extraction, nothing_read
from extraction_bench.extractors.model.merging import merge
from extraction_bench.extractors.model.parts import Part
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import BIGGER, bigger_limit, next_step
from extraction_bench.extractors.model.replies import CheckedReply, ReplyChecker, feedback
from extraction_bench.fields.field import Field
from extraction_bench.providers.exchange import FaultKind, Prompt
from extraction_bench.providers.model import Model
from extraction_bench.tasks.contents import text_version
from extraction_bench.tasks.document import Document

# A second request that fails in one of these ways would fail again after a restart.
_SAME_NEXT_TIME = (FaultKind.BAD_REQUEST, FaultKind.OVER_RATE_LIMIT)


class ModelExtractor:
    def __init__(
        self,
        fields: Mapping[str, Field],
        model: Model,
        prompter: Prompter,
        policy: str,
        asker: Asker,
    ) -> None:
        self._fields = fields
        self._model = model
        self._prompter = prompter
        self._policy = policy
        self._asker = asker
        self._checker = ReplyChecker(fields, prompter.template.schema, model.uses_tool)

    def __call__(self, document: Document) -> Extraction | None:
        version = "" if self._prompter.attaches(document) else text_version(document)
        subject = Subject(document.id, document.digest_with(self._prompter.inputs) + version)
        conversation = self._asker.converse(subject)
        paid_for = any(attempt.answered for attempt in conversation.attempts)
        if not paid_for and (obstacle := self._prompter.obstacle(document)):
            return Extraction(
                nothing_read(self._fields, obstacle), conversation.attempts, error=obstacle
            )
        parts = self._prompter.parts(document)
        if len(parts) == 1:
            return self._answer(conversation, parts[0])
        return self._answer_chunks(conversation, parts)

    def _answer_chunks(
        self, conversation: Conversation, parts: Sequence[Part]
    ) -> Extraction | None:
        subject, answers = conversation.subject, []
        by_part: dict[str, list[Attempt]] = defaultdict(list)
        for attempt in conversation.attempts:
            by_part["".join(attempt.step.partition(":")[1:])].append(attempt)
        for part in parts:
            answer = self._answer(Conversation(subject, by_part[part.name]), part)
            answers.append(answer)
            if answer is None or not (answer.finished or answer.in_batch):
                break
        attempts = [attempt for own in by_part.values() for attempt in own]
        done = [answer for answer in answers if answer and answer.finished]
        if len(done) < len(parts):
            last = answers[-1]
            waiting = last is None or last.finished or last.in_batch
            why = "not every chunk is answered" if waiting or not last else last.error
            reading = nothing_read(self._fields, why or "")
            return Extraction(reading, attempts, False, why, in_batch=waiting) if attempts else None
        reading, disagreements = merge(
            self._fields, [(part.chunk(), answer.reading) for part, answer in zip(parts, done)]
        )
        # The document's first answer is as good as that of its worst chunk.
        worst = min(done, key=lambda answer: (answer.first != "truncated", answer.first == "ok"))
        statuses = {answer.first_status for answer in done}
        return Extraction(
            reading,
            attempts,
            error=next((f"chunk {n}: {a.error}" for n, a in enumerate(done, 1) if a.error), None),
            first=worst.first,
            first_status=statuses.pop() if len(statuses) == 1 else "partial",
            disagreements=disagreements or None,
        )

    def _answer(self, conversation: Conversation, part: Part) -> Extraction | None:
        prompt = self._prompter.prompt(part.document)
        try:
            answer = self._asker.ask(conversation, FIRST + part.name, prompt)
        except HaltedError as halted:
            return (
                self._unanswered(conversation, halted, final=False)
                if conversation.attempts
                else None
            )
        except CallFailedError as failure:
            return self._unanswered(conversation, failure, failure.final)
        first = self._checker.check(answer.reply)
        extraction = Extraction(
            first.repaired,
            conversation.attempts,
            first=first.kind,
            first_status=first.repaired.status,
        )
        step = next_step(self._policy, answer.reply, first)
        if step is None:
            return extraction
        try:
            second = self._ask_again(conversation, step, part, prompt, answer, first)
        except HaltedError as halted:
            return extraction._replace(
                finished=False,
                error=f"not asked again: {halted}",
                in_batch=isinstance(halted, InBatchError),
            )
        except CallFailedError as failure:
            final = failure.final or failure.kind in _SAME_NEXT_TIME
            return extraction._replace(finished=final, error=f"asking again failed: {failure}")
        later = self._checker.check(second.reply).repaired
        return extraction._replace(reading=first.repaired.completed_by(later, self._fields))

    def _ask_again(
        self,
        conversation: Conversation,
        step: str,
        part: Part,
        prompt: Prompt,
        answer: ReceivedReply,
        first: CheckedReply,
    ) -> ReceivedReply:
        if step == "bigger":
            prompt = prompt._replace(max_output_tokens=bigger_limit(self._model))
        elif step == "feedback":
            prompt = prompt._replace(earlier_reply=answer.body, feedback=feedback(first))
        timeout_factor = BIGGER if step == "bigger" else 1
        return self._asker.ask(conversation, step + part.name, prompt, timeout_factor)

    def _unanswered(self, conversation: Conversation, cause: Exception, final: bool) -> Extraction:
        error, in_batch = str(cause), isinstance(cause, InBatchError)
        reading = nothing_read(self._fields, error)
        return Extraction(
            reading, conversation.attempts, final, error, first="http_failed", in_batch=in_batch
        )
