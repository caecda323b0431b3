"""Pages opened in headless Chromium, and results to fill them with."""

import importlib.util
import shutil
import unittest

from extraction_bench.extractors.answers import read_given
from extraction_bench.fields.checks import parse_check
from extraction_bench.fields.types import field_from_spec
from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.results import Results
from extraction_bench.runs.identity import PREDICTIONS, Identity
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.operations import Operations
from extraction_bench.scoring.scoreboard import DocumentState, Scoreboard, ScoredRun
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Task
from support import FolderTest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PHONE = {"width": 390, "height": 800}


def results_of(fields, texts, labels, answers, evidence=False, checks=()):
    """Results without a workspace. `answers` holds, by model, raw values by document."""
    spool = TextSpool()
    typed = {name: field_from_spec(name, spec) for name, spec in fields.items()}
    task = Task(
        "sample",
        typed,
        [Document(id, spool.add(text)) for id, text in texts.items()],
        {id: {n: f.read(row.get(n)) for n, f in typed.items()} for id, row in labels.items()},
        evidence=evidence,
        checks=[parse_check(check) for check in checks],
    )
    scorer, states = FieldScorer(evidence), [DocumentState("ok", {})] * len(texts)
    runs = [
        ScoredRun(
            model,
            Identity.of(task, PREDICTIONS, model),
            {},
            "",
            [
                scorer.tally(task, d, read_given(task.fields, own[d.id]).cells)
                for d in task.documents
            ],
            states,
            Operations(usd_per_1000=float(cost)),
        )
        for cost, (model, own) in enumerate(answers.items(), 1)
    ]
    return Results(Scoreboard(task, scorer, runs), Terms())


@unittest.skipUnless(importlib.util.find_spec("playwright"), "needs playwright")
@unittest.skipUnless(CHROMIUM, "needs Chromium or Chrome on the PATH")
class BrowserTest(FolderTest):
    """Every page that a test opens must end it with no error logged and nothing requested."""

    @classmethod
    def setUpClass(cls):
        from playwright.sync_api import sync_playwright

        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        cls.addClassCleanup(cls.browser.close)

    def open(self, path, **options):
        context = self.browser.new_context(offline=True, **options)
        self.addCleanup(context.close)
        page, address = context.new_page(), path.as_uri()
        self.faults = faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        self.addCleanup(self.assertEqual, faults, [])
        page.goto(address)
        return page

    def assert_fits_a_phone(self, page):
        page.set_viewport_size(PHONE)
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), PHONE["width"])
