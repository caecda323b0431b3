"""A model as an extractor: ask, repair, and perhaps ask once more.

Extraction is a replay: each step takes its reply from the ledger if it is there. That is how a
recovery resumes halfway, a lost record is rebuilt, and a batch's results become records.
"""

from __future__ import annotations

from collections.abc import Mapping

from extraction_bench.calls.attempt import FIRST
from extraction_bench.calls.caller import Asker, CallFailedError, Conversation, ReceivedReply
from extraction_bench.calls.halt import HaltedError, InBatchError
from extraction_bench.calls.ledger import Subject
from extraction_bench.extractors.answers import Extraction, nothing_read
from extraction_bench.extractors.model.prompt import Prompter
from extraction_bench.extractors.model.recovery import BIGGER, bigger_limit, next_step
from extraction_bench.extractors.model.replies import CheckedReply, ReplyChecker, feedback
from extraction_bench.fields.field import Field
from extraction_bench.providers.exchange import FaultKind, Prompt
from extraction_bench.providers.model import Model
from extraction_bench.tasks.contents import text_version
from extraction_bench.tasks.document import Document

# A second request that meets one of these would meet it on every restart.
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
        prompt = self._prompter.prompt(document)
        try:
            answer = self._asker.ask(conversation, FIRST, prompt)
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
            second = self._ask_again(conversation, step, prompt, answer, first)
        except HaltedError as halted:
            return extraction._replace(
                finished=False,
                error=f"not asked again: {halted}",
                in_batch=isinstance(halted, InBatchError),
            )
        except CallFailedError as failure:
            hopeless = failure.final or failure.kind in _SAME_NEXT_TIME
            return extraction._replace(finished=hopeless, error=f"asking again failed: {failure}")
        later = self._checker.check(second.reply).repaired
        return extraction._replace(reading=first.repaired.completed_by(later))

    def _ask_again(
        self,
        conversation: Conversation,
        step: str,
        prompt: Prompt,
        answer: ReceivedReply,
        first: CheckedReply,
    ) -> ReceivedReply:
        if step == "bigger":
            prompt = prompt._replace(max_output_tokens=bigger_limit(self._model))
        elif step == "feedback":
            prompt = prompt._replace(earlier_reply=answer.body, feedback=feedback(first))
        return self._asker.ask(conversation, step, prompt, BIGGER if step == "bigger" else 1)

    def _unanswered(self, conversation: Conversation, cause: Exception, final: bool) -> Extraction:
        error, in_batch = str(cause), isinstance(cause, InBatchError)
        reading = nothing_read(self._fields, error)
        return Extraction(
            reading, conversation.attempts, final, error, first="http_failed", in_batch=in_batch
        )
