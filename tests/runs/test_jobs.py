"""A new kind of extractor is one class, and gets the ledger, the cap and resuming with it."""

import json
import shutil
from types import SimpleNamespace

from support.paid_runs import PaidRunTest

from extraction_bench.calls.halt import HaltedError
from extraction_bench.calls.ledger import Subject
from extraction_bench.extractors.answers import Extraction, read_given
from extraction_bench.runs.context import Context
from extraction_bench.runs.estimate import Estimator
from extraction_bench.runs.execution import execute
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.options import Options
from extraction_bench.workspace.jobs import model_job, price_list
from extraction_bench.workspace.tasks import TaskChoice, open_task


class CallPerField(SimpleNamespace):
    """Shares no code with the built-in jobs. It makes one call for each field."""

    details, hints, workers = {}, (), 2
    resumes, paced, smoke_test, cached = True, True, False, False

    def planned(self, documents_left):
        return self

    def extractor(self, asker):
        def extract(document):
            conversation = asker.converse(Subject(document.id, document.content.digest))
            prompt, given = self.template._replace(text=document.text), {}
            try:
                for name in self.task.fields:
                    given[name] = json.loads(asker.ask(conversation, name, prompt).reply.text)[name]
            except HaltedError:
                return None
            return Extraction(read_given(self.task.fields, given), conversation.attempts)

        return extract

    def obstacle(self, document):
        return None

    def estimator(self, answered, text_bytes):
        return Estimator()


class NewKindOfJobTest(PaidRunTest):
    def execute(self, options):
        opened = open_task(TaskChoice(str(self.folder)), Context())
        usual = model_job(opened, "gpt-6-luna", options, price_list(options))
        job = CallPerField(
            task=opened.task,
            identity=Identity.of(opened.task, "per-field", "mine"),
            model=usual.model,
            template=usual.prompter.template,
        )
        [outcome] = execute(opened.workspace, [job], options, opened.context)
        return outcome

    def test_its_calls_are_capped_and_never_paid_for_twice(self):
        self.make_task(3)
        self.serve()
        self.use_env()
        refused = self.execute(Options(max_usd=0))
        self.assertEqual((refused.capped, refused.unfinished, self.asked()), (True, 3, []))

        self.assertEqual(self.execute(Options()).unfinished, 0)
        self.assertEqual(self.asked(), [1, 1, 2, 2, 3, 3])

        shutil.rmtree(refused.run.folder / "docs")
        self.assertEqual(self.execute(Options()).unfinished, 0)
        self.assertEqual(self.asked(), [1, 1, 2, 2, 3, 3])
        self.assertEqual(self.record("d2")["answer"]["vendor"], "Vendor 2")
